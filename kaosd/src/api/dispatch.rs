//! Running a message's calls against jsonrpsee's method table.
//!
//! The callbacks are called directly, because jsonrpsee's own entry points know neither batches
//! nor notifications. A batch runs in its own order.

use std::collections::BTreeSet;
use std::panic::AssertUnwindSafe;
use std::sync::atomic::{AtomicUsize, Ordering};

use futures_util::FutureExt;
use jsonrpsee::core::id_providers::RandomStringIdProvider;
use jsonrpsee::core::server::{
    BoundedSubscriptions, ConnectionId, Extensions, MethodCallback, MethodResponse, MethodSink,
    Methods, SubscriptionState,
};
use jsonrpsee::types::{ErrorObjectOwned, Id, Params};
use proto::api::{Fault, Method};
use proto::{Error, ErrorKind, t};
use serde_json::value::RawValue;
use tokio::sync::mpsc;

use super::request::{Call, Message};

pub const MAX_SUBSCRIPTIONS: u32 = 64;
/// Once a batch's replies pass this size, its other calls are refused.
pub const MAX_BATCH_REPLY_BYTES: usize = 32 << 20;

#[derive(Clone)]
pub struct Dispatcher {
    methods: Methods,
    table: &'static [Method],
    refusal: Option<Error>,
}

/// What the calls of one client share.
#[derive(Clone)]
pub struct Session {
    id: ConnectionId,
    subscriptions: Option<BoundedSubscriptions>,
}

/// One subscription's notifications. Its source waits while they are not taken.
pub type Feed = mpsc::Receiver<Box<RawValue>>;

pub struct Answer {
    /// `None` where the message held only notifications.
    pub reply: Option<String>,
    /// To be forwarded after the reply.
    pub feeds: Vec<Feed>,
}

impl Session {
    pub fn streaming() -> Self {
        static NEXT: AtomicUsize = AtomicUsize::new(1);
        let id = ConnectionId(NEXT.fetch_add(1, Ordering::Relaxed));
        Self { id, subscriptions: Some(BoundedSubscriptions::new(MAX_SUBSCRIPTIONS)) }
    }

    /// For a transport that carries one reply and nothing after it.
    pub fn single() -> Self {
        Self { id: ConnectionId(0), subscriptions: None }
    }
}

/// A reply that answers no request in particular.
pub fn refusal(error: Error) -> String {
    failure(error).to_string()
}

fn failure(error: impl Into<ErrorObjectOwned>) -> MethodResponse {
    MethodResponse::error(Id::Null, error.into())
}

fn internal() -> MethodResponse {
    failure(Fault::Internal.because(Error::host(t!("rpc-internal"))))
}

impl Dispatcher {
    pub fn new(methods: impl Into<Methods>, table: &'static [Method]) -> Self {
        let methods = methods.into();
        debug_assert_eq!(
            methods.method_names().collect::<BTreeSet<_>>(),
            table.iter().map(|method| method.name).collect(),
            "the table lists exactly the methods that are served"
        );
        Self { methods, table, refusal: None }
    }

    /// A dispatcher that answers every request with `error`.
    #[must_use]
    pub fn refusing(&self, error: Error) -> Self {
        Self { refusal: Some(error), ..self.clone() }
    }

    pub fn read(&self, bytes: &[u8]) -> Message {
        let message = Message::parse(bytes, self.table);
        match &self.refusal {
            Some(error) => message.refused(error),
            None => message,
        }
    }

    pub async fn answer(&self, message: Message, session: &Session) -> Answer {
        let (mut replies, mut feeds, mut size) = (Vec::new(), Vec::new(), 0);
        for request in message.requests {
            let (response, feed) = match request.call {
                Err(error) => (failure(error), None),
                Ok(_) if size > MAX_BATCH_REPLY_BYTES => {
                    let limit = t!("rpc-batch-reply-too-long", mib = MAX_BATCH_REPLY_BYTES >> 20);
                    (failure(Error::new(ErrorKind::Limit, limit)), None)
                }
                Ok(call) => (AssertUnwindSafe(self.call(call, session)).catch_unwind().await)
                    .unwrap_or_else(|_| (internal(), None)),
            };
            if let Some(id) = request.id {
                size += response.as_ref().len();
                replies.push(response.as_ref().replacen(
                    r#""id":null"#,
                    &format!(r#""id":{id}"#),
                    1,
                ));
                feeds.extend(feed);
            }
        }
        let reply = match message.is_batch {
            true if !replies.is_empty() => Some(format!("[{}]", replies.join(","))),
            _ => replies.pop(),
        };
        Answer { reply, feeds }
    }

    async fn call(&self, call: Call, session: &Session) -> (MethodResponse, Option<Feed>) {
        let params = Params::new(Some(&call.params));
        let (id, any_size, nothing) = (Id::Null, usize::MAX, Extensions::new());
        let response = match self.methods.method(call.method.name) {
            None => internal(),
            Some(MethodCallback::Sync(run)) => run(id, params, any_size, nothing),
            Some(MethodCallback::Async(run)) => {
                run(id, params.into_owned(), session.id, any_size, nothing).await
            }
            Some(MethodCallback::Unsubscription(run)) => {
                run(id, params, session.id, any_size, nothing)
            }
            Some(MethodCallback::Subscription(run)) => {
                let state = match session.subscribe() {
                    Ok(state) => state,
                    Err(error) => return (failure(error), None),
                };
                let (sender, mut feed) = mpsc::channel(1);
                let response = run(id, params, MethodSink::new(sender), state, nothing).await;
                // Accepting puts a copy of the reply into the feed.
                let accepted = response.is_success() && feed.recv().await.is_some();
                return (response, accepted.then_some(feed));
            }
        };
        (response, None)
    }
}

impl Session {
    fn subscribe(&self) -> proto::Result<SubscriptionState<'static>> {
        static NAMES: std::sync::LazyLock<RandomStringIdProvider> =
            std::sync::LazyLock::new(|| RandomStringIdProvider::new(16));
        let subscriptions =
            self.subscriptions.as_ref().ok_or_else(|| Error::refused(t!("rpc-no-streaming")))?;
        let subscription_permit = subscriptions.acquire().ok_or_else(|| {
            Error::new(ErrorKind::Limit, t!("rpc-many-subscriptions", most = MAX_SUBSCRIPTIONS))
        })?;
        Ok(SubscriptionState { conn_id: self.id, id_provider: &*NAMES, subscription_permit })
    }
}
