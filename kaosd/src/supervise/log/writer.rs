//! The shim's side of a log.

use std::collections::VecDeque;
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use super::Stream;

/// A piece is this part of the cap, and may grow by as much again to finish a line.
const PIECES: u64 = 8;
/// However low the cap, a line of this length is never split.
const WHOLE_LINE: u64 = 256 << 10;
/// However low the cap, the tail has the current piece and a full one.
const FEWEST_IN_TAIL: usize = 2;

pub struct Writer {
    dir: PathBuf,
    stream: Stream,
    cap: u64,
    length: u64,
    head_length: u64,
    /// Where each kept piece after the head starts.
    tail: VecDeque<u64>,
    /// The piece being written and its start.
    current: Option<(File, u64)>,
}

impl Writer {
    pub fn new(dir: &Path, stream: Stream, cap: u64) -> Self {
        let (dir, tail) = (dir.to_owned(), VecDeque::new());
        Self { dir, stream, cap, length: 0, head_length: 0, tail, current: None }
    }

    pub fn length(&self) -> u64 {
        self.length
    }

    /// What does not fit on the disk is lost; the job goes on.
    pub fn append(&mut self, mut bytes: &[u8]) {
        while !bytes.is_empty() {
            match self.append_to_piece(bytes) {
                Ok(rest) => bytes = rest,
                Err(_) => return,
            }
            self.drop_oldest();
        }
    }

    fn append_to_piece<'a>(&mut self, bytes: &'a [u8]) -> io::Result<&'a [u8]> {
        let (file, start) = match &self.current {
            Some(current) => current,
            None => {
                let file = File::create(self.stream.piece(&self.dir, self.length))?;
                self.tail.extend((self.length > 0).then_some(self.length));
                self.current.insert((file, self.length))
            }
        };
        let filled = self.length - start;
        let end = piece_end(bytes, filled, self.cap / PIECES);
        let (now, rest) = bytes.split_at(end.unwrap_or(bytes.len()));
        file.write_all_at(now, filled).inspect_err(|_| _ = file.set_len(filled))?;
        self.length += now.len() as u64;
        if *start == 0 {
            self.head_length = self.length;
        }
        if end.is_some() {
            self.current = None;
        }
        Ok(rest)
    }

    fn drop_oldest(&mut self) {
        while let Some(&oldest) = self.tail.front()
            && self.tail.len() > FEWEST_IN_TAIL
            && self.head_length + (self.length - oldest) > self.cap
        {
            _ = fs::remove_file(self.stream.piece(&self.dir, oldest));
            self.tail.pop_front();
        }
    }
}

/// How many of `bytes` complete a piece that has `filled` and should have `size`.
fn piece_end(bytes: &[u8], filled: u64, size: u64) -> Option<usize> {
    // A tiny piece would mean a file for each line.
    let size = size.max(512);
    let left_until = |total: u64| usize::try_from(total.saturating_sub(filled)).ok();
    let (earliest, latest) = (left_until(size)?, left_until(size + size.max(WHOLE_LINE))?);
    let newline = bytes.iter().take(latest).skip(earliest).position(|byte| *byte == b'\n');
    newline.map(|at| earliest + at + 1).or((latest <= bytes.len()).then_some(latest))
}
