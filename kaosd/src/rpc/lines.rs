//! One connection that speaks a message a line.
//!
//! Lines are answered in order, and the next is read only when the last reply is written, so a
//! flood waits in the client's own socket. Slow calls and subscriptions go on beside that.

use std::time::Duration;

use proto::api::MAX_REQUEST_BYTES;
use proto::{Error, ErrorKind, t};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::net::unix::{OwnedReadHalf, OwnedWriteHalf};
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

use super::outbox::{Outbox, departure};
use super::{MOMENT, Server};
use crate::api::{Feed, Message, Session, refusal, too_long};

pub const MAX_SLOW_CALLS: usize = 64;
/// When the daemon stops, a subscription ends once it has been quiet for this long.
const LAST_WORDS: Duration = Duration::from_millis(50);

type Reader = BufReader<OwnedReadHalf>;

#[derive(Clone)]
struct Connection {
    server: Server,
    session: Session,
    outbox: Outbox,
}

pub async fn serve(server: Server, mut reader: Reader, writer: OwnedWriteHalf) {
    let outbox = Outbox::new(writer, server.limits.stall);
    let connection = Connection { server, session: Session::streaming(), outbox };
    // Dropping these ends whatever a client that has gone was waiting for.
    let (mut slow_calls, mut feeds) = (JoinSet::new(), JoinSet::new());
    while let Some(line) = connection.next_line(&mut reader).await {
        if line.trim_ascii().is_empty() {
            continue;
        }
        while slow_calls.try_join_next().is_some() || feeds.try_join_next().is_some() {}
        let mut message = connection.server.dispatcher.read(&line);
        if message.is_slow() {
            if slow_calls.len() < MAX_SLOW_CALLS {
                slow_calls.spawn(connection.clone().reply_and_forward(message));
                continue;
            }
            let limit = t!("rpc-many-slow-calls", most = MAX_SLOW_CALLS);
            message = message.refused(&Error::new(ErrorKind::Limit, limit));
        }
        for feed in connection.reply(message).await {
            feeds.spawn(connection.clone().forward(feed));
        }
    }
    tokio::select! {
        biased;
        () = connection.outbox.closed.cancelled() => {}
        _ = async { (slow_calls.join_all().await, feeds.join_all().await) } => {}
        _ = departure(reader.get_ref().as_ref()) => {}
    }
}

impl Connection {
    /// `None` when no more is to be read.
    async fn next_line(&self, reader: &mut Reader) -> Option<Vec<u8>> {
        let mut line = Vec::new();
        let mut bounded = reader.take(MAX_REQUEST_BYTES as u64 + 1);
        tokio::select! {
            biased;
            () = self.outbox.closed.cancelled() => return None,
            () = self.server.shutdown.cancelled() => return None,
            read = bounded.read_until(b'\n', &mut line) => read.ok().filter(|read| *read > 0)?,
        };
        if line.strip_suffix(b"\n").unwrap_or(&line).len() <= MAX_REQUEST_BYTES {
            return Some(line);
        }
        drop(line);
        self.outbox.send(refusal(too_long())).await;
        self.outbox.finish().await;
        // A client that is still writing would die of a broken pipe before it read the reason.
        _ = timeout(MOMENT, tokio::io::copy(reader, &mut tokio::io::sink())).await;
        self.outbox.closed.cancel();
        None
    }

    async fn reply(&self, message: Message) -> Vec<Feed> {
        let answer = self.server.dispatcher.answer(message, &self.session).await;
        if let Some(reply) = answer.reply {
            self.outbox.send(reply).await;
        }
        answer.feeds
    }

    async fn reply_and_forward(self, message: Message) {
        let feeds = self.reply(message).await;
        let forwards = feeds.into_iter().map(|feed| self.clone().forward(feed));
        forwards.collect::<JoinSet<_>>().join_all().await;
    }

    async fn forward(self, mut feed: Feed) {
        loop {
            let quiet_and_stopping = async {
                self.server.shutdown.cancelled().await;
                sleep(LAST_WORDS).await;
            };
            tokio::select! {
                biased;
                item = feed.recv() => match item {
                    Some(item) => self.outbox.send(Box::<str>::from(item).into()).await,
                    None => return,
                },
                () = quiet_and_stopping => return,
            }
        }
    }
}
