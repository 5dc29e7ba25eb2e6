use proto::api::ApiClient;

use crate::context::Context;
use crate::exit::Outcome;
use crate::values::{Task, text_or_stdin};

/// Send work that waits for review back to its agent
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    task: Task,

    /// What the agent should change, or - to read it from standard input
    text: Vec<String>,

    /// The same, as an option
    #[arg(short, long, value_name = "TEXT", conflicts_with = "text", allow_hyphen_values = true)]
    reason: Option<String>,
}

pub async fn run(args: Args, context: &Context) -> Outcome {
    let client = context.connect().await?;
    let reason = text_or_stdin(args.reason.unwrap_or_else(|| args.text.join(" ")))?;
    context.show_task(&client.reject(args.task.id, Some(reason)).await?)
}
