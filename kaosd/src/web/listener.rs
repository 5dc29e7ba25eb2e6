//! The board's port and secret, which outlive the daemon, and its connections.

use std::net::{Ipv4Addr, SocketAddr};
use std::path::Path;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use axum::{Extension, Router};
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use proto::{Error, Result, t};
use serde::{Deserialize, Serialize};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::peer::Connection;
use crate::disk;
use crate::supervise::Supervisor;

/// With the socket's own, well under the usual 1,024 descriptors. More wait to be accepted.
const MOST_CONNECTIONS: usize = 128;
/// How long a stopping daemon has to finish its replies.
const MOMENT: Duration = Duration::from_secs(1);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Address {
    pub port: u16,
    pub secret: String,
}

impl Address {
    fn new() -> Self {
        Self {
            port: 0,
            secret: [(); 2].map(|()| uuid::Uuid::new_v4().simple().to_string()).concat(),
        }
    }
}

/// Listens on the `chosen` port, else on the remembered one, else on any.
pub fn open(state: &Path, chosen: Option<u16>) -> Result<(TcpListener, Address)> {
    let path = state.join("board.json");
    // All that a damaged file costs is a new address.
    let stored: Option<Address> = disk::load(&path).ok().flatten();
    let remembered = stored.clone().unwrap_or_else(Address::new);
    let on_chosen = chosen.filter(|port| *port != 0).and_then(|port| {
        let taken = |cause: &std::io::Error| {
            let (port, cause) = (port.to_string(), cause.to_string());
            tracing::warn!("{}", t!("web-port-taken", port = port, cause = cause));
        };
        bind(port).inspect_err(taken).ok()
    });
    let (socket, port) = (on_chosen.map_or_else(|| bind(remembered.port).or_else(|_| bind(0)), Ok))
        .map_err(|cause| Error::host(t!("web-cannot-listen", cause = cause.to_string())))?;
    let address = Address { port, ..remembered };
    if stored.as_ref() != Some(&address) {
        disk::save(&path, &address)?;
    }
    Ok((socket, address))
}

fn bind(port: u16) -> std::io::Result<(TcpListener, u16)> {
    let socket = std::net::TcpListener::bind((Ipv4Addr::LOCALHOST, port))?;
    socket.set_nonblocking(true)?;
    let port = socket.local_addr()?.port();
    Ok((TcpListener::from_std(socket)?, port))
}

/// The routes are built at the first visit, so that a board which nobody opens costs no memory.
pub async fn serve(
    socket: TcpListener,
    router: impl Fn() -> Router + Send,
    supervisor: Supervisor,
    closing: CancellationToken,
) {
    let (places, connections) = (Arc::new(Semaphore::new(MOST_CONNECTIONS)), TaskTracker::new());
    let router = LazyLock::new(router);
    while let Some(Ok(place)) = closing.run_until_cancelled(places.clone().acquire_owned()).await
        && let Some((stream, ends)) = closing.run_until_cancelled(accept(&socket)).await
    {
        let connection = Arc::new(Connection::new(ends, supervisor.clone(), place));
        let router = router.clone().layer(Extension(connection));
        connections.spawn(converse(stream, router, closing.clone()));
    }
    drop(socket);
    connections.close();
    _ = tokio::time::timeout(MOMENT, connections.wait()).await;
}

/// With the addresses of the client's end and of ours.
async fn accept(socket: &TcpListener) -> (TcpStream, [SocketAddr; 2]) {
    loop {
        match (socket.accept().await, socket.local_addr()) {
            (Ok((stream, theirs)), Ok(ours)) => return (stream, [theirs, ours]),
            // Usually a lack of descriptors, which passes.
            _ => tokio::time::sleep(Duration::from_millis(250)).await,
        }
    }
}

async fn converse(stream: TcpStream, router: Router, closing: CancellationToken) {
    // A terminal's echo is one byte at a time.
    _ = stream.set_nodelay(true);
    // With a timer, a client that sends no request for 30 seconds loses its place.
    let connection = http1::Builder::new()
        .timer(TokioTimer::new())
        .serve_connection(TokioIo::new(stream), TowerToHyperService::new(router))
        .with_upgrades();
    let mut connection = std::pin::pin!(connection);
    if closing.run_until_cancelled(connection.as_mut()).await.is_none() {
        connection.as_mut().graceful_shutdown();
        _ = connection.await;
    }
    crate::heap::give_back();
}
