//! Driving coding agents: Claude Code, Codex, or any command.
//!
//! An agent works in turns. [`start`] lays the task out in the slot, writes the prompt and hands
//! the command line to the supervisor. When the process has ended, [`conclude`] reads the CLI's own
//! events and what the agent left in its slot, and gives an [`Account`]. The two share nothing but
//! the turn's directory, so they may run in different daemons.

mod account;
mod allow;
mod assign;
mod claude;
mod codex;
mod conclude;
mod desk;
mod ending;
mod launch;
mod probe;
mod prompt;
#[cfg(test)]
mod recordings;
mod saved;
mod stream;
mod transcript;
mod turn;
mod word;

pub use account::{Account, Conversation, Ending, Quota, TaskCopy};
pub use assign::{Assignment, assign, may_get_a_key};
pub use conclude::conclude;
pub use launch::start;
pub use probe::probe;
pub use transcript::Transcript;
pub use turn::{Brief, Purpose, Turn};
