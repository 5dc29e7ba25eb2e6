//! Task files as people and other tools write them, through the real binaries.

use std::path::PathBuf;

use serde_json::json;

use crate::support::needs;
use crate::support::project::{Output, Project, eventually};

/// Its agent leaves a file named after the task, and ticks the task's criteria in its copy.
fn project() -> Project {
    let project = Project::new();
    let script =
        r#"echo work > "$KAOS_TASK_ID.txt"; sed -i 's/- \[ \] #/- [x] #/' "$KAOS_TASK_FILE""#;
    std::fs::write(project.mark_path("script"), script).unwrap();
    project
}

const SPEC_KIT: &str = "\
# Tasks: Greeting\r
\r
**Prerequisites**: plan.md\r
\r
## Phase 1: Setup\r
\r
- [X] T001 Create the project\r
- [ ] T002 Add the settings  \r
  - Read them from greet.toml\r
\r
## Phase 2: User Story 1\r
\r
- [ ] T003 [P] [US1] Test the greeting\r
- [ ] T004 [P] [US1] Test the farewell\r
- [ ] T005 [US1] Write both (depends on T003, T004)\r
\r
## Notes\r
\r
- [P] tasks touch different files\r
";

fn spec_kit() -> Project {
    let project = project().settings("tasks_dir = 'specs'");
    project.write("specs/001-greeting/tasks.md", SPEC_KIT);
    project.write("specs/001-greeting/plan.md", "# Plan\n\nGreet people.\n");
    project.write("specs/001-greeting/checklists/ux.md", "- [ ] CHK001 Is it polite?\n");
    project
}

#[test]
fn a_spec_kit_checklist_runs_to_its_end() {
    let project = spec_kit();
    // Each of the pair ends only once the other has started.
    let meet = "case $KAOS_TASK_ID in T003|T004) mark $KAOS_TASK_ID; await T003; await T004; esac";
    std::fs::write(project.mark_path("script"), format!("{meet}\necho work > $KAOS_TASK_ID.txt"))
        .unwrap();
    project.once().exits(0);
    let mut landed = project.landed();
    landed[1..3].sort();
    assert_eq!(landed, ["T002", "T003", "T004", "T005"]);
    assert_eq!(project.read("specs/001-greeting/tasks.md"), SPEC_KIT.replace("[ ]", "[X]"));
    let prompt = project.marks("prompt-T002").join("\n");
    for part in ["greet.toml", "Phase 1: Setup", "specs/001-greeting/plan.md"] {
        assert!(prompt.contains(part), "{prompt}");
    }
    assert!(!prompt.contains("farewell"), "{prompt}");
}

#[test]
fn another_tool_s_backlog_waits_for_consent_once() {
    let project = spec_kit();
    let daemon = project.start(&[]);
    project.await_reason("T002", "until you agree");
    let status =
        project.ctl(&["status"]).exits(0).stdout.split_whitespace().collect::<Vec<_>>().join(" ");
    for part in ["4 tasks", "main", "$10", "$100", "kaosctl resume"] {
        assert!(status.contains(part), "{status}");
    }
    project.settle();
    assert_eq!(project.marks("starts"), [""; 0]);
    assert_eq!(project.read("specs/001-greeting/tasks.md"), SPEC_KIT);

    project.ctl(&["resume"]).exits(0);
    project.await_state("T005", "done");
    drop(daemon);
    project.write("specs/002-more/tasks.md", "- [ ] T101 Do more\n");
    let _daemon = project.start(&[]);
    project.await_state("T101", "done");
}

#[test]
fn a_backlog_that_arrives_later_waits_for_consent_too() {
    let project = project();
    let _daemon = project.start(&[]);
    project.ctl(&["resume"]);
    project.write("TASKS/feature/tasks.md", "- [ ] 1. Begin\n  - [ ] 1.1 A part\n");
    project.await_reason("1.1", "2 tasks would run");
    project.settle();
    assert_eq!(project.marks("starts"), [""; 0]);
}

#[test]
fn only_selects_what_starts_by_itself() {
    let project = project().settings("only = { labels = ['api'], assignees = ['kaos'] }");
    for (id, labels, assignee) in [(1, "api", "ana"), (2, "ui, API", "kaos"), (3, "ui", "kaos")] {
        let front = format!(
            "id: task-{id}\ntitle: Part\nstatus: To Do\nlabels: [{labels}]\nassignee: ['@{assignee}']"
        );
        project.write(&format!("TASKS/task-{id} - Part.md"), &format!("---\n{front}\n---\n"));
    }
    let _daemon = project.start(&[]);
    project.await_reason("task-2", "1 task would run");
    project.ctl(&["resume"]).exits(0);
    project.await_state("task-2", "done");
    project.await_reason("task-1", "only");
    project.settle();
    assert_eq!(project.marks("starts"), ["task-2 1"]);
    project.ctl(&["run", "task-3"]).exits(0);
}

/// Backlog.md's own command, in a network of its own.
fn backlog_md(project: &Project) -> Option<impl Fn(&[&str]) -> String> {
    let modules = std::env::var_os("KAOS_TEST_AGENTS").map(PathBuf::from);
    let program =
        modules.map(|modules| modules.join(".bin/backlog")).filter(|program| program.exists());
    needs::available("Backlog.md in KAOS_TEST_AGENTS", program.is_some());
    program.map(|program| {
        move |arguments: &[&str]| {
            let mut command = project.command("unshare");
            Output::of(command.args(["--map-current-user", "--net"]).arg(&program).args(arguments))
                .exits(0)
                .stdout
        }
    })
}

#[test]
fn a_backlog_md_folder_runs_to_its_end_and_its_own_cli_agrees() {
    let project = project().settings("tasks_dir = 'backlog'\nattempts = 1");
    let Some(backlog) = backlog_md(&project) else { return };
    backlog(&["init", "demo", "--defaults", "--integration-mode", "none"]);
    backlog(&["task", "create", "First: it's \"quoted\"", "-d", "Write it.", "--ac", "It exists"]);
    backlog(&["task", "create", "Second", "--dep", "task-1"]);
    backlog(&["task", "create", "A part", "--parent", "2"]);
    backlog(&["task", "create", "Doomed", "-d", "```sh\ntouch broken\n```"]);
    backlog(&["draft", "create", "Some day"]);
    backlog(&["doc", "create", "Guide"]);
    project.sh("git add backlog && git commit -qm Plan");

    project.once().exits(1);
    assert_eq!(project.landed(), ["TASK-1", "TASK-2.1", "TASK-2"]);
    let listed = |status: &str| {
        let list = backlog(&["task", "list", "--plain", "--status", status]);
        let mut ids: Vec<_> =
            list.split_whitespace().filter(|word| word.starts_with("TASK-")).collect();
        ids.sort_unstable();
        ids.join(" ")
    };
    assert_eq!([listed("Done"), listed("In Progress")], ["TASK-1 TASK-2 TASK-2.1", "TASK-3"]);
    assert!(backlog(&["task", "1", "--plain"]).contains("[x] #1 It exists"));

    // The other tool writes the whole file again, and the task stays as it was.
    let _daemon = project.start(&["--paused"]);
    assert_eq!(project.get("TASK-3")["state"], "failed");
    backlog(&["task", "edit", "1", "--status", "To Do", "--add-label", "late"]);
    project.settle();
    assert_eq!(project.get("TASK-1")["state"], "done");

    project
        .ctl(&["add", "From KAOS: yes", "--body", "Its text.", "--depends-on", "task-2"])
        .exits(0);
    let added = backlog(&["task", "4", "--plain"]);
    assert!(
        ["From KAOS: yes", "To Do", "TASK-2", "Its text."].iter().all(|part| added.contains(part)),
        "{added}"
    );
}

#[test]
fn check_names_each_problem_and_writes_nothing() {
    let project = Project::new().task("T01", "", "true");
    assert_eq!(
        project.kaosd(&["check"]).exits(0).stdout,
        "1 task: 1 ready, 0 blocked, 0 done; no problems\n"
    );
    project.write("TASKS/plan.md", "## T02: Two\n**Status:** pendng\u{1b}[2J\nText\n\n## T03: Three\n**Depends on:** T09\nText\n");
    project.write("TASKS/ideas.md", "Nothing yet.\n");
    let expected = r###"TASKS/plan.md:2: unknown status "pendng\u{1b}[2J"
  hint: write one of: backlog, pending, running, waiting, review, done, failed, cancelled
TASKS/plan.md:6: T03 depends on T09, which does not exist
  hint: correct the ID, add that task, or remove the dependency
note: TASKS/ideas.md holds no task (a task starts like "## T01: Title" or "- [ ] T001 Title")
3 tasks: 1 ready, 2 blocked, 0 done; 2 problems
"###;
    assert_eq!(project.kaosd(&["check"]).exits(1).stdout, expected);
    let report = project.kaosd(&["check", "--json"]).exits(1).json();
    assert_eq!(report["tasks"][2]["depends_on"], json!(["T09"]));
    assert_eq!(
        [&report["problems"][1]["file"], &report["problems"][1]["line"]],
        [&json!("plan.md"), &json!(6)]
    );
    assert!(!project.root.join("state").exists());
    let misspelt = project.settings("tasks_dir = 'TASK'").kaosd(&["check"]).exits(1).stdout;
    assert!(misspelt.starts_with("TASK:1: there is no such folder"), "{misspelt}");
}

#[test]
fn added_tasks_run_and_show_in_the_graph() {
    let project = project();
    let _daemon = project.start(&["--paused"]);
    project.ctl(&["add", "First"]).exits(0);
    let kaosctl = crate::support::project::kaosctl();
    project.sh(&format!(
        "printf 'Second\\n\\nIts text.\\n' | '{}' add --depends-on t01",
        kaosctl.display()
    ));
    let text = project.read("TASKS/T02-second.md");
    assert!(
        ["**Author:** Test", "**Date:** 20", "**Depends on:** T01", "Its text."]
            .iter()
            .all(|part| text.contains(part)),
        "{text}"
    );
    assert!(project.ctl(&["graph", "--mermaid"]).exits(0).stdout.contains("n0 --> n1"));
    let tree = project.ctl(&["graph"]).exits(0).stdout;
    assert!(tree.lines().any(|line| line.contains("└─") && line.contains("T02")), "{tree}");
    project.ctl(&["resume"]).exits(0);
    eventually("both to land", || (project.landed() == ["T01", "T02"]).then_some(()));
}

#[test]
fn tasks_that_share_an_id_or_have_an_odd_one_run_apart() {
    let project = Project::new();
    for (file, work) in [("a.md", "a"), ("-b c.md", "b")] {
        project.write(
            &format!("TASKS/{file}"),
            &format!("## T01: Same\n\n```sh\necho x > {work}.txt\n```\n"),
        );
    }
    project.write("TASKS/ready/Поправи пријаву $(id).md", "```sh\necho x > c.txt\n```\n");
    for (file, id) in [("x.md", "../x"), ("y.md", "--force")] {
        project
            .write(&format!("TASKS/{file}"), &format!("---\nid: {id}\nstatus: todo\n---\nText\n"));
    }
    let _daemon = project.start(&["--paused"]);
    assert!(project.ctl(&["run", "T01"]).exits(4).stderr.contains("a.md#T01"));
    project.ctl(&["run", "--", "../x"]).exits(5);
    project.ctl(&["run", "--", "--force"]).exits(5);
    for name in ["a.md#T01", "-b c.md#T01", "поправи-пријаву-id"] {
        project.ctl(&["run", "--", name]).exits(0);
    }
    assert_eq!(
        project.sh("ls *.txt | xargs; ls TASKS/reports/*.md | wc -l"),
        "a.txt b.txt c.txt\n3"
    );
}
