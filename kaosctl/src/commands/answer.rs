use proto::api::ApiClient;

use crate::context::Context;
use crate::exit::Outcome;
use crate::values::{Task, Words};

/// Answer a task's question, and let its agent go on
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    task: Task,

    #[command(flatten)]
    answer: Words,
}

pub async fn run(args: Args, context: &Context) -> Outcome {
    let client = context.connect().await?;
    context.show_task(&client.answer(args.task.id, args.answer.read()?).await?)
}
