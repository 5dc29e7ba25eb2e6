//! Each method, as a call on the engine's handle. No rule lives here.

use std::collections::HashMap;
use std::pin::pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use futures_util::stream::{Stream, StreamExt, once, unfold};
use jsonrpsee::PendingSubscriptionSink;
use jsonrpsee::core::async_trait;
use jsonrpsee::types::SubscriptionId;
use proto::api::{ApiServer, METHODS, openrpc};
use proto::{
    BoardView, Bytes, DaemonView, Diff, Digest, Error, ErrorKind, Finding, GraphNode, HistoryEntry,
    LogItem, LogPosition, NewTask, Result, SearchHit, Status, TaskDetail, TaskState, TaskView,
    TerminalItem, Time, Verification, t,
};
use serde::Serialize;

use super::Dispatcher;
use crate::engine::{Handle, LogQuery};
use crate::supervise::terminal::{Attachment, Input};

const DEFAULT_HISTORY: usize = 20;

pub fn dispatcher(engine: Handle) -> Dispatcher {
    Dispatcher::new(Methods { engine, keyboards: Mutex::default() }.into_rpc(), METHODS)
}

type Keyboard = Arc<tokio::sync::Mutex<Input>>;
type Keyboards = HashMap<SubscriptionId<'static>, Keyboard>;

struct Methods {
    engine: Handle,
    /// One for each subscription to a terminal.
    keyboards: Mutex<Keyboards>,
}

impl Methods {
    fn keyboards(&self) -> MutexGuard<'_, Keyboards> {
        self.keyboards.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn keyboard(&self, subscription: String) -> Result<Keyboard> {
        let found = self.keyboards().get(&SubscriptionId::Str(subscription.into())).cloned();
        found.ok_or_else(|| Error::new(ErrorKind::NotFound, t!("supervise-no-terminal")))
    }
}

/// Sends the items until they end or the subscriber goes.
async fn forward(pending: PendingSubscriptionSink, items: impl Stream<Item = impl Serialize>) {
    let Ok(sink) = pending.accept().await else { return };
    let mut items = pin!(items);
    loop {
        let json = tokio::select! {
            item = items.next() => item.and_then(|item| serde_json::value::to_raw_value(&item).ok()),
            () = sink.closed() => None,
        };
        let Some(json) = json else { return };
        if sink.send(json).await.is_err() {
            return;
        }
    }
}

#[async_trait]
impl ApiServer for Methods {
    async fn status(&self, states: Option<Vec<TaskState>>, limit: Option<usize>) -> Result<Status> {
        self.engine.status(&states.unwrap_or_default(), limit).await
    }

    async fn pause(&self) -> Result<DaemonView> {
        self.engine.pause().await
    }

    async fn resume(&self, until: Option<Time>) -> Result<DaemonView> {
        self.engine.resume(until.map(|time| time.0)).await
    }

    async fn reload(&self) -> Result<DaemonView> {
        self.engine.reload().await
    }

    async fn stop(&self) -> Result<DaemonView> {
        self.engine.stop().await
    }

    async fn digest(&self, since: Option<Time>) -> Result<Digest> {
        self.engine.digest(since.map(|time| time.0)).await
    }

    async fn board(&self) -> Result<BoardView> {
        let board = self.engine.services().board.get().cloned();
        board.unwrap_or_else(|| Err(Error::new(ErrorKind::Unavailable, t!("engine-stopping"))))
    }

    async fn doctor(&self) -> Result<Vec<Finding>> {
        self.engine.doctor().await
    }

    async fn list(
        &self,
        states: Option<Vec<TaskState>>,
        limit: Option<usize>,
    ) -> Result<Vec<TaskView>> {
        Ok(self.engine.status(&states.unwrap_or_default(), limit).await?.tasks)
    }

    async fn get(&self, id: String) -> Result<TaskDetail> {
        self.engine.task(&id).await
    }

    async fn next(&self) -> Result<Option<TaskView>> {
        self.engine.next().await
    }

    async fn graph(&self) -> Result<Vec<GraphNode>> {
        self.engine.graph().await
    }

    async fn history(&self, limit: Option<usize>) -> Result<Vec<HistoryEntry>> {
        self.engine.history(limit.unwrap_or(DEFAULT_HISTORY)).await
    }

    async fn search(&self, text: String) -> Result<Vec<SearchHit>> {
        self.engine.search(&text).await
    }

    async fn diff(&self, id: String) -> Result<Diff> {
        self.engine.diff(&id).await
    }

    async fn logs(
        &self,
        id: String,
        turn: Option<u32>,
        from: Option<LogPosition>,
        raw: Option<bool>,
    ) -> Result<Vec<LogItem>> {
        self.engine.logs(&id, LogQuery { turn, from, raw: raw.unwrap_or_default() }).await
    }

    async fn add(
        &self,
        title: String,
        body: Option<String>,
        depends_on: Option<Vec<String>>,
        agent: Option<String>,
        model: Option<String>,
        priority: Option<String>,
        accept: Option<String>,
        author: Option<String>,
        backlog: Option<bool>,
    ) -> Result<TaskView> {
        let (body, depends_on) = (body.unwrap_or_default(), depends_on.unwrap_or_default());
        let backlog = backlog.unwrap_or_default();
        let task =
            NewTask { title, body, depends_on, agent, model, priority, accept, author, backlog };
        self.engine.add(task).await
    }

    async fn plan(&self, goal: String) -> Result<TaskView> {
        self.engine.plan(&goal).await
    }

    async fn run(&self, id: Option<String>, interactive: Option<bool>) -> Result<TaskView> {
        self.engine.run(id.as_deref(), interactive.unwrap_or_default()).await
    }

    async fn take_over(&self, id: String) -> Result<TaskView> {
        self.engine.take_over(&id).await
    }

    async fn wait(&self, id: Option<String>) -> Result<Vec<TaskView>> {
        self.engine.wait(id.as_deref()).await
    }

    async fn verify(&self, id: Option<String>) -> Result<Verification> {
        self.engine.verify(id.as_deref()).await
    }

    async fn cancel(&self, id: String) -> Result<TaskView> {
        self.engine.cancel(&id).await
    }

    async fn retry(&self, id: String) -> Result<TaskView> {
        self.engine.retry(&id).await
    }

    async fn approve(&self, id: String) -> Result<TaskView> {
        self.engine.approve(&id).await
    }

    async fn reject(&self, id: String, reason: Option<String>) -> Result<TaskView> {
        self.engine.reject(&id, &reason.unwrap_or_default()).await
    }

    async fn revert(&self, id: String) -> Result<TaskView> {
        self.engine.revert(&id).await
    }

    async fn answer(&self, id: String, text: String) -> Result<TaskView> {
        self.engine.answer(&id, &text).await
    }

    async fn move_task(&self, id: String, state: TaskState) -> Result<TaskView> {
        self.engine.move_task(&id, state).await
    }

    async fn freeze(&self, id: String) -> Result<TaskView> {
        self.engine.freeze(&id).await
    }

    async fn thaw(&self, id: String) -> Result<TaskView> {
        self.engine.thaw(&id).await
    }

    async fn input(&self, subscription: String, data: Bytes) -> Result<()> {
        let keyboard = self.keyboard(subscription)?;
        keyboard.lock().await.keys(&data.0).await
    }

    async fn resize(&self, subscription: String, rows: u16, columns: u16) -> Result<()> {
        let keyboard = self.keyboard(subscription)?;
        keyboard.lock().await.resize(rows, columns).await
    }

    async fn discover(&self) -> Result<serde_json::Value> {
        Ok(openrpc())
    }

    async fn events(&self, pending: PendingSubscriptionSink, after: Option<u64>) {
        let events = unfold(self.engine.events(after), |mut events| async move {
            Some((events.next().await?, events))
        });
        forward(pending, events).await;
    }

    async fn changes(&self, pending: PendingSubscriptionSink) {
        let counts = unfold((self.engine.changes(), 1_u64), |(mut changes, count)| async move {
            changes.next().await?;
            Some((count, (changes, count + 1)))
        });
        forward(pending, counts).await;
    }

    async fn follow_logs(
        &self,
        pending: PendingSubscriptionSink,
        id: String,
        turn: Option<u32>,
        from: Option<LogPosition>,
        raw: Option<bool>,
    ) {
        let query = LogQuery { turn, from, raw: raw.unwrap_or_default() };
        match self.engine.follow_logs(&id, query).await {
            Ok(logs) => {
                let items =
                    unfold(logs, |mut logs| async move { Some((logs.next().await?, logs)) });
                forward(pending, items).await;
            }
            Err(error) => pending.reject(error).await,
        }
    }

    async fn terminal(&self, pending: PendingSubscriptionSink, id: String) {
        let Attachment { output, input } = match self.engine.terminal(&id).await {
            Ok(attachment) => attachment,
            Err(error) => return pending.reject(error).await,
        };
        let items = unfold(output, |mut output| async move {
            Some((TerminalItem::Output { data: Bytes(output.next().await?) }, output))
        });
        let name = pending.subscription_id();
        self.keyboards().insert(name.clone(), Arc::new(input.into()));
        forward(pending, items.chain(once(async { TerminalItem::End }))).await;
        self.keyboards().remove(&name);
    }
}
