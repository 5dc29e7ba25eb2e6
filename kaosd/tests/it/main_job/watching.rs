//! Saving a file is all that it takes.

use nix::sys::signal::Signal;

use crate::support::project::{Project, eventually};

const SLOW: &str = "echo > partial; mark started; await go";

fn await_no_agent(project: &Project) {
    let is_agent = |(_, line): &(i32, String)| line.contains("marks/agent");
    eventually("the agent to end", || (!project.processes().iter().any(is_agent)).then_some(()));
}

#[test]
fn a_task_starts_however_it_is_saved() {
    let project = Project::new();
    project.sh("rmdir TASKS");
    let _daemon = project.start(&[]);
    let text = |id: &str| format!("# {id}: Work\n\n```sh\necho > {id}\n```\n");

    project.write("TASKS/T01.md", &text("T01"));
    project.write("TASKS/.T02.md.swp", &text("T02"));
    project.sh("mv TASKS/.T02.md.swp TASKS/T02.md");
    project.write("TASKS/new/deeper/T03.md", &text("T03"));
    project.write("elsewhere/T04.md", &text("T04"));
    project.sh("mv elsewhere TASKS/moved");
    // Asking the daemon would make it look.
    eventually("four landings", || (project.landed().len() == 4).then_some(()));
}

#[test]
fn a_task_in_the_backlog_starts_when_it_is_moved() {
    let project = Project::new();
    project.write("TASKS/backlog/T01.md", "# T01: Work\n\n```sh\necho > 1\n```\n");
    let _daemon = project.start(&[]);
    project.settle();
    assert_eq!(project.marks("starts"), [""; 0]);
    project.sh("mkdir TASKS/ready; mv TASKS/backlog/T01.md TASKS/ready");
    project.await_state("T01", "done");
}

#[test]
fn cancelling_or_deleting_a_task_stops_its_run_and_keeps_its_work() {
    let ways: [fn(&Project); 3] = [
        |project| _ = project.ctl(&["cancel", "T01"]).exits(0),
        |project| project.replace("TASKS/T01.md", "running", "cancelled"),
        |project| _ = project.sh("rm TASKS/T01.md"),
    ];
    for cancel in ways {
        let project = Project::new().task("T01", "", SLOW);
        let _daemon = project.start(&[]);
        project.await_mark("started");
        cancel(&project);
        await_no_agent(&project);
        project.settle();
        assert_eq!(project.landed(), [""; 0]);
        assert_eq!(
            project.sh("git log --glob=refs/kaos/ --format= --name-only -- partial | sort -u"),
            "partial"
        );
        assert!(project.report("T01").contains("Cancelled"));
    }
}

#[test]
fn a_rewritten_task_goes_on_with_the_new_text_at_no_attempt() {
    let project = Project::new().task("T01", "", SLOW);
    let _daemon = project.start(&[]);
    project.await_mark("started");
    project.replace("TASKS/T01.md", "await go", "echo > rest");
    project.await_state("T01", "done");
    assert_eq!(project.marks("starts"), ["T01 1", "T01 1"]);
    assert_eq!(project.sh("git ls-files"), "README.md\npartial\nrest");
}

#[test]
fn a_rewrite_with_a_fault_or_an_unmet_dependency_holds_the_work() {
    for (field, reason, needs_person) in
        [("**Timeout:** soon", "soon", true), ("**Depends on:** T02", "waits for T02", false)]
    {
        let project = Project::new().task("T01", "", SLOW);
        project.write("TASKS/backlog/T02.md", "# T02: Later\n\nText.\n");
        let _daemon = project.start(&[]);
        project.await_mark("started");
        project.replace("TASKS/T01.md", "running\n", &format!("running\n{field}\n"));
        project.mark("go");
        project.settle();
        let task = project.await_reason("T01", reason);
        assert_eq!(task["needs_person"], needs_person);
        assert_eq!(project.landed(), [""; 0]);
        project.ctl(&["run", "T01"]).exits(5);

        project.replace("TASKS/T01.md", field, "");
        project.await_state("T01", "done");
    }
}

#[test]
fn a_task_whose_file_is_renamed_goes_on_from_its_work() {
    let script =
        "if [ -e partial ]; then echo > rest; else echo > partial; mark started; await go; fi";
    let project = Project::new().task("T01", "", script);
    let _daemon = project.start(&[]);
    project.await_mark("started");
    project.sh("mv TASKS/T01.md TASKS/T01-better-name.md");
    project.await_state("T01", "done");
    assert_eq!(project.sh("git ls-files"), "README.md\npartial\nrest");
    assert_eq!(project.landed(), ["T01"]);
}

#[test]
fn a_correction_that_is_saved_at_the_old_place_keeps_the_old_work_from_landing() {
    let project = Project::new();
    let text = |script: &str| format!("# T01: Work\n\n```sh\n{script}\n```\n");
    project.write("TASKS/ready/T01.md", &text(SLOW));
    let _daemon = project.start(&[]);
    project.await_mark("started");
    project.write("TASKS/ready/T01.md", &text("echo > corrected"));
    project.get("T01");
    project.mark("go");
    project.await_reason("T01", "ready/T01.md is a copy");
    assert_eq!(project.landed(), [""; 0]);

    project.sh("rm TASKS/review/T01.md");
    project.await_state("T01", "done");
    assert_eq!(project.sh("git ls-files"), "README.md\ncorrected\npartial");
}

#[test]
fn work_that_is_left_undone_is_no_success() {
    let project = Project::new().check("false").task("T01", "", SLOW);
    let daemon = project.start(&[]);
    project.ctl(&["wait"]).exits(1);
    daemon.end(Signal::SIGINT);

    project.set_check("true");
    let once = project.spawn(&["--once"]);
    project.await_mark("started");
    assert_eq!(once.end(Signal::SIGINT), Some(1));
}

#[test]
fn a_task_that_a_person_marked_running_is_left_alone() {
    let project = Project::new().task("T01", "", "echo > 1");
    project.replace("TASKS/T01.md", "pending", "in progress");
    let before = project.read("TASKS/T01.md");
    project.once().exits(0);
    assert_eq!((project.marks("starts"), project.read("TASKS/T01.md")), (vec![], before));
}

#[test]
fn settings_are_reloaded_and_the_last_good_ones_stay() {
    let project = Project::new();
    let _daemon = project.start(&[]);
    let daemon = || project.ctl(&["status", "--json"]).json()["daemon"].clone();
    project.set("max_parallel = 5");
    eventually("the new setting", || (daemon()["max_parallel"] == 5).then_some(()));

    project.replace("kaos.toml", "max_parallel = 5", "max_paralel = 7");
    eventually("a warning", || {
        daemon()["warnings"].to_string().contains("max_parallel").then_some(())
    });
    assert_eq!(daemon()["max_parallel"], 5);
    project.save_task("T01", "", "echo > 1");
    project.await_state("T01", "done");
}

#[test]
fn a_paused_daemon_starts_only_what_is_named() {
    let project = Project::new().task("T01", "", "echo > 1").task("T02", "", "echo > 2");
    let _daemon = project.start(&["--paused"]);
    project.ctl(&["run", "T02"]).exits(0);
    project.settle();
    assert_eq!(project.landed(), ["T02"]);
    project.ctl(&["resume"]).exits(0);
    project.await_state("T01", "done");
}
