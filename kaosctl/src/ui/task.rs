//! Tasks, pauses and money, as several commands show them.

use proto::text::{local_time, phase, shell_word};
use proto::{HistoryEntry, Hold, Phase, Spending, TaskState, TaskView, t};
use unicode_width::UnicodeWidthStr;

use super::text::pad;
use super::{Page, Row, dollars, facts, short_commit, style, time_between};

/// Where the lines under a task's row begin, past its emoji.
pub const UNDER: usize = 3;
/// In a list a reason is cut to this many lines; `show` has all of it.
const REASON_LINES: usize = 4;

/// The width that lines up these names, short of the rare very long one.
pub fn name_width<'a>(names: impl IntoIterator<Item = &'a str>) -> usize {
    names.into_iter().map(str::width).filter(|width| *width <= 16).max().unwrap_or(0)
}

fn lead(state: TaskState) -> String {
    format!("{} ", state.emoji())
}

/// One task, with its state in words.
pub fn standing(page: &mut Page, task: &TaskView) {
    let tail = facts([
        Some(task.state.as_str().to_owned()),
        Some(progress(task)).filter(|text| !text.is_empty()),
    ]);
    page.row(&Row {
        lead: &lead(task.state),
        name: task.reference(),
        middle: &task.title,
        tail: &tail,
    });
    if let Some(reason) = &task.reason {
        page.text(UNDER, style::PLAIN, reason);
    }
    next_commands(page, task);
}

fn next_commands(page: &mut Page, task: &TaskView) {
    let on_it = |verb| format!("kaosctl {verb} {}", shell_word(task.reference()));
    if task.state == TaskState::Review {
        page.command(UNDER, &on_it("diff"));
    }
    match &task.next {
        Some(next) => page.command(UNDER, next),
        None if task.state == TaskState::Running => page.command(UNDER, &on_it("wait")),
        None => {}
    }
}

pub fn list<'a>(page: &mut Page, tasks: impl IntoIterator<Item = &'a TaskView> + Clone) {
    let width = name_width(tasks.clone().into_iter().map(TaskView::reference));
    for task in tasks {
        let (lead, name, progress) =
            (lead(task.state), pad(task.reference(), width), progress(task));
        let row = Row { lead: &lead, name: &name, middle: &task.title, tail: &progress };
        let reason = task.reason.as_deref().filter(|_| !speaks_for_itself(task));
        let beside = Row { tail: reason.unwrap_or_default(), ..row };
        let is_short = !beside.tail.contains('\n') && page.fits(&beside);
        match reason {
            Some(_) if is_short && progress.is_empty() && !task.needs_person => page.row(&beside),
            _ => {
                page.row(&row);
                page.excerpt(UNDER, reason.unwrap_or_default(), REASON_LINES);
            }
        }
        if task.needs_person || matches!(task.phase, Some(Phase::Terminal | Phase::Frozen)) {
            next_commands(page, task);
        }
    }
}

/// Takes out the reasons that a page gives once, as pauses.
pub fn leave_out_held<'a>(tasks: &mut [TaskView], holds: impl IntoIterator<Item = &'a Hold>) {
    for hold in holds {
        for task in tasks.iter_mut() {
            task.reason.take_if(|reason| *reason == hold.reason);
        }
    }
}

/// Whether the reason would only repeat the row.
fn speaks_for_itself(task: &TaskView) -> bool {
    use Phase::*;
    let is_at_work = matches!(task.phase, Some(Agent | Terminal | Frozen | Checking | Inspecting));
    !task.needs_person && (is_at_work || task.state == TaskState::Done)
}

/// A running task in one line, never more.
pub fn running(page: &mut Page, task: &TaskView) {
    let (lead, tail) = (lead(task.state), progress(task));
    page.row(&Row { lead: &lead, name: task.reference(), middle: &task.title, tail: &tail });
}

/// Phase, time, cost and commit, as far as there are any.
fn progress(task: &TaskView) -> String {
    let is_running = task.state == TaskState::Running;
    let end =
        if is_running { Some(jiff::Timestamp::now()) } else { task.finished.map(|end| end.0) };
    if task.state == TaskState::Pending {
        return String::new();
    }
    facts([
        task.phase.map(phase),
        (task.attempts > 1 && is_running).then(|| t!("cli-attempt", number = task.attempts)),
        task.started.zip(end).map(|(start, end)| time_between(start, end)),
        task.cost_usd.map(dollars),
        task.commit.as_deref().map(short_commit),
    ])
}

/// A run that has ended, in one line.
pub fn ended(page: &mut Page, run: &HistoryEntry, name_width: usize) {
    let tail = facts([
        Some(time_between(run.started, run.finished.0)),
        run.cost_usd.map(dollars),
        run.commit.as_deref().map(short_commit),
    ]);
    let name = pad(run.id.as_str(), name_width);
    page.row(&Row { lead: &lead(run.state), name: &name, middle: &run.title, tail: &tail });
}

pub fn hold(page: &mut Page, hold: &Hold) {
    page.labelled(style::PLAIN, "🛑", &hold.reason);
    if let Some(until) = hold.until {
        page.text(UNDER, style::DIM, &t!("cli-until", time = local_time(until.0)));
    }
    if let Some(next) = &hold.next {
        page.command(UNDER, next);
    }
}

/// What a subscription's work would have cost, if there was any.
pub fn notional(spending: &Spending) -> Option<String> {
    (spending.notional_usd > 0.0).then(|| t!("cli-notional", usd = dollars(spending.notional_usd)))
}

/// The line under a list of which only a part is shown.
pub fn more(page: &mut Page, hidden: usize, command: &str) {
    if hidden > 0 {
        page.text(UNDER, style::DIM, &t!("cli-more", count = hidden, command = command));
    }
}
