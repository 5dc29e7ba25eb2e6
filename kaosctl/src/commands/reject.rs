use proto::api::ApiClient;

use crate::context::Context;
use crate::exit::Outcome;
use crate::values::Task;

/// Send work that waits for review back to its agent
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    task: Task,

    /// What the agent should change
    #[arg(short, long, value_name = "TEXT", allow_hyphen_values = true)]
    reason: Option<String>,
}

pub async fn run(args: Args, context: &Context) -> Outcome {
    context.show_task(&context.connect().await?.reject(args.task.id, args.reason).await?)
}
