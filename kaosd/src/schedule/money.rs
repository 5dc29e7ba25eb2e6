//! What has been spent, summed from the run records themselves, so that a restart neither loses
//! a charge nor counts one twice.

use jiff::Timestamp;
use proto::{Billing, Spending};

use super::World;
use crate::agents::{Assignment, may_get_a_key};
use crate::config::AgentKind;
use crate::runs::{Charge, Phase};

impl World {
    pub fn charges(&self, since: Timestamp) -> impl Iterator<Item = Charge> {
        let open =
            self.runs.values().filter(|open| !self.history.has(&open.run.task, &open.run.id));
        (self.history.since(since).flat_map(|entry| entry.charges.iter().copied()))
            .chain(open.flat_map(|open| open.run.charges()))
            .filter(move |charge| charge.at >= since)
    }

    pub fn billing(&self, agent: &str, kind: AgentKind) -> Billing {
        match self.memory.agents.get(agent) {
            _ if kind != AgentKind::Claude => Billing::Unmetered,
            memory => memory.map(|memory| memory.billing).unwrap_or_default(),
        }
    }

    /// Whether a turn counts against the day's dollars. Until an agent has said who pays, it does.
    pub fn costs_money(&self, assignment: &Assignment) -> bool {
        match self.billing(&assignment.agent, assignment.kind) {
            Billing::ApiKey | Billing::Unknown => true,
            // A key may have been added since it said so.
            Billing::Subscription => {
                self.settings.agents.get(&assignment.agent).is_some_and(may_get_a_key)
            }
            Billing::Unmetered => false,
        }
    }
}

pub fn spending(world: &World, since: Timestamp) -> Spending {
    let mut total = Spending { budget_usd: world.settings.budget.day_usd.0, ..Spending::default() };
    for charge in world.charges(since) {
        let account = if charge.notional { &mut total.notional_usd } else { &mut total.usd };
        *account += charge.usd.unwrap_or(0.0);
        total.tokens = total.tokens.plus(charge.tokens);
    }
    let working =
        world.runs.values().filter(|open| matches!(open.run.phase, Phase::Working { .. }));
    for turn in working.filter_map(|open| open.run.turns.last()) {
        if world.costs_money(&turn.assignment) {
            total.reserved_usd += turn.cap_usd;
        }
    }
    total
}
