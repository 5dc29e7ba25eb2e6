//! Putting an engine together, and taking over from the daemon before it.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use jiff::{Timestamp, ZonedDateTime};
use notify::Watcher;
use proto::paths::{Paths, SETTINGS_FILE};
use proto::{Error, Result, t};
use tokio::sync::{mpsc, watch};
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::events::EventLog;
use super::steps::{self, News};
use super::{Engine, Handle, chores, ground};
use crate::config::{Loaded, Source};
use crate::disk;
use crate::land::Queue;
use crate::runs::{AgentHold, Memory, Phase, Records, Run};
use crate::schedule::{Ground, Open, World};
use crate::service::Notifier;
use crate::supervise::Supervisor;
use crate::tasks::Store;
use crate::verify::Verifier;
use crate::workspace::{Branch, Pool, Repo};

/// Requests that may wait for the loop at once; more wait in their callers.
const REQUEST_BACKLOG: usize = 256;

#[derive(Debug, Clone, Copy, Default)]
pub struct Options {
    /// Stop when nothing more can run.
    pub once: bool,
    /// Start only what is asked for by name, until `resume`.
    pub paused: bool,
    /// Only answer questions: start, land and write nothing.
    pub observe: bool,
}

/// What steps and fronts work with. None of it is scheduling state.
pub struct Services {
    pub paths: Paths,
    pub started: Timestamp,
    pub source: Source,
    pub records: Records,
    pub store: Store,
    pub repo: Repo,
    pub slots: Pool,
    pub supervisor: Supervisor,
    pub verifier: Verifier,
    pub systemd: Notifier,
    /// Where the board listens, or why it does not; set before any request is answered.
    pub board: std::sync::OnceLock<Result<proto::BoardView>>,
    pub(super) events: EventLog,
    /// Held while checks run because a person asked.
    pub(super) verifying: tokio::sync::Mutex<()>,
    /// Cancelled when the daemon begins to stop.
    pub shutdown: CancellationToken,
    /// Work outside the loop that has processes of its own, which the daemon waits for.
    pub side_work: TaskTracker,
}

impl Engine {
    /// The caller holds the project's lock.
    pub async fn start(
        paths: Paths,
        (source, loaded): (Source, Loaded),
        options: Options,
    ) -> Result<(Self, Handle)> {
        let services = Arc::new(Services::open(paths, source, &loaded, options).await?);
        let records = services.records.clone();
        let (mut memory, history, runs) = disk::blocking(move || {
            Ok((records.memory()?, records.history()?, records.open_runs()?))
        })
        .await?;
        let remembered = memory.clone();
        forgive_agents(&mut memory);
        let target = first_target(&services, &loaded, &mut memory).await?;
        let task_files = services.store.watch();
        let world = World {
            runs: runs.iter().map(|run| (run.task.clone(), adopted(run))).collect(),
            history: Arc::new(history),
            memory,
            started_paused: options.paused,
            ..World::new(loaded.settings, task_files.borrow().clone(), Ground::unseen(target))
        };
        let (request_sender, requests) = mpsc::channel(REQUEST_BACKLOG);
        let post = mpsc::unbounded_channel();
        let mut engine = Self {
            chores: chores::Chores::new(
                remembered,
                watch_settings(&services.paths, post.0.clone())?,
            ),
            git: ground::GitWork::new(loaded.has_file),
            snapshots: watch::Sender::new(Arc::new(world.clone())),
            services: services.clone(),
            options,
            world,
            agenda: Default::default(),
            seats: HashMap::new(),
            queue: Queue::default(),
            trials: HashMap::new(),
            told: Default::default(),
            steps: JoinSet::new(),
            post,
            requests,
            owed: Vec::new(),
            task_files,
            leaving: CancellationToken::new(),
            wake: None,
        };
        engine.take_over(runs).await;
        let handle = Handle::new(services.clone(), request_sender, engine.snapshots.subscribe());
        let post = engine.post.0.clone();
        services.side_work.spawn(super::notify::deliver(handle.clone(), handle.events(None), post));
        Ok((engine, handle))
    }

    async fn take_over(&mut self, mut runs: Vec<Run>) {
        let now = ZonedDateTime::now();
        runs.sort_by_key(|run| match run.phase {
            Phase::Queued { since } => Some(since),
            _ => None,
        });
        for run in runs {
            match run.phase {
                Phase::Working { slot, .. } => self.reclaim_seat(&run, slot),
                Phase::Queued { .. } | Phase::Held { .. } => {
                    self.queue.push(run.id);
                    if let Some(open) = self.world.runs.get_mut(&run.task) {
                        Arc::make_mut(&mut open.run).enqueue(now.timestamp());
                    }
                }
                _ => {}
            }
        }
        self.count_unconsented();
        // Before anything is decided: the last daemon may have died right after a landing.
        let look = steps::look(self.services.clone(), self.look_request(false)).await;
        self.looked(look, &now);
        self.snapshots.send_replace(Arc::new(self.world.clone()));
    }
}

impl Services {
    async fn open(paths: Paths, source: Source, loaded: &Loaded, options: Options) -> Result<Self> {
        let program = std::env::current_exe().map_err(Error::at("kaosd"))?;
        let repo = Repo::open(&paths.project, &paths.state).await?;
        let (ready, store, supervisor) = tokio::join!(
            repo.check_ready(),
            Store::open(&loaded.settings.tasks_dir, paths.state.join("displaced")),
            Supervisor::detect(program, &paths),
        );
        // `doctor` lists this among its findings.
        if !options.observe {
            ready?;
        }
        let pool = |kind| Pool::new(repo.clone(), paths.state.join("slots"), kind);
        let verifier = Verifier::new(repo.clone(), pool("check"), supervisor.clone(), &paths.state);
        verifier.sweep().await?;
        Ok(Self {
            started: Timestamp::now(),
            source,
            records: Records::new(&paths.state),
            store: store?,
            slots: pool("agent"),
            repo,
            supervisor,
            verifier,
            systemd: Notifier::new(),
            events: EventLog::new(),
            board: Default::default(),
            verifying: Default::default(),
            shutdown: CancellationToken::new(),
            side_work: TaskTracker::new(),
            paths,
        })
    }
}

fn adopted(run: &Run) -> Open {
    let mut open = Open::new(run.clone());
    // A closed run is shown only once its report and status are surely written.
    open.published = run.finish().is_none().then(|| open.run.clone());
    open
}

/// A restart is how people mend a login or a PATH, and trying again costs nothing.
fn forgive_agents(memory: &mut Memory) {
    for agent in memory.agents.values_mut() {
        agent.hold.take_if(|hold| matches!(hold, AgentHold::Broken { .. }));
    }
}

async fn first_target(services: &Services, loaded: &Loaded, memory: &mut Memory) -> Result<Branch> {
    if let Some(name) = &loaded.settings.target {
        return Branch::new(name);
    }
    if memory.target.is_none() {
        memory.target = services.repo.current_branch().await?;
    }
    (memory.target.clone())
        .ok_or_else(|| Error::invalid(t!("engine-detached")).hint(t!("engine-detached-hint")))
}

/// The folder is watched rather than the files, which editors replace.
fn watch_settings(
    paths: &Paths,
    post: mpsc::UnboundedSender<News>,
) -> Result<notify::RecommendedWatcher> {
    let on_event = move |event: notify::Result<notify::Event>| {
        let is_settings = |path: &PathBuf| path.ends_with(SETTINGS_FILE) || path.ends_with(".env");
        if event.is_ok_and(|event| event.need_rescan() || event.paths.iter().any(is_settings)) {
            _ = post.send(News::SettingsTouched);
        }
    };
    let config = notify::Config::default().with_event_kinds(notify::EventKindMask::CORE);
    let watch = || {
        let mut watcher = notify::RecommendedWatcher::new(on_event, config)?;
        watcher.watch(&paths.project, notify::RecursiveMode::NonRecursive)?;
        Ok(watcher)
    };
    watch().map_err(|cause: notify::Error| Error::host(cause.to_string()))
}
