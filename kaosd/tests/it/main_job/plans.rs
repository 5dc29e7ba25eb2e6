//! Whole plans, run to their end.

use std::fs;

use serde_json::Value;

use crate::support::needs;
use crate::support::project::{CHECK, Project};

/// For tasks that hold no script: the agent writes a file named after its task.
fn with_plain_agent(project: Project) -> Project {
    fs::write(project.mark_path("script"), "echo work > $KAOS_TASK_ID.txt; exit").unwrap();
    project
}

/// Runs `plan` as the only file in an empty repository, and gives the order of landing.
fn run_alone(plan: &str) -> Vec<String> {
    let project = with_plain_agent(Project::unborn().check(CHECK));
    project.write("TASKS/plan.md", plan);
    project.once().exits(0);

    let landed = project.landed();
    assert_eq!(project.sh("git rev-list --count main"), landed.len().to_string());
    assert_eq!(fs::read_dir(project.path.join("TASKS/reports")).unwrap().count(), landed.len());
    assert!(landed.iter().all(|id| project.report(id).contains("Done")));
    let position = |id: &Value| landed.iter().position(|landed| id == landed).unwrap();
    for task in project.kaosd(&["check", "--json"]).json()["tasks"].as_array().unwrap() {
        let mut needed = task["depends_on"].as_array().unwrap().iter();
        assert!(needed.all(|id| position(id) < position(&task["id"])), "{landed:?}");
    }
    let done = plan.replace("\n**Status:** pending", "\n**Status:** done");
    assert_eq!(project.read("TASKS/plan.md"), done);
    landed
}

#[test]
fn the_owners_plan_runs_to_its_end() {
    let Some(plan) = needs::shared("spec/plan-v0.1.md") else { return };
    let landed = run_alone(&fs::read_to_string(plan).unwrap());
    assert_eq!(landed.len(), 7);
}

#[test]
fn a_plan_lands_in_the_order_of_its_dependencies() {
    let plan = "# Plan\n\n\
        ## T01: Treći\n\n**Status:** pending\n**Zavisi od:** T03\n\nUradi.\n\n\
        ```\n## T09: Not a task\n```\n\n\
        ## T02: Prvi\n\n**Status:** pending\n**Zavisi od:** —\n\nUradi.\n\n\
        ## T03: Drugi\n\n**Status:** pending\n**Depends on:** T02\n\nUradi.\n";
    assert_eq!(run_alone(plan), ["T02", "T03", "T01"]);
}

fn waits_then_moves_through_the_folders(text: &str) {
    let project = Project::new();
    fs::write(project.mark_path("script"), "await go-$KAOS_TASK_ID; echo > $KAOS_TASK_ID; exit")
        .unwrap();
    project.write("TASKS/ready/T03.md", text);
    let _daemon = project.start(&[]);
    assert_eq!(project.await_reason("T03", "T02")["state"], "pending");

    project.write("TASKS/ready/T02.md", "# T02: Loader\n\nLoad the tasks.\n");
    project.await_state("T02", "running");
    assert!(project.has("TASKS/ready/T03.md"));
    project.mark("go-T02");
    assert_eq!(project.await_state("T03", "running")["file"], "active/T03.md");
    project.mark("go-T03");
    project.await_state("T03", "done");

    assert_eq!(project.sh("cd TASKS; ls */T0?.md"), "done/T02.md\ndone/T03.md");
    assert_eq!(project.landed(), ["T02", "T03"]);
    let now = project.read("TASKS/done/T03.md");
    let (kept, times): (Vec<_>, Vec<_>) =
        now.lines().partition(|line| text.lines().any(|old| old == *line));
    assert_eq!(kept, text.lines().collect::<Vec<_>>());
    assert_eq!(times.len(), 2, "{times:?}");
}

#[test]
fn the_owners_task_waits_then_moves_through_the_folders() {
    let Some(task) = needs::shared("spec/T03.md") else { return };
    waits_then_moves_through_the_folders(&fs::read_to_string(task).unwrap());
}

#[test]
fn a_task_in_ready_waits_then_moves_through_the_folders() {
    waits_then_moves_through_the_folders("# T03: Runner\n\n**Zavisi od:** T02 ✅\n\nPokreni ga.\n");
}

#[test]
fn a_faulty_task_blocks_only_itself_and_what_depends_on_it() {
    let project = Project::new()
        .task("T01", "**Depends on:** T99", "echo > 1")
        .task("T02", "**Depends on:** T03", "echo > 2")
        .task("T03", "**Depends on:** T02", "echo > 3")
        .task("T04", "", "echo > 4")
        .task("T05", "", "echo > 5");
    project.replace("TASKS/T05.md", "pending", "maybe later");
    project.write("TASKS/T06.md", "# T06: Empty\n\n**Status:** pending\n");
    project.once().exits(1);
    assert_eq!(project.marks("starts"), ["T04 1"]);

    let said = project.kaosd(&["check"]).exits(1).stdout;
    for place in ["T01.md:4", "T02.md:4", "T03.md:4", "T05.md:3", "T06.md:1"] {
        assert!(said.contains(&format!("TASKS/{place}: ")), "{place} is not in {said}");
    }
    assert!(said.contains("T02, T03"), "{said}");
}

#[test]
fn a_failed_task_blocks_only_what_depends_on_it() {
    let project = (Project::new().settings("attempts = 1"))
        .task("T01", "", "exit 3")
        .task("T02", "**Depends on:** T01", "echo > 2")
        .task("T03", "", "echo > 3");
    let log = project.once().exits(1).stderr;
    assert_eq!(project.landed(), ["T03"]);
    assert!(project.read("TASKS/T02.md").contains("pending"));
    assert!(log.contains("kaosctl retry T01"), "{log}");
}

#[test]
fn no_more_than_max_parallel_agents_run_and_priority_goes_first() {
    let script = "await go; echo > $KAOS_TASK_ID";
    let project = (Project::new().task("T2", "", script).task("T10", "", script)).task(
        "T11",
        "**Priority:** high",
        script,
    );
    let _daemon = project.start(&[]);
    project.await_state("T11", "running");
    project.await_state("T2", "running");
    assert_eq!(project.get("T10")["state"], "pending");
    project.mark("go");
    project.settle();
    assert_eq!(project.landed().len(), 3);
}
