//! Keeping each open run, its record and its task's file in step.

use std::sync::Arc;
use std::time::Duration;

use jiff::{Timestamp, ZonedDateTime};
use proto::{EventKind, Result, TaskState, t};

use super::Engine;
use super::steps::{self, Examination, News, Published};
use crate::agents::Brief;
use crate::runs::{Finish, Interrupt, Phase, Rules, Run, Terms};
use crate::schedule::{Change, Doubt, Open, Trouble, World};
use crate::tasks::{Task, TaskKey};

/// Editors and git take files away for a moment, and people save while they are still typing.
const QUIET: Duration = Duration::from_millis(1500);
const LONGEST_RETRY: Duration = Duration::from_mins(1);
pub const LANDING_RETRY: Duration = Duration::from_secs(1);

impl Engine {
    pub(super) fn take_in_tasks(&mut self) {
        let tasks = self.task_files.borrow_and_update().clone();
        if Arc::ptr_eq(&tasks, &self.world.tasks) {
            return;
        }
        self.world.tasks = tasks;
        let mut mended = self.world.mended.as_ref().clone();
        mended.retain(|key| {
            self.world.tasks.get(key).is_some_and(|task| self.world.true_state(task).is_some())
        });
        self.world.mended = Arc::new(mended);
        self.count_unconsented();
        self.tell(EventKind::Tasks, t!("engine-tasks-read", count = self.world.tasks.len()));
    }

    pub(super) fn count_unconsented(&mut self) {
        let world = &mut self.world;
        let would_run = |task: &&Arc<Task>| {
            task.foreign
                && task.state == TaskState::Pending
                && task.selected_by(&world.settings.only)
        };
        let consented = world.memory.consented || self.options.once;
        world.unconsented =
            if consented { 0 } else { world.tasks.iter().filter(would_run).count() };
    }

    pub(super) fn open(&mut self, task: &Task, now: Timestamp) {
        let report = self.world.tasks.report_file(task);
        let run = Run::open(task, report, self.world.ground.checkout.clone(), now);
        self.world.runs.insert(task.key.clone(), Open::new(run));
    }

    /// The only way in which a run changes, so that the merge queue and the disk follow it.
    pub(super) fn update(&mut self, key: &TaskKey, change: impl FnOnce(&mut Run)) {
        let Some(open) = self.world.runs.get_mut(key) else { return };
        let is_queued = |run: &Run| matches!(run.phase, Phase::Queued { .. });
        let was_queued = is_queued(&open.run);
        change(Arc::make_mut(&mut open.run));
        open.dirty = true;
        match (was_queued, is_queued(&open.run)) {
            (false, true) => {
                self.queue.push(open.run.id.clone());
                self.git.wants_look = true;
            }
            (true, false) => {
                (open.standing, open.trouble) = (None, None);
                self.queue.remove(&open.run.id).inspect(|trial| self.abandon(*trial));
            }
            _ => {}
        }
    }

    pub(super) fn apply_rules(
        &mut self,
        key: &TaskKey,
        now: Timestamp,
        apply: impl FnOnce(&mut Run, Rules),
    ) {
        let settings = self.world.settings.clone();
        let answers = self.world.tasks.get(key).and_then(|task| task.answers);
        self.update(key, |run| apply(run, Rules { settings: &settings, now, answers }));
    }

    pub(super) fn tend_runs(&mut self, now: Timestamp) {
        for key in self.world.runs.keys().cloned().collect::<Vec<_>>() {
            let Some(open) = self.world.runs.get(&key) else { continue };
            let (dirty, publishing) = (open.dirty, open.publishing);
            let trouble = open.trouble.as_ref().filter(|trouble| trouble.in_writing || !dirty);
            let retry_at = trouble.map(|trouble| trouble.retry_at);
            if publishing || retry_at.is_some_and(|time| !self.is_due(time, now)) {
                continue;
            }
            if dirty { self.publish(&key) } else { self.tend_agent(&key) }
        }
    }

    fn publish(&mut self, key: &TaskKey) {
        let Some(open) = self.world.runs.get_mut(key) else { return };
        (open.dirty, open.publishing) = (false, true);
        let (services, run, key) = (self.services.clone(), open.run.clone(), key.clone());
        let (settings, reference) = (self.world.settings.clone(), self.world.reference(&key));
        self.steps.spawn(async move {
            let result = steps::publish(&services, &settings, &run, &reference).await;
            News::Published(key, run, result)
        });
    }

    pub(super) fn published(
        &mut self,
        key: &TaskKey,
        run: Arc<Run>,
        result: Result<Published>,
        now: Timestamp,
    ) {
        let Some(open) = self.world.runs.get_mut(key) else { return };
        open.publishing = false;
        let published = match result {
            Ok(published) => published,
            Err(error) => {
                open.dirty = true;
                self.note_trouble(key, steps::described(&error), now);
                let trouble = self.world.runs.get_mut(key).and_then(|open| open.trouble.as_mut());
                trouble.into_iter().for_each(|trouble| trouble.in_writing = true);
                // An agent is stopped even when that cannot be written down.
                if matches!(run.phase, Phase::Working { interrupt: Some(_), .. }) {
                    self.seats.get(key).inspect(|seat| seat.stop.cancel());
                }
                return;
            }
        };
        open.trouble.take_if(|trouble| trouble.in_writing);
        let before = open.published.replace(run.clone());
        let current = Arc::make_mut(&mut open.run);
        current.edits.retain(|edit| !run.edits.contains(edit));
        current.proposed.retain(|task| !run.proposed.contains(task));
        if let (Some(state), true) = (published.status, current.shown == run.shown) {
            current.shown = state;
        }
        if self.world.settings.commit_tasks {
            self.world.memory.uncommitted.extend(published.files);
        }
        self.tell_progress(before.as_deref(), &run);
        if let Some(entry) = published.entry {
            Arc::make_mut(&mut self.world.history).push(*entry);
            self.world.runs.remove(key);
            self.seats.remove(key);
            if matches!(run.finish(), Some(Finish::Withdrawn { .. }))
                && let Some(heir) = self.renamed(&run)
            {
                self.open_after(&heir, Some(Box::new(Run::clone(&run))), true, now);
                self.update(&heir.key, |run| run.send_back(Brief::Rewritten));
            }
        }
    }

    /// The running task that `run` was for, if its file has another name now.
    fn renamed(&self, run: &Run) -> Option<Arc<Task>> {
        let World { tasks, runs, .. } = &self.world;
        if tasks.get(&run.task).is_some() || run.shown != TaskState::Running {
            return None;
        }
        let is_same = |task: &&Arc<Task>| {
            (task.id(), task.state) == (run.task.id(), run.shown)
                && *task.title == *run.terms.title
                && !runs.contains_key(&task.key)
        };
        tasks.iter().find(is_same).cloned()
    }

    /// Sees what people did to the files of open runs, and has it examined once it is quiet.
    pub(super) fn notice_changes(&mut self, now: Timestamp) {
        for key in self.world.runs.keys().cloned().collect::<Vec<_>>() {
            let task = self.world.tasks.get(&key).map(Arc::as_ref);
            // While KAOS writes the file or lands the work, it is too early to say.
            let open = self.world.runs.get_mut(&key);
            let Some(open) = open.filter(|open| !open.publishing && !self.git.is_landing(&key))
            else {
                continue;
            };
            let change = open.change(task);
            open.excused.take_if(|excused| Some(*excused) != change);
            let change = change.filter(|_| open.excused.is_none() && !self.world.stopping);
            if open.doubt.map(|doubt| doubt.change) != change {
                open.doubt = change.map(|change| {
                    let wait =
                        if matches!(change, Change::Status(_)) { Duration::ZERO } else { QUIET };
                    Doubt { change, quiet_at: now.checked_add(wait).ok() }
                });
            }
            if let Some(Doubt { change, quiet_at: Some(time) }) = open.doubt
                && self.is_due(time, now)
            {
                self.examine(key, change);
            }
        }
    }

    fn examine(&mut self, key: TaskKey, change: Change) {
        let Some(open) = self.world.runs.get_mut(&key) else { return };
        open.doubt = Some(Doubt { change, quiet_at: None });
        let (services, settings, run) =
            (self.services.clone(), self.world.settings.clone(), open.run.clone());
        self.steps.spawn(async move {
            News::Examined(key, change, steps::examine(&services, &settings, &run, change).await)
        });
    }

    pub(super) fn examined(
        &mut self,
        key: &TaskKey,
        change: Change,
        found: Examination,
        now: &ZonedDateTime,
    ) {
        let now = now.timestamp();
        let task = self.world.tasks.get(key).cloned();
        let Some(open) = self.world.runs.get_mut(key) else { return };
        if open.doubt.take_if(|doubt| *doubt == Doubt { change, quiet_at: None }).is_none()
            || open.change(task.as_deref()) != Some(change)
        {
            return;
        }
        match (found, change, task) {
            (Examination::BranchSwitch, ..) => open.excused = Some(change),
            (Examination::Answer(answer), ..) => {
                self.update(key, |run| run.send_back(Brief::Answered { answer }))
            }
            (_, Change::Status(state), _) => self.update(key, |run| {
                run.shown = state;
                run.withdraw(state, t!("run-status-edited", state = state.as_str()), now);
            }),
            (_, Change::Text(_), Some(task)) => {
                let terms = Terms::of(&task, self.world.tasks.report_file(&task));
                self.update(key, |run| {
                    run.terms = terms;
                    run.interrupt(Interrupt::Rewrite, now);
                });
            }
            (_, Change::Gone, _) => {
                let run = open.run.clone();
                let reason = match self.renamed(&run) {
                    Some(heir) => t!("run-renamed", file = &*heir.file),
                    None => t!("run-deleted"),
                };
                self.update(key, |run| run.withdraw(TaskState::Cancelled, reason, now))
            }
            // An answer that could not be read is examined again.
            _ => {}
        }
    }

    pub(super) fn mend(&mut self, key: TaskKey, state: TaskState) {
        let Some(task) = self.world.tasks.get(&key).cloned() else { return };
        let again = t!("engine-run-again", id = self.world.reference(&key));
        Arc::make_mut(&mut self.world.mended).insert(key);
        let (services, settings) = (self.services.clone(), self.world.settings.clone());
        self.steps.spawn(async move {
            let id = task.key.id().as_str();
            match steps::mend(&services, &settings, &task, state).await {
                // A person may have written "pending" to have it run again.
                Ok(true) if task.state == TaskState::Pending => {
                    tracing::info!(task = id, "{}; {again}", t!("engine-landed-before"));
                }
                Ok(_) => {}
                Err(error) => tracing::warn!(task = id, "{error}"),
            }
            News::Nothing
        });
    }

    pub(super) fn note_trouble(&mut self, key: &TaskKey, message: String, now: Timestamp) {
        self.git.wants_look = true;
        self.try_later(key, message, now, LONGEST_RETRY);
    }

    /// Something of the user's is in the way of a landing.
    pub(super) fn note_obstruction(&mut self, key: &TaskKey, why: String, now: Timestamp) {
        self.try_later(key, t!("run-landing-waits", why = why), now, LANDING_RETRY);
    }

    fn try_later(&mut self, key: &TaskKey, message: String, now: Timestamp, longest: Duration) {
        let Some(open) = self.world.runs.get_mut(key) else { return };
        let before = open.trouble.take();
        let tries = before.as_ref().map_or(1, |trouble| trouble.tries.saturating_add(1));
        let wait = Duration::from_millis(250 << tries.min(10)).min(longest);
        let retry_at = now.checked_add(wait).unwrap_or(now);
        let trouble = Trouble { message, tries, retry_at, in_writing: false };
        let is_news = trouble.needs_person() && !before.is_some_and(|before| before.needs_person());
        let (run, message) = (open.run.clone(), trouble.message.clone());
        open.trouble = Some(trouble);
        if is_news {
            self.tell_about(&run, EventKind::Paused, message, None);
        }
    }

    pub(super) fn clear_trouble(&mut self, key: &TaskKey) {
        self.world.runs.entry(key.clone()).and_modify(|open| open.trouble = None);
    }
}
