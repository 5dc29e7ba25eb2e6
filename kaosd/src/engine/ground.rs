//! Keeping up with the repository, the settings and the disk.
//!
//! Nothing watches the repository. It is read, in a look, right before anything builds on it.
//! Looks and KAOS's own moves of the target take turns, so a look never reports an older tip than
//! the engine already knows.

use std::sync::Arc;
use std::time::Duration;

use jiff::{Timestamp, ZonedDateTime};
use proto::{EventKind, Result, t};

use super::Engine;
use super::requests::Request;
use super::steps::{self, Look, LookRequest, News};
use crate::config::Settings;
use crate::runs::{AgentHold, Phase};
use crate::schedule::Base;
use crate::tasks::TaskKey;
use crate::verify::Evidence;
use crate::workspace::{Candidate, CommitId};

/// How often to look while the queue stands for a reason that a person mends outside KAOS.
const POLL: Duration = Duration::from_secs(2);

pub struct GitWork {
    pub doing: Doing,
    pub wants_look: bool,
    /// This pass follows a look.
    pub fresh: bool,
    /// Requests that wait for the next look, so that they act on what was saved before them.
    pub waiting: Vec<Request>,
    last_look: Timestamp,
    has_settings_file: bool,
}

pub enum Doing {
    Nothing,
    Looking(Vec<Request>),
    Polling,
    Landing(TaskKey),
    Committing,
}

impl GitWork {
    pub fn new(has_settings_file: bool) -> Self {
        Self {
            doing: Doing::Nothing,
            wants_look: false,
            fresh: false,
            waiting: Vec::new(),
            last_look: Timestamp::now(),
            has_settings_file,
        }
    }

    pub fn is_busy(&self) -> bool {
        self.wants_look || !matches!(self.doing, Doing::Nothing | Doing::Polling)
    }

    pub fn is_landing(&self, key: &TaskKey) -> bool {
        matches!(&self.doing, Doing::Landing(landing) if landing == key)
    }
}

impl Engine {
    /// Starts the next piece of work on the repository, if the last one is over.
    pub(super) fn use_git(&mut self, now: Timestamp) {
        if !matches!(self.git.doing, Doing::Nothing) || self.world.stopping {
            return;
        }
        // Right after a look a landing goes first, so that a stream of looks cannot starve it.
        if self.git.fresh || !self.git.wants_look {
            self.land(now);
            self.commit_tasks(now);
        }
        self.look_if_wanted(now);
    }

    pub(super) fn look_if_wanted(&mut self, now: Timestamp) {
        if !matches!(self.git.doing, Doing::Nothing) || self.world.stopping {
            return;
        }
        let polls = self.world.hard_halt().is_some() || matches!(self.world.base, Base::Bad { .. });
        let next_poll = self.git.last_look.checked_add(POLL).unwrap_or(now);
        if std::mem::take(&mut self.git.wants_look) {
            let requests = std::mem::take(&mut self.git.waiting);
            let request = self.look_request(requests.iter().any(Request::is_reload));
            self.git.doing = Doing::Looking(requests);
            self.spawn_look(request);
        } else if polls && !self.options.once && self.is_due(next_poll, now) {
            self.git.doing = Doing::Polling;
            self.spawn_look(self.look_request(false));
        }
    }

    fn spawn_look(&mut self, request: LookRequest) {
        let look = steps::look(self.services.clone(), request);
        self.steps.spawn(async { News::Looked(Box::new(look.await)) });
    }

    pub(super) fn look_request(&self, reload: bool) -> LookRequest {
        LookRequest {
            settings: self.world.settings.clone(),
            needs_file: self.git.has_settings_file && !reload,
            remembered_target: self.world.memory.target.clone(),
            ground: self.world.ground.clone(),
            unconfirmed: self.unconfirmed_landings(),
        }
    }

    /// Runs whose landing may have happened unseen.
    fn unconfirmed_landings(&self) -> Vec<(TaskKey, crate::runs::RunId)> {
        let queued = |open: &&crate::schedule::Open| matches!(open.run.phase, Phase::Queued { .. });
        let runs = self.world.runs.values().filter(queued);
        runs.map(|open| (open.run.task.clone(), open.run.id.clone())).collect()
    }

    pub(super) fn looked(&mut self, look: Look, now: &ZonedDateTime) {
        let asked = std::mem::replace(&mut self.git.doing, Doing::Nothing);
        (self.git.fresh, self.git.last_look) = (true, now.timestamp());
        let fault = look.settings.as_ref().err().map(steps::described);
        self.warn("settings", fault.map(|fault| t!("engine-settings-kept", fault = fault)));
        if let Ok(loaded) = &look.settings {
            self.git.has_settings_file = loaded.has_file;
            self.apply_settings(loaded.settings.clone());
        }
        let moved = matches!(&self.world.base, Base::Bad { commit, .. } if Some(commit) != look.ground.tip.as_ref());
        if moved || look.ground.target != self.world.ground.target {
            self.doubt_base();
        }
        if look.ground.tip != self.world.ground.tip {
            // What stood in the way of a landing was about a candidate that is now out of date.
            for open in self.world.runs.values_mut() {
                let is_queued = matches!(open.run.phase, Phase::Queued { .. });
                open.trouble.take_if(|trouble| is_queued && !trouble.in_writing);
            }
        }
        self.world.ground = look.ground;
        for (key, candidate) in look.landed {
            self.record_landing(&key, candidate, now.timestamp());
        }
        if let Doing::Looking(requests) = asked {
            let settings = look.settings.map(drop);
            requests.into_iter().for_each(|request| self.obey(request, &settings, now.timestamp()));
        }
    }

    fn apply_settings(&mut self, mut settings: Settings) {
        let old = self.world.settings.clone();
        let needs_restart = (&settings.tasks_dir, settings.port) != (&old.tasks_dir, old.port);
        self.warn("restart", needs_restart.then(|| t!("engine-needs-restart")));
        (settings.tasks_dir, settings.port) = (old.tasks_dir.clone(), old.port);
        if settings == *old {
            return;
        }
        settings.language.make_current();
        let proof = |s: &Settings| (s.checks.clone(), s.setup.clone(), s.guards.clone());
        if proof(&settings) != proof(&old) {
            self.queue.restart().into_iter().for_each(|trial| self.abandon(trial));
            self.doubt_base();
        } else if matches!(self.world.base, Base::Bad { .. }) {
            self.doubt_base();
        }
        for (name, agent) in &mut self.world.memory.agents {
            if settings.agents.get(name) != old.agents.get(name) {
                agent.hold.take_if(|hold| matches!(hold, AgentHold::Broken { .. }));
            }
        }
        self.world.settings = Arc::new(settings);
        self.count_unconsented();
        self.tell(EventKind::Settings, t!("engine-settings-loaded"));
    }

    /// Has the base checked again before the next agent starts.
    pub(super) fn doubt_base(&mut self) {
        if matches!(self.world.base, Base::Good(_) | Base::Bad { .. }) {
            self.world.base = Base::Unknown;
        }
    }

    pub(super) fn check_base(&mut self) {
        let Some(tip) = self.world.ground.tip.clone() else { return };
        if self.services.repo.is_empty_base(&tip) {
            (self.world.base, self.git.wants_look) = (Base::Good(tip), true);
            return;
        }
        self.world.base = Base::Checking;
        let (services, settings) = (self.services.clone(), self.world.settings.clone());
        self.steps.spawn(async move {
            let checked =
                services.verifier.base(settings, &tip, services.shutdown.child_token()).await;
            News::BaseChecked(tip, Box::new(checked))
        });
    }

    pub(super) fn base_checked(&mut self, commit: CommitId, result: Result<Evidence>) {
        if self.world.base != Base::Checking {
            return;
        }
        let reason = match result {
            Ok(evidence) if evidence.passed() => return self.world.base = Base::Good(commit),
            Ok(evidence) => evidence.reason().unwrap_or_default(),
            Err(error) => steps::described(&error),
        };
        self.world.base = Base::Bad { commit, reason };
    }

    pub(super) fn record_landing(&mut self, key: &TaskKey, candidate: Candidate, now: Timestamp) {
        let target = self.world.ground.target.clone();
        self.world.memory.unpushed |= self.world.settings.push_remote().is_some();
        self.update(key, |run| run.land(candidate, target, now));
    }
}
