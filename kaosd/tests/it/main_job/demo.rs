//! The README's first command.

use std::fs;

use crate::support::project::Project;

#[test]
fn the_demo_lands_its_four_tasks_and_shows_a_retry() {
    let mut host = Project::unborn();
    fs::remove_file(host.root.join("home/.gitconfig")).unwrap();
    host.env.insert("TMPDIR".into(), host.root.join("marks").display().to_string());
    let said = host.kaosd(&["demo"]).exits(0).stdout;

    for id in ["T01", "T02", "T03", "T04"] {
        assert!(said.contains(&format!(" {id}: ")), "{said}");
    }
    let reports = said.lines().find_map(|line| line.strip_prefix("The reports are in ")).unwrap();
    let retried = fs::read_to_string(format!("{reports}/T02-report.md")).unwrap();
    assert!(
        retried.contains("**Attempts:** 2") && retried.contains("punctuation_leaves_no_trace"),
        "{retried}"
    );
}
