//! What is not the agent's failure costs no attempt, and still lands nothing.

use std::fs;

use super::{assert_has, attempts, commit};
use crate::support::project::{Project, eventually};

#[test]
fn the_same_outside_failure_on_three_tasks_pauses_the_queue() {
    let mut project = Project::new().settings("max_parallel = 1\nattempts = 1").check("linter");
    let tools = project.mark_path("bin");
    project.env.insert("PATH".into(), format!("{}:{}", tools.display(), project.env["PATH"]));
    let install = format!("mkdir -p {0}; cp /bin/true {0}/linter", tools.display());
    project.sh(&install);
    for id in ["T01", "T02", "T03"] {
        project.save_task(id, "", &format!("mark started; await go; touch {id}"));
    }
    let _daemon = project.start(&[]);
    project.await_mark("started");
    fs::remove_dir_all(&tools).unwrap();
    project.mark("go");

    let is_paused = || Some(project.ctl(&["status"]).stdout).filter(|s| s.contains("three tasks"));
    assert_has(&eventually("the pause", is_paused), &["`linter`", "kaosctl resume"]);
    project.save_task("T04", "", "touch T04");
    eventually("the new task", || (project.ctl(&["show", "T04"]).code == Some(0)).then_some(()));
    project.await_reason("T04", "three tasks");
    assert!(project.landed().is_empty());

    project.sh(&install);
    project.ctl(&["resume"]).exits(0);
    for id in ["T01", "T02", "T03", "T04"] {
        project.await_state(id, "done");
        assert_eq!(attempts(&project, id), [1]);
    }
}

#[test]
fn a_taken_port_holds_the_work_until_a_retry() {
    let project = Project::new()
        .settings("attempts = 1")
        .check("test ! -f $MARKS/taken || { echo 'bind: address already in use'; exit 1; }")
        .task("T01", "", "mark taken; touch a");
    project.once().exits(1);
    assert!(project.landed().is_empty());
    assert_has(&project.report("T01"), &["a port that it needs is taken", "kaosctl retry T01"]);

    let _daemon = project.start(&[]);
    fs::remove_file(project.mark_path("taken")).unwrap();
    project.ctl(&["retry", "T01"]);
    project.await_state("T01", "done");
    assert_eq!(attempts(&project, "T01"), [1]);
}

#[test]
fn a_port_that_was_taken_for_a_moment_costs_no_attempt() {
    let check = "! rm $MARKS/taken || { echo 'Error: listen EADDRINUSE'; exit 1; }";
    let project =
        Project::new().settings("attempts = 1").check(check).task("T01", "", "mark taken; touch a");
    project.once().exits(0);
}

#[test]
fn a_check_that_collides_with_its_neighbour_is_tried_alone() {
    let check = "test -f a || exit 0
        test -f b || { mark checking; test -f $MARKS/collided || { await collided; exit 1; }; }
        test -f $MARKS/collided || mark collided";
    let project = Project::new()
        .settings("attempts = 1")
        .check(check)
        .task("T01", "", "touch a")
        .task("T02", "", "await checking; touch b");
    project.once().exits(0);
    assert_eq!(project.landed(), ["T01", "T02"]);
}

/// The user commits something that fails while the agent works.
fn break_the_target(project: &Project) {
    project.await_mark("started");
    commit(project, &[("broken", "")]);
    project.mark("go");
    project.await_reason("T01", "the target fails without this work too");
}

fn waiting_agent() -> Project {
    Project::new().settings("attempts = 1").task("T01", "", "mark started; await go; touch a")
}

#[test]
fn work_on_a_target_that_the_user_broke_waits_until_the_user_mends_it() {
    let project = waiting_agent();
    let _daemon = project.start(&[]);
    break_the_target(&project);
    project.sh("git rm -q broken; git commit -qm Mend");
    project.await_state("T01", "done");
    assert_eq!(attempts(&project, "T01"), [1]);
}

#[test]
fn work_on_a_broken_target_lands_after_the_task_that_mends_it() {
    let project = waiting_agent().task("T02", "", "rm broken");
    project.replace("TASKS/T02.md", "pending", "backlog");
    let _daemon = project.start(&[]);
    break_the_target(&project);
    project.ctl(&["run", "T02"]).exits(0);
    project.await_state("T01", "done");
    assert_eq!(project.landed(), ["T02", "T01"]);
}

#[test]
fn after_a_resume_a_broken_target_is_the_agents_to_mend() {
    for command in [&["resume"][..], &["run", "T01"]] {
        let project = waiting_agent();
        let _daemon = project.start(&[]);
        break_the_target(&project);
        project.ctl(command);
        project.await_state("T01", "failed");
    }
}
