use proto::api::ApiClient;
use proto::text::local_time;
use proto::{Time, t};

use crate::context::Context;
use crate::exit::Outcome;
use crate::ui::{dashboard, style, task};
use crate::values;

/// End every pause, of the queue and of agents
#[derive(clap::Args)]
pub struct Args {
    /// Pause again then: 07:00, 8h, or a date and time
    #[arg(long, value_name = "TIME", value_parser = values::time_ahead)]
    until: Option<Time>,
}

pub async fn run(args: Args, context: &Context) -> Outcome {
    context.show(&context.connect().await?.resume(args.until).await?, |page, daemon| {
        let resumed = match args.until {
            Some(until) => t!("cli-resumed-until", time = local_time(until.0)),
            None => t!("cli-resumed"),
        };
        page.text(0, style::PLAIN, &resumed);
        dashboard::holds(daemon).for_each(|hold| task::hold(page, hold));
    })
}
