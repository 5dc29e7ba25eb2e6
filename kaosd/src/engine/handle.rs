//! The engine as the fronts see it. Every rule is behind this handle, so that the socket and the
//! board cannot disagree.

use std::path::PathBuf;
use std::sync::Arc;

use jiff::{Timestamp, ZonedDateTime};
use proto::{
    Error, ErrorKind, GraphNode, HistoryEntry, Result, Status, TaskDetail, TaskState, TaskView, t,
};
use tokio::sync::{mpsc, watch};

use super::commands::{self, Previous};
use super::explain::see_task;
use super::requests::{Command, Request, stopping};
use super::views::{self, Viewer};
use super::{Events, Services};
use crate::config::{AgentKind, Settings};
use crate::disk;
use crate::runs::{Phase, Run};
use crate::schedule::World;
use crate::supervise::Supervisor;
use crate::tasks::{Task, TaskKey};

#[derive(Clone)]
pub struct Handle {
    services: Arc<Services>,
    pub(super) requests: mpsc::Sender<Request>,
    snapshots: watch::Receiver<Arc<World>>,
}

/// Where the files of one turn of an agent are.
#[derive(Debug, Clone)]
pub struct TurnPlace {
    pub number: u32,
    pub dir: PathBuf,
    pub kind: AgentKind,
    pub terminal: bool,
}

pub struct Changes(watch::Receiver<Arc<World>>);

impl Changes {
    /// Returns when any view may have changed; `None` once the engine has ended.
    pub async fn next(&mut self) -> Option<()> {
        self.0.changed().await.ok()
    }
}

impl Handle {
    pub(super) fn new(
        services: Arc<Services>,
        requests: mpsc::Sender<Request>,
        snapshots: watch::Receiver<Arc<World>>,
    ) -> Self {
        Self { services, requests, snapshots }
    }

    pub fn services(&self) -> &Arc<Services> {
        &self.services
    }

    pub fn supervisor(&self) -> &Supervisor {
        &self.services.supervisor
    }

    pub fn settings(&self) -> Arc<Settings> {
        self.snapshot().settings.clone()
    }

    pub fn events(&self, after: Option<u64>) -> Events {
        self.services.events.after(after)
    }

    pub fn changes(&self) -> Changes {
        let mut snapshots = self.snapshots.clone();
        snapshots.mark_unchanged();
        Changes(snapshots)
    }

    pub(super) fn snapshot(&self) -> Arc<World> {
        self.snapshots.borrow().clone()
    }

    /// A snapshot that has everything saved before this call.
    pub(super) async fn world(&self) -> Arc<World> {
        self.services.store.sync().await;
        let tasks = self.services.store.watch();
        let is_current = |world: &World| Arc::ptr_eq(&world.tasks, &tasks.borrow());
        self.until(is_current).await.unwrap_or_else(|_| self.snapshot())
    }

    pub(super) async fn until(&self, mut holds: impl FnMut(&World) -> bool) -> Result<Arc<World>> {
        let mut snapshots = self.snapshots.clone();
        loop {
            // Judged outside the borrow, which would hold up the loop.
            let world = snapshots.borrow_and_update().clone();
            if holds(&world) {
                return Ok(world);
            }
            snapshots.changed().await.map_err(|_| stopping())?;
        }
    }

    pub(super) async fn find(&self, task: &str) -> Result<(Arc<World>, Arc<Task>)> {
        let world = self.world().await;
        let task = world.tasks.resolve(task)?.clone();
        Ok((world, task))
    }

    /// The task's open run, or else its last closed one.
    pub(super) async fn latest_run(
        &self,
        world: &World,
        task: &TaskKey,
    ) -> Result<Option<Arc<Run>>> {
        match world.shown_run(task) {
            Some(run) => Ok(Some(run.clone())),
            None => Ok(self.previous(world, task).await?.map(Arc::from)),
        }
    }

    /// `world` with the newest `count` runs, and all that ended after `since`.
    pub(super) async fn with_history(
        &self,
        world: Arc<World>,
        count: usize,
        since: Timestamp,
    ) -> Result<Arc<World>> {
        if world.history.covers(count, since) {
            return Ok(world);
        }
        let records = self.services.records.clone();
        let history = Arc::new(disk::blocking(move || records.whole_history()).await?);
        Ok(Arc::new(World { history, ..World::clone(&world) }))
    }

    pub(super) async fn previous(&self, world: &World, task: &TaskKey) -> Result<Previous> {
        let Some(run) = world.history.latest(task).map(|entry| entry.run.clone()) else {
            return Ok(None);
        };
        let records = self.services.records.clone();
        disk::blocking(move || Ok(records.closed_run(&run)?.map(Box::new))).await
    }

    pub(super) fn view(world: &World, task: &Task) -> TaskView {
        Viewer::new(world, &ZonedDateTime::now())
            .task(world.tasks.get(&task.key).map_or(task, |now| now))
    }

    /// No `states` means all; `limit` counts per state.
    pub async fn status(&self, states: &[TaskState], limit: Option<usize>) -> Result<Status> {
        let world = self.world().await;
        Ok(Viewer::new(&world, &ZonedDateTime::now()).status(&self.services, states, limit))
    }

    pub async fn task(&self, task: &str) -> Result<TaskDetail> {
        let (world, task) = self.find(task).await?;
        let run = self.latest_run(&world, &task.key).await?;
        let report = world.settings.tasks_dir.join(world.tasks.report_file(&task));
        let evidence = run.as_ref().and_then(|run| run.evidence.as_ref());
        Ok(TaskDetail {
            task: Self::view(&world, &task),
            path: views::in_project(&self.services, &world.settings.tasks_dir.join(&*task.file)),
            text: self.services.store.text(&task.key).await?.markdown,
            question: run.as_ref().and_then(|run| match &run.phase {
                Phase::Waiting { question, .. } => Some(question.clone()),
                _ => None,
            }),
            turns: run.iter().flat_map(|run| &run.turns).map(|turn| turn.view()).collect(),
            checks: evidence.map(|evidence| evidence.view().checks).unwrap_or_default(),
            report: report.is_file().then(|| views::in_project(&self.services, &report)),
            moves: commands::moves(&world, &task),
        })
    }

    pub async fn next(&self) -> Result<Option<TaskView>> {
        let world = self.world().await;
        Ok(Viewer::new(&world, &ZonedDateTime::now()).next().map(|(_, view)| view))
    }

    pub async fn graph(&self) -> Result<Vec<GraphNode>> {
        let world = self.world().await;
        let name = |task: &Arc<Task>| world.tasks.name(task);
        let node = |task: &Arc<Task>| GraphNode {
            task: name(task),
            title: task.title.to_string(),
            state: world.state(task),
            after: world.tasks.waits_for(task).map(name).collect(),
        };
        Ok(world.tasks.iter().map(node).collect())
    }

    pub async fn history(&self, limit: usize) -> Result<Vec<HistoryEntry>> {
        let world = self.with_history(self.snapshot(), limit, Timestamp::MAX).await?;
        let entries = world.history.newest_first().take(limit);
        Ok(entries.map(|entry| views::history_entry(&self.services, &world, entry)).collect())
    }

    /// The latest turn by default.
    pub async fn turn(&self, task: &str, number: Option<u32>) -> Result<TurnPlace> {
        let (world, task) = self.find(task).await?;
        let run = self.latest_run(&world, &task.key).await?;
        let place = run.and_then(|run| {
            let turn =
                run.turns.iter().rfind(|turn| number.is_none_or(|number| number == turn.number))?;
            let dir = self.services.records.turn_dir(&run.id, turn.number);
            Some(TurnPlace {
                number: turn.number,
                dir,
                kind: turn.assignment.kind,
                terminal: turn.interactive,
            })
        });
        let id = task.key.id().as_str();
        let missing = match number {
            Some(turn) => t!("engine-no-such-turn", id = id, turn = turn),
            None => t!("engine-never-ran", id = id),
        };
        place.ok_or_else(|| see_task(&world, &task.key, Error::new(ErrorKind::NotFound, missing)))
    }

    /// Whoever has just cleared the way of a landing is not to be told of the try before that.
    async fn await_next_tries(&self) {
        let before = self.snapshot();
        let are_over = |world: &World| {
            before.runs.iter().filter(|(_, open)| open.trouble.is_some()).all(|(key, old)| {
                world.runs.get(key).is_none_or(|open| open.trouble != old.trouble)
            })
        };
        _ = tokio::time::timeout(super::tend::LANDING_RETRY * 3, self.until(are_over)).await;
    }

    /// Returns when the task can go no further alone, and gives it. With none, returns when no
    /// task can, and gives those that need a person, then the next ready one, which is held back.
    pub async fn wait(&self, task: Option<&str>) -> Result<Vec<TaskView>> {
        self.world().await;
        self.ask(Command::Sync).await?;
        self.await_next_tries().await;
        let Some(task) = task else {
            let world = self.until(|world| world.idle && !world.stopping).await?;
            let now = ZonedDateTime::now();
            let viewer = Viewer::new(&world, &now);
            let held_back = viewer.next().map(|(_, view)| view).filter(|view| !view.needs_person);
            let needy = viewer.unfinished().filter(|view| view.needs_person);
            return Ok(needy.chain(held_back).collect());
        };
        let task = self.find(task).await?.1;
        let has_stopped = |world: &World| {
            let view = Self::view(world, &task);
            let moves_alone =
                matches!(view.state, TaskState::Pending | TaskState::Running) && !view.needs_person;
            let is_changing = world
                .runs
                .get(&task.key)
                .is_some_and(|open| !open.is_settled() && !view.needs_person);
            (world.idle && !world.stopping) || !(moves_alone || is_changing)
        };
        Ok(vec![Self::view(&*self.until(has_stopped).await?, &task)])
    }
}
