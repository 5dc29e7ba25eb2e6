//! What agents print: a task's turns as one stream of items, and the terminal of a live one.
//!
//! All of it is read from the turns' files as a reader asks for it, so a slow one costs nothing.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::pin::pin;
use std::sync::Arc;

use proto::{Bytes, Error, LogItem, LogPosition, LogStream, Result, t};

use super::Handle;
use super::requests::stopping;
use crate::agents::Transcript;
use crate::config::AgentKind;
use crate::disk;
use crate::runs::{Run, TurnRecord};
use crate::schedule::{AgentStep, World};
use crate::supervise::log::{self, Chunk, Follower, Stream};
use crate::supervise::terminal::{self, Attachment};
use crate::tasks::TaskKey;

const CHUNK: usize = 64 << 10;
const PAGE: usize = 1 << 20;

#[derive(Debug, Clone, Default)]
pub struct LogQuery {
    /// Only this turn.
    pub turn: Option<u32>,
    pub from: Option<LogPosition>,
    /// The bytes, in place of a transcript.
    pub raw: bool,
}

impl Handle {
    /// About a megabyte of what is there now. The last item is `End` unless there is more.
    pub async fn logs(&self, task: &str, query: LogQuery) -> Result<Vec<LogItem>> {
        let mut logs = self.open_logs(task, query, false).await?;
        let (mut items, mut size) = (Vec::new(), 0);
        while size < PAGE {
            let Some(item) = logs.read().await? else {
                items.push(LogItem::End { error: None });
                break;
            };
            size += match &item {
                LogItem::Text { text, .. } => text.len(),
                LogItem::Bytes { data, .. } => data.0.len(),
                _ => 0,
            };
            items.push(item);
        }
        Ok(items)
    }

    /// What is there, and what comes until the task can go no further alone.
    pub async fn follow_logs(&self, task: &str, query: LogQuery) -> Result<Logs> {
        self.open_logs(task, query, true).await
    }

    async fn open_logs(&self, task: &str, query: LogQuery, follow: bool) -> Result<Logs> {
        let key = self.find(task).await?.1.key.clone();
        let (handle, task) = (self.clone(), task.to_owned());
        Ok(Logs { handle, task, key, query, follow, turn: None, finished: None, ended: false })
    }

    /// Refused unless the task's agent is in a terminal now.
    pub async fn terminal(&self, task: &str) -> Result<Attachment> {
        let (world, task) = self.find(task).await?;
        let run = world.shown_run(&task.key).filter(|_| has_agent(&world, &task.key));
        let place = run.and_then(|run| {
            let turn = run.turns.last().filter(|turn| turn.interactive)?;
            Some(self.services().records.turn_dir(&run.id, turn.number))
        });
        terminal::attach(place.ok_or_else(|| Error::refused(t!("supervise-no-terminal")))?).await
    }
}

fn has_agent(world: &World, task: &TaskKey) -> bool {
    let step = world.runs.get(task).map(|open| open.agent);
    matches!(step, Some(AgentStep::Running | AgentStep::Frozen))
}

/// One reader's way through the turns of a task's latest run.
pub struct Logs {
    handle: Handle,
    task: String,
    key: TaskKey,
    query: LogQuery,
    follow: bool,
    turn: Option<TurnLog>,
    /// The end of the last turn that was read through.
    finished: Option<LogPosition>,
    ended: bool,
}

impl Logs {
    /// `None` after the `End` item.
    pub async fn next(&mut self) -> Option<LogItem> {
        if self.ended {
            return None;
        }
        let item = self.read().await;
        self.ended = !matches!(item, Ok(Some(_)));
        Some(match item {
            Ok(item) => item.unwrap_or(LogItem::End { error: None }),
            Err(error) => LogItem::End { error: Some(error) },
        })
    }

    async fn read(&mut self) -> Result<Option<LogItem>> {
        loop {
            if let Some(turn) = &mut self.turn {
                if let Some(item) = turn.next().await? {
                    return Ok(Some(item));
                }
                self.finished = self.turn.take().map(|turn| turn.position);
            }
            if self.query.turn.is_some() && self.finished.is_some() {
                return Ok(None);
            }
            self.turn = self.await_turn().await?;
            if self.turn.is_none() {
                if self.finished.is_none() {
                    // Fails with the reason why there was nothing.
                    self.handle.turn(&self.task, self.query.turn).await?;
                }
                return Ok(None);
            }
        }
    }

    async fn await_turn(&self) -> Result<Option<TurnLog>> {
        let mut changes = self.handle.changes();
        let mut rest = pin!(self.handle.wait(Some(&self.task)));
        let mut more_may_come = self.follow;
        loop {
            let world = self.handle.snapshot();
            let run = self.handle.latest_run(&world, &self.key).await?;
            let is_live = has_agent(&world, &self.key);
            let turn = run.and_then(|run| self.turn_in(&run, is_live || !more_may_come));
            if turn.is_some() || !more_may_come {
                return Ok(turn);
            }
            tokio::select! {
                rested = &mut rest => more_may_come = rested.map(|_| false)?,
                change = changes.next() => change.ok_or_else(stopping)?,
            }
        }
    }

    /// The next turn to read. One without a result has no log to follow until it `has_begun`.
    fn turn_in(&self, run: &Arc<Run>, has_begun: bool) -> Option<TurnLog> {
        let of_this_run = |position: &&LogPosition| position.run == run.id.as_str();
        let from = self.query.from.as_ref().filter(of_this_run);
        let is_wanted = |turn: &&TurnRecord| {
            self.query.turn.is_none_or(|only| only == turn.number)
                && from.is_none_or(|from| from.turn <= turn.number)
                && self.finished.iter().filter(of_this_run).all(|end| end.turn < turn.number)
        };
        let turn = run.turns.iter().find(is_wanted)?;
        let dir = self.handle.services().records.turn_dir(&run.id, turn.number);
        let kind = turn.assignment.kind;
        let start =
            LogPosition { run: run.id.to_string(), turn: turn.number, stdout: 0, stderr: 0 };
        let resumed = from.filter(|from| from.turn == turn.number);
        let mut log = TurnLog::new(dir, kind, resumed.unwrap_or(&start).clone(), self.query.raw);
        log.follow = self.follow && turn.result.is_none();
        if resumed.is_none() {
            log.ready.push_back(LogItem::Turn { terminal: turn.interactive, position: start });
        }
        // These programs redraw the screen, so without its controls their output is noise.
        if turn.interactive && kind != AgentKind::Command && !self.query.raw {
            log.replace_with(resumed.is_none().then(|| t!("engine-log-is-a-screen") + "\n"));
        }
        (has_begun || turn.result.is_some()).then_some(log)
    }
}

/// Both streams of one turn: first what is there of each, then whatever comes as it comes.
struct TurnLog {
    dir: PathBuf,
    follow: bool,
    /// Where another reader would go on: before any event of which only a part has come.
    position: LogPosition,
    stdout: Source,
    stderr: Source,
    ready: VecDeque<LogItem>,
}

struct Source {
    offset: u64,
    /// `None` for raw output.
    transcript: Option<Transcript>,
    /// The transcript shows nothing of a line until it is whole.
    has_events: bool,
    state: Reading,
}

enum Reading {
    Stored,
    Live(Follower),
    Done,
}

impl Source {
    fn new(kind: AgentKind, offset: u64, raw: bool) -> Self {
        let transcript = (!raw).then(|| Transcript::new(kind));
        let has_events = !raw && kind != AgentKind::Command;
        Self { offset, transcript, has_events, state: Reading::Stored }
    }

    /// Never returns unless the stream is being followed.
    async fn live(&mut self) -> Option<Chunk> {
        match &mut self.state {
            Reading::Live(follower) => follower.next().await,
            _ => std::future::pending().await,
        }
    }
}

impl TurnLog {
    fn new(dir: PathBuf, kind: AgentKind, position: LogPosition, raw: bool) -> Self {
        let stdout = Source::new(kind, position.stdout, raw);
        let stderr = Source::new(AgentKind::Command, position.stderr, raw);
        Self { dir, follow: false, position, stdout, stderr, ready: VecDeque::new() }
    }

    fn replace_with(&mut self, text: Option<String>) {
        (self.stdout.state, self.stderr.state) = (Reading::Done, Reading::Done);
        let (stream, position) = (LogStream::Stdout, self.position.clone());
        self.ready.extend(text.map(|text| LogItem::Text { stream, text, position }));
    }

    async fn next(&mut self) -> Result<Option<LogItem>> {
        while self.ready.is_empty() {
            match (&self.stdout.state, &self.stderr.state) {
                (Reading::Stored, _) => self.read_stored(Stream::Stdout).await?,
                (_, Reading::Stored) => self.read_stored(Stream::Stderr).await?,
                (Reading::Done, Reading::Done) => break,
                _ => {
                    let (stream, chunk) = tokio::select! {
                        chunk = self.stdout.live() => (Stream::Stdout, chunk),
                        chunk = self.stderr.live() => (Stream::Stderr, chunk),
                    };
                    match chunk {
                        Some(chunk) => self.take_in(stream, chunk),
                        None => self.source(stream).state = Reading::Done,
                    }
                }
            }
        }
        Ok(self.ready.pop_front())
    }

    fn source(&mut self, stream: Stream) -> &mut Source {
        match stream {
            Stream::Stdout => &mut self.stdout,
            Stream::Stderr => &mut self.stderr,
        }
    }

    async fn read_stored(&mut self, stream: Stream) -> Result<()> {
        let (dir, offset) = (self.dir.clone(), self.source(stream).offset);
        match disk::blocking(move || Ok(log::read_at(dir, stream, offset, CHUNK))).await? {
            Some(mut chunk) => {
                // So that a page does not end within a character or a control sequence.
                if chunk.bytes.len() == CHUNK {
                    chunk.bytes.truncate(whole_lines(&chunk.bytes).unwrap_or(CHUNK));
                }
                self.take_in(stream, chunk);
            }
            None if self.follow => {
                self.source(stream).state = Reading::Live(Follower::new(&self.dir, stream, offset));
            }
            None => self.source(stream).state = Reading::Done,
        }
        Ok(())
    }

    fn take_in(&mut self, stream: Stream, chunk: Chunk) {
        let (source, reached, stream) = match stream {
            Stream::Stdout => (&mut self.stdout, &mut self.position.stdout, LogStream::Stdout),
            Stream::Stderr => (&mut self.stderr, &mut self.position.stderr, LogStream::Stderr),
        };
        let missed = chunk.offset.saturating_sub(source.offset);
        source.offset = chunk.end();
        if !source.has_events {
            *reached = chunk.end();
        } else if let Some(length) = whole_lines(&chunk.bytes) {
            *reached = chunk.offset + length as u64;
        }
        let position = self.position.clone();
        let Some(transcript) = &mut source.transcript else {
            self.ready.push_back(LogItem::Bytes { stream, data: Bytes(chunk.bytes), position });
            return;
        };
        let mut text = String::new();
        if missed > 0 {
            text = format!("{}{}\n", transcript.feed(b"\n"), log::gap_line(missed));
        }
        text += &transcript.feed(&chunk.bytes);
        if !text.is_empty() {
            self.ready.push_back(LogItem::Text { stream, text, position });
        }
    }
}

/// The length up to and with the last line end.
fn whole_lines(bytes: &[u8]) -> Option<usize> {
    bytes.iter().rposition(|byte| *byte == b'\n').map(|at| at + 1)
}
