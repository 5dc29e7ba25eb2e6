//! The socket between the daemon and a shim.
//!
//! A frame is a tag byte, a four-byte length and that many bytes. A shim outlives upgrades, so a
//! tag never changes its meaning, and a shim passes over those that it does not know.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::unix::net::{self, UnixListener};
use std::path::Path;

use proto::transport::{self, ShortPath};
use proto::{Error, Result, t};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::UnixStream;

use super::plan::Started;

pub const SOCKET: &str = "shim.sock";
pub const LONGEST_REQUEST: usize = 64 << 10;
const LONGEST_REPLY: usize = 64 << 20;
const HEADER: usize = 5;

/// Requests. Those that get a reply get it under the same tag.
pub mod tag {
    /// Replies with one byte, 1 if frozen; as do the next three.
    pub const PING: u8 = b'p';
    pub const STOP: u8 = b's';
    pub const FREEZE: u8 = b'f';
    pub const THAW: u8 = b't';
    /// Replies at once and whenever a log grows.
    pub const FOLLOW: u8 = b'l';
    /// Replies with the log's length in eight bytes and what draws the screen as it is then, or
    /// with nothing if the job has no terminal.
    pub const SCREEN: u8 = b'v';
    pub const KEYS: u8 = b'k';
    /// Rows and columns, two bytes each.
    pub const RESIZE: u8 = b'r';
}

pub fn frame(tag: u8, payload: &[u8]) -> Vec<u8> {
    [&[tag], &(payload.len() as u32).to_be_bytes()[..], payload].concat()
}

/// Takes the first frame off `bytes`, once it is whole.
pub fn take_frame(bytes: &mut Vec<u8>) -> Option<(u8, Vec<u8>)> {
    let (&[tag, length @ ..], rest) = bytes.split_first_chunk::<HEADER>()?;
    let payload = rest.get(..u32::from_be_bytes(length) as usize)?.to_vec();
    bytes.drain(..HEADER + payload.len());
    Some((tag, payload))
}

/// Binds the socket of a directory in which no job has started, nor is starting.
pub fn claim(dir: &Path) -> Result<UnixListener> {
    match vacate(dir).map_err(Error::at(dir))? {
        Some((_lock, path)) if !Started::exists(dir) => {
            UnixListener::bind(&path).map_err(Error::at(dir))
        }
        _ => Err(Error::refused(t!("supervise-used", dir = dir.display().to_string()))),
    }
}

/// Removes a socket on which nobody listens, and gives the right to bind it; `None` if one does.
pub fn vacate(dir: &Path) -> io::Result<Option<(File, ShortPath)>> {
    let lock = File::open(dir)?;
    lock.lock()?;
    let path = ShortPath::to(&dir.join(SOCKET))?;
    if net::UnixStream::connect(&path).is_ok() {
        return Ok(None);
    }
    _ = fs::remove_file(&path);
    Ok(Some((lock, path)))
}

/// A connection to a live shim.
#[derive(Debug)]
pub struct Link {
    stream: UnixStream,
    received: Vec<u8>,
}

impl Link {
    /// `None` if the directory has no shim. An error leaves that open.
    pub async fn open(dir: &Path) -> io::Result<Option<Self>> {
        match transport::connect(&dir.join(SOCKET)).await {
            Ok(stream) => Ok(Some(Self { stream, received: Vec::new() })),
            Err(cause) => match cause.kind() {
                ErrorKind::NotFound | ErrorKind::ConnectionRefused | ErrorKind::ConnectionReset => {
                    Ok(None)
                }
                _ => Err(cause),
            },
        }
    }

    pub async fn send(&mut self, tag: u8, payload: &[u8]) -> io::Result<()> {
        self.stream.write_all(&frame(tag, payload)).await
    }

    /// The latest reply; `None` once the shim has hung up. Safe to cancel.
    pub async fn receive(&mut self) -> Option<Vec<u8>> {
        loop {
            if let Some((_, reply)) = std::iter::from_fn(|| take_frame(&mut self.received)).last() {
                return Some(reply);
            }
            self.received.reserve(4096);
            let count = self.stream.read_buf(&mut self.received).await.ok()?;
            if count == 0 || self.received.len() > LONGEST_REPLY {
                return None;
            }
        }
    }

    /// One request and its reply; `None` if there is no shim, or no longer.
    pub async fn ask(dir: &Path, tag: u8) -> Result<Option<Vec<u8>>> {
        // A shim that hangs up has ended or is turning callers away; another call tells which.
        for _ in 0..100 {
            let Some(mut link) = Self::open(dir).await.map_err(Error::at(dir))? else {
                return Ok(None);
            };
            _ = link.send(tag, &[]).await;
            if let Some(reply) = link.receive().await {
                return Ok(Some(reply));
            }
        }
        Err(Error::at(dir)(ErrorKind::ConnectionAborted.into()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_frame_is_taken_only_when_whole() {
        let mut bytes = Vec::new();
        let mut taken = Vec::new();
        for byte in [frame(tag::KEYS, b"ls\n"), frame(tag::STOP, b"")].concat() {
            bytes.push(byte);
            taken.extend(take_frame(&mut bytes));
        }
        assert_eq!(taken, [(tag::KEYS, b"ls\n".to_vec()), (tag::STOP, Vec::new())]);
        assert!(bytes.is_empty());
    }
}
