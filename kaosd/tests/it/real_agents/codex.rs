//! Codex, headless.

use serde_json::{Value, json};

use super::rig::{Rig, exec, say, write};
use crate::support::needs;
use crate::support::project::Project;

fn asks_and_lands(sandbox: &str) {
    let Some(_) = needs::program("bwrap") else { return };
    let steps = [
        exec("echo a > a.txt && git add a.txt && git commit -m 'Add a'"),
        exec("kaosctl ask 'Which port should it use?'"),
        say("I have asked."),
        exec("echo 8080 > port.txt"),
    ];
    let settings =
        format!("sandbox = '{sandbox}'\nroles.tester = {{ agent = 'codex', model = 'm2' }}");
    let Some(rig) = Rig::new(Project::new().settings(&settings), json!({"T01": steps})) else {
        return;
    };
    rig.add("T01", "**Agent:** tester\n**Model:** Sonnet");
    let _daemon = rig.start(&[]);
    rig.await_state("T01", "waiting");
    rig.replace("TASKS/T01.md", "should it use?\n", "should it use?\n\n## Answers\n\nEighty.\n");

    let task = rig.await_state("T01", "done");
    assert!(rig.has("a.txt") && rig.has("port.txt"));
    assert!(rig.sh("git log -1 --format=%b").contains("Add a"));
    rig.assert_one_conversation("T01", &["I have asked.", "Eighty.", "port.txt"]);
    assert!(rig.requests("T01").iter().all(|request| request.model == "m2"));
    assert_eq!((&task["attempts"], &task["cost_usd"]), (&json!(1), &Value::Null));
    let tokens = &rig.rpc("daemon.status", json!({}))["daemon"]["today"]["tokens"];
    assert_eq!(*tokens, json!({"input": 5000, "output": 500}));
    assert!(rig.report("T01").contains("**Cost:** 5000 tokens in, 500 out"));
    assert!(rig.ctl(&["status"]).stdout.contains("codex reports no cost"));
}

#[test]
fn a_question_is_answered_and_work_lands_in_the_sandbox_of_kaos() {
    asks_and_lands("required");
}

#[test]
fn a_question_is_answered_and_work_lands_in_its_own_sandbox() {
    asks_and_lands("off");
}

#[test]
fn a_usage_limit_backs_off_while_claude_goes_on_and_costs_no_attempt() {
    let limit =
        json!({"status": 429, "error": {"type": "usage_limit_reached", "plan_type": "plus"}});
    let script = json!({
        "T01": [exec("touch a.txt"), limit, exec("touch b.txt")],
        "T02": [write("c.txt", "")],
    });
    let Some(rig) = Rig::new(Project::new(), script) else { return };
    rig.add("T01", "**Agent:** codex");
    let _daemon = rig.start(&[]);
    rig.await_reason("T01", "codex is paused until");
    assert!(rig.ctl(&["doctor", "--json"]).exits(0).stdout.contains("relies on MOCK_KEY"));
    rig.add("T02", "");
    rig.await_state("T02", "done");

    rig.ctl(&["resume"]).exits(0);
    assert_eq!(rig.await_state("T01", "done")["attempts"], 1);
    assert!(rig.has("a.txt") && rig.has("b.txt"));
    rig.assert_one_conversation("T01", &["a.txt", "interrupted", "b.txt"]);
}
