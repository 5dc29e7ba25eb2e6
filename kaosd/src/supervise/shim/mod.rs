//! The shim: one small process for each job, which needs no daemon.
//!
//! It is a subreaper, so every orphan of the job becomes its child, and "no child left" means that
//! the whole tree is gone. It has one thread, which sleeps in `poll` on the job's output, on
//! signals, on its socket and on the next deadline.
//!
//! The daemon gives it the bound socket as standard input and the plan as standard output, and
//! reads its standard error until the start is on record.

mod callers;
mod child;
mod console;
mod deadlines;
mod pulse;
mod screen;
mod tree;
mod watch;

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::fd::{AsFd, RawFd};
use std::os::unix::net::UnixListener;
use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;

use nix::sys::prctl;
use nix::sys::signal::{SigSet, Signal};
use nix::sys::signalfd::{SfdFlags, SignalFd};
use nix::unistd;

use self::callers::Callers;
use self::console::Console;
use self::tree::Tree;
use self::watch::Watch;
use super::plan::{OutcomeFile, Plan, Started};
use super::{Ending, Outcome, link, scope};

/// Runs the job whose directory is `dir`. Call it before any thread exists.
pub fn main(dir: &Path) -> ExitCode {
    match supervise(dir) {
        Ok(()) => ExitCode::SUCCESS,
        Err(cause) => {
            _ = writeln!(io::stderr(), "{}: {cause}", dir.display());
            ExitCode::FAILURE
        }
    }
}

fn supervise(dir: &Path) -> io::Result<()> {
    close_inherited()?;
    let listener = UnixListener::from(io::stdin().as_fd().try_clone_to_owned()?);
    // Fails at once for a person who ran this by hand.
    listener.local_addr()?;
    let (plan, input) = Plan::unseal(io::stdout().as_fd().try_clone_to_owned()?.into())?;
    let signals = detach()?;
    let mut callers = Callers::new(listener)?;

    let mut tree = Tree::new(&plan)?;
    let outcome_file = OutcomeFile::reserve(dir)?;
    Started { shim: std::process::id(), mark: plan.mark, cgroup: tree.cgroup_path() }.write(dir)?;
    release_standard_streams()?;

    let started = Console::open(dir, &plan, input).and_then(|(console, streams)| {
        tree.start(&plan, streams)?;
        Ok(console)
    });
    let outcome = match started {
        Ok(console) => Watch::new(dir, &plan, &mut tree, console, &mut callers, signals).run(),
        Err(cause) => Outcome::unmeasured(Ending::NotStarted(cause.to_string()), Duration::ZERO),
    };
    tree.remove();
    outcome_file.write(dir, &outcome)?;
    fs::remove_file(dir.join(link::SOCKET))
}

/// Whatever the daemon's own parent leaked, such as a lock or a pipe, must not live on in a job.
fn close_inherited() -> io::Result<()> {
    let entries = fs::read_dir("/proc/self/fd")?.flatten();
    let open: Vec<RawFd> =
        entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect();
    open.into_iter().filter(|number| *number > 2).for_each(|number| _ = unistd::close(number));
    Ok(())
}

/// Leaves the daemon's terminal and process group, and takes signals as events from here on.
fn detach() -> io::Result<SignalFd> {
    _ = unistd::setsid();
    prctl::set_name(c"kaos-shim")?;
    prctl::set_child_subreaper(true)?;
    // Blocked, they do nothing: a hang-up must not end the job, nor a write to a closed socket.
    SigSet::all().thread_block()?;
    child::forget_signal_handling();
    let heard = [Signal::SIGCHLD, Signal::SIGINT, Signal::SIGTERM, scope::STOP_SIGNAL];
    let flags = SfdFlags::SFD_CLOEXEC | SfdFlags::SFD_NONBLOCK;
    Ok(SignalFd::with_flags(&heard.into_iter().collect(), flags)?)
}

fn release_standard_streams() -> io::Result<()> {
    let null = File::options().read(true).write(true).open("/dev/null")?;
    unistd::dup2_stdin(&null)?;
    unistd::dup2_stdout(&null)?;
    Ok(unistd::dup2_stderr(&null)?)
}
