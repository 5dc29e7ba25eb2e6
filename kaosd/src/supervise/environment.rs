//! A job's environment: an allow-list of the daemon's, less all that points into the user's
//! checkout, plus what the job asks for.

use std::env::{join_paths, split_paths};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use proto::variables::{fits, is_allowed};

use super::{Job, Variables};

const DEFAULT_PATH: &str = "/usr/local/bin:/usr/bin:/bin";

pub fn of_daemon() -> Variables {
    let named = |(name, value): (OsString, _)| Some((name.into_string().ok()?, value));
    std::env::vars_os().filter_map(named).collect()
}

pub fn for_job(daemon: &Variables, project: &Path, job: &Job) -> Variables {
    // Where the home folder is the repository, every tool of the user's lies in the checkout.
    let holds_home = daemon.get("HOME").is_some_and(|home| Path::new(home).starts_with(project));
    let checkout = (!holds_home).then_some(project);

    let mut env = Variables::new();
    for (name, value) in daemon {
        let named = job.pass_env.iter().any(|pattern| fits(pattern, name));
        if named || is_allowed(name) && !checkout.is_some_and(|it| points_into(it, value)) {
            env.insert(name.clone(), value.clone());
        }
    }
    env.insert("PATH".into(), search_path(daemon, checkout, &job.path_first));
    env.insert("PWD".into(), job.slot.clone().into());
    if job.terminal {
        // What the screen model and the viewers speak, whatever the daemon was started from.
        env.insert("TERM".into(), "xterm-256color".into());
    }
    env.extend(job.env.iter().map(|(name, value)| (name.clone(), value.into())));
    env
}

/// Where `name` is for a process with this environment and working directory.
pub fn find_program(name: &str, env: &Variables, directory: &Path) -> Option<PathBuf> {
    let path = env.get("PATH").map_or(OsStr::new(DEFAULT_PATH), OsString::as_os_str);
    which::which_in(name, Some(path), directory).ok()
}

/// Whether any path in `value` does, be it one of a list or part of a flag such as `-I/path`.
fn points_into(checkout: &Path, value: &OsStr) -> bool {
    let (text, prefix) = (value.to_string_lossy(), checkout.to_string_lossy());
    let names_it = text
        .split(prefix.as_ref())
        .skip(1)
        .any(|after| after.is_empty() || after.starts_with(['/', ':', ' ', '"', '\'']));
    names_it || split_paths(value).any(|path| path.is_absolute() && leads_into(checkout, &path))
}

fn leads_into(folder: &Path, path: &Path) -> bool {
    path.starts_with(folder) || path.canonicalize().is_ok_and(|real| real.starts_with(folder))
}

fn search_path(daemon: &Variables, checkout: Option<&Path>, first: &[PathBuf]) -> OsString {
    let variable = |name| daemon.get(name).map(Path::new).filter(|path| path.is_absolute());
    let barred: Vec<_> = checkout.into_iter().chain(variable("VIRTUAL_ENV")).collect();
    let given = daemon.get("PATH").map_or(OsStr::new(DEFAULT_PATH), OsString::as_os_str);
    let kept = split_paths(given)
        .filter(|entry| entry.is_absolute() && !barred.iter().any(|it| leads_into(it, entry)))
        // Version managers put links in the runtime folder, which the sandbox hides.
        .map(|entry| match variable("XDG_RUNTIME_DIR") {
            Some(runtime) if entry.starts_with(runtime) => entry.canonicalize().unwrap_or(entry),
            _ => entry,
        });
    let entries = first.iter().cloned().chain(kept).filter(|entry| join_paths([entry]).is_ok());
    join_paths(entries).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    fn environment(daemon: &[(&str, &str)], change: impl FnOnce(&mut Job)) -> Variables {
        let daemon = daemon.iter().map(|(name, value)| (name.to_string(), value.into())).collect();
        let mut job = Job::new(Vec::new(), "/slot".into(), Duration::MAX);
        change(&mut job);
        for_job(&daemon, Path::new("/src/app"), &job)
    }

    #[test]
    fn only_listed_names_pass() {
        let names = "ANTHROPIC_API_KEY CARGO_HOME CARGO_TARGET_DIR COREPACK_NPM_TOKEN GIT_DIR \
            KAOS_SOCKET LC_ALL NOTIFY_SOCKET SSH_AUTH_SOCK VIRTUAL_ENV XDG_RUNTIME_DIR";
        let daemon: Vec<_> = names.split_whitespace().map(|name| (name, "x")).collect();
        let env = environment(&daemon, |_| {});
        assert_eq!(env.keys().collect::<Vec<_>>(), ["CARGO_HOME", "LC_ALL", "PATH", "PWD"]);
    }

    #[test]
    fn a_job_gets_what_it_names() {
        let env = environment(&[("A_KEY", "1"), ("B_KEY", "2"), ("C_KEY", "3")], |job| {
            job.pass_env = vec!["A_KEY".into(), "B_*".into(), "UNSET".into()];
            job.env = vec![("CI".into(), "1".into())];
        });
        assert_eq!(env.keys().collect::<Vec<_>>(), ["A_KEY", "B_KEY", "CI", "PATH", "PWD"]);
    }

    #[test]
    fn nothing_points_into_the_checkout() {
        let daemon = [
            ("PATH", "/src/app/node_modules/.bin:/envs/app/bin:.::bin:/src/apple:/usr/bin"),
            ("VIRTUAL_ENV", "/envs/app"),
            ("CFLAGS", "-O2 -I/src/app/include"),
            ("GOPATH", "/go:/src/app"),
            ("CARGO_HOME", "/src/apple"),
        ];
        let env = environment(&daemon, |job| job.path_first = vec!["/kaos".into()]);
        assert_eq!(env["PATH"], "/kaos:/src/apple:/usr/bin");
        assert_eq!(env.keys().collect::<Vec<_>>(), ["CARGO_HOME", "PATH", "PWD"]);
    }

    #[test]
    fn a_home_that_is_the_repository_keeps_its_tools() {
        let env = environment(&[("HOME", "/src/app"), ("PATH", "/src/app/.cargo/bin")], |_| {});
        assert_eq!(env["HOME"], "/src/app");
        assert_eq!(env["PATH"], "/src/app/.cargo/bin");
    }
}
