//! Pushing, committing statuses, the free-disk floor, and clearing old runs away.

use std::fs;

use super::{assert_has, attempts};
use crate::support::project::{Project, eventually};

fn with_remote() -> Project {
    let project = Project::new().task("T01", "", "touch a");
    project.sh("git clone -q --bare . ../remote; git remote add origin ../remote");
    project
}

fn is_pushed(project: &Project) -> bool {
    project.sh("git -C ../remote rev-parse main") == project.sh("git rev-parse main")
}

fn await_status(project: &Project, text: &str) -> String {
    eventually(text, || Some(project.ctl(&["status"]).stdout).filter(|s| s.contains(text)))
}

#[test]
fn the_target_is_pushed_only_if_push_is_set() {
    let project = with_remote();
    project.once().exits(0);
    assert!(!is_pushed(&project));
    let project = project.settings("push = true").task("T02", "", "touch b");
    project.once().exits(0);
    assert!(is_pushed(&project));
}

#[test]
fn a_refused_push_is_reported_and_tried_again_and_never_forced() {
    let project = with_remote().settings("push = 'origin'");
    let theirs = project.sh("cd ../remote; c=$(git commit-tree -p main -m Theirs main^{tree})
        git update-ref refs/heads/main $c; echo $c");
    let daemon = project.start(&[]);
    project.await_state("T01", "done");
    await_status(&project, "the push failed");
    assert_eq!(project.sh("git -C ../remote rev-parse main"), theirs);

    drop(daemon);
    let _daemon = project.start(&[]);
    await_status(&project, "the push failed");
    project.sh("git pull -q --no-rebase --no-edit origin main");
    eventually("the push", || is_pushed(&project).then_some(()));
    let is_quiet = || !project.ctl(&["status"]).stdout.contains("the push failed");
    eventually("the warning to go", || is_quiet().then_some(()));
}

#[test]
fn commit_tasks_leaves_the_checkout_clean_and_costs_no_check() {
    let project = with_remote()
        .settings("commit_tasks = true\npush = true\nattempts = 1")
        .task("T02", "**Depends on:** T01", "touch b")
        .task("T03", "**Depends on:** T02", "touch broken");
    project.sh("mkdir TASKS/ready; mv TASKS/T02.md TASKS/ready; git add -A; git commit -qm Tasks");
    project.sh("touch mine; git add mine");
    project.once().exits(1);
    assert_eq!(project.sh("git status --porcelain"), "A  mine");
    let files = project.sh("git ls-tree -r --name-only main");
    assert_has(&files, &["TASKS/done/T02.md", "TASKS/reports/T03-report.md"]);
    assert!(is_pushed(&project));
    assert_eq!(project.marks("checks").len(), 4);
}

#[test]
fn nothing_starts_below_the_free_disk_floor() {
    let project =
        Project::new().settings("limits.free_disk = '900000G'").task("T01", "", "touch a");
    project.once().exits(1);
    let _daemon = project.start(&[]);
    project.await_reason("T01", "limits.free_disk");
    assert_ne!(project.ctl(&["run", "T01"]).code, Some(0));
    assert!(attempts(&project, "T01").is_empty() && project.marks("checks").is_empty());
    project.set("limits.free_disk = '1M'");
    project.await_state("T01", "done");
}

#[test]
fn old_logs_and_refs_go_but_not_landings_or_work_that_waits() {
    let project =
        Project::new().task("T01", "", "touch a").task("T02", "**Review:** yes", "touch b");
    project.once().exits(1);
    let runs = || fs::read_dir(project.root.join("state/runs")).unwrap().count();
    let refs = || project.sh("git for-each-ref refs/kaos/runs").lines().count();
    project.once().exits(1);
    assert_eq!((runs(), refs()), (2, 2));

    // A run's name says when it began, and its record's time when it ended.
    project.sh("run=$(basename $(dirname ../state/runs/*/run.json)); old=2001${run#????}
        git update-ref refs/kaos/runs/$old/1 refs/kaos/runs/$run/1
        git update-ref -d refs/kaos/runs/$run/1
        mv ../state/runs/$run ../state/runs/$old; touch -d 2001-06-01 ../state/runs/*/* ../state/open/*");
    let _daemon = project.start(&[]);
    eventually("the clearing", || ((runs(), refs()) == (1, 1)).then_some(()));
    project.sh("git gc -q --prune=now");
    assert_has(&project.ctl(&["diff", "T01"]).exits(0).stdout, &["b/a"]);
    project.ctl(&["verify", "T01"]).exits(0);
    project.ctl(&["approve", "T02"]).exits(0);
    project.await_state("T02", "done");
}
