//! A person steps into a conversation, through `kaosctl attach` in a real terminal.

use nix::sys::signal::Signal;
use serde_json::{Value, json};

use super::rig::{KEY, Rig, exec, say, write};
use crate::support::project::{Project, eventually};
use crate::support::window::Window;

const DETACH: &str = "\x1d";
const INTERRUPT: &str = "\x03";

/// The CLI redraws only what changed, and moves the cursor in place of spaces.
fn shows(window: &Window, text: &str) -> bool {
    let screen = anstream::adapter::strip_str(&window.screen()).to_string();
    screen.split_whitespace().collect::<String>().contains(&text.replace(' ', ""))
}

#[track_caller]
fn await_text(window: &Window, text: &str) {
    eventually(text, || shows(window, text).then_some(()));
}

/// Enter follows the echo, or the CLI would take it for a part of a paste.
#[track_caller]
fn submit(window: &Window, line: &str) {
    window.types(&format!("\x1b[200~{line}\x1b[201~"));
    await_text(window, line);
    window.types("\r");
}

/// One task, whose agent writes a file and then waits for the model for minutes.
fn pondering(later: &[Value], trusted: bool) -> Option<Rig> {
    let steps = [&[write("headless.txt", ""), json!({"delay": 600})], later].concat();
    let rig = Rig::new(Project::new(), json!({"T01": steps}))?;
    // As for someone who has used the CLI before.
    let approved = json!({"approved": [KEY[KEY.len() - 20..]]});
    let mut known = json!({"hasCompletedOnboarding": true, "customApiKeyResponses": approved});
    let slot = rig.root.join("state/slots/agent-1").display().to_string();
    known["projects"][slot]["hasTrustDialogAccepted"] = json!(trusted);
    std::fs::write(rig.root.join("home/.claude.json"), known.to_string()).unwrap();
    rig.add("T01", "**Model:** Sonnet");
    Some(rig)
}

fn take_over(rig: &Rig) -> Window {
    eventually("the model to ponder", || (rig.requests("T01").len() == 2).then_some(()));
    Window::open(rig, &["attach", "--take-over", "T01"])
}

#[test]
fn a_run_is_taken_over_and_lands_after_a_restart_of_the_daemon() {
    let reply = "The second file is there.";
    let Some(rig) = pondering(&[write("typed.txt", ""), say(reply)], true) else { return };
    let daemon = rig.start(&[]);
    let mut window = take_over(&rig);
    await_text(&window, "What should Claude do instead?");
    assert_eq!(rig.requests("T01").len(), 2, "something was submitted for the person");
    submit(&window, "Add the other file too");
    await_text(&window, reply);
    window.types(DETACH);
    window.exits(0);

    daemon.end(Signal::SIGKILL);
    let _daemon = rig.start(&[]);
    let mut window = Window::open(&rig, &["attach", "T01"]);
    await_text(&window, reply);
    submit(&window, "/exit");
    window.exits(0);

    let task = rig.await_state("T01", "done");
    assert!(rig.has("headless.txt") && rig.has("typed.txt"));
    rig.assert_one_conversation("T01", &["headless.txt", "Add the other file too", "typed.txt"]);
    assert_eq!(task["attempts"], 1);
    assert!(task["turns"][1]["cost_usd"].as_f64().unwrap() > 0.005, "{task}");
}

#[test]
fn declining_to_trust_the_slot_hands_the_run_back_at_no_attempt() {
    let Some(rig) = pondering(&[write("rest.txt", "")], false) else { return };
    let _daemon = rig.start(&[]);
    let window = take_over(&rig);
    await_text(&window, "No, exit");
    eventually("the terminal to close", || {
        window.types(INTERRUPT);
        (rig.get("T01")["phase"] != "terminal").then_some(())
    });
    assert_eq!(rig.await_state("T01", "done")["attempts"], 1);
    assert!(rig.has("headless.txt") && rig.has("rest.txt"));
}

#[test]
fn a_conversation_that_codex_began_in_a_terminal_goes_on_without_it() {
    let steps = [exec("touch a.txt broken"), say("The files are there."), exec("rm broken")];
    let Some(rig) = Rig::new(Project::new(), json!({"T01": steps})) else { return };
    rig.add("T01", "**Agent:** codex");
    let _daemon = rig.start(&["--paused"]);
    let mut window = Window::open(&rig, &["run", "--interactive", "T01"]);
    await_text(&window, "Trust and continue");
    eventually("the model to be asked", || {
        window.types("\r");
        rig.requests("T01").pop()
    });
    await_text(&window, "The files are there.");
    submit(&window, "/quit");
    window.exits(0);

    let task = rig.get("T01");
    assert_eq!((&task["state"], &task["attempts"]), (&json!("done"), &json!(2)));
    rig.assert_one_conversation("T01", &["The files are there.", "did not pass", "rm broken"]);
    assert_eq!([0, 1].map(|turn| task["turns"][turn]["tokens"]["input"].as_u64()), [Some(2000); 2]);
}
