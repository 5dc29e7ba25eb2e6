//! What a landing leaves: the commit, the report and the earlier attempts.

use crate::support::project::Project;

#[test]
fn the_work_lands_as_one_commit_with_its_trailers() {
    let script = "echo > a; git add a; git commit -qm 'Add a'; echo > b; echo Two files";
    let project = Project::new().task("T01", "", script);
    project.once().exits(0);

    let message = project.sh("git log -1 --format=%B");
    assert!(message.starts_with("T01: Task T01\n\n") && message.contains("Add a"), "{message}");
    assert_eq!(
        project.sh("git log -1 --format='%(trailers:keyonly)'"),
        "Kaos-Task\nKaos-Run\nKaos-Fingerprint"
    );
    assert_eq!(project.sh("git rev-list --count main; git diff --name-only main~ main"), "2\na\nb");
    assert_eq!(project.sh("git status --porcelain"), "?? TASKS/\n?? kaos.toml");

    let report = project.report("T01");
    let hash = project.sh("git rev-parse main");
    for part in [
        "**Date:**",
        "**Duration:**",
        "**Attempts:** 1",
        "Two files",
        &hash,
        "Branch: main",
        "`b` (+1 -0, new)",
    ] {
        assert!(report.contains(part), "{part} is not in {report}");
    }
}

#[test]
fn a_retry_gets_the_failure_and_goes_on_from_its_own_work() {
    let script =
        "if [ $KAOS_ATTEMPT = 1 ]; then echo > kept; echo > broken-part; else rm broken-part; fi";
    let project = Project::new().task("T01", "", script);
    project.once().exits(0);

    assert!(project.marks("prompt-T01").join("\n").contains("broken-part\n"));
    assert_eq!(project.sh("git ls-files"), "README.md\nkept");
    let report = project.report("T01");
    let (now, earlier) = report.split_once("## Earlier attempts").unwrap();
    assert!(now.contains("**Attempts:** 2") && earlier.contains("broken-part"), "{report}");
}

#[test]
fn a_second_run_keeps_the_first_ones_report_and_work() {
    let project = Project::new().settings("attempts = 1").task(
        "T01",
        "",
        "[ -e $MARKS/mended ] || echo > broken; echo > 1",
    );
    let _daemon = project.start(&[]);
    project.await_state("T01", "failed");
    project.mark("mended");
    project.ctl(&["retry", "T01"]).exits(0);
    project.await_state("T01", "done");

    assert!(project.report("T01").contains("earlier/T01-report-1.md"));
    let first = project.read("TASKS/reports/earlier/T01-report-1.md");
    let saved = first.split('`').find(|part| part.starts_with("refs/kaos/")).unwrap();
    project.sh(&format!("git cat-file -e {saved}:broken"));
}

#[test]
fn the_prompt_holds_the_task_its_role_and_the_checks() {
    let project =
        Project::new().check("true my-check").task("T01", "**Agent:** coder", "cp CLAUDE.md seen");
    project.write("agents/coder/CLAUDE.md", "Write small functions.\n");
    project.write("CLAUDE.md", "House rules.\n");
    project.once().exits(0);

    let prompt = project.marks("prompt-T01").join("\n");
    for part in
        ["T01", "Task T01", "Do this:", "CLAUDE.md", "Write small functions.", "true my-check"]
    {
        assert!(prompt.contains(part), "{part} is not in {prompt}");
    }
    assert_eq!(project.sh("git ls-files; cat seen"), "README.md\nseen\nHouse rules.");
}

#[test]
fn with_no_check_at_all_the_work_waits_for_a_person() {
    let project = Project::unborn().task("T01", "", "echo > 1");
    project.once().exits(1);
    assert_eq!(project.landed(), [""; 0]);

    let _daemon = project.start(&[]);
    project.ctl(&["approve", "T01"]).exits(0);
    project.await_reason("T01", "unchecked");
    assert_eq!(project.landed(), ["T01"]);
}
