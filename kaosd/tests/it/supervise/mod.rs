//! Jobs under the real shim, at each level of containment that this host has.

mod adoption;
mod containment;
mod deadlines;
mod limits;
mod sandbox;
mod terminal;
mod toolchains;

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use kaosd::config::{Sandbox, Settings, Span};
use kaosd::supervise::log::{self, Stream};
use kaosd::supervise::{Ending, Job, Outcome, Process, Supervisor, Variables};
use proto::Containment;
use proto::paths::Paths;
use tempfile::TempDir;

use crate::support::needs;

const KAOSD: &str = env!("CARGO_BIN_EXE_kaosd");
const LONG: Duration = Duration::from_secs(120);
const AWAIT_GO: &str = "until [ -e go ]; do sleep 0.02; done";

/// A home, a project and a state directory with one slot, all in the temporary folder.
struct Bench {
    root: TempDir,
    paths: Paths,
    supervisor: Supervisor,
    settings: Settings,
}

impl Bench {
    /// `None` if this host cannot give that level, or the sandbox.
    async fn at(level: Containment, sandbox: Sandbox) -> Option<Self> {
        Self::with(level, sandbox, KAOSD.as_ref(), |_, _| {}).await
    }

    async fn with(
        level: Containment,
        sandbox: Sandbox,
        kaosd: &Path,
        change: impl FnOnce(&Path, &mut Variables),
    ) -> Option<Self> {
        let root = tempfile::tempdir().unwrap();
        for folder in ["home", "project", "state/slots/one"] {
            fs::create_dir_all(root.path().join(folder)).unwrap();
        }
        let state = root.path().join("state");
        let paths =
            Paths { project: root.path().join("project"), socket: state.join("kaos.sock"), state };
        let mut variables = Variables::from([
            ("HOME".into(), root.path().join("home").into()),
            ("PATH".into(), std::env::var_os("PATH").unwrap()),
            ("KAOS_CONTAINMENT".into(), format!("{level:?}").to_lowercase().into()),
        ]);
        change(root.path(), &mut variables);
        let supervisor = Supervisor::detect_in(variables, kaosd.into(), &paths).await;
        let mut settings = Settings { sandbox, ..Settings::default() };
        settings.limits.grace = Span(Duration::from_millis(400));
        if supervisor.containment() != level {
            needs::announce_skip("a cgroup that it may write");
            return None;
        }
        let works = sandbox == Sandbox::Off || supervisor.sandboxed(&settings);
        needs::available("bubblewrap", works).then_some(Self { root, paths, supervisor, settings })
    }

    async fn plain() -> Self {
        Self::at(Containment::Subreaper, Sandbox::Off).await.unwrap()
    }

    async fn sandboxed() -> Option<Self> {
        Self::at(Containment::Subreaper, Sandbox::Required).await
    }

    /// Runs `test` on each of [`Self::all`], side by side, since they mostly wait.
    async fn each(test: impl AsyncFn(Self)) {
        futures_util::future::join_all(Self::all().await.into_iter().map(|it| test(it))).await;
    }

    /// Each level, without and with the sandbox.
    async fn all() -> Vec<Self> {
        let mut benches = Vec::new();
        for level in [Containment::Subreaper, Containment::Cgroup] {
            for sandbox in [Sandbox::Off, Sandbox::Required] {
                benches.extend(Self::at(level, sandbox).await);
            }
        }
        benches
    }

    fn path(&self, name: &str) -> PathBuf {
        self.root.path().join(name)
    }

    fn slot(&self) -> PathBuf {
        self.path("state/slots/one")
    }

    fn job(&self, script: &str) -> Job {
        let mut job = Job::new(["sh", "-c", script].map(String::from).into(), self.slot(), LONG);
        job.env.push(("ROOT".into(), self.root.path().to_str().unwrap().into()));
        job
    }

    fn new_dir(&self) -> PathBuf {
        self.paths.state.join("runs").join(uuid::Uuid::new_v4().to_string())
    }

    async fn start(&self, job: Job) -> Process {
        self.supervisor.start(self.new_dir(), job, &self.settings).await.unwrap()
    }

    /// The outcome, with both streams as one text.
    async fn run(&self, job: Job) -> (Outcome, String) {
        let process = self.start(job).await;
        (process.wait().await, output(&process))
    }

    /// The output of a script that must succeed.
    async fn sh(&self, script: &str) -> String {
        let (outcome, output) = self.run(self.job(&format!("set -e\n{script}"))).await;
        assert_eq!(outcome.ending, Ending::Exited(0), "{output}");
        output
    }

    fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    /// Lets a job get past [`AWAIT_GO`].
    fn go(&self) {
        fs::write(self.slot().join("go"), "").unwrap();
    }

    /// The living processes whose working directory is the slot.
    fn processes(&self) -> Vec<i32> {
        let all = procfs::process::all_processes().unwrap().flatten();
        all.filter(|it| it.cwd().is_ok_and(|cwd| cwd == self.slot())).map(|it| it.pid).collect()
    }
}

fn output(process: &Process) -> String {
    [Stream::Stdout, Stream::Stderr]
        .map(|stream| log::tail(process.dir(), stream, 1 << 20))
        .concat()
}

fn record(process: &Process) -> serde_json::Value {
    kaosd::disk::load(&process.dir().join("started.json")).unwrap().unwrap()
}

fn shim_pid(process: &Process) -> i32 {
    record(process)["shim"].as_i64().unwrap().try_into().unwrap()
}

/// A figure of `/proc/PID/status`, in KiB.
fn shim_memory(process: &Process, pick: fn(procfs::process::Status) -> Option<u64>) -> u64 {
    pick(procfs::process::Process::new(shim_pid(process)).unwrap().status().unwrap()).unwrap()
}

async fn until(what: &str, condition: impl Fn() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < LONG, "never happened: {what}");
        tokio::time::sleep(Duration::from_millis(5)).await;
    }
}

async fn until_printed(process: &Process, text: &str) {
    until(text, || output(process).contains(text)).await;
}
