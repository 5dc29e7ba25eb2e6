//! Watching and typing into a job's terminal.
//!
//! A viewer gets the recent output from the log, then the screen as the shim's model has it, then
//! the log from that very byte on. The shim queues nothing for it, so a slow viewer costs the job
//! nothing; one that falls behind the log's tail gets the screen anew.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use proto::{Error, Result, t};
use regex::bytes::Regex;

use super::link::{LONGEST_REQUEST, Link, tag};
use super::log::{self, Follower, Stream};
use crate::disk;

/// How much earlier output a viewer gets, at least.
pub const REPLAY: u64 = 1 << 20;

/// Sequences that a terminal answers or acts on beyond drawing. In a replay the answers would
/// reach the job as keys that nobody typed.
static NOT_FOR_REPLAY: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let strings = r"\x1b[\]P_^X][^\x07\x1b]*(?:\x07|\x1b\\)?";
    let queries = r"\x1b\[[0-?]*(?:[cntx]|\$[puw]|\*y)|\x1b\[\?[0-9;]*[umS]|\x1b\[>[0-9;]*q|\x1bZ";
    // Focus and size reports, which a terminal may send as soon as they are switched on.
    let reports = r"\x1b\[\?(?:1004|2031|2048)h";
    Regex::new(&format!(r"(?-u){strings}|{queries}|{reports}|[\x05\x07]")).ok()
});

/// One viewer's two halves, which can be used at the same time.
#[derive(Debug)]
pub struct Attachment {
    pub output: Output,
    pub input: Input,
}

/// Attaches to the job in `dir`. If it has ended, there is only the replay.
pub async fn attach(dir: impl AsRef<Path>) -> Result<Attachment> {
    let dir = dir.as_ref().to_owned();
    let screen = Screen::of(&dir).await?;
    let (log_dir, drawn_to) = (dir.clone(), screen.as_ref().map(|screen| screen.offset));
    let (mut replay, offset) = disk::blocking(move || {
        let end = drawn_to.unwrap_or_else(|| log::length(&log_dir, Stream::Stdout));
        Ok((history(&log_dir, end), end))
    })
    .await?;
    replay.extend(screen.into_iter().flat_map(|screen| screen.drawing));
    let link = Link::open(&dir).await.map_err(Error::at(&dir))?;
    let follower = Follower::new(&dir, Stream::Stdout, offset);
    let output = Output { dir, replay, follower, offset, behind: false };
    Ok(Attachment { output, input: Input { link } })
}

struct Screen {
    /// How much of the log it has taken in.
    offset: u64,
    drawing: Vec<u8>,
}

impl Screen {
    /// `None` if the job has ended.
    async fn of(dir: &Path) -> Result<Option<Self>> {
        let Some(reply) = Link::ask(dir, tag::SCREEN).await? else { return Ok(None) };
        let (offset, drawing) = (reply.split_first_chunk())
            .ok_or_else(|| Error::refused(t!("supervise-no-terminal")))?;
        Ok(Some(Self { offset: u64::from_be_bytes(*offset), drawing: drawing.to_vec() }))
    }
}

/// The output before `end`, fit to be shown again.
fn history(dir: &Path, end: u64) -> Vec<u8> {
    /// Room to find the start of a line in, so as not to begin within a sequence.
    const SLACK: u64 = 4096;
    let start = end.saturating_sub(REPLAY + SLACK);
    let (mut bytes, mut offset) = (Vec::new(), start);
    while offset < end
        && let Some(chunk) = log::read_at(dir, Stream::Stdout, offset, (end - offset) as usize)
    {
        offset = chunk.end();
        bytes.extend(chunk.bytes.iter().take(end.saturating_sub(chunk.offset) as usize));
    }
    if start > 0 {
        let newline = bytes.iter().take(SLACK as usize).position(|byte| *byte == b'\n');
        bytes.drain(..newline.map_or(0, |at| at + 1));
    }
    only_drawing(&bytes)
}

fn only_drawing(bytes: &[u8]) -> Vec<u8> {
    let without = |pattern: &Regex| pattern.replace_all(bytes, &b""[..]).into_owned();
    NOT_FOR_REPLAY.as_ref().map(without).unwrap_or_default()
}

#[derive(Debug)]
pub struct Output {
    dir: PathBuf,
    /// Still to be given out, before anything of the follower's.
    replay: Vec<u8>,
    follower: Follower,
    offset: u64,
    behind: bool,
}

impl Output {
    const CHUNK: usize = 64 << 10;

    /// Up to 64 KiB for the viewer's terminal; `None` when the job has ended. Safe to cancel.
    pub async fn next(&mut self) -> Option<Vec<u8>> {
        loop {
            if self.behind {
                self.catch_up().await;
            }
            if !self.replay.is_empty() {
                let rest = self.replay.split_off(self.replay.len().min(Self::CHUNK));
                return Some(std::mem::replace(&mut self.replay, rest));
            }
            let chunk = self.follower.next().await?;
            self.behind = chunk.offset > self.offset;
            self.offset = chunk.end();
            self.replay = chunk.bytes;
        }
    }

    async fn catch_up(&mut self) {
        if let Ok(Some(Screen { offset, drawing })) = Screen::of(&self.dir).await {
            self.follower = Follower::new(&self.dir, Stream::Stdout, offset);
            (self.offset, self.replay) = (offset, drawing);
        }
        self.behind = false;
    }
}

#[derive(Debug)]
pub struct Input {
    link: Option<Link>,
}

impl Input {
    pub async fn keys(&mut self, keys: &[u8]) -> Result<()> {
        for part in keys.chunks(LONGEST_REQUEST) {
            self.send(tag::KEYS, part).await?;
        }
        Ok(())
    }

    /// The viewer that resized last sets the size for all.
    pub async fn resize(&mut self, rows: u16, columns: u16) -> Result<()> {
        self.send(tag::RESIZE, [rows.to_be_bytes(), columns.to_be_bytes()].as_flattened()).await
    }

    async fn send(&mut self, tag: u8, payload: &[u8]) -> Result<()> {
        let ended = || Error::refused(t!("supervise-ended"));
        self.link.as_mut().ok_or_else(ended)?.send(tag, payload).await.map_err(|_| ended())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_replay_draws_but_asks_nothing() {
        let asking = "\x1b[c\x1b[>0c\x1b[6n\x1b[?u\x1b[>q\x1b[?2026$p\x1b[18t\x1b]11;?\x07\
            \x1b]52;c;aGk=\x1b\\\x1bP+q544e\x1b\\\x07\x1b[?1004h";
        let drawing = "\x1b[1;31mč\x1b[0m\x1b[2J\x1b[3;4H\x1b[u\x1b[?25l\x1b[2 q\r\n";
        let replayed = only_drawing(format!("{asking}{drawing}{asking}").as_bytes());
        assert_eq!(String::from_utf8_lossy(&replayed), drawing);
    }
}
