use proto::api::ApiClient;

use crate::context::Context;
use crate::exit::Outcome;
use crate::values::Task;

/// Suspend a running agent, and its clock
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    task: Task,
}

pub async fn run(args: Args, context: &Context) -> Outcome {
    context.show_task(&context.connect().await?.freeze(args.task.id).await?)
}
