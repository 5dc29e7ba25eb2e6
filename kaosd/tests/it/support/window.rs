//! `kaosctl` in a terminal of 80 by 24, with the test at the keyboard.

use std::io::{Read, Write};
use std::process::Child;
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;

use nix::sys::signal::{Signal, kill};
use nix::sys::termios::{Termios, tcgetattr};
use nix::unistd::Pid;
use pty_process::blocking::{Command, Pty};
use shpool_vterm::{ContentRegion, Size, Term};

use super::project::{Project, eventually, kaosctl};

pub struct Window {
    pty: Arc<Pty>,
    child: Child,
    received: Arc<Mutex<Vec<u8>>>,
    reader: JoinHandle<()>,
    first_modes: Termios,
}

impl Window {
    pub fn open(project: &Project, arguments: &[&str]) -> Self {
        let (pty, pts) = pty_process::blocking::open().unwrap();
        pty.resize(pty_process::Size::new(24, 80)).unwrap();
        let first_modes = tcgetattr(&pty).unwrap();
        let command = Command::new(kaosctl()).args(arguments).current_dir(&project.path);
        let command = command.env_clear().envs(&project.env).env("TERM", "xterm-256color");
        let child = command.spawn(pts).unwrap();
        let (pty, received) = (Arc::new(pty), Arc::new(Mutex::new(Vec::new())));
        let (source, sink) = (pty.clone(), received.clone());
        let reader = std::thread::spawn(move || {
            let mut buffer = vec![0; 64 << 10];
            while let Ok(read @ 1..) = (&*source).read(&mut buffer) {
                sink.lock().unwrap().extend(&buffer[..read]);
            }
        });
        Self { pty, child, received, reader, first_modes }
    }

    /// Everything so far, control sequences included.
    pub fn received(&self) -> String {
        String::from_utf8_lossy(&self.received.lock().unwrap()).into_owned()
    }

    /// What a terminal would show now, as the sequences that draw it.
    pub fn screen(&self) -> String {
        let mut terminal = Term::new(0, Size { width: 80, height: 24 });
        terminal.process(&self.received.lock().unwrap());
        String::from_utf8_lossy(&terminal.contents(ContentRegion::Screen)).into_owned()
    }

    #[track_caller]
    pub fn sees(&self, text: &str) {
        eventually(text, || {
            let has_closed = self.reader.is_finished();
            let is_there = self.received().contains(text);
            assert!(is_there || !has_closed, "kaosctl ended without {text:?}");
            is_there.then_some(())
        });
    }

    pub fn types(&self, keys: &str) {
        (&*self.pty).write_all(keys.as_bytes()).unwrap();
    }

    pub fn resize(&self, rows: u16, columns: u16) {
        self.pty.resize(pty_process::Size::new(rows, columns)).unwrap();
    }

    pub fn signal(&self, signal: Signal) {
        kill(Pid::from_raw(self.child.id().try_into().unwrap()), signal).unwrap();
    }

    /// Asserts the exit code, and that the terminal's modes are as they were found.
    #[track_caller]
    pub fn exits(&mut self, code: i32) {
        let status = eventually("kaosctl to exit", || self.child.try_wait().unwrap());
        eventually("its last output", || self.reader.is_finished().then_some(()));
        assert_eq!(status.code(), Some(code));
        assert_eq!(tcgetattr(&*self.pty).unwrap(), self.first_modes);
    }
}

impl Drop for Window {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let received = self.received();
            let tail =
                &received[received.floor_char_boundary(received.len().saturating_sub(3000))..];
            eprintln!("--- the window ---\n{tail:?}");
        }
        _ = self.child.kill();
        _ = self.child.wait();
    }
}
