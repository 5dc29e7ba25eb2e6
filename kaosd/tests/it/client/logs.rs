use nix::sys::signal::Signal;
use serde_json::{Value, json};

use super::{Subscriber, as_claude, recorded_claude};
use crate::support::project::Project;
use crate::support::window::Window;

fn text(items: &[Value]) -> String {
    items.iter().filter_map(|item| item["text"].as_str()).collect()
}

fn is_end(item: &Value) -> bool {
    item["type"] == "end"
}

#[test]
fn a_transcript_has_words_tool_calls_and_cost_and_raw_has_the_bytes() {
    let project = as_claude(Project::new());
    let script = format!("touch a.txt; {}; echo careful >&2", recorded_claude(&project));
    let mut project = project.task("T01", "", &script);
    project.env.insert("COLUMNS".into(), "80".into());
    let _daemon = project.start(&[]);
    project.await_state("T01", "done");
    insta::assert_snapshot!(project.ctl(&["logs", "T01"]).exits(0).stdout);
    let raw = project.ctl(&["logs", "T01", "--raw"]).exits(0);
    assert_eq!(raw.stdout.lines().collect::<Vec<_>>(), project.marks("recording"));
    assert_eq!(raw.stderr, "careful\n");
}

#[test]
fn control_sequences_reach_the_user_only_when_asked_for() {
    let script = r"printf 'a\033]0;title\007\033[2Jb\n'; printf '\033[2Jc' >&2; exit 1";
    let project = Project::new().settings("attempts = 1").task("T01", "", script);
    project.replace("TASKS/T01.md", "Task T01", "Task \x1b]0;title\x07\x1b[2J");
    let _daemon = project.start(&[]);
    project.await_state("T01", "failed");
    for command in ["logs T01", "attach T01", "status", "show T01", "history", "search task"] {
        let output = project.ctl(&command.split(' ').collect::<Vec<_>>()).exits(0);
        assert!(
            !output.stdout.is_empty() && !output.stdout.contains(['\x1b', '\x07']),
            "{output:?}"
        );
    }
    assert!(!project.log().contains(['\x1b', '\x07']));
    assert_eq!(project.ctl(&["logs", "T01", "--raw"]).stdout, "a\x1b]0;title\x07\x1b[2Jb\n");
}

#[test]
fn following_begins_before_the_run_and_goes_through_turns_and_a_restart() {
    let second = "echo before; await go; echo after; rm broken; touch a.txt";
    let script =
        format!("if [ $KAOS_ATTEMPT = 1 ]; then echo first; touch broken; else {second}; fi");
    let project = Project::new().task("T00", "", "await start; touch z.txt");
    let project = project.task("T01", "**Depends on:** T00", &script);
    let daemon = project.start(&[]);
    let mut early = Subscriber::to(&project, "logs.subscribe", json!({"id": "T01"}));
    let mut window = Window::open(&project, &["logs", "-f", "T01"]);
    project.mark("start");
    assert_eq!(text(&early.until(|item| item["text"] == "before\n")), "first\nbefore\n");
    window.sees("before");
    daemon.end(Signal::SIGKILL);
    let _daemon = project.start(&[]);
    project.mark("go");
    window.exits(0);
    for once in ["Turn 1", "first", "Turn 2", "before", "after"] {
        assert_eq!(window.received().matches(once).count(), 1, "{once}");
    }
    assert_eq!(project.get("T01")["state"], "done");
    let only_first = project.ctl(&["logs", "T01", "--turn", "1", "-f"]).exits(0).stdout;
    assert_eq!(only_first, "── Turn 1 ──\nfirst\n");
    project.ctl(&["logs", "T01", "--turn", "3"]).exits(4);
}

#[test]
fn a_position_in_the_middle_of_an_event_loses_and_repeats_nothing() {
    let project = as_claude(Project::new());
    recorded_claude(&project);
    let cut = project.marks("recording")[..2].join("\n").len() + 100;
    let script = format!(
        "head -c {cut} $MARKS/recording; await go; tail -c +{} $MARKS/recording; touch a.txt",
        cut + 1
    );
    let project = project.task("T01", "", &script);
    let _daemon = project.start(&[]);
    let subscribe =
        |from| Subscriber::to(&project, "logs.subscribe", json!({"id": "T01", "from": from}));
    let said = |item: &Value| item["text"].as_str().is_some_and(|text| text.contains("I will add"));
    let start = subscribe(Value::Null).until(said);
    let mut resumed = subscribe(start.last().unwrap()["position"].clone());
    project.mark("go");
    let rest = resumed.until(is_end);
    assert!(text(&rest).starts_with("→ Write"), "{rest:?}");
    assert_eq!(text(&start) + &text(&rest), text(&subscribe(Value::Null).until(is_end)));
}

#[test]
fn a_long_log_comes_in_pages_and_names_what_was_not_kept() {
    let script = "seq -f 'čšž %070.0f' 60000; touch a.txt";
    let project = Project::new().settings("limits.log = '3M'").task("T01", "", script);
    let _daemon = project.start(&[]);
    project.await_state("T01", "done");
    let page = project.rpc("task.logs", json!({"id": "T01"}));
    assert!(!is_end(page.as_array().unwrap().last().unwrap()));

    let shown = project.ctl(&["logs", "T01"]).exits(0).stdout;
    let (lines, others): (Vec<_>, Vec<_>) = shown
        .lines()
        .skip(1)
        .filter(|line| !line.is_empty())
        .partition(|line| line.starts_with("čšž "));
    let numbers: Vec<u32> =
        lines.iter().map(|line| line["čšž ".len()..].parse().unwrap()).collect();
    let jumps = numbers.windows(2).filter(|pair| pair[0] + 1 != pair[1]).count();
    assert_eq!((numbers.first(), numbers.last(), jumps), (Some(&1), Some(&60_000), 1));
    assert_eq!(others.len(), 1, "{others:?}");
}
