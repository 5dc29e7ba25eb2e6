//! Who may reach a daemon, and how commands end.

use std::os::unix::fs::PermissionsExt;

use nix::sys::signal::Signal;
use serde_json::{Value, json};

use crate::support::project::{Output, Project, kaosctl};
use crate::support::window::Window;

#[test]
fn one_daemon_has_a_private_socket_and_a_stale_one_is_replaced() {
    let project = Project::new();
    let daemon = project.start(&[]);
    assert_eq!(project.socket().metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert!(project.kaosd(&[]).exits(2).stderr.contains("already running"));
    let mut other = project.command(env!("CARGO_BIN_EXE_kaosd"));
    other.arg("--once").env("KAOS_STATE_DIR", project.root.join("other-state"));
    assert!(String::from_utf8_lossy(&other.output().unwrap().stderr).contains("another state"));
    assert_eq!(project.ctl(&["status", "--json"]).json()["daemon"]["pid"], daemon.child.id());

    daemon.end(Signal::SIGKILL);
    assert!(project.socket().exists());
    assert!(project.ctl(&["status"]).exits(3).stderr.contains("start one: kaosd"));
    let mut daemon = project.start(&[]);
    project.ctl(&["stop"]).exits(0);
    assert_eq!(daemon.exit_code(), Some(0));
    assert!(!project.socket().exists());
}

#[test]
fn an_agent_that_finds_the_socket_is_refused() {
    let project = Project::new().settings("sandbox = 'off'");
    let socket = project.socket().display().to_string();
    let script = format!(
        "env -u KAOS_MAILBOX KAOS_SOCKET='{socket}' kaosctl pause 2> said.txt || echo $? > code.txt"
    );
    let project = project.task("T01", "", &script);
    project.once().exits(0);
    assert_eq!(project.read("code.txt"), "5\n");
    assert!(project.read("said.txt").contains("inside a run"));
}

#[test]
fn the_project_is_found_from_any_folder_inside_it_or_by_name() {
    let project = Project::new().task("T01", "", "true");
    let _daemon = project.start(&["--paused"]);
    let next = |folder, arguments: &[&str]| {
        let mut command = project.command(kaosctl());
        Output::of(command.current_dir(folder).args(arguments).args(["next", "--json"])).json()
    };
    assert_eq!(next(project.path.join("TASKS"), &[])["id"], "T01");
    assert_eq!(next(project.root.clone(), &["-C", "project/TASKS"])["id"], "T01");
}

#[test]
fn with_json_every_line_of_output_is_json() {
    let project = Project::new().task("T01", "", "echo hi | tee a.txt").task("T02", "", "false");
    let _daemon = project.start(&["--paused"]);
    for line in [
        "status",
        "next",
        "run T01",
        "verify",
        "verify T01",
        "history",
        "show T01",
        "logs T01",
        "logs -f T01",
        "attach T01",
        "wait T01",
        "diff T01",
        "digest",
        "graph",
        "search hi",
        "cancel T02",
        "retry T02",
        "move T02 backlog",
        "wait",
        "add --backlog More",
        "show T77",
        "pause",
        "resume",
        "reload",
        "doctor",
        "init",
        "socket",
        "stop",
    ] {
        let output = project.ctl(&line.split(' ').chain(["--json"]).collect::<Vec<_>>());
        let values: Result<Vec<Value>, _> =
            output.stdout.lines().map(serde_json::from_str).collect();
        assert!(values.is_ok_and(|values| !values.is_empty()), "{line}: {output:?}");
        assert_eq!(output.code, Some(if line == "show T77" { 4 } else { 0 }), "{line}: {output:?}");
    }
}

#[test]
fn a_wait_goes_on_across_a_restart() {
    let project = Project::new().task("T01", "", "mark working; await go; touch a.txt");
    let daemon = project.start(&[]);
    project.await_mark("working");
    let mut window = Window::open(&project, &["wait"]);
    window.sees("Task T01");
    daemon.end(Signal::SIGTERM);
    window.sees("The daemon has gone");
    project.mark("go");
    let _daemon = project.start(&[]);
    window.exits(0);
    assert_eq!(project.landed(), ["T01"]);
}

#[test]
fn colour_is_for_terminals_without_no_color() {
    let mut project = Project::new();
    let is_coloured = |project: &Project| {
        let mut window = Window::open(project, &["status"]);
        window.exits(3);
        window.received().contains('\x1b')
    };
    assert!(is_coloured(&project));
    project.env.insert("NO_COLOR".into(), "1".into());
    assert!(!is_coloured(&project));
}

#[test]
fn completion_offers_the_ids_of_tasks() {
    let project = Project::new().task("T01", "", "true").task("T12", "", "true");
    let _daemon = project.start(&["--paused"]);
    let mut command = project.command(kaosctl());
    command.env("KAOSCTL_COMPLETE", "fish").args(["--", "kaosctl", "show", "T1"]);
    assert_eq!(Output::of(&mut command).exits(0).stdout, "T12\tTask T12\n");
}

#[test]
fn serbian_reaches_the_prompt_and_the_report() {
    let mut project = Project::new().task("T01", "", "touch a.txt");
    project.env.insert("LANG".into(), "sr_RS.UTF-8".into());
    let _daemon = project.start(&[]);
    assert_eq!(project.ctl(&["wait", "T01", "--json"]).exits(0).json()["state"], json!("done"));
    assert!(project.marks("prompt-T01")[0].starts_with("Radiš za KAOS"));
    let report = project.report("T01");
    for heading in
        ["**Datum:**", "**Trajanje:**", "## Verifikacija", "## Agent output", "## Commit"]
    {
        assert!(report.contains(heading), "{heading} is not in {report}");
    }
}
