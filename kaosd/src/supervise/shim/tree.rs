//! The job's processes as one thing: measured, frozen, signalled and killed together, through the
//! cgroup where there is one and through `/proc` otherwise.

use std::collections::HashSet;
use std::io;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::ExitStatus;
use std::time::Duration;

use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::signal::Signal;
use nix::sys::time::TimeValLike;
use rustix::process::WaitOptions;

use super::child::{self, Streams};
use crate::supervise::Ending;
use crate::supervise::cgroup::{Cgroup, Controllers};
use crate::supervise::plan::{Caps, Placement, Plan};
use crate::supervise::procs::{self, Member};

pub struct Tree {
    cgroup: Option<Cgroup>,
    enforced: Controllers,
    caps: Caps,
    sandboxed: bool,
    first: Option<i32>,
    /// How the first process ended.
    exit: Option<Ending>,
    sampled_peak: u64,
    /// What the kernel kills with a sandbox is reaped by nobody, so only samples count its time.
    sampled_cpu: Duration,
}

pub struct Sample {
    pub cpu: Duration,
    pub over_limit: Option<Ending>,
}

impl Tree {
    pub fn new(plan: &Plan) -> io::Result<Self> {
        let cgroup = match &plan.placement {
            Placement::Scope => Some(divide_scope()?),
            Placement::Cgroup(path) => Some(Cgroup::at(path.clone())),
            Placement::Subreaper => None,
        };
        Ok(Self {
            cgroup,
            enforced: Controllers::default(),
            caps: plan.caps,
            sandboxed: plan.is_sandboxed(),
            first: None,
            exit: None,
            sampled_peak: 0,
            sampled_cpu: Duration::ZERO,
        })
    }

    pub fn cgroup_path(&self) -> Option<PathBuf> {
        self.cgroup.as_ref().map(|cgroup| cgroup.path().to_owned())
    }

    pub fn start(&mut self, plan: &Plan, streams: Streams) -> io::Result<()> {
        if let Some(cgroup) = &self.cgroup {
            cgroup.create()?;
            self.enforced = cgroup.limit(&self.caps)?;
        }
        self.first = Some(child::spawn(plan, streams, self.cgroup.as_ref())?.as_raw());
        Ok(())
    }

    /// Collects the processes that have ended; true if none is left.
    pub fn reap(&mut self) -> bool {
        loop {
            match rustix::process::wait(WaitOptions::NOHANG) {
                Ok(Some((pid, status))) if Some(pid.as_raw_pid()) == self.first => {
                    let status = ExitStatus::from_raw(status.as_raw());
                    let signalled = status.signal().map(Ending::Signalled);
                    (self.first, self.exit) =
                        (None, status.code().map(Ending::Exited).or(signalled));
                }
                Ok(Some(_)) => {}
                Ok(None) => return false,
                Err(cause) => return cause == rustix::io::Errno::CHILD,
            }
        }
    }

    pub fn exit(&self) -> Option<&Ending> {
        self.exit.as_ref()
    }

    pub fn is_sandboxed(&self) -> bool {
        self.sandboxed
    }

    /// Asks every process to end. Bubblewrap is spared, since it would kill the rest at once.
    pub fn ask(&self, signals: &[Signal]) {
        let spared = self.first.filter(|_| self.sandboxed);
        for member in procs::descendants().iter().filter(|member| Some(member.pid) != spared) {
            signals.iter().for_each(|signal| member.signal(*signal));
        }
    }

    pub fn kill(&self) {
        self.cgroup.iter().for_each(Cgroup::kill);
        procs::descendants().iter().for_each(Member::kill);
    }

    pub fn set_frozen(&self, frozen: bool) {
        if self.cgroup.as_ref().is_some_and(|cgroup| cgroup.set_frozen(frozen).is_ok()) {
            return;
        }
        if !frozen {
            // Children first, or a shell would see its job stopped and take the terminal from it.
            return procs::descendants().iter().rev().for_each(|it| it.signal(Signal::SIGCONT));
        }
        // A process may fork between the look and the signal, so look until nothing is new.
        let mut stopped = HashSet::new();
        for _ in 0..100 {
            let mut new = procs::descendants();
            new.retain(|member| stopped.insert(member.pid));
            new.iter().for_each(|member| member.signal(Signal::SIGSTOP));
            if new.is_empty() {
                return;
            }
        }
    }

    /// Measures the tree, and stands in for the controllers that the cgroup lacks.
    pub fn sample(&mut self) -> Sample {
        let Controllers { memory, pids, .. } = self.enforced;
        let members = if memory && pids { Vec::new() } else { procs::descendants() };
        let living: Duration = members.iter().map(|member| member.cpu).sum();
        let cpu = self.cgroup.as_ref().and_then(Cgroup::cpu).unwrap_or(reaped().0 + living);
        self.sampled_cpu = self.sampled_cpu.max(cpu);
        let threads: u64 = members.iter().map(|member| member.threads).sum();
        let over_limit = if !memory && self.sample_memory(&members) > self.caps.memory {
            Some(Ending::OutOfMemory)
        } else if !pids && threads > self.caps.processes {
            Some(Ending::ProcessLimit)
        } else {
            self.limit_hit()
        };
        Sample { cpu, over_limit }
    }

    fn sample_memory(&mut self, members: &[Member]) -> u64 {
        let mut used = members.iter().map(Member::memory_at_most).sum();
        if used > self.caps.memory {
            used = members.iter().map(Member::memory).sum();
        }
        self.sampled_peak = self.sampled_peak.max(used);
        used
    }

    /// The limit that the kernel has had to enforce.
    pub fn limit_hit(&self) -> Option<Ending> {
        let cgroup = self.cgroup.as_ref()?;
        if self.enforced.memory && cgroup.ran_out_of_memory() {
            return Some(Ending::OutOfMemory);
        }
        (self.enforced.pids && cgroup.ran_out_of_processes()).then_some(Ending::ProcessLimit)
    }

    /// CPU time and peak memory, once all has ended.
    pub fn totals(&self) -> (Duration, u64) {
        let (cpu, largest) = reaped();
        let cgroup = self.cgroup.as_ref();
        let peak = cgroup.and_then(Cgroup::peak_memory).unwrap_or(largest.max(self.sampled_peak));
        (cgroup.and_then(Cgroup::cpu).unwrap_or(cpu.max(self.sampled_cpu)), peak)
    }

    pub fn remove(&self) {
        let Some(cgroup) = &self.cgroup else { return };
        // The kernel may count a process for a moment after it was reaped.
        for _ in 0..200 {
            if cgroup.remove() {
                return;
            }
            cgroup.kill();
            std::thread::sleep(Duration::from_millis(5));
        }
    }
}

/// Gives the shim a leaf of its scope and the job another, out of which no limit hits the shim.
fn divide_scope() -> io::Result<Cgroup> {
    let scope = Cgroup::own().ok_or(io::ErrorKind::NotFound)?;
    let shim = scope.child("shim");
    shim.create()?;
    shim.enter()?;
    scope.delegate()?;
    Ok(scope.child("job"))
}

/// The CPU time of all processes that were reaped, and the memory of the largest.
fn reaped() -> (Duration, u64) {
    let Ok(usage) = getrusage(UsageWho::RUSAGE_CHILDREN) else { return Default::default() };
    let micros = (usage.user_time() + usage.system_time()).num_microseconds();
    (Duration::from_micros(micros.unsigned_abs()), (usage.max_rss() as u64) << 10)
}
