use crate::context::Context;
use crate::exit::Outcome;
use crate::ui::style;

/// Print the path of the daemon's socket, whether or not one runs
#[derive(clap::Args)]
pub struct Args {}

pub async fn run(_: Args, context: &Context) -> Outcome {
    let path = context.paths()?.socket.to_string_lossy();
    context
        .show(&serde_json::json!({ "socket": path }), |page, _| page.revealed(style::PLAIN, &path))
}
