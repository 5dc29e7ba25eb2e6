use std::io::{self, Write};

use proto::api::ApiClient;
use proto::transport::Client;
use proto::{LogItem, LogPosition, LogStream, t};

use crate::context::Context;
use crate::exit::{Exit, Failure, Outcome, Result};
use crate::ui::{self, Page, style};
use crate::values::Task;

/// Show what a task's agent said and did
///
/// The turns of the task's latest run are shown one after another, as a transcript of the agent's
/// text, tool calls and cost. The agent's standard error goes to standard error with --raw, and is
/// part of the transcript otherwise.
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    task: Task,

    /// Go on showing it until the task has ended
    #[arg(short, long)]
    follow: bool,

    /// Show only this turn, from 1
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    turn: Option<u32>,

    /// Show the bytes as they were printed, control sequences and all
    #[arg(long)]
    raw: bool,
}

pub async fn run(args: Args, context: &Context) -> Outcome {
    args.print(context.connect().await?, context).await
}

#[derive(Default)]
struct Printer {
    json: bool,
    raw: bool,
    position: Option<LogPosition>,
    in_mid_line: bool,
}

impl Args {
    pub fn following(task: Task, raw: bool) -> Self {
        Self { task, follow: true, turn: None, raw }
    }

    pub async fn print(&self, client: Client, context: &Context) -> Outcome {
        let mut printer = Printer { json: context.json, raw: self.raw, ..Printer::default() };
        let (id, raw) = (&self.task.id, Some(self.raw));
        let attempt = async |client: &Client| {
            if self.follow {
                let from = printer.position.clone();
                let mut items = client.follow_logs(id.clone(), self.turn, from, raw).await?;
                while printer.print(items.next().await.ok_or_else(Failure::lost)??)? {}
                return Ok(Exit::Success);
            }
            loop {
                for item in
                    client.logs(id.clone(), self.turn, printer.position.clone(), raw).await?
                {
                    if !printer.print(item)? {
                        return Ok(Exit::Success);
                    }
                }
            }
        };
        context.across_restarts(client, attempt).await
    }
}

impl Printer {
    /// Whether more follows.
    fn print(&mut self, item: LogItem) -> Result<bool> {
        let is_first = self.position.is_none();
        let goes_on = item.position().is_some();
        self.position = item.position().cloned().or(self.position.take());
        match item {
            LogItem::End { error: Some(error) } => return Err(error.into()),
            _ if self.json => ui::print_json(&item)?,
            LogItem::End { error: None } => self.end_line()?,
            LogItem::Turn { .. } if self.raw => {}
            LogItem::Turn { position, .. } => {
                self.end_line()?;
                let mut page = Page::for_stdout();
                let title = t!("cli-turn", number = position.turn);
                page.text(
                    0,
                    style::BOLD,
                    &format!("{}── {title} ──", if is_first { "" } else { "\n" }),
                );
                page.print()?;
            }
            LogItem::Text { text, .. } => {
                // The daemon has taken the control sequences out.
                let mut page = Page::for_stdout();
                page.flowing(&text);
                page.print()?;
                self.in_mid_line = !text.ends_with('\n');
            }
            LogItem::Bytes { stream: LogStream::Stdout, data, .. } => ui::print_raw(&data.0)?,
            LogItem::Bytes { data, .. } => io::stderr().write_all(&data.0)?,
        }
        Ok(goes_on)
    }

    fn end_line(&mut self) -> io::Result<()> {
        ui::print_raw(if std::mem::take(&mut self.in_mid_line) { b"\n" } else { b"" })
    }
}
