//! The pure decision: a [`World`] and a time go in, actions come out.
//!
//! The same [`Obstacle`] that keeps a task from starting is the reason that people are shown, so
//! what KAOS says and what it does cannot drift apart.

mod agenda;
mod money;
mod obstacle;
mod world;

pub use agenda::Agenda;
use jiff::ZonedDateTime;
pub use money::spending;
pub use obstacle::{Clearance, Halt, Obstacle, Outset};
use proto::TaskState;
pub use world::{AgentStep, Base, Change, Doubt, Ground, Open, Trouble, World};

use crate::runs::{AgentHold, Phase, Run};
use crate::tasks::TaskKey;

#[derive(Debug, Clone, PartialEq)]
pub enum Action {
    /// Start an agent on the task, opening a run if it has none.
    Start(TaskKey, Clearance),
    /// Run the checks on the target's tip before anything is spent.
    CheckBase,
    /// Show the run's task as pending, since it will stand still for a while.
    Park(TaskKey),
    /// Fail the run, whose budget is spent.
    GiveUp(TaskKey),
    /// Put a held run back in the merge queue.
    Recheck(TaskKey),
    /// Write the status that the task really has.
    Mend(TaskKey, TaskState),
    Release {
        agent: String,
    },
    TimeIsUp,
}

impl Action {
    /// Whether it builds on the repository, which must then have been read just now.
    pub fn needs_fresh_ground(&self) -> bool {
        matches!(self, Self::Start(..) | Self::CheckBase | Self::Mend(..))
    }
}

#[derive(Debug, Default, PartialEq)]
pub struct Decision {
    pub actions: Vec<Action>,
    /// When to decide again, even if nothing has happened.
    pub wake: Option<jiff::Timestamp>,
    /// A task waits for something that will pass by itself within hours.
    pub expecting: bool,
}

/// `agenda` only saves time: a new one gives the same decision.
pub fn decide(world: &World, agenda: &mut Agenda, now: &ZonedDateTime) -> Decision {
    let mut decision = Decision::default();
    decision.expire(world, now);
    let mut outset = Outset::new(world, now);
    let mut refused = Vec::new();
    // Work that has begun goes before new work.
    for (key, open) in world.runs.iter().filter(|(_, open)| open.is_settled()) {
        match &open.run.phase {
            Phase::Ready(_) if open.run.funds(&world.settings).is_none() => {
                decision.actions.push(Action::GiveUp(key.clone()));
            }
            Phase::Ready(_) => {
                let clearance = outset.for_run(&open.run);
                let lasting = clearance.as_ref().is_err_and(Obstacle::lasts);
                if lasting && !open.run.parked {
                    decision.actions.push(Action::Park(key.clone()));
                }
                if gives_way(world, &open.run) {
                    refused.push(&open.run);
                } else {
                    decision.take(key, clearance, &mut outset);
                }
            }
            Phase::Held { .. }
                if open
                    .run
                    .broken_tip()
                    .is_some_and(|tip| Some(tip) != world.ground.tip.as_ref()) =>
            {
                decision.actions.push(Action::Recheck(key.clone()));
            }
            Phase::Held { until: Some(until), .. } if decision.is_due(*until, now) => {
                decision.actions.push(Action::Recheck(key.clone()));
            }
            _ => {}
        }
    }
    for (task, true_state) in agenda.items(world) {
        if world.runs.contains_key(&task.key) {
            continue;
        }
        if let Some(state) = *true_state {
            if !world.mended.contains(&task.key) {
                decision.actions.push(Action::Mend(task.key.clone(), state));
            }
        } else if outset.has_seat() {
            decision.take(&task.key, outset.for_task(task), &mut outset);
        }
    }
    refused.sort_by_key(|run| run.setbacks.refusals);
    for run in refused {
        decision.take(&run.task, outset.for_run(run), &mut outset);
    }
    decision
}

/// A provider may refuse one conversation and serve the rest, and only another task can show that.
/// Once it has served one, the run has its place back, until it has been refused too often.
fn gives_way(world: &World, run: &Run) -> bool {
    let agent = run.turns.last().and_then(|turn| world.memory.agents.get(&turn.assignment.agent));
    let is_refusing = agent.is_some_and(|agent| agent.refusals > 0);
    run.setbacks.refusals >= if is_refusing { 2 } else { 4 }
}

impl Decision {
    fn expire(&mut self, world: &World, now: &ZonedDateTime) {
        if world.memory.until.is_some_and(|until| self.is_due(until, now)) {
            self.actions.push(Action::TimeIsUp);
        }
        for (agent, memory) in &world.memory.agents {
            let until = memory.hold.as_ref().and_then(AgentHold::until);
            if until.is_some_and(|until| self.is_due(until, now)) {
                self.actions.push(Action::Release { agent: agent.clone() });
            }
        }
    }

    /// Whether `time` has come; if not, the decision is made again then.
    fn is_due(&mut self, time: jiff::Timestamp, now: &ZonedDateTime) -> bool {
        let due = time <= now.timestamp();
        if !due {
            self.wake = Some(self.wake.map_or(time, |wake| wake.min(time)));
        }
        due
    }

    fn take(&mut self, key: &TaskKey, clearance: Result<Clearance, Obstacle>, outset: &mut Outset) {
        match clearance {
            Ok(clearance) => {
                outset.reserve(&clearance);
                self.actions.push(Action::Start(key.clone(), clearance));
            }
            Err(Obstacle::BaseUnknown) if !self.actions.contains(&Action::CheckBase) => {
                self.actions.push(Action::CheckBase);
            }
            // A fault of the host would otherwise reach every task in turn.
            Err(Obstacle::Trouble) => outset.take_seat(),
            Err(Obstacle::Agent(_, memory)) => self.expecting |= memory.is_hopeful(),
            Err(
                Obstacle::DayBudget { until: Some(until) }
                | Obstacle::Halt(Halt::Hours { until: Some(until) }),
            ) => _ = self.is_due(until, outset.now),
            Err(_) => {}
        }
    }
}

#[cfg(test)]
mod tests;
