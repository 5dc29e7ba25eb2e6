use proto::api::ApiClient;
use proto::text::local_time;
use proto::{TaskState, t};

use crate::context::Context;
use crate::exit::Outcome;
use crate::ui::{self, style, task};

/// List the tasks that ran, newest first, with their reports
#[derive(clap::Args)]
pub struct Args {
    /// How many runs to list
    #[arg(short = 'n', long, value_name = "N", default_value_t = 20)]
    limit: usize,
}

pub async fn run(args: Args, context: &Context) -> Outcome {
    context.show(&context.connect().await?.history(Some(args.limit)).await?, |page, runs| {
        if runs.is_empty() {
            page.text(0, style::PLAIN, &t!("cli-no-history"));
        }
        let width = task::name_width(runs.iter().map(|run| run.id.as_str()));
        for run in runs {
            task::ended(page, run, width);
            if let Some(reason) = run.reason.as_ref().filter(|_| run.state != TaskState::Done) {
                page.excerpt(task::UNDER, reason, 2);
            }
            let details = ui::facts([
                Some(local_time(run.finished.0)),
                (run.attempts > 1).then(|| t!("cli-attempts", count = run.attempts)),
                Some(run.report.clone()),
            ]);
            page.text(task::UNDER, style::DIM, &details);
        }
    })
}
