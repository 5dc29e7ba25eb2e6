//! The results of the checks on recent trees. A candidate's base is usually the candidate ahead of
//! it in the queue, so its results are there, or on their way, and cost no run.

use std::collections::VecDeque;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use proto::Result;
use tokio::sync::watch;

use super::blame::Cause;
use super::evidence::CheckResult;
use super::plan::{Plan, StepKind};
use super::results::Tests;
use super::run::{Order, Run};
use super::{Evidence, Failure, Stop, Verifier};
use crate::config::Settings;
use crate::workspace::{CommitId, TreeId};

/// Results are dropped, oldest first, past either limit. The newest few always stay.
const MOST_TREES: usize = 256;
const MOST_NAMES: usize = 50_000;
const FEWEST_TREES: usize = 4;

/// How many commits in a row that change only the tasks folder are looked through.
const MOST_TASK_COMMITS: usize = 16;

#[derive(Debug, Default)]
pub struct Baseline {
    /// Why the tree did not pass.
    pub failure: Option<String>,
    pub tests: Tests,
}

impl Baseline {
    pub fn passed(&self) -> bool {
        self.failure.is_none()
    }
}

type Promise = watch::Receiver<Option<Arc<Baseline>>>;

struct Entry {
    commit: CommitId,
    tree: TreeId,
    /// A hash of the commands.
    plan: u64,
    result: Promise,
}

#[derive(Default)]
pub struct Baselines(Mutex<VecDeque<Entry>>);

/// A run that is under way. Dropped, it leaves those who wait to do the run themselves.
pub struct Claim(watch::Sender<Option<Arc<Baseline>>>);

impl Claim {
    /// Only a pass is kept. A failure may not repeat, and would then excuse later failures and
    /// leave the tests that it never reached unguarded.
    pub fn settle(self, run: &Run) -> Arc<Baseline> {
        let failure = run.failed().map(CheckResult::reason);
        let baseline = Arc::new(Baseline { failure, tests: run.tests.clone() });
        if baseline.passed() {
            self.0.send_replace(Some(baseline.clone()));
        }
        baseline
    }
}

impl Baselines {
    pub fn claim(&self, commit: &CommitId, tree: &TreeId, plan: &Plan) -> Claim {
        Self::add(&mut self.entries(), commit, tree, plan)
    }

    fn add(entries: &mut VecDeque<Entry>, commit: &CommitId, tree: &TreeId, plan: &Plan) -> Claim {
        let names = |entry: &Entry| entry.result.borrow().as_ref().map_or(0, |r| r.tests.names());
        while entries.len() >= MOST_TREES
            || (entries.len() > FEWEST_TREES
                && entries.iter().map(names).sum::<usize>() > MOST_NAMES)
        {
            entries.pop_front();
        }
        let (sender, result) = watch::channel(None);
        let (commit, tree) = (commit.clone(), tree.clone());
        entries.push_back(Entry { commit, tree, plan: plan.signature(), result });
        Claim(sender)
    }

    /// Without those that were given up.
    fn entries(&self) -> MutexGuard<'_, VecDeque<Entry>> {
        let mut entries = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        entries.retain(|e| e.result.has_changed().is_ok() || e.result.borrow().is_some());
        entries
    }

    /// The latest result, or else the latest run under way.
    fn find(
        entries: &VecDeque<Entry>,
        plan: &Plan,
        is: impl Fn(&Entry) -> bool,
    ) -> Option<Promise> {
        let plan = plan.signature();
        let found = entries.iter().filter(|entry| entry.plan == plan && is(entry));
        found.max_by_key(|entry| entry.result.borrow().is_some()).map(|entry| entry.result.clone())
    }

    /// Only what is at hand.
    pub fn peek(&self, commit: &CommitId, plan: &Plan) -> Option<Arc<Baseline>> {
        Self::find(&self.entries(), plan, |entry| entry.commit == *commit)?.borrow().clone()
    }

    fn join_or_claim(
        &self,
        commit: &CommitId,
        tree: &TreeId,
        plan: &Plan,
    ) -> Result<Promise, Claim> {
        let mut entries = self.entries();
        Self::find(&entries, plan, |entry| entry.tree == *tree)
            .ok_or_else(|| Self::add(&mut entries, commit, tree, plan))
    }
}

impl Verifier {
    /// The results of `plan` on `base`: known, awaited from another's run, or else run now.
    pub(super) async fn baseline(
        &self,
        order: &Order<'_>,
        base: &CommitId,
        plan: &Plan,
    ) -> Result<Arc<Baseline>, Stop> {
        let claim = loop {
            let mut promise = match self.known(order.settings, base, plan).await? {
                Some(promise) => promise,
                None => {
                    match self.baselines.join_or_claim(base, &self.repo.tree(base).await?, plan) {
                        Ok(promise) => promise,
                        Err(claim) => break claim,
                    }
                }
            };
            let settled = async { promise.wait_for(Option::is_some).await.ok()?.clone() };
            let settled = order.cancel.run_until_cancelled(settled).await;
            if let Some(baseline) = settled.ok_or(Stop::Cancelled)? {
                return Ok(baseline);
            }
        };
        let run = self.run_undisturbed(&order.stage("base"), base, plan).await?;
        // A base that fails has fewer tests to compare with. That must be its own doing.
        let in_setup = run.failed().is_some_and(|step| step.kind == StepKind::Setup);
        if run.suspect.as_ref().is_some_and(Cause::spoils_a_run)
            || (in_setup && run.suspect == Some(Cause::NoNetwork))
        {
            return Err(Stop::Outside(
                Failure::outside(&run, Evidence::of(None, base, &run)).into(),
            ));
        }
        Ok(claim.settle(&run))
    }

    /// The results for `commit`, or for an ancestor that differs only in the tasks folder.
    async fn known(
        &self,
        settings: &Settings,
        commit: &CommitId,
        plan: &Plan,
    ) -> Result<Option<Promise>> {
        let mut commit = commit.clone();
        for _ in 0..=MOST_TASK_COMMITS {
            let found = Baselines::find(&self.baselines.entries(), plan, |e| e.commit == commit);
            if found.is_some() {
                return Ok(found);
            }
            let Some(tasks) = self.repo.tasks_prefix(settings) else { break };
            let parent = self.repo.parent(&commit).await?;
            let changes = self.repo.changes(&parent, &commit).await?;
            if self.repo.is_empty_base(&parent)
                || !changes.iter().all(|c| Path::new(&c.path).starts_with(&tasks))
            {
                break;
            }
            commit = parent;
        }
        Ok(None)
    }
}
