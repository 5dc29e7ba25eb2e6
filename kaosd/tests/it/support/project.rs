//! A throw-away project with a scripted agent, and the real `kaosd` and `kaosctl` run on it.
//!
//! ```ignore
//! let project = Project::new().task("T01", "", "echo hi > a.txt");
//! project.once().exits(0);
//! ```
//!
//! The agent runs the `sh` fence in its copy of the task. There and in checks, `$MARKS` is a folder
//! shared with the test, `mark NAME` leaves a file in it, and `await NAME` blocks until there is one.

use std::collections::BTreeMap;
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::{Value, json};

pub const KAOSD: &str = env!("CARGO_BIN_EXE_kaosd");
const PATIENCE: Duration = Duration::from_secs(120);

/// Fails while any file named `broken*` is at the top of the tree, and counts its runs.
pub const CHECK: &str = "echo run >> $MARKS/checks; ! ls broken* 2>/dev/null";

pub fn kaosctl() -> PathBuf {
    let path = Path::new(KAOSD).with_file_name("kaosctl");
    assert!(path.exists(), "kaosctl is not built; run the tests with --workspace");
    path
}

/// Polls until `probe` gives something.
#[track_caller]
pub fn eventually<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + PATIENCE;
    loop {
        if let Some(found) = probe() {
            return found;
        }
        assert!(Instant::now() < deadline, "timed out waiting for {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

#[derive(Debug)]
pub struct Output {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }

    /// Asserts the exit code.
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}\n{}", self.stdout, self.stderr);
        self
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|cause| panic!("{cause}: {self:?}"))
    }
}

pub struct Project {
    /// Holds `project/`, `state/`, `home/` and `marks/`.
    pub root: PathBuf,
    pub path: PathBuf,
    /// The whole environment of every command.
    pub env: BTreeMap<String, String>,
    /// What goes before every command, such as `nsenter` and its options.
    pub launcher: Vec<String>,
}

impl Default for Project {
    fn default() -> Self {
        Self::new()
    }
}

impl Project {
    /// One commit on `main`, the scripted agent as the default, and [`CHECK`].
    pub fn new() -> Self {
        let project = Self::unborn().check(CHECK);
        project.write("README.md", "A project.\n");
        project.sh("git add README.md && git commit -qm Start");
        project
    }

    /// No commit, and no check in the settings.
    pub fn unborn() -> Self {
        let root = tempfile::Builder::new()
            .prefix("kaos-test-")
            .tempdir()
            .unwrap()
            .keep()
            .canonicalize()
            .unwrap();
        for folder in ["project/TASKS", "home", "marks"] {
            fs::create_dir_all(root.join(folder)).unwrap();
        }
        let project = Self {
            path: root.join("project"),
            env: environment(&root),
            launcher: Vec::new(),
            root,
        };
        let identity = "[user]\nname = Test\nemail = test@example.invalid\n";
        fs::write(project.root.join("home/.gitconfig"), identity).unwrap();
        project.sh("git init -q -b main");

        let (agent, marks) = (project.root.join("marks/agent"), project.mark_path(""));
        fs::write(marks.join("helpers"), format!("MARKS='{}'\n{HELPERS}", marks.display()))
            .unwrap();
        fs::write(&agent, format!("#!/bin/sh\n. '{}'\n{AGENT}", marks.join("helpers").display()))
            .unwrap();
        fs::set_permissions(&agent, fs::Permissions::from_mode(0o755)).unwrap();
        let agent = toml::Value::from(agent.display().to_string());
        project.settings(&format!(
            "default_agent = 'script'\nagents.script = {{ kind = 'command', command = [{agent}] }}"
        ))
    }

    /// Merges TOML into `kaos.toml`, which is not tracked.
    pub fn settings(self, text: &str) -> Self {
        self.set(text);
        self
    }

    pub fn set(&self, text: &str) {
        let old = fs::read_to_string(self.path.join("kaos.toml")).unwrap_or_default();
        let mut table: toml::Table = old.parse().unwrap();
        merge(&mut table, text.parse().unwrap());
        fs::write(self.root.join("kaos.toml"), table.to_string()).unwrap();
        fs::rename(self.root.join("kaos.toml"), self.path.join("kaos.toml")).unwrap();
    }

    /// Makes this script the only check.
    pub fn check(self, script: &str) -> Self {
        self.set_check(script);
        self
    }

    pub fn set_check(&self, script: &str) {
        let run =
            toml::Value::from(format!(". '{}'; {script}", self.mark_path("helpers").display()));
        self.set(&format!("checks = [{{ name = 'test', run = {run} }}]"));
    }

    /// Saves `TASKS/<id>.md`. `fields` are lines such as `**Depends on:** T01`.
    pub fn task(self, id: &str, fields: &str, script: &str) -> Self {
        self.save_task(id, fields, script);
        self
    }

    pub fn save_task(&self, id: &str, fields: &str, script: &str) {
        let text = format!(
            "# {id}: Task {id}\n\n**Status:** pending\n{fields}\n\nDo this:\n\n```sh\n{script}\n```\n"
        );
        self.write(&format!("TASKS/{id}.md"), &text);
    }

    pub fn write(&self, file: &str, text: &str) {
        let path = self.path.join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    #[track_caller]
    pub fn read(&self, file: &str) -> String {
        fs::read_to_string(self.path.join(file)).unwrap_or_else(|cause| panic!("{file}: {cause}"))
    }

    pub fn has(&self, file: &str) -> bool {
        self.path.join(file).exists()
    }

    /// Edits a file as a person would.
    #[track_caller]
    pub fn replace(&self, file: &str, from: &str, to: &str) {
        let text = self.read(file);
        assert!(text.contains(from), "{from:?} is not in {text}");
        self.write(file, &text.replacen(from, to, 1));
    }

    pub fn report(&self, id: &str) -> String {
        self.read(&format!("TASKS/reports/{id}-report.md"))
    }

    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut words = self.launcher.iter().map(AsRef::as_ref).chain([program.as_ref()]);
        let mut command = Command::new(words.next().unwrap());
        command.args(words);
        command.current_dir(&self.path).env_clear().envs(&self.env).stdin(Stdio::null());
        command
    }

    /// Runs a script in the checkout, which must succeed, and gives its trimmed output.
    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        Output::of(self.command("sh").args(["-ec", script])).exits(0).stdout.trim().to_owned()
    }

    /// The IDs of the tasks that have landed on `main`, oldest first.
    pub fn landed(&self) -> Vec<String> {
        let log = self.sh("git log --reverse --format='%(trailers:key=Kaos-Task,valueonly)' --ignore-missing main");
        log.split_whitespace().map(String::from).collect()
    }

    pub fn mark_path(&self, name: &str) -> PathBuf {
        self.root.join("marks").join(name)
    }

    pub fn mark(&self, name: &str) {
        fs::write(self.mark_path(name), "").unwrap();
    }

    #[track_caller]
    pub fn await_mark(&self, name: &str) {
        eventually(name, || self.mark_path(name).exists().then_some(()));
    }

    /// The lines of a mark; none if it is not there. `starts` has `<id> <attempt>` for each agent,
    /// `checks` a line for each run of [`CHECK`], and `prompt-<id>` the task's latest prompt.
    pub fn marks(&self, name: &str) -> Vec<String> {
        fs::read_to_string(self.mark_path(name))
            .unwrap_or_default()
            .lines()
            .map(String::from)
            .collect()
    }

    pub fn ctl(&self, arguments: &[&str]) -> Output {
        Output::of(self.command(kaosctl()).args(arguments))
    }

    pub fn kaosd(&self, arguments: &[&str]) -> Output {
        Output::of(self.command(KAOSD).args(arguments))
    }

    /// Runs `kaosd --once` to its end. Its log is in `stderr`.
    pub fn once(&self) -> Output {
        let mut daemon = self.spawn(&["--once"]);
        Output { code: daemon.exit_code(), stdout: String::new(), stderr: self.log() }
    }

    /// Starts the daemon, and returns once it answers.
    pub fn start(&self, arguments: &[&str]) -> Daemon<'_> {
        let mut daemon = self.spawn(arguments);
        eventually("the daemon to answer", || {
            assert!(daemon.child.try_wait().unwrap().is_none(), "the daemon has exited");
            self.try_rpc("daemon.status", &json!({"limit": 0}))
        });
        daemon
    }

    pub fn spawn(&self, arguments: &[&str]) -> Daemon<'_> {
        let log =
            fs::File::options().create(true).append(true).open(self.root.join("log")).unwrap();
        let mut command = self.command(KAOSD);
        let child =
            command.args(arguments).stdout(log.try_clone().unwrap()).stderr(log).spawn().unwrap();
        Daemon { child, _project: self }
    }

    /// What every daemon so far has printed.
    pub fn log(&self) -> String {
        fs::read_to_string(self.root.join("log")).unwrap_or_default()
    }

    pub fn socket(&self) -> PathBuf {
        self.root.join("state/kaos.sock")
    }

    /// The whole response; `None` if no daemon answers.
    pub fn try_rpc(&self, method: &str, params: &Value) -> Option<Value> {
        let mut stream = UnixStream::connect(self.socket()).ok()?;
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        let request = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
        stream.write_all(format!("{request}\n").as_bytes()).ok()?;
        serde_json::from_str(&BufReader::new(stream).lines().next()?.ok()?).ok()
    }

    /// The result of a call that must succeed.
    #[track_caller]
    pub fn rpc(&self, method: &str, params: Value) -> Value {
        let mut response = self.try_rpc(method, &params).expect("no daemon answers");
        assert!(response.get("error").is_none(), "{response}");
        response["result"].take()
    }

    #[track_caller]
    pub fn get(&self, id: &str) -> Value {
        self.rpc("task.get", json!({"id": id}))
    }

    /// Waits until the task is in `state`, and gives it.
    #[track_caller]
    pub fn await_state(&self, id: &str, state: &str) -> Value {
        eventually(&format!("{id} to be {state}"), || {
            Some(self.get(id)).filter(|task| task["state"] == state)
        })
    }

    /// Waits until the task's reason holds `text`, and gives the task.
    #[track_caller]
    pub fn await_reason(&self, id: &str, text: &str) -> Value {
        let has_it =
            |task: &Value| task["reason"].as_str().is_some_and(|reason| reason.contains(text));
        eventually(&format!("{id} to say {text:?}"), || Some(self.get(id)).filter(has_it))
    }

    /// Waits until nothing more can run.
    #[track_caller]
    pub fn settle(&self) {
        self.rpc("task.wait", json!({}));
    }

    /// The processes that work inside this project's folders, with their command lines.
    pub fn processes(&self) -> Vec<(i32, String)> {
        let root = self.root.display().to_string();
        let all = procfs::process::all_processes().unwrap().flatten();
        all.filter_map(|process| {
            let line = process.cmdline().ok()?.join(" ");
            let is_inside = process.cwd().is_ok_and(|folder| folder.starts_with(&self.root));
            (is_inside || line.contains(&root)).then_some((process.pid, line))
        })
        .collect()
    }
}

impl Drop for Project {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("--- the daemon's log ---\n{}", self.log());
        }
        // Lets scripts that still wait go, so that their shims end by themselves.
        self.mark("end");
        let deadline = Instant::now() + Duration::from_secs(10);
        while !self.processes().is_empty() && Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(20));
        }
        if std::env::var_os("KAOS_TEST_KEEP").is_none() {
            // Go's module cache is read-only.
            _ = Command::new("chmod")
                .arg("-R")
                .arg("u+rwx")
                .arg(&self.root)
                .stderr(Stdio::null())
                .status();
            _ = fs::remove_dir_all(&self.root);
        }
    }
}

/// Dropping it stops the daemon and its runs, as Ctrl-C does.
pub struct Daemon<'a> {
    pub child: Child,
    _project: &'a Project,
}

impl Daemon<'_> {
    pub fn signal(&self, signal: Signal) {
        kill(Pid::from_raw(self.child.id().try_into().unwrap()), signal).unwrap();
    }

    /// Waits for it to exit.
    #[track_caller]
    pub fn exit_code(&mut self) -> Option<i32> {
        eventually("the daemon to exit", || self.child.try_wait().unwrap()).code()
    }

    pub fn end(mut self, signal: Signal) -> Option<i32> {
        self.signal(signal);
        self.exit_code()
    }
}

impl Drop for Daemon<'_> {
    fn drop(&mut self) {
        let deadline = Instant::now() + Duration::from_secs(20);
        if self.child.try_wait().unwrap().is_none() {
            self.signal(Signal::SIGINT);
        }
        while self.child.try_wait().unwrap().is_none() {
            if Instant::now() > deadline {
                self.child.kill().unwrap();
                self.child.wait().unwrap();
                assert!(std::thread::panicking(), "the daemon did not stop when asked");
            }
            std::thread::sleep(Duration::from_millis(5));
        }
    }
}

const HELPERS: &str = r#"
mark() { echo "$*" >> "$MARKS/$1"; }
await() { until [ -e "$MARKS/$1" ]; do [ -d "$MARKS" ] && [ ! -e "$MARKS/end" ] || exit 99; sleep 0.02; done; }
"#;

const AGENT: &str = r#"
[ -t 0 ] || cat > "$MARKS/prompt-$KAOS_TASK_ID"
echo "$KAOS_TASK_ID $KAOS_ATTEMPT" >> "$MARKS/starts"
set -e
[ ! -e "$MARKS/script" ] || . "$MARKS/script"
eval "$(sed -n '/^```sh/,/^```/{/^```/!p}' "$KAOS_TASK_FILE")"
"#;

fn environment(root: &Path) -> BTreeMap<String, String> {
    let real_home = std::env::home_dir().unwrap_or_default();
    let inherited = |name: &str, default: PathBuf| {
        std::env::var(name).unwrap_or_else(|_| default.display().to_string())
    };
    let mut env = BTreeMap::from(
        [
            ("HOME", root.join("home").display().to_string()),
            ("KAOS_STATE_DIR", root.join("state").display().to_string()),
            ("PATH", inherited("PATH", "/usr/bin:/bin".into())),
            ("TMPDIR", std::env::temp_dir().display().to_string()),
            ("RUSTUP_HOME", inherited("RUSTUP_HOME", real_home.join(".rustup"))),
            ("GIT_CONFIG_NOSYSTEM", "1".into()),
            ("LANG", "C.UTF-8".into()),
            ("TZ", "UTC".into()),
        ]
        .map(|(name, value)| (name.to_owned(), value)),
    );
    env.extend(
        std::env::vars()
            .filter(|(name, _)| ["RUSTUP_TOOLCHAIN", "PYENV_ROOT"].contains(&name.as_str())),
    );
    env
}

fn merge(into: &mut toml::Table, from: toml::Table) {
    for (key, value) in from {
        match (into.get_mut(&key), value) {
            (Some(toml::Value::Table(old)), toml::Value::Table(new)) => merge(old, new),
            (_, value) => _ = into.insert(key, value),
        }
    }
}
