//! Supervision and recovery as a user meets them, through the real daemon.

mod bounds;
mod crashes;
mod format_1;
mod full_disk;
mod restarts;
mod systemd;

use std::fs;
use std::path::PathBuf;

use nix::sys::signal::Signal;
use serde_json::{Value, json};

use crate::support::needs;
use crate::support::project::{Daemon, Project, eventually};

/// Leaves a double-forked child in a session of its own, deaf to signals.
const LEAVE_A_CHILD: &str = r#"(setsid sh -c 'trap "" INT TERM HUP; : >$0; exec sleep 300' \
    $MARKS/child-$KAOS_TASK_ID &); await child-$KAOS_TASK_ID"#;

fn project() -> Project {
    Project::new().settings("limits.grace = '400ms'")
}

fn status(project: &Project) -> Value {
    project.rpc("daemon.status", json!({}))["daemon"].take()
}

/// The command lines of all that runs in the project, but for the daemon and its git.
fn strays(project: &Project, daemon: &Daemon) -> Vec<String> {
    let daemon = daemon.child.id().cast_signed();
    let others = project.processes().into_iter().filter(|(pid, _)| *pid != daemon);
    others.map(|(_, line)| line).filter(|line| !line.starts_with("git ")).collect()
}

/// The directory of an agent's turn, in the project's only run.
fn turn_dir(project: &Project, turn: u32) -> PathBuf {
    let run = fs::read_dir(project.root.join("state/runs")).unwrap().next().unwrap().unwrap();
    run.path().join(format!("turn-{turn}"))
}

fn await_no_process(project: &Project) {
    eventually("every process to end", || project.processes().is_empty().then_some(()));
}

fn await_starts(project: &Project, mark: &str, count: usize) {
    eventually(mark, || (project.marks(mark).len() == count).then_some(()));
}
