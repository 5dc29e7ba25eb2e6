use std::process::{Command, Stdio};

use proto::Error;
use proto::api::ApiClient;

use crate::context::Context;
use crate::exit::Outcome;
use crate::ui::style;

/// Print the address of the web board
///
/// The address holds the board's secret. Whoever has it, and can reach the port, can run commands
/// as you.
#[derive(clap::Args)]
pub struct Args {
    /// Also open it in your browser, through xdg-open
    #[arg(long)]
    open: bool,
}

pub async fn run(args: Args, context: &Context) -> Outcome {
    let board = context.connect().await?.board().await?;
    let shown = context.show(&board, |page, board| page.revealed(style::PLAIN, &board.url));
    if args.open {
        // It may run for as long as the browser does.
        let mut opener = Command::new("xdg-open");
        opener.arg(&board.url).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        opener.spawn().map_err(Error::at("xdg-open"))?;
    }
    shown
}
