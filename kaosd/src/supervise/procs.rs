//! Finding a job's processes in `/proc`, and signalling them without hitting a reused pid.

use std::collections::HashMap;
use std::fmt;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::time::Duration;

use nix::sys::resource::{Resource, getrlimit, setrlimit};
use nix::sys::signal::Signal;
use procfs::FromRead;
use procfs::process::{LimitValue, Limits, Process, Stat, StatM};
use rustix::process::{
    Pid, PidfdFlags, getpgrp, kill_process, kill_process_group, pidfd_open, pidfd_send_signal,
};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

/// How long to go on killing what does not die: a process stuck in the kernel, or another user's.
pub const PATIENCE: Duration = Duration::from_mins(1);

/// The pause between two rounds of killing, after `elapsed` of them.
pub fn pause_after(elapsed: Duration) -> Duration {
    (elapsed / 4).clamp(Duration::from_millis(2), Duration::from_secs(1))
}

/// A number that every process of one job carries: the project in its upper half, chance in its
/// lower.
///
/// It is kept in the soft limit on file locks, which Linux stores and inherits but does not
/// enforce. Unlike a variable, a session or a parent, that survives `env -i`, `setsid` and the
/// shim's death.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mark(u64);

impl Mark {
    pub fn new(state_dir: &Path) -> Self {
        Self(Self::project(state_dir) << 32 | u64::from(uuid::Uuid::new_v4().as_fields().0))
    }

    /// Never a small number, which could be a real limit, nor one that is negative if signed.
    fn project(state_dir: &Path) -> u64 {
        let hash = Sha256::digest(state_dir.as_os_str().as_bytes());
        hash.iter().take(4).fold(0, |sum, byte| sum << 8 | u64::from(*byte)) >> 2 | 1 << 30
    }

    pub fn is_from(self, state_dir: &Path) -> bool {
        self.0 >> 32 == Self::project(state_dir)
    }

    pub fn of_process(pid: i32) -> Option<Self> {
        match Limits::from_file(format!("/proc/{pid}/limits")).ok()?.max_file_locks.soft_limit {
            LimitValue::Value(value) => Some(Self(value)),
            LimitValue::Unlimited => None,
        }
    }

    /// Marks this process and all that it starts.
    pub fn put_on(self) -> nix::Result<()> {
        let (_, hard) = getrlimit(Resource::RLIMIT_LOCKS)?;
        setrlimit(Resource::RLIMIT_LOCKS, self.0 as _, hard)
    }
}

impl fmt::Display for Mark {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{:x}", self.0)
    }
}

/// A process as it was when `/proc` was read.
#[derive(Debug, Clone, Copy)]
pub struct Member {
    pub pid: i32,
    parent: i32,
    group: i32,
    born: u64,
    dead: bool,
    pub threads: u64,
    /// With that of the children that it has waited for.
    pub cpu: Duration,
}

impl Member {
    fn read(pid: i32) -> Option<Self> {
        let stat = Stat::from_file(format!("/proc/{pid}/stat")).ok()?;
        let ticks = (stat.utime + stat.stime).saturating_add_signed(stat.cutime + stat.cstime);
        Some(Self {
            pid,
            parent: stat.ppid,
            group: stat.pgrp,
            born: stat.starttime,
            // A process whose first thread has ended looks like a zombie too.
            dead: matches!(stat.state, 'Z' | 'X') && stat.num_threads <= 1,
            threads: stat.num_threads.unsigned_abs(),
            cpu: Duration::from_millis(ticks * 1000 / procfs::ticks_per_second().max(1)),
        })
    }

    pub fn signal(&self, signal: Signal) {
        let number = rustix::process::Signal::from_named_raw(signal as i32);
        let (Some(pid), Some(signal)) = (Pid::from_raw(self.pid), number) else { return };
        // The descriptor pins one process, and the time of birth proves it to be the same.
        let pinned = pidfd_open(pid, PidfdFlags::empty());
        if Self::read(self.pid).is_some_and(|now| now.born == self.born) {
            _ = match pinned {
                Ok(pinned) => pidfd_send_signal(pinned, signal),
                Err(_) => kill_process(pid, signal),
            };
        }
    }

    /// Kills its process group too, which no fork can outrun as it can a look at `/proc`. A job
    /// starts a session, so every group in it is the job's.
    pub fn kill(&self) {
        let group = Pid::from_raw(self.group).filter(|group| *group != getpgrp());
        if Self::read(self.pid).is_some_and(|now| (now.born, now.group) == (self.born, self.group))
        {
            _ = group.map(|group| kill_process_group(group, rustix::process::Signal::KILL));
        }
        self.signal(Signal::SIGKILL);
    }

    /// Memory that no file backs. Cheap, but counts pages shared since a fork once for each owner.
    pub fn memory_at_most(&self) -> u64 {
        let pages = StatM::from_file(format!("/proc/{}/statm", self.pid));
        pages.map_or(0, |pages| pages.resident.saturating_sub(pages.shared)) * procfs::page_size()
    }

    /// Its fair share of that memory.
    pub fn memory(&self) -> u64 {
        let share = || {
            let summary = Process::new(self.pid).ok()?.smaps_rollup().ok()?.memory_map_rollup;
            summary.iter().next()?.extension.map.get("Pss_Anon").copied()
        };
        share().unwrap_or_else(|| self.memory_at_most())
    }
}

/// All that this process has started, parents first.
pub fn descendants() -> Vec<Member> {
    let own = nix::unistd::getpid().as_raw();
    families(|member| member.parent == own)
}

/// The living processes that carry `mark`, and their descendants.
pub fn marked(mark: Mark) -> Vec<Member> {
    let mut found = families(|member| Mark::of_process(member.pid) == Some(mark));
    found.retain(|member| !member.dead);
    found
}

fn families(is_root: impl Fn(&Member) -> bool) -> Vec<Member> {
    let entries = std::fs::read_dir("/proc").into_iter().flatten().flatten();
    let pids = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    let mut found = Vec::new();
    let mut children = HashMap::<i32, Vec<Member>>::new();
    for member in pids.filter_map(Member::read) {
        if is_root(&member) {
            found.push(member);
        } else {
            children.entry(member.parent).or_default().push(member);
        }
    }
    let mut visited = 0;
    while let Some(parent) = found.get(visited) {
        found.extend(children.remove(&parent.pid).unwrap_or_default());
        visited += 1;
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mark_names_its_project_and_one_job() {
        let (here, there) = (Path::new("/state/a"), Path::new("/state/b"));
        let mark = Mark::new(here);
        assert!(mark.is_from(here) && !mark.is_from(there));
        assert_ne!(mark, Mark::new(here));
    }

    #[test]
    fn a_process_born_at_another_time_is_not_signalled() {
        use std::os::unix::process::ExitStatusExt;
        let mut child = std::process::Command::new("sleep").arg("60").spawn().unwrap();
        let member = Member::read(child.id().cast_signed()).unwrap();
        Member { born: member.born - 1, ..member }.signal(Signal::SIGKILL);
        member.signal(Signal::SIGTERM);
        assert_eq!(child.wait().unwrap().signal(), Some(Signal::SIGTERM as i32));
    }
}
