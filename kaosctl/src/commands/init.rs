use proto::{Initialized, t};

use crate::context::Context;
use crate::exit::Outcome;
use crate::kaosd;
use crate::ui::task::{UNDER, name_width};
use crate::ui::text::pad;
use crate::ui::{Page, style};

/// Set a project up: settings, task folders and a task template
///
/// The checks that KAOS detects are written to kaos.toml. Nothing that is there already is touched,
/// and no daemon is needed.
#[derive(clap::Args)]
pub struct Args {}

pub async fn run(_: Args, context: &Context) -> Outcome {
    let has_git = context.paths()?.project.join(".git").exists();
    context.show(&kaosd::ask(context, "init")?, |page, done| render(page, done, has_git))
}

fn render(page: &mut Page, done: &Initialized, has_git: bool) {
    for (heading, lines) in [
        (t!("cli-init-created"), &done.created),
        (t!("cli-init-kept"), &done.kept),
        (t!("cli-init-checks"), &done.checks),
    ] {
        if !lines.is_empty() {
            page.heading(&heading);
            page.verbatim(UNDER, style::PLAIN, &lines.join("\n"));
        }
    }
    if done.checks.is_empty() {
        page.gap();
        page.labelled(style::PLAIN, "🔶", &t!("cli-init-no-checks"));
    }
    page.heading(&t!("cli-init-next"));
    let steps = [
        ("git init", t!("cli-init-git")),
        ("kaosctl doctor", t!("cli-init-doctor")),
        ("kaosd", t!("cli-init-start")),
        ("kaosctl add", t!("cli-init-add")),
    ];
    let width = name_width(steps.iter().map(|(command, _)| *command));
    for (command, purpose) in steps.iter().skip(has_git.into()) {
        page.labelled(style::COMMAND, &format!("   → {} ", pad(command, width)), purpose);
    }
}
