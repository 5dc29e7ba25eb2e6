//! Budgets, and the keys that pay.

use nix::sys::signal::Signal;
use serde_json::json;

use super::{CLAUDE, assert_holds, daemon_view, notified, project};
use crate::support::project::eventually;

#[test]
fn starts_share_out_the_days_budget_also_across_a_crash() {
    let project = project().settings("max_parallel = 3\nbudget = { task_usd = 4, day_usd = 6 }");
    project.save_task("T01", CLAUDE, "mark a; await go; touch a.txt; finish 3.9");
    let spendthrift = "touch b.txt; mark b; await go-on; [ $TURN != 1 ] || over_budget 2.2";
    project.save_task("T02", CLAUDE, &format!("{spendthrift}; finish 3"));
    project.save_task("T03", CLAUDE, "touch c.txt; finish 1");
    let daemon = project.start(&[]);
    ["a", "b"].iter().for_each(|mark| project.await_mark(mark));
    daemon.end(Signal::SIGKILL);

    let daemon = project.start(&[]);
    project.await_reason("T03", "reserved");
    assert_eq!(daemon_view(&project)["today"]["reserved_usd"], 6.0);
    project.mark("go-on");
    project.await_reason("T02", "reserved");
    project.mark("go");
    project.await_state("T01", "done");
    daemon.end(Signal::SIGKILL);

    let _daemon = project.start(&[]);
    project.settle();
    project.await_reason("T03", "today's budget of $6 is spent");
    assert_holds(&project.ctl(&["status"]).stdout, &["$6.10", "API key"]);
    let holds = project.ctl(&["digest", "--json"]).json()["holds"].to_string();
    assert_holds(&holds, &["budget.day_usd"]);
    assert_eq!(project.marks("starts").len(), 2);
    eventually("a notice", || notified(&project, "paused").pop());

    project.set("budget.day_usd = 20");
    let task = project.await_state("T02", "done");
    assert_eq!((&task["cost_usd"], &task["attempts"]), (&json!(3.0), &json!(1)));
    assert_eq!(project.marks("turns-T02"), ["new 2.0000", "resumed 1.8000"]);
    project.await_state("T03", "done");
}

#[test]
fn attempts_share_the_tasks_budget_and_each_has_its_own_cost() {
    let project = project().settings("attempts = 5\nbudget.task_usd = 5").task(
        "T01",
        CLAUDE,
        "touch broken-$TURN; finish $((TURN * 3))",
    );
    let _daemon = project.start(&[]);
    let task = project.await_state("T01", "failed");
    assert_holds(task["reason"].as_str().unwrap(), &["$6.00 of its budget of $5.00"]);
    assert_eq!(project.marks("turns-T01"), ["new 5.0000", "resumed 2.0000"]);
    assert_eq!([&task["turns"][0]["cost_usd"], &task["turns"][1]["cost_usd"]], [3.0, 3.0]);
    assert_holds(&project.report("T01"), &["$6.00", "$3.00"]);
}

#[test]
fn an_agent_with_no_cost_is_outside_the_budget_and_status_says_so() {
    let project = project()
        .settings("max_parallel = 1\nbudget.day_usd = 1")
        .task("T01", CLAUDE, "touch a.txt; finish 2")
        .task("T02", "", "touch b.txt");
    let _daemon = project.start(&[]);
    project.await_state("T02", "done");
    assert_holds(&project.ctl(&["status"]).stdout, &["script reports no cost"]);
}

#[test]
fn a_secret_reaches_only_the_agent_that_names_it_and_no_text_that_people_keep() {
    const SECRET: &str = "sk_live_*hidden*_value";
    let mut project = project()
        .settings("attempts = 1\nagents.script.pass_env = ['SERVICE_KEY']")
        .check("! cat leak.txt 2>/dev/null")
        .task("T01", "", r#"echo "error: $SERVICE_KEY" | tee leak.txt"#)
        .task("T02", "", r#"kaosctl ask "Is $SERVICE_KEY right?"; kaosctl add "Use $SERVICE_KEY""#)
        .task(
            "T03",
            "",
            r#"touch a; printf '\n## Notes\n\nI used %s\n' "$SERVICE_KEY" >> $KAOS_TASK_FILE"#,
        )
        .task("T04", "", r#"echo "fatal: $SERVICE_KEY" >&2; exit 1"#)
        .task("T05", CLAUDE, r#"echo "${SERVICE_KEY:-none}" > seen.txt"#)
        .task("T06", "", r#"touch b; git add b; git commit -qm "Try $SERVICE_KEY""#)
        .task("T07", "", r#"echo "key = $SERVICE_KEY" > settings.ini"#);
    project.env.insert("SERVICE_KEY".into(), SECRET.into());
    let log = project.once().exits(1).stderr;

    assert_eq!(project.read("seen.txt"), "none\n");
    assert_holds(&project.report("T01"), &["error: ***"]);
    assert_holds(&project.report("T07"), &["Waits for review", "is written in `settings.ini`"]);
    assert_holds(&project.read("TASKS/T03.md"), &["I used ***"]);
    let kept = project.sh("find TASKS -type f -exec cat {} +; git log --patch main");
    for text in [kept, log, project.marks("notified").concat()] {
        assert!(!text.contains("hidden"), "{text}");
    }
}
