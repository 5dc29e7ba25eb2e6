//! The bubblewrap sandbox: the host's files, read-only, with exceptions.
//!
//! Each exception is a rule for one path and all below it. The rule for the longer path wins, and
//! for the same path the later one. A job also gets a process namespace, so it cannot signal or
//! inspect the user's other processes.

mod places;
mod refused;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Stdio;

pub use places::caches;
use proto::paths::resolve;
use proto::{Error, Result, t};
pub use refused::{RefusedWrite, refused_write};
use tokio::process::Command;

use super::host::Host;
use super::{Job, Variables, environment};
use crate::config::Settings;

/// Root would otherwise keep the capabilities that undo the mounts.
const BASE: &str =
    "--die-with-parent --unshare-pid --cap-drop ALL --ro-bind / / --dev /dev --proc /proc";

/// The program, or why it does not work here.
pub async fn detect(variables: &Variables, project: &Path) -> Result<PathBuf, String> {
    let program = environment::find_program("bwrap", variables, project)
        .ok_or_else(|| t!("supervise-no-bubblewrap"))?;
    let mut trial = Command::new(&program);
    trial.args(BASE.split(' ')).args(["/bin/sh", "-c", ":"]).env_clear().stdin(Stdio::null());
    match trial.output().await {
        Ok(output) if output.status.success() => Ok(program),
        Ok(output) => Err(String::from_utf8_lossy(&output.stderr).trim().to_owned()),
        Err(cause) => Err(format!("{}: {cause}", program.display())),
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Access {
    Write,
    Read,
    Hide,
}

/// By real path, so that a folder comes before all that is in it.
#[derive(Default)]
struct Rules(BTreeMap<PathBuf, Access>);

impl Rules {
    /// Passes over what does not exist.
    fn set<P: AsRef<Path>>(&mut self, access: Access, paths: impl IntoIterator<Item = P>) {
        let present = paths.into_iter().filter(|path| path.as_ref().exists());
        let real = present.filter_map(|path| path.as_ref().canonicalize().ok());
        self.0.extend(real.map(|path| (path, access)));
    }

    /// Those that differ from the folder around them. Each costs a mount, and so time.
    fn needed(&self) -> impl Iterator<Item = (&Path, Access)> {
        self.0.iter().map(|(path, access)| (path.as_path(), *access)).filter(|(path, access)| {
            let around = path.ancestors().skip(1).find_map(|folder| self.0.get(folder));
            around.unwrap_or(&Access::Read) != access
        })
    }
}

fn rules(host: &Host, dir: &Path, job: &Job, env: &Variables, settings: &Settings) -> Rules {
    let paths = &host.paths;
    let of_settings = |listed: &[PathBuf]| -> Vec<_> {
        listed.iter().map(|path| resolve(&paths.project, path)).collect()
    };
    let mut rules = Rules::default();
    // Read-only is the default, but not for what lies in the temporary folder.
    rules.set(Access::Read, places::home(env));
    rules.set(Access::Write, places::temporary(env));
    rules.set(Access::Write, places::caches(env));
    rules.set(Access::Read, places::repository(&paths.project));
    rules.set(Access::Read, [&settings.tasks_dir].into_iter().filter(|it| it.is_absolute()));
    rules.set(Access::Hide, places::credentials(env));
    rules.set(Access::Hide, places::services(&host.variables));
    rules.set(Access::Hide, [&paths.state, &paths.socket, dir]);
    rules.set(Access::Read, job.path_first.iter().chain(&job.readable));
    rules.set(Access::Read, of_settings(&settings.readable));
    rules.set(Access::Write, of_settings(&settings.writable));
    rules.set(Access::Write, job.writable.iter().chain([&job.slot]));
    rules
}

/// The command line that the job's own follows.
pub fn wrapper(
    program: &Path,
    host: &Host,
    dir: &Path,
    job: &Job,
    env: &Variables,
    settings: &Settings,
) -> Result<Vec<OsString>> {
    create_missing(&settings.writable, &host.paths.project);
    let mut words = vec![OsString::from(program)];
    let mut add = |flag: &str, paths: &[&Path]| {
        words.push(flag.into());
        words.extend(paths.iter().map(OsString::from));
    };
    BASE.split(' ').for_each(|word| add(word, &[]));
    let rules = rules(host, dir, job, env, settings);
    let mut emptied = Vec::new();
    for (path, access) in rules.needed() {
        match access {
            Access::Write if path.starts_with("/dev") => add("--dev-bind", &[path, path]),
            Access::Write => add("--bind-try", &[path, path]),
            Access::Read => add("--ro-bind-try", &[path, path]),
            Access::Hide if path.is_dir() => {
                add("--tmpfs", &[path]);
                emptied.push(path);
            }
            Access::Hide => add("--ro-bind", &[&stand_in(dir, path)?, path]),
        }
    }
    // Last, since mount points are made in them.
    emptied.iter().for_each(|path| add("--remount-ro", &[path]));
    add("--chdir", &[&job.slot]);
    add("--", &[]);
    if job.terminal {
        // The terminal goes to the job alone: bubblewrap would die of a Ctrl-C, and take the job along.
        ["setsid", "-c"].iter().for_each(|word| add(word, &[]));
    }
    Ok(words)
}

/// Only what exists can be mounted, and a tool often wants to make its own folder.
fn create_missing(writable: &[PathBuf], project: &Path) {
    let paths = writable.iter().map(|path| resolve(project, path));
    paths.filter(|path| !path.exists()).for_each(|path| _ = fs::create_dir_all(path));
}

/// A file in `dir` to show in place of `hidden`. Tools mind an unreadable file, but not an empty one.
fn stand_in(dir: &Path, hidden: &Path) -> Result<PathBuf> {
    let (name, content) = match places::without_secrets(hidden) {
        Some(content) => ("sandbox.npmrc", content),
        None => ("sandbox.empty", String::new()),
    };
    let path = dir.join(name);
    fs::write(&path, content).map_err(Error::at(&path))?;
    Ok(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_rules_that_change_something_are_mounted_and_outer_ones_first() {
        let given = [
            ("/tmp/app/state/slot", Access::Write),
            ("/tmp/app/state/runs", Access::Hide),
            ("/tmp/app/state", Access::Hide),
            ("/tmp/app", Access::Read),
            ("/tmp/cache", Access::Write),
            ("/tmp", Access::Write),
            ("/home/me", Access::Read),
        ];
        let rules = Rules(given.map(|(path, access)| (path.into(), access)).into());
        let needed: Vec<_> = rules.needed().map(|(path, _)| path.to_str().unwrap()).collect();
        assert_eq!(needed, ["/tmp", "/tmp/app", "/tmp/app/state", "/tmp/app/state/slot"]);
    }
}
