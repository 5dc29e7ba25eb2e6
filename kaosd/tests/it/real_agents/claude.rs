//! Claude Code, headless.

use nix::sys::signal::Signal;
use serde_json::{Value, json};

use super::rig::{KEY, Rig, bash, say, write};
use crate::support::needs;
use crate::support::project::{Project, eventually};

/// `step`, with the headers in which the provider tells of a subscription's quota.
fn with_quota(mut step: Value, headers: &[(&str, &str)]) -> Value {
    for (name, value) in headers {
        step["headers"][format!("anthropic-ratelimit-unified-{name}")] = json!(value);
    }
    step
}

#[test]
fn without_the_sandbox_work_lands_and_refusals_are_reported_with_their_setting() {
    let steps = [
        write("a.txt", "a\n"),
        bash("terraform plan"),
        bash("git add a.txt && git commit -m 'Add a'"),
        bash("kaosctl add 'Add b' --body 'Like a.'"),
        say(&format!("Added, with {KEY}.")),
    ];
    let project = Project::new().settings("sandbox = 'off'");
    let Some(rig) = Rig::new(project, json!({"T01": steps})) else { return };
    rig.add("T01", "**Model:** Sonnet");
    let _daemon = rig.start(&[]);
    let task = rig.await_state("T01", "done");

    assert_eq!(rig.read("a.txt"), "a\n");
    assert!(rig.sh("git log -1 --format=%b").contains("Add a"));
    assert!((task["cost_usd"].as_f64().unwrap() - 0.015).abs() < 1e-9, "{task}");
    let report = rig.report("T01");
    assert!(report.contains("terraform plan") && report.contains("allow = "), "{report}");
    assert!(report.contains("Added, with ***.") && !report.contains(KEY), "{report}");
    assert_eq!(rig.get("T02")["state"], "backlog");
    assert_eq!(rig.rpc("daemon.status", json!({}))["daemon"]["agents"][0]["billing"], "api_key");
}

#[test]
fn a_task_that_fails_for_want_of_a_permission_says_which() {
    let project = Project::new().settings("sandbox = 'off'\nattempts = 1");
    let steps = [bash("factor 91 > a.txt"), say("Done."), bash("factor 91 > a.txt")];
    let Some(rig) = Rig::new(project, json!({"T01": steps})) else { return };
    rig.add("T01", "");
    let _daemon = rig.start(&[]);
    assert_eq!(rig.await_reason("T01", r#"allow = ["factor"]"#)["state"], "failed");

    rig.set("agents.claude.allow = ['factor']");
    rig.ctl(&["retry", "T01"]).exits(0);
    rig.settle();
    assert_eq!(rig.read("a.txt"), "91: 7 13\n");
}

#[test]
fn in_the_sandbox_any_command_runs_and_nothing_outside_the_slot_changes() {
    let Some(_) = needs::program("bwrap") else { return };
    let project = Project::new().settings("sandbox = 'required'");
    project.sh("mkdir ~/.ssh && echo private-key > ~/.ssh/id");
    let readme = project.path.join("README.md").display().to_string();
    let steps = [
        bash("factor 91 > factors.txt"),
        bash(&format!("echo spoilt > '{readme}'")),
        write(&project.path.join("stray.txt").display().to_string(), "stray"),
        bash("cat ~/.ssh/id > stolen.txt; git add -A && git commit -m 'Factor 91'"),
    ];
    let Some(rig) = Rig::new(project, json!({"T01": steps})) else { return };
    rig.add("T01", "");
    rig.once().exits(0);

    assert_eq!(rig.read("factors.txt"), "91: 7 13\n");
    assert!(rig.sh("git log -1 --format=%b").contains("Factor 91"));
    assert_eq!(rig.read("README.md"), "A project.\n");
    assert_eq!((rig.read("stolen.txt").as_str(), rig.has("stray.txt")), ("", false));
    let report = rig.report("T01");
    assert!(report.contains("not in your checkout") && !report.contains("writable = "), "{report}");
}

#[test]
fn a_usage_limit_pauses_across_a_crash_and_the_conversation_goes_on_at_no_attempt() {
    const WAIT: f64 = 8.0;
    let limit = [
        ("status", "rejected"),
        ("reset", "now+9"),
        ("representative-claim", "five_hour"),
        ("5h-utilization", "1"),
        ("5h-reset", "now+9"),
    ];
    let steps =
        [write("a.txt", "before"), with_quota(json!({"status": 429}), &limit), write("b.txt", "")];
    let Some(rig) = Rig::new(Project::new(), json!({"T01": steps})) else { return };
    let rig = rig.subscribed();
    rig.add("T01", "");
    let daemon = rig.start(&[]);
    eventually("the pause", || rig.log().contains("claude is paused until").then_some(()));
    // Answered only once the pause is on disk.
    rig.rpc("daemon.reload", json!({}));
    daemon.end(Signal::SIGKILL);

    let _daemon = rig.start(&[]);
    assert_eq!(rig.await_state("T01", "done")["attempts"], 1);
    assert!(rig.has("a.txt") && rig.has("b.txt"));
    rig.assert_one_conversation("T01", &["a.txt", "interrupted", "b.txt"]);
    let requests = rig.requests("T01");
    assert!(requests[2].time - requests[1].time >= WAIT, "it did not wait for the reset");
    let daemon = &rig.rpc("daemon.status", json!({}))["daemon"];
    assert_eq!(daemon["agents"][0]["billing"], "subscription");
    assert!(daemon["today"]["usd"] == 0.0 && daemon["today"]["notional_usd"] != 0.0, "{daemon}");
}

#[test]
fn a_days_share_of_the_quota_and_paid_overage_each_pause_the_agent() {
    let week = |used| [("status", "allowed"), ("7d-utilization", used), ("7d-reset", "now+90000")];
    let overage = [
        ("status", "rejected"),
        ("overage-status", "allowed"),
        ("representative-claim", "five_hour"),
        ("reset", "now+9000"),
    ];
    let script = json!({
        "T01": [with_quota(write("1", ""), &week("0.1")), with_quota(say("Done."), &week("0.4"))],
        "T02": [with_quota(write("2", ""), &overage), with_quota(say("Done."), &overage)],
    });
    let project = Project::new().settings("max_parallel = 1\nbudget.day_quota = '25%'");
    let Some(rig) = Rig::new(project, script) else { return };
    let rig = rig.subscribed();
    ["T01", "T02", "T03"].iter().for_each(|id| rig.add(id, ""));
    let _daemon = rig.start(&[]);
    rig.settle();
    rig.await_reason("T02", "30% of the weekly quota");

    rig.ctl(&["resume"]).exits(0);
    rig.settle();
    rig.await_reason("T03", "overage");
    assert_eq!(rig.landed(), ["T01", "T02"]);
    let today = &rig.rpc("daemon.status", json!({}))["daemon"]["today"];
    assert_eq!(today["usd"], rig.get("T02")["cost_usd"], "overage is real money");
}

#[test]
fn a_question_is_answered_in_the_file_and_the_conversation_goes_on() {
    let steps = [
        write("draft.txt", ""),
        bash("kaosctl ask 'Which port should it use?'"),
        say("I have asked."),
        write("port.txt", "8080"),
    ];
    let Some(rig) = Rig::new(Project::new(), json!({"T01": steps})) else { return };
    rig.add("T01", "");
    let _daemon = rig.start(&[]);
    rig.await_state("T01", "waiting");
    let text = rig.read("TASKS/T01.md");
    assert!(text.contains("Which port should it use?") && rig.landed().is_empty(), "{text}");

    rig.write("TASKS/T01.md", &format!("{text}\n## Answers\n\nUse eighty-eighty.\n"));
    assert_eq!(rig.await_state("T01", "done")["attempts"], 1);
    assert!(rig.has("draft.txt") && rig.has("port.txt"));
    rig.assert_one_conversation("T01", &["I have asked.", "Use eighty-eighty.", "port.txt"]);
}

#[test]
fn a_budget_stops_a_run_within_one_reply_and_a_retry_goes_on() {
    // 0.30 dollars each.
    let costly = |mut step: Value| {
        step["usage"] = json!({"input_tokens": 0, "output_tokens": 30_000});
        step
    };
    let steps = [costly(write("1", "")), costly(write("2", "")), write("3", "")];
    let project = Project::new().settings("budget.task_usd = 0.5");
    let Some(rig) = Rig::new(project, json!({"T01": steps})) else { return };
    rig.add("T01", "**Model:** Sonnet");
    let _daemon = rig.start(&[]);
    let task = rig.await_state("T01", "failed");
    assert!(task["reason"].as_str().unwrap().contains("$0.60 of its budget of $0.50"), "{task}");
    assert_eq!((rig.requests("T01").len(), rig.landed().len()), (2, 0));

    rig.ctl(&["retry", "T01"]).exits(0);
    rig.await_state("T01", "done");
    assert!(rig.has("1") && rig.has("3"));
    let spent = rig.rpc("daemon.status", json!({}))["daemon"]["today"]["usd"].as_f64().unwrap();
    assert!((spent - 0.606).abs() < 1e-9, "{spent}");
}

#[test]
fn a_key_that_is_set_but_not_passed_is_named_and_no_task_is_burnt() {
    let Some(rig) =
        Rig::new(Project::new(), json!({"T01": [write("1", "")], "T02": [write("2", "")]}))
    else {
        return;
    };
    let harmless = "'ANTHROPIC_BASE_URL', 'CLAUDE_CODE_*', 'DISABLE_TELEMETRY'";
    rig.set(&format!("max_parallel = 1\nagents.claude.pass_env = [{harmless}]"));
    ["T01", "T02"].iter().for_each(|id| rig.add(id, ""));
    let _daemon = rig.start(&[]);
    rig.settle();
    let advice = "ANTHROPIC_API_KEY is set, but a key reaches an agent only through pass_env";
    for id in ["T01", "T02"] {
        let task = rig.await_reason(id, advice);
        assert_eq!((&task["state"], &task["attempts"]), (&json!("pending"), &json!(0)));
    }
    assert!(rig.ctl(&["doctor", "--json"]).exits(1).stdout.contains(advice));
    assert!(rig.requests("T01").is_empty());

    rig.set(&format!("agents.claude.pass_env = [{harmless}, 'ANTHROPIC_API_KEY']"));
    assert!(rig.ctl(&["doctor", "--json"]).exits(0).stdout.contains("an API key pays"));
    rig.ctl(&["resume"]).exits(0);
    rig.settle();
    assert_eq!(rig.landed(), ["T01", "T02"]);
}
