use super::*;
use crate::workspace::Landings;
use crate::workspace::testing::TestRepo;

async fn attempt(test: &TestRepo, candidate: &Candidate) -> Advance {
    super::advance(&test.repo, &test.main, &Pass::for_test(candidate.clone())).await.unwrap()
}

/// The reason why it did not land, having changed nothing of the user's and recorded nothing.
async fn blocked(test: &TestRepo, candidate: &Candidate) -> String {
    let state = "git for-each-ref; git ls-files --stage; git stash list
        find . -name .git -prune -o -type f -print | sort | xargs -r cksum";
    let before = test.sh(state);
    let Advance::Blocked(reason) = attempt(test, candidate).await else { panic!("not blocked") };
    assert_eq!(test.sh(state), before);
    reason
}

async fn lands(test: &TestRepo, candidate: &Candidate) {
    assert_eq!(attempt(test, candidate).await, Advance::Landed);
    assert_eq!(test.sh("git rev-parse main"), candidate.commit.as_str());
}

async fn landings(test: &TestRepo) -> Landings {
    test.repo.landings(&test.main, &Landings::default()).await.unwrap()
}

#[tokio::test]
async fn a_landing_keeps_the_users_other_edits() {
    let test = TestRepo::with(&[("a", "1\n"), ("edited", ""), ("staged", "")]);
    let candidate = test.candidate("T1", "echo 2 > a").await;
    test.sh("echo mine | tee edited staged new; git add staged; touch a
        git config merge.ff false; git config merge.verifySignatures true
        git config branch.main.mergeOptions --squash");
    lands(&test, &candidate).await;
    assert_eq!(test.sh("cat a; git status --porcelain"), "2\n M edited\nM  staged\n?? new");
}

#[tokio::test]
async fn a_landing_is_safe_to_repeat() {
    let test = TestRepo::with(&[("a", "")]);
    let candidate = test.candidate("T1", "touch b").await;
    lands(&test, &candidate).await;
    lands(&test, &candidate).await;
    test.commit(&[("c", "")]);
    let tip = test.commit(&[("d", "")]);
    assert_eq!((attempt(&test, &candidate).await, test.head()), (Advance::Landed, tip));
}

#[tokio::test]
async fn nothing_of_the_users_is_overwritten_or_stashed() {
    let obstacles = [
        ("echo mine > out.log", "out.log"),
        ("echo mine > new", "new"),
        ("echo mine >> a", "a"),
        ("echo mine > a; git add a; echo 2 > a", "a"),
        ("echo mine > gone", "gone"),
        ("git update-index --assume-unchanged a; echo mine > a", "a"),
        ("echo mine > dir.log", "dir.log"),
        ("mkdir out.log; echo mine > out.log/x", "out.log/x"),
        ("mkdir dir.log; echo mine > dir.log/x", "dir.log/x"),
    ];
    let test = TestRepo::with(&[(".gitignore", "*.log\n"), ("a", "1\n"), ("gone", "")]);
    test.sh("git config merge.autoStash true");
    let script = "mkdir dir.log; echo 2 | tee a new out.log dir.log/x; rm gone; git add -Af; git commit -qm x";
    let candidate = test.candidate("T1", script).await;
    for (obstacle, file) in obstacles {
        test.sh(obstacle);
        let reason = blocked(&test, &candidate).await;
        assert!(reason.contains(&format!(": {file};")), "{obstacle}: {reason}");
        test.sh("git update-index --no-assume-unchanged a; git reset -q --hard; git clean -qfdx");
    }
    lands(&test, &candidate).await;
}

#[tokio::test]
async fn an_unborn_branch_keeps_its_ignored_files() {
    let test = TestRepo::unborn();
    let candidate = test.candidate("T1", "mkdir d; echo 1 | tee a d/b").await;
    test.sh("printf 'a\\nd\\n' > .git/info/exclude; echo mine > staged; git add staged");
    for file in ["a", "d"] {
        test.sh(&format!("echo mine > {file}"));
        assert!(blocked(&test, &candidate).await.contains(&format!(": {file};")));
        test.sh(&format!("rm {file}"));
    }
    lands(&test, &candidate).await;
    assert_eq!(test.sh("cat a d/b staged; git log --format=%s"), "1\n1\nmine\nT1: title");
}

#[tokio::test]
async fn after_a_branch_switch_only_the_target_moves() {
    let test = TestRepo::with(&[("a", "")]);
    let candidate = test.candidate("T1", "touch b").await;
    test.sh("git checkout -q -b other");
    lands(&test, &candidate).await;
    assert_eq!((test.head(), test.sh("ls; git status -s")), (candidate.parent, "a".into()));
    assert_eq!(test.sh("git rev-parse refs/kaos/landed/latest"), candidate.commit.as_str());
}

#[tokio::test]
async fn a_commit_that_the_user_dropped_is_not_restored() {
    let test = TestRepo::with(&[("a", "")]);
    test.commit(&[("mistake", "")]);
    let candidate = test.candidate("T1", "touch b").await;
    for script in ["git reset -q --hard HEAD~", "git checkout -q --detach", "git branch -D main"] {
        test.sh(script);
        assert_eq!(attempt(&test, &candidate).await, Advance::Moved, "{script}");
        assert_eq!(test.sh("ls"), "a");
    }
    assert_eq!(landings(&test).await.of_run("run-T1"), None);
}

#[tokio::test]
async fn a_target_in_another_worktree_is_moved_there() {
    let test = TestRepo::with(&[("a", "")]);
    let candidate = test.candidate("T1", "touch b").await;
    test.sh("git checkout -q -b other; git worktree add -q ../there main; echo mine > ../there/b");
    assert!(blocked(&test, &candidate).await.contains("there: b;"));
    test.sh("rm ../there/b");
    lands(&test, &candidate).await;
    assert_eq!(test.sh("ls; cd ../there; ls; git status -s"), "a\na\nb");
}

#[tokio::test]
async fn a_project_that_is_a_linked_worktree_lands_in_the_main_one() {
    let test = TestRepo::made_by(
        "git init -q -b main ../first; cd ../first
        git -c user.name=U -c user.email=u@x commit -q --allow-empty -m 1
        git worktree add -q -b other ../project",
    );
    lands(&test, &test.candidate("T1", "touch b").await).await;
    assert_eq!(test.sh("ls; cd ../first; ls; git status -s"), "b");
}

#[tokio::test]
async fn a_target_is_busy_during_an_operation_in_any_worktree() {
    let operations = [
        ("rebase", "git rebase side", "git rebase --abort"),
        ("rebase", "git rebase --apply side", "git rebase --abort"),
        (
            "rebase",
            "git checkout -q -b top; git commit -q --allow-empty -m x; git rebase --update-refs side",
            "git rebase --abort; git checkout -q main; git branch -D top",
        ),
        ("merge", "git merge side", "git merge --abort"),
        ("cherry-pick", "git cherry-pick side", "git cherry-pick --abort"),
        ("bisect", "git bisect start HEAD HEAD~2", "git bisect reset"),
        (
            "index.lock",
            "touch $(git rev-parse --git-dir)/index.lock",
            "rm $(git rev-parse --git-dir)/index.lock",
        ),
    ];
    let test = TestRepo::with(&[("a", "1\n")]);
    test.sh("git checkout -q -b side; echo 2 > a; git commit -qam 2; git checkout -q main");
    test.commit(&[("a", "3\n")]);
    test.commit(&[("c", "")]);
    let candidate = test.candidate("T1", "touch b").await;
    for place in [".", "../there"] {
        for (name, start, abort) in operations {
            test.sh(&format!("cd {place}; {start} || true"));
            let reason = blocked(&test, &candidate).await;
            assert!(reason.contains(name), "{start} in {place}: {reason}");
            test.sh(&format!("cd {place}; {abort}"));
        }
        test.sh("git checkout -q --detach; test -e ../there || git worktree add -q ../there main");
    }
    lands(&test, &candidate).await;
}

#[tokio::test]
async fn a_fast_forward_that_was_killed_half_way_is_finished() {
    let test = TestRepo::with(&[("a", "1\n"), ("b", "1\n"), ("c", "1\n"), ("gone", "")]);
    let candidate = test.candidate("T1", "echo 2 | tee a b c new; rm gone").await;
    test.sh(&format!(
        "echo 2 | tee a new; rm b gone; printf {} > ../state/fast-forward
        touch -r ../state/fast-forward .git/index.lock .git/refs/heads/main.lock",
        candidate.parent
    ));
    lands(&test, &candidate).await;
    assert_eq!(test.sh("cat a b c new; git status --porcelain"), "2\n2\n2\n2");
}

#[tokio::test]
async fn a_race_that_is_lost_during_the_fast_forward_leaves_nothing_staged() {
    let test = TestRepo::with(&[("a", "1\n"), ("gone", ""), ("mine", "")]);
    let candidate = test.candidate("T1", "echo 2 | tee a new; rm gone").await;
    // The filter runs while git writes the files, and stands in for the user's commit.
    let theirs = test.sh("c=$(git commit-tree -p main -m Mine main^{tree}); echo $c
        git config filter.race.smudge \"git update-ref refs/heads/main $c; cat\"
        mkdir -p .git/info; echo 'new filter=race' > .git/info/attributes
        echo edit > mine; git add mine");
    assert_eq!(attempt(&test, &candidate).await, Advance::Moved);
    assert_eq!(test.sh("git rev-parse main"), theirs);
    assert_eq!(test.sh("git status --porcelain"), "M  mine");
}

#[tokio::test]
async fn a_lock_that_the_user_took_later_is_left_alone() {
    let test = TestRepo::with(&[("a", "")]);
    let candidate = test.candidate("T1", "touch b").await;
    test.sh(&format!(
        "cd ../state; printf {} > fast-forward; touch -d '1 hour ago' fast-forward",
        candidate.parent
    ));
    test.sh("touch .git/index.lock");
    assert!(blocked(&test, &candidate).await.contains("index.lock"));
}

#[tokio::test]
async fn a_squash_merge_and_a_deleted_branch_do_not_erase_landings() {
    let test = TestRepo::with(&[("a", "")]);
    test.sh("git branch trunk");
    for tasks in [["T1", "T2"], ["T3", "T4"]] {
        for task in tasks {
            lands(&test, &test.candidate(task, &format!("touch {task}")).await).await;
            test.repo.forget(&format!("run-{task}")).await.unwrap();
        }
        test.sh("git checkout -q trunk; git merge -q --squash main; git commit -qm Squashed
            git branch -D main; git checkout -q -b main
            git reflog expire --expire=now --all; git gc -q --prune=now");
    }
    let landings = landings(&test).await;
    assert!((1..=4).all(|n| landings.get(&format!("print-T{n}")).is_some()));
    assert_eq!(test.sh("git for-each-ref refs/kaos").lines().count(), 2);
}

#[tokio::test]
async fn a_landing_runs_no_hook() {
    let test = TestRepo::with(&[("a", "")]);
    test.sh("git config core.hooksPath hooks");
    let script = "mkdir hooks; printf '#!/bin/sh\\ntouch ran' > hooks/post-merge; chmod +x hooks/*";
    lands(&test, &test.candidate("T1", script).await).await;
    assert_eq!(test.sh("ls"), "a\nhooks");
}
