use proto::api::ApiClient;
use proto::{Finding, Health};

use crate::context::Context;
use crate::exit::{Exit, Outcome};
use crate::ui::task::UNDER;
use crate::ui::{Page, style};

/// Try everything that a night's work needs, and say how to mend what fails
///
/// The agent, git, the checks, the task files, containment and the disk are tried in the daemon's
/// own environment. Nothing is spent.
#[derive(clap::Args)]
pub struct Args {}

pub async fn run(_: Args, context: &Context) -> Outcome {
    let findings = context.connect_patiently().await?.doctor().await?;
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
