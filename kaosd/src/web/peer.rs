//! Who is at the other end of a loopback connection, as far as `/proc` tells.

use std::net::SocketAddr;

use procfs::net::TcpNetEntry;
use procfs::process::{FDTarget, Process};
use tokio::sync::{OnceCell, OwnedSemaphorePermit};

use crate::supervise::Supervisor;

#[derive(Debug, Clone, Copy, Default)]
pub struct Peer {
    /// Unknown where the other end is not a socket of this kernel, as under WSL.
    pub user: Option<u32>,
    pub is_inside_run: bool,
}

/// What the requests of one connection share.
pub struct Connection {
    /// The client's end, then ours.
    ends: [SocketAddr; 2],
    supervisor: Supervisor,
    peer: OnceCell<Peer>,
    _place: OwnedSemaphorePermit,
}

impl Connection {
    pub fn new(ends: [SocketAddr; 2], supervisor: Supervisor, place: OwnedSemaphorePermit) -> Self {
        Self { ends, supervisor, peer: OnceCell::new(), _place: place }
    }

    pub async fn peer(&self) -> Peer {
        let (ends, supervisor) = (self.ends, self.supervisor.clone());
        let look = async || {
            let peer = tokio::task::spawn_blocking(move || identify(ends, &supervisor)).await;
            peer.ok().flatten().unwrap_or_default()
        };
        *self.peer.get_or_init(look).await
    }
}

fn identify(ends: [SocketAddr; 2], supervisor: &Supervisor) -> Option<Peer> {
    let plain = |end: SocketAddr| SocketAddr::new(end.ip().to_canonical(), end.port());
    let is_theirs = |it: &TcpNetEntry| [it.local_address, it.remote_address].map(plain) == ends;
    // A table that changes while it is read can skip a row, so a miss is tried again.
    let tables = [procfs::net::tcp, procfs::net::tcp6, procfs::net::tcp];
    let socket = tables.into_iter().find_map(|read| read().ok()?.into_iter().find(is_theirs))?;
    let holds_it = |process: &Process| {
        let mut files = process.fd().into_iter().flatten().flatten();
        files.any(|file| matches!(file.target, FDTarget::Socket(inode) if inode == socket.inode))
    };
    let is_inside_run = (procfs::process::all_processes().into_iter().flatten().flatten())
        .any(|process| supervisor.is_inside_run(process.pid.unsigned_abs()) && holds_it(&process));
    Some(Peer { user: Some(socket.uid), is_inside_run })
}
