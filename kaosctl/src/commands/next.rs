use proto::api::ApiClient;
use proto::t;

use crate::context::Context;
use crate::exit::Outcome;
use crate::ui::{self, style};

/// Show the task that starts next
#[derive(clap::Args)]
pub struct Args {}

pub async fn run(_: Args, context: &Context) -> Outcome {
    context.show(&context.connect().await?.next().await?, |page, task| match task {
        Some(task) => ui::task::standing(page, task),
        None => page.text(0, style::PLAIN, &t!("cli-none-ready")),
    })
}
