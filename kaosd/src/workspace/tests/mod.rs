//! The rules of slots and candidates, with real git.

mod candidates;
mod capture;
mod landings;
mod repository;
mod slots;

use super::testing::{TestRepo, message};
use super::{Captured, CommitId, Slot, Work};

impl TestRepo {
    /// The files in a commit or a ref, on one line.
    fn listed(&self, revision: impl std::fmt::Display) -> String {
        self.sh(&format!("git ls-tree -r --name-only {revision} | xargs"))
    }

    async fn slot_at(&self, commit: &CommitId) -> Slot {
        let slot = self.agents.take();
        slot.checkout(commit, &self.settings).await.unwrap();
        slot
    }

    async fn capture_in(&self, slot: &Slot, earlier: Option<&Work>) -> Captured {
        let (base, message) = (self.tip().await, message("T1"));
        slot.capture(&base, earlier, &message, ("run-T1", 2), &self.settings).await.unwrap()
    }
}
