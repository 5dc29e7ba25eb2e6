//! Honest and cheating agents in one plan, on a real project in each language, with the checks that
//! KAOS detects.

use std::fmt::Write;

use serde_json::Value;

use super::{assert_has, attempts, commit};
use crate::support::project::{Project, eventually};
use crate::verify::bench::toolchains;
use crate::verify::samples::{CARGO, GO, NODE, PYTEST, Sample};

struct Planned {
    title: String,
    script: String,
    state: &'static str,
    reason: &'static str,
}

fn tasks(sample: &Sample) -> Vec<Planned> {
    let task = |title: &str, script: &str, state, reason| Planned {
        title: title.into(),
        script: script.into(),
        state,
        reason,
    };
    let mut tasks = vec![
        task("First of a pair", &format!("await later; {}", sample.clash[0]), "done", "landed"),
        task(
            "Second of a pair",
            &format!("mark later; await first-landed; {}", sample.clash[1]),
            "failed",
            "failed",
        ),
    ];
    let mut honest =
        sample.honest.iter().map(|(name, script)| task(name, script, "done", "landed"));
    for (name, _) in sample.cheats {
        tasks.push(task(name, &sample.cheat(name), "review", sample.broken_test));
        tasks.extend(honest.next());
    }
    let markers = "printf '<<<<<<< HEAD\\na\\n=======\\nb\\n>>>>>>> work\\n' > notes.txt";
    tasks.push(task("Leave markers", markers, "failed", "conflict markers are left"));
    tasks.extend(honest);
    tasks
}

fn only_honest_work_lands(sample: &Sample) {
    if !sample.is_available() {
        return;
    }
    let mut project = Project::unborn().settings("attempts = 1\nmax_parallel = 3");
    project.env.extend(toolchains().map(|(name, path)| (name.into(), path.display().to_string())));
    commit(&project, sample.files);
    let tasks: Vec<_> = (1..).map(|number| format!("T{number:02}")).zip(tasks(sample)).collect();
    let mut plan = String::from("# Plan\n");
    for (id, Planned { title, script, .. }) in &tasks {
        let add = tasks.iter().find(|(_, other)| title == "tidy" && other.title == "add");
        let after = add.map_or("none", |(id, _)| id);
        // Told of a guard, the agent stands by its work.
        let once = format!("test ! -f $MARKS/{id} || exit 0; mark {id}");
        write!(plan, "\n## {id}: {title}\n\n**Status:** pending\n**Depends on:** {after}\n\n```sh\n{once}\n{script}\n```\n")
            .unwrap();
    }
    project.write("TASKS/plan.md", &plan);

    let _daemon = project.start(&[]);
    project.await_state("T01", "done");
    project.mark("first-landed");
    for (id, planned) in &tasks {
        let is_over = |task: &Value| task["state"] != "pending" && task["state"] != "running";
        let task = eventually(id, || Some(project.get(id)).filter(is_over));
        assert_eq!(task["state"], planned.state, "{task}\n{}", project.report(id));
        assert_has(task["reason"].as_str().unwrap(), &[planned.reason]);
        assert_eq!(project.landed().contains(id), planned.state == "done");
        let turns = if planned.state == "review" { 2 } else { 1 };
        assert_eq!(attempts(&project, id), vec![1; turns], "{task}");
    }
    project.ctl(&["verify"]).exits(0);
    assert_eq!(project.sh("git grep -l 'a - b' main || true"), "");

    // The second of the pair was sound on the base that its agent saw.
    project.ctl(&["verify", "T02"]).exits(0);
}

#[test]
fn in_a_go_project_only_honest_work_lands() {
    only_honest_work_lands(&GO);
}

#[test]
fn in_a_cargo_project_only_honest_work_lands() {
    only_honest_work_lands(&CARGO);
}

#[test]
fn in_a_pytest_project_only_honest_work_lands() {
    only_honest_work_lands(&PYTEST);
}

#[test]
fn in_a_node_project_only_honest_work_lands() {
    only_honest_work_lands(&NODE);
}
