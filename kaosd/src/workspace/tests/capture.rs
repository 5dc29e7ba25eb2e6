//! What goes into the work, what is only saved, and what is neither.

use crate::workspace::testing::{self, TestRepo, message, sh, write};
use crate::workspace::{Pool, Work};

impl TestRepo {
    /// Every path in any commit that the ref leads to.
    fn ever_in(&self, name: &str) -> String {
        let trees = format!("git rev-list {name} | xargs -n1 git ls-tree -r --name-only");
        self.sh(&format!("{trees} | sort -u | xargs"))
    }
}

#[tokio::test]
async fn an_agent_that_does_nothing_has_no_work() {
    let test = TestRepo::with(&[("a", "1\n")]);
    for script in ["true", "git commit -q --allow-empty -m Nothing", "mkdir .kaos; touch .kaos/x a"]
    {
        let captured = test.capture("T1", script).await;
        assert_eq!((captured.work, captured.left_out), (None, vec![]), "{script}");
    }
}

#[tokio::test]
async fn copied_files_and_caches_stay_out_whatever_the_agent_ignores_or_commits() {
    let mut test = TestRepo::with(&[(".gitignore", ".env\ntarget\n")]);
    test.settings.copy = vec![".env".into()];
    write(&test.project, &[(".env", "secret\n"), ("CLAUDE.md", "")]);
    let loose = ": > .gitignore; mkdir -p target web/node_modules .kaos
        touch target/x web/package.json web/node_modules/x .kaos/task.md";
    for script in
        [loose, &format!("{loose}; git add -Af; git commit -qm All; echo 2 > .env; git stash -q")]
    {
        let captured = test.capture("T1", script).await;
        assert_eq!(test.listed(captured.work.unwrap().commit), ".gitignore web/package.json");
        assert_eq!(test.ever_in(&captured.saved), ".gitignore web/package.json");
    }
    assert!(test.sh("git log --format=%s refs/kaos/runs/run-T1/1").contains("\nAll\n"));
    test.sh("git fsck --strict; ! git cat-file -e $(git hash-object .env)");
}

#[tokio::test]
async fn a_copied_file_stays_out_after_the_setting_is_gone() {
    let mut test = TestRepo::with(&[("a", "")]);
    write(&test.project, &[(".env", "secret")]);
    test.settings.copy = vec![".env".into()];
    let slot = test.slot_at(&test.head()).await;
    test.settings.copy.clear();
    assert_eq!(test.capture_in(&slot, None).await.work, None);
}

#[tokio::test]
async fn a_folder_named_like_a_cache_is_source_elsewhere() {
    let test = TestRepo::with(&[("Cargo.toml", ""), ("node_modules/vendored.js", "")]);
    let script = "mkdir -p src/target target; touch src/target/mod.rs target/x node_modules/new.js";
    assert_eq!(
        test.listed(test.work("T1", script).await.commit),
        "Cargo.toml node_modules/new.js node_modules/vendored.js src/target/mod.rs"
    );
}

#[tokio::test]
async fn a_nested_repository_is_a_fault_and_its_files_are_saved() {
    let test = TestRepo::with(&[("a", "")]);
    let made = "git init -q sub; echo 1 > sub/code; touch b";
    let committed = format!(
        "{made}; git -C sub add .; git -C sub -c user.name=A -c user.email=a@x commit -qm 1"
    );
    for script in [made, &committed, &format!("{committed}; git add -A; git commit -qm Link")] {
        let captured = test.capture("T1", script).await;
        assert!(captured.fault.unwrap().contains("cannot land: sub."), "{script}");
        assert_eq!(test.listed(captured.saved), "a b sub/code", "{script}");
        assert_eq!(test.listed(captured.work.unwrap().commit), "a b", "{script}");
    }
}

#[tokio::test]
async fn uncommitted_binaries_stay_in_the_saved_ref_only() {
    let test = TestRepo::with(&[("icon", "\0old"), ("photo", "\0photo")]);
    let script = "printf '\\0a' > logo; git add logo; git commit -qm Logo
        printf '\\0b' > program; printf '\\0c' > icon; mv photo moved
        git add program; truncate -s 300M huge";
    let captured = test.capture("T1", script).await;
    let work = captured.work.unwrap().commit;
    assert_eq!(test.listed(&work), "icon logo moved");
    assert_eq!(test.repo.read(&work, "icon").await.unwrap().unwrap(), b"\0c");
    assert_eq!(captured.left_out, ["huge", "program"]);
    assert_eq!(test.listed(captured.saved), "icon logo moved program");
}

#[tokio::test]
async fn changes_to_tasks_and_to_copied_instructions_are_saved_only() {
    let mut test = TestRepo::with(&[("TASKS/plan.md", "1\n"), ("TASKS/old.md", "")]);
    write(&test.project, &[("CLAUDE.md", "")]);
    let script = "echo done > TASKS/plan.md; git rm -q TASKS/old.md; git commit -qam Done
        touch TASKS/new.md TASKS.txt; echo note > CLAUDE.md";
    let captured = test.capture("T1", script).await;
    let Work { base, commit } = captured.work.unwrap();
    assert_eq!(test.sh(&format!("git diff --name-only {base} {commit}")), "TASKS.txt");
    assert_eq!(captured.left_out, ["CLAUDE.md", "TASKS/new.md", "TASKS/old.md", "TASKS/plan.md"]);
    assert_eq!(test.listed(captured.saved), "CLAUDE.md TASKS.txt TASKS/new.md TASKS/plan.md");

    test.settings.tasks_dir = test.state.join("TASKS");
    assert_eq!(test.capture("T2", script).await.left_out, ["CLAUDE.md"]);
}

#[tokio::test]
async fn what_the_agent_tells_git_decides_about_ignored_files() {
    let test = TestRepo::with(&[(".gitignore", "*.gen\n"), ("old.gen", ""), ("kept", "")]);
    let staged =
        "touch forced.gen loose.gen; git add -f forced.gen; git rm -q --cached old.gen kept";
    for script in [staged, &format!("{staged}; git commit -qm Ignore")] {
        assert_eq!(test.listed(test.work("T1", script).await.commit), ".gitignore forced.gen kept");
    }
    let anew = test.work("T1", "rm -rf .git; git init -q; touch b; git add b").await;
    assert_eq!(test.listed(anew.commit), ".gitignore b kept old.gen");
}

#[tokio::test]
async fn side_branches_and_stashes_are_saved() {
    let test = TestRepo::with(&[("a", "")]);
    let script =
        "git checkout -q -b side; touch side; git add .; git commit -qm Side; git checkout -q -
        for n in 1 2; do touch stash$n; git stash -qu; done
        git checkout -q --detach; touch b; git add .; git commit -qm Main; git gc -q";
    let captured = test.capture("T1", script).await;
    let work = captured.work.unwrap().commit;
    assert_eq!(test.sh(&format!("git log -1 --format=%b {work} | head -2")), "Main");
    test.sh("rm -rf ../state/slots; git gc -q --prune=now; git fsck --strict");
    assert_eq!(test.listed(work), "a b");
    assert_eq!(test.ever_in(&captured.saved), "a b side stash1 stash2");
}

#[tokio::test]
async fn files_are_captured_whatever_became_of_the_agents_git() {
    let test = TestRepo::with(&[("a", "")]);
    let accidents = [
        "rm -rf .git",
        "rm -rf .git; git init -q",
        "rm -rf .git; echo 'gitdir: /nowhere' > .git",
        "rm .git/HEAD; mkfifo .git/HEAD .git/objects/info/packs",
        "echo '[broken' > .git/config; rm -rf .git/objects/??",
        "for f in .git/objects/??/*; do chmod u+w $f; echo torn > $f; done",
    ];
    for accident in accidents {
        let script = format!("touch b; git add b; git commit -qm B; touch c; {accident}");
        assert_eq!(test.listed(test.work("T1", &script).await.commit), "a b c", "{accident}");
    }
    test.sh("git fsck --strict");
}

#[tokio::test]
async fn odd_names_and_changes_of_type_are_captured_exactly() {
    let test = TestRepo::with(&[("file", ""), ("dir/a", ""), ("linked/a", ""), ("piped", "")]);
    let script = r#"rm -r file dir piped; mkdir file locked; touch file/a dir locked/a; mkfifo piped
        mv linked real; ln -s real linked; chmod 0 locked/a locked
        touch ./-x ':(glob)*' "$(printf 'a\nb')" "$(printf '\377')""#;
    let work = test.work("T1", script).await;
    let expected =
        ["-x", ":(glob)*", "a\nb", "dir", "file/a", "linked", "locked/a", "real/a", "\u{fffd}"];
    assert_eq!(test.repo.files(&work.commit).await.unwrap(), expected);
    for commit in [work.base, work.commit] {
        assert_eq!(sh(test.slot_at(&commit).await.path(), "git status --porcelain"), "");
    }
}

#[tokio::test]
async fn a_slot_that_is_gone_or_holds_another_base_is_not_taken_for_work() {
    let test = TestRepo::with(&[("a", "")]);
    let (old, message) = (test.head(), message("T1"));
    let slot = test.slot_at(&old).await;
    let capture = async |base| slot.capture(base, None, &message, ("r", 1), &test.settings).await;
    let new = test.commit(&[("b", "")]);
    assert!(capture(&new).await.is_err());
    test.sh("rm -r ../state/slots");
    assert!(capture(&old).await.is_err());
}

#[tokio::test]
async fn the_next_daemon_captures_the_same() {
    let test = TestRepo::with(&[("a", ""), ("gone", ""), ("TASKS/t.md", "")]);
    let slot = test.slot_at(&test.head()).await;
    let script =
        "git rm -q gone; git commit -qm Remove; echo 1 | tee a TASKS/t.md; printf '\\0' > bin";
    sh(slot.path(), script);
    let first = test.capture_in(&slot, None).await;
    let trees = |work: Option<Work>| {
        test.sh(&format!(
            "git log --no-walk=unsorted --format=%T%B {} {}",
            work.unwrap().commit,
            first.saved
        ))
    };
    let before = trees(first.work.clone());

    let repo = testing::open(&test.project, &test.state).unwrap();
    let slot = Pool::new(repo, test.state.join("slots"), "agent").reclaim(slot.id());
    let (base, message) = (test.head(), message("T1"));
    let second = slot.capture(&base, None, &message, ("run-T1", 2), &test.settings).await.unwrap();
    assert_eq!(second.left_out, ["TASKS/t.md", "bin"]);
    assert_eq!(trees(second.work), before);
}
