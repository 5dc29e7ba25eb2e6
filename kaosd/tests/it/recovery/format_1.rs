//! What format 1 stored opens, whole. The files in `tests/format-1` must never change.

use serde_json::json;

use crate::support::project::Project;

#[test]
fn a_project_that_format_1_left_goes_on() {
    let stored = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/format-1");
    let project = Project::unborn().check("! ls broken* 2>/dev/null");
    project.sh(&format!(
        "git fast-import --quiet < '{stored}/repository.export'; git reset -q --hard
         cp -r '{stored}/TASKS' .; cp -r '{stored}/state' .."
    ));
    let _daemon = project.start(&[]);
    assert_eq!(project.rpc("daemon.status", json!({}))["daemon"]["paused"], true);
    assert_eq!(project.ctl(&["history", "--json"]).json().as_array().unwrap().len(), 2);

    // Its file says pending: only its fingerprint tells that it has landed.
    assert_eq!(project.get("T01")["state"], "done");
    assert!(project.ctl(&["logs", "T01"]).exits(0).stdout.contains("Wrote one"));
    assert_eq!(project.await_reason("T02", "test failed")["attempts"], 1);
    assert_eq!(project.get("T04")["question"], "Which colour?");

    project.ctl(&["resume"]).exits(0);
    project.ctl(&["approve", "T03"]).exits(0);
    project.ctl(&["answer", "T04", "Blue"]).exits(0);
    project.settle();
    assert_eq!(project.sh("git ls-files"), "README.md\nbegun\nfour\none\nthree");
    assert_eq!(project.marks("starts"), ["T04 1"]);
}
