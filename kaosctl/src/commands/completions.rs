use std::path::PathBuf;
use std::time::Duration;

use clap_complete::CompletionCandidate;
use clap_complete::env::{Bash, EnvCompleter, Fish, Zsh};
use proto::api::ApiClient;
use proto::text::shell_word;
use proto::{TaskView, transport};

use crate::context::{self, Context};
use crate::exit::{Exit, Outcome, Result};
use crate::ui::{self, text::clean};

/// The shell's script sets this when it calls back for the words that fit.
pub const VARIABLE: &str = "KAOSCTL_COMPLETE";
const PATIENCE: Duration = Duration::from_secs(2);

/// Print the script that completes commands and task IDs in a shell
///
/// In ~/.bashrc: source <(kaosctl completions bash). The same goes for zsh. For fish:
/// kaosctl completions fish | source
#[derive(clap::Args)]
pub struct Args {
    /// The shell
    shell: Shell,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Shell {
    Bash,
    Zsh,
    Fish,
}

pub async fn run(args: Args, context: &Context) -> Outcome {
    let shell: &dyn EnvCompleter = match args.shell {
        Shell::Bash => &Bash,
        Shell::Zsh => &Zsh,
        Shell::Fish => &Fish,
    };
    let mut script = Vec::new();
    shell.write_registration(VARIABLE, "kaosctl", "kaosctl", "kaosctl", &mut script)?;
    if context.json {
        ui::print_json(&serde_json::json!({ "script": String::from_utf8_lossy(&script) }))?;
    } else {
        ui::print_raw(&script)?;
    }
    Ok(Exit::Success)
}

/// Nothing where no daemon answers. A name that a shell would take for code is left out.
pub fn task_ids() -> Vec<CompletionCandidate> {
    let is_plain = |task: &&TaskView| shell_word(task.reference()) == task.reference();
    let candidate = |task: &TaskView| {
        CompletionCandidate::new(task.reference()).help(Some(clean(&task.title).into()))
    };
    tasks().unwrap_or_default().iter().filter(is_plain).map(candidate).collect()
}

fn tasks() -> Result<Vec<TaskView>> {
    let directory = std::env::args_os().skip_while(|word| word != "-C").nth(1).map(PathBuf::from);
    let directory = directory.map(|typed| proto::paths::resolve(".".as_ref(), &typed));
    let context = Context::new(directory.as_deref(), false);
    context::runtime()?.block_on(async {
        Ok(transport::client(context.socket().await?, PATIENCE).list(None, None).await?)
    })
}
