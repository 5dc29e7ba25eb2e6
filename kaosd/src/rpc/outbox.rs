//! The writing half of a connection. There is no queue: whoever has a line waits for the socket,
//! so a client that does not read holds up only its own calls, and only until it is dropped.

use std::os::fd::{AsFd, AsRawFd};
use std::sync::Arc;
use std::time::Duration;

use nix::sys::socket::{MsgFlags, getsockopt, send, setsockopt, sockopt::SndBuf};
use proto::{Error, ErrorKind, t};
use tokio::io::{AsyncWriteExt, Interest};
use tokio::net::UnixStream;
use tokio::net::unix::OwnedWriteHalf;
use tokio::sync::Mutex;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use crate::api::refusal;

#[derive(Clone)]
pub struct Outbox {
    writer: Arc<Mutex<OwnedWriteHalf>>,
    stall: Duration,
    /// Nothing more can be written.
    pub closed: CancellationToken,
}

impl Outbox {
    pub fn new(writer: OwnedWriteHalf, stall: Duration) -> Self {
        Self { writer: Arc::new(Mutex::new(writer)), stall, closed: CancellationToken::new() }
    }

    pub async fn send(&self, mut line: String) {
        line.push('\n');
        let mut rest = line.as_bytes();
        let mut writer = self.writer.lock().await;
        while !rest.is_empty() && !self.closed.is_cancelled() {
            match timeout(self.stall, writer.write_buf(&mut rest)).await {
                Ok(Ok(1..)) => {}
                Ok(_) => self.closed.cancel(),
                Err(_) => {
                    self.explain_stall(writer.as_ref(), rest);
                    self.closed.cancel();
                }
            }
        }
    }

    /// Widens the full socket, to leave the reason for a client that reads after all.
    fn explain_stall(&self, socket: &UnixStream, rest: &[u8]) {
        tracing::warn!("dropped a client that does not read");
        let error = Error::new(ErrorKind::Limit, t!("rpc-stalled", seconds = self.stall.as_secs()));
        let reason = refusal(error.hint(t!("rpc-stalled-hint"))) + "\n";
        // The kernel doubles the size that it is given.
        _ = getsockopt(socket, SndBuf).and_then(|size| setsockopt(socket, SndBuf, &size));
        let flags = MsgFlags::MSG_DONTWAIT | MsgFlags::MSG_NOSIGNAL;
        _ = send(socket.as_raw_fd(), &[rest, reason.as_bytes()].concat(), flags);
    }

    pub async fn finish(&self) {
        _ = self.writer.lock().await.shutdown().await;
    }
}

/// Returns when the client has gone altogether. To a reader, one that only closed its sending
/// half, as `echo | socat` does, looks the same.
pub async fn departure(socket: &UnixStream) -> std::io::Result<()> {
    // A descriptor of its own, so that clearing its readiness does not starve the writer.
    let watched = UnixStream::from_std(socket.as_fd().try_clone_to_owned()?.into())?;
    while !watched.ready(Interest::WRITABLE).await?.is_write_closed() {
        _ = watched.try_io::<()>(Interest::WRITABLE, || Err(std::io::ErrorKind::WouldBlock.into()));
    }
    Ok(())
}
