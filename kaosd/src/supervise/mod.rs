//! Running a process tree under a shim, within limits, until nothing of it is left.
//!
//! Each job has a directory, and a [`shim`] that works without the daemon. The directory tells
//! any daemon how far the job got:
//!
//! | In the directory                 | The job                         |
//! | -------------------------------- | ------------------------------- |
//! | an outcome                       | has ended                       |
//! | a socket that takes a connection | has a shim, or is about to      |
//! | only the record of its start     | lost its shim, and needs a sweep |
//! | none of these                    | never started, and never will   |
//!
//! The last row holds because the daemon binds the socket itself and the shim inherits it: there
//! is no instant at which a shim could still appear while the socket refuses connections.

mod cgroup;
mod environment;
mod host;
mod link;
pub mod log;
mod outcome;
mod plan;
mod process;
mod procs;
mod sandbox;
mod scope;
pub mod shim;
pub mod terminal;

use std::ffi::OsString;
use std::fs;
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use host::Host;
pub use outcome::{Ending, Outcome};
use plan::{Caps, Plan, Started, Timing};
pub use process::Process;
use procs::Mark;
use proto::paths::Paths;
use proto::{Containment, Error, Result, t};
pub use sandbox::{RefusedWrite, refused_write};
use tokio::io::AsyncReadExt;
use tokio::process::{Child, ChildStderr};
use tokio_util::sync::CancellationToken;

use crate::config::{Sandbox, Settings};
use crate::disk;

/// A command to run, with all that it starts.
#[derive(Debug, Clone, PartialEq)]
pub struct Job {
    pub argv: Vec<String>,
    /// The working directory; writable.
    pub slot: PathBuf,
    pub env: Vec<(String, String)>,
    /// Variables of the daemon to pass on beside the allow-listed ones. A name may end in `*`.
    pub pass_env: Vec<String>,
    pub path_first: Vec<PathBuf>,
    /// More files and folders that it may write to in the sandbox, if they exist.
    pub writable: Vec<PathBuf>,
    /// Hidden files and folders that it may read in the sandbox.
    pub readable: Vec<PathBuf>,
    /// Not used with `terminal`.
    pub stdin: Vec<u8>,
    /// Runs in a terminal, whose output is the standard output's log, and never stalls.
    pub terminal: bool,
    pub timeout: Duration,
    pub task: Option<String>,
    /// A regular expression: such lines are no sign of life.
    pub heartbeat: Option<String>,
    /// A regular expression: the job is ended if it hangs after such a line.
    pub last_line: Option<String>,
}

impl Job {
    pub fn new(argv: Vec<String>, slot: PathBuf, timeout: Duration) -> Self {
        Self {
            argv,
            slot,
            env: Vec::new(),
            pass_env: Vec::new(),
            path_first: Vec::new(),
            writable: Vec::new(),
            readable: Vec::new(),
            stdin: Vec::new(),
            terminal: false,
            timeout,
            task: None,
            heartbeat: None,
            last_line: None,
        }
    }
}

/// The environment that runs draw theirs from.
pub type Variables = std::collections::BTreeMap<String, OsString>;

/// Starts jobs with the best containment that this host gives.
#[derive(Debug, Clone)]
pub struct Supervisor(Arc<Host>);

impl Supervisor {
    /// `KAOS_CONTAINMENT=cgroup` or `subreaper` caps the level.
    pub async fn detect(kaosd_exe: PathBuf, paths: &Paths) -> Self {
        Self::detect_in(environment::of_daemon(), kaosd_exe, paths).await
    }

    /// As [`Self::detect`], with `variables` in place of this process's environment.
    pub async fn detect_in(variables: Variables, kaosd_exe: PathBuf, paths: &Paths) -> Self {
        Self(Arc::new(Host::detect(variables, kaosd_exe, paths.clone()).await))
    }

    pub fn containment(&self) -> Containment {
        self.0.level.containment()
    }

    pub fn paths(&self) -> &Paths {
        &self.0.paths
    }

    pub fn kaosd_exe(&self) -> &Path {
        &self.0.kaosd_path
    }

    /// The folders of downloads and build results that the sandbox leaves writable. It blocks.
    pub fn tool_caches(&self) -> Vec<PathBuf> {
        sandbox::caches(&self.0.variables).into_iter().filter(|path| path.is_dir()).collect()
    }

    /// Whether a job would find `name` on its PATH.
    pub fn has_program(&self, name: &str) -> bool {
        let job = Job::new(Vec::new(), "/".into(), Duration::ZERO);
        let env = environment::for_job(&self.0.variables, &self.0.paths.project, &job);
        environment::find_program(name, &env, &job.slot).is_some()
    }

    pub fn sandboxed(&self, settings: &Settings) -> bool {
        settings.sandbox != Sandbox::Off && self.0.bubblewrap.is_ok()
    }

    /// What the settings ask for and this host cannot give.
    pub fn warnings(&self, settings: &Settings) -> Vec<String> {
        self.0.warnings(settings)
    }

    /// Whether the process belongs to one of this project's runs.
    pub fn is_inside_run(&self, pid: u32) -> bool {
        let mark = i32::try_from(pid).ok().and_then(Mark::of_process);
        mark.is_some_and(|mark| mark.is_from(&self.0.paths.state))
    }

    /// Starts `job`, at most once for `dir`. An error means that nothing of the job ran.
    pub async fn start(
        &self,
        dir: impl AsRef<Path>,
        job: Job,
        settings: &Settings,
    ) -> Result<Process> {
        let dir = std::path::absolute(&dir).map_err(Error::at(&dir))?;
        let (this, shim_dir, settings) = (self.clone(), dir.clone(), settings.clone());
        let abandoned = CancellationToken::new();
        let _on_drop = abandoned.clone().drop_guard();
        let launch = move || this.launch(&shim_dir, job, &settings, &abandoned);

        // The shim closes its standard error once the start is on record.
        let mut complaint = Vec::new();
        if let Some(mut stderr) = disk::blocking(launch).await? {
            _ = stderr.read_to_end(&mut complaint).await;
        }
        if Started::exists(&dir) {
            return Ok(Process::at(dir));
        }
        let cause = String::from_utf8_lossy(&complaint);
        Err(Error::host(t!("supervise-no-shim", cause = cause.trim())))
    }

    /// The job that was started in `dir`, by this daemon or an earlier one; `None` if there was none.
    pub async fn adopt(&self, dir: impl AsRef<Path>) -> Result<Option<Process>> {
        let process = Process::at(dir.as_ref());
        if process.is_alive().await? {
            return Ok(Some(process));
        }
        if !Started::exists(dir.as_ref()) {
            // A daemon that died while it started the job has left the socket.
            let dir = dir.as_ref().to_owned();
            _ = tokio::task::spawn_blocking(move || link::vacate(&dir)).await;
            return Ok(None);
        }
        process.wait().await;
        Ok(Some(process))
    }

    fn launch(
        &self,
        dir: &Path,
        job: Job,
        settings: &Settings,
        abandoned: &CancellationToken,
    ) -> Result<Option<ChildStderr>> {
        fs::create_dir_all(dir).map_err(Error::at(dir))?;
        let listener = link::claim(dir)?;
        // Only now, with the socket bound, can `adopt` not miss a start that goes ahead.
        if abandoned.is_cancelled() {
            return Ok(None);
        }
        let plan = self.plan(dir, &job, settings)?;
        let mut command = self.0.shim_command(dir, &plan, job.task.as_deref())?;
        let sealed = plan.seal(&job.stdin).map_err(Error::at(dir))?;
        command.stdin(OwnedFd::from(listener)).stdout(sealed).stderr(Stdio::piped());
        let mut shim: Child = (command.spawn())
            .map_err(|cause| Error::host(t!("supervise-no-shim", cause = cause.to_string())))?;
        let stderr = shim.stderr.take();
        tokio::spawn(async move { shim.wait().await });
        Ok(stderr)
    }

    fn plan(&self, dir: &Path, job: &Job, settings: &Settings) -> Result<Plan> {
        let host = &self.0;
        let env = environment::for_job(&host.variables, &host.paths.project, job);
        let wrapper = match (&host.bubblewrap, settings.sandbox) {
            (_, Sandbox::Off) | (Err(_), Sandbox::Auto) => Vec::new(),
            (Ok(program), _) => sandbox::wrapper(program, host, dir, job, &env, settings)?,
            (Err(cause), Sandbox::Required) => {
                let message = t!("supervise-sandbox-required", cause = cause.as_str());
                return Err(Error::host(message).hint(t!("supervise-sandbox-hint")));
            }
        };
        let limits = &settings.limits;
        let mark = Mark::new(&host.paths.state);
        Ok(Plan {
            wrapper,
            argv: job.argv.clone(),
            slot: job.slot.clone().into(),
            env,
            terminal: job.terminal,
            heartbeat: job.heartbeat.clone(),
            last_line: job.last_line.clone(),
            mark,
            placement: host.level.placement(mark),
            timing: Timing {
                timeout: job.timeout,
                stall: (!job.terminal).then_some(limits.stall.0),
                cpu_time: limits.cpu_time.map(|span| span.0),
                grace: limits.grace.0,
            },
            caps: Caps::new(limits, host.memory),
        })
    }
}
