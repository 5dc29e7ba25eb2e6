use nix::sys::signal::Signal;

use super::{as_claude, recorded_claude};
use crate::support::project::{Project, eventually};
use crate::support::window::Window;

const DETACH: &str = "\x1d";

/// Runs each line that is typed, until `exit`.
const SHELL: &str = r#"echo "open$((6 * 7))"; while read -r line; do eval "$line"; done"#;
const OPEN: &str = "open42";

fn shell_task() -> Project {
    Project::new().task("T01", "", SHELL)
}

fn attached(project: &Project, arguments: &[&str]) -> Window {
    let window = Window::open(project, arguments);
    window.sees(OPEN);
    window
}

fn interactive(project: &Project) -> Window {
    attached(project, &["run", "--interactive", "T01"])
}

#[test]
fn an_interactive_run_gets_its_prompt_as_an_argument_and_is_checked_like_any_other() {
    let project = shell_task();
    let _daemon = project.start(&["--paused"]);
    let mut window = interactive(&project);
    assert_eq!(project.get("T01")["phase"], "terminal");
    window.types("echo \"$1\" > $MARKS/argument; echo hi > a.txt; exit\r");
    window.exits(0);
    assert!(project.marks("argument").join("\n").contains("Task T01"));
    assert_eq!(project.landed(), ["T01"]);
    assert_eq!(project.marks("checks").len(), 2, "the base, and the work");
}

#[test]
fn nothing_is_typed_for_the_user_and_waiting_for_them_is_no_stall() {
    let script = r#"echo "open$((6 * 7))"; read -r first; echo "$first" > first.txt"#;
    let project = Project::new().settings("limits.stall = '1s'\nattempts = 1");
    let project = project.task("T01", "", script).task("T02", "", "sleep 60");
    let _daemon = project.start(&["--paused"]);
    let mut window = interactive(&project);
    // It starts later and is as quiet, so its stall shows that the deadline has passed.
    assert!(project.ctl(&["run", "T02"]).exits(1).stdout.contains("stalled"));
    window.types("mine\r");
    window.exits(0);
    assert_eq!(project.read("first.txt"), "mine\n");
}

#[test]
fn work_from_a_terminal_that_fails_its_checks_does_not_land() {
    let project = shell_task().settings("attempts = 1");
    let _daemon = project.start(&["--paused"]);
    let mut window = interactive(&project);
    window.types("touch broken; exit\r");
    window.exits(1);
    assert_eq!((project.get("T01")["state"].as_str(), project.landed()), (Some("failed"), vec![]));
}

#[test]
fn several_viewers_see_and_type_and_the_last_resize_counts() {
    let project = shell_task();
    let _daemon = project.start(&["--paused"]);
    let (first, second) = (interactive(&project), attached(&project, &["attach", "t01"]));
    first.types("echo one$((0 + 1))\r");
    second.sees("one1");
    second.types("echo two$((0 + 2))\r");
    first.sees("two2");
    first.types("until [ \"$(stty size)\" = '31 101' ]; do sleep 0.02; done; echo wide$((3))\r");
    second.resize(31, 101);
    first.sees("wide3");
}

#[test]
fn a_late_viewer_gets_a_megabyte_of_history_and_a_screen_that_was_drawn_before_it() {
    let project = shell_task();
    let _daemon = project.start(&["--paused"]);
    let first = interactive(&project);
    // The banner stays above a scroll region, and is long gone from the replay.
    first.types("printf '\\033[2J\\033[H\\033[31mBAN%s\\033[m\\033[2;24r\\033[24H' NER\r");
    first.types("seq -f 'line %075.0f' 20000\r");
    let line = |number: u32| format!("line {number:075}\r\n");
    first.sees(&line(20_000));
    let late = Window::open(&project, &["attach", "T01"]);
    late.sees("BANNER");
    let megabyte = 20_000 - (1 << 20) / line(1).len() as u32;
    assert!(late.received().contains(&line(megabyte)) && !late.received().contains(&line(1)));
    let screen = first.screen();
    eventually("the same screen", || (late.screen() == screen).then_some(()));
}

#[test]
fn every_way_of_leaving_restores_the_local_terminal_and_keeps_the_agent() {
    let project = shell_task();
    let _daemon = project.start(&["--paused"]);
    let mut window = interactive(&project);
    window.types("printf '\\033[?1049h\\033[?25l\\033[?2004hfull%s' screen\r");
    window.sees("fullscreen");
    window.types(DETACH);
    window.exits(0);
    let received = window.received();
    let (_, after) = received.rsplit_once("fullscreen").unwrap();
    assert!(["\x1b[?1049l", "25h", "2004", "kaosctl attach T01"].iter().all(|s| after.contains(s)));

    for signal in [Signal::SIGTERM, Signal::SIGHUP, Signal::SIGINT, Signal::SIGQUIT] {
        let mut window = attached(&project, &["attach", "T01"]);
        window.signal(signal);
        window.exits(130);
    }
    // Killed outright.
    drop(attached(&project, &["attach", "T01"]));

    let mut window = attached(&project, &["attach", "T01", "--detach-key", "q"]);
    window.types("touch a.txt; echo still$((1))\r");
    window.sees("still1");
    window.types("\x11");
    window.exits(0);
    assert_eq!(project.marks("starts"), ["T01 1"]);
}

#[test]
fn a_terminal_and_its_viewer_outlive_the_daemon() {
    let project = shell_task();
    let mut daemon = project.start(&["--paused"]);
    let mut window = interactive(&project);
    window.types("kept=memory\r");
    for (signal, times) in [(Signal::SIGTERM, 2), (Signal::SIGKILL, 3)] {
        window.types(&format!("echo before$(({times}))\r"));
        window.sees(&format!("before{times}"));
        daemon.end(signal);
        daemon = project.start(&["--paused"]);
        let is_back = || window.received().matches("\x1b]2;Attached to T01").count() == times;
        eventually("the viewer to come back", || is_back().then_some(()));
    }
    attached(&project, &["attach", "T01"]).sees("before3");
    window.types("echo $kept > a.txt; exit\r");
    window.exits(0);
    assert_eq!((project.read("a.txt"), project.marks("starts").len()), ("memory\n".into(), 1));
}

#[test]
fn a_viewer_that_takes_nothing_does_not_slow_the_agent() {
    let project = shell_task();
    let _daemon = project.start(&["--paused"]);
    let mut window = interactive(&project);
    window.types("echo set$((1)); await go; seq -f 'line %075.0f' 30000; touch a.txt; exit\r");
    window.sees("set1");
    window.signal(Signal::SIGSTOP);
    project.mark("go");
    project.await_state("T01", "done");
    window.signal(Signal::SIGCONT);
    window.exits(0);
}

/// A task whose agent, as Claude Code, opens a conversation, does `headless`, and in a terminal
/// records its arguments, adds to the saved conversation and takes commands.
fn conversing(headless: &str) -> Project {
    let project = as_claude(Project::new()).settings("attempts = 1");
    project.sh("mkdir -p ~/.claude/projects/slot");
    let opening = format!("{} | head -3", recorded_claude(&project));
    let script = format!(
        "if [ -t 0 ]; then echo \"$*\" > $MARKS/arguments\n\
         echo >> ~/.claude/projects/slot/$2.jsonl; {SHELL}; fi\n\
         {opening}; echo half > half.txt; mark working; {headless}"
    );
    project.task("T01", "", &script)
}

fn take_over_and_finish(project: &Project) {
    let mut window = attached(project, &["attach", "--take-over", "T01"]);
    let arguments = project.marks("arguments").join("\n");
    assert!(arguments.starts_with("--resume 9e435e4a-2fe9-4d05-bc47-5e38e003d23a"), "{arguments}");
    window.types("rm -f broken; cp half.txt whole.txt; exit\r");
    window.exits(0);
    assert_eq!(
        (project.landed(), project.read("whole.txt")),
        (vec!["T01".into()], "half\n".into())
    );
}

#[test]
fn a_headless_run_is_taken_over_with_its_conversation_and_its_work() {
    let project = conversing("await never");
    let _daemon = project.start(&[]);
    project.await_mark("working");
    let mut watching = Window::open(&project, &["attach", "T01"]);
    watching.sees("kaosctl attach --take-over T01");
    watching.sees("I will add the file.");
    take_over_and_finish(&project);
    assert_eq!(project.get("T01")["attempts"], 1);
    watching.exits(0);
    watching.sees("in a terminal");
    assert!(!watching.received().contains(OPEN));
}

#[test]
fn a_failed_run_is_taken_over() {
    let project = conversing("touch broken; tail -1 $MARKS/recording");
    let _daemon = project.start(&[]);
    project.await_state("T01", "failed");
    take_over_and_finish(&project);
}

#[test]
fn a_run_that_waits_for_an_answer_is_taken_over() {
    let project = conversing("kaosctl ask 'Which one?' >&2; tail -1 $MARKS/recording");
    let _daemon = project.start(&[]);
    project.await_state("T01", "waiting");
    take_over_and_finish(&project);
}

#[test]
fn progress_is_redrawn_on_a_terminal_and_an_interrupt_leaves_the_task_running() {
    let project = Project::new().task("T01", "", "await go; touch a.txt");
    let _daemon = project.start(&["--paused"]);
    let mut run = Window::open(&project, &["run"]);
    run.sees("· agent");
    run.sees("\x1b[1F\x1b[J");
    run.types("\x03");
    run.exits(130);

    let mut wait = Window::open(&project, &["wait", "T01"]);
    let watch = Window::open(&project, &["status", "--watch"]);
    wait.sees("· agent");
    watch.sees("Running");
    project.mark("go");
    wait.exits(0);
    watch.sees("Done");
    assert!(!wait.screen().contains("· agent") && !watch.screen().contains("Running"));
}
