//! A console's WebSocket. Binary messages are output one way and keys the other; text messages
//! are JSON: a [`Notice`] to the browser, a [`Size`] from it.

use std::sync::Arc;

use axum::Extension;
use axum::extract::ws::{Message, WebSocket, WebSocketUpgrade};
use axum::extract::{Path, Query, State};
use axum::response::Response;
use futures_util::stream::{SplitSink, SplitStream};
use futures_util::{SinkExt, StreamExt};
use proto::{Error, LogItem, Result, t};
use serde::{Deserialize, Serialize};

use super::pages::console::Choice;
use super::peer::Connection;
use crate::engine::{Handle, LogQuery, Logs};
use crate::supervise::terminal::{self, Input};

/// The most that one paste may hold.
const LONGEST_MESSAGE: usize = 1 << 20;
/// Keeps an open console at a few kilobytes.
const READ_BUFFER: usize = 8 << 10;

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Notice {
    /// Keys and sizes are heard.
    Terminal,
    Transcript,
    /// Nothing follows. A socket that closes without this was cut off.
    End {
        error: Option<String>,
    },
}

#[derive(Deserialize)]
struct Size {
    rows: u16,
    columns: u16,
}

struct Browser(SplitSink<WebSocket, Message>);

impl Browser {
    async fn send(&mut self, message: impl Into<Message>) -> Result<()> {
        self.0.send(message.into()).await.map_err(|cause| Error::host(cause.to_string()))
    }

    async fn tell(&mut self, notice: Notice) -> Result<()> {
        self.send(serde_json::json!(notice).to_string()).await
    }
}

pub async fn open(
    State(handle): State<Handle>,
    Path(task): Path<String>,
    Query(choice): Query<Choice>,
    Extension(connection): Extension<Arc<Connection>>,
    upgrade: WebSocketUpgrade,
) -> Response {
    let upgrade = upgrade.max_message_size(LONGEST_MESSAGE).read_buffer_size(READ_BUFFER);
    upgrade.on_upgrade(async move |socket| {
        let _keeps_its_place = connection;
        let (sink, mut source) = socket.split();
        let mut browser = Browser(sink);
        let shown = show(&handle, &task, choice.turn, &mut browser, &mut source).await;
        _ = browser.tell(Notice::End { error: shown.err().map(|error| error.message) }).await;
        _ = browser.0.close().await;
    })
}

async fn show(
    handle: &Handle,
    task: &str,
    turn: Option<u32>,
    browser: &mut Browser,
    source: &mut SplitStream<WebSocket>,
) -> Result<()> {
    let place = handle.turn(task, turn).await?;
    let turn = turn.or(place.terminal.then_some(place.number));
    let mut logs = handle.follow_logs(task, LogQuery { turn, ..LogQuery::default() }).await?;
    if !place.terminal {
        return tokio::select! {
            sent = send_transcript(logs, browser) => sent,
            () = listen(source, None) => Ok(()),
        };
    }
    // The first item comes once the agent has started, and so has a terminal.
    logs.next().await;
    let terminal::Attachment { mut output, input } = terminal::attach(&place.dir).await?;
    let send_output = async {
        browser.tell(Notice::Terminal).await?;
        while let Some(bytes) = output.next().await {
            browser.send(bytes).await?;
        }
        Ok(())
    };
    tokio::select! {
        sent = send_output => sent,
        () = listen(source, Some(input)) => Ok(()),
    }
}

async fn send_transcript(mut logs: Logs, browser: &mut Browser) -> Result<()> {
    browser.tell(Notice::Transcript).await?;
    let mut gap = "";
    while let Some(item) = logs.next().await {
        let text = match item {
            LogItem::Turn { position, .. } => {
                let (gap, turn) = (std::mem::replace(&mut gap, "\n"), position.turn);
                format!("{gap}\x1b[2m── {} ──\x1b[0m\n", t!("web-turn", number = turn))
            }
            LogItem::Text { text, .. } => text,
            LogItem::End { error: Some(error) } => return Err(error),
            LogItem::End { error: None } | LogItem::Bytes { .. } => continue,
        };
        browser.send(text.replace('\n', "\r\n").into_bytes()).await?;
    }
    Ok(())
}

/// Returns when the browser has gone. What an agent that has ended does not hear is no fault.
async fn listen(source: &mut SplitStream<WebSocket>, mut input: Option<Input>) {
    while let Some(Ok(message)) = source.next().await {
        match (message, &mut input) {
            (Message::Binary(keys), Some(input)) => _ = input.keys(&keys).await,
            (Message::Text(text), Some(input)) => {
                if let Ok(Size { rows, columns }) = serde_json::from_str(&text) {
                    _ = input.resize(rows, columns).await;
                }
            }
            _ => {}
        }
    }
}
