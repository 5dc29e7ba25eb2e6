//! The board in headless Chromium. Each test sets a project up, and plays the scenario of its name
//! from `tests/browser/scenarios.js`, which fails on any error in the browser's console.

use std::path::Path;
use std::process::Command;

use nix::sys::signal::Signal;

use super::Board;
use crate::support::needs;
use crate::support::project::{Output, Project};

/// The command that plays a scenario on a running daemon's board; `None` if a tool is missing.
fn scenario(project: &Project, name: &str) -> Option<Command> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/browser");
    let (node, chromium) = (needs::program("node")?, needs::program("chromium")?);
    let has_playwright = folder.join("node_modules/playwright-core").exists();
    needs::available("`npm ci` in kaosd/tests/browser", has_playwright).then_some(())?;
    let board = Board::of(project);
    let has_libraries = board.get("/assets/1/htmx.min.js").status == 200;
    needs::available("a build with the browser libraries", has_libraries).then_some(())?;
    let mut command = Command::new(node);
    command.arg(folder.join("play.js")).args([name, &board.url]).arg(project.mark_path(""));
    command.env("CHROMIUM", chromium);
    Some(command)
}

fn play(project: &Project, name: &str) -> bool {
    scenario(project, name).map(|mut command| Output::of(&mut command).exits(0)).is_some()
}

#[test]
fn a_task_is_submitted_dragged_and_landed_without_a_reload() {
    let project = Project::new();
    let _daemon = project.start(&[]);
    if play(&project, "submit") {
        assert_eq!(project.sh("git show main:hello.txt"), "hello");
    }
}

#[test]
fn a_console_takes_keys_and_sizes_and_replays_after_a_reload() {
    let script = "if [ -t 0 ]; then PS1='ready> ' exec sh; fi; echo '<b>headless</b>'; await never";
    let project = Project::new().task("T01", "", script).task("T02", "", script);
    let _daemon = project.start(&["--paused"]);
    if play(&project, "terminal") {
        assert_eq!(project.sh("git show main:typed.txt"), "žuto");
    }
}

#[test]
fn a_question_is_answered_and_a_review_approved() {
    let script = "[ -e $MARKS/asked ] || { mark asked; exec kaosctl ask 'Which colour?'; }\n\
        echo '<b>paint</b>' > paint.txt";
    let project = Project::new().task("T01", "**Review:** yes", script);
    let _daemon = project.start(&[]);
    if play(&project, "decide") {
        assert!(project.marks("prompt-T01").concat().contains("Deep blue"));
        assert_eq!(project.landed(), ["T01"]);
    }
}

#[test]
fn a_draft_outlives_its_page_and_is_sent_once() {
    let project = Project::new().task("T01", "", "kaosctl ask 'Which colour?'");
    let _daemon = project.start(&[]);
    if play(&project, "drafts") {
        assert_eq!(project.get("T02")["title"], "Only once");
        assert_eq!(project.get("T03")["title"], "From the page");
    }
}

#[test]
fn the_keyboard_moves_cards_and_the_page_outlives_a_restart() {
    let project = Project::new();
    (1..=30).for_each(|number| project.save_task(&format!("T{number:02}"), "", ""));
    let daemon = project.start(&["--paused"]);
    let Some(mut command) = scenario(&project, "keyboard") else { return };
    let _daemon = std::thread::scope(|scope| {
        let browser = scope.spawn(|| {
            let output = Output::of(&mut command);
            // Also if it failed, so that its failure is the one reported.
            ["stop", "start"].into_iter().for_each(|mark| project.mark(mark));
            output
        });
        project.await_mark("stop");
        daemon.end(Signal::SIGTERM);
        project.replace("TASKS/T03.md", "Task T03", "Saved meanwhile");
        project.await_mark("start");
        let daemon = project.start(&["--paused"]);
        browser.join().unwrap().exits(0);
        daemon
    });
    assert_eq!(project.get("T02")["state"], "backlog");
}
