use proto::api::ApiClient;
use proto::text::local_time;
use proto::{AttemptView, TaskDetail, t};

use crate::context::Context;
use crate::exit::Outcome;
use crate::ui::task::{UNDER, name_width};
use crate::ui::text::pad;
use crate::ui::{self, Page, facts, style};
use crate::values::Task;

/// Show one task in full: where it stands, its turns and its text
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    task: Task,
}

pub async fn run(args: Args, context: &Context) -> Outcome {
    context.show(&context.connect().await?.get(args.task.id).await?, render)
}

fn render(page: &mut Page, detail: &TaskDetail) {
    ui::task::standing(page, &detail.task);
    page.gap();
    fields(page, detail);
    let is_told = |question: &&String| {
        detail.task.reason.as_ref().is_some_and(|reason| reason.contains(*question))
    };
    if let Some(question) = detail.question.as_ref().filter(|question| !is_told(question)) {
        page.heading(&t!("cli-question"));
        page.text(UNDER, style::PLAIN, question);
    }
    if !detail.turns.is_empty() {
        page.heading(&t!("cli-turns"));
        detail.turns.iter().for_each(|each| turn(page, each));
    }
    if !detail.checks.is_empty() {
        page.heading(&t!("cli-checks"));
        ui::checks::list(page, &detail.checks);
    }
    page.heading(&t!("cli-text"));
    page.verbatim(UNDER, style::PLAIN, detail.text.trim_end());
}

fn fields(page: &mut Page, detail: &TaskDetail) {
    let task = &detail.task;
    let joined = |words: Vec<&str>| (!words.is_empty()).then(|| words.join(", "));
    let fields = [
        (t!("cli-field-file"), Some(format!("{}:{}", detail.path, task.line))),
        (
            t!("cli-field-depends-on"),
            joined(task.depends_on.iter().map(|id| id.as_str()).collect()),
        ),
        (t!("cli-field-agent"), task.agent.clone()),
        (t!("cli-field-model"), task.model.clone()),
        (t!("cli-field-started"), task.started.map(|time| local_time(time.0))),
        (t!("cli-field-finished"), task.finished.map(|time| local_time(time.0))),
        (t!("cli-field-commit"), task.commit.clone()),
        (t!("cli-field-report"), detail.report.clone()),
        (t!("cli-field-moves"), joined(detail.moves.iter().map(|state| state.as_str()).collect())),
    ];
    let width = name_width(fields.iter().map(|(label, _)| label.as_str()));
    for (label, value) in &fields {
        page.labelled(style::DIM, &pad(label, width + 1), value.as_deref().unwrap_or_default());
    }
}

fn turn(page: &mut Page, turn: &AttemptView) {
    let summary = facts([
        Some(t!("cli-attempt", number = turn.attempt)),
        Some(turn.agent.clone()),
        turn.model.clone(),
        turn.seconds.map(ui::seconds),
        turn.cost_usd.map(ui::dollars),
        turn.tokens
            .map(|tokens| t!("cli-tokens", count = tokens.input.saturating_add(tokens.output))),
    ]);
    page.labelled(style::BOLD, &format!("{:2}", turn.turn), &summary);
    page.text(UNDER, style::DIM, turn.result.as_deref().unwrap_or_default());
}
