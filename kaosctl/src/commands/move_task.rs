use proto::TaskState;
use proto::api::ApiClient;

use crate::context::Context;
use crate::exit::Outcome;
use crate::values::{self, Task};

/// Move a task to another state
///
/// `show` lists the moves that a task allows.
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    task: Task,

    /// The state to move it to
    #[arg(value_parser = values::state(), ignore_case = true)]
    state: TaskState,
}

pub async fn run(args: Args, context: &Context) -> Outcome {
    context.show_task(&context.connect().await?.move_task(args.task.id, args.state).await?)
}
