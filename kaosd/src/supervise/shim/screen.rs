//! The job's terminal: its size, the keys on their way in, and a model of what it shows.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::panic::{AssertUnwindSafe, catch_unwind};

use pty_process::blocking::{Pts, Pty};
use shpool_vterm::{ContentRegion, Size, Term};

const FIRST_SIZE: (u16, u16) = (24, 80);
const LARGEST_SIZE: (u16, u16) = (500, 1000);
/// Keys beyond this, which the job has not read, are dropped.
const MOST_KEYS: usize = 1 << 20;

pub struct Screen {
    pty: Pty,
    /// Held open, so that reading never fails while the job has the terminal closed.
    pts: Pts,
    /// Only what is visible: earlier output comes from the log.
    model: Term,
    keys: VecDeque<u8>,
}

impl Screen {
    pub fn open() -> io::Result<Self> {
        let (pty, pts) = pty_process::blocking::open().map_err(io::Error::other)?;
        let model = Term::new(0, Size { width: 1, height: 1 });
        let mut screen = Self { pty, pts, model, keys: VecDeque::new() };
        screen.resize(FIRST_SIZE.0, FIRST_SIZE.1);
        Ok(screen)
    }

    pub fn shim_end(&self) -> BorrowedFd<'_> {
        self.pty.as_fd()
    }

    pub fn job_end(&self) -> io::Result<OwnedFd> {
        self.pts.as_fd().try_clone_to_owned()
    }

    pub fn resize(&mut self, rows: u16, columns: u16) {
        if rows == 0 || columns == 0 {
            return;
        }
        let (rows, columns) = (rows.min(LARGEST_SIZE.0), columns.min(LARGEST_SIZE.1));
        self.with_model(|model| model.resize(Size { width: columns.into(), height: rows.into() }));
        _ = self.pty.resize(pty_process::Size::new(rows, columns));
    }

    pub fn show(&mut self, output: &[u8]) {
        self.with_model(|model| model.process(output));
    }

    /// What makes any terminal look like this one, input modes included.
    pub fn drawing(&mut self) -> Vec<u8> {
        self.with_model(|model| model.contents(ContentRegion::Screen))
    }

    /// The model is young code that takes any bytes. A fault in it must not cost the job.
    fn with_model<T: Default>(&mut self, work: impl FnOnce(&mut Term) -> T) -> T {
        let size = self.model.size();
        catch_unwind(AssertUnwindSafe(|| work(&mut self.model))).unwrap_or_else(|_| {
            self.model = Term::new(0, size);
            T::default()
        })
    }

    pub fn type_in(&mut self, keys: &[u8]) {
        self.keys.extend(keys.iter().take(MOST_KEYS - self.keys.len()));
    }

    pub fn has_keys(&self) -> bool {
        !self.keys.is_empty()
    }

    /// Hands over as many keys as the terminal takes without waiting.
    pub fn deliver_keys(&mut self) {
        while let Ok(count @ 1..) = self.pty.write(self.keys.as_slices().0) {
            self.keys.drain(..count);
        }
    }
}
