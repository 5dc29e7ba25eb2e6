//! Pages for states that are slow to reach with a real daemon, from a stand-in with one answer.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixListener;
use std::process::Command;

use serde_json::{Value, json};
use unicode_width::UnicodeWidthStr;

use crate::{Place, text};

fn page(args: &[&str], result: &Value, adjust: fn(&mut Command) -> &mut Command) -> String {
    let place = Place::new();
    let socket = place.0.path().join("socket");
    let address = proto::transport::ShortPath::to(&socket).unwrap();
    let (listener, result) = (UnixListener::bind(&address).unwrap(), result.clone());
    std::thread::spawn(move || {
        let (stream, _) = listener.accept().unwrap();
        for line in BufReader::new(&stream).lines().map_while(Result::ok) {
            let id = serde_json::from_str::<Value>(&line).unwrap()["id"].take();
            writeln!(&stream, "{}", json!({"jsonrpc": "2.0", "id": id, "result": result})).unwrap();
        }
    });
    let output = adjust(place.command(args).env("KAOS_SOCKET", &socket)).output().unwrap();
    assert_eq!(text(&output.stderr), "");
    text(&output.stdout)
}

fn plain(args: &[&str], result: &Value) -> String {
    page(args, result, |command| command)
}

fn task(id: &str, title: &str, state: &str, more: Value) -> Value {
    let mut task = json!({
        "id": id, "title": title, "state": state, "depends_on": [], "file": "plan.md", "line": 1,
        "attempts": 1, "ready": false, "needs_person": more.get("next").is_some(),
    });
    task.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    task
}

fn busy_night() -> Value {
    let long = "Move the session store from the cookie into the database, keeping old sessions";
    let question = "Should a session that has expired be deleted at once, or kept for the audit \
                    log? The schema allows both.";
    let mut tasks = vec![
        task(
            "T03",
            long,
            "waiting",
            json!({"reason": question, "next": "kaosctl answer T03 TEXT"}),
        ),
        task(
            "T04",
            "Rate limits",
            "failed",
            json!({
                "reason": "test failed:\none\ntwo\nthree\nfour", "next": "kaosctl retry T04",
                "started": "2030-01-01T00:00:00Z", "finished": "2030-01-01T00:08:45Z", "cost_usd": 1.5,
            }),
        ),
        task("T05", long, "running", json!({"phase": "checking", "attempts": 2, "cost_usd": 0.4})),
        task(
            "T06",
            "日本語 \x1b]0;pwned\x07\x1b[2Jand\u{9b} šifra",
            "running",
            json!({"phase": "agent"}),
        ),
        task("T07", "Dark theme", "backlog", json!({})),
    ];
    let pending =
        |id: u32| task(&format!("T{id}"), "A page", "pending", json!({"reason": "Waits for T04."}));
    tasks.extend((95..120).map(pending));
    json!({
        "daemon": {
            "pid": 42, "version": "0", "project": "/srv/shop", "tasks_dir": "TASKS", "target": "main",
            "started": "2030-01-01T00:00:00Z", "containment": "scope", "sandbox": true,
            "max_parallel": 2, "paused": false, "idle": false,
            "agents": [
                {"name": "claude", "billing": "subscription", "pause": {
                    "reason": "claude has reached its usage limit.", "until": "2030-01-01T05:00:00Z",
                }},
                {"name": "script", "billing": "unmetered"},
            ],
            "today": {
                "usd": 1.9, "notional_usd": 12.0, "reserved_usd": 0, "budget_usd": 100,
                "tokens": {"input": 0, "output": 0},
            },
            "warnings": ["The push to origin was refused."],
        },
        "counts": {"waiting": 1, "failed": 1, "running": 2, "pending": 300, "backlog": 1, "done": 120},
        "tasks": tasks,
        "problems": [{"file": "plan.md", "line": 9, "message": "No task T99.", "hint": "Did you mean T09?"}],
    })
}

#[test]
fn the_dashboard_of_a_busy_night() {
    insta::assert_snapshot!(plain(&["status"], &busy_night()));
}

#[test]
fn the_dashboard_in_serbian() {
    insta::assert_snapshot!(page(&[], &busy_night(), |command| command.env("LANG", "sr_RS")));
}

#[test]
fn the_dashboard_fits_a_narrow_window_and_is_whole_in_a_pipe() {
    let narrow = page(&[], &busy_night(), |command| command.env("COLUMNS", "40"));
    assert_eq!(narrow.lines().find(|line| line.width() > 40), None);
    let piped = page(&[], &busy_night(), |command| command.env_remove("COLUMNS"));
    assert!(piped.contains("keeping old sessions"));
}

#[test]
fn only_our_own_colours_reach_the_terminal() {
    let coloured = page(&[], &busy_night(), |command| command.env("CLICOLOR_FORCE", "1"));
    assert!(coloured.contains("\x1b[1mNeeds you"));
    assert!(!coloured.contains("\x1b]") && !coloured.contains("\x1b[2J"));
    let json = plain(&["status", "--json"], &busy_night());
    assert!(!json.contains(['\x1b', '\u{9b}']));
    assert_eq!(serde_json::from_str::<Value>(&json).unwrap(), busy_night());
}

fn node(task: &str, after: &[&str]) -> Value {
    json!({"task": task, "title": format!("Say \"<{task}>\""), "state": "pending", "after": after})
}

#[test]
fn a_graph_shows_each_task_once() {
    let mut nodes = vec![
        node("A", &[]),
        node("B", &["A"]),
        node("C", &["A"]),
        node("D", &["B", "C"]),
        node("X", &["Y"]),
        node("Y", &["X"]),
    ];
    insta::assert_snapshot!("mermaid", plain(&["graph", "--mermaid"], &json!(nodes)));
    nodes.extend((1..12).map(|link| node(&format!("L{link}"), &[&format!("L{}", link - 1)])));
    insta::assert_snapshot!("tree", plain(&["graph"], &json!(nodes)));
}

#[test]
fn nothing_hides_in_a_diff() {
    let patch = "diff --git a/x b/x\n@@ -0,0 +1 @@\n+ok\x1b[8m; rm -r ~\n";
    let diff = json!({"base": "a", "commit": "b", "patch": patch, "truncated": false});
    assert!(plain(&["diff", "T01"], &diff).ends_with("+ok\\u{1b}[8m; rm -r ~\n"));
    assert_eq!(plain(&["diff", "T01", "--raw"], &diff), patch);
}
