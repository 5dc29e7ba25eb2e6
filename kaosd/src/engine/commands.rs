//! What a person can do to one task, and when each is refused.

use std::sync::Arc;

use jiff::{Timestamp, ZonedDateTime};
use proto::{Error, Result, TaskState, t};

use super::requests::Reply;
use super::steps::News;
use super::{Engine, explain};
use crate::agents::{self, Brief};
use crate::runs::{Finish, Interrupt, Phase, Purpose, Run};
use crate::schedule::{AgentStep, Open, World};
use crate::tasks::{Edit, Task, TaskKey};

/// The task's last closed run, for commands that may go on from it.
pub type Previous = Option<Box<Run>>;

pub enum TaskCommand {
    Run {
        interactive: bool,
        previous: Previous,
    },
    Plan,
    TakeOver(Previous),
    Retry(Previous),
    /// Ends any run, and leaves the task in this state.
    End(TaskState),
    Approve,
    Reject(String),
    Answer(String),
    Revert(Box<Run>),
    /// Notes that the task's agent was frozen or thawed.
    Frozen(bool),
}

impl TaskCommand {
    /// What was missing, if it is refused.
    fn lack(&self) -> Option<String> {
        match self {
            Self::Approve | Self::Reject(_) => Some(t!("engine-no-review")),
            Self::Answer(_) => Some(t!("engine-no-question")),
            Self::Frozen(_) => Some(t!("engine-no-agent")),
            _ => None,
        }
    }
}

/// What dragging a task to another state means; `None` where it means nothing.
pub fn for_move(
    world: &World,
    task: &Task,
    to: TaskState,
    previous: Previous,
) -> Option<TaskCommand> {
    use TaskState::*;
    let (from, has_run) = (world.state(task), world.runs.contains_key(&task.key));
    Some(match (from, to) {
        _ if from == to => return None,
        (Backlog | Pending | Failed | Cancelled, Running) if world.is_unblocked(task) => {
            TaskCommand::Run { interactive: false, previous }
        }
        (Review, Done) if has_run => TaskCommand::Approve,
        (Review, Pending) if has_run => TaskCommand::Reject(String::new()),
        (_, Pending) if !has_run => TaskCommand::Retry(previous),
        (Running, Done) if has_run => return None,
        (Done, _) => return None,
        (_, Backlog | Cancelled | Done) => TaskCommand::End(to),
        _ => return None,
    })
}

/// The states that a task can be dragged to.
pub fn moves(world: &World, task: &Task) -> Vec<TaskState> {
    TaskState::ALL.into_iter().filter(|to| for_move(world, task, *to, None).is_some()).collect()
}

/// What is left to do once a command has been accepted.
enum Rest {
    Nothing,
    /// The task has no run, so its file is edited directly.
    Edit(Vec<Edit>),
}

impl Engine {
    pub(super) fn command(
        &mut self,
        key: TaskKey,
        command: TaskCommand,
        reply: Reply,
        now: Timestamp,
    ) {
        let lack = command.lack();
        let result = match self.world.runs.get_mut(&key) {
            Some(open) if open.run.finish().is_some() => Err(Error::refused(t!("engine-closing"))),
            Some(open) => {
                open.trouble.iter_mut().for_each(|trouble| trouble.retry_at = now);
                let run = open.run.clone();
                self.command_run(&run, command, now).map(|()| Rest::Nothing)
            }
            None => match self.world.tasks.get(&key).cloned() {
                Some(task) => self.command_task(&task, command, now),
                None => Err(Error::refused(t!("run-deleted"))),
            },
        };
        let result = result.map_err(|refusal| match lack {
            Some(lack) => Error { message: format!("{lack}; {}", refusal.message), ..refusal },
            None => refusal,
        });
        match result {
            Ok(Rest::Edit(edits)) => {
                let store = self.services.store.clone();
                self.steps.spawn(async move {
                    News::Edited(reply, store.edit(&key, move |_| edits.clone()).await.map(drop))
                });
            }
            other => self.owe(Some(key), reply, other.map(drop)),
        }
    }

    /// For a task with an open run.
    fn command_run(&mut self, run: &Run, command: TaskCommand, now: Timestamp) -> Result<()> {
        let key = &run.task;
        match (command, &run.phase) {
            (TaskCommand::End(state), _) => {
                let reason = t!("run-moved", state = state.as_str());
                self.update(key, |run| run.withdraw(state, reason, now));
            }
            (TaskCommand::Run { interactive: true, .. } | TaskCommand::TakeOver(_), phase) => {
                if !matches!(phase, Phase::Working { errand, .. } if errand.interactive) {
                    self.allow_start(key, run.purpose == Purpose::Revert)?;
                    self.update(key, |run| run.interrupt(Interrupt::TakeOver, now));
                    self.name(key);
                }
            }
            (TaskCommand::Run { .. }, Phase::Held { .. }) => {
                self.update(key, |run| run.enqueue(now));
                self.name(key);
            }
            (TaskCommand::Retry(_), Phase::Held { .. }) => {
                self.update(key, |run| run.enqueue(now));
            }
            (
                TaskCommand::Run { .. },
                Phase::Ready(_) | Phase::Working { .. } | Phase::Queued { .. },
            ) => {
                self.allow_start(key, false)?;
                self.name(key);
            }
            (TaskCommand::Retry(_), _)
                if self.world.runs.get(key).is_some_and(|open| open.trouble.is_some()) => {}
            (TaskCommand::Approve, Phase::Review { .. }) => {
                self.update(key, |run| run.approve(now))
            }
            (TaskCommand::Reject(reason), Phase::Review { reason: held }) => {
                let reason = if reason.trim().is_empty() { held.clone() } else { reason };
                self.update(key, |run| run.send_back(Brief::Rejected { reason }));
            }
            (TaskCommand::Answer(answer), Phase::Waiting { .. }) => self.update(key, |run| {
                run.edits.push(Edit::Answer(answer.clone()));
                run.send_back(Brief::Answered { answer });
            }),
            (TaskCommand::Frozen(frozen), Phase::Working { .. }) => {
                self.set_agent_step(
                    key,
                    if frozen { AgentStep::Frozen } else { AgentStep::Running },
                );
            }
            _ => return Err(self.refusal(key)),
        }
        Ok(())
    }

    /// For a task with none.
    fn command_task(&mut self, task: &Task, command: TaskCommand, now: Timestamp) -> Result<Rest> {
        let key = &task.key;
        match (command, self.world.state(task)) {
            (TaskCommand::Revert(run), _) => {
                self.world.runs.insert(key.clone(), Open::new(*run));
                self.update(key, |run| run.enqueue(now));
            }
            (TaskCommand::Retry(previous), state) => {
                let is_special = |run: &Run| run.purpose == Purpose::Plan || is_over_budget(run);
                // Only an open run outranks a landing.
                if self.world.landing(task).is_none()
                    && !previous.as_deref().is_some_and(is_special)
                {
                    let edits =
                        (state != TaskState::Pending).then_some(Edit::state(TaskState::Pending));
                    return Ok(Rest::Edit(edits.into_iter().collect()));
                }
                self.open_after(task, previous, false, now);
            }
            (_, TaskState::Done) => return Err(self.refusal(key)),
            (TaskCommand::End(state), _) => return Ok(Rest::Edit(vec![Edit::state(state)])),
            (TaskCommand::Answer(answer), TaskState::Waiting) => {
                return Ok(Rest::Edit(vec![Edit::Answer(answer), Edit::state(TaskState::Pending)]));
            }
            (TaskCommand::Run { interactive, previous }, _) => {
                self.start_by_name(task, previous, false, interactive, now)?
            }
            (TaskCommand::TakeOver(previous), _) => {
                self.start_by_name(task, previous, true, true, now)?
            }
            (TaskCommand::Plan, _) => {
                self.start_by_name(task, None, false, false, now)?;
                self.update(key, |run| run.purpose = Purpose::Plan);
            }
            _ => return Err(self.refusal(key)),
        }
        Ok(Rest::Nothing)
    }

    fn start_by_name(
        &mut self,
        task: &Task,
        previous: Previous,
        go_on: bool,
        interactive: bool,
        now: Timestamp,
    ) -> Result<()> {
        self.allow_start(&task.key, false)?;
        self.open_after(task, previous, go_on, now);
        if interactive {
            self.update(&task.key, |run| run.interrupt(Interrupt::TakeOver, now));
        }
        self.name(&task.key);
        Ok(())
    }

    /// Opens a run, which takes up the work of the one before if asked to, or if only money
    /// stopped that one.
    pub(super) fn open_after(
        &mut self,
        task: &Task,
        previous: Previous,
        go_on: bool,
        now: Timestamp,
    ) {
        self.open(task, now);
        let Some(previous) = previous.filter(|run| run.purpose != Purpose::Revert) else { return };
        self.update(&task.key, |run| {
            run.purpose = previous.purpose;
            if (go_on || is_over_budget(&previous)) && previous.landed().is_none() {
                (run.work, run.conversation) = (previous.work, previous.conversation);
                run.phase = Phase::Ready(Brief::Continue.into());
            }
        });
    }

    fn allow_start(&self, key: &TaskKey, never: bool) -> Result<()> {
        let world = &self.world;
        if let Some(halt) = world.hard_halt() {
            return Err(Error::refused(explain::halt(world, halt).reason));
        }
        let has_begun = world.runs.get(key).is_some_and(|open| !open.run.has_new_text());
        match world
            .tasks
            .get(key)
            .filter(|_| !has_begun)
            .and_then(|task| explain::blocker(world, task))
        {
            Some(why) => {
                let message =
                    t!("engine-cannot-start", id = key.id().as_str(), reason = why.reason);
                Err(Error { hint: why.next, ..Error::refused(message) })
            }
            None if never => Err(self.refusal(key)),
            None => Ok(()),
        }
    }

    /// A person wants this run now, and would know if its agent has been mended.
    fn name(&mut self, key: &TaskKey) {
        self.update(key, |run| run.named = true);
        let Some(run) = self.world.runs.get(key).map(|open| Arc::clone(&open.run)) else { return };
        let assignment =
            agents::assign(&self.world.settings, run.terms.agent.as_deref(), None, false);
        self.release_agent(&assignment.agent);
    }

    /// Says how things stand with a task, and which command does apply.
    fn refusal(&self, key: &TaskKey) -> Error {
        let Some(task) = self.world.tasks.get(key) else {
            return Error::refused(t!("run-deleted"));
        };
        let view = super::views::Viewer::new(&self.world, &ZonedDateTime::now()).task(task);
        let (id, state) = (view.id.as_str(), view.state.as_str());
        let mut message = t!("engine-refused", id = id, state = state);
        message.extend(view.reason.iter().map(|reason| format!(": {reason}")));
        let again = || t!("engine-run-again", id = self.world.reference(key));
        Error {
            hint: view.next.clone().or_else(|| (view.state == TaskState::Done).then(again)),
            ..Error::refused(message)
        }
    }
}

fn is_over_budget(run: &Run) -> bool {
    matches!(run.finish(), Some(Finish::OverBudget { .. }))
}
