use proto::api::ApiClient;

use crate::context::Context;
use crate::exit::Outcome;
use crate::values::Task;

/// Cancel a task, ending its run
///
/// The agent's work so far is kept under refs/kaos/.
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    task: Task,
}

pub async fn run(args: Args, context: &Context) -> Outcome {
    context.show_task(&context.connect().await?.cancel(args.task.id).await?)
}
