//! What one daemon tells the next, beside the runs.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::time::Duration;

use jiff::civil::Date;
use jiff::{Timestamp, ZonedDateTime};
use proto::{Billing, t};
use serde::{Deserialize, Serialize};

use crate::agents::{Account, Ending, Quota};
use crate::config::Budget;
use crate::workspace::Branch;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Memory {
    /// The branch that was checked out at the first start.
    pub target: Option<Branch>,
    pub pause: Option<Pause>,
    /// From `resume --until`: working hours do not apply before it, and the queue pauses at it.
    pub until: Option<Timestamp>,
    /// A person has agreed to spend on another tool's backlog.
    pub consented: bool,
    pub agents: BTreeMap<String, AgentMemory>,
    /// The target has landings that its remote lacks.
    pub unpushed: bool,
    /// Task files and reports that `commit_tasks` has yet to commit.
    pub uncommitted: BTreeSet<PathBuf>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Pause {
    Asked,
    TimeIsUp,
    /// Several tasks' checks failed for one outside reason.
    Outside {
        reason: String,
    },
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct AgentMemory {
    pub billing: Billing,
    pub hold: Option<AgentHold>,
    /// Turns in a row that the provider turned away.
    pub refusals: u32,
    pub quota: Option<QuotaUse>,
}

/// Why an agent starts nothing.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AgentHold {
    /// The provider asks for patience.
    BackOff {
        reason: String,
        until: Timestamp,
    },
    UsageLimit {
        until: Timestamp,
    },
    /// Going on would cost more than its owner allowed.
    Spent {
        reason: String,
        until: Option<Timestamp>,
    },
    /// Its login, its billing or its program.
    Broken {
        reason: String,
    },
}

/// How much of a subscription's weekly quota one day has used.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct QuotaUse {
    day: Date,
    used: f64,
    /// The latest reading of each weekly window.
    readings: BTreeMap<String, f64>,
}

impl AgentHold {
    pub fn until(&self) -> Option<Timestamp> {
        match self {
            Self::BackOff { until, .. } | Self::UsageLimit { until } => Some(*until),
            Self::Spent { until, .. } => *until,
            Self::Broken { .. } => None,
        }
    }

    pub fn reason(&self) -> String {
        match self {
            Self::UsageLimit { .. } => t!("run-usage-limit"),
            Self::BackOff { reason, .. } | Self::Spent { reason, .. } | Self::Broken { reason } => {
                reason.clone()
            }
        }
    }
}

impl AgentMemory {
    /// Learns what a turn's account says about the agent rather than about the task.
    pub fn learn(&mut self, account: &Account, budget: &Budget, now: &ZonedDateTime) {
        if account.billing != Billing::Unknown {
            self.billing = account.billing;
        }
        let spent = account.quota.as_ref().and_then(|quota| self.read_quota(quota, budget, now));
        let now = now.timestamp();
        let hold = match &account.ending {
            Ending::NeedsMending { reason, remedy } => {
                Some(AgentHold::Broken { reason: format!("{reason}; {remedy}") })
            }
            Ending::UsageLimit { resets_at: Some(until) } if *until > now => {
                Some(AgentHold::UsageLimit { until: *until })
            }
            // A reset time that has just passed means that the two clocks differ a little.
            Ending::UsageLimit { resets_at } => {
                let first = if resets_at.is_some() { SHORT_WAIT } else { LONG_WAIT };
                Some(AgentHold::UsageLimit { until: self.back_off(first, now) })
            }
            Ending::Transient(reason) => Some(AgentHold::BackOff {
                reason: reason.clone(),
                until: self.back_off(SHORT_WAIT, now),
            }),
            _ => {
                self.refusals = 0;
                spent
            }
        };
        // Turns that were under way together end in the same way; the first one's hold stands.
        if self.hold.as_ref().is_none_or(|held| matches!(held, AgentHold::BackOff { .. })) {
            self.hold = hold.or(self.hold.take());
        }
    }

    fn back_off(&mut self, first: Duration, now: Timestamp) -> Timestamp {
        let wait = first.saturating_mul(1 << self.refusals.min(16)).min(LONGEST_WAIT);
        self.refusals += 1;
        now.checked_add(wait).unwrap_or(now)
    }

    fn read_quota(
        &mut self,
        quota: &Quota,
        budget: &Budget,
        now: &ZonedDateTime,
    ) -> Option<AgentHold> {
        if quota.overage {
            return Some(AgentHold::Spent { reason: t!("run-overage"), until: quota.resets_at });
        }
        // The five-hour window renews too often to be shared out by the day.
        if !quota.window.starts_with("seven_day") {
            return None;
        }
        let today = self.quota.take().filter(|known| known.day == now.date());
        let new_day = || QuotaUse { day: now.date(), used: 0.0, readings: BTreeMap::new() };
        let today = self.quota.insert(today.unwrap_or_else(new_day));
        today.used += match today.readings.insert(quota.window.clone(), quota.utilization) {
            Some(before) if before <= quota.utilization => quota.utilization - before,
            Some(_) => quota.utilization,
            None => 0.0,
        };
        (today.used >= budget.day_quota.0).then(|| AgentHold::Spent {
            reason: t!("run-quota-spent", percent = (today.used * 100.0).round()),
            until: now.tomorrow().and_then(|day| day.start_of_day()).ok().map(|t| t.timestamp()),
        })
    }
}

const SHORT_WAIT: Duration = Duration::from_secs(5);
const LONG_WAIT: Duration = Duration::from_mins(1);
const LONGEST_WAIT: Duration = Duration::from_mins(30);
