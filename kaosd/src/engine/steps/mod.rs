//! The slow work that the loop starts and never waits for. A step gets copies of what it needs,
//! changes no scheduling state, and comes back with [`News`].

mod examine;
mod look;
mod publish;
mod trial;
mod turn;

use std::sync::Arc;

pub use examine::{Examination, examine, mend};
pub use look::{Look, LookRequest, free_disk, look};
use proto::{Error, Result};
pub use publish::{Published, publish};
pub use trial::{TrialRequest, trial};
pub use turn::{TurnRequest, message, turn};

use super::chores::Done;
use super::requests::Reply;
use crate::land::{Advance, TrialId};
use crate::runs::{Ruling, Run, TurnEnd};
use crate::schedule::{AgentStep, Change};
use crate::tasks::TaskKey;
use crate::verify::Evidence;
use crate::workspace::{Candidate, CommitId};

pub enum News {
    Looked(Box<Look>),
    Published(TaskKey, Arc<Run>, Result<Published>),
    Examined(TaskKey, Change, Examination),
    Launched(TaskKey, AgentStep),
    TurnEnded(TaskKey, Box<Result<Option<TurnEnd>>>),
    BaseChecked(CommitId, Box<Result<Evidence>>),
    Stacked(TrialId, CommitId),
    Tried(TaskKey, TrialId, Box<Result<Ruling>>),
    Landed(TaskKey, Candidate, Result<Advance>),
    /// A command's edit of a task that has no run.
    Edited(Reply, Result<()>),
    Chore(Done),
    SettingsTouched,
    /// The `notify` command has run; this is why it failed, if it did.
    Notified(Option<String>),
    Nothing,
}

/// An error and its hint, as one reason.
pub fn described(error: &Error) -> String {
    match &error.hint {
        Some(hint) => format!("{error}; {hint}"),
        None => error.to_string(),
    }
}
