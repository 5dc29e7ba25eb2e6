//! Starting agents, and taking in what they did.

use std::sync::Arc;

use jiff::{Timestamp, ZonedDateTime};
use proto::Result;
use tokio_util::sync::CancellationToken;

use super::Engine;
use super::steps::{self, News, TurnRequest};
use crate::runs::{Phase, Run, TurnEnd};
use crate::schedule::{AgentStep, Clearance, Trouble};
use crate::tasks::TaskKey;
use crate::workspace::{Slot, SlotId};

pub struct Seat {
    slot: Arc<Slot>,
    /// Cancelled to stop the agent.
    pub stop: CancellationToken,
}

impl Engine {
    pub(super) fn start_turn(&mut self, key: &TaskKey, clearance: Clearance, now: Timestamp) {
        let Some(base) = self.world.ground.tip.clone() else { return };
        if !self.world.runs.contains_key(key) {
            let Some(task) = self.world.tasks.get(key).cloned() else { return };
            self.open(&task, now);
        }
        // Given back first, so that a retry gets the slot whose caches it warmed.
        self.seats.remove(key);
        let slot = self.services.slots.take();
        let place = (slot.id(), base);
        self.update(key, |run| run.begin_turn(place, clearance.assignment, clearance.cap_usd, now));
        self.take_seat(key, slot, AgentStep::ToLaunch);
    }

    pub(super) fn reclaim_seat(&mut self, run: &Run, slot: SlotId) {
        self.take_seat(&run.task, self.services.slots.reclaim(slot), AgentStep::ToAdopt);
    }

    fn take_seat(&mut self, key: &TaskKey, slot: Slot, step: AgentStep) {
        self.seats
            .insert(key.clone(), Seat { slot: Arc::new(slot), stop: CancellationToken::new() });
        self.set_agent_step(key, step);
    }

    pub(super) fn set_agent_step(&mut self, key: &TaskKey, step: AgentStep) {
        self.world.runs.entry(key.clone()).and_modify(|open| open.agent = step);
    }

    /// For a run whose record is written.
    pub(super) fn tend_agent(&mut self, key: &TaskKey) {
        let (Some(open), Some(seat)) = (self.world.runs.get(key), self.seats.get(key)) else {
            return;
        };
        let Phase::Working { interrupt, .. } = &open.run.phase else {
            self.seats.remove(key);
            return;
        };
        if interrupt.is_some() {
            seat.stop.cancel();
        }
        let launch = match open.agent {
            _ if self.leaving.is_cancelled() => return,
            AgentStep::ToLaunch if interrupt.is_none() && open.doubt.is_some() => return,
            AgentStep::ToLaunch => interrupt.is_none(),
            AgentStep::ToAdopt => false,
            _ => return,
        };
        let request = TurnRequest {
            settings: self.world.settings.clone(),
            run: open.run.clone(),
            slot: seat.slot.clone(),
            launch,
            last_resort: open.trouble.as_ref().is_some_and(Trouble::needs_person),
            stop: seat.stop.clone(),
        };
        self.set_agent_step(key, AgentStep::Launching);
        let (services, post, leaving) =
            (self.services.clone(), self.post.0.clone(), self.leaving.clone());
        let key = key.clone();
        self.steps.spawn(async move {
            let launched = |step| _ = post.send(News::Launched(key.clone(), step));
            // To be dropped here is no worse than a crash, which the next daemon recovers from.
            match leaving.run_until_cancelled(steps::turn(&services, request, launched)).await {
                Some(result) => News::TurnEnded(key, Box::new(result)),
                None => News::Nothing,
            }
        });
    }

    pub(super) fn turn_ended(
        &mut self,
        key: &TaskKey,
        result: Result<Option<TurnEnd>>,
        now: &ZonedDateTime,
    ) {
        let end = match result {
            Ok(end) => end,
            Err(error) => {
                self.set_agent_step(key, AgentStep::ToAdopt);
                return self.note_trouble(key, steps::described(&error), now.timestamp());
            }
        };
        self.set_agent_step(key, AgentStep::None);
        let turn = self.world.runs.get(key).and_then(|open| open.run.turns.last());
        if let (Some(turn), Some(end)) = (turn, &end) {
            let memory = self.world.memory.agents.entry(turn.assignment.agent.clone()).or_default();
            memory.learn(&end.account, &self.world.settings.budget, now);
            memory.count_balks(key, end);
            self.clear_trouble(key);
        }
        self.apply_rules(key, now.timestamp(), |run, rules| run.end_turn(end, rules));
    }

    pub(super) fn release_agent(&mut self, agent: &str) {
        self.world.memory.agents.entry(agent.to_owned()).and_modify(|memory| memory.hold = None);
        self.git.wants_look = true;
    }
}
