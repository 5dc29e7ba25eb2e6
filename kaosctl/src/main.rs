//! The command-line client. It holds no rule about tasks: each command asks the daemon, and shows
//! the answer as a page or as JSON.

mod commands;
mod context;
mod exit;
mod follow;
mod kaosd;
mod service;
mod terminal;
mod ui;
mod values;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, Parser};
use clap_complete::CompleteEnv;

use crate::commands::Command;
use crate::context::Context;
use crate::exit::Outcome;

/// Watch and steer the KAOS daemon of the project that you are in
#[derive(Parser)]
#[command(name = "kaosctl", version, after_long_help = exit::CODES, max_term_width = 100)]
struct Cli {
    /// Act on the project around DIR
    #[arg(short = 'C', value_name = "DIR", global = true, display_order = 100)]
    directory: Option<PathBuf>,

    /// Print JSON, one value a line
    #[arg(long, global = true, display_order = 100)]
    json: bool,

    #[command(subcommand)]
    command: Option<Command>,
}

fn main() -> ExitCode {
    CompleteEnv::with_factory(Cli::command).var(commands::completions::VARIABLE).complete();
    let cli = Cli::parse();
    let context = Context::new(cli.directory.as_deref(), cli.json);
    let command = cli.command.unwrap_or(Command::Status(Default::default()));
    exit::code(run(command, &context), cli.json)
}

fn run(command: Command, context: &Context) -> Outcome {
    context::runtime()?.block_on(command.run(context))
}
