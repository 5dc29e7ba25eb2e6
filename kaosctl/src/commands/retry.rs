use proto::api::ApiClient;

use crate::context::Context;
use crate::exit::Outcome;
use crate::values::Task;

/// Queue a task that has ended once more
///
/// This also runs a task that is done again, on purpose.
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    task: Task,
}

pub async fn run(args: Args, context: &Context) -> Outcome {
    context.show_task(&context.connect().await?.retry(args.task.id).await?)
}
