//! Runs that have ended, each in a few words. Their whole records stay on disk.
//!
//! So that memory and start-up do not grow with their number, the daemon holds only those that it
//! needs. Whoever asks for more reads the file.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use proto::{TaskState, Tokens};
use serde::{Deserialize, Serialize};

use super::{Phase, Purpose, Run, RunId};
use crate::tasks::{Fingerprint, TaskKey, TaskSet};
use crate::workspace::CommitId;

/// This many of the newest entries are always held.
const NEWEST: usize = 200;
/// Longer than any calendar day, in any time zone.
const BUDGET_REACH: SignedDuration = SignedDuration::from_hours(48);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub run: RunId,
    pub task: TaskKey,
    pub title: String,
    pub fingerprint: Fingerprint,
    pub purpose: Purpose,
    pub state: TaskState,
    pub attempts: u32,
    /// With `model`, who took the last turn.
    pub agent: Option<String>,
    pub model: Option<String>,
    pub started: Timestamp,
    pub finished: Timestamp,
    pub commit: Option<CommitId>,
    pub reason: Option<String>,
    /// Relative to the tasks folder.
    pub report: String,
    pub charges: Vec<Charge>,
    /// The titles of the tasks that it proposed.
    pub proposed: BTreeSet<String>,
    /// The task's file was away at the end, so its status is still to be written.
    pub unwritten: bool,
}

/// What one turn used.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Charge {
    pub at: Timestamp,
    pub usd: Option<f64>,
    /// A subscription paid.
    pub notional: bool,
    pub tokens: Tokens,
    pub seconds: f64,
}

impl Entry {
    /// `None` while the run is not closed.
    pub fn of(run: &Run, unwritten: bool) -> Option<Self> {
        let Phase::Closed { at, .. } = run.phase else { return None };
        let assignment = run.turns.last().map(|turn| &turn.assignment);
        Some(Self {
            run: run.id.clone(),
            task: run.task.clone(),
            title: run.terms.title.clone(),
            fingerprint: run.terms.fingerprint,
            purpose: run.purpose,
            state: run.state(),
            attempts: run.attempts(),
            agent: assignment.map(|it| it.agent.clone()),
            model: assignment.and_then(|it| it.model.clone()),
            started: run.started,
            finished: at,
            commit: run.landed().map(|candidate| candidate.commit.clone()),
            reason: run.reason(),
            report: run.terms.report.clone(),
            charges: run.charges().collect(),
            proposed: run.proposals(),
            unwritten,
        })
    }

    pub fn cost_usd(&self) -> Option<f64> {
        self.charges.iter().filter_map(|charge| charge.usd).reduce(|a, b| a + b)
    }
}

#[derive(Debug, Clone, Default)]
pub struct History {
    /// Oldest first.
    entries: Vec<Arc<Entry>>,
    latest: HashMap<TaskKey, Arc<Entry>>,
    /// How many were left when it was last thinned; 0 while it is whole.
    thinned_to: usize,
}

impl History {
    /// `entries` are what [`Self::thinned`] left.
    pub(super) fn of_thinned(entries: Vec<Arc<Entry>>) -> Self {
        let latest = entries.iter().map(|entry| (entry.task.clone(), entry.clone())).collect();
        Self { thinned_to: entries.len(), entries, latest }
    }

    pub(super) fn into_entries(self) -> Vec<Arc<Entry>> {
        self.entries
    }

    pub fn has_grown(&self) -> bool {
        self.entries.len() >= self.thinned_to + NEWEST.max(self.thinned_to / 4)
            && self.entries.len() > NEWEST
    }

    /// Keeps the newest, the last of each task, and what today's budget has to count.
    pub fn thinned(&self, tasks: &TaskSet, now: Timestamp) -> Self {
        let is_needed = |entry: &Entry| {
            let is_counted = |charge: &Charge| {
                (charge.usd.is_some() || charge.tokens != Tokens::default())
                    && now.duration_since(charge.at) < BUDGET_REACH
            };
            let has_a_task = entry.unwritten || tasks.get(&entry.task).is_some();
            has_a_task && self.has(&entry.task, &entry.run) || entry.charges.iter().any(is_counted)
        };
        let (older, newest) = self.entries.split_at(self.entries.len().saturating_sub(NEWEST));
        Self::of_thinned(
            older.iter().filter(|entry| is_needed(entry)).chain(newest).cloned().collect(),
        )
    }

    /// Whether it surely has the newest `count` entries, and all that ended after `since`.
    pub fn covers(&self, count: usize, since: Timestamp) -> bool {
        let oldest_sure = self.entries.get(self.thinned_to.saturating_sub(NEWEST));
        self.thinned_to == 0
            || count <= NEWEST && oldest_sure.is_some_and(|entry| entry.finished < since)
    }

    pub fn push(&mut self, entry: Entry) {
        // A daemon that died while closing a run leaves it to be closed again.
        if self.has(&entry.task, &entry.run) {
            return;
        }
        let entry = Arc::new(entry);
        self.latest.insert(entry.task.clone(), entry.clone());
        self.entries.push(entry);
    }

    pub fn has(&self, task: &TaskKey, run: &RunId) -> bool {
        self.latest(task).is_some_and(|entry| entry.run == *run)
    }

    pub fn latest(&self, task: &TaskKey) -> Option<&Entry> {
        self.latest.get(task).map(Arc::as_ref)
    }

    pub fn newest_first(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter().rev().map(Arc::as_ref)
    }

    pub fn since(&self, start: Timestamp) -> impl Iterator<Item = &Entry> {
        self.newest_first().take_while(move |entry| entry.finished >= start)
    }
}
