//! Knowing what has landed.

use crate::workspace::testing::TestRepo;
use crate::workspace::{CommitId, Landings};

/// Lands as a daemon would that died before it could record the landing.
async fn land(test: &TestRepo, task: &str) -> CommitId {
    let commit = test.candidate(task, &format!("echo {task} > {task}")).await.commit;
    test.sh(&format!("git merge -q --ff-only {commit}"));
    commit
}

/// Brings `known` up to date, and says which of T1 and T2 stand. A new daemon must agree.
async fn standing(test: &TestRepo, known: &mut Landings) -> [bool; 2] {
    *known = test.repo.landings(&test.main, known).await.unwrap();
    let fresh = test.repo.landings(&test.main, &Landings::default()).await.unwrap();
    ["print-T1", "print-T2"].map(|print| {
        assert_eq!(known.get(print).is_some(), fresh.get(print).is_some(), "{print}");
        known.get(print).is_some()
    })
}

#[tokio::test]
async fn reverts_and_reverts_of_reverts_count() {
    let (test, known) = (TestRepo::unborn(), &mut Landings::default());
    assert_eq!(standing(&test, known).await, [false, false]);
    let (first, second) = (land(&test, "T1").await, land(&test, "T2").await);
    assert_eq!(standing(&test, known).await, [true, true]);
    assert_eq!(known.get("print-T1"), Some(&first));
    test.sh(&format!("git revert --no-edit {second}"));
    assert_eq!(standing(&test, known).await, [true, false]);
    assert_eq!(known.of_run("run-T2"), Some(&second));
    test.sh("git revert --no-edit --reference HEAD");
    assert_eq!(standing(&test, known).await, [true, true]);
    assert_eq!((known.get(""), known.of_run("run-T3")), (None, None));
}

#[tokio::test]
async fn a_revert_that_was_dropped_again_does_not_count() {
    let (test, known) = (TestRepo::with(&[("a", "")]), &mut Landings::default());
    land(&test, "T1").await;
    test.sh("git revert --no-edit HEAD");
    assert_eq!(standing(&test, known).await, [false, false]);
    test.sh("git reset -q --hard HEAD~");
    assert_eq!(standing(&test, known).await, [true, false]);
}

#[tokio::test]
async fn reverting_a_rebased_landing_undoes_it() {
    let (test, known) = (TestRepo::with(&[("a", "")]), &mut Landings::default());
    land(&test, "T1").await;
    assert_eq!(standing(&test, known).await, [true, false]);
    test.sh(
        "git checkout -q -b up HEAD~; git commit -q --allow-empty -m Up; git rebase -q up main",
    );
    assert_eq!(standing(&test, known).await, [true, false]);
    assert_eq!(known.get("print-T1"), Some(&test.head()));
    test.sh("git revert --no-edit HEAD");
    assert_eq!(standing(&test, known).await, [false, false]);
}

#[tokio::test]
async fn landings_that_arrive_by_a_merge_count() {
    let (test, known) = (TestRepo::with(&[("a", "")]), &mut Landings::default());
    assert_eq!(standing(&test, known).await, [false, false]);
    land(&test, "T2").await;
    test.sh("git branch side; git reset -q --hard HEAD~; git merge -q --no-ff side -m Merge");
    assert_eq!(standing(&test, known).await, [false, true]);
}

#[tokio::test]
async fn work_that_was_only_saved_or_forged_has_not_landed() {
    let (test, known) = (TestRepo::with(&[("a", "")]), &mut Landings::default());
    let first = land(&test, "T1").await;
    test.work("T2", "touch b").await;
    let forged =
        format!("X\n\nThis reverts commit {first}.\n\nKaos-Run: x\nKaos-Fingerprint: print-T2");
    let third =
        test.candidate("T3", &format!("touch c; git add c; git commit -qm '{forged}'")).await;
    test.sh(&format!("git merge -q {}", third.commit));
    assert_eq!(standing(&test, known).await, [true, false]);
}

#[tokio::test]
async fn forgetting_a_run_keeps_its_landing_and_other_runs() {
    let (test, known) = (TestRepo::with(&[("a", "")]), &mut Landings::default());
    land(&test, "T1").await;
    test.work("T10", "touch b").await;
    assert_eq!(standing(&test, known).await, [true, false]);
    test.repo.forget("run-T1").await.unwrap();
    assert!(test.repo.forget("*").await.is_err());
    let refs = test.sh("git for-each-ref --format='%(refname)' refs/kaos");
    assert_eq!(refs, "refs/kaos/landed/latest\nrefs/kaos/runs/run-T10/1");
}

#[tokio::test]
async fn a_long_history_is_read_in_layers() {
    let (test, mut known) = (TestRepo::with(&[("a", "")]), Landings::default());
    for (from, to) in [(1, 500), (501, 503), (504, 700)] {
        test.sh(&format!(
            r"for n in $(seq {from} {to}); do
                printf 'commit refs/heads/main\ncommitter U <u@x> 4000000000 +0000\ndata <<E\n'
                printf 'T\n\nKaos-Run: r%s\nKaos-Fingerprint: f%s\nE\n' $n $((n % 600))
                [ $n != {from} ] || echo 'from refs/heads/main^0'
            done | git fast-import --quiet"
        ));
        known = test.repo.landings(&test.main, &known).await.unwrap();
        assert!((1..=to).all(|n| known.of_run(&format!("r{n}")).is_some()));
    }
    assert_eq!(known.get("f502"), known.of_run("r502"));
    assert_eq!(known.get("f100"), Some(&test.head()));
}
