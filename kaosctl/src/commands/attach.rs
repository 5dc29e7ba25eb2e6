use proto::api::ApiClient;
use proto::text::shell_word;
use proto::{Phase, TaskState, t};

use super::logs;
use crate::context::Context;
use crate::exit::Outcome;
use crate::values::Task;
use crate::{terminal, ui};

/// Watch a task's agent, or step in
///
/// An interactive agent's terminal becomes yours until you detach. When the agent exits, its work
/// goes to the checks, and this command follows it and exits with the result. A headless agent is
/// shown as a transcript, as by `logs --follow`.
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    task: Task,

    /// Interrupt a headless run, or open a failed or waiting one, and go on with the same
    /// conversation in a terminal
    #[arg(long)]
    take_over: bool,

    /// Show a headless agent's bytes in place of the transcript
    #[arg(long, conflicts_with = "take_over")]
    raw: bool,

    #[command(flatten)]
    keys: terminal::Keys,
}

pub async fn run(args: Args, context: &Context) -> Outcome {
    let client = context.connect_patiently().await?;
    let task = client.get(args.task.id.clone()).await?.task;
    if task.phase == Some(Phase::Terminal)
        || terminal::open(&client, task.reference()).await?.is_some()
    {
        return terminal::attach(context, client, &task, &args.keys).await;
    }
    if args.take_over {
        let task = client.take_over(args.task.id).await?;
        return terminal::attach(context, client, &task, &args.keys).await;
    }
    if task.state == TaskState::Running {
        ui::note(&t!("cli-headless", id = shell_word(task.reference())));
    }
    logs::Args::following(args.task, args.raw).print(client, context).await
}
