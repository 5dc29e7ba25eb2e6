//! Work beside the runs: storing the daemon's memory, pushing, `commit_tasks` and clearing away
//! old logs. A chore that fails becomes a warning, and is tried again later.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use proto::{Error, Result, t};

use super::ground::Doing;
use super::steps::{News, described};
use super::{Engine, Services};
use crate::disk;
use crate::runs::Memory;
use crate::schedule::Base;
use crate::workspace::CommitId;

const LONGEST_WAIT: Duration = Duration::from_mins(10);

pub struct Chores {
    /// As it is on disk, or on its way there.
    remembered: Memory,
    remembering: Chore,
    pushing: Chore,
    committing: Chore,
    last_clearing: Option<Timestamp>,
    _settings_watcher: notify::RecommendedWatcher,
}

#[derive(Default)]
struct Chore {
    under_way: bool,
    failures: u32,
    retry_at: Option<Timestamp>,
}

pub enum Done {
    Remembered(Result<()>),
    Pushed(Option<CommitId>, Result<()>),
    Committed(BTreeSet<PathBuf>, Result<Option<CommitId>>),
}

impl Chores {
    pub fn new(remembered: Memory, settings_watcher: notify::RecommendedWatcher) -> Self {
        let [remembering, pushing, committing] = Default::default();
        Self {
            remembered,
            remembering,
            pushing,
            committing,
            last_clearing: None,
            _settings_watcher: settings_watcher,
        }
    }

    pub fn is_remembering(&self) -> bool {
        self.remembering.under_way
    }

    /// Tries again after a failure are not waited for.
    pub fn is_busy(&self) -> bool {
        self.pushing.under_way && self.pushing.failures == 0
    }
}

impl Chore {
    /// Gives the warning, if it failed.
    fn end<T>(&mut self, result: &Result<T>, now: Timestamp) -> Option<String> {
        let error = result.as_ref().err();
        self.under_way = false;
        self.failures = error.map_or(0, |_| self.failures.saturating_add(1));
        let wait = Duration::from_secs(1 << self.failures.min(10)).min(LONGEST_WAIT);
        self.retry_at = error.and_then(|_| now.checked_add(wait).ok());
        error.map(described)
    }
}

impl Engine {
    pub(super) fn do_chores(&mut self, now: Timestamp) {
        self.remember(now);
        if !self.world.stopping {
            self.push(now);
            self.thin_history(now);
            self.clear_old_runs(now);
        }
    }

    fn may_start(&mut self, chore: fn(&mut Chores) -> &mut Chore, now: Timestamp) -> bool {
        let Chore { under_way, retry_at, .. } = *chore(&mut self.chores);
        let may = !under_way && retry_at.is_none_or(|time| self.is_due(time, now));
        chore(&mut self.chores).under_way |= may;
        may
    }

    fn remember(&mut self, now: Timestamp) {
        let is_behind =
            self.chores.remembered != self.world.memory || self.chores.remembering.failures > 0;
        if is_behind && self.may_start(|chores| &mut chores.remembering, now) {
            self.chores.remembered = self.world.memory.clone();
            let (records, memory) = (self.services.records.clone(), self.world.memory.clone());
            let saved = disk::blocking(move || records.remember(&memory));
            self.steps.spawn(async { News::Chore(Done::Remembered(saved.await)) });
        }
    }

    fn push(&mut self, now: Timestamp) {
        let remote = self.world.settings.push_remote().filter(|_| self.world.memory.unpushed);
        let Some(remote) = remote.map(String::from) else { return };
        if self.may_start(|chores| &mut chores.pushing, now) {
            let (services, ground) = (self.services.clone(), self.world.ground.clone());
            self.steps.spawn(async move {
                let pushed = services
                    .shutdown
                    .run_until_cancelled(services.repo.push(&remote, &ground.target))
                    .await;
                pushed.map_or(News::Nothing, |result| News::Chore(Done::Pushed(ground.tip, result)))
            });
        }
    }

    /// Moving the target would have the merge queue check everything again, so this waits for a
    /// moment when it is empty.
    pub(super) fn commit_tasks(&mut self, now: Timestamp) {
        let world = &self.world;
        let is_calm = self.queue.is_empty() && world.runs.values().all(|open| open.is_written());
        let is_wanted = world.settings.commit_tasks && !world.memory.uncommitted.is_empty();
        let is_possible = world.ground.checkout.as_ref() == Some(&world.ground.target);
        // "Running" is not worth a commit of its own.
        let has_news = world
            .memory
            .uncommitted
            .iter()
            .any(|path| path.starts_with(world.settings.tasks_dir.join("reports")));
        if !(is_calm
            && is_wanted
            && is_possible
            && has_news
            && self.may_start(|chores| &mut chores.committing, now))
        {
            return;
        }
        self.git.doing = Doing::Committing;
        let (services, target) = (self.services.clone(), self.world.ground.target.clone());
        let files = self.world.memory.uncommitted.clone();
        self.steps.spawn(async move {
            let paths: Vec<_> = files.iter().cloned().collect();
            let committed =
                services.repo.commit_files(&target, &paths, &t!("engine-commit-tasks")).await;
            News::Chore(Done::Committed(files, committed))
        });
    }

    pub(super) fn chore_done(&mut self, done: Done, now: Timestamp) {
        match done {
            Done::Remembered(result) => {
                let warning = self.chores.remembering.end(&result, now);
                self.warn("memory", warning);
            }
            Done::Pushed(tip, result) => {
                self.world.memory.unpushed = result.is_err() || tip != self.world.ground.tip;
                let warning = self.chores.pushing.end(&result, now);
                self.warn("push", warning.map(|cause| t!("engine-push-failed", cause = cause)));
            }
            Done::Committed(files, result) => {
                (self.git.doing, self.git.wants_look) = (Doing::Nothing, true);
                let warning = self.chores.committing.end(&result, now);
                self.warn("commit", warning.map(|cause| t!("engine-commit-failed", cause = cause)));
                if let Ok(commit) = result {
                    self.world.memory.uncommitted.retain(|file| !files.contains(file));
                    commit.into_iter().for_each(|commit| self.tasks_committed(commit));
                }
            }
        }
    }

    fn tasks_committed(&mut self, commit: CommitId) {
        self.world.memory.unpushed |= self.world.settings.push_remote().is_some();
        if self.world.ground.tip.clone().is_some_and(|tip| self.world.base == Base::Good(tip)) {
            self.world.base = Base::Good(commit.clone());
        }
        self.world.ground.tip = Some(commit);
    }

    fn thin_history(&mut self, now: Timestamp) {
        if !self.world.history.has_grown() {
            return;
        }
        let (records, tasks) = (self.services.records.clone(), self.world.tasks.clone());
        self.world.history = Arc::new(self.world.history.thinned(&tasks, now));
        self.steps.spawn(async {
            if let Err(error) = disk::blocking(move || records.thin_history(&tasks)).await {
                tracing::debug!("the next start will read more of the history: {error}");
            }
            News::Nothing
        });
    }

    /// Once a day at most, and only while something else keeps the daemon awake.
    fn clear_old_runs(&mut self, now: Timestamp) {
        if self
            .chores
            .last_clearing
            .is_some_and(|last| now.duration_since(last) < SignedDuration::from_hours(24))
        {
            return;
        }
        self.chores.last_clearing = Some(now);
        let age =
            Duration::from_hours(24 * u64::from(self.world.settings.limits.history_days.get()));
        let services = self.services.clone();
        self.steps.spawn(async move {
            if let Some(Err(error)) =
                services.shutdown.run_until_cancelled(clear(&services, age)).await
            {
                tracing::warn!("old runs were not cleared away: {error}");
            }
            News::Nothing
        });
    }
}

async fn clear(services: &Services, age: Duration) -> Result<()> {
    let records = services.records.clone();
    for run in disk::blocking(move || Ok(records.runs_older_than(age))).await? {
        services.repo.forget(run.as_str()).await?;
        let folder = services.records.run_dir(&run);
        tokio::fs::remove_dir_all(&folder).await.map_err(Error::at(&folder))?;
    }
    Ok(())
}
