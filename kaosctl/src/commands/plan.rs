use proto::api::ApiClient;
use proto::{TaskState, t};

use crate::context::Context;
use crate::exit::{Exit, Outcome};
use crate::follow::Follower;
use crate::ui::{self, Page};
use crate::values::Words;

/// Have the planner break a goal into tasks
///
/// The tasks arrive in the backlog, and never start by themselves.
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    goal: Words,

    /// Return once the planner is started
    #[arg(short, long, visible_alias = "no-follow")]
    detach: bool,
}

pub async fn run(args: Args, context: &Context) -> Outcome {
    let follower = Follower::new(context).await?;
    let task = follower.client.plan(args.goal.read()?).await?;
    if args.detach {
        return context.show_task(&task);
    }
    let exit = follower.task(&task).await?;
    if exit == Exit::Success && !context.json {
        let backlog = context.connect().await?.list(Some(vec![TaskState::Backlog]), None).await?;
        let mut page = Page::for_stdout();
        ui::print_raw(b"\n")?;
        page.heading(&t!("cli-backlog"));
        ui::task::list(&mut page, &backlog);
        page.command(ui::task::UNDER, "kaosctl move ID pending");
        page.print()?;
    }
    Ok(exit)
}
