use proto::api::ApiClient;
use proto::t;

use crate::context::Context;
use crate::exit::Outcome;
use crate::ui::{dashboard, style};

/// Read the settings again
///
/// Saving kaos.toml does this too. If the new settings are wrong, the last good ones stay.
#[derive(clap::Args)]
pub struct Args {}

pub async fn run(_: Args, context: &Context) -> Outcome {
    context.show(&context.connect().await?.reload().await?, |page, daemon| {
        page.text(0, style::PLAIN, &t!("cli-reloaded"));
        dashboard::notices(page, daemon);
    })
}
