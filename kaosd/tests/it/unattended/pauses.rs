//! Endings that are not the task's fault, and times at which nothing may start.

use jiff::{SignedDuration, Timestamp};
use nix::sys::signal::Signal;
use serde_json::json;

use super::{CLAUDE, assert_holds, daemon_view, notified, project};
use crate::support::project::eventually;

#[test]
fn a_usage_limit_holds_one_agent_across_a_restart_and_others_go_on() {
    let project = project()
        .settings("max_parallel = 1")
        .task("T01", CLAUDE, "touch $TURN.txt; [ $TURN != 1 ] || usage_limit 3600")
        .task("T02", CLAUDE, "touch b.txt")
        .task("T03", "", "touch c.txt");
    let daemon = project.start(&[]);
    project.await_state("T03", "done");
    let pause = daemon_view(&project)["agents"][0]["pause"].clone();
    daemon.end(Signal::SIGKILL);

    let _daemon = project.start(&[]);
    project.save_task("T04", "", "touch d.txt");
    project.await_state("T04", "done");
    assert_eq!(daemon_view(&project)["agents"][0]["pause"], pause);
    for id in ["T01", "T02"] {
        assert_eq!(project.await_reason(id, "usage limit")["state"], "pending");
    }
    assert_eq!(project.marks("starts"), ["T01 1", "T03 1", "T04 1"]);

    project.ctl(&["resume"]).exits(0);
    project.settle();
    assert_eq!(project.get("T01")["attempts"], 1);
    assert_eq!(project.marks("turns-T01"), ["new 10.0000", "resumed 10.0000"]);
    assert!(project.has("1.txt") && project.has("2.txt") && project.has("b.txt"));
}

#[test]
fn a_lapsed_login_or_an_unpaid_bill_burns_no_task_and_is_told_once() {
    for (refusal, remedy) in
        [("authentication_failed 401", "claude auth login"), ("billing_error 400", "add credit")]
    {
        let project = project();
        for id in ["T01", "T02", "T03", "T04"] {
            let script = format!("[ -e $MARKS/mended ] || refused {refusal}; touch {id}");
            project.save_task(id, CLAUDE, &script);
        }
        let _daemon = project.start(&[]);
        project.settle();
        assert_eq!(project.marks("starts").len(), 2);
        let task = project.await_reason("T04", remedy);
        assert_eq!(task["next"], "kaosctl resume");

        project.mark("mended");
        project.ctl(&["resume"]).exits(0);
        project.settle();
        assert_eq!(project.landed().len(), 4);
        assert!(project.marks("starts").iter().all(|start| start.ends_with(" 1")));
        eventually("the end", || (notified(&project, "finished").len() == 2).then_some(()));
        let [pause] = &notified(&project, "paused")[..] else { panic!("not told once") };
        assert_holds(pause["message"].as_str().unwrap(), &["claude is paused", remedy]);
    }
}

#[test]
fn a_missing_program_pauses_its_agent_and_says_how_to_mend_it() {
    let project = project()
        .settings("agents.other.command = ['no-such-agent']")
        .task("T01", "**Agent:** other", "touch a.txt")
        .task("T02", "", "touch b.txt");
    let _daemon = project.start(&[]);
    project.settle();
    assert_eq!(project.await_reason("T01", "install no-such-agent")["attempts"], 0);
    assert_eq!(project.landed(), ["T02"]);

    project.set(&format!("agents.other.command = [{}]", json!(project.mark_path("agent"))));
    project.ctl(&["resume"]).exits(0);
    assert_eq!(project.await_state("T01", "done")["attempts"], 1);
}

#[test]
fn an_agent_that_fails_on_every_task_is_paused_at_the_third() {
    for (fields, failure) in [("", "echo Expired >&2; exit 41"), (CLAUDE, "refused unknown 400")] {
        let project = project().settings("max_parallel = 1\nattempts = 2");
        for id in ["T01", "T02", "T03", "T04", "T05", "T06"] {
            let script =
                format!("[ {id} = T02 -o -e $MARKS/mended ] || {{ {failure}; }}; touch {id}");
            project.save_task(id, fields, &script);
        }
        let _daemon = project.start(&[]);
        assert_eq!(project.await_reason("T06", "3 tasks in a row")["next"], "kaosctl resume");
        project.settle();
        assert_eq!(project.marks("starts").last().unwrap(), "T05 1", "T02 began the count anew");
        eventually("a notice", || notified(&project, "paused").pop());

        project.mark("mended");
        project.ctl(&["resume"]).exits(0);
        project.settle();
        assert_eq!(project.landed(), ["T02", "T05", "T06"]);
    }
}

#[test]
fn one_conversation_that_is_always_refused_does_not_hold_up_the_rest() {
    let project = (project().settings("max_parallel = 1"))
        .task("T01", CLAUDE, "refused server_error 500")
        .task("T02", CLAUDE, "touch b.txt");
    let _daemon = project.start(&[]);
    project.await_state("T02", "done");
    assert_eq!(project.marks("starts")[..3], ["T01 1", "T01 1", "T02 1"]);
}

#[test]
fn an_overloaded_provider_is_tried_again_with_no_attempt_spent_and_nobody_woken() {
    let project = project().settings("attempts = 1").task(
        "T01",
        CLAUDE,
        "[ $TURN != 1 ] || refused server_error 529; touch a.txt",
    );
    assert_holds(&project.once().exits(0).stderr, &["claude is paused until", "529"]);
    assert_eq!(project.marks("starts"), ["T01 1", "T01 1"]);
    assert!(notified(&project, "paused").is_empty());
}

#[test]
fn a_cli_that_hangs_after_its_result_is_ended_and_its_work_lands() {
    let project = project().settings("limits.grace = '1s'").task(
        "T01",
        CLAUDE,
        "touch a.txt; finish 0.5; await never",
    );
    project.once().exits(0);
    assert_eq!(project.marks("starts"), ["T01 1"]);
    assert!(project.has("a.txt") && project.processes().is_empty());
}

#[test]
fn outside_the_working_hours_only_resume_until_starts_work() {
    let clock = |hours| (Timestamp::now() + SignedDuration::from_hours(hours)).strftime("%H:%M");
    let project = project().settings(&format!("hours = '{}-{}'", clock(2), clock(4))).task(
        "T01",
        "",
        "touch a.txt",
    );
    let daemon = project.start(&[]);
    project.settle();
    project.await_reason("T01", "outside the working hours");
    assert!(project.marks("starts").is_empty());

    project.ctl(&["resume", "--until", &clock(1).to_string()]).exits(0);
    project.await_state("T01", "done");
    // A time that has passed on its way to the daemon is refused.
    eventually("a deadline", || {
        (project.ctl(&["resume", "--until", "2s"]).code == Some(0)).then_some(())
    });
    daemon.end(Signal::SIGKILL);
    let _daemon = project.start(&[]);
    eventually("the time", || daemon_view(&project)["paused"].as_bool()?.then_some(()));
    project.save_task("T02", "", "touch b.txt");
    project.await_reason("T02", "resume --until");
    assert_eq!(project.marks("starts"), ["T01 1"]);
}
