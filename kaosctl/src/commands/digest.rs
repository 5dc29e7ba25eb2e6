use proto::api::ApiClient;
use proto::text::local_time;
use proto::{Digest, HistoryEntry, TaskState, Time, t};

use crate::context::Context;
use crate::exit::Outcome;
use crate::ui::{self, Page, style, task};
use crate::values;

/// So that the digest stays about one screen. What needs a person is never left out.
const MOST_ROWS: usize = 5;
const MOST_IDS: usize = 36;

/// Sum up what happened while you were away
#[derive(clap::Args)]
pub struct Args {
    /// The start of the period: 22:00, 12h, or a date and time
    #[arg(long, value_name = "TIME", value_parser = values::time_back)]
    since: Option<Time>,
}

pub async fn run(args: Args, context: &Context) -> Outcome {
    let mut digest = context.connect().await?.digest(args.since).await?;
    if !context.json {
        task::leave_out_held(&mut digest.waiting, &digest.holds);
    }
    context.show(&digest, render)
}

fn render(page: &mut Page, digest: &Digest) {
    let tokens = digest.spending.tokens.input.saturating_add(digest.spending.tokens.output);
    page.text(0, style::BOLD, &t!("cli-since", time = local_time(digest.since.0)));
    let totals = ui::facts([
        Some(t!("cli-landed-count", count = digest.landed.len())),
        Some(t!("cli-agent-time", time = ui::seconds(digest.agent_seconds))),
        Some(ui::dollars(digest.spending.usd)),
        task::notional(&digest.spending),
        (tokens > 0).then(|| t!("cli-tokens", count = tokens)),
    ]);
    page.text(0, style::PLAIN, &totals);

    if digest.landed.len() > MOST_ROWS {
        folded(page, &digest.landed);
    } else if !digest.landed.is_empty() {
        page.heading(&t!("cli-landed"));
        let width = task::name_width(digest.landed.iter().map(|run| run.id.as_str()));
        digest.landed.iter().for_each(|run| task::ended(page, run, width));
    }
    if !digest.needs_person.is_empty() || !digest.holds.is_empty() {
        page.heading(&t!("cli-needs-you"));
        digest.holds.iter().for_each(|hold| task::hold(page, hold));
        task::list(page, &digest.needs_person);
    }
    for (heading, tasks, all) in [
        (t!("cli-running"), &digest.running, "kaosctl status"),
        (t!("cli-waiting"), &digest.waiting, "kaosctl status --state pending"),
        (t!("cli-proposals"), &digest.proposed, "kaosctl status --state backlog"),
    ] {
        if !tasks.is_empty() {
            page.heading(&heading);
            task::list(page, tasks.iter().take(MOST_ROWS));
            task::more(page, tasks.len().saturating_sub(MOST_ROWS), all);
        }
    }
}

/// Only the IDs. A revert has landed too, and keeps its row so that it is not taken for done.
fn folded(page: &mut Page, landed: &[HistoryEntry]) {
    let (done, reverts): (Vec<_>, Vec<_>) =
        landed.iter().partition(|run| run.state == TaskState::Done);
    let ids: Vec<_> = done.iter().take(MOST_IDS).map(|run| run.id.as_str()).collect();
    page.labelled(style::PLAIN, TaskState::Done.emoji(), &ids.join(" "));
    task::more(page, done.len() - ids.len(), "kaosctl history");
    reverts.into_iter().for_each(|run| task::ended(page, run, 0));
}
