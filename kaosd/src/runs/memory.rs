//! What one daemon tells the next, beside the runs.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::time::Duration;

use jiff::civil::Date;
use jiff::{Timestamp, ZonedDateTime};
use proto::{Billing, t};
use serde::{Deserialize, Serialize};

use super::TurnEnd;
use crate::agents::{Account, Ending, Quota};
use crate::config::Budget;
use crate::tasks::TaskKey;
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
    /// Turns in a row that met overload or no network.
    pub refusals: u32,
    /// Turns in a row that met the same usage limit.
    pub limits: u32,
    /// The tasks on which it has failed in a row with nothing done.
    pub balked_at: BTreeSet<TaskKey>,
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
    /// Two on the day on which the quota renews.
    weeks: Vec<Week>,
}

/// The range of one day's readings of a weekly quota.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Week {
    resets_at: Option<Timestamp>,
    lowest: f64,
    highest: f64,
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
        let refused = self.read_ending(&account.ending, now.timestamp());
        // Of several holds, the one that lasts longest stands.
        let holds = [spent, refused, self.hold.take()].into_iter().flatten();
        self.hold = holds.max_by_key(|hold| hold.until().unwrap_or(Timestamp::MAX));
    }

    /// A `command` has no events that tell of a lapsed login, and a CLI may meet an error that KAOS
    /// does not know. Either would otherwise fail every task in turn.
    pub fn count_balks(&mut self, task: &TaskKey, end: &TurnEnd) {
        let is_empty = end.captured.as_ref().is_some_and(|captured| captured.work.is_none());
        match &end.account.ending {
            Ending::Failed(reason) if end.account.balked && is_empty => {
                self.balked_at.insert(task.clone());
                if self.balked_at.len() >= MOST_BALKS {
                    self.balked_at.clear();
                    let reason = t!("run-balks", count = MOST_BALKS, reason = reason.as_str());
                    self.hold = Some(AgentHold::Broken { reason });
                }
            }
            ending if ending.is_interruption() => {}
            _ => self.balked_at.clear(),
        }
    }

    /// Whether the provider is expected back within hours, with nothing for a person to do.
    pub fn is_hopeful(&self) -> bool {
        match self.hold {
            Some(AgentHold::UsageLimit { .. }) => true,
            Some(AgentHold::BackOff { .. }) => self.refusals < HOPEFUL_REFUSALS,
            _ => false,
        }
    }

    /// Whether a person should hear of its hold, which may be one of many for the same cause.
    pub fn is_news(&self) -> bool {
        match self.hold {
            Some(AgentHold::UsageLimit { .. }) => self.limits <= 1,
            Some(AgentHold::BackOff { .. }) => self.refusals == HOPEFUL_REFUSALS,
            _ => true,
        }
    }

    /// A person says that the agent may go on.
    pub fn forgive(&mut self) {
        (self.hold, self.refusals, self.limits) = (None, 0, 0);
        self.balked_at.clear();
    }

    fn read_ending(&mut self, ending: &Ending, now: Timestamp) -> Option<AgentHold> {
        match ending {
            Ending::NeedsMending { reason, remedy } => {
                Some(AgentHold::Broken { reason: format!("{reason}; {remedy}") })
            }
            Ending::UsageLimit { resets_at: Some(until) } if *until > now => {
                self.limits = 1;
                Some(AgentHold::UsageLimit { until: *until })
            }
            // Turns that were under way together end in the same way, and count as one.
            Ending::UsageLimit { .. } if self.limits > 0 && self.hold.is_some() => None,
            Ending::Transient(_) if self.hold.is_some() => None,
            Ending::UsageLimit { resets_at } => {
                // A reset time that has just passed means that the two clocks differ a little.
                let first = if resets_at.is_some() { SHORT_WAIT } else { LONG_WAIT };
                Some(AgentHold::UsageLimit { until: back_off(&mut self.limits, first, now) })
            }
            Ending::Transient(reason) => Some(AgentHold::BackOff {
                reason: reason.clone(),
                until: back_off(&mut self.refusals, SHORT_WAIT, now),
            }),
            _ => {
                (self.refusals, self.limits) = (0, 0);
                None
            }
        }
    }

    fn read_quota(
        &mut self,
        quota: &Quota,
        budget: &Budget,
        now: &ZonedDateTime,
    ) -> Option<AgentHold> {
        if quota.overage {
            let until = quota.resets_at.filter(|until| *until > now.timestamp());
            return Some(AgentHold::Spent { reason: t!("run-overage"), until });
        }
        // The five-hour window renews too often to be shared out by the day.
        if quota.window != "seven_day" {
            return None;
        }
        let today = self.quota.take().filter(|known| known.day == now.date());
        let today = today.unwrap_or(QuotaUse { day: now.date(), weeks: Vec::new() });
        let percent = (self.quota.insert(today).add(quota) * 100.0).round();
        (percent >= budget.day_quota.0 * 100.0).then(|| AgentHold::Spent {
            reason: t!("run-quota-spent", percent = percent),
            until: now.tomorrow().and_then(|day| day.start_of_day()).ok().map(|t| t.timestamp()),
        })
    }
}

impl QuotaUse {
    /// Gives the day's use. Turns that ran side by side bring their readings in any order.
    fn add(&mut self, quota: &Quota) -> f64 {
        let Quota { resets_at, at_first, utilization, .. } = *quota;
        let is_same = |week: &&mut Week| match week.resets_at.zip(resets_at) {
            Some((known, new)) => known.duration_until(new).as_hours().abs() < 24,
            None => true,
        };
        match self.weeks.iter_mut().find(is_same) {
            Some(week) => {
                (week.lowest, week.highest) =
                    (week.lowest.min(at_first), week.highest.max(utilization));
            }
            None => self.weeks.push(Week { resets_at, lowest: at_first, highest: utilization }),
        }
        self.weeks.iter().map(|week| week.highest - week.lowest).sum()
    }
}

/// The end of a wait that doubles with each one `counted`.
fn back_off(counted: &mut u32, first: Duration, now: Timestamp) -> Timestamp {
    let wait = first.saturating_mul(1 << (*counted).min(16)).min(LONGEST_WAIT);
    *counted = counted.saturating_add(1);
    now.checked_add(wait).unwrap_or(now)
}

const SHORT_WAIT: Duration = Duration::from_secs(5);
const LONG_WAIT: Duration = Duration::from_mins(1);
const LONGEST_WAIT: Duration = Duration::from_mins(30);
/// After this many refusals in a row, a provider is no longer expected back soon.
const HOPEFUL_REFUSALS: u32 = 8;
const MOST_BALKS: usize = 3;

#[cfg(test)]
mod tests;
