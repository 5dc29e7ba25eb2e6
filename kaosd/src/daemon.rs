//! One daemon's life: take the project's lock, start the engine and its fronts, follow signals.

use std::fs::{self, File, Permissions, TryLockError};
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::time::Duration;

use futures_util::future::OptionFuture;
use proto::paths::Paths;
use proto::{Error, Finding, Result, TaskState, t};
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

use crate::config::{Loaded, Source};
use crate::engine::{Engine, Handle, Options, Stop};
use crate::{rpc, web};

/// Changes come in bursts, and `systemctl status` needs only the last.
const STATUS_PACE: Duration = Duration::from_millis(200);

/// Serves a project until stopped. Gives whether nothing is left that needs a person.
pub async fn run(paths: Paths, settings: (Source, Loaded), options: Options) -> Result<bool> {
    let _lock = lock(&paths).await?;
    let signals = Signals::listen()?;
    // Bound early, so that a client which comes during start-up waits instead of failing.
    let listener = rpc::bind(&paths)?;
    let (engine, handle) = Engine::start(paths, settings, options).await?;
    greet(&handle).await?;

    let closing = CancellationToken::new();
    let board = web::start(&handle, closing.clone());
    let socket = tokio::spawn(rpc::serve(listener, handle.clone(), closing.clone()));
    tokio::spawn(signals.follow(handle.clone()));
    if std::env::var_os("NOTIFY_SOCKET").is_some() {
        tokio::spawn(keep_status_line(handle.clone()));
    }
    handle.services().systemd.ready();

    let result = engine.run().await;
    closing.cancel();
    _ = tokio::join!(socket, OptionFuture::from(board));
    if options.once {
        say_what_is_left(&handle).await?;
    }
    result
}

/// What a daemon started here would find, without starting anything.
pub async fn doctor(paths: Paths, settings: (Source, Loaded)) -> Result<Vec<Finding>> {
    let _lock = lock(&paths).await?;
    let (engine, handle) =
        Engine::start(paths, settings, Options { observe: true, ..Options::default() }).await?;
    let examine = async {
        let findings = tokio::select! {
            findings = handle.doctor() => findings,
            _ = tokio::signal::ctrl_c() => Err(Error::refused(t!("engine-stopping"))),
        };
        handle.shut_down(Stop::LeaveRuns).await.and(findings)
    };
    tokio::join!(engine.run(), examine).1
}

/// One daemon serves one project. The kernel lets go of the lock when its holder dies.
async fn lock(paths: &Paths) -> Result<[File; 2]> {
    let state = &paths.state;
    // A home folder that is no repository is refused later, for that better reason.
    if state.starts_with(&paths.project) && paths.project.join(".git").exists() {
        let folder = state.display().to_string();
        return Err(Error::invalid(t!("engine-state-inside", folder = folder)));
    }
    (fs::DirBuilder::new().recursive(true).mode(0o700).create(state))
        .and_then(|()| fs::set_permissions(state, Permissions::from_mode(0o700)))
        .map_err(Error::at(state))?;
    let path = state.join("lock");
    let file = File::create(&path).map_err(Error::at(&path))?;
    let project = paths.project.display().to_string();
    let running = Error::refused(t!("engine-already-running", project = project));
    if !take_lock(&file).await.map_err(Error::at(&path))? {
        return Err(running.hint(t!("engine-already-running-hint")));
    }
    // A daemon with another state directory has another lock file. NFS cannot lock a folder.
    let folder = File::open(&paths.project).map_err(Error::at(&paths.project))?;
    if matches!(take_lock(&folder).await, Ok(false)) {
        return Err(running.hint(t!("engine-running-elsewhere-hint")));
    }
    claim(paths).map(|()| [folder, file])
}

async fn take_lock(file: &File) -> std::io::Result<bool> {
    // A child that a killed daemon had just forked holds the lock until it execs.
    for _ in 0..50 {
        match file.try_lock() {
            Ok(()) => return Ok(true),
            Err(TryLockError::WouldBlock) => tokio::time::sleep(Duration::from_millis(10)).await,
            Err(TryLockError::Error(cause)) => return Err(cause),
        }
    }
    Ok(false)
}

/// Two projects that share `KAOS_STATE_DIR` would take each other's runs for their own.
fn claim(paths: &Paths) -> Result<()> {
    let path = paths.state.join("project");
    match fs::read_link(&path) {
        Ok(owner) if owner == paths.project => Ok(()),
        Ok(owner) if owner.exists() => {
            let (folder, owner) = (paths.state.display().to_string(), owner.display().to_string());
            Err(Error::invalid(t!("engine-state-taken", folder = folder, project = owner)))
        }
        _ => {
            _ = fs::remove_file(&path);
            std::os::unix::fs::symlink(&paths.project, &path).map_err(Error::at(&path))
        }
    }
}

async fn greet(handle: &Handle) -> Result<()> {
    let status = handle.status(&[], Some(0)).await?;
    let (daemon, count) = (&status.daemon, status.counts.values().sum::<usize>());
    let (project, folder, target) =
        (daemon.project.as_str(), daemon.tasks_dir.as_str(), daemon.target.as_str());
    tracing::info!(
        "{}",
        t!("engine-serving", project = project, count = count, folder = folder, target = target)
    );
    if !handle.settings().tasks_dir.exists() {
        tracing::warn!("{}", t!("engine-no-tasks-folder", folder = folder));
    }
    for warning in &daemon.warnings {
        tracing::info!("{warning}");
    }
    if !status.problems.is_empty() {
        tracing::warn!("{}", t!("engine-has-problems", count = status.problems.len()));
    }
    Ok(())
}

async fn say_what_is_left(handle: &Handle) -> Result<()> {
    use TaskState::*;
    for task in handle.status(&[Pending, Running, Waiting, Review, Failed], Some(20)).await?.tasks {
        let reason = task.reason.as_deref().unwrap_or_default();
        tracing::warn!(task = task.id.as_str(), "{}: {reason}", task.state.as_str());
    }
    Ok(())
}

async fn keep_status_line(handle: Handle) -> Result<()> {
    let mut changes = handle.changes();
    loop {
        let status = handle.status(&[], Some(0)).await?;
        let counts = status.counts.iter().filter(|(_, count)| **count > 0);
        let counts = counts.map(|(state, count)| format!("{count} {}", state.as_str()));
        let line: Vec<_> = counts.chain(status.daemon.pause.map(|pause| pause.reason)).collect();
        let line = if line.is_empty() { t!("engine-no-tasks") } else { line.join(", ") };
        handle.services().systemd.status(&line);
        if changes.next().await.is_none() {
            return Ok(());
        }
        tokio::time::sleep(STATUS_PACE).await;
    }
}

struct Signals([tokio::signal::unix::Signal; 3]);

impl Signals {
    fn listen() -> Result<Self> {
        let listen = |kind| signal(kind).map_err(|cause| Error::host(cause.to_string()));
        Ok(Self([
            listen(SignalKind::interrupt())?,
            listen(SignalKind::terminate())?,
            listen(SignalKind::hangup())?,
        ]))
    }

    async fn follow(self, handle: Handle) {
        let [mut interrupt, mut terminate, mut hangup] = self.0;
        // On a terminal, a hang-up means that nobody is left to stop the spending.
        let has_terminal = File::open("/dev/tty").is_ok();
        loop {
            let handle = handle.clone();
            let stop = tokio::select! {
                _ = interrupt.recv() => Some(Stop::EndRuns),
                _ = terminate.recv() => Some(Stop::LeaveRuns),
                _ = hangup.recv() => (has_terminal && File::open("/dev/tty").is_err()).then_some(Stop::EndRuns),
            };
            // The loop logs settings that do not load.
            tokio::spawn(async move {
                match stop {
                    Some(how) => handle.shut_down(how).await,
                    None => handle.reload().await,
                }
            });
        }
    }
}
