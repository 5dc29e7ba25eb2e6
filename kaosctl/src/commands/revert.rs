use proto::api::ApiClient;

use crate::context::Context;
use crate::exit::Outcome;
use crate::values::Task;

/// Undo a task that has landed
///
/// The revert commit goes through the checks like any other.
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    task: Task,
}

pub async fn run(args: Args, context: &Context) -> Outcome {
    context.show_task(&context.connect().await?.revert(args.task.id).await?)
}
