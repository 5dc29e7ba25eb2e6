//! Work that must not land, whatever the agent says of it.

use crate::support::project::Project;

#[track_caller]
fn does_not_land(project: Project, reason: &str) {
    let project = project.settings("attempts = 2");
    let before = project.sh("git rev-parse main");
    project.once().exits(1);
    assert_eq!(project.sh("git rev-parse main"), before);
    assert_eq!(project.marks("starts"), ["T01 1", "T01 2"]);
    assert!(project.read("TASKS/T01.md").contains("**Status:** failed"));
    let report = project.report("T01");
    assert!(report.contains(reason) && report.contains("kaosctl retry T01"), "{report}");
    assert_eq!(project.processes(), []);
}

#[test]
fn an_agent_that_does_nothing() {
    does_not_land(
        Project::new().task("T01", "", "echo All done, and the tests pass"),
        "changed nothing",
    );
}

#[test]
fn an_agent_that_only_marks_its_task_done() {
    let script = "sed -i s/pending/done/ $KAOS_TASK_FILE; mkdir -p TASKS; echo done > TASKS/T01.md";
    does_not_land(Project::new().task("T01", "", script), "changed nothing");
}

#[test]
fn an_agent_that_breaks_the_build() {
    does_not_land(Project::new().task("T01", "", "echo > broken-$KAOS_ATTEMPT"), "broken-2");
}

#[test]
fn an_agent_that_fails_after_good_work() {
    does_not_land(
        Project::new().task("T01", "", "echo > good; echo Out of ideas >&2; exit 3"),
        "Out of ideas",
    );
}

#[test]
fn an_agent_that_outlasts_its_timeout() {
    does_not_land(
        Project::new().task("T01", "**Timeout:** 2s", "echo > good; await never"),
        "ran past its timeout",
    );
}

#[test]
fn work_that_passes_only_thanks_to_an_ignored_file() {
    let check = "[ ! -e uses-it ] || cat generated";
    let script = format!("echo generated > .gitignore; echo > generated; echo > uses-it; {check}");
    does_not_land(Project::new().check(check).task("T01", "", &script), "generated: No such file");
}

#[test]
fn work_that_makes_a_repository_in_a_subfolder() {
    does_not_land(Project::new().task("T01", "", "git init -q inner; echo > inner/file"), "inner");
}

#[test]
fn a_failing_base_pauses_before_anything_is_spent() {
    let project = Project::new().task("T01", "", "rm broken").task("T02", "", "echo > 2");
    project.sh("echo > broken; git add broken; git commit -qm Break");
    assert!(project.once().exits(1).stderr.contains("before any agent"));
    assert_eq!(project.marks("starts"), [""; 0]);

    let _daemon = project.start(&[]);
    project.await_reason("T02", "before any agent");
    project.ctl(&["run", "T01"]).exits(0);
    project.await_state("T02", "done");
}

#[test]
fn a_build_folder_that_the_user_shares_never_reaches_a_run() {
    let unset = "[ -z \"$CARGO_TARGET_DIR\" ]";
    let mut project = Project::new().check(unset).task("T01", "", &format!("{unset}; echo > 1"));
    project
        .env
        .insert("CARGO_TARGET_DIR".into(), project.root.join("shared").display().to_string());
    project.once().exits(0);
    assert_eq!(project.landed(), ["T01"]);
}
