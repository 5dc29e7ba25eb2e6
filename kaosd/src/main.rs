use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// Turns a folder of markdown tasks into verified commits.
#[derive(Parser)]
#[command(version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Supervise one run. Only the daemon starts this.
    #[command(hide = true)]
    Shim { dir: PathBuf },
}

fn main() -> ExitCode {
    match Arguments::parse().command {
        // The shim forks, so no runtime or thread may exist yet.
        Command::Shim { dir } => kaosd::supervise::shim::main(&dir),
    }
}
