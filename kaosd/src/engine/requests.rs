//! What the fronts ask of the loop, and the commands that concern the whole daemon.

use jiff::Timestamp;
use proto::{Error, ErrorKind, EventKind, Result, t};
use tokio::sync::oneshot;

use super::commands::TaskCommand;
use super::{Engine, Stop};
use crate::runs::{AgentMemory, Interrupt, Pause, Phase};
use crate::schedule::Base;
use crate::tasks::TaskKey;

pub type Reply = oneshot::Sender<Result<()>>;

pub struct Request {
    pub command: Command,
    pub reply: Reply,
}

pub enum Command {
    /// Only catch up with the settings and the repository.
    Sync,
    Reload,
    Pause,
    Resume {
        until: Option<Timestamp>,
    },
    Stop(Stop),
    Task(TaskKey, TaskCommand),
}

impl Request {
    pub fn is_reload(&self) -> bool {
        matches!(self.command, Command::Reload)
    }
}

pub fn stopping() -> Error {
    Error::new(ErrorKind::Unavailable, t!("engine-stopping"))
}

impl Engine {
    pub(super) fn receive(&mut self, request: Request) {
        // Neither may wait for a git that hangs.
        if self.world.stopping || matches!(request.command, Command::Stop(_) | Command::Pause) {
            self.obey(request, &Ok(()), Timestamp::now());
        } else {
            self.git.waiting.push(request);
            self.git.wants_look = true;
        }
    }

    /// `settings` is how their latest reading went.
    pub(super) fn obey(
        &mut self,
        Request { command, reply }: Request,
        settings: &Result<()>,
        now: Timestamp,
    ) {
        match command {
            Command::Stop(how) => self.stop(how, now),
            _ if self.world.stopping => return self.owe(None, reply, Err(stopping())),
            Command::Sync => return self.owe(None, reply, Ok(())),
            Command::Reload => return self.owe(None, reply, settings.clone()),
            Command::Pause => self.pause(Pause::Asked),
            Command::Resume { until } => self.resume(until, now),
            Command::Task(key, command) => return self.command(key, command, reply, now),
        }
        self.owe(None, reply, Ok(()));
    }

    /// A success is told once the run, or the daemon's memory, is on disk and in the snapshot.
    pub(super) fn owe(&mut self, run: Option<TaskKey>, reply: Reply, result: Result<()>) {
        match result {
            Ok(()) => self.owed.push((run, reply)),
            Err(error) => _ = reply.send(Err(error)),
        }
    }

    pub(super) fn pay_replies(&mut self) {
        if self.chores.is_remembering() {
            return;
        }
        for (run, reply) in std::mem::take(&mut self.owed) {
            let open = run.as_ref().and_then(|key| self.world.runs.get(key));
            match open.map(|open| {
                (
                    open.is_written(),
                    open.trouble.as_ref().filter(|t| t.in_writing && !open.publishing),
                )
            }) {
                Some((false, None)) => self.owed.push((run, reply)),
                Some((false, Some(trouble))) => {
                    _ = reply.send(Err(Error::host(trouble.message.clone())))
                }
                _ => _ = reply.send(Ok(())),
            }
        }
    }

    pub(super) fn pause(&mut self, why: Pause) {
        self.world.memory.pause = Some(why);
        self.each_run(|run| run.named, |run| run.named = false);
    }

    fn resume(&mut self, until: Option<Timestamp>, now: Timestamp) {
        let world = &mut self.world;
        (world.memory.pause, world.memory.until, world.started_paused) = (None, until, false);
        world.memory.consented |= std::mem::take(&mut world.unconsented) > 0;
        world.memory.agents.values_mut().for_each(AgentMemory::forgive);
        if matches!(world.base, Base::Bad { .. }) {
            world.base = Base::Waived;
        }
        for trouble in world.runs.values_mut().filter_map(|open| open.trouble.as_mut()) {
            trouble.retry_at = now;
        }
        self.each_run(|run| matches!(run.phase, Phase::Held { .. }), |run| run.enqueue(now));
    }

    fn stop(&mut self, how: Stop, now: Timestamp) {
        if std::mem::replace(&mut self.world.stopping, true) {
            return;
        }
        self.tell(EventKind::Stopping, t!("engine-stopping"));
        self.services.systemd.stopping();
        self.services.shutdown.cancel();
        self.git.waiting.clear();
        match how {
            Stop::LeaveRuns => self.leaving.cancel(),
            Stop::EndRuns => self.each_run(|_| true, |run| run.interrupt(Interrupt::Park, now)),
        }
    }

    fn each_run(
        &mut self,
        chosen: impl Fn(&crate::runs::Run) -> bool,
        change: impl Fn(&mut crate::runs::Run),
    ) {
        let runs = self
            .world
            .runs
            .iter()
            .filter(|(_, open)| open.run.finish().is_none() && chosen(&open.run));
        for key in runs.map(|(key, _)| key.clone()).collect::<Vec<_>>() {
            self.update(&key, &change);
        }
    }
}
