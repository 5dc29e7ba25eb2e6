//! The one place that builds and runs git commands.
//!
//! A command's standard input is a locked file in the scratch folder. So it has its whole input
//! even if the daemon dies, and the next daemon can wait for it by taking the lock.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use proto::{Error, Result, t};

/// How long a new daemon waits for the commands of a dead one.
const ORPHAN_WAIT: Duration = Duration::from_secs(30);
/// Far above any honest command, even one that fetches large files through a filter.
const TIMEOUT: Duration = Duration::from_mins(30);
const COMPLAINT_CHARS: usize = 2000;

/// Inherited variables that would point git elsewhere or change what it prints.
const UNSET: [&str; 23] = [
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_ATTR_SOURCE",
    "GIT_AUTHOR_DATE",
    "GIT_CEILING_DIRECTORIES",
    "GIT_COMMITTER_DATE",
    "GIT_COMMON_DIR",
    "GIT_CONFIG",
    "GIT_CONFIG_PARAMETERS",
    "GIT_DIFF_OPTS",
    "GIT_DIR",
    "GIT_EXTERNAL_DIFF",
    "GIT_FLUSH",
    "GIT_GLOB_PATHSPECS",
    "GIT_GRAFT_FILE",
    "GIT_ICASE_PATHSPECS",
    "GIT_INDEX_FILE",
    "GIT_NAMESPACE",
    "GIT_NOGLOB_PATHSPECS",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_QUARANTINE_PATH",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
];

const ENVIRONMENT: [(&str, &str); 5] = [
    ("LC_ALL", "C"),
    ("GIT_LITERAL_PATHSPECS", "1"),
    ("GIT_NO_REPLACE_OBJECTS", "1"),
    ("GIT_OPTIONAL_LOCKS", "0"),
    ("GIT_TERMINAL_PROMPT", "0"),
];

/// Hooks are off because they may live in the tree, where an agent can rewrite them.
const SETTINGS: [&str; 7] = [
    "core.fsmonitor=false",
    "core.hooksPath=/dev/null",
    "core.safecrlf=false",
    "gc.auto=0",
    "i18n.commitEncoding=UTF-8",
    "maintenance.auto=false",
    "submodule.recurse=false",
];

/// Where commands run: a working folder, with the variables and settings that go with it.
#[derive(Clone)]
pub(crate) struct Git {
    folder: PathBuf,
    scratch: Arc<Path>,
    environment: Vec<(OsString, OsString)>,
    settings: Vec<&'static str>,
}

impl Git {
    /// Takes over `scratch`, once the commands that an earlier daemon left have ended.
    pub fn start(folder: &Path, scratch: &Path) -> Result<Self> {
        fs::create_dir_all(scratch).map_err(Error::at(scratch))?;
        let deadline = Instant::now() + ORPHAN_WAIT;
        let left: Vec<_> = fs::read_dir(scratch).map_err(Error::at(scratch))?.flatten().collect();
        for file in left.iter().filter_map(|entry| File::open(entry.path()).ok()) {
            while matches!(file.try_lock(), Err(fs::TryLockError::WouldBlock)) {
                if Instant::now() > deadline {
                    tracing::warn!("a git command of an earlier daemon is still running");
                    break;
                }
                thread::sleep(Duration::from_millis(10));
            }
        }
        for path in left.iter().map(fs::DirEntry::path) {
            _ = fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path));
        }
        let environment = ENVIRONMENT.map(|(name, value)| (name.into(), value.into())).into();
        let settings = SETTINGS.into();
        Ok(Self { folder: folder.into(), scratch: scratch.into(), environment, settings })
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn scratch(&self) -> &Path {
        &self.scratch
    }

    pub fn with_variable(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.environment.push((name.into(), value.as_ref().into()));
        self
    }

    pub fn with_settings(mut self, settings: &[&'static str]) -> Self {
        self.settings.extend(settings);
        self
    }

    pub fn with_repository(self, git_dir: &Path) -> Self {
        self.with_variable("GIT_DIR", git_dir)
    }

    pub fn with_work_tree(self, folder: &Path) -> Self {
        Self { folder: folder.into(), ..self }.with_variable("GIT_WORK_TREE", folder)
    }

    /// For a command that is to behave as it does for the user, hooks included.
    pub fn as_the_user(&self) -> Self {
        Self { settings: Vec::new(), ..self.clone() }.with_variable("GIT_LITERAL_PATHSPECS", "0")
    }

    pub fn call<'a>(&self, verb: &'static str, args: impl IntoIterator<Item = &'a str>) -> Call {
        let mut command = Command::new("git");
        command.current_dir(&self.folder).process_group(0);
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        for name in UNSET {
            command.env_remove(name);
        }
        command.envs(self.environment.iter().map(|(name, value)| (name, value)));
        command.args(self.settings.iter().flat_map(|setting| ["-c", setting])).arg(verb).args(args);
        Call { verb, command, scratch: self.scratch.clone(), input: Vec::new(), timeout: None }
    }
}

#[must_use]
pub(crate) struct Call {
    verb: &'static str,
    command: Command,
    scratch: Arc<Path>,
    input: Vec<u8>,
    timeout: Option<Duration>,
}

impl Call {
    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.command.args(args);
        self
    }

    pub fn input(self, input: impl Into<Vec<u8>>) -> Self {
        Self { input: input.into(), ..self }
    }

    /// A shorter limit, for what may wait on a network or a passphrase.
    pub fn timeout(mut self, limit: Duration) -> Self {
        self.command.env("SSH_ASKPASS", "false").env("SSH_ASKPASS_REQUIRE", "force");
        Self { timeout: Some(limit), ..self }
    }

    /// The output of a command that succeeded.
    pub fn run(self) -> Result<Vec<u8>> {
        self.run_allowing(0).map(|output| output.stdout)
    }

    pub fn line(self) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.run()?).trim_end_matches('\n').to_owned())
    }

    /// For a command that answers no with exit code 1.
    pub fn holds(self) -> Result<bool> {
        Ok(self.run_allowing(1)?.status.success())
    }

    /// Runs a command for which the exit code `also` is no failure either.
    pub fn run_allowing(mut self, also: i32) -> Result<Output> {
        let stored = self.store_input();
        let stdin = match &stored {
            Ok(file) => file.as_file().try_clone(),
            // The repository must stay readable on a full disk.
            Err(_) => crate::disk::in_memory(self.input.as_slice()),
        };
        let stdin = stdin.map_err(Error::at(&self.scratch))?;
        let child = self.command.stdin(stdin).spawn().map_err(not_started)?;
        let limit = self.timeout.unwrap_or(TIMEOUT);
        let output = wait_at_most(child, limit).ok_or_else(|| {
            let time = proto::text::duration(limit);
            Error::host(t!("git-timed-out", command = self.verb, time = time))
        })?;
        checked(self.verb, output, also)
    }

    fn store_input(&self) -> io::Result<tempfile::NamedTempFile> {
        let mut file = tempfile::NamedTempFile::new_in(&self.scratch).or_else(|_| {
            fs::create_dir_all(&self.scratch)?;
            tempfile::NamedTempFile::new_in(&self.scratch)
        })?;
        file.write_all(&self.input)?;
        file.rewind()?;
        // What waits on a network or a person changes nothing that the next daemon needs.
        if self.timeout.is_none() {
            file.as_file().lock()?;
        }
        Ok(file)
    }

    /// The first `limit` bytes of the output, and whether there was more.
    pub fn head(mut self, limit: usize) -> Result<(Vec<u8>, bool)> {
        let child = self.command.stdin(Stdio::null()).stderr(Stdio::null()).spawn();
        let mut child = child.map_err(not_started)?;
        let mut bytes = Vec::new();
        if let Some(stdout) = child.stdout.take() {
            _ = stdout.take((limit as u64).saturating_add(1)).read_to_end(&mut bytes);
        }
        let (output, cut) = (child.wait_with_output(), bytes.len() > limit);
        if !cut {
            checked(self.verb, output, 0)?;
        }
        bytes.truncate(limit);
        Ok((bytes, cut))
    }

    /// Sends the output to `next`, without holding it in memory.
    pub fn pipe_to(mut self, mut next: Self) -> Result<()> {
        let (reader, writer) = io::pipe().map_err(not_started)?;
        let child = next.command.stdin(reader).spawn().map_err(not_started)?;
        drop(next.command);
        self.command.stdout(writer);
        let (sent, taken) = both(|| self.run(), || checked(next.verb, child.wait_with_output(), 0));
        sent.and(taken).map(drop)
    }

    /// Starts a command that answers requests until its input is closed.
    pub fn serve(mut self) -> Result<Child> {
        self.command.stdin(Stdio::piped()).stderr(Stdio::null()).spawn().map_err(not_started)
    }
}

fn not_started(cause: io::Error) -> Error {
    Error::host(t!("git-not-started", cause = cause.to_string())).hint(t!("git-install-hint"))
}

pub(super) fn failed(verb: &str, detail: impl ToString) -> Error {
    Error::host(t!("git-failed", command = verb, detail = detail.to_string()))
}

fn checked(verb: &str, output: io::Result<Output>, also: i32) -> Result<Output> {
    let output = output.map_err(|cause| failed(verb, cause))?;
    if output.status.success() || output.status.code() == Some(also) {
        return Ok(output);
    }
    let complaint = String::from_utf8_lossy(&output.stderr);
    let words: Vec<_> = (complaint.lines().filter(|line| !line.starts_with("hint:")))
        .flat_map(|line| line.split(|c: char| c.is_whitespace() || c.is_control()))
        .filter(|word| !word.is_empty())
        .collect();
    let detail: String = words.join(" ").chars().take(COMPLAINT_CHARS).collect();
    Err(failed(verb, if detail.is_empty() { output.status.to_string() } else { detail }))
}

fn wait_at_most(child: Child, limit: Duration) -> Option<io::Result<Output>> {
    let group = Pid::from_raw(child.id().cast_signed());
    let (sender, ended) = mpsc::channel();
    thread::spawn(move || sender.send(child.wait_with_output()));
    ended.recv_timeout(limit).inspect_err(|_| _ = killpg(group, Signal::SIGKILL)).ok()
}

/// Runs two jobs side by side.
pub(crate) fn both<A, B: Send>(a: impl FnOnce() -> A, b: impl FnOnce() -> B + Send) -> (A, B) {
    thread::scope(|scope| {
        let other = scope.spawn(b);
        (a(), other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}

/// The records of `-z` output.
pub(crate) fn records(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split(|&byte| byte == 0).filter(|record| !record.is_empty())
}

/// Paths as `-z` input.
pub(crate) fn path_list(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Vec<u8> {
    let mut list = Vec::new();
    for path in paths {
        list.extend(path.as_ref().as_os_str().as_bytes());
        list.push(0);
    }
    list
}

pub(crate) fn as_path(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}

/// Splits at the first `separator`.
pub(super) fn split_at_byte(bytes: &[u8], separator: u8) -> Option<(&[u8], &[u8])> {
    let mut parts = bytes.splitn(2, |&byte| byte == separator);
    parts.next().zip(parts.next())
}

/// The first few paths, for a message of one line.
pub(crate) fn some_of(paths: &[PathBuf]) -> String {
    const SHOWN: usize = 8;
    let shown = |path: &PathBuf| path.to_string_lossy().replace(char::is_control, "?");
    let list = paths.iter().take(SHOWN).map(shown).collect::<Vec<_>>().join(", ");
    match paths.len().saturating_sub(SHOWN) {
        0 => list,
        more => t!("git-and-more", list = list, more = more),
    }
}
