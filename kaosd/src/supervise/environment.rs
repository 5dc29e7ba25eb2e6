//! A job's environment: an allow-list of the daemon's, less all that points into the user's
//! checkout, plus what the job asks for.

use std::env::{join_paths, split_paths};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use super::{Job, Variables};

/// Names and prefixes, separated by white space.
///
/// Left out on purpose: `CARGO_TARGET_DIR`, `VIRTUAL_ENV`, `GOWORK` and their like, with which a
/// check could pass on another tree's files; `GIT_DIR` and its kin; and all that reaches a
/// service manager, a desktop or an SSH agent.
const ALLOWED: &str = "
    HOME USER LOGNAME SHELL TMPDIR TZ TZDIR LANG LANGUAGE LC_* LOCALE_ARCHIVE TERM TERMINFO* COLORTERM
    XDG_CACHE_HOME XDG_CONFIG_HOME XDG_DATA_HOME XDG_CONFIG_DIRS XDG_DATA_DIRS
    HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY http_proxy https_proxy all_proxy no_proxy
    SSL_CERT_FILE SSL_CERT_DIR NIX_SSL_CERT_FILE CURL_CA_BUNDLE REQUESTS_CA_BUNDLE
    GIT_SSL_CAINFO GIT_SSL_CAPATH GIT_CONFIG_GLOBAL GIT_CONFIG_SYSTEM GIT_CONFIG_NOSYSTEM
    CC CXX AR LD CFLAGS CXXFLAGS CPPFLAGS LDFLAGS CPATH LIBRARY_PATH LD_LIBRARY_PATH PKG_CONFIG_*
    CMAKE_PREFIX_PATH CCACHE_DIR SCCACHE_DIR NIX_CC NIX_CFLAGS_COMPILE NIX_LDFLAGS NIX_PATH
    CARGO_HOME CARGO_BUILD_JOBS CARGO_INCREMENTAL CARGO_HTTP_* CARGO_NET_* RUSTUP_* RUSTFLAGS
    RUSTDOCFLAGS RUST_BACKTRACE
    GOROOT GOPATH GOCACHE GOMODCACHE GOPROXY GONOPROXY GOPRIVATE GOSUMDB GONOSUMDB GOFLAGS GOENV
    GOTOOLCHAIN GOEXPERIMENT GOMAXPROCS CGO_*
    NODE_EXTRA_CA_CERTS NODE_OPTIONS NVM_DIR FNM_DIR VOLTA_HOME PNPM_HOME BUN_INSTALL DENO_DIR
    COREPACK_* YARN_CACHE_FOLDER PLAYWRIGHT_BROWSERS_PATH
    npm_config_registry npm_config_cache npm_config_cafile npm_config_offline
    NPM_CONFIG_REGISTRY NPM_CONFIG_CACHE NPM_CONFIG_CAFILE NPM_CONFIG_OFFLINE
    PYENV_ROOT PYENV_VERSION PYTHONDONTWRITEBYTECODE PYTHONUNBUFFERED PYTHONUTF8
    PIP_INDEX_URL PIP_EXTRA_INDEX_URL PIP_NO_INDEX PIP_FIND_LINKS PIP_CERT PIP_TRUSTED_HOST
    PIP_CACHE_DIR PIP_CONFIG_FILE PIP_DEFAULT_TIMEOUT PIP_DISABLE_PIP_VERSION_CHECK
    UV_CACHE_DIR UV_DEFAULT_INDEX UV_INDEX UV_INDEX_URL UV_NATIVE_TLS UV_OFFLINE UV_PYTHON_INSTALL_DIR
    JAVA_HOME GRADLE_USER_HOME MAVEN_OPTS ANDROID_HOME DOTNET_ROOT GEM_HOME GEM_PATH RBENV_ROOT
    ASDF_DIR ASDF_DATA_DIR MISE_DATA_DIR";

/// A prefix above never lets a name with one of these through.
const SECRET_WORDS: [&str; 4] = ["TOKEN", "PASSWORD", "SECRET", "AUTH"];

const DEFAULT_PATH: &str = "/usr/local/bin:/usr/bin:/bin";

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

/// Whether a variable's name is the one in `pattern`, which may end in `*`.
pub fn fits(pattern: &str, name: &str) -> bool {
    pattern.strip_suffix('*').map_or(pattern == name, |prefix| name.starts_with(prefix))
}

fn is_allowed(name: &str) -> bool {
    ALLOWED.split_ascii_whitespace().any(|pattern| fits(pattern, name))
        && !SECRET_WORDS.iter().any(|word| name.contains(word))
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
