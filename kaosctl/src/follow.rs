//! Waiting for a task, or for all, while showing what happens. Events are plain lines; on a
//! terminal the running tasks are redrawn beneath them.

use std::io::{self, IsTerminal};
use std::pin::pin;
use std::time::Duration;

use futures_util::FutureExt;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use jsonrpsee::core::client::Subscription;
use proto::api::ApiClient;
use proto::text::shell_word;
use proto::transport::Client;
use proto::{Event, EventKind, TaskState, TaskView, t};

use crate::context::Context;
use crate::exit::{Exit, Failure, Outcome, Result};
use crate::ui::{self, Page, style};

const REDRAW: Duration = Duration::from_millis(500);
const MOST_RUNNING: usize = 8;

/// A connection that has been hearing events since before the task was started.
pub struct Follower<'a> {
    pub client: Client,
    events: Subscription<Event>,
    since: Timestamp,
    context: &'a Context,
}

struct Progress<'a> {
    /// `None`: all tasks.
    task: Option<&'a str>,
    quiet: bool,
    /// Until an event has come, a new connection replays all that the daemon has kept.
    since: Timestamp,
    last_seq: u64,
    /// The lines to erase before anything else is printed.
    drawn: usize,
}

impl<'a> Follower<'a> {
    pub async fn new(context: &'a Context) -> Result<Self> {
        let client = context.connect_patiently().await?;
        let since = Timestamp::now();
        Ok(Self { events: client.events(None).await?, since, client, context })
    }

    pub fn into_client(self) -> Client {
        self.client
    }

    /// Shows how the task ended, and succeeds if it is done.
    pub async fn task(self, task: &TaskView) -> Outcome {
        let context = self.context;
        let Some(tasks) = self.settle(Some(task.reference())).await? else {
            let id = shell_word(task.reference());
            ui::note(&t!("cli-goes-on", id = &*id));
            return Ok(Exit::Interrupted);
        };
        let task = tasks.first().ok_or_else(Failure::lost)?;
        context.show_task(task)?;
        Ok(Exit::success_if(task.state == TaskState::Done))
    }

    /// What `task.wait` gives; `None` if the user interrupted.
    pub async fn settle(self, task: Option<&str>) -> Result<Option<Vec<TaskView>>> {
        let mut progress =
            Progress { task, quiet: self.context.json, since: self.since, last_seq: 0, drawn: 0 };
        let mut first = Some(self.events);
        let settled = self.context.across_restarts(self.client, async |client| {
            let events = match first.take() {
                Some(events) => events,
                None => client.events(Some(progress.last_seq)).await?,
            };
            let settled = progress.until_settled(client, events).await;
            progress.erase()?;
            settled
        });
        tokio::select! {
            tasks = settled => tasks.map(Some),
            _ = tokio::signal::ctrl_c() => Ok(None),
        }
    }
}

impl Progress<'_> {
    async fn until_settled(
        &mut self,
        client: &Client,
        mut events: Subscription<Event>,
    ) -> Result<Vec<TaskView>> {
        let is_live = !self.quiet && io::stdout().is_terminal();
        let mut settled = pin!(client.wait(self.task.map(str::to_owned)));
        let mut redraw = tokio::time::interval(REDRAW);
        redraw.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
        loop {
            tokio::select! {
                biased;
                Some(event) = events.next() => {
                    self.tell(&event?)?;
                    redraw.reset_immediately();
                }
                tasks = &mut settled => {
                    while let Some(Some(event)) = events.next().now_or_never() {
                        self.tell(&event?)?;
                    }
                    return Ok(tasks?);
                }
                // If the daemon has gone, `settled` says so, or still has its answer.
                _ = redraw.tick(), if is_live => if let Ok(running) = self.running(client).await {
                    self.draw(&running)?;
                },
            }
        }
    }

    async fn running(&self, client: &Client) -> Result<Vec<TaskView>> {
        Ok(match self.task {
            Some(task) => vec![client.get(task.to_owned()).await?.task],
            None => client.list(Some(vec![TaskState::Running]), Some(MOST_RUNNING)).await?,
        })
    }

    fn draw(&mut self, tasks: &[TaskView]) -> io::Result<()> {
        let mut page = Page::for_stdout();
        tasks.iter().for_each(|task| ui::task::running(&mut page, task));
        self.erase()?;
        self.drawn = page.height();
        page.print()
    }

    fn erase(&mut self) -> io::Result<()> {
        match std::mem::take(&mut self.drawn) {
            0 => Ok(()),
            lines => ui::print_raw(format!("\x1b[{lines}F\x1b[J").as_bytes()),
        }
    }

    fn concerns(&self, event: &Event) -> bool {
        use EventKind::*;
        let is_mine =
            event.task.is_none() || self.task.is_none() || event.task.as_deref() == self.task;
        match event.kind {
            Tasks | Settings | Finished => false,
            // One task's ending is shown in full afterwards.
            Done | Failed | Cancelled | Question | Review => self.task.is_none(),
            Started | Queued | Retrying | Paused | Resumed | Stopping => is_mine,
        }
    }

    fn tell(&mut self, event: &Event) -> io::Result<()> {
        self.last_seq = event.seq;
        if self.quiet || event.time.0 < self.since || !self.concerns(event) {
            return Ok(());
        }
        let time = event.time.0.to_zoned_datetime(TimeZone::system()).strftime("%H:%M:%S");
        let name = event.task.as_ref().map(|task| format!("{task}: ")).unwrap_or_default();
        let mut page = Page::for_stdout();
        page.labelled(style::DIM, &time.to_string(), &format!("{name}{}", event.message));
        self.erase()?;
        page.print()
    }
}
