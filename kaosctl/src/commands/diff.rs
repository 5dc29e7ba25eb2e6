use proto::api::ApiClient;
use proto::t;

use crate::context::Context;
use crate::exit::Outcome;
use crate::ui::{self, style};
use crate::values::Task;

/// Show a task's work as a patch
///
/// Control characters are spelt out, so that no line can hide another.
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    task: Task,

    /// Print the patch as it is, for git apply
    #[arg(long)]
    raw: bool,
}

pub async fn run(args: Args, context: &Context) -> Outcome {
    let diff = context.connect().await?.diff(args.task.id).await?;
    if args.raw && !context.json {
        ui::print_raw(diff.patch.as_bytes())?;
    }
    let exit = context.show(&diff, |page, diff| {
        let mut in_hunk = false;
        for line in diff.patch.lines().filter(|_| !args.raw) {
            in_hunk = line.starts_with("@@") || (in_hunk && !line.starts_with("diff "));
            let style = match line.chars().next() {
                _ if !in_hunk => style::BOLD,
                Some('@') => style::COMMAND,
                Some('+') => style::GOOD,
                Some('-') => style::BAD,
                _ => style::PLAIN,
            };
            page.revealed(style, line);
        }
    });
    if diff.truncated {
        ui::note(&t!("cli-diff-cut", command = format!("git diff {} {}", diff.base, diff.commit)));
    }
    exit
}
