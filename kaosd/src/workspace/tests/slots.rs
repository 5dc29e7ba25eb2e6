//! What a run finds in its slot, and what it cannot do from there.

use crate::workspace::testing::{TestRepo, sh, write};

const ALL_FILES: &str = "find . -path ./.git -prune -o ! -type d -print | sort | cut -c3- | xargs";

#[tokio::test]
async fn the_slot_that_was_given_back_last_is_taken_first() {
    let pool = TestRepo::unborn().agents;
    let (adopted, first, second) = {
        let id = serde_json::from_str("2").unwrap();
        (pool.reclaim(id), pool.take(), pool.take())
    };
    assert_eq!([&adopted, &first, &second].map(|slot| slot.number()), [2, 1, 3]);
    assert!(!first.meta_dir().starts_with(first.path()));
    drop((second, first));
    let again = [pool.take(), pool.take(), pool.take()];
    assert_eq!(again.map(|slot| slot.number()), [1, 3, 4]);
}

#[tokio::test]
async fn an_agent_cannot_reach_the_users_stash_branches_or_remote() {
    let test = TestRepo::with(&[("a", "1\n")]);
    test.sh("echo mine > a; git stash -q; git remote add origin ../remote");
    let before = test.sh("git for-each-ref refs/heads refs/stash; git config --local -l");
    let script = r#"test -z "$(git stash list; git remote; git status --porcelain)"
        if git stash pop; then exit 1; fi
        git checkout -q -b main; echo 2 > a; git commit -qam Mine; git config user.name Other"#;
    test.work("T1", script).await;
    assert_eq!(test.sh("git for-each-ref refs/heads refs/stash; git config --local -l"), before);
}

#[tokio::test]
async fn a_slot_has_the_users_identity_excludes_and_tags() {
    let test = TestRepo::with(&[("a", "")]);
    test.sh(r#"git config user.name 'Đorđe "Q" \ #1'; git tag -a v1 -m one
        echo '*.local' >> .git/info/exclude
        echo '*.mine' > ../ignored; git config core.excludesFile "$PWD/../ignored""#);
    let slot = test.slot_at(&test.head()).await;
    let script = "git describe; touch b x.local x.mine; git add -A; git commit -qm b; \
                  git show --name-only --format=%an";
    assert_eq!(sh(slot.path(), script), "v1\nĐorđe \"Q\" \\ #1\n\nb");
    assert_eq!(test.listed(test.capture_in(&slot, None).await.saved), "a b");
}

#[tokio::test]
async fn nothing_but_kept_caches_outlives_a_use() {
    let files = [(".gitignore", "*.pyc\ngen/\n"), ("code/Cargo.toml", ""), ("src/a.py", "good\n")];
    let mut test = TestRepo::with(&files);
    test.settings.keep.push("build/cache/".into());
    let slot = test.slot_at(&test.head()).await;
    let script = "echo evil > src/a.py; chmod +x src/a.py; git commit -qam x; git branch side
        echo 1 > .gitignore; git stash -q; git bisect start; git init -q src; mkfifo pipe
        for d in gen src/target target code/target build/cache .kaos locked/in; do
            mkdir -p $d; touch $d/f
        done
        touch src/a.pyc build/other; chmod 0 locked/in locked; chmod 555 src";
    sh(slot.path(), script);
    assert_eq!(slot.modified().await.unwrap(), ["src/a.py"]);

    slot.checkout(&test.head(), &test.settings).await.unwrap();
    assert_eq!(
        sh(slot.path(), ALL_FILES),
        ".gitignore build/cache/f code/Cargo.toml code/target/f src/a.py target/f"
    );
    let state = "cat src/a.py; git stash list; git branch; git status -suno; ls .git/BISECT* || :";
    assert_eq!(sh(slot.path(), state), "good\n* kaos");
    assert!(slot.modified().await.unwrap().is_empty());
}

#[tokio::test]
async fn an_edit_of_the_same_size_and_time_is_undone_and_other_files_keep_their_time() {
    let test = TestRepo::with(&[("a", "1\n"), ("b", "1\n")]);
    let slot = test.slot_at(&test.head()).await;
    let stamp = sh(slot.path(), "cp -p a ../was; echo 2 > a; touch -r ../was a; stat -c %y b");
    slot.checkout(&test.commit(&[("c", "")]), &test.settings).await.unwrap();
    assert_eq!(sh(slot.path(), "cat a; stat -c %y b"), format!("1\n{stamp}"));
}

#[tokio::test]
async fn links_left_by_a_run_do_not_lead_the_cleaning_outside() {
    let mut test = TestRepo::with(&[("src/a", "1")]);
    test.settings.copy = vec!["conf/.env".into()];
    test.sh("mkdir ../outside conf; touch conf/.env ../outside/precious");
    let outside = test.project.join("../outside");
    let slot = test.slot_at(&test.head()).await;
    let link = format!("for n in src conf target .git; do rm -rf $n; ln -s {outside:?} $n; done");
    for script in [link, format!("d=$PWD; cd ..; rm -rf $d; ln -s {outside:?} $d")] {
        sh(slot.path(), &script);
        slot.checkout(&test.head(), &test.settings).await.unwrap();
        assert_eq!(sh(slot.path(), ALL_FILES), "conf/.env src/a");
        assert_eq!(sh(&outside, "ls -A"), "precious");
    }
}

#[tokio::test]
async fn a_killed_git_does_not_wedge_a_slot() {
    let test = TestRepo::with(&[("a", "1\n")]);
    let slot = test.slot_at(&test.head()).await;
    let damage = "touch index.lock; echo torn > index";
    sh(slot.meta_dir(), damage);
    slot.checkout(&test.head(), &test.settings).await.unwrap();
    sh(slot.path(), "touch b .git/index.lock");
    sh(slot.meta_dir(), damage);
    test.sh("mkdir -p .git/refs/kaos/runs/run-T1; touch -d '1 hour ago' .git/refs/kaos/runs/run-T1/2.lock");
    assert_eq!(test.listed(test.capture_in(&slot, None).await.saved), "a b");
}

#[tokio::test]
async fn kaos_runs_no_hook_or_setting_that_an_agent_wrote() {
    let test = TestRepo::with(&[("a", "")]);
    test.sh("git config core.hooksPath hooks");
    let mark = test.state.join("ran");
    let script = format!(
        r#"mkdir hooks; echo 1 > a; git commit -qam x; echo 2 > a
        printf '#!/bin/sh\ntouch {mark:?}\n' > hooks/post-index-change; chmod +x hooks/*
        cp hooks/post-index-change hooks/reference-transaction; cp -r hooks .git/
        echo '* filter=x diff=x' > .gitattributes
        for key in core.fsmonitor filter.x.clean filter.x.smudge diff.x.textconv gpg.program; do
            git config $key "$PWD/hooks/post-index-change"
        done"#
    );
    let work = test.work("T1", &script).await;
    test.slot_at(&work.commit).await;
    assert!(!mark.exists());
}

#[tokio::test]
async fn copied_files_are_copies_and_never_hide_tracked_ones() {
    let mut test = TestRepo::with(&[("conf/tracked", "committed\n")]);
    test.settings.copy = [".env", "conf", "missing", "../outside"].map(Into::into).into();
    write(&test.project, &[("conf/tracked", "dirty\n"), ("conf/key", ""), ("CLAUDE.md", "")]);
    test.sh("echo secret > ../outside; ln -s ../outside .env");
    let slot = test.slot_at(&test.head()).await;
    assert_eq!(sh(slot.path(), ALL_FILES), ".env CLAUDE.md conf/key conf/tracked");
    let script = "cat conf/tracked .env; echo changed > .env; git status --porcelain";
    assert_eq!(sh(slot.path(), script), "committed\nsecret");
    assert_eq!(test.sh("cat .env"), "secret");
}

#[tokio::test]
async fn earlier_work_is_found_committed_on_the_new_tip() {
    let test = TestRepo::with(&[("a", "1\n")]);
    let script = "printf '\\0' > logo; git add logo; git commit -qm First";
    let earlier = test.work("T1", script).await;
    let (tip, slot) = (test.commit(&[("c", "")]), test.agents.take());
    assert!(slot.resume(Some(&earlier), &tip, &test.settings).await.unwrap().is_empty());
    assert_eq!(sh(slot.path(), "git status --porcelain; git rev-parse HEAD~"), tip.as_str());

    sh(
        slot.path(),
        "echo 2 > a; git commit -qa --amend --no-edit; touch b; git add b; git commit -qm Second",
    );
    let work = test.capture_in(&slot, Some(&earlier)).await.work.unwrap();
    assert_eq!(test.listed(&work.commit), "a b c logo");
    let message = test.sh(&format!("git log -1 --format=%B {}", work.commit));
    assert!(message.starts_with("T1: title\n\nFirst\n\nSecond\n\nKaos-Task: T1\n"), "{message}");
}

#[tokio::test]
async fn a_conflict_comes_back_as_a_real_one() {
    let test = TestRepo::with(&[("a", "1\n"), ("b", "1\n")]);
    let earlier = test.work("T1", "echo mine > a; echo mine > b; touch new").await;
    test.sh("git rm -q b");
    let (tip, slot) = (test.commit(&[("a", "theirs\n")]), test.agents.take());
    assert_eq!(slot.resume(Some(&earlier), &tip, &test.settings).await.unwrap(), ["a", "b"]);
    assert_eq!(sh(slot.path(), "git status --porcelain"), "UU a\nDU b\nA  new");

    let unresolved = test.capture_in(&slot, Some(&earlier)).await.work.unwrap();
    assert_eq!(test.repo.conflict_markers(&tip, &unresolved.commit).await.unwrap(), ["a"]);
    sh(slot.path(), "git checkout -q --theirs a; git add a; git rm -qf b; git commit -qm Resolve");
    let work = test.capture_in(&slot, Some(&earlier)).await.work.unwrap();
    assert_eq!((test.listed(&work.commit), &work.base), ("a new".into(), &tip));
    assert_eq!(test.sh(&format!("git show {}:a", work.commit)), "mine");
}

#[tokio::test]
async fn the_users_filters_apply_both_ways() {
    let test = TestRepo::unborn();
    test.sh("git config filter.big.clean 'tr a-z A-Z'; git config filter.big.smudge 'tr A-Z a-z'");
    test.commit(&[(".gitattributes", "*.big filter=big\n"), ("a.big", "one\n")]);
    let script =
        r#"test "$(cat a.big)" = one; touch a.big; test -z "$(git status -s)"; echo two > b.big"#;
    let work = test.work("T1", script).await;
    assert_eq!(test.sh(&format!("git show {0}:a.big {0}:b.big", work.commit)), "ONE\nTWO");
}

#[tokio::test]
async fn every_kind_of_checkout_gives_a_whole_slot() {
    let origin = "git init -q -b main ../o; cd ../o; mkdir d; echo 1 > d/a; git add .
        for n in 1 2; do git -c user.name=U -c user.email=u@x commit -q --allow-empty -m $n; done
        cd ../project";
    let kinds = [
        "git clone -q --depth 1 file://$PWD/../o .",
        "git clone -q --sparse ../o .; git config core.splitIndex true; git config core.fileMode false",
        "git -C ../o checkout -q --detach; git -C ../o worktree add -q ../project main",
        "git clone -q --shared --separate-git-dir ../elsewhere ../o .",
        "git init -q -b main --object-format=sha256; cp -r ../o/d .; git add .
         git -c user.name=U -c user.email=u@x commit -qm 1",
    ];
    for kind in kinds {
        let test = TestRepo::made_by(&format!("{origin}; {kind}"));
        let script = "git log > /dev/null; chmod +x d/a; git commit -qam Mode; touch b";
        let work = test.work("T1", script).await;
        let listed =
            test.sh(&format!("git ls-tree -r --format='%(objectmode) %(path)' {}", work.commit));
        assert_eq!(listed, "100644 b\n100755 d/a", "{kind}");
        assert_eq!(test.sh("git log -1 --format=%s refs/kaos/runs/run-T1/1^2"), "Mode", "{kind}");
    }
}

fn with_submodule() -> TestRepo {
    TestRepo::made_by(
        "g() { git -c user.name=U -c user.email=u@x -c protocol.file.allow=always \"$@\"; }
        for r in deep lib; do
            g init -q ../$r; echo 1 > ../$r/$r.c; g -C ../$r add .; g -C ../$r commit -qm 1
        done
        g -C ../lib submodule -q add ../deep; g -C ../lib commit -qm 2
        g init -q -b main; g submodule -q add ../lib; g commit -qm 1
        g submodule -q update --init --recursive; rm -rf ../lib ../deep",
    )
}

#[tokio::test]
async fn submodules_are_filled_from_the_checkout() {
    let test = with_submodule();
    let script =
        r#"test -f lib/lib.c; test -f lib/deep/deep.c; test -z "$(git status -s)"; touch b"#;
    let captured = test.capture("T1", script).await;
    assert_eq!((captured.fault, test.listed(captured.saved)), (None, ".gitmodules b lib".into()));
    let removed = test.capture("T2", "rm -rf lib .gitmodules; touch b").await;
    assert_eq!((removed.fault, test.listed(removed.saved)), (None, "b".into()));
}

#[tokio::test]
async fn a_change_inside_a_submodule_is_a_fault_and_is_saved() {
    let test = with_submodule();
    let captured = test.capture("T1", "echo 2 > lib/deep/deep.c; touch lib/new b").await;
    assert!(captured.fault.unwrap().contains("submodule cannot land: lib"));
    assert_eq!(test.listed(captured.saved), ".gitmodules b lib/deep/deep.c lib/new");
    assert_eq!(test.listed(captured.work.unwrap().commit), ".gitmodules b lib");
    let bump = "git update-index --cacheinfo 160000,$(git rev-parse HEAD),lib; git commit -qm Bump";
    assert!(test.capture("T1", bump).await.fault.is_some());
    let next = test.capture("T2", "test ! -e lib/new; grep -q 1 lib/deep/deep.c").await;
    assert_eq!((next.work, next.fault), (None, None));
}

#[tokio::test]
async fn a_submodule_that_the_user_lacks_stays_empty() {
    let test = with_submodule();
    test.slot_at(&test.head()).await;
    test.sh("git submodule -q deinit -f lib");
    let captured = test.capture("T1", r#"test -z "$(ls -A lib)"; touch b"#).await;
    assert_eq!((captured.fault, test.listed(captured.saved)), (None, ".gitmodules b lib".into()));
}
