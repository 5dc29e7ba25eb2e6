//! The merge queue, and the one function that moves the target.

mod queue;
mod target;

pub use queue::{Move, Outlook, Queue, Standing, TrialId};
pub use target::{Advance, advance};
