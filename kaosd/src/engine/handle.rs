//! The engine as the fronts see it. Every rule is behind this handle, so that the socket and the
//! board cannot disagree.

use std::path::PathBuf;
use std::sync::Arc;

use jiff::{Timestamp, ZonedDateTime};
use proto::{
    DaemonView, Error, ErrorKind, GraphNode, HistoryEntry, NewTask, Result, Status, TaskDetail,
    TaskState, TaskView, t,
};
use tokio::sync::{mpsc, oneshot, watch};

use super::commands::{self, Previous, TaskCommand};
use super::explain::see_task;
use super::requests::{Command, Request, stopping};
use super::views::{self, Viewer};
use super::{Events, Services, Stop, steps};
use crate::config::{AgentKind, Settings};
use crate::disk;
use crate::runs::{Phase, Purpose, Run};
use crate::schedule::{AgentStep, World};
use crate::supervise::{Process, Supervisor};
use crate::tasks::{Task, TaskKey};

#[derive(Clone)]
pub struct Handle {
    services: Arc<Services>,
    requests: mpsc::Sender<Request>,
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

/// Reading.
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

    async fn until(&self, mut holds: impl FnMut(&World) -> bool) -> Result<Arc<World>> {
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

    async fn previous(&self, world: &World, task: &TaskKey) -> Result<Previous> {
        let Some(run) = world.history.latest(task).map(|entry| entry.run.clone()) else {
            return Ok(None);
        };
        let records = self.services.records.clone();
        disk::blocking(move || Ok(records.closed_run(&run)?.map(Box::new))).await
    }

    fn view(world: &World, task: &Task) -> TaskView {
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
        let name = |task: &Arc<Task>| {
            world.tasks.qualified(task).unwrap_or_else(|| task.key.id().to_string())
        };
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

/// Commands.
impl Handle {
    pub(super) async fn ask(&self, command: Command) -> Result<()> {
        let (reply, answer) = oneshot::channel();
        self.requests.send(Request { command, reply }).await.map_err(|_| stopping())?;
        answer.await.map_err(|_| stopping())?
    }

    async fn steer(&self, command: Command) -> Result<DaemonView> {
        self.ask(command).await?;
        Ok(Viewer::new(&self.snapshot(), &ZonedDateTime::now()).daemon(&self.services))
    }

    pub async fn pause(&self) -> Result<DaemonView> {
        self.steer(Command::Pause).await
    }

    pub async fn resume(&self, until: Option<Timestamp>) -> Result<DaemonView> {
        if until.is_some_and(|until| until <= Timestamp::now()) {
            return Err(Error::invalid(t!("engine-until-passed")));
        }
        self.world().await;
        self.steer(Command::Resume { until }).await
    }

    pub async fn reload(&self) -> Result<DaemonView> {
        self.steer(Command::Reload).await
    }

    pub async fn stop(&self) -> Result<DaemonView> {
        self.shut_down(Stop::EndRuns).await
    }

    pub async fn shut_down(&self, how: Stop) -> Result<DaemonView> {
        self.steer(Command::Stop(how)).await
    }

    /// Gives the task once the command has had its effect: an agent that it ends is gone, and a
    /// terminal that it asks for is open.
    async fn command(&self, task: &Task, command: TaskCommand) -> Result<TaskView> {
        self.ask(Command::Task(task.key.clone(), command)).await?;
        let is_under_way = |world: &World| {
            let open = world.runs.get(&task.key).filter(|open| open.trouble.is_none());
            open.is_some_and(|open| match &open.run.phase {
                Phase::Working { interrupt: Some(_), .. } | Phase::Closed { .. } => true,
                Phase::Working { errand, .. } => {
                    errand.interactive
                        && !matches!(open.agent, AgentStep::Running | AgentStep::Frozen)
                }
                Phase::Ready(errand) => errand.interactive && !open.run.parked,
                _ => false,
            })
        };
        Ok(Self::view(&*self.until(|world| !is_under_way(world)).await?, task))
    }

    async fn command_on(
        &self,
        task: &str,
        command: impl FnOnce(Previous) -> TaskCommand,
    ) -> Result<TaskView> {
        let (world, task) = self.find(task).await?;
        self.command(&task, command(self.previous(&world, &task.key).await?)).await
    }

    /// The next task by default.
    pub async fn run(&self, task: Option<&str>, interactive: bool) -> Result<TaskView> {
        let none_ready = || Error::refused(t!("engine-none-ready")).hint("kaosctl status");
        let task = match task {
            Some(task) => task.to_owned(),
            None => self.next().await?.ok_or_else(none_ready)?.reference().to_owned(),
        };
        self.command_on(&task, |previous| TaskCommand::Run { interactive, previous }).await
    }

    pub async fn take_over(&self, task: &str) -> Result<TaskView> {
        self.command_on(task, TaskCommand::TakeOver).await
    }

    pub async fn retry(&self, task: &str) -> Result<TaskView> {
        self.command_on(task, TaskCommand::Retry).await
    }

    pub async fn cancel(&self, task: &str) -> Result<TaskView> {
        self.command_on(task, |_| TaskCommand::End(TaskState::Cancelled)).await
    }

    pub async fn approve(&self, task: &str) -> Result<TaskView> {
        self.command_on(task, |_| TaskCommand::Approve).await
    }

    pub async fn reject(&self, task: &str, reason: &str) -> Result<TaskView> {
        self.command_on(task, |_| TaskCommand::Reject(reason.to_owned())).await
    }

    pub async fn answer(&self, task: &str, text: &str) -> Result<TaskView> {
        if text.trim().is_empty() {
            return Err(Error::invalid(t!("engine-empty-answer")));
        }
        self.command_on(task, |_| TaskCommand::Answer(text.to_owned())).await
    }

    pub async fn move_task(&self, task: &str, to: TaskState) -> Result<TaskView> {
        let (world, task) = self.find(task).await?;
        let previous = self.previous(&world, &task.key).await?;
        if let Some(command) = commands::for_move(&world, &task, to, previous) {
            return self.command(&task, command).await;
        }
        let view = Self::view(&world, &task);
        let message = t!(
            "engine-illegal-move",
            id = view.id.as_str(),
            from = view.state.as_str(),
            to = to.as_str()
        );
        let message =
            [Some(message), view.reason].into_iter().flatten().collect::<Vec<_>>().join(": ");
        Err(Error { hint: view.next, ..Error::refused(message) })
    }

    pub async fn freeze(&self, task: &str) -> Result<TaskView> {
        self.set_frozen(task, true).await
    }

    pub async fn thaw(&self, task: &str) -> Result<TaskView> {
        self.set_frozen(task, false).await
    }

    async fn set_frozen(&self, reference: &str, frozen: bool) -> Result<TaskView> {
        let key = self.find(reference).await?.1.key.clone();
        let step = |world: &World| world.runs.get(&key).map(|open| open.agent);
        let world = self
            .until(|world| !matches!(step(world), Some(AgentStep::ToLaunch | AgentStep::Launching)))
            .await?;
        if matches!(step(&world), Some(AgentStep::Running | AgentStep::Frozen)) {
            let process = Process::at(&self.turn(reference, None).await?.dir);
            if frozen { process.freeze().await? } else { process.thaw().await? }
        }
        self.command_on(reference, |_| TaskCommand::Frozen(frozen)).await
    }

    pub async fn add(&self, task: NewTask) -> Result<TaskView> {
        let task = self.services.store.add(task).await?;
        Ok(Self::view(&*self.world().await, &task))
    }

    /// Adds a task for the planner role, and runs it.
    pub async fn plan(&self, goal: &str) -> Result<TaskView> {
        let first_line = goal.lines().map(str::trim).find(|line| !line.is_empty());
        let first_line = first_line.ok_or_else(|| Error::invalid(t!("engine-empty-goal")))?;
        let title = t!("engine-plan-title", goal = format!("{first_line:.70}"));
        let task = NewTask {
            title,
            body: goal.into(),
            agent: Some("planner".into()),
            backlog: true,
            ..NewTask::default()
        };
        let task = self.services.store.add(task).await?;
        self.command(&task, TaskCommand::Plan).await
    }

    pub async fn revert(&self, task: &str) -> Result<TaskView> {
        self.ask(Command::Sync).await?;
        let (world, task) = self.find(task).await?;
        let commit = world.landed_commit(&task)?;
        let mut run = Run::open(&task, world.tasks.report_file(&task), None, Timestamp::now());
        // Taking work out takes its tests out too, and undoes what Accept asks for.
        (run.purpose, run.approved, run.terms.accept) = (Purpose::Revert, true, None);
        run.work = Some(self.services.repo.revert(commit, &steps::message(&run)).await?);
        self.command(&task, TaskCommand::Revert(Box::new(run))).await
    }
}
