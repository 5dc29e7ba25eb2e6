//! The report's markdown. Text from agents and checks goes in fences or is escaped, so that it
//! cannot pass for KAOS's own word.

use std::time::Duration;

use jiff::Timestamp;
use proto::text::{duration, local_time};
use proto::{TaskState, Tokens, t};

use crate::runs::{Finish, Phase, Run, TurnRecord, TurnResult};
use crate::text::{code, fenced, inline};
use crate::workspace::{Change, ChangeKind};

const MOST_FILES: usize = 200;

#[derive(Default)]
struct Page(String);

impl Page {
    fn line(&mut self, text: &str) {
        self.0 += text;
        self.0 += "\n";
    }

    fn block(&mut self, text: &str) {
        if !self.0.ends_with("\n\n") {
            self.line("");
        }
        self.line(text.trim_end());
        self.line("");
    }

    fn section(&mut self, heading: &str) {
        self.block(&format!("## {heading}"));
    }

    /// Two trailing spaces keep the fields on lines of their own when rendered.
    fn field(&mut self, label: &str, value: &str) {
        self.line(&format!("**{label}:** {value}  "));
    }

    fn item(&mut self, label: &str, value: &str) {
        self.line(&format!("- {label}: {value}"));
    }
}

pub fn render(run: &Run, changes: &[Change], reference: &str) -> String {
    let mut page = Page::default();
    page.line(&format!("# {}: {}\n", run.task.id(), run.terms.title));
    summary(&mut page, run, reference);

    page.section(&t!("report-verification"));
    page.block(
        &run.evidence
            .as_ref()
            .map_or_else(|| t!("report-not-checked"), |evidence| evidence.markdown()),
    );

    // The checks after an approval leave the guards out, so those before it are shown too.
    let is_waived = run.evidence.as_ref().is_some_and(|evidence| evidence.waived);
    if let Some(before) = run.turns.last().and_then(|turn| turn.evidence.as_ref())
        && is_waived
    {
        page.block(&format!("### {}", t!("report-before-approval")));
        page.block(&before.markdown());
    }

    if let Some((last, earlier)) = run.turns.split_last() {
        page.section(&t!("report-agent-output"));
        turn(&mut page, last);
        commit(&mut page, run);
        files(&mut page, changes);
        earlier_turns(&mut page, earlier);
    } else {
        commit(&mut page, run);
        files(&mut page, changes);
    }
    page.0.trim_end().to_owned() + "\n"
}

fn summary(page: &mut Page, run: &Run, reference: &str) {
    let ended = match run.phase {
        Phase::Closed { at, .. } => at,
        _ => Timestamp::now(),
    };
    let took = Duration::try_from(ended.duration_since(run.started)).unwrap_or_default();
    page.field(&t!("report-date"), &local_time(ended));
    page.field(&t!("report-duration"), &duration(took));
    page.field(
        &t!("report-status"),
        &format!("{} {}", run.state().emoji(), state_word(run.state())),
    );
    page.field(&t!("report-attempts"), &run.attempts().to_string());
    let usd = run.cost_usd().map(|usd| dollars(usd, run.charges().all(|charge| charge.notional)));
    let cost: Vec<_> = usd.into_iter().chain(run.tokens().map(tokens)).collect();
    if !cost.is_empty() {
        page.field(&t!("report-cost"), &cost.join(", "));
    }
    if let Some(reason) = run.reason() {
        page.field(&t!("report-result"), &inline(&reason));
    }
    if let Some(next) = super::next_command(run, reference) {
        page.field(&t!("report-next"), &code(&next));
    }
}

fn state_word(state: TaskState) -> String {
    match state {
        TaskState::Backlog => t!("report-state-backlog"),
        TaskState::Pending | TaskState::Running => t!("report-state-pending"),
        TaskState::Waiting => t!("report-state-waiting"),
        TaskState::Review => t!("report-state-review"),
        TaskState::Done => t!("report-state-done"),
        TaskState::Failed => t!("report-state-failed"),
        TaskState::Cancelled => t!("report-state-cancelled"),
    }
}

fn dollars(usd: f64, notional: bool) -> String {
    let amount = if usd < 0.1 { format!("${usd:.3}") } else { format!("${usd:.2}") };
    if notional { t!("report-notional", amount = amount) } else { amount }
}

fn tokens(Tokens { input, output }: Tokens) -> String {
    t!("report-tokens", input = input, output = output)
}

fn turn(page: &mut Page, turn: &TurnRecord) {
    let assignment = &turn.assignment;
    let names = [assignment.role.as_deref(), Some(&assignment.agent), assignment.model.as_deref()];
    page.item(
        &t!("report-agent"),
        &inline(&names.into_iter().flatten().collect::<Vec<_>>().join(", ")),
    );
    let Some(result) = &turn.result else { return };
    page.item(&t!("report-ending"), &inline(&result.outcome.ending.to_string()));
    page.item(&t!("report-used"), &usage(result));
    if !result.left_out.is_empty() {
        let files: Vec<_> =
            result.left_out.iter().take(MOST_FILES).map(|file| code(file)).collect();
        page.item(&t!("report-left-out"), &files.join(", "));
    }
    for denial in &result.denials {
        page.item(&t!("report-denied"), &inline(denial));
    }
    for title in &result.proposed {
        page.item(&t!("report-proposed"), &inline(title));
    }
    if let Some(saved) = &result.saved {
        page.item(&t!("report-saved"), &code(saved));
    }
    if !result.summary.trim().is_empty() {
        page.block(&fenced(&result.summary));
    }
}

fn usage(result: &TurnResult) -> String {
    let outcome = &result.outcome;
    let facts = [
        Some(duration(outcome.duration)),
        outcome.cpu.map(|cpu| t!("report-cpu", time = duration(cpu))),
        outcome
            .peak_memory
            .map(|bytes| t!("report-memory", size = bytesize::ByteSize(bytes).to_string())),
        result.cost_usd.map(|usd| dollars(usd, result.notional)),
        result.tokens.map(tokens),
    ];
    facts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

fn commit(page: &mut Page, run: &Run) {
    page.section(&t!("report-commit"));
    match (run.finish(), &run.work) {
        (Some(Finish::Landed { candidate, branch }), _) => {
            page.item(&t!("report-hash"), candidate.commit.as_str());
            page.item(&t!("report-branch"), &inline(branch.as_str()));
            page.item(&t!("report-base"), candidate.parent.as_str());
        }
        (_, Some(work)) => page.block(&t!("report-kept", commit = work.commit.as_str())),
        (_, None) => page.block(&t!("report-nothing-landed")),
    }
}

fn files(page: &mut Page, changes: &[Change]) {
    if changes.is_empty() {
        return;
    }
    page.section(&t!("report-files"));
    for Change { path, kind, added, removed } in changes.iter().take(MOST_FILES) {
        let note = match kind {
            ChangeKind::Added => format!(", {}", t!("report-new")),
            ChangeKind::Deleted => format!(", {}", t!("report-deleted")),
            ChangeKind::Modified => String::new(),
        };
        page.line(&format!("- {} (+{added} -{removed}{note})", code(path)));
    }
    if changes.len() > MOST_FILES {
        page.line(&format!("- {}", t!("report-more-files", count = changes.len() - MOST_FILES)));
    }
}

fn earlier_turns(page: &mut Page, turns: &[TurnRecord]) {
    if !turns.is_empty() {
        page.section(&t!("report-earlier-attempts"));
    }
    for earlier in turns {
        page.block(&format!(
            "### {}",
            t!("report-attempt", attempt = earlier.attempt, turn = earlier.number)
        ));
        if let Some(remark) = &earlier.remark {
            page.block(&inline(remark));
        }
        turn(page, earlier);
        if let Some(evidence) = &earlier.evidence {
            page.block(&evidence.markdown());
        }
    }
}
