//! Git and the slot pool.
//!
//! [`Repo`] is the user's repository and [`Slot`] a private clone of it, where an agent or a check
//! runs. What an agent leaves in its slot is captured as [`Work`], which is stacked on a tip to
//! make a [`Candidate`].
//!
//! The handles are async, and each call is one blocking job on `Core`. A job runs to its end even
//! if its future is dropped, so cancelling never leaves git half-way.

pub(crate) mod checkouts;
mod commits;
pub(crate) mod diff;
pub(crate) mod git;
mod ids;
mod index;
mod landings;
mod listing;
mod memo;
mod message;
mod objects;
mod profile;
mod publish;
mod refs;
mod repo;
mod slot;
#[cfg(test)]
pub(crate) mod testing;
#[cfg(test)]
mod tests;

pub use commits::{Overlay, Stacked};
pub use diff::{Change, ChangeKind};
pub use ids::{Branch, Candidate, CommitId, TreeId, Work};
pub use landings::Landings;
pub use message::{Message, Trailers};
pub(crate) use repo::Core;
pub use repo::Repo;
pub use slot::{Captured, Pool, Slot, SlotId};
