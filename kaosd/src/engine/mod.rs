//! The one task that owns all scheduling state.
//!
//! File events, requests, timers and finished steps only wake the loop. Each pass takes in what
//! has changed, asks `schedule` and the merge queue what to do, and starts that as steps: tasks
//! of their own that do the git, disk and process work and come back with [`News`]. A run is
//! written to disk before any step acts on its new phase, so the daemon can die at any instant.

mod announce;
mod chores;
mod columns;
mod commands;
mod control;
mod digest;
mod doctor;
mod events;
mod evidence;
mod explain;
mod ground;
mod handle;
mod logs;
mod merge;
mod notify;
mod requests;
mod search;
mod start;
mod steps;
mod tend;
mod turns;
mod views;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

pub use columns::{Card, Neighbours};
pub use doctor::settings_finding;
pub use events::Events;
use futures_util::future::OptionFuture;
pub use handle::{Changes, Handle, TurnPlace};
use jiff::{Timestamp, ZonedDateTime};
pub use logs::{LogQuery, Logs};
use proto::{Error, Result};
pub use start::{Options, Services};
use tokio::sync::{mpsc, watch};
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use self::requests::{Reply, Request};
use self::steps::News;
use crate::land::{Queue, TrialId};
use crate::runs::{Phase, Run};
use crate::schedule::{self, Action, Base, World};
use crate::tasks::{TaskKey, TaskSet};

/// Timers count waking time only, so after a suspend the clock is read again this soon.
const LONGEST_SLEEP: Duration = Duration::from_mins(1);

/// What becomes of running agents when the daemon stops.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stop {
    /// Their work is kept, and no attempt is spent.
    EndRuns,
    /// The next daemon adopts them.
    LeaveRuns,
}

pub struct Engine {
    services: Arc<Services>,
    options: Options,
    world: World,
    agenda: schedule::Agenda,
    /// What each working run holds, until its work is saved and its record says so.
    seats: HashMap<TaskKey, turns::Seat>,
    queue: Queue,
    /// Trials whose processes may be alive, abandoned ones included.
    trials: HashMap<TrialId, CancellationToken>,
    git: ground::GitWork,
    chores: chores::Chores,
    told: announce::Told,
    steps: JoinSet<News>,
    /// For what a step has to say before it ends.
    post: (mpsc::UnboundedSender<News>, mpsc::UnboundedReceiver<News>),
    requests: mpsc::Receiver<Request>,
    /// Replies that wait until what their command did is on disk.
    owed: Vec<(Option<TaskKey>, Reply)>,
    task_files: watch::Receiver<Arc<TaskSet>>,
    snapshots: watch::Sender<Arc<World>>,
    /// Cancelled when agents are to be left to the next daemon.
    leaving: CancellationToken,
    /// The earliest time at which a pass has something to do.
    wake: Option<Timestamp>,
}

impl Engine {
    /// Runs until it is stopped or, with `--once`, until nothing more can run. Gives whether
    /// nothing is left that needs a person.
    pub async fn run(mut self) -> Result<bool> {
        let watchdog = self.services.systemd.watchdog_interval();
        let mut watchdog = watchdog.map(tokio::time::interval);
        loop {
            self.pass(&ZonedDateTime::now());
            if self.steps.is_empty()
                && (self.world.stopping || self.options.once && self.world.idle)
            {
                return Ok(self.finish().await);
            }
            self.wait(&mut watchdog).await?;
        }
    }

    async fn wait(&mut self, watchdog: &mut Option<tokio::time::Interval>) -> Result<()> {
        let alarm = self.wake.map(|wake| {
            let left =
                Duration::try_from(Timestamp::now().duration_until(wake)).unwrap_or_default();
            tokio::time::Instant::now() + left.min(LONGEST_SLEEP)
        });
        loop {
            tokio::select! {
                biased;
                Some(_) = async { Some(watchdog.as_mut()?.tick().await) } => {
                    self.services.systemd.feed();
                    continue;
                }
                // Before the steps, so that what a step posted is heard before its end.
                Some(news) = self.post.1.recv() => self.hear(news),
                Some(ended) = self.steps.join_next() => {
                    self.hear(ended.map_err(|crash| Error::host(crash.to_string()))?);
                }
                Some(request) = self.requests.recv() => self.receive(request),
                Ok(()) = self.task_files.changed() => {}
                Some(()) = OptionFuture::from(alarm.map(tokio::time::sleep_until)) => {}
            }
            return Ok(());
        }
    }

    fn hear(&mut self, news: News) {
        // A step's edits are in the task set by the time that it reports.
        self.take_in_tasks();
        let now = ZonedDateTime::now();
        match news {
            News::Looked(look) => self.looked(*look, &now),
            News::Published(key, run, result) => self.published(&key, run, result, now.timestamp()),
            News::Examined(key, change, result) => self.examined(&key, change, result, &now),
            News::Launched(key, step) => self.set_agent_step(&key, step),
            News::TurnEnded(key, result) => self.turn_ended(&key, *result, &now),
            News::BaseChecked(commit, result) => self.base_checked(commit, *result),
            News::Stacked(trial, candidate) => self.queue.stacked(trial, candidate),
            News::Tried(key, trial, result) => self.tried(&key, trial, *result, now.timestamp()),
            News::Landed(key, candidate, result) => self.landed(&key, candidate, result, &now),
            News::Edited(reply, result) => self.owe(None, reply, result),
            News::Chore(done) => self.chore_done(done, now.timestamp()),
            News::SettingsTouched => self.git.wants_look = true,
            News::Notified(failure) => self.warn("notify", failure),
            News::Nothing => {}
        }
    }

    fn pass(&mut self, now: &ZonedDateTime) {
        self.wake = None;
        self.take_in_tasks();
        if self.options.observe {
            self.look_if_wanted(now.timestamp());
        } else {
            self.notice_changes(now.timestamp());
            self.move_queue(now);
            let expecting = self.carry_out_decision(now);
            self.tend_runs(now.timestamp());
            self.do_chores(now.timestamp());
            self.use_git(now.timestamp());
            self.world.idle = !expecting && !self.is_busy();
            self.announce(now);
        }
        self.snapshots.send_replace(Arc::new(self.world.clone()));
        self.pay_replies();
        self.git.fresh = false;
    }

    /// Gives whether a task will start by itself before long.
    fn carry_out_decision(&mut self, now: &ZonedDateTime) -> bool {
        let decision = schedule::decide(&self.world, &mut self.agenda, now);
        if let Some(wake) = decision.wake {
            self.is_due(wake, now.timestamp());
        }
        for action in decision.actions {
            if action.needs_fresh_ground() && !self.git.fresh {
                self.git.wants_look = true;
            } else {
                self.act(action, now.timestamp());
            }
        }
        decision.expecting
    }

    fn act(&mut self, action: Action, now: Timestamp) {
        match action {
            Action::Start(key, clearance) => self.start_turn(&key, clearance, now),
            Action::CheckBase => self.check_base(),
            Action::Park(key) => self.update(&key, |run| run.parked = true),
            Action::GiveUp(key) => self.apply_rules(&key, now, Run::give_up),
            Action::Recheck(key) => self.update(&key, |run| run.enqueue(now)),
            Action::Mend(key, state) => self.mend(key, state),
            Action::Release { agent } => self.release_agent(&agent),
            Action::TimeIsUp => {
                self.world.memory.until = None;
                self.pause(crate::runs::Pause::TimeIsUp);
            }
        }
    }

    /// Whether `time` has come; if not, the loop wakes then.
    fn is_due(&mut self, time: Timestamp, now: Timestamp) -> bool {
        if time > now {
            self.wake = Some(self.wake.map_or(time, |wake| wake.min(time)));
        }
        time <= now
    }

    fn is_busy(&self) -> bool {
        let stuck = |open: &schedule::Open| open.trouble.as_ref().is_some_and(|t| t.needs_person());
        let queue_stands = self.world.hard_halt().is_some()
            || self
                .queue
                .runs()
                .next()
                .and_then(|(head, _)| self.open_run(head))
                .is_some_and(stuck);
        let is_active = |open: &schedule::Open| match open.run.phase {
            _ if stuck(open) => false,
            _ if !open.is_settled() => true,
            Phase::Working { .. } => true,
            Phase::Queued { .. } => !queue_stands,
            Phase::Ready(_) => !open.run.parked && open.trouble.is_some(),
            _ => false,
        };
        self.world.runs.values().any(is_active)
            || self.world.base == Base::Checking
            || !self.trials.is_empty()
            || self.git.is_busy()
            || self.chores.is_busy()
    }

    fn open_run(&self, id: &crate::runs::RunId) -> Option<&schedule::Open> {
        self.world.runs.values().find(|open| open.run.id == *id)
    }

    async fn finish(self) -> bool {
        let now = ZonedDateTime::now();
        let all_well = !self.options.once || !views::awaits_person(&self.world, &now);
        self.services.shutdown.cancel();
        self.services.events.close();
        self.services.side_work.close();
        self.services.side_work.wait().await;
        all_well
    }
}
