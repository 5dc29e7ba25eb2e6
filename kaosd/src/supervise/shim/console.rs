//! The job's input and output: two pipes or one terminal, and the logs that they fill.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::os::fd::{AsFd, OwnedFd};
use std::path::Path;

use nix::poll::{PollFd, PollFlags};

use super::child::Streams;
use super::pulse::{Pulse, Sign};
use super::screen::Screen;
use crate::supervise::log::Stream;
use crate::supervise::log::writer::Writer;
use crate::supervise::plan::Plan;
use crate::supervise::terminal::REPLAY;

/// What a pipe holds by default.
const BUFFER: usize = 64 << 10;

struct Source {
    /// `None` after its end.
    reader: Option<File>,
    log: Writer,
}

impl Source {
    fn new(reader: OwnedFd, log: Writer) -> io::Result<Self> {
        rustix::io::ioctl_fionbio(&reader, true)?;
        Ok(Self { reader: Some(reader.into()), log })
    }

    /// Logs what has arrived, without waiting.
    fn read<'a>(&mut self, buffer: &'a mut [u8]) -> Option<&'a [u8]> {
        match self.reader.as_ref()?.read(buffer) {
            Ok(count @ 1..) => return buffer.get(..count).inspect(|bytes| self.log.append(bytes)),
            Err(cause) if cause.kind() == ErrorKind::WouldBlock => {}
            _ => self.reader = None,
        }
        None
    }
}

pub struct Console {
    stdout: Source,
    stderr: Source,
    pub screen: Option<Screen>,
    pulse: Pulse,
    buffer: Vec<u8>,
}

/// What one look at the job's output found.
#[derive(Default)]
pub struct News {
    pub any: bool,
    pub sign: Option<Sign>,
}

impl Console {
    /// With the job's ends of it.
    pub fn open(dir: &Path, plan: &Plan, input: File) -> io::Result<(Self, Streams)> {
        let log = |stream, cap| Writer::new(dir, stream, cap);
        let (stdout, stderr, screen, streams);
        if plan.terminal {
            let terminal = Screen::open()?;
            streams = [terminal.job_end()?, terminal.job_end()?, terminal.job_end()?];
            let reader = terminal.shim_end().try_clone_to_owned()?;
            stdout = Source::new(reader, log(Stream::Stdout, plan.caps.log.max(4 * REPLAY)))?;
            stderr = Source { reader: None, log: log(Stream::Stderr, plan.caps.log) };
            screen = Some(terminal);
        } else {
            let (out, err) = (io::pipe()?, io::pipe()?);
            streams = [input.into(), out.1.into(), err.1.into()];
            stdout = Source::new(out.0.into(), log(Stream::Stdout, plan.caps.log))?;
            stderr = Source::new(err.0.into(), log(Stream::Stderr, plan.caps.log))?;
            screen = None;
        }
        let (pulse, buffer) = (Pulse::default(), vec![0; BUFFER]);
        Ok((Self { stdout, stderr, screen, pulse, buffer }, streams))
    }

    /// Apart from `open`, so that the job need not wait while the patterns are compiled.
    pub fn take_pulse(&mut self, plan: &Plan) {
        self.pulse = Pulse::new(plan.heartbeat.as_deref(), plan.last_line.as_deref());
    }

    pub fn interests(&self) -> impl Iterator<Item = PollFd<'_>> {
        let readers = self.stdout.reader.iter().chain(&self.stderr.reader);
        let typing = self.screen.iter().filter(|screen| screen.has_keys());
        (readers.map(|reader| PollFd::new(reader.as_fd(), PollFlags::POLLIN)))
            .chain(typing.map(|screen| PollFd::new(screen.shim_end(), PollFlags::POLLOUT)))
    }

    /// One read of each stream, so that a flood cannot keep the shim from its deadlines.
    pub fn read(&mut self) -> News {
        let mut news = News::default();
        if self.stderr.read(&mut self.buffer).is_some() {
            news = News { any: true, sign: Some(Sign::Life) };
        }
        if let Some(bytes) = self.stdout.read(&mut self.buffer) {
            news = News { any: true, sign: self.pulse.feed(bytes).or(news.sign) };
            self.screen.iter_mut().for_each(|screen| screen.show(bytes));
        }
        news
    }

    /// Takes in what the ended job left. Bounded, since it may have handed a pipe to an outsider.
    pub fn drain(&mut self) {
        (0..1024).take_while(|_| self.read().any).for_each(drop);
    }

    /// The reply to a request for the screen.
    pub fn describe_screen(&mut self) -> Vec<u8> {
        let offset = self.stdout.log.length().to_be_bytes();
        let describe = |screen: &mut Screen| [&offset[..], &screen.drawing()].concat();
        self.screen.as_mut().map(describe).unwrap_or_default()
    }

    /// Adds a line of the shim's own to the log.
    pub fn remark(&mut self, line: &str) {
        self.stderr.log.append(format!("\nkaos: {line}\n").as_bytes());
    }
}
