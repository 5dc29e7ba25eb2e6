//! The daemon's handle on a job. It is only a path, so any daemon can make one.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use nix::sys::signal::Signal;
use proto::{Error, Result, t};
use tokio::task::spawn_blocking;

use super::cgroup::Cgroup;
use super::link::{self, Link, tag};
use super::plan::{OutcomeFile, Started};
use super::{Ending, Outcome, procs};

/// After a fault of the host, such as running out of descriptors.
pub(super) const RETRY: Duration = Duration::from_millis(200);

#[derive(Debug, Clone)]
pub struct Process {
    dir: PathBuf,
}

impl Process {
    pub fn at(dir: impl Into<PathBuf>) -> Self {
        Self { dir: dir.into() }
    }

    pub fn dir(&self) -> &Path {
        &self.dir
    }

    /// Returns when nothing of the job is left. Safe to cancel, and to repeat.
    pub async fn wait(&self) -> Outcome {
        loop {
            match self.wait_for_hang_up().await {
                Ok(Some(outcome)) => return outcome,
                Ok(None) => {}
                Err(cause) => {
                    tracing::debug!(dir = %self.dir.display(), "cannot reach a shim: {cause}");
                    tokio::time::sleep(RETRY).await;
                }
            }
        }
    }

    async fn wait_for_hang_up(&self) -> io::Result<Option<Outcome>> {
        let Some(mut link) = Link::open(&self.dir).await? else {
            let dir = self.dir.clone();
            return spawn_blocking(move || collect(&dir)).await?.map(Some);
        };
        link.receive().await;
        Ok(None)
    }

    /// Asks the job to end, and returns at once. One that has ended already is no error.
    pub async fn stop(&self) -> Result<()> {
        Link::ask(&self.dir, tag::STOP).await.map(drop)
    }

    /// Halts every process of the job, and its deadlines.
    pub async fn freeze(&self) -> Result<()> {
        self.set_frozen(tag::FREEZE, true).await
    }

    pub async fn thaw(&self) -> Result<()> {
        self.set_frozen(tag::THAW, false).await
    }

    async fn set_frozen(&self, request: u8, frozen: bool) -> Result<()> {
        match Link::ask(&self.dir, request).await? {
            Some(reply) if reply == [u8::from(frozen)] => Ok(()),
            _ => Err(Error::refused(t!("supervise-ended"))),
        }
    }

    pub async fn is_frozen(&self) -> Result<bool> {
        Ok(Link::ask(&self.dir, tag::PING).await?.is_some_and(|reply| reply == [1]))
    }

    pub async fn is_alive(&self) -> Result<bool> {
        Ok(Link::ask(&self.dir, tag::PING).await?.is_some())
    }
}

/// The outcome of a job whose shim is gone.
fn collect(dir: &Path) -> io::Result<Outcome> {
    if let Some(outcome) = OutcomeFile::read(dir)? {
        return Ok(outcome);
    }
    if let Some(started) = Started::read(dir)? {
        sweep(&started);
    }
    OutcomeFile::release(dir);
    _ = fs::remove_file(dir.join(link::SOCKET));
    let duration = Started::last_seen_after(dir).unwrap_or_default();
    Ok(Outcome::unmeasured(Ending::Lost, duration))
}

/// Kills what a dead shim left. It goes by the mark and never by a stored pid, which another
/// process may have by now.
fn sweep(started: &Started) {
    let cgroup = started.cgroup.clone().map(Cgroup::at);
    let begun = Instant::now();
    loop {
        cgroup.iter().for_each(Cgroup::kill);
        let left = procs::marked(started.mark);
        left.iter().for_each(|member| member.signal(Signal::SIGKILL));
        let gone = left.is_empty() && cgroup.as_ref().is_none_or(Cgroup::remove);
        if gone || begun.elapsed() > procs::PATIENCE {
            return;
        }
        std::thread::sleep(procs::pause_after(begun.elapsed()));
    }
}
