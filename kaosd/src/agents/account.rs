//! What came of a turn.

use jiff::Timestamp;
use proto::mailbox::Letter;
use proto::{Billing, NewTask, Tokens};
use serde::{Deserialize, Serialize};

use crate::config::AgentKind;

/// Every text in it has its secrets masked.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Account {
    pub ending: Ending,
    /// The program gave up before any reply of a model, for no reason known to lie in the task.
    pub balked: bool,
    /// What the next turn resumes. It replaces the one that this turn was given, also when `None`.
    pub conversation: Option<Conversation>,
    /// This turn's. An estimate where the process was killed before it could tell.
    pub cost_usd: Option<f64>,
    pub tokens: Option<Tokens>,
    pub billing: Billing,
    pub quota: Option<Quota>,
    /// What the agent was refused, each with the setting that allows it.
    pub denials: Vec<String>,
    /// The shortened transcript, for the report.
    pub summary: String,
    /// Present if the agent changed its copy of the task.
    pub copy: Option<TaskCopy>,
    /// In order, so that `new-1` names the first.
    pub proposed: Vec<NewTask>,
}

impl Account {
    /// For a turn of which nothing is known but how it ended.
    pub fn bare(ending: Ending) -> Self {
        Self {
            ending,
            balked: false,
            conversation: None,
            cost_usd: None,
            tokens: None,
            billing: Billing::Unknown,
            quota: None,
            denials: Vec::new(),
            summary: String::new(),
            copy: None,
            proposed: Vec::new(),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    /// The agent has nothing more to say. Only the checks can tell whether the work is done.
    Finished,
    Asked(String),
    Blocked(String),
    NothingToDo(String),
    /// Only from an inspection.
    SentBack(String),
    /// The task's own failure: the one ending that spends an attempt.
    Failed(String),
    OverBudget,
    UsageLimit {
        resets_at: Option<Timestamp>,
    },
    /// A login, a bill or a missing program: no task can run on this agent until a person acts.
    NeedsMending {
        reason: String,
        remedy: String,
    },
    /// Overload, or the network.
    Transient(String),
    /// The CLI no longer has the conversation; the same turn can be given again without it.
    ConversationLost,
    Stopped,
    Lost,
}

impl Ending {
    /// The agent did not get to the end of its turn, through no fault of the task.
    pub fn is_interruption(&self) -> bool {
        matches!(
            self,
            Self::UsageLimit { .. }
                | Self::NeedsMending { .. }
                | Self::Transient(_)
                | Self::ConversationLost
                | Self::Stopped
                | Self::Lost
        )
    }
}

/// How much of a subscription is used.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Quota {
    /// As the provider names it: the window that is used up, else `seven_day` where it is told.
    pub window: String,
    /// From 0 to 1.
    pub utilization: f64,
    /// The turn's first reading of the same window.
    pub at_first: f64,
    pub resets_at: Option<Timestamp>,
    /// Work beyond the quota is being paid for.
    pub overage: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct TaskCopy {
    pub given: String,
    pub returned: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Conversation {
    pub(super) agent: String,
    pub(super) kind: AgentKind,
    pub(super) id: String,
    pub(super) totals: Totals,
    /// The agent has used a tool that can change files.
    pub(super) acted: bool,
    /// A prompt to which the model never replied, and which the CLI may not have kept.
    pub(super) unheard: Option<String>,
    /// Letters of an interrupted turn, which go back into the mailbox for the rest of it.
    pub(super) letters: Vec<Letter>,
}

/// The CLIs count from the start of a conversation, so a turn's share is a difference.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Totals {
    /// What the CLI last reported.
    pub reported: Usage,
    /// What has been booked since then on an estimate.
    pub estimated: Usage,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Usage {
    pub usd: f64,
    pub tokens: Tokens,
}

impl Usage {
    pub fn new(usd: f64, input: u64, output: u64) -> Self {
        Self { usd, tokens: Tokens { input, output } }
    }

    fn combine(self, other: Self, usd: fn(f64, f64) -> f64, tokens: fn(u64, u64) -> u64) -> Self {
        Self::new(
            usd(self.usd, other.usd),
            tokens(self.tokens.input, other.tokens.input),
            tokens(self.tokens.output, other.tokens.output),
        )
    }

    pub fn plus(self, other: Self) -> Self {
        self.combine(other, |a, b| a + b, u64::saturating_add)
    }

    fn minus(self, other: Self) -> Self {
        self.combine(other, |a, b| (a - b).max(0.0), u64::saturating_sub)
    }

    fn at_least(self, other: Self) -> Self {
        self.combine(other, f64::max, u64::max)
    }
}

/// What one process told of its spending.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) struct Spending {
    /// For the whole conversation.
    pub total: Option<Usage>,
    /// This process's own part of the total, where the CLI tells it.
    pub own: Usage,
    /// For replies that came after the last total.
    pub estimate: Usage,
}

impl Totals {
    /// Takes in a turn's spending, and gives that turn's share. A process that was asked to end
    /// adds what it spent to the next total, and one that was killed outright does not; so an
    /// estimate is taken off the next total, though never off that turn's own part.
    pub fn book(&mut self, spending: Spending) -> Usage {
        let mut share = spending.own;
        // A total of nothing comes from a process that never loaded the conversation.
        if let Some(total) = spending.total.filter(|total| *total != Usage::default()) {
            let counts_anew =
                total.usd < self.reported.usd || total.tokens.input < self.reported.tokens.input;
            let booked =
                if counts_anew { Usage::default() } else { self.reported.plus(self.estimated) };
            share = total.minus(booked).at_least(spending.own);
            *self = Self { reported: total, estimated: Usage::default() };
        }
        self.estimated = self.estimated.plus(spending.estimate);
        share.plus(spending.estimate)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Books turns given as (total, own, estimate), and gives each one's dollars.
    fn shares<const N: usize>(turns: [(Option<f64>, f64, f64); N]) -> [f64; N] {
        let usd = |usd| Usage::new(usd, 0, 0);
        let mut totals = Totals::default();
        turns.map(|(total, own, estimate)| {
            totals
                .book(Spending { total: total.map(usd), own: usd(own), estimate: usd(estimate) })
                .usd
        })
    }

    #[test]
    fn a_resumed_turn_pays_only_its_own_share() {
        let turns = [(Some(9.0), 9.0, 0.0), (Some(0.0), 0.0, 0.0), (Some(12.0), 0.0, 0.0)];
        assert_eq!(shares(turns), [9.0, 0.0, 3.0]);
        assert_eq!(shares([(Some(9.0), 0.0, 0.0), (Some(2.0), 0.0, 0.0)]), [9.0, 2.0]);
    }

    #[test]
    fn an_estimate_is_made_good_by_the_next_total_and_never_paid_twice() {
        assert_eq!(shares([(None, 0.0, 5.0), (Some(9.0), 3.0, 0.0)]), [5.0, 4.0]);
    }

    #[test]
    fn what_a_killed_process_spent_stays_booked() {
        assert_eq!(shares([(None, 0.0, 5.0), (Some(3.0), 3.0, 0.0)]), [5.0, 3.0]);
    }
}
