use proto::api::ApiClient;

use crate::context::Context;
use crate::exit::Outcome;
use crate::values::Task;

/// Land work that waits for review
///
/// It goes through the queue and the checks again; only the guards are waived.
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    task: Task,
}

pub async fn run(args: Args, context: &Context) -> Outcome {
    context.show_task(&context.connect().await?.approve(args.task.id).await?)
}
