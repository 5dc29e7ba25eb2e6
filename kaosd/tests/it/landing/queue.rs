//! Speculation, blame, a target that moves, and conflicts.

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};

use super::{assert_has, attempts, commit, prompt};
use crate::support::project::{CHECK, Project, eventually};

/// Notes each tree that passes.
const NOTE_TREE: &str = "git rev-parse HEAD^{tree} >> $MARKS/passed";

fn assert_each_landed_tree_passed(project: &Project) {
    let (trees, passed) =
        (project.sh("git log --format=%T --grep ^Kaos-Task: main"), project.marks("passed"));
    assert!(!trees.is_empty());
    for tree in trees.lines() {
        assert!(passed.iter().any(|other| other == tree), "{tree} landed without passing");
    }
}

#[test]
fn a_burst_of_sixteen_takes_at_most_twenty_check_runs() {
    // No candidate passes until eight are being checked at once.
    let check = format!(
        "{CHECK} && {NOTE_TREE}; test $(wc -l < $MARKS/checks) -lt 9 || mark eight
        ! ls file* || await eight"
    );
    let project = Project::new().settings("max_parallel = 8").check(&check);
    for number in 1..=16 {
        project.save_task(&format!("T{number:02}"), "", &format!("touch file{number}"));
    }
    project.once().exits(0);
    assert_eq!((project.landed().len(), project.marks("starts").len()), (16, 16));
    let runs = project.marks("checks").len();
    println!("{runs} check runs");
    assert!(runs <= 20, "{runs} check runs");
    assert_each_landed_tree_passed(&project);
}

#[test]
fn a_finished_agent_frees_its_seat_while_its_work_is_checked() {
    let project = Project::new()
        .settings("max_parallel = 1")
        .check("test ! -f a || await second")
        .task("T01", "", "touch a")
        .task("T02", "", "mark second; touch b");
    project.once().exits(0);
    assert_eq!(project.landed(), ["T01", "T02"]);
}

#[test]
fn work_behind_a_failure_is_restacked_and_not_blamed() {
    // The culprit is still being checked when the work on top of it has failed.
    let check = "if test -f broken -a -f behind; then mark failed-behind; exit 1; fi
        if test -f broken; then mark checking; await failed-behind; exit 1; fi";
    let project = Project::new()
        .settings("attempts = 1")
        .check(check)
        .task("T01", "", "touch broken")
        .task("T02", "", "await checking; touch behind");
    project.once().exits(1);
    assert_eq!(project.landed(), ["T02"]);
    assert_eq!(attempts(&project, "T02"), [1]);
    assert!(!project.has("broken"));
    assert_has(&project.report("T01"), &["❌ test"]);
}

#[test]
fn work_behind_a_failure_is_restacked_while_the_head_is_still_being_checked() {
    let check = "test ! -f broken || { mark failing; exit 1; }
        test ! -f c || mark restacked
        test ! -f a || { mark checking; await restacked; }";
    let project = Project::new()
        .settings("attempts = 1\nmax_parallel = 3")
        .check(check)
        .task("T01", "", "touch a")
        .task("T02", "", "await checking; touch broken")
        .task("T03", "", "await failing; touch c");
    project.once().exits(1);
    assert_eq!(project.landed(), ["T01", "T03"]);
}

#[test]
fn of_two_that_fail_together_the_later_gets_the_failure_and_the_earlier_work() {
    let check = "if test -f a -a -f b; then echo a and b clash; mark clashed; exit 1; fi
        test ! -f a || { mark checking; await clashed; }";
    let later = "await checking; if test $KAOS_ATTEMPT = 1; then touch b; else ls a; mv b c; fi";
    let project = Project::new().check(check).task("T01", "", "touch a").task("T02", "", later);
    project.once().exits(0);
    assert_eq!(project.landed(), ["T01", "T02"]);
    assert_eq!((attempts(&project, "T01"), attempts(&project, "T02")), (vec![1], vec![1, 2]));
    assert_has(&prompt(&project, "T02"), &["a and b clash"]);
}

#[test]
fn cancelled_work_does_not_land_under_the_work_behind_it() {
    let check = "test ! -f a || { mark checking; test ! -f b || mark stacked; await never; }";
    let project = Project::new().check(check).task("T01", "", "touch a").task(
        "T02",
        "",
        "await checking; touch b",
    );
    let _daemon = project.start(&[]);
    project.await_mark("stacked");
    project.ctl(&["cancel", "T01"]).exits(0);
    project.await_state("T02", "done");
    assert_eq!(project.landed(), ["T02"]);
    assert!(!project.has("a"));
}

#[test]
fn a_move_of_the_target_costs_a_check_and_no_attempt() {
    for user in ["git commit -q --allow-empty -m More", "git reset -q --hard HEAD~"] {
        let check = format!("test ! -f a || {{ mark checking; await go; }}; {NOTE_TREE}");
        let project = Project::new().check(&check).task("T01", "", "touch a");
        commit(&project, &[("mine", "")]);
        let mut daemon = project.spawn(&["--once"]);
        project.await_mark("checking");
        let tip = project.sh(&format!("{user}; git rev-parse HEAD"));
        project.mark("go");
        assert_eq!(daemon.exit_code(), Some(0));
        assert_eq!(project.sh("git rev-parse main~"), tip);
        assert_eq!(project.sh("git diff --name-only main~ main"), "a");
        assert_eq!((attempts(&project, "T01"), project.marks("checking").len()), (vec![1], 2));
        assert_each_landed_tree_passed(&project);
    }
}

#[test]
fn a_failure_on_a_tip_that_has_gone_is_not_counted() {
    let check = "test ! -f a || { mark checking; await go; test -f needed; }";
    let project = Project::new().settings("attempts = 1").check(check).task("T01", "", "touch a");
    let mut daemon = project.spawn(&["--once"]);
    project.await_mark("checking");
    commit(&project, &[("needed", "")]);
    project.mark("go");
    assert_eq!(daemon.exit_code(), Some(0));
    assert_eq!(project.landed(), ["T01"]);
}

/// T02 rewrites the line that T01 has rewritten meanwhile, and then meets the conflict with `then`.
fn conflicting(then: &str) -> Project {
    let later = format!(
        "if test -z \"$(git ls-files --unmerged)\" -a ! -f $MARKS/conflict; then
        await checking; echo two > README.md; else cat README.md > $MARKS/conflict; {then}; fi"
    );
    Project::new()
        .check("! grep one README.md || mark checking")
        .task("T01", "", "echo one > README.md")
        .task("T02", "", &later)
}

#[test]
fn a_conflict_goes_back_to_the_agent_at_no_attempt() {
    let project = conflicting("echo both > README.md");
    project.once().exits(0);
    assert_eq!(project.read("README.md"), "both\n");
    assert_eq!(attempts(&project, "T02"), [1, 1]);
    assert_has(&project.marks("conflict").join("\n"), &["<<<<<<<", "one", "=======", "two"]);
    assert_has(&prompt(&project, "T02"), &["conflict", "README.md"]);
}

#[test]
fn conflict_markers_that_are_left_never_land() {
    for neglect in ["true", "git add -A; git commit -qm Resolved || true"] {
        let project = conflicting(neglect).settings("attempts = 2");
        project.once().exits(1);
        assert_eq!(project.read("README.md"), "one\n");
        assert_has(&project.report("T02"), &["conflict markers are left in `README.md`"]);
    }
}

#[test]
fn conflicts_are_bounded_and_an_approval_gives_the_agent_another_go() {
    let agent = "n=$(wc -l < $MARKS/starts); echo agent $n > README.md; mark at-$n; await go-$n";
    let project = Project::new().task("T01", "", agent);
    let _daemon = project.start(&[]);
    for turn in 1..=4 {
        project.await_mark(&format!("at-{turn}"));
        commit(&project, &[("README.md", &format!("user {turn}\n"))]);
        project.mark(&format!("go-{turn}"));
    }
    project.await_state("T01", "review");
    project.await_reason("T01", "conflicts with the target in README.md");
    assert_eq!(attempts(&project, "T01"), [1; 4]);

    project.mark("go-5");
    project.ctl(&["approve", "T01"]).exits(0);
    project.await_state("T01", "done");
    assert_eq!(project.read("README.md"), "agent 5\n");
}

#[test]
fn changed_checks_apply_to_work_that_is_in_the_queue() {
    let project = Project::new()
        .settings("attempts = 1")
        .check("test ! -f a || { mark checking; await go; }")
        .task("T01", "", "touch a");
    let _daemon = project.start(&[]);
    project.await_mark("checking");
    project.set_check("test ! -f a");
    project.ctl(&["reload"]).exits(0);
    project.mark("go");
    project.await_state("T01", "failed");
    assert!(project.landed().is_empty());
}

#[test]
fn amid_failures_cancels_and_the_users_commits_each_landed_tree_had_passed() {
    let mut dice = TestRng::from_seed(RngAlgorithm::ChaCha, &[4; 32]);
    let check = format!("{CHECK} && {NOTE_TREE}");
    let project = Project::new().settings("max_parallel = 4\nattempts = 1").check(&check);
    let id = |number: u32| format!("T{number:02}");
    let mut sound: Vec<_> = (1..=12).filter(|number| number % 4 != 2).map(id).collect();
    for id in (1..=12).map(id) {
        let file = if sound.contains(&id) { "file" } else { "broken" };
        project.save_task(&id, "", &format!("touch {file}-{id}"));
    }
    let _daemon = project.start(&[]);
    for round in 1..=6 {
        eventually("more checks", || (project.marks("checks").len() > round).then_some(()));
        if round % 3 == 0 {
            // It may be too late, and then it is refused.
            let victim = id(dice.next_u32() % 12 + 1);
            project.ctl(&["cancel", &victim]);
            sound.retain(|id| *id != victim);
        } else {
            // Git refuses while a landing holds the index.
            project.sh(&format!(
                "touch {round}; git add {round} && git commit -qm Mine {round} || true"
            ));
        }
    }
    sound.iter().for_each(|id| drop(project.await_state(id, "done")));
    project.settle();
    assert_each_landed_tree_passed(&project);
    assert_eq!(project.sh("git log --format=%h main -- 'broken*'"), "");
}
