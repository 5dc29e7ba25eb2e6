//! One command under the shim: when it may start, its port, and the note that lets the next daemon
//! end it.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::net::{Ipv4Addr, TcpListener};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::{fs, io};

use futures_util::future::{Either, try_join_all};
use proto::{Error, Result};
use tokio::sync::RwLock;
use tokio_util::sync::CancellationToken;

use super::Stop;
use crate::config::Settings;
use crate::disk;
use crate::supervise::{Job, Outcome, Supervisor};

/// Below the ports that Linux gives to outgoing connections.
const FIRST_PORT: u64 = 20_000;
/// A slot has this many ports in a row, for a check that needs `PORT + 1`.
const PORTS_OF_A_SLOT: u64 = 8;
const BLOCK: u64 = 1024;
const BLOCKS: u64 = 12;

pub struct Launcher {
    pub supervisor: Supervisor,
    /// Holds a link to the directory of each command that may be running.
    live: PathBuf,
    /// Shared by checks, but for one that runs alone.
    floor: RwLock<()>,
    started: AtomicU64,
    ended: AtomicU64,
}

pub struct Launched {
    pub outcome: Outcome,
    /// Another command ran at some time during this one.
    pub crowded: bool,
}

impl Launcher {
    pub fn new(supervisor: Supervisor, live: PathBuf) -> Self {
        Self { supervisor, live, floor: RwLock::new(()), started: 0.into(), ended: 0.into() }
    }

    pub async fn run(
        &self,
        dir: &Path,
        job: Job,
        settings: &Settings,
        alone: bool,
        cancel: &CancellationToken,
    ) -> Result<Launched, Stop> {
        let entry = async {
            match alone {
                true => Either::Left(self.floor.write().await),
                false => Either::Right(self.floor.read().await),
            }
        };
        let _floor = cancel.run_until_cancelled(entry).await.ok_or(Stop::Cancelled)?;
        let ended_before = self.ended.load(SeqCst);
        let number = self.started.fetch_add(1, SeqCst);
        let outcome = self.supervise(dir, job, settings, cancel).await;
        let crowded = number != ended_before || self.started.load(SeqCst) != number + 1;
        self.ended.fetch_add(1, SeqCst);
        Ok(Launched { outcome: outcome?.ok_or(Stop::Cancelled)?, crowded })
    }

    /// `None` if it was cancelled. Either way its processes are gone.
    async fn supervise(
        &self,
        dir: &Path,
        job: Job,
        settings: &Settings,
        cancel: &CancellationToken,
    ) -> Result<Option<Outcome>> {
        let note = self.live.join(uuid::Uuid::new_v4().to_string());
        let (link, target, live) = (note.clone(), dir.to_owned(), self.live.clone());
        disk::blocking(move || {
            remove_folder(&target)?;
            fs::create_dir_all(&live).map_err(Error::at(&live))?;
            std::os::unix::fs::symlink(&target, &link).map_err(Error::at(&link))
        })
        .await?;
        let outcome = match self.supervisor.start(dir, job, settings).await {
            Ok(process) => Ok(cancel.run_until_cancelled(process.wait()).await),
            Err(error) => Err(error),
        };
        if matches!(outcome, Ok(Some(_))) {
            tokio::fs::remove_file(&note).await.map_err(Error::at(&note))?;
        } else {
            self.end(note).await?;
        }
        outcome
    }

    pub async fn sweep(&self) -> Result<()> {
        let live = self.live.clone();
        let notes = disk::blocking(move || {
            let entries = fs::read_dir(live).into_iter().flatten().flatten();
            Ok(entries.map(|entry| entry.path()).collect::<Vec<_>>())
        });
        try_join_all(notes.await?.into_iter().map(|note| self.end(note))).await.map(drop)
    }

    async fn end(&self, note: PathBuf) -> Result<()> {
        let dir = tokio::fs::read_link(&note).await.map_err(Error::at(&note))?;
        if let Some(process) = self.supervisor.adopt(&dir).await? {
            // It may have ended by itself just now; if not, its own deadline will end it.
            if let Err(error) = process.stop().await {
                tracing::debug!(%error, dir = %dir.display(), "a check did not take the stop");
            }
            process.wait().await;
        }
        tokio::fs::remove_file(&note).await.map_err(Error::at(&note))
    }

    /// A port that no other slot gets and that nothing listens on: a test tool would take a server
    /// that it finds there for the candidate's. Projects start from different ports.
    pub fn port(&self, slot: u32) -> u16 {
        let mut project = DefaultHasher::new();
        self.live.hash(&mut project);
        let start = project.finish() % (BLOCK * BLOCKS) + u64::from(slot) * PORTS_OF_A_SLOT;
        let port = |block| (FIRST_PORT + (start + block * BLOCK) % (BLOCK * BLOCKS)) as u16;
        let is_free = |port: &u16| TcpListener::bind((Ipv4Addr::LOCALHOST, *port)).is_ok();
        (0..BLOCKS).map(port).find(is_free).unwrap_or(port(0))
    }
}

pub fn remove_folder(path: &Path) -> Result<()> {
    match fs::remove_dir_all(path) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(()),
        other => other.map_err(Error::at(path)),
    }
}
