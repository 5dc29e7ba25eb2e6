use proto::api::ApiClient;
use proto::{ErrorKind, Finding, Health, t};

use crate::context::Context;
use crate::exit::{Exit, Outcome};
use crate::kaosd;
use crate::ui::task::UNDER;
use crate::ui::{self, Page, style};

/// Try everything that a night's work needs, and say how to mend what fails
///
/// The agent, git, the checks, the task files, containment and the disk are tried in the daemon's
/// own environment or, where none is running, in this shell's. Nothing is spent.
#[derive(clap::Args)]
pub struct Args {}

pub async fn run(_: Args, context: &Context) -> Outcome {
    ui::note_on_terminal(&t!("cli-doctoring"));
    let findings = match context.connect_patiently().await {
        Err(failure) if failure.is(ErrorKind::Unavailable) => kaosd::ask(context, "doctor")?,
        client => client?.doctor().await?,
    };
    context
        .show(&findings, |page, findings| findings.iter().for_each(|each| finding(page, each)))?;
    Ok(Exit::success_if(findings.iter().all(|finding| finding.health != Health::Failure)))
}

fn finding(page: &mut Page, finding: &Finding) {
    let mark = match finding.health {
        Health::Ok => "✅",
        Health::Warning => "🔶",
        Health::Failure => "❌",
    };
    page.labelled(style::PLAIN, mark, &format!("{}: {}", finding.topic, finding.message));
    page.text(UNDER, style::WARNING, finding.remedy.as_deref().unwrap_or_default());
}
