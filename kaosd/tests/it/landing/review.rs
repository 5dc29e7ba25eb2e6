//! Work that waits for a person, and what the person can do with it.

use nix::sys::signal::Signal;

use super::{assert_has, attempts, calculator, commit, prompt};
use crate::support::needs;
use crate::support::project::{Project, kaosctl};

const REVIEW: &str = "**Review:** yes";

#[test]
fn verified_work_waits_without_holding_up_the_rest_and_is_checked_again() {
    let project = Project::new()
        .check("git rev-parse HEAD >> $MARKS/passed")
        .task("T01", REVIEW, "echo held > a")
        .task("T02", "**Depends on:** T01", "touch b")
        .task("T03", "", "await go; touch c");
    let daemon = project.start(&[]);
    project.await_state("T01", "review");
    project.mark("go");
    project.await_state("T03", "done");
    assert!(!project.has("a") && attempts(&project, "T02").is_empty());
    assert_has(&project.report("T01"), &["✅ test", "kaosctl approve T01"]);

    daemon.end(Signal::SIGKILL);
    let _daemon = project.start(&[]);
    let patch = project.ctl(&["diff", "T01", "--raw"]).exits(0).stdout;
    assert!(patch.contains("+held") && !patch.contains("b/c"), "{patch}");
    project.ctl(&["approve", "T01"]).exits(0);
    project.await_state("T02", "done");
    assert_eq!(project.landed(), ["T03", "T01", "T02"]);
    assert!(project.marks("passed").contains(&project.sh("git rev-parse main~")));
    assert_eq!(project.ctl(&["diff", "T01", "--raw"]).exits(0).stdout, patch);
    assert_eq!(attempts(&project, "T01"), [1]);
}

#[test]
fn an_approval_waives_no_check_and_does_not_cover_later_work() {
    let project = Project::new()
        .settings("review = 'always'")
        .check("test ! -f a -o ! -f mine")
        .task("T01", "", "if test $KAOS_ATTEMPT = 1; then touch a; else mv a b; fi");
    let _daemon = project.start(&[]);
    project.await_state("T01", "review");
    commit(&project, &[("mine", "")]);
    project.ctl(&["approve", "T01"]).exits(0);
    project.await_state("T01", "review");
    assert_eq!(attempts(&project, "T01"), [1, 2]);
    assert!(project.landed().is_empty());
}

#[test]
fn a_rejection_sends_the_agent_on_with_the_reason() {
    let project = Project::new().settings("attempts = 1").task("T01", REVIEW, "echo line >> a");
    let _daemon = project.start(&[]);
    project.await_state("T01", "review");
    project.ctl(&["reject", "T01", "--reason", "It needs a second line."]).exits(0);
    project.await_state("T01", "review");
    assert_has(&prompt(&project, "T01"), &["It needs a second line."]);
    project.ctl(&["approve", "T01"]).exits(0);
    project.await_state("T01", "done");
    assert_eq!(project.read("a"), "line\nline\n");
}

#[test]
fn only_work_in_review_can_be_approved_or_rejected_and_only_landed_work_reverted() {
    let project = Project::new().task("T01", "", "mark started; await go; touch a");
    let _daemon = project.start(&[]);
    project.await_mark("started");
    for verb in ["approve", "reject", "revert", "diff"] {
        let refusal = project.ctl(&[verb, "T01"]);
        assert!(refusal.code != Some(0) && refusal.stderr.contains("T01"), "{refusal:?}");
    }
}

#[test]
fn work_with_no_check_lands_only_by_approval_and_is_marked() {
    let project = Project::unborn().task("T01", "", "touch a");
    let _daemon = project.start(&[]);
    project.await_reason("T01", "no check");
    project.ctl(&["approve", "T01"]).exits(0);
    project.await_state("T01", "done");
    assert_has(&project.report("T01"), &["Unchecked"]);
}

#[test]
fn a_revert_is_a_checked_commit_that_may_take_tests_out() {
    let agent = "touch a; echo 'test -f a' >> test.sh";
    let project = calculator().task("T01", "**Accept:** `test -f a`", agent);
    let _daemon = project.start(&[]);
    project.await_state("T01", "done");
    let checks = project.marks("checks").len();
    project.ctl(&["revert", "T01"]).exits(0);
    project.await_state("T01", "backlog");
    assert_eq!(project.sh("git diff main~2 main"), "");
    assert_eq!(project.sh("git log -1 --format=%s"), "Revert \"T01: Task T01\"");
    assert_eq!(project.marks("checks").len(), checks + 1);
    assert_ne!(project.ctl(&["revert", "T01"]).code, Some(0));

    project.ctl(&["retry", "T01"]).exits(0);
    project.await_state("T01", "done");
    assert!(project.has("a"));
}

#[test]
fn a_revert_that_fails_or_conflicts_changes_nothing() {
    for (later, reason) in [("needs-a", "test failed"), ("a", "conflicts with later work")] {
        let project =
            Project::new().check("test -f a -o ! -f needs-a").task("T01", "", "echo one > a");
        let _daemon = project.start(&[]);
        project.await_state("T01", "done");
        commit(&project, &[(later, "two\n")]);
        let tip = project.sh("git rev-parse main");
        project.ctl(&["revert", "T01"]);
        project.await_reason("T01", reason);
        project.await_state("T01", "done");
        assert_eq!(project.sh("git rev-parse main"), tip);
        assert_eq!(attempts(&project, "T01"), [1]);
    }
}

/// An agent and a check each ask the daemon to approve another task, by its real socket.
fn approvals_from_inside_a_run(sandbox: &str) -> Vec<String> {
    let project = Project::new().settings(&format!("sandbox = '{sandbox}'"));
    let ask = format!(
        "env -i KAOS_SOCKET={} {} -C {} approve T01 >> $MARKS/answers 2>&1 && mark approved",
        project.socket().display(),
        kaosctl().display(),
        project.path.display()
    );
    project.set_check(&format!("if test -f b; then {ask}; fi; true"));
    project.save_task("T01", REVIEW, "touch a");
    let detached = format!(
        "setsid -f sh -c '. {}; {ask}; mark asked'",
        project.mark_path("helpers").display()
    );
    project.save_task("T02", "", &format!("await go; {ask}\n{detached}; await asked; touch b"));
    let _daemon = project.start(&[]);
    project.await_state("T01", "review");
    project.mark("go");
    project.await_state("T02", "done");
    assert_eq!(project.get("T01")["state"], "review");
    assert!(project.marks("approved").is_empty());
    project.marks("answers")
}

#[test]
fn the_daemon_refuses_a_process_inside_a_run() {
    let answers = approvals_from_inside_a_run("off");
    assert_eq!(
        answers.iter().filter(|line| line.contains("may not control")).count(),
        3,
        "{answers:?}"
    );
}

#[test]
fn a_sandboxed_run_cannot_approve_either() {
    let trial = std::process::Command::new("bwrap").args(["--ro-bind", "/", "/", "true"]).output();
    if needs::available("bubblewrap", trial.is_ok_and(|trial| trial.status.success())) {
        // The socket is hidden there, so the requests do not even arrive.
        let answers = approvals_from_inside_a_run("required");
        assert!(answers.len() >= 3, "{answers:?}");
    }
}
