//! The user goes on using git in their checkout while KAOS works.

use crate::support::project::Project;

const SLOW: &str = "mark started; await go; echo new > file";

/// A project whose one task is committed, in `ready/`.
fn tracked(script: &str) -> Project {
    let project = Project::new().task("T01", "", script);
    project
        .sh("mkdir TASKS/ready; mv TASKS/T01.md TASKS/ready; git add TASKS; git commit -qm Plan");
    project
}

#[test]
fn a_stash_of_the_tasks_runs_nothing_again() {
    let project = tracked("echo >> file");
    let _daemon = project.start(&[]);
    project.await_state("T01", "done");

    project.sh("git stash -q");
    assert!(project.has("TASKS/ready/T01.md") && project.has("TASKS/done/T01.md"));
    project.settle();
    assert_eq!(project.get("T01")["state"], "done");
    project.sh("git stash pop -q; git stash -qu -- TASKS");
    project.settle();
    assert_eq!(project.get("T01")["state"], "done");
    project.sh("git stash pop -q");
    project.settle();
    assert_eq!(project.marks("starts"), ["T01 1"]);
}

#[test]
fn a_stale_buffer_runs_nothing_again_but_retry_does() {
    let project = Project::new().task("T01", "", "echo >> file");
    let stale = project.read("TASKS/T01.md");
    project.once().exits(0);
    project.write("TASKS/T01.md", &stale);
    assert_eq!(project.kaosd(&["check", "--json"]).json()["tasks"][0]["state"], "done");
    assert_eq!(project.read("TASKS/T01.md"), stale);

    // Git alone remembers it.
    std::fs::remove_dir_all(project.root.join("state")).unwrap();
    project.once().exits(0);
    assert!(project.read("TASKS/T01.md").contains("**Status:** done"));
    assert!(project.log().contains("`kaosctl retry T01` runs it again"));
    assert_eq!(project.marks("starts").len(), 1);

    let _daemon = project.start(&[]);
    project.ctl(&["retry", "T01"]).exits(0);
    project.settle();
    assert_eq!(project.landed(), ["T01", "T01"]);
}

#[test]
fn a_branch_switch_that_removes_the_file_does_not_stop_the_run() {
    let project = tracked(SLOW);
    let _daemon = project.start(&[]);
    project.await_mark("started");
    project.sh("git add TASKS; git commit -qm Started; git switch -qc other main~2");
    assert!(!project.has("TASKS/active/T01.md"));
    project.mark("go");
    crate::support::project::eventually("the landing", || {
        (project.landed() == ["T01"]).then_some(())
    });
    project.settle();
    assert_eq!(project.sh("git rev-list --count other"), "1");
    assert!(!project.has("file"));

    project.sh("git switch -q main");
    project.await_state("T01", "done");
    assert_eq!(project.marks("starts"), ["T01 1"]);
}

#[test]
fn a_landing_waits_for_a_file_that_is_in_its_way() {
    let project = Project::new().task("T01", "", SLOW);
    let _daemon = project.start(&[]);
    project.await_mark("started");
    project.sh("echo mine > file; echo edited >> README.md");
    project.mark("go");
    project.await_reason("T01", "the landing waits");
    assert_eq!(project.read("file"), "mine\n");

    project.sh("mv file elsewhere");
    assert_eq!(project.await_state("T01", "done")["attempts"], 1);
    assert_eq!(project.sh("cat file; tail -1 README.md"), "new\nedited");
}

#[test]
fn a_wait_sees_that_the_way_has_just_been_cleared() {
    let project = Project::new().task("T01", "", "echo same > README.md; echo new > file");
    project.sh("echo same > README.md; echo mine > file");
    let _daemon = project.start(&[]);
    project.ctl(&["wait", "T01"]).exits(1);
    project.sh("rm file; git commit -qam Mine");
    project.ctl(&["wait", "T01"]).exits(0);
}

#[test]
fn work_lands_on_top_of_what_the_user_committed_meanwhile() {
    let project = Project::new().task("T01", "", SLOW);
    let _daemon = project.start(&[]);
    project.await_mark("started");
    project.sh("echo > mine; git add mine; git commit -qm Mine");
    project.mark("go");
    project.await_state("T01", "done");
    assert_eq!(project.sh("git log --format=%s"), "T01: Task T01\nMine\nStart");
}

#[test]
fn a_missing_target_pauses_until_it_is_there() {
    let project = Project::new().settings("target = 'night'").task("T01", "", "echo > 1");
    let _daemon = project.start(&[]);
    project.await_reason("T01", "night does not exist");
    project.sh("git branch night");
    project.await_state("T01", "done");
    assert_eq!(project.sh("git rev-list --count main; git rev-list --count night"), "1\n2");
}

#[test]
fn the_target_is_remembered_from_the_first_start() {
    let project = Project::new();
    project.once().exits(0);
    project.sh("git switch -qc other");
    project.save_task("T01", "", "echo > 1");
    project.once().exits(0);
    assert_eq!(project.landed(), ["T01"]);
    assert!(!project.has("1"));
}
