//! Run records: what KAOS is doing about a task, from its first agent to its report.
//!
//! A [`Run`] is plain data. `progress` holds the rules that move it from phase to phase, and the
//! engine stores it before acting on it, so the next daemon can go on from any record.

#[cfg(test)]
pub mod examples;
mod history;
mod memory;
mod progress;
mod records;
mod rulings;
mod turn;

use std::collections::BTreeSet;
use std::fmt;
use std::time::Duration;

pub use history::{Charge, Entry, History};
use jiff::Timestamp;
pub use memory::{AgentHold, AgentMemory, Memory, Pause};
pub use progress::{CENT, Rules, TurnEnd};
use proto::{NewTask, TaskState, Tokens};
pub use records::Records;
pub use rulings::Ruling;
use serde::{Deserialize, Serialize};
pub use turn::{TurnRecord, TurnResult};

use crate::agents::{Brief, Conversation};
use crate::tasks::{Edit, Fingerprint, Task, TaskKey};
use crate::verify::Evidence;
use crate::workspace::{Branch, Candidate, CommitId, SlotId, Work};

/// Sorts by start time, and is safe in a path or a ref.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct RunId(String);

impl RunId {
    fn new(now: Timestamp) -> Self {
        let random = uuid::Uuid::new_v4().simple().to_string();
        Self(format!("{}-{random:.8}", now.strftime("%Y%m%d-%H%M%S")))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for RunId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&self.0)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Run {
    pub id: RunId,
    pub task: TaskKey,
    pub terms: Terms,
    pub purpose: Purpose,
    pub started: Timestamp,
    /// What the user had checked out then, to tell a branch switch from an edit.
    pub checkout: Option<Branch>,
    pub phase: Phase,
    /// The attempt under way, from 1.
    pub attempt: u32,
    /// A person asked for this run by name, so a pause does not hold it.
    pub named: bool,
    /// It stands still for longer than a free seat takes, so its task shows as pending.
    pub parked: bool,
    pub work: Option<Work>,
    pub conversation: Option<Conversation>,
    pub turns: Vec<TurnRecord>,
    /// The latest checks of `work`.
    pub evidence: Option<Evidence>,
    /// A person approved `work`.
    pub approved: bool,
    /// The checker role has read `work`.
    pub inspected: bool,
    pub setbacks: Setbacks,
    /// The status that the task's file had when KAOS last wrote it. Any other is a person's.
    pub shown: TaskState,
    /// Still to be written to the task's file.
    pub edits: Vec<Edit>,
    /// Ticks and notes from the agent's copy, which reach the task's file only with the work.
    pub carried: Vec<Edit>,
    /// Still to be written to the backlog.
    pub proposed: Vec<NewTask>,
}

/// What the run needs of its task, kept because a branch switch may take the file away.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Terms {
    pub title: String,
    pub fingerprint: Fingerprint,
    pub agent: Option<String>,
    pub model: Option<String>,
    pub timeout: Option<Duration>,
    pub accept: Option<String>,
    pub may_change: Vec<String>,
    pub review: bool,
    /// Relative to the tasks folder, like `report`.
    pub file: String,
    pub report: String,
}

impl Terms {
    pub fn of(task: &Task, report: String) -> Self {
        Self {
            title: task.title.to_string(),
            fingerprint: task.fingerprint,
            agent: task.terms.agent.as_deref().map(String::from),
            model: task.terms.model.as_deref().map(String::from),
            timeout: task.terms.timeout,
            accept: task.terms.accept.as_deref().map(String::from),
            may_change: task.terms.may_change.iter().map(ToString::to_string).collect(),
            review: task.terms.review,
            file: task.file.to_string(),
            report,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Purpose {
    Work,
    /// The planner role turns the task's text into more tasks.
    Plan,
    /// Takes the task's landed commit back out.
    Revert,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    /// Needs an agent.
    Ready(Errand),
    Working {
        errand: Errand,
        slot: SlotId,
        base: CommitId,
        interrupt: Option<Interrupt>,
    },
    /// In the merge queue.
    Queued {
        since: Timestamp,
    },
    /// Its checks failed for a reason that is not the agent's.
    Held {
        reason: String,
        signature: String,
        until: Option<Timestamp>,
    },
    Waiting {
        question: String,
        /// What stood under Answers when it asked.
        answers: Option<u64>,
    },
    Review {
        reason: String,
    },
    /// Only the report and the status remain to be written.
    Closed {
        finish: Finish,
        at: Timestamp,
    },
}

/// What an agent is needed for.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Errand {
    pub brief: Brief,
    pub interactive: bool,
}

impl From<Brief> for Errand {
    fn from(brief: Brief) -> Self {
        Self { brief, interactive: false }
    }
}

impl Errand {
    pub fn is_inspection(&self) -> bool {
        matches!(self.brief, Brief::Inspect { .. })
    }
}

/// What follows once a working agent has been stopped and its work saved.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Interrupt {
    Close(Finish),
    Rewrite,
    Park,
    TakeOver,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Finish {
    Landed {
        candidate: Candidate,
        branch: Branch,
    },
    Planned {
        tasks: usize,
    },
    Failed {
        reason: String,
    },
    /// Nothing was found wrong with its work, so a retry goes on from it.
    OverBudget {
        reason: String,
    },
    /// A person ended it, and left its task in `state`.
    Withdrawn {
        state: TaskState,
        reason: String,
    },
}

/// Counts of what costs no attempt, and so needs a bound of its own.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Setbacks {
    pub conflicts: u32,
    pub guards: u32,
    pub losses: u32,
    pub outside: u32,
    /// Turns in a row that met overload or no network.
    pub refusals: u32,
}

impl Run {
    pub fn open(task: &Task, report: String, checkout: Option<Branch>, now: Timestamp) -> Self {
        Self {
            id: RunId::new(now),
            task: task.key.clone(),
            terms: Terms::of(task, report),
            purpose: Purpose::Work,
            started: now,
            checkout,
            phase: Phase::Ready(Brief::Start.into()),
            attempt: 1,
            named: false,
            parked: false,
            work: None,
            conversation: None,
            turns: Vec::new(),
            evidence: None,
            approved: false,
            inspected: false,
            setbacks: Setbacks::default(),
            shown: task.state,
            edits: Vec::new(),
            carried: Vec::new(),
            proposed: Vec::new(),
        }
    }

    /// The task's state while this run is open, and the one that it leaves.
    pub fn state(&self) -> TaskState {
        match &self.phase {
            Phase::Ready(_) | Phase::Queued { .. } if self.parked => TaskState::Pending,
            Phase::Ready(_) | Phase::Working { .. } | Phase::Queued { .. } => TaskState::Running,
            Phase::Held { .. } => TaskState::Pending,
            Phase::Waiting { .. } => TaskState::Waiting,
            Phase::Review { .. } => TaskState::Review,
            Phase::Closed { finish, .. } => match (self.purpose, finish) {
                // As pending it would start again at once.
                (Purpose::Revert, Finish::Landed { .. }) => TaskState::Backlog,
                (Purpose::Revert, _) => TaskState::Done,
                (_, Finish::Landed { .. } | Finish::Planned { .. }) => TaskState::Done,
                (_, Finish::Failed { .. } | Finish::OverBudget { .. }) => TaskState::Failed,
                (_, Finish::Withdrawn { state, .. }) => *state,
            },
        }
    }

    /// Attempts that count: one that was put off before it came to anything does not.
    pub fn attempts(&self) -> u32 {
        match (&self.phase, self.turns.last()) {
            (Phase::Ready(errand), _) if !errand.is_inspection() => self.attempt - 1,
            (_, turn) => turn.map_or(0, |turn| turn.attempt),
        }
    }

    pub fn finish(&self) -> Option<&Finish> {
        match &self.phase {
            Phase::Closed { finish, .. } => Some(finish),
            _ => None,
        }
    }

    pub fn landed(&self) -> Option<&Candidate> {
        match self.finish()? {
            Finish::Landed { candidate, .. } => Some(candidate),
            _ => None,
        }
    }

    /// The commits between which the run's change lies.
    pub fn change(&self) -> Option<(&CommitId, &CommitId)> {
        let landed = self.landed().map(|candidate| (&candidate.parent, &candidate.commit));
        landed.or(self.work.as_ref().map(|work| (&work.base, &work.commit)))
    }

    pub fn charges(&self) -> impl Iterator<Item = Charge> {
        self.turns.iter().filter_map(TurnRecord::charge)
    }

    /// `None` if no agent reported any.
    pub fn tokens(&self) -> Option<Tokens> {
        self.turns.iter().filter_map(|turn| turn.result.as_ref()?.tokens).reduce(Tokens::plus)
    }

    /// The titles of the tasks that its agents proposed.
    pub fn proposals(&self) -> BTreeSet<String> {
        let results = self.turns.iter().filter_map(|turn| turn.result.as_ref());
        results.flat_map(|result| result.proposed.clone()).collect()
    }

    /// `None` if no agent reported a cost.
    pub fn cost_usd(&self) -> Option<f64> {
        self.charges().filter_map(|charge| charge.usd).reduce(|a, b| a + b)
    }

    /// Why it stands where it does, where the run itself knows.
    pub fn reason(&self) -> Option<String> {
        use proto::t;
        Some(match &self.phase {
            Phase::Ready(_) | Phase::Working { .. } | Phase::Queued { .. } => return None,
            Phase::Held { reason, .. } => t!("run-held", reason = reason.as_str()),
            Phase::Waiting { question, .. } => t!("run-asks", question = question.as_str()),
            Phase::Review { reason } => reason.clone(),
            Phase::Closed { finish, .. } => match finish {
                Finish::Landed { candidate, .. } => {
                    let commit = candidate.commit.short().to_string();
                    match (self.purpose, &self.evidence) {
                        (Purpose::Revert, _) => t!("run-reverted", commit = commit),
                        (_, Some(evidence)) if evidence.unchecked => {
                            t!("run-landed-unchecked", commit = commit)
                        }
                        _ => t!("run-landed", commit = commit),
                    }
                }
                Finish::Planned { tasks } => t!("run-planned", count = *tasks),
                Finish::Failed { reason } if self.purpose == Purpose::Revert => {
                    t!("run-revert-failed", reason = reason.as_str())
                }
                Finish::Failed { reason }
                | Finish::OverBudget { reason }
                | Finish::Withdrawn { reason, .. } => reason.clone(),
            },
        })
    }
}

/// Whether a person who writes this status means "stop working on it".
pub fn ends_a_run(state: TaskState) -> bool {
    matches!(state, TaskState::Backlog | TaskState::Done | TaskState::Failed | TaskState::Cancelled)
}
