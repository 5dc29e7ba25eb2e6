//! What this host offers, found once by trying it.

use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};

use procfs::Current;
use proto::paths::Paths;
use proto::{Containment, Error, Result, t};
use tokio::process::Command;

use super::cgroup::{Cgroup, Controllers};
use super::plan::{Placement, Plan};
use super::procs::Mark;
use super::{Variables, sandbox, scope};
use crate::config::{Sandbox, Settings};

const CAP: &str = "KAOS_CONTAINMENT";

#[derive(Debug)]
pub enum Level {
    Scope(scope::Manager),
    /// Below this one, the daemon's own.
    Cgroup(Cgroup),
    Subreaper,
}

impl Level {
    async fn detect(variables: &Variables, paths: &Paths) -> (Self, Controllers) {
        let cap = cap(variables).unwrap_or(Containment::Scope);
        if cap == Containment::Scope
            && let Some((manager, found)) = scope::Manager::detect(variables, &paths.project).await
        {
            return (Self::Scope(manager), found);
        }
        if cap != Containment::Subreaper
            && let Some(own) = Cgroup::own()
            && let Some(found) = own.try_child(&cgroup_name(Mark::new(&paths.state)))
        {
            return (Self::Cgroup(own), found);
        }
        (Self::Subreaper, Controllers::default())
    }

    pub fn containment(&self) -> Containment {
        match self {
            Self::Scope(_) => Containment::Scope,
            Self::Cgroup(_) => Containment::Cgroup,
            Self::Subreaper => Containment::Subreaper,
        }
    }

    pub fn placement(&self, mark: Mark) -> Placement {
        match self {
            Self::Scope(_) => Placement::Scope,
            Self::Cgroup(own) => Placement::Cgroup(own.path().join(cgroup_name(mark))),
            Self::Subreaper => Placement::Subreaper,
        }
    }
}

fn cgroup_name(mark: Mark) -> String {
    format!("kaos-run-{mark}")
}

/// The best level that may be used; `None` if the variable names none.
fn cap(variables: &Variables) -> Option<Containment> {
    match variables.get(CAP).map_or(Some(""), |value| value.to_str())? {
        "" | "scope" => Some(Containment::Scope),
        "cgroup" => Some(Containment::Cgroup),
        "subreaper" => Some(Containment::Subreaper),
        _ => None,
    }
}

#[derive(Debug)]
pub struct Host {
    pub variables: Variables,
    pub paths: Paths,
    pub level: Level,
    controllers: Controllers,
    /// The program, or why it does not work.
    pub bubblewrap: Result<PathBuf, String>,
    /// In bytes.
    pub memory: u64,
    /// Held open, so that shims are of the daemon's own version whatever happens to the file.
    kaosd: io::Result<File>,
    pub kaosd_path: PathBuf,
}

impl Host {
    pub async fn detect(variables: Variables, kaosd_path: PathBuf, paths: Paths) -> Self {
        let kaosd = File::open(&kaosd_path);
        let (bubblewrap, (level, controllers)) = tokio::join!(
            sandbox::detect(&variables, &paths.project),
            Level::detect(&variables, &paths)
        );
        let memory = procfs::Meminfo::current().map_or(u64::MAX >> 1, |memory| memory.mem_total);
        Self { variables, paths, level, controllers, bubblewrap, memory, kaosd, kaosd_path }
    }

    pub fn shim_command(&self, dir: &Path, plan: &Plan, task: Option<&str>) -> Result<Command> {
        let unreadable = |cause: &io::Error| Error::at(&self.kaosd_path)(cause.kind().into());
        let descriptor = self.kaosd.as_ref().map_err(unreadable)?.as_raw_fd();
        let kaosd = format!("/proc/{}/fd/{descriptor}", std::process::id());
        let mut command;
        if let Level::Scope(manager) = &self.level {
            command = manager.command(plan, task);
            command.args([&kaosd, "shim", "."]);
        } else {
            command = Command::new(kaosd);
            command.arg0(&self.kaosd_path).arg("shim").arg(dir).env_clear();
        }
        command.current_dir(dir);
        Ok(command)
    }

    pub fn warnings(&self, settings: &Settings) -> Vec<String> {
        let mut warnings = Vec::new();
        match (&self.bubblewrap, settings.sandbox) {
            (Ok(_), _) => {}
            (Err(_), Sandbox::Off) => {}
            (Err(cause), Sandbox::Auto) => {
                warnings.push(t!("supervise-no-sandbox", cause = cause.as_str()));
            }
            (Err(cause), Sandbox::Required) => {
                warnings.push(t!("supervise-sandbox-required", cause = cause.as_str()));
            }
        }
        let Controllers { memory, pids, cpu } = self.controllers;
        let limits = [(memory, "limits.memory"), (pids, "limits.processes")];
        let sampled: Vec<_> = limits.iter().filter(|(kept, _)| !kept).map(|it| it.1).collect();
        if !sampled.is_empty() {
            warnings.push(t!("supervise-limits-sampled", limits = sampled.join(", ")));
        }
        if settings.limits.cpu.is_some() && !cpu {
            warnings.push(t!("supervise-no-cpu-limit"));
        }
        if self.variables.contains_key("NOTIFY_SOCKET") && !matches!(self.level, Level::Scope(_)) {
            warnings.push(t!("supervise-no-scopes"));
        }
        if cap(&self.variables).is_none() {
            warnings.push(t!("supervise-bad-cap", name = CAP));
        }
        warnings
    }
}
