//! `/metrics`, in Prometheus's text format. No label holds a task's name.

use axum::extract::State;
use axum::http::header;
use axum::response::IntoResponse;

use super::failure::Reply;
use crate::engine::Handle;

#[derive(Default)]
struct Gauges(String);

impl Gauges {
    fn one(&mut self, name: &str, help: &str, value: f64) {
        self.by(name, help, "", []);
        self.0 += &format!("kaos_{name} {value}\n");
    }

    fn by<'a>(
        &mut self,
        name: &str,
        help: &str,
        label: &str,
        values: impl IntoIterator<Item = (&'a str, f64)>,
    ) {
        self.0 += &format!("# HELP kaos_{name} {help}\n# TYPE kaos_{name} gauge\n");
        for (of, value) in values {
            let of = of.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n");
            self.0 += &format!("kaos_{name}{{{label}=\"{of}\"}} {value}\n");
        }
    }
}

pub async fn text(State(handle): State<Handle>) -> Reply {
    let status = handle.status(&[], Some(0)).await?;
    let (daemon, today) = (&status.daemon, status.daemon.today);
    let tasks = status.counts.iter().map(|(state, count)| (state.as_str(), *count as f64));
    let agents = daemon.agents.iter().map(|agent| (&*agent.name, agent.pause.is_some().into()));
    let usd =
        [("spent", today.usd), ("notional", today.notional_usd), ("reserved", today.reserved_usd)];
    let tokens = [("input", today.tokens.input as f64), ("output", today.tokens.output as f64)];
    let started = daemon.started.0.as_second() as f64;

    let mut out = Gauges::default();
    out.by("build_info", "The daemon's version.", "version", [(&*daemon.version, 1.0)]);
    out.one("start_time_seconds", "When the daemon started, in Unix time.", started);
    out.by("tasks", "Tasks in each state.", "state", tasks);
    out.one("task_problems", "Problems in the task files.", status.problems.len() as f64);
    out.one("warnings", "Warnings about the host or the settings.", daemon.warnings.len() as f64);
    out.one("paused", "1 while no task may start.", daemon.paused.into());
    out.one("idle", "1 while nothing runs or will start by itself.", daemon.idle.into());
    out.by("agent_paused", "1 while an agent starts nothing.", "agent", agents);
    out.one("max_parallel", "Agents that may work at once.", daemon.max_parallel as f64);
    out.by("today_usd", "Dollars since midnight.", "kind", usd);
    out.one("day_budget_usd", "Dollars allowed in a day.", today.budget_usd);
    out.by("today_tokens", "Tokens since midnight.", "direction", tokens);
    let format = [(header::CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")];
    Ok((format, out.0).into_response())
}
