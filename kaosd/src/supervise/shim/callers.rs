//! Those who are connected to the shim's socket. None of them can make it wait.

use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::net::{UnixListener, UnixStream};

use nix::poll::{PollFd, PollFlags};

use crate::supervise::link::{self, LONGEST_REQUEST, tag};

/// Both are below the usual limit of 1,024 descriptors, and followers leave room for requests.
const MOST_CALLERS: usize = 900;
const MOST_FOLLOWERS: usize = 400;

struct Caller {
    stream: UnixStream,
    received: Vec<u8>,
    unsent: Vec<u8>,
    follows: bool,
}

impl Caller {
    /// False once it has hung up or broken the rules.
    fn receive(&mut self) -> bool {
        let mut buffer = [0; 16 << 10];
        match self.stream.read(&mut buffer) {
            Ok(0) => false,
            Ok(count) => {
                self.received.extend(buffer.iter().take(count));
                self.received.len() <= 2 * LONGEST_REQUEST
            }
            Err(cause) => cause.kind() == ErrorKind::WouldBlock,
        }
    }

    /// Drops the reply if an earlier one is still unread, which bounds the memory.
    fn reply(&mut self, tag: u8, payload: &[u8]) {
        if self.unsent.is_empty() {
            self.unsent = link::frame(tag, payload);
            self.flush();
        }
    }

    fn flush(&mut self) {
        if !self.unsent.is_empty()
            && let Ok(count) = self.stream.write(&self.unsent)
        {
            self.unsent.drain(..count);
        }
    }
}

pub struct Callers {
    // First, so that it closes first: whoever sees a hang-up then finds no shim.
    listener: UnixListener,
    connected: Vec<Caller>,
}

impl Callers {
    pub fn new(listener: UnixListener) -> io::Result<Self> {
        listener.set_nonblocking(true)?;
        Ok(Self { listener, connected: Vec::new() })
    }

    pub fn interests(&self) -> impl Iterator<Item = PollFd<'_>> {
        let listener = (self.connected.len() < MOST_CALLERS).then(|| self.listener.as_fd());
        let callers = self.connected.iter().map(|caller| {
            let mut events = PollFlags::POLLIN;
            events.set(PollFlags::POLLOUT, !caller.unsent.is_empty());
            PollFd::new(caller.stream.as_fd(), events)
        });
        listener.map(|it| PollFd::new(it, PollFlags::POLLIN)).into_iter().chain(callers)
    }

    /// Takes new callers, and gives each request to `answer`, which may have a reply.
    pub fn serve(&mut self, mut answer: impl FnMut(u8, &[u8]) -> Option<Vec<u8>>) {
        while self.connected.len() < MOST_CALLERS
            && let Ok((stream, _)) = self.listener.accept()
            && stream.set_nonblocking(true).is_ok()
        {
            let (received, unsent) = (Vec::new(), Vec::new());
            self.connected.push(Caller { stream, received, unsent, follows: false });
        }
        let mut followers = self.connected.iter().filter(|caller| caller.follows).count();
        self.connected.retain_mut(|caller| {
            caller.flush();
            let stays = caller.receive();
            while let Some((tag, payload)) = link::take_frame(&mut caller.received) {
                if tag == tag::FOLLOW {
                    if followers >= MOST_FOLLOWERS {
                        return false;
                    }
                    (caller.follows, followers) = (true, followers + 1);
                    caller.reply(tag, &[]);
                } else if let Some(reply) = answer(tag, &payload) {
                    caller.reply(tag, &reply);
                }
            }
            stays
        });
    }

    pub fn announce_output(&mut self) {
        let followers = self.connected.iter_mut().filter(|caller| caller.follows);
        followers.for_each(|caller| caller.reply(tag::FOLLOW, &[]));
    }
}
