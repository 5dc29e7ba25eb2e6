//! What each command prints, as sittings at a shell. Times, hashes and the host are masked.

use std::fmt::Write;
use std::fs;
use std::path::Path;

use regex::Regex;

use crate::support::project::{Output, Project, kaosctl};

struct Sitting<'a> {
    project: &'a Project,
    shown: String,
}

impl<'a> Sitting<'a> {
    fn at(project: &'a Project) -> Self {
        Self { project, shown: String::new() }
    }

    /// Each line is what follows `kaosctl` in a shell.
    fn run(&mut self, lines: &[&str]) {
        for line in lines {
            let mut shell = self.project.command("sh");
            let output = Output::of(shell.arg("-c").arg(format!("\"$0\" {line}")).arg(kaosctl()));
            write!(self.shown, "$ kaosctl {line}\n{}", output.stdout).unwrap();
            output.stderr.lines().for_each(|line| writeln!(self.shown, "! {line}").unwrap());
            match output.code.unwrap() {
                0 => self.shown += "\n",
                code => writeln!(self.shown, "[exit {code}]\n").unwrap(),
            }
        }
    }

    /// For a command after which the task's phase depends on the moment.
    fn set_going(&mut self, line: &str) {
        let start = self.shown.len();
        self.run(&[line]);
        let phase = Regex::new(r"(?s)· running · .*").unwrap();
        let shown = self.shown.split_off(start);
        self.shown += &phase.replace(&shown, "· running · PHASE\n\n");
    }

    fn masked(&self) -> String {
        let text = self.shown.replace(self.project.root.to_str().unwrap(), "ROOT");
        let masks = [
            (r"\d{4}-\d\d-\d\d \d\d:\d\d", "DATE"),
            (r"\d\d:\d\d:\d\d", "CLOCK"),
            (r"\b(\d+m \d\ds|\d+(\.\d)?s)\b", "TIME"),
            (r"\b([0-9a-f]{40}|[0-9a-f]{7})\b", "HASH"),
            (r"pid \d+ · (systemd scope|cgroup|subreaper)", "pid PID · CONTAINMENT"),
            (r"(?m)^(✅|🔶) (containment|disk):.*\n(   .*\n)*", ""),
            (r"\. '\S*helpers'; ", ""),
            (r"kaosd?@\S+\.service", "UNIT"),
            (r"(http://127.0.0.1):\d+\S*", "$1:PORT/SECRET"),
            (r"linger \d+", "linger UID"),
        ];
        let mask = |text: String, (pattern, mask): (&str, &str)| {
            Regex::new(pattern).unwrap().replace_all(&text, mask).into_owned()
        };
        masks.into_iter().fold(text, mask)
    }
}

/// The same on every host, whatever it can contain.
fn project() -> Project {
    let mut project = Project::new().settings("sandbox = 'off'\nattempts = 2");
    project.env.insert("KAOS_CONTAINMENT".into(), "subreaper".into());
    project
}

#[test]
fn setting_up() {
    let project = project();
    let mut sitting = Sitting::at(&project);
    project.sh("mv .git ../git");
    sitting.run(&["init", "doctor"]);
    project.sh("mv ../git .git");
    sitting.run(&["init", "doctor", "status", "socket"]);
    let _daemon = project.start(&["--paused"]);
    sitting.run(&[
        "status",
        "next",
        "run",
        "history",
        "add 'Parse dates' --body 'ISO 8601 only.' --accept 'test -f dates.txt'",
        "add 'Show dates' --body 'In the list.' --depends-on T01 --backlog",
        "add 'Sort dates' --depends-on T09",
        "doctor",
        "graph",
        "graph --mermaid",
        "search dates",
        "search absent",
        "rpc task.graph",
        "rpc task.lsit",
        "ask 'Anyone?'",
        "completions fish",
        "board",
        "reload",
        "stop",
    ]);
    insta::assert_snapshot!(sitting.masked());
}

fn three_tasks(project: Project) -> Project {
    let retried =
        "echo Try $KAOS_ATTEMPT; if [ $KAOS_ATTEMPT = 1 ]; then touch broken; else mv broken a; fi";
    let project = project.task("T01", "", retried).task("T02", "", "touch broken");
    project.task("T03", "**Depends on:** T02", "touch c")
}

#[test]
fn running() {
    let project = three_tasks(project());
    let _daemon = project.start(&["--paused"]);
    let mut sitting = Sitting::at(&project);
    sitting.run(&[
        "next",
        "logs T01",
        "run",
        "run T01",
        "run T03",
        "run T02",
        "run T30",
        "status",
        "status --state failed,done",
        "show T02",
        "logs T01",
        "attach T01",
        "diff T01",
        "verify",
        "verify T02",
        "history",
        "digest",
        "wait T01",
        "wait",
    ]);
    insta::assert_snapshot!(sitting.masked());
}

#[test]
fn running_in_serbian() {
    let project = three_tasks(project().settings("language = 'sr'"));
    let _daemon = project.start(&["--paused"]);
    let mut sitting = Sitting::at(&project);
    sitting.run(&["run", "run T01", "run T03", "run T02", "run T30", "status", "show T01"]);
    sitting.run(&["verify", "history", "digest", "wait", "doctor"]);
    insta::assert_snapshot!(sitting.masked());
}

#[test]
fn steering() {
    let project = project().task("T01", "", "mark working; await never");
    let _daemon = project.start(&[]);
    project.await_mark("working");
    project.await_reason("T01", "is working");
    let mut sitting = Sitting::at(&project);
    sitting.run(&[
        "pause",
        "freeze T01",
        "status",
        "thaw T01",
        "approve T01",
        "move T01 done",
        "cancel T01",
        "freeze T01",
        "retry T01",
        "move T01 backlog",
        "resume --until 8h",
        "resume",
    ]);
    insta::assert_snapshot!(sitting.masked());
}

#[test]
fn deciding() {
    let asks = "if [ -e a ]; then await go; else touch a; kaosctl ask 'Tabs or spaces?'; fi";
    let reviewed = "echo more >> notes.txt; [ $(wc -l < notes.txt) = 1 ] || await go";
    let project = project().task("T01", "", asks).task("T02", "**Review:** yes", reviewed);
    let project = project.check("until [ ! -e $MARKS/hold ]; do sleep 0.02; done");
    let _daemon = project.start(&["--paused"]);
    let mut sitting = Sitting::at(&project);
    sitting.run(&["run T01", "run T02", "status", "diff T02", "answer T02 Yes."]);
    let (go, hold) = (project.mark_path("go"), project.mark_path("hold"));
    for (line, id) in [
        ("answer T01 Spaces.", "T01"),
        ("reject T02 Too short.", "T02"),
        ("approve T02", "T02"),
        ("revert T02", "T02"),
    ] {
        project.mark("hold");
        sitting.set_going(line);
        fs::rename(&hold, &go).unwrap();
        project.ctl(&["wait", id]);
        fs::remove_file(&go).unwrap();
    }
    assert!(project.marks("prompt-T02").concat().contains("Too short."));
    sitting.run(&["history"]);
    insta::assert_snapshot!(sitting.masked());
}

#[test]
fn planning() {
    let project = project();
    let planner = "kaosctl add Parse -b 'Parse dates.'; kaosctl add Show -b 'Show them.' -d new-1";
    fs::write(project.mark_path("script"), planner).unwrap();
    let _daemon = project.start(&[]);
    let mut sitting = Sitting::at(&project);
    sitting.run(&["plan 'Support dates'", "graph"]);
    insta::assert_snapshot!(sitting.masked());
}

/// Only the words: stand-ins answer for systemd, so that no test touches the host's.
#[test]
fn keeping_it_running() {
    let mut project = project();
    let answers =
        "#!/bin/sh\necho ActiveState=active UnitFileState=enabled Linger=no | tr ' ' '\\n'";
    for name in ["systemctl", "loginctl"] {
        fs::write(project.mark_path(name), answers).unwrap();
    }
    project.sh("chmod +x ../marks/*ctl");
    let path = format!("{}:{}", project.mark_path("").display(), project.env["PATH"]);
    project.env.insert("PATH".into(), path);
    let mut sitting = Sitting::at(&project);
    sitting.run(&["service install", "service status", "service uninstall"]);
    insta::assert_snapshot!(sitting.masked());
}

#[test]
fn every_command_is_in_a_snapshot() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/it/client/snapshots");
    let files = fs::read_dir(folder).unwrap().map(|file| file.unwrap().path());
    let shown: String = files.map(|file| fs::read_to_string(file).unwrap()).collect();
    let help = Project::new().ctl(&["-h"]).stdout;
    let listed = Regex::new(r"(?m)^  ([a-z]+)  ").unwrap();
    let commands: Vec<_> = listed.captures_iter(&help).map(|found| found[1].to_owned()).collect();
    let is_missing =
        |name: &&String| *name != "help" && !shown.contains(&format!("$ kaosctl {name}"));
    assert!(commands.len() > 30);
    assert_eq!(commands.iter().filter(is_missing).collect::<Vec<_>>(), [""; 0]);
}
