//! What keeps a night's work safe with nobody watching. A script stands in for Claude Code here;
//! `real_agents` has the CLI itself.

mod money;
mod night;
mod notify;
mod pauses;
mod preflight;
mod questions;
mod roles;

use std::fs;

use serde_json::{Value, json};

use crate::support::project::Project;

/// A project in which a task's script has the functions of `claude.sh`, also as the agent `claude`,
/// and the `notify` command adds each event to the mark `notified`.
fn project() -> Project {
    let mut project = Project::new();
    project.env.insert("KAOS_CONTAINMENT".into(), "subreaper".into());
    fs::write(project.mark_path("script"), include_str!("claude.sh")).unwrap();
    let [agent, notified] =
        ["agent", "notified"].map(|name| json!(project.mark_path(name).display().to_string()));
    project
        .settings(&format!("agents.claude.command = [{agent}]\nnotify = ['tee', '-a', {notified}]"))
}

const CLAUDE: &str = "**Agent:** claude";

fn daemon_view(project: &Project) -> Value {
    project.rpc("daemon.status", json!({}))["daemon"].take()
}

/// The events of one kind that the `notify` command has got.
fn notified(project: &Project, kind: &str) -> Vec<Value> {
    let events = project.marks("notified");
    let events = events.iter().filter_map(|line| serde_json::from_str::<Value>(line).ok());
    events.filter(|event| event["kind"] == kind).collect()
}

fn prompt(project: &Project, id: &str) -> String {
    project.marks(&format!("prompt-{id}")).join("\n")
}

#[track_caller]
fn assert_holds(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no {part:?} in {text}");
    }
}
