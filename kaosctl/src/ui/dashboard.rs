//! The page of `status`: what needs a person, then what runs, then what waits, then the rest.

use std::path::Path;

use proto::{Billing, Containment, DaemonView, Hold, Status, TaskState, TaskView, t};

use super::task::{self, UNDER};
use super::{Page, dollars, facts, style};

/// As many tasks as are ever shown of one state, and so as many as are asked for.
pub const MOST_PER_STATE: usize = 64;
const MOST_WAITING: usize = 10;
const MOST_PROBLEMS: usize = 5;
/// A longer list of tasks that are at rest is folded into one line.
const MOST_AT_REST: usize = 7;

pub fn render(page: &mut Page, status: &Status) {
    header(page, &status.daemon);
    let count = |state| status.counts.get(&state).copied().unwrap_or(0);
    let listed = |state| status.tasks.iter().filter(move |task| task.state == state);
    let calm = |state| listed(state).filter(|task| !task.needs_person).collect::<Vec<_>>();
    let rest = |page: &mut Page, state: TaskState, shown: usize| {
        let shown = shown + listed(state).filter(|task| task.needs_person).count();
        task::more(page, count(state).saturating_sub(shown), &listing(state));
    };

    let needy: Vec<_> = status.tasks.iter().filter(|task| task.needs_person).collect();
    section(page, &t!("cli-needs-you"), &needy);
    for state in [TaskState::Waiting, TaskState::Review, TaskState::Failed] {
        // Such as approved work that has yet to be taken up.
        task::list(page, calm(state));
        rest(page, state, calm(state).len());
    }
    for (heading, state, most) in [
        (t!("cli-running"), TaskState::Running, MOST_PER_STATE),
        (t!("cli-waiting"), TaskState::Pending, MOST_WAITING),
    ] {
        let mut tasks = calm(state);
        tasks.truncate(most);
        section(page, &heading, &tasks);
        rest(page, state, tasks.len());
    }
    for (heading, state) in [
        (t!("cli-backlog"), TaskState::Backlog),
        (t!("cli-done"), TaskState::Done),
        (t!("cli-cancelled"), TaskState::Cancelled),
    ] {
        if count(state) <= MOST_AT_REST {
            section(page, &heading, &calm(state));
        } else {
            page.heading(&heading);
            let folded = t!("cli-folded", count = count(state), command = listing(state));
            page.labelled(style::PLAIN, state.emoji(), &folded);
        }
    }
    problems(page, status);
    if status.counts.values().all(|count| *count == 0) {
        page.gap();
        page.text(0, style::PLAIN, &t!("cli-no-tasks", folder = status.daemon.tasks_dir.as_str()));
        page.command(0, "kaosctl add");
    }
}

fn listing(state: TaskState) -> String {
    format!("kaosctl status --state {}", state.as_str())
}

fn section(page: &mut Page, heading: &str, tasks: &[&TaskView]) {
    if !tasks.is_empty() {
        page.heading(heading);
        task::list(page, tasks.iter().copied());
    }
}

fn header(page: &mut Page, daemon: &DaemonView) {
    let project = Path::new(&daemon.project).file_name().unwrap_or_default().to_string_lossy();
    let (spent, budget) = (dollars(daemon.today.usd), dollars(daemon.today.budget_usd));
    let summary = facts([
        Some(format!("→ {}", daemon.target)),
        Some(t!("cli-parallel", count = daemon.max_parallel)),
        Some(t!("cli-today", spent = spent, budget = budget)),
        task::notional(&daemon.today),
    ]);
    page.labelled(style::BOLD, &project, &summary);

    let containment = match daemon.containment {
        Containment::Scope => "systemd scope",
        Containment::Cgroup => "cgroup",
        Containment::Subreaper => "subreaper",
    };
    let sandbox = if daemon.sandbox { t!("cli-sandbox") } else { t!("cli-no-sandbox") };
    let host = [format!("pid {}", daemon.pid), containment.to_owned(), sandbox];
    let billing = daemon.agents.iter().map(|agent| {
        let agent_name = agent.name.as_str();
        match agent.billing {
            Billing::ApiKey => Some(t!("cli-billing-api-key", agent = agent_name)),
            Billing::Subscription => Some(t!("cli-billing-subscription", agent = agent_name)),
            Billing::Unmetered | Billing::Unknown => None,
        }
    });
    page.text(0, style::DIM, &facts(host.map(Some).into_iter().chain(billing)));
    for agent in daemon.agents.iter().filter(|agent| agent.billing == Billing::Unmetered) {
        page.text(0, style::DIM, &t!("cli-billing-unmetered", agent = agent.name.as_str()));
    }
    notices(page, daemon);
}

/// Pauses and warnings.
pub fn notices(page: &mut Page, daemon: &DaemonView) {
    if holds(daemon).next().is_some() || !daemon.warnings.is_empty() {
        page.gap();
    }
    holds(daemon).for_each(|hold| task::hold(page, hold));
    for warning in &daemon.warnings {
        page.labelled(style::PLAIN, "🔶", warning);
    }
}

pub fn holds(daemon: &DaemonView) -> impl Iterator<Item = &Hold> {
    daemon.pause.iter().chain(daemon.agents.iter().flat_map(|agent| &agent.pause))
}

fn problems(page: &mut Page, status: &Status) {
    if !status.problems.is_empty() {
        page.heading(&t!("cli-problems"));
    }
    for problem in status.problems.iter().take(MOST_PROBLEMS) {
        let place = format!("{}/{}:{}", status.daemon.tasks_dir, problem.file, problem.line);
        page.labelled(style::PLAIN, "🔶", &format!("{place}: {}", problem.message));
        page.text(UNDER, style::DIM, problem.hint.as_deref().unwrap_or_default());
    }
    if status.problems.len() > MOST_PROBLEMS {
        page.command(UNDER, "kaosd check");
    }
}
