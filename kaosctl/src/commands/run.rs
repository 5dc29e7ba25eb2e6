use proto::api::ApiClient;

use crate::context::Context;
use crate::exit::Outcome;
use crate::follow::Follower;
use crate::{terminal, values};

/// Start a task, follow it, and exit with its result
///
/// The task starts even while the queue is paused. It belongs to the daemon: interrupting this
/// command does not stop it, and a restart of the daemon does not end this command.
#[derive(clap::Args)]
pub struct Args {
    /// The task [default: the next one]
    #[arg(add = values::task_ids())]
    id: Option<String>,

    /// Give the agent a terminal, and attach to it
    #[arg(short, long)]
    interactive: bool,

    /// Return once the task is started
    #[arg(short, long, visible_alias = "no-follow")]
    detach: bool,

    #[command(flatten)]
    keys: terminal::Keys,
}

pub async fn run(args: Args, context: &Context) -> Outcome {
    let follower = Follower::new(context).await?;
    let task = follower.client.run(args.id, Some(args.interactive)).await?;
    if args.detach {
        context.show_task(&task)
    } else if args.interactive {
        terminal::attach(context, follower.into_client(), &task, &args.keys).await
    } else {
        follower.task(&task).await
    }
}
