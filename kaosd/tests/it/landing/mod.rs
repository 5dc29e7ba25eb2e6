//! The merge queue, the guards and review, through the real binaries.

mod blame;
mod guards;
mod housekeeping;
mod plans;
mod queue;
mod review;
mod slots;

use crate::support::project::Project;

/// The attempt of each start of the task's agent.
fn attempts(project: &Project, id: &str) -> Vec<u32> {
    let starts = project.marks("starts");
    starts
        .iter()
        .filter_map(|line| line.strip_prefix(id)?.strip_prefix(' ')?.parse().ok())
        .collect()
}

fn prompt(project: &Project, id: &str) -> String {
    project.marks(&format!("prompt-{id}")).join("\n")
}

/// Commits files as the user would.
fn commit(project: &Project, files: &[(&str, &str)]) {
    for (path, text) in files {
        project.write(path, text);
        project.sh(&format!("git add {path}"));
    }
    project.sh("git commit -qm 'By the user'");
}

/// A project whose `test.sh` holds `calc.sh` to adding.
fn calculator() -> Project {
    let project = Project::new().check("echo run >> $MARKS/checks; sh test.sh");
    let test = "test \"$(sh calc.sh 1 2)\" = 3\n";
    commit(&project, &[("calc.sh", "echo $(($1 + $2))\n"), ("test.sh", test)]);
    project
}

/// Changes what the calculator does, and its test to match.
const SUBTRACT: &str = "sed -i 's/+/-/' calc.sh; sed -i 's/= 3/= -1/' test.sh";

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in:\n{text}");
    }
}
