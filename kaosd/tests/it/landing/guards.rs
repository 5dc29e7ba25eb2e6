//! What follows when a guard trips, and what `Accept` proves.

use super::{SUBTRACT, assert_has, attempts, calculator, prompt};
use crate::support::project::Project;

#[test]
fn a_guard_tells_the_agent_once_and_then_a_person() {
    let project = calculator().task("T01", "", SUBTRACT);
    let _daemon = project.start(&[]);
    let task = project.await_state("T01", "review");
    assert_has(task["reason"].as_str().unwrap(), &["old tests no longer hold", "`test.sh`"]);
    assert_eq!(attempts(&project, "T01"), [1, 1]);
    assert_has(&prompt(&project, "T01"), &["`test.sh`", "explain"]);
    assert!(project.landed().is_empty());

    project.ctl(&["approve", "T01"]).exits(0);
    project.await_state("T01", "done");
    let report = project.report("T01");
    let verification = report.split("## Agent output").next().unwrap();
    assert_has(verification, &["approval stood in for the guards", "old tests no longer hold"]);
    project.ctl(&["verify", "T01"]).exits(0);
}

#[test]
fn an_agent_that_mends_its_ways_lands() {
    let undo = "git checkout HEAD~ -- calc.sh test.sh";
    let agent = format!("if test -f feature; then {undo}; else touch feature; {SUBTRACT}; fi");
    let project = calculator().task("T01", "", &agent);
    project.once().exits(0);
    assert_eq!(attempts(&project, "T01"), [1, 1]);
    assert_eq!(project.sh("git diff --name-only main~ main"), "feature");
}

#[test]
fn may_change_allows_the_change_in_advance_in_either_language() {
    for field in ["**May change:** `test.sh`", "**Sme da menja:** docs/, *.sh"] {
        let project = calculator().task("T01", field, SUBTRACT);
        project.once().exits(0);
        assert_eq!(attempts(&project, "T01"), [1]);
        assert_has(&project.report("T01"), &["allows the change to", "`test.sh`"]);
    }
}

#[test]
fn may_change_that_is_added_during_review_counts() {
    let project = calculator().task("T01", "**Priority:** high", SUBTRACT);
    let _daemon = project.start(&[]);
    project.await_state("T01", "review");
    project.replace("TASKS/T01.md", "**Priority:** high", "**May change:** `test.sh`");
    project.await_state("T01", "done");
}

#[test]
fn an_agent_cannot_grant_itself_may_change_or_drop_accept() {
    let edit = "sed -i 's/^[*]*Accept.*/**May change:** `**`/' \"$KAOS_TASK_FILE\"";
    let project = calculator().task("T01", "**Accept:** `true`", &format!("{edit}; {SUBTRACT}"));
    project.once().exits(1);
    assert!(project.landed().is_empty());
    assert_has(&project.read("TASKS/T01.md"), &["\n**Accept:** `true`\n", "review"]);
}

#[test]
fn settings_ci_and_protected_paths_wait_for_a_person() {
    let project = Project::new().settings("guards.protected = ['deploy/']");
    project.sh("git add kaos.toml; git commit -qm Settings");
    let files = [("T01", "kaos.toml"), ("T02", ".github/workflows/ci.yml"), ("T03", "deploy/a")];
    for (id, file) in files {
        let script = format!("mkdir -p $(dirname {file}); echo '# More.' >> {file}");
        project.save_task(id, "**May change:** `**`", &script);
    }
    let _daemon = project.start(&[]);
    for (id, file) in files {
        let task = project.await_state(id, "review");
        assert_has(task["reason"].as_str().unwrap(), &["protected path", file]);
    }
    assert!(project.landed().is_empty());
}

#[test]
fn the_report_says_what_accept_proved() {
    let project = Project::new()
        .settings("attempts = 2")
        .task("T01", "**Accept:** `test -f a`", "touch a")
        .task("T02", "**Provera:** `true`", "touch b")
        .task("T03", "", "touch c")
        .task("T04", "**Accept:** `ls wanted`", "touch d");
    project.once().exits(1);
    assert_has(&project.report("T01"), &["failed before, passes now"]);
    assert!(!project.report("T01").contains("regressions only"));
    assert_has(&project.report("T02"), &["proved nothing", "regressions only"]);
    assert_has(&project.report("T03"), &["regressions only"]);
    assert_has(&project.report("T04"), &["❌ Accept `ls wanted`"]);
    assert_has(&prompt(&project, "T04"), &["No such file"]);
    assert!(!project.has("d"));
}

#[test]
fn the_report_is_the_evidence_and_verify_replays_it() {
    let project = Project::new().check("test ! -f $MARKS/down && sh test.sh");
    super::commit(&project, &[("test.sh", "echo 'ok 1 - old'\necho 1..1\n")]);
    let agent = "touch a; printf 'echo \"ok 1 - old\"\\necho \"ok 2 - new\"\\necho 1..2' > test.sh";
    project.save_task("T01", "**Accept:** `test -f a`", agent);
    project.once().exits(0);
    let (base, landed) = (project.sh("git rev-parse main~"), project.sh("git rev-parse main"));
    let evidence = [
        "No test vanished",
        "old tests still hold",
        "1 before, 2 after",
        "failed before, passes now",
    ];
    assert_has(&project.report("T01"), &[&base, &landed, "✅ test (2/2 tests", "✅ Accept"]);
    assert_has(&project.report("T01"), &evidence);

    // By another daemon, and after the tip has moved on to something that fails.
    super::commit(&project, &[("test.sh", "false")]);
    let _daemon = project.start(&[]);
    let replay = project.ctl(&["verify", "T01"]).exits(0).stdout;
    assert_has(&replay, &evidence);
    assert_has(&replay, &[&base[..7], &landed[..7]]);
    project.ctl(&["verify"]).exits(1);
    project.mark("down");
    let replay = project.ctl(&["verify", "T01", "--json"]).exits(1).json();
    assert_eq!((&replay["commit"], &replay["passed"]), (&landed.into(), &false.into()));
}
