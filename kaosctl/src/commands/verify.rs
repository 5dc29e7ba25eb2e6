use proto::api::ApiClient;
use proto::{Verification, t};

use crate::context::Context;
use crate::exit::{Exit, Outcome};
use crate::ui::{self, Page, style};
use crate::values;

/// Run the checks on the target's tip, or again on a task's commit
#[derive(clap::Args)]
pub struct Args {
    /// The task [default: none, check the target's tip]
    #[arg(add = values::task_ids())]
    id: Option<String>,
}

pub async fn run(args: Args, context: &Context) -> Outcome {
    let client = context.connect_patiently().await?;
    ui::note_on_terminal(&t!("cli-verifying"));
    let verification = client.verify(args.id).await?;
    context.show(&verification, render)?;
    Ok(Exit::success_if(verification.passed))
}

fn render(page: &mut Page, verification: &Verification) {
    ui::checks::list(page, &verification.checks);
    page.gap();
    for note in &verification.notes {
        page.text(0, style::PLAIN, note);
    }
    if let Some(base) = &verification.base {
        page.text(0, style::PLAIN, &t!("cli-verified-against", commit = ui::short_commit(base)));
    }
    let commit = ui::short_commit(&verification.commit);
    if verification.passed {
        page.text(0, style::GOOD, &t!("cli-verified", commit = commit));
    } else {
        page.text(0, style::BAD, &t!("cli-not-verified", commit = commit));
    }
    page.text(0, style::PLAIN, verification.reason.as_deref().unwrap_or_default());
}
