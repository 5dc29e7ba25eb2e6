use proto::api::ApiClient;
use proto::{TaskState, t};

use crate::context::Context;
use crate::exit::{Exit, Outcome};
use crate::follow::Follower;
use crate::ui::{self, dashboard, style};
use crate::values;

/// Wait until a task, or every task, can go no further alone
///
/// With an ID, succeeds if that task is done. Without, succeeds if no task has failed, needs a
/// person, or is ready and held back by a pause or a budget. A restart of the daemon does not end the wait.
#[derive(clap::Args)]
pub struct Args {
    /// The task [default: all]
    #[arg(add = values::task_ids())]
    id: Option<String>,
}

pub async fn run(args: Args, context: &Context) -> Outcome {
    let follower = Follower::new(context).await?;
    if let Some(id) = args.id {
        let task = follower.client.get(id).await?.task;
        return follower.task(&task).await;
    }
    let Some(left) = follower.settle(None).await? else { return Ok(Exit::Interrupted) };
    // A daemon that ran with --once has gone by now.
    let status = async { context.connect().await.ok()?.status(None, Some(0)).await.ok() }.await;
    context.show(&left, |page, left| {
        // What holds the others back is said below.
        let needy: Vec<_> = left.iter().filter(|task| task.needs_person).cloned().collect();
        if !needy.is_empty() {
            page.heading(&t!("cli-needs-you"));
            ui::task::list(page, &needy);
        }
        let Some(status) = status else { return };
        page.gap();
        dashboard::holds(&status.daemon).for_each(|hold| ui::task::hold(page, hold));
        let count = |state: TaskState| {
            let count = status.counts.get(&state).filter(|count| **count > 0)?;
            Some(format!("{} {count} {}", state.emoji(), state.as_str()))
        };
        page.gap();
        page.text(0, style::PLAIN, &t!("cli-settled"));
        page.text(0, style::PLAIN, &ui::facts(TaskState::ALL.map(count)));
    })?;
    Ok(Exit::success_if(left.is_empty()))
}
