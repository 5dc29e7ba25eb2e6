//! JSON-RPC on the Unix socket: a thin front on the engine.
//!
//! A connection speaks lines or, if its first byte is a capital letter, HTTP. One that may not be
//! served is kept for a moment, so that its request is answered with the reason.

mod lines;
mod listener;
mod outbox;
#[cfg(test)]
mod tests;

use std::sync::Arc;
use std::time::Duration;

use hyper_util::rt::TokioIo;
use hyper_util::service::TowerToHyperService;
pub use listener::{Listener, bind};
use proto::{Error, ErrorKind, Result, t};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::net::UnixStream;
use tokio::sync::Semaphore;
use tokio::task::JoinSet;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use crate::api::{self, Dispatcher};
use crate::engine::Handle;

/// How long a refused client has to ask and hear why, and a stopping daemon to finish its replies.
const MOMENT: Duration = Duration::from_secs(3);
/// Beyond this many at once, refused clients are dropped without a word.
const MAX_REFUSALS: usize = 32;

#[derive(Clone, Copy)]
struct Limits {
    /// Well under the usual 1,024 descriptors, which runs need too.
    connections: usize,
    /// How long a client may leave its socket full.
    stall: Duration,
}

const LIMITS: Limits = Limits { connections: 384, stall: Duration::from_secs(30) };

#[derive(Clone)]
struct Server {
    dispatcher: Dispatcher,
    limits: Limits,
    shutdown: CancellationToken,
}

/// Serves until `shutdown`, then finishes the replies that it owes.
pub async fn serve(listener: Listener, engine: Handle, shutdown: CancellationToken) {
    let supervisor = engine.supervisor().clone();
    let server = Server { dispatcher: api::dispatcher(engine), limits: LIMITS, shutdown };
    server.run(listener, move |pid| supervisor.is_inside_run(pid)).await;
}

impl Server {
    async fn run(self, listener: Listener, is_inside_run: impl Fn(u32) -> bool) {
        let places = Arc::new(Semaphore::new(self.limits.connections));
        let refusals = Arc::new(Semaphore::new(MAX_REFUSALS));
        let (mut connections, mut has_served) = (JoinSet::new(), false);
        loop {
            let stream = tokio::select! {
                stream = listener.accept() => stream,
                Some(_) = connections.join_next() => {
                    has_served = true;
                    continue;
                }
                () = tokio::time::sleep(MOMENT), if has_served => {
                    has_served = false;
                    crate::heap::give_back();
                    continue;
                }
                () = self.shutdown.cancelled() => break,
            };
            let place = admit(&stream, &is_inside_run).and_then(|()| {
                let most = self.limits.connections;
                let full =
                    |_| Error::new(ErrorKind::Limit, t!("rpc-many-connections", most = most));
                places.clone().try_acquire_owned().map_err(full)
            });
            match (place, refusals.clone().try_acquire_owned()) {
                (Ok(place), _) => {
                    let server = self.clone();
                    connections.spawn(async move {
                        server.converse(stream).await;
                        drop(place);
                    });
                }
                (Err(error), Ok(place)) => {
                    let server =
                        Self { dispatcher: self.dispatcher.refusing(error), ..self.clone() };
                    connections.spawn(async move {
                        _ = timeout(MOMENT, server.converse(stream)).await;
                        drop(place);
                    });
                }
                (Err(_), Err(_)) => {}
            }
        }
        drop(listener);
        _ = timeout(MOMENT, connections.join_all()).await;
    }

    async fn converse(self, stream: UnixStream) {
        let (reader, writer) = stream.into_split();
        let mut reader = BufReader::new(reader);
        let is_http = match self.shutdown.run_until_cancelled(reader.fill_buf()).await {
            Some(Ok([first, ..])) => first.is_ascii_uppercase(),
            _ => return,
        };
        if is_http {
            self.serve_http(tokio::io::join(reader, writer)).await;
        } else {
            lines::serve(self, reader, writer).await;
        }
    }

    async fn serve_http(self, stream: impl tokio::io::AsyncRead + tokio::io::AsyncWrite + Unpin) {
        let router = axum::Router::new().fallback_service(api::route::<()>(self.dispatcher));
        let connection = hyper::server::conn::http1::Builder::new()
            .serve_connection(TokioIo::new(stream), TowerToHyperService::new(router));
        let mut connection = std::pin::pin!(connection);
        if self.shutdown.run_until_cancelled(connection.as_mut()).await.is_none() {
            connection.as_mut().graceful_shutdown();
            _ = connection.await;
        }
    }
}

/// Only the daemon's own user may control it, and never from inside a run, where an agent could
/// approve its own work.
fn admit(stream: &UnixStream, is_inside_run: impl Fn(u32) -> bool) -> Result<()> {
    let peer = stream.peer_cred().map_err(|cause| Error::host(cause.to_string()))?;
    let owner = nix::unistd::geteuid().as_raw();
    if peer.uid() != owner {
        let error = Error::new(ErrorKind::Forbidden, t!("rpc-other-user"));
        return Err(error.hint(t!("rpc-other-user-hint", uid = owner.to_string())));
    }
    if peer.pid().and_then(|pid| pid.try_into().ok()).is_some_and(is_inside_run) {
        let error = Error::new(ErrorKind::Forbidden, t!("rpc-inside-run"));
        return Err(error.hint(t!("rpc-inside-run-hint")));
    }
    Ok(())
}
