//! Starting the job's first process.
//!
//! It is born in its cgroup. Moving it there afterwards would wait for a lock of the whole kernel,
//! for up to tens of milliseconds, and the standard library has no way to ask for such a birth.
#![allow(unsafe_code)]

use std::convert::Infallible;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use nix::errno::Errno;
use nix::libc;
use nix::sys::prctl;
use nix::sys::signal::{self, SigHandler, SigSet, Signal};
use nix::unistd::{self, ForkResult, Pid};

use crate::supervise::cgroup::Cgroup;
use crate::supervise::environment;
use crate::supervise::plan::Plan;

/// Standard input, output and error.
pub type Streams = [OwnedFd; 3];

/// A daemon started in the background ignores SIGINT, and jobs would inherit that.
pub fn forget_signal_handling() {
    for signal in Signal::iterator() {
        // SAFETY: the default disposition runs no code of ours.
        _ = unsafe { signal::signal(signal, SigHandler::SigDfl) };
    }
}

pub fn spawn(plan: &Plan, streams: Streams, cgroup: Option<&Cgroup>) -> io::Result<Pid> {
    let mut command = command(plan, streams)?;
    let (mut complaints, mut complain) = io::pipe()?;
    let shim = unistd::getpid();
    let (fork, to_enter) = match cgroup.map(fork_into) {
        Some(Ok(fork)) => (fork, None),
        // Container runtimes often forbid clone3.
        // SAFETY: the shim has one thread, so the child may do all that the parent may.
        _ => (unsafe { unistd::fork() }?, cgroup),
    };
    let ForkResult::Parent { child } = fork else {
        let Err(cause) = become_job(plan, &mut command, to_enter, shim);
        _ = write!(complain, "{}: {cause}", command.get_program().display());
        // SAFETY: it only ends the process, and runs none of the parent's exit handlers.
        unsafe { libc::_exit(127) }
    };
    drop((command, complain));
    let mut complaint = String::new();
    _ = complaints.read_to_string(&mut complaint);
    if complaint.is_empty() {
        return Ok(child);
    }
    _ = nix::sys::wait::waitpid(child, None);
    Err(io::Error::other(complaint))
}

fn command(plan: &Plan, [stdin, stdout, stderr]: Streams) -> io::Result<Command> {
    let slot = Path::new(&plan.slot);
    let name = plan.argv.first().map_or("", String::as_str);
    let missing = |what: &str| io::Error::other(format!("{what}: {}", Errno::ENOENT.desc()));
    if !slot.is_dir() {
        return Err(missing(&slot.to_string_lossy()));
    }
    // Looked up here, so that a missing program reads the same with and without the sandbox.
    if !name.contains('/') && environment::find_program(name, &plan.env, slot).is_none() {
        return Err(missing(name));
    }
    let mut words = plan.wrapper.iter().cloned().chain(plan.argv.iter().map(Into::into));
    let mut command = Command::new(words.next().unwrap_or_default());
    command.args(words).env_clear().envs(&plan.env).current_dir(slot);
    command.stdin(stdin).stdout(stdout).stderr(stderr);
    if plan.terminal && !plan.is_sandboxed() {
        let take_terminal = || Ok(rustix::process::ioctl_tiocsctty(io::stdin())?);
        // SAFETY: `exec` runs this in a process with one thread.
        unsafe { command.pre_exec(take_terminal) };
    }
    Ok(command)
}

fn become_job(
    plan: &Plan,
    command: &mut Command,
    to_enter: Option<&Cgroup>,
    shim: Pid,
) -> io::Result<Infallible> {
    // It fails only under a hard limit, which leaves the cgroup and the shim to hold the job.
    _ = plan.mark.put_on();
    to_enter.map_or(Ok(()), Cgroup::enter)?;
    unistd::setsid()?;
    prctl::set_pdeathsig(Signal::SIGKILL)?;
    if unistd::getppid() != shim {
        return Err(Errno::ESRCH.into());
    }
    // When the host runs out of memory, a job should go before the user's own programs.
    _ = fs::write("/proc/self/oom_score_adj", "500");
    SigSet::empty().thread_set_mask()?;
    Err(command.exec())
}

fn fork_into(cgroup: &Cgroup) -> io::Result<ForkResult> {
    /// The kernel's `struct clone_args`.
    #[repr(C)]
    #[derive(Default)]
    struct CloneArguments {
        flags: u64,
        unused_pointers: [u64; 3],
        exit_signal: u64,
        unused_stack_and_ids: [u64; 5],
        cgroup: u64,
    }
    const CLONE_INTO_CGROUP: u64 = 1 << 33;

    let folder = File::open(cgroup.path())?;
    let arguments = CloneArguments {
        flags: CLONE_INTO_CGROUP,
        exit_signal: Signal::SIGCHLD as u64,
        cgroup: folder.as_raw_fd() as u64,
        ..CloneArguments::default()
    };
    // SAFETY: with no flag that shares anything this is a fork, in a process with one thread. The
    // kernel only reads the structure, whose size it is told.
    let pid =
        unsafe { libc::syscall(libc::SYS_clone3, &raw const arguments, size_of_val(&arguments)) };
    Ok(match Errno::result(pid)? {
        0 => ForkResult::Child,
        child => ForkResult::Parent { child: Pid::from_raw(child as i32) },
    })
}
