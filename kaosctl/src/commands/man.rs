use std::path::PathBuf;

use clap::CommandFactory;
use proto::Error;

use crate::context::Context;
use crate::exit::{Exit, Outcome};

/// Write the man pages
#[derive(clap::Args)]
pub struct Args {
    /// Where to put them
    folder: PathBuf,
}

pub async fn run(args: Args, _: &Context) -> Outcome {
    std::fs::create_dir_all(&args.folder)
        .and_then(|()| clap_mangen::generate_to(crate::Cli::command(), &args.folder))
        .map_err(Error::at(&args.folder))?;
    Ok(Exit::Success)
}
