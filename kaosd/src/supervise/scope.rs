//! A transient systemd scope for each job. It lies outside the daemon's own unit, so the job
//! outlives a restart of that unit.

use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use nix::sys::signal::Signal;
use proto::paths::run_slice;
use tokio::io::AsyncWriteExt;
use tokio::process::Command;

use super::cgroup::{Cgroup, Controllers};
use super::plan::Plan;
use super::{Variables, environment};

/// What systemd sends to every process of a scope that it stops. Programs ignore this one, so the
/// shim alone acts on it, and ends the job in good order.
pub const STOP_SIGNAL: Signal = Signal::SIGURG;

/// What `systemd-run` needs to find the service manager.
const BUS_VARIABLES: [&str; 2] = ["XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS"];

#[derive(Debug)]
pub struct Manager {
    systemd_run: PathBuf,
    /// `--user` or `--system`.
    which: &'static str,
    bus: Variables,
    slice: String,
    /// The daemon's unit, if it is in this manager.
    service: Option<String>,
}

impl Manager {
    /// The user's own manager, or for root the system's, if a trial scope starts in it.
    pub async fn detect(variables: &Variables, project: &Path) -> Option<(Self, Controllers)> {
        let runtime = variables.get("XDG_RUNTIME_DIR").map(Path::new);
        let which = if runtime.is_some_and(|runtime| runtime.join("systemd/private").exists()) {
            "--user"
        } else if nix::unistd::geteuid().is_root() && Path::new("/run/systemd/private").exists() {
            "--system"
        } else {
            return None;
        };
        let mut bus = variables.clone();
        bus.retain(|name, _| BUS_VARIABLES.contains(&name.as_str()));
        let is_service = variables.contains_key("NOTIFY_SOCKET");
        let own = Cgroup::own()?;
        let manager = Self {
            systemd_run: environment::find_program("systemd-run", variables, project)?,
            which,
            bus,
            slice: run_slice(project),
            service: service_of(own.path(), which == "--user").filter(|_| is_service),
        };
        let trial = tokio::time::timeout(Duration::from_secs(30), manager.try_scope());
        let controllers = trial.await.ok()??;
        Some((manager, controllers))
    }

    async fn try_scope(&self) -> Option<Controllers> {
        let script = r#"while read -r line; do case $line in 0::*) own=$1${line#0::}; esac
            done </proc/self/cgroup
            test -w "$own/cgroup.procs" && read -r names <"$own/cgroup.controllers" && echo "$names""#;
        let mut command = self.systemd_run();
        command.arg("--description=KAOS trial scope");
        command.args(["/bin/sh", "-s"]).arg(Cgroup::mount()?.0).kill_on_drop(true);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut trial = command.spawn().ok()?;
        // On standard input, since some versions of systemd expand a `$` in an argument.
        _ = trial.stdin.take()?.write_all(script.as_bytes()).await;
        let output = trial.wait_with_output().await.ok()?;
        if !output.status.success() {
            tracing::warn!("no systemd scopes: {}", String::from_utf8_lossy(&output.stderr).trim());
            return None;
        }
        Some(Controllers::parse(&String::from_utf8_lossy(&output.stdout)))
    }

    fn systemd_run(&self) -> Command {
        let mut command = Command::new(&self.systemd_run);
        command.env_clear().envs(&self.bus);
        command.args([self.which, "--scope", "--quiet", "--collect", "--property=Delegate=yes"]);
        command.arg(format!("--slice={}", self.slice));
        command
    }

    /// Runs the arguments that the caller adds in a new scope.
    pub fn command(&self, plan: &Plan, task: Option<&str>) -> Command {
        let mut command = self.systemd_run();
        let task: String =
            task.unwrap_or_default().chars().filter(char::is_ascii_graphic).take(64).collect();
        command.arg(format!("--unit=kaos-run-{}", plan.mark));
        command.arg(format!("--description=KAOS run {task}").trim_end());
        command.arg(format!("--property=KillSignal={STOP_SIGNAL}"));
        command.arg(format!("--property=TimeoutStopSec={}", plan.timing.grace.as_secs() + 10));
        // The job's own cgroup has the limit; the default here could be lower.
        command.arg("--property=TasksMax=infinity");
        if let Some(service) = &self.service {
            // Stopping the service then stops its runs even when it has failed; restarting does not.
            command.arg(format!("--property=PartOf={service}"));
            command.arg(format!("--property=Before={service}"));
        }
        command
    }
}

/// The service that has this cgroup, if it belongs to the user's manager or the system's as asked.
fn service_of(cgroup: &Path, of_user: bool) -> Option<String> {
    let name = cgroup.file_name()?.to_str().filter(|name| name.ends_with(".service"))?;
    let in_user_manager = cgroup.parent()?.to_str()?.contains("/user@");
    (in_user_manager == of_user).then(|| name.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_scope_is_tied_only_to_a_service_of_the_same_manager() {
        let user = Path::new("/cg/user.slice/user@1000.service/app.slice/kaos@a-b.service");
        assert_eq!(service_of(user, true).as_deref(), Some("kaos@a-b.service"));
        assert_eq!(service_of(Path::new("/cg/system.slice/kaos.service"), true), None);
        assert_eq!(service_of(Path::new("/cg/user.slice/session-2.scope"), false), None);
    }
}
