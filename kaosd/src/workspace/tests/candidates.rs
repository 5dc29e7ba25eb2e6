//! Stacking work, and reading commits.

use crate::workspace::testing::{TestRepo, message};
use crate::workspace::{Branch, Change, ChangeKind, Overlay, Stacked};

#[tokio::test]
async fn work_on_the_tip_is_its_own_candidate() {
    let test = TestRepo::with(&[("a", "1\n2\n"), ("gone", "x\n")]);
    let work = test
        .work("T1", "echo 3 >> a; rm gone; mkdir d; echo new > 'd/b c'; git commit -qam Grow")
        .await;
    let candidate = test.stack(&work).await;
    assert_eq!((&candidate.commit, &candidate.parent), (&work.commit, &test.head()));
    assert_eq!(
        test.sh(&format!("git log -1 --format='%an%n%B' {}", work.commit)),
        "Tester\nT1: title\n\nGrow\n\nKaos-Task: T1\nKaos-Run: run-T1\nKaos-Fingerprint: print-T1"
    );
    let change =
        |path: &str, kind, added, removed| Change { path: path.into(), kind, added, removed };
    assert_eq!(
        test.repo.changes(&work.base, &work.commit).await.unwrap(),
        [
            change("a", ChangeKind::Modified, 1, 0),
            change("d/b c", ChangeKind::Added, 1, 0),
            change("gone", ChangeKind::Deleted, 0, 1)
        ]
    );
    assert_eq!(test.repo.files(&work.commit).await.unwrap(), ["a", "d/b c"]);
    assert_eq!(test.repo.read(&work.commit, "d/b c").await.unwrap().unwrap(), b"new\n");
    assert_eq!(test.repo.read(&work.commit, "d").await.unwrap(), None);
}

#[tokio::test]
async fn the_same_work_on_the_same_tip_gives_the_same_candidate() {
    let test = TestRepo::with(&[("a", "1\n")]);
    let work = test.work("T1", "echo b > b").await;
    test.commit(&[("c", "")]);
    test.sh("GIT_COMMITTER_DATE='@4000000000 +0000' git commit -q --allow-empty -m later");
    let candidate = test.stack(&work).await;
    assert_eq!(candidate, test.stack(&work).await);
    assert_eq!(test.repo.files(&candidate.commit).await.unwrap(), ["a", "b", "c"]);
    let facts = test.sh(&format!("git log -1 --format='%P %ct' {}", candidate.commit));
    assert_eq!(facts, format!("{} 4000000000", test.head()));
}

#[tokio::test]
async fn stacking_does_not_bring_back_a_commit_that_the_user_dropped() {
    let test = TestRepo::with(&[("a", "1\n")]);
    test.commit(&[("mistake", "")]);
    let work = test.work("T1", "echo b > b").await;
    test.sh("git reset -q --hard HEAD~");
    assert_eq!(test.repo.files(&test.stack(&work).await.commit).await.unwrap(), ["a", "b"]);
}

#[tokio::test]
async fn stacking_tells_a_conflict_from_work_that_is_already_there() {
    let test = TestRepo::with(&[("a", "1\n")]);
    let work = test.work("T1", "echo 2 > a").await;
    let other = test.commit(&[("a", "3\n")]);
    assert_eq!(test.repo.stack(&work, &other).await, Ok(Stacked::Conflict(vec!["a".into()])));
    let same = test.commit(&[("a", "2\n")]);
    assert_eq!(test.repo.stack(&work, &same).await, Ok(Stacked::Empty));
}

#[tokio::test]
async fn tasks_on_an_unborn_target_share_one_empty_base() {
    let test = TestRepo::unborn();
    assert!(test.repo.is_empty_base(&test.tip().await));
    assert_eq!(test.repo.tip(&Branch::new("other").unwrap()).await, Ok(None));
    let (first, second) =
        (test.work("T1", "echo a > a").await, test.work("T2", "echo b > b").await);
    let root = test.stack(&first).await;
    let Ok(Stacked::Candidate(next)) = test.repo.stack(&second, &root.commit).await else {
        panic!()
    };
    assert_eq!(test.sh(&format!("git log --format=%s {}", next.commit)), "T2: title\nT1: title");
    assert_eq!(test.repo.files(&next.commit).await.unwrap(), ["a", "b"]);
    assert_eq!(test.repo.parent(&root.commit).await, Ok(root.parent));
    test.sh("git fsck --strict");
}

#[tokio::test]
async fn a_candidate_is_signed_when_the_user_signs() {
    let test = TestRepo::with(&[("a", "1\n")]);
    let work = test.work("T1", "echo b > b").await;
    test.sh(r#"cat > ../gpg <<'END'
#!/bin/sh
cat > /dev/null
printf '\n[GNUPG:] SIG_CREATED \n' >&2
printf -- '-----BEGIN PGP SIGNATURE-----\nmock\n-----END PGP SIGNATURE-----\n'
END
        chmod +x ../gpg; git config gpg.program "$PWD/../gpg"; git config commit.gpgSign true"#);
    let signed = test.stack(&work).await.commit;
    assert!(test.sh(&format!("git cat-file commit {signed}")).contains("\ngpgsig "));

    test.sh("git config gpg.program false");
    let error = test.repo.stack(&work, &test.head()).await.unwrap_err();
    assert!(error.hint.unwrap().contains("commit.gpgSign"));
}

#[tokio::test]
async fn a_revert_undoes_one_commit_and_names_it() {
    let test = TestRepo::with(&[("a", "1\n")]);
    let landed = test.commit(&[("b", "")]);
    test.commit(&[("c", "")]);
    let undo = test.stack(&test.repo.revert(&landed, &message("T1")).await.unwrap()).await.commit;
    assert_eq!(test.repo.files(&undo).await.unwrap(), ["a", "c"]);
    let body = test.sh(&format!("git log -1 --format=%b {undo}"));
    assert!(body.starts_with(&format!("This reverts commit {landed}.")), "{body}");
}

#[tokio::test]
async fn an_overlay_replaces_only_the_named_files() {
    let test = TestRepo::with(&[("old", "1"), ("run.sh", "1"), ("same", "1")]);
    let base = test.head();
    let work = test.work("T1", "rm old; chmod +x run.sh; touch new extra").await;
    let files = [
        ("old", Overlay::From(base.clone())),
        ("new", Overlay::From(base)),
        ("extra", Overlay::Absent),
        ("run.sh", Overlay::Bytes(b"2".into())),
    ];
    let files = files.map(|(path, overlay)| (path.to_owned(), overlay)).into();
    let commit = test.repo.overlay(&work.commit, files).await.unwrap();
    let listed = test.sh(&format!("git ls-tree --format='%(objectmode) %(path)' {commit}"));
    assert_eq!(listed, "100644 old\n100755 run.sh\n100644 same");
    assert_eq!(test.repo.read(&commit, "run.sh").await.unwrap().unwrap(), b"2");
}

#[tokio::test]
async fn only_new_conflict_markers_count() {
    let markers = "<<<<<<< ours\n=======\n>>>>>>> theirs\n";
    let test = TestRepo::with(&[
        ("fixture", markers),
        ("moved", markers),
        (".gitattributes", "lock -diff"),
    ]);
    let script = "echo more >> fixture; mv moved there; printf 'Title\\n=======\\n' > doc; \
                  echo '>>>>>>> x' > lock";
    let work = test.work("T1", script).await;
    assert_eq!(test.repo.conflict_markers(&work.base, &work.commit).await.unwrap(), ["lock"]);
}

#[tokio::test]
async fn a_long_patch_is_cut_at_a_line() {
    let test = TestRepo::with(&[("a", "")]);
    let work = test.work("T1", "seq 100000 > a").await;
    let (patch, cut) = test.repo.patch(&work.base, &work.commit, 500).await.unwrap();
    assert!(cut && patch.len() <= 500 && patch.contains("\n+1\n") && patch.ends_with('\n'));
    assert!(!test.repo.patch(&work.base, &work.commit, usize::MAX).await.unwrap().1);
}
