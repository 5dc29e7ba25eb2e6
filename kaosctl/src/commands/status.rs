use std::io::{self, IsTerminal};
use std::time::Duration;

use futures_util::FutureExt;
use jsonrpsee::core::client::ClientT;
use proto::api::ApiClient;
use proto::transport::Client;
use proto::{Status, TaskState};
use serde_json::value::RawValue;

use crate::context::Context;
use crate::exit::{Exit, Failure, Outcome, Result};
use crate::ui::{self, Page, dashboard};
use crate::values;

/// Changes that come faster than this are shown together.
const FASTEST_REDRAW: Duration = Duration::from_millis(200);
/// For the times of running tasks, and for a resized window.
const SLOWEST_REDRAW: Duration = Duration::from_secs(1);

/// Show what needs you, what runs, and what waits and why
///
/// This is what kaosctl does without a command. Long lists are folded; --state and --json list
/// every task.
#[derive(clap::Args, Default)]
pub struct Args {
    /// List all the tasks in these states, and no others
    #[arg(short, long, value_parser = values::state(), ignore_case = true, value_delimiter = ',')]
    state: Vec<TaskState>,

    /// Keep showing it as it changes
    #[arg(short, long)]
    watch: bool,
}

pub async fn run(args: Args, context: &Context) -> Outcome {
    let client = context.connect().await?;
    if args.watch {
        return context
            .across_restarts(client, async |client| args.watch(client, context).await)
            .await;
    }
    if context.json {
        ui::print_json_text(args.json(&client).await?.get())?;
    } else {
        args.page(&client).await?.print()?;
    }
    Ok(Exit::Success)
}

impl Args {
    /// Passed through as it came, since it may hold every task of a large project.
    async fn json(&self, client: &Client) -> Result<Box<RawValue>> {
        Ok(client.request("daemon.status", [&self.state]).await?)
    }

    async fn page(&self, client: &Client) -> Result<Page> {
        let limit = self.state.is_empty().then_some(dashboard::MOST_PER_STATE);
        let mut status: Status = client.status(Some(self.state.clone()), limit).await?;
        let mut page = Page::for_stdout();
        match limit {
            Some(_) => {
                ui::task::leave_out_held(&mut status.tasks, dashboard::holds(&status.daemon));
                dashboard::render(&mut page, &status);
            }
            None if status.tasks.is_empty() => {
                page.text(0, ui::style::DIM, &proto::t!("cli-none-in-state"))
            }
            None => ui::task::list(&mut page, &status.tasks),
        }
        Ok(page)
    }

    async fn watch(&self, client: &Client, context: &Context) -> Outcome {
        let is_live = !context.json && io::stdout().is_terminal();
        let mut changes = client.changes().await?;
        let (mut last_json, mut last_page) = (String::new(), Page::for_stdout());
        loop {
            if context.json {
                let json = self.json(client).await?;
                if json.get() != last_json {
                    last_json = json.get().to_owned();
                    ui::print_json_text(&last_json)?;
                }
            } else {
                let mut page = self.page(client).await?;
                page.gap();
                if page != last_page {
                    if is_live {
                        page.print_as_screen()?
                    } else {
                        page.print()?
                    }
                    last_page = page;
                }
            }
            tokio::time::sleep(FASTEST_REDRAW).await;
            tokio::select! {
                change = changes.next() => { change.ok_or_else(Failure::lost)??; }
                () = tokio::time::sleep(SLOWEST_REDRAW - FASTEST_REDRAW), if is_live => {}
            }
            while let Some(Some(_)) = changes.next().now_or_never() {}
        }
    }
}
