//! Carrying out the merge queue's moves.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use jiff::{Timestamp, ZonedDateTime};
use proto::{Result, t};

use super::Engine;
use super::ground::Doing;
use super::steps::{self, News, TrialRequest};
use crate::land::{self, Advance, Move, Outlook, Standing, TrialId};
use crate::runs::{Pause, Phase, Ruling, RunId};
use crate::schedule::Base;
use crate::tasks::TaskKey;
use crate::verify::Verdict;
use crate::workspace::{Candidate, CommitId};

/// This many tasks held for one outside reason pause the queue.
const SAME_OUTSIDE_FAILURES: usize = 3;

impl Engine {
    pub(super) fn move_queue(&mut self, now: &ZonedDateTime) {
        let Some(tip) = self.world.ground.tip.clone() else { return };
        if self.queue.is_empty() || self.world.hard_halt().is_some() {
            return;
        }
        let keys: HashMap<RunId, TaskKey> =
            self.world.runs.iter().map(|(key, open)| (open.run.id.clone(), key.clone())).collect();
        let (landers, room) = (self.landers(), self.room(now.timestamp()));
        let lands = |run: &RunId| landers.contains(run);
        for step in
            self.queue.moves(&Outlook { tip: &tip, fresh: self.git.fresh, room, lands: &lands })
        {
            match step {
                Move::Look => self.git.wants_look = true,
                Move::Abandon(trial) => self.abandon(trial),
                Move::Try { run, trial, onto, alone } => {
                    keys.get(&run).inspect(|key| self.start_trial(key, trial, onto, alone));
                }
                Move::Settle { run, ruling } => {
                    keys.get(&run).inspect(|key| self.settle(key, *ruling, &tip, now.timestamp()));
                }
            }
        }
        for (run, standing) in self.queue.runs() {
            if let Some(open) = keys.get(run).and_then(|key| self.world.runs.get_mut(key)) {
                open.standing = Some(match standing {
                    Standing::Waiting => proto::Phase::Queued,
                    Standing::Checking => proto::Phase::Checking,
                });
            }
        }
    }

    fn landers(&self) -> HashSet<RunId> {
        let runs = self.world.runs.values().map(|open| &open.run);
        runs.filter(|run| run.lands_on_pass(&self.world.settings))
            .map(|run| run.id.clone())
            .collect()
    }

    /// As many checks as agents may run; none while a failed step of the queue waits to be retried.
    fn room(&mut self, now: Timestamp) -> usize {
        let queued =
            self.world.runs.values().filter(|open| matches!(open.run.phase, Phase::Queued { .. }));
        let retry_at = queued.filter_map(|open| Some(open.trouble.as_ref()?.retry_at)).max();
        if retry_at.is_some_and(|time| !self.is_due(time, now)) {
            return 0;
        }
        self.world.settings.max_parallel.get().saturating_sub(self.trials.len())
    }

    fn start_trial(&mut self, key: &TaskKey, trial: TrialId, onto: CommitId, alone: bool) {
        let Some(open) = self.world.runs.get(key) else { return };
        let cancel = self.services.shutdown.child_token();
        self.trials.insert(trial, cancel.clone());
        let request = TrialRequest {
            settings: self.world.settings.clone(),
            run: open.run.clone(),
            speculative: self.world.ground.tip.as_ref() != Some(&onto),
            onto,
            alone,
            cancel,
        };
        let (services, post, key) = (self.services.clone(), self.post.0.clone(), key.clone());
        self.steps.spawn(async move {
            let stacked = |candidate| _ = post.send(News::Stacked(trial, candidate));
            News::Tried(key, trial, Box::new(steps::trial(&services, request, stacked).await))
        });
    }

    pub(super) fn abandon(&mut self, trial: TrialId) {
        self.trials.get(&trial).inspect(|cancel| cancel.cancel());
    }

    pub(super) fn tried(
        &mut self,
        key: &TaskKey,
        trial: TrialId,
        result: Result<Ruling>,
        now: Timestamp,
    ) {
        if self.trials.remove(&trial).is_none_or(|cancel| cancel.is_cancelled()) {
            return;
        }
        match result {
            Ok(Ruling::Verdict(Verdict::Cancelled)) => self.queue.forget(trial),
            Ok(ruling) => self.queue.decided(trial, ruling),
            Err(error) => {
                self.queue.forget(trial);
                self.note_trouble(key, steps::described(&error), now);
            }
        }
    }

    fn settle(&mut self, key: &TaskKey, ruling: Ruling, tip: &CommitId, now: Timestamp) {
        self.clear_trouble(key);
        // The user may have broken the target, and then every task would fail on it in turn.
        if let Ruling::Verdict(Verdict::Failed(failure)) = &ruling
            && let Some(reason) = failure.of_base.clone()
            && self.world.base != Base::Waived
        {
            self.world.base = Base::Bad { commit: tip.clone(), reason: reason.clone() };
            if self.world.runs.get(key).is_some_and(|open| !open.run.may_mend_the_target()) {
                return self.update(key, |run| run.await_mending(&reason, &failure.evidence));
            }
        }
        self.apply_rules(key, now, |run, rules| run.settle(ruling, rules));
        self.pause_if_outside_failures_repeat(key);
    }

    fn pause_if_outside_failures_repeat(&mut self, key: &TaskKey) {
        let Some(Phase::Held { reason, signature, .. }) =
            self.world.runs.get(key).map(|open| &open.run.phase)
        else {
            return;
        };
        let alike = self.world.runs.values().filter(
            |open| matches!(&open.run.phase, Phase::Held { signature: other, .. } if other == signature),
        );
        if alike.count() >= SAME_OUTSIDE_FAILURES && self.world.memory.pause.is_none() {
            self.pause(Pause::Outside { reason: reason.clone() });
        }
    }

    /// Starts to land the head of the queue, if it has passed.
    pub(super) fn land(&mut self, now: Timestamp) {
        let (Some(tip), None) = (&self.world.ground.tip, self.world.hard_halt()) else { return };
        let landers = self.landers();
        let outlook =
            Outlook { tip, fresh: self.git.fresh, room: 0, lands: &|run| landers.contains(run) };
        let Some((run, pass)) = self.queue.to_land(&outlook) else { return };
        let Some(open) = self.open_run(run).filter(|open| open.is_settled()) else { return };
        let (key, pass) = (open.run.task.clone(), pass.clone());
        // The record has the evidence first, so the report has it even if the daemon dies now.
        if open.run.evidence.as_ref() != Some(pass.evidence()) {
            self.update(&key, |run| run.evidence = Some(pass.evidence().clone()));
            self.tend_runs(now);
            return;
        }
        // An editor that was still open has saved a correction where the file used to be.
        let tasks = &self.world.tasks;
        if let Some(rival) = tasks.get(&key).and_then(|task| tasks.rival(task))
            && !open.run.approved
        {
            let reason = t!("run-rival-text", file = &*rival.file);
            self.update(&key, |run| run.review(reason));
            self.tend_runs(now);
            return;
        }
        if open
            .trouble
            .as_ref()
            .map(|trouble| trouble.retry_at)
            .is_some_and(|at| !self.is_due(at, now))
        {
            return;
        }
        self.world
            .runs
            .entry(key.clone())
            .and_modify(|open| open.standing = Some(proto::Phase::Landing));
        self.git.doing = Doing::Landing(key.clone());
        let (services, target) = (self.services.clone(), self.world.ground.target.clone());
        self.steps.spawn(async move {
            let advance = land::advance(&services.repo, &target, &pass).await;
            News::Landed(key, pass.candidate().clone(), advance)
        });
    }

    pub(super) fn landed(
        &mut self,
        key: &TaskKey,
        candidate: Candidate,
        result: Result<Advance>,
        now: &ZonedDateTime,
    ) {
        self.git.doing = Doing::Nothing;
        self.git.wants_look |= !matches!(result, Ok(Advance::Blocked(_)));
        match result {
            Ok(Advance::Landed) => {
                self.world.ground.tip = Some(candidate.commit.clone());
                let run = self.world.runs.get(key).map(|open| Arc::clone(&open.run));
                if run.is_some_and(|run| {
                    run.evidence.as_ref().is_some_and(|evidence| !evidence.unchecked)
                }) {
                    self.world.base = Base::Good(candidate.commit.clone());
                }
                self.clear_trouble(key);
                self.record_landing(key, candidate, now.timestamp());
            }
            Ok(Advance::Moved) => self.clear_trouble(key),
            Ok(Advance::Blocked(why)) => self.note_obstruction(key, why, now.timestamp()),
            Err(error) => self.note_trouble(key, steps::described(&error), now.timestamp()),
        }
    }
}
