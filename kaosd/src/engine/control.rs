//! The commands of the [`Handle`]. Each returns once it has had its effect.

use jiff::{Timestamp, ZonedDateTime};
use proto::{DaemonView, Error, NewTask, Result, TaskState, TaskView, t};
use tokio::sync::oneshot;

use super::commands::{self, Previous, TaskCommand};
use super::requests::{Command, Request, stopping};
use super::views::Viewer;
use super::{Handle, Stop, steps};
use crate::runs::{Phase, Purpose, Run};
use crate::schedule::{AgentStep, World};
use crate::supervise::Process;
use crate::tasks::Task;

impl Handle {
    pub(super) async fn ask(&self, command: Command) -> Result<()> {
        let (reply, answer) = oneshot::channel();
        self.requests.send(Request { command, reply }).await.map_err(|_| stopping())?;
        answer.await.map_err(|_| stopping())?
    }

    async fn steer(&self, command: Command) -> Result<DaemonView> {
        self.ask(command).await?;
        Ok(Viewer::new(&self.snapshot(), &ZonedDateTime::now()).daemon(self.services()))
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
        let task = self.services().store.add(task).await?;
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
        let task = self.services().store.add(task).await?;
        self.command(&task, TaskCommand::Plan).await
    }

    pub async fn revert(&self, task: &str) -> Result<TaskView> {
        self.ask(Command::Sync).await?;
        let (world, task) = self.find(task).await?;
        let commit = world.landed_commit(&task)?;
        let mut run = Run::open(&task, world.tasks.report_file(&task), None, Timestamp::now());
        // Taking work out takes its tests out too, and undoes what Accept asks for.
        (run.purpose, run.approved, run.terms.accept) = (Purpose::Revert, true, None);
        run.work = Some(self.services().repo.revert(commit, &steps::message(&run)).await?);
        self.command(&task, TaskCommand::Revert(Box::new(run))).await
    }
}
