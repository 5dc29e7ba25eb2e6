//! The shim's loop, from the job's start until nothing of it is left.
//!
//! A job is ended in steps: SIGINT, at which an agent reports its cost; SIGTERM after half the
//! grace; and killing after all of it. When the first process exits, what it leaves behind starts
//! at the second step.

use std::os::fd::AsFd;
use std::path::Path;
use std::time::Duration;

use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::signal::Signal;
use nix::sys::signalfd::SignalFd;

use super::callers::Callers;
use super::console::Console;
use super::deadlines::{Clock, Deadlines};
use super::tree::Tree;
use crate::supervise::link::tag;
use crate::supervise::log::{self, Stream};
use crate::supervise::plan::{Plan, Started};
use crate::supervise::{Ending, Outcome, procs};

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Running,
    Interrupted { until: Duration },
    Terminated { until: Duration },
    Killing { since: Duration, again: Duration },
    GivenUp,
}

pub struct Watch<'a> {
    callers: &'a mut Callers,
    signals: SignalFd,
    job: Job<'a>,
}

struct Job<'a> {
    dir: &'a Path,
    tree: &'a mut Tree,
    console: Console,
    clock: Clock,
    deadlines: Deadlines,
    grace: Duration,
    phase: Phase,
    /// Why the shim ended the job, if it did.
    verdict: Option<Ending>,
}

impl<'a> Watch<'a> {
    pub fn new(
        dir: &'a Path,
        plan: &Plan,
        tree: &'a mut Tree,
        mut console: Console,
        callers: &'a mut Callers,
        signals: SignalFd,
    ) -> Self {
        let (clock, deadlines) = (Clock::start(), Deadlines::new(plan.timing));
        console.take_pulse(plan);
        let (grace, phase) = (plan.timing.grace, Phase::Running);
        let job = Job { dir, tree, console, clock, deadlines, grace, phase, verdict: None };
        Self { callers, signals, job }
    }

    pub fn run(mut self) -> Outcome {
        while self.job.phase != Phase::GivenUp {
            let (signalled, called) = self.sleep();
            let news = self.job.console.read();
            if let Some(sign) = news.sign {
                self.job.deadlines.saw(sign, self.job.clock.now());
            }
            if news.any {
                self.callers.announce_output();
            }
            if signalled && self.hear_signals() {
                break;
            }
            if called {
                self.callers.serve(|tag, payload| self.job.answer(tag, payload));
            }
            self.job.console.screen.iter_mut().for_each(|screen| screen.deliver_keys());
            self.job.advance();
        }
        self.job.conclude()
    }

    /// Waits for anything to do, and tells whether there is a signal, and a caller to serve.
    fn sleep(&self) -> (bool, bool) {
        let mut interests = vec![PollFd::new(self.signals.as_fd(), PollFlags::POLLIN)];
        interests.extend(self.job.console.interests());
        let first_caller = interests.len();
        interests.extend(self.callers.interests());
        let left = self.job.next_step().map(|time| time.saturating_sub(self.job.clock.now()));
        // Rounded up, or the last millisecond would be spent spinning.
        let millis = left.map(|left| u16::try_from(left.as_millis() + 1).unwrap_or(u16::MAX));
        _ = poll(&mut interests, PollTimeout::from(millis));
        let is_ready = |interest: &PollFd| interest.any().unwrap_or(true);
        (interests.first().is_some_and(is_ready), interests.iter().skip(first_caller).any(is_ready))
    }

    /// True when the last process has gone.
    fn hear_signals(&mut self) -> bool {
        let mut told_to_stop = false;
        while let Ok(Some(signal)) = self.signals.read_signal() {
            told_to_stop |= signal.ssi_signo != Signal::SIGCHLD as u32;
        }
        let empty = self.job.tree.reap();
        if told_to_stop {
            self.job.end(Ending::Stopped);
            // Whoever signals the shim may have signalled the job too, which is then not at fault.
            if self.job.tree.exit() != Some(&Ending::Exited(0)) {
                self.job.verdict.get_or_insert(Ending::Stopped);
            }
        }
        empty
    }
}

impl Job<'_> {
    fn answer(&mut self, request: u8, payload: &[u8]) -> Option<Vec<u8>> {
        match (request, payload, &mut self.console.screen) {
            (tag::PING, ..) => {}
            (tag::STOP, ..) => self.end(Ending::Stopped),
            (tag::FREEZE, ..) => self.set_frozen(self.phase == Phase::Running),
            (tag::THAW, ..) => self.set_frozen(false),
            (tag::SCREEN, ..) => return Some(self.console.describe_screen()),
            (tag::KEYS, keys, Some(screen)) => {
                screen.type_in(keys);
                return None;
            }
            (tag::RESIZE, &[r0, r1, c0, c1], Some(screen)) => {
                screen.resize(u16::from_be_bytes([r0, r1]), u16::from_be_bytes([c0, c1]));
                return None;
            }
            _ => return None,
        }
        Some(vec![self.clock.is_frozen().into()])
    }

    fn set_frozen(&mut self, frozen: bool) {
        if frozen != self.clock.is_frozen() {
            self.tree.set_frozen(frozen);
            self.clock.set_frozen(frozen);
        }
    }

    /// Starts to end the job, unless it is ending already.
    fn end(&mut self, why: Ending) {
        if self.phase != Phase::Running || self.tree.exit().is_some() {
            return;
        }
        self.set_frozen(false);
        if matches!(why, Ending::OutOfMemory | Ending::ProcessLimit) {
            // A grace would only let it take more.
            self.kill(self.clock.now());
        } else {
            self.tree.ask(&[Signal::SIGINT, Signal::SIGCONT]);
            self.phase = Phase::Interrupted { until: self.clock.now() + self.grace / 2 };
        }
        self.verdict = Some(why);
    }

    /// When [`Self::advance`] has something to do, on the job's clock.
    fn next_step(&self) -> Option<Duration> {
        match self.phase {
            Phase::Running if self.clock.is_frozen() => None,
            Phase::Running => Some(self.deadlines.next_sample()),
            Phase::Interrupted { until } | Phase::Terminated { until } => Some(until),
            Phase::Killing { again, .. } => Some(again),
            Phase::GivenUp => None,
        }
    }

    fn advance(&mut self) {
        let now = self.clock.now();
        let due = self.next_step().is_some_and(|time| now >= time);
        match self.phase {
            Phase::Running | Phase::Interrupted { .. } if self.tree.exit().is_some() => {
                self.terminate();
            }
            _ if !due => {}
            Phase::Running => self.sample(now),
            Phase::Interrupted { .. } => self.terminate(),
            Phase::Terminated { .. } => self.kill(now),
            Phase::Killing { since, .. } if now - since < procs::PATIENCE => self.kill(since),
            Phase::Killing { .. } | Phase::GivenUp => {
                self.console.remark("a process of this run could not be killed");
                self.phase = Phase::GivenUp;
            }
        }
    }

    fn sample(&mut self, now: Duration) {
        let sample = self.tree.sample();
        let overdue = self.deadlines.judge(now, sample.cpu);
        // With its directory gone, nobody could ever stop the job or collect it.
        let abandoned = (!Started::exists(self.dir)).then_some(Ending::Stopped);
        if let Some(ending) = sample.over_limit.or(overdue).or(abandoned) {
            self.end(ending);
        }
    }

    fn terminate(&mut self) {
        self.set_frozen(false);
        if self.tree.is_sandboxed() && self.tree.exit().is_some() {
            // The kernel is killing the sandbox's processes; looking for them would only cost time.
        } else if self.console.screen.is_some() {
            // A shell on a terminal heeds only the hang-up.
            self.tree.ask(&[Signal::SIGTERM, Signal::SIGHUP, Signal::SIGCONT]);
        } else {
            self.tree.ask(&[Signal::SIGTERM, Signal::SIGCONT]);
        }
        self.phase = Phase::Terminated { until: self.clock.now() + self.grace / 2 };
    }

    fn kill(&mut self, since: Duration) {
        self.tree.kill();
        let now = self.clock.now();
        self.phase = Phase::Killing { since, again: now + procs::pause_after(now - since) };
    }

    fn conclude(mut self) -> Outcome {
        let duration = self.clock.now();
        self.console.drain();
        let ending = (self.verdict.take())
            .or_else(|| self.tree.limit_hit())
            .or_else(|| self.sandbox_failure())
            .or_else(|| self.tree.exit().cloned())
            .unwrap_or(Ending::Lost);
        let (cpu, peak_memory) = self.tree.totals();
        let free_disk = crate::disk::free(self.dir);
        Outcome { ending, duration, cpu: Some(cpu), peak_memory: Some(peak_memory), free_disk }
    }

    /// Bubblewrap tells of its own failure only by status 1 and a line that is all the output.
    fn sandbox_failure(&self) -> Option<Ending> {
        if !self.tree.is_sandboxed() || self.tree.exit() != Some(&Ending::Exited(1)) {
            return None;
        }
        let start = |stream| log::read_at(self.dir, stream, 0, 1024).map(|chunk| chunk.bytes);
        let output = [start(Stream::Stdout), start(Stream::Stderr)].into_iter().flatten();
        let output = String::from_utf8(output.flatten().collect()).ok()?;
        let is_complaint = output.starts_with("bwrap: ") && output.lines().count() == 1;
        is_complaint.then(|| Ending::NotStarted(output.trim().replace("bwrap: execvp ", "")))
    }
}
