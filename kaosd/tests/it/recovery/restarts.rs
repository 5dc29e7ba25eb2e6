//! The daemon, a shim or the machine dies at a chosen instant.

use std::os::unix::fs::PermissionsExt;

use nix::sys::signal::kill;
use nix::unistd::Pid;

use super::*;

fn kill_shim(project: &Project, turn: u32) {
    let record: Value =
        kaosd::disk::load(&turn_dir(project, turn).join("started.json")).unwrap().unwrap();
    let shim = record["shim"].as_i64().unwrap().try_into().unwrap();
    kill(Pid::from_raw(shim), Signal::SIGKILL).unwrap();
}

#[test]
fn a_live_run_is_adopted_after_sigterm_and_after_sigkill() {
    let project = project().task("T01", "", "echo before; mark up; await go; echo after | tee a");
    for signal in [Signal::SIGTERM, Signal::SIGKILL] {
        let daemon = project.start(&[]);
        project.await_mark("up");
        assert_eq!(project.get("T01")["state"], "running");
        assert_eq!(daemon.end(signal), (signal == Signal::SIGTERM).then_some(0));
    }
    let _daemon = project.start(&[]);
    project.mark("go");
    project.await_state("T01", "done");
    assert_eq!(project.marks("starts"), ["T01 1"]);
    assert_eq!(project.landed(), ["T01"]);
    assert!(project.ctl(&["logs", "T01"]).exits(0).stdout.contains("before\nafter\n"));
}

#[test]
fn an_adopted_run_can_be_cancelled() {
    let project = project().task("T01", "", &format!("{LEAVE_A_CHILD}; await end"));
    let daemon = project.start(&[]);
    project.await_mark("child-T01");
    daemon.end(Signal::SIGKILL);
    let daemon = project.start(&[]);
    project.ctl(&["cancel", "T01"]).exits(0);
    project.await_state("T01", "cancelled");
    assert_eq!(strays(&project, &daemon), [""; 0]);
}

#[test]
fn runs_that_ended_meanwhile_are_collected_with_status_and_output() {
    let project = project()
        .settings("attempts = 1")
        .task("T01", "", "mark up; await go; echo >a")
        .task("T02", "", "mark up; await go; echo it broke >&2; exit 7");
    let daemon = project.start(&[]);
    await_starts(&project, "up", 2);
    daemon.end(Signal::SIGKILL);
    project.mark("go");
    await_no_process(&project);

    project.once().exits(1);
    assert_eq!((project.landed(), project.marks("starts").len()), (vec!["T01".into()], 2));
    let report = project.report("T02");
    assert!(report.contains("status 7") && report.contains("it broke"), "{report}");
}

#[test]
fn a_deadline_holds_while_no_daemon_runs() {
    let script = format!("{LEAVE_A_CHILD}; await end");
    let project = project().settings("attempts = 1").task("T01", "**Timeout:** 3s", &script);
    let daemon = project.start(&[]);
    project.await_mark("starts");
    daemon.end(Signal::SIGKILL);
    await_no_process(&project);

    project.once().exits(1);
    assert!(project.report("T01").contains("timeout"));
    assert_eq!(project.marks("starts"), ["T01 1"]);
}

#[test]
fn a_check_that_was_running_is_ended_and_run_again() {
    let check = "if [ -e a ]; then mark checking; flock -n $MARKS/helpers sh -c \
        \". $MARKS/helpers; mark locked; await go\"; fi";
    let project = project().check(check).task("T01", "", "echo >a");
    let daemon = project.start(&[]);
    project.await_mark("locked");
    daemon.end(Signal::SIGKILL);

    let _daemon = project.start(&[]);
    await_starts(&project, "locked", 2);
    project.mark("go");
    project.await_state("T01", "done");
    assert_eq!((project.marks("starts").len(), project.marks("checking").len()), (1, 2));
}

#[test]
fn after_a_killed_shim_the_work_is_kept_and_no_attempt_is_spent() {
    for daemon_too in [false, true] {
        let script = format!("echo turn >>work; {LEAVE_A_CHILD}; mark up; await go");
        let project = project().settings("attempts = 1\nsandbox = 'off'").task("T01", "", &script);
        let mut daemon = project.start(&[]);
        project.await_mark("up");
        // With the daemon gone too, this is what a reboot leaves.
        if daemon_too {
            daemon.end(Signal::SIGKILL);
            kill_shim(&project, 1);
            daemon = project.start(&[]);
        } else {
            kill_shim(&project, 1);
        }
        await_starts(&project, "up", 2);
        project.mark("go");
        project.await_state("T01", "done");
        assert_eq!(project.marks("starts"), ["T01 1", "T01 1"]);
        assert_eq!(project.read("work"), "turn\nturn\n");
        assert_eq!(strays(&project, &daemon), [""; 0]);
    }
}

#[test]
fn a_power_cut_that_emptied_the_shim_s_records_loses_no_work() {
    let project = project().task("T01", "", "echo turn >>work; mark up; await go");
    let daemon = project.start(&[]);
    project.await_mark("up");
    daemon.end(Signal::SIGKILL);
    kill_shim(&project, 1);
    await_no_process(&project);
    for file in fs::read_dir(turn_dir(&project, 1)).unwrap().flatten() {
        _ = fs::write(file.path(), "");
    }
    project.mark("go");
    project.once().exits(0);
    assert_eq!(project.marks("starts"), ["T01 1", "T01 1"]);
    assert_eq!(project.read("work"), "turn\nturn\n");
}

#[test]
fn a_run_that_is_lost_again_and_again_fails_in_the_end() {
    let project = project().task("T01", "", "mark up; await end");
    let _daemon = project.start(&[]);
    for turn in 1..=6 {
        await_starts(&project, "up", turn as usize);
        kill_shim(&project, turn);
    }
    project.await_state("T01", "failed");
    assert!(project.report("T01").contains("lost 6 times"));
}

#[test]
fn a_death_around_the_move_of_the_target_is_repaired_from_git() {
    let git = which::which("git").unwrap();
    for merge in ["$git \"$@\"; kill -9 $PPID", "kill -9 $PPID; sleep 0.5; exec $git \"$@\""] {
        let project = project().task("T01", "", "echo >a");
        let wrapper = project.mark_path("git");
        let script = format!(
            "#!/bin/sh\ngit={}\ncase $* in *' merge --ff-only'*) {merge} ;; *) exec $git \"$@\" ;; esac",
            git.display()
        );
        fs::write(project.mark_path("draft"), script).unwrap();
        // Through another process: a file that this one has just written may not be run yet.
        project.sh("cp ../marks/draft ../marks/git");
        fs::set_permissions(&wrapper, fs::Permissions::from_mode(0o755)).unwrap();
        let path = format!("{}:{}", project.mark_path("").display(), project.env["PATH"]);
        let mut doomed = project.command(crate::support::project::KAOSD);
        let doomed = doomed.arg("--once").env("PATH", path).stderr(std::process::Stdio::null());
        assert_eq!(doomed.status().unwrap().code(), None);
        assert!(project.read("TASKS/T01.md").contains("running"));

        project.once().exits(0);
        assert_eq!((project.landed(), project.marks("starts").len()), (vec!["T01".into()], 1));
        assert!(project.read("TASKS/T01.md").contains("**Status:** done"));
        assert!(project.report("T01").contains(&project.sh("git rev-parse main")));
    }
}

#[test]
fn a_stop_ends_the_runs_and_keeps_their_work_at_no_attempt() {
    let script = format!("echo turn >>work; {LEAVE_A_CHILD}; mark up; await go");
    let project = project().settings("attempts = 1").task("T01", "", &script);
    let daemon = project.start(&[]);
    project.await_mark("up");
    assert_eq!(daemon.end(Signal::SIGINT), Some(0));
    await_no_process(&project);
    assert!(project.read("TASKS/T01.md").contains("pending"));

    project.mark("go");
    project.once().exits(0);
    assert_eq!(project.read("work"), "turn\nturn\n");
}
