//! Reading a log while it grows. The bytes come from the files and the shim only says when to
//! look, so a slow reader holds nothing up.

use std::path::{Path, PathBuf};

use super::{Chunk, Stream};
use crate::supervise::link::{Link, tag};
use crate::supervise::process::RETRY;

const CHUNK: usize = 64 << 10;

#[derive(Debug)]
pub struct Follower {
    dir: PathBuf,
    stream: Stream,
    offset: u64,
    shim: Shim,
}

#[derive(Debug)]
enum Shim {
    NotAsked,
    Following(Link),
    Gone,
}

impl Follower {
    pub fn new(dir: impl AsRef<Path>, stream: Stream, offset: u64) -> Self {
        Self { dir: dir.as_ref().to_owned(), stream, offset, shim: Shim::NotAsked }
    }

    /// The next bytes; `None` when the job has ended and all is read. Safe to cancel.
    pub async fn next(&mut self) -> Option<Chunk> {
        loop {
            let (dir, stream, offset) = (self.dir.clone(), self.stream, self.offset);
            let read =
                tokio::task::spawn_blocking(move || super::read_at(dir, stream, offset, CHUNK));
            if let Some(chunk) = read.await.ok()? {
                self.offset = chunk.end();
                return Some(chunk);
            }
            match &mut self.shim {
                Shim::Gone => return None,
                Shim::NotAsked => self.shim = subscribe(&self.dir).await,
                Shim::Following(link) => {
                    if link.receive().await.is_none() {
                        self.shim = Shim::NotAsked;
                    }
                }
            }
        }
    }
}

async fn subscribe(dir: &Path) -> Shim {
    match Link::open(dir).await {
        Ok(None) => return Shim::Gone,
        Ok(Some(mut link)) => {
            if link.send(tag::FOLLOW, &[]).await.is_ok() && link.receive().await.is_some() {
                return Shim::Following(link);
            }
            if matches!(Link::open(dir).await, Ok(None)) {
                return Shim::Gone;
            }
        }
        Err(_) => {}
    }
    // The shim has too many followers, or this process no descriptor to spare.
    tokio::time::sleep(RETRY).await;
    Shim::NotAsked
}
