use proto::api::ApiClient;
use proto::t;

use crate::context::Context;
use crate::exit::Outcome;
use crate::ui::style;

/// Start no more tasks; those that run go on
#[derive(clap::Args)]
pub struct Args {}

pub async fn run(_: Args, context: &Context) -> Outcome {
    context.show(&context.connect().await?.pause().await?, |page, _| {
        page.text(0, style::PLAIN, &t!("cli-paused"));
        page.command(0, "kaosctl resume");
    })
}
