//! Opening a repository, and the optional steps after a landing.

use std::time::Duration;

use crate::workspace::Core;
use crate::workspace::testing::{self, TestRepo};

#[tokio::test]
async fn only_the_top_of_a_checkout_is_a_project() {
    let test = TestRepo::with(&[("sub/a", "")]);
    test.sh("git init -q --bare ../bare; mkdir ../plain");
    for folder in ["sub", "../bare", "../plain"] {
        let error = testing::open(&test.project.join(folder), &test.state).err().unwrap();
        assert!(error.hint.unwrap().contains("git init"), "{folder}");
    }
}

#[tokio::test]
async fn a_push_is_never_forced() {
    let test = TestRepo::with(&[("a", "")]);
    test.sh("git init -q --bare ../remote; git remote add origin ../remote");
    let pushed = test.candidate("T1", "touch b").await.commit;
    test.sh(&format!("git merge -q {pushed}"));
    test.repo.push("origin", &test.main).await.unwrap();
    test.sh("git commit -q --amend -m other");
    assert!(test.repo.push("origin", &test.main).await.unwrap_err().message.contains("rejected"));
    assert_eq!(test.sh("git -C ../remote rev-parse main"), pushed.as_str());
}

#[tokio::test]
async fn a_missing_identity_is_named_and_loses_no_work() {
    let test = TestRepo::with(&[("a", "")]);
    test.repo.check_ready().await.unwrap();
    test.sh("git config --remove-section user; git config user.useConfigOnly true");
    assert!(test.repo.check_ready().await.unwrap_err().hint.unwrap().contains("user.email"));
    let work = test.work("T1", "touch b").await;
    assert!(test.repo.stack(&work, &test.head()).await.is_err());

    test.sh("git config user.name Late; git config user.email late@example.com");
    let candidate = test.stack(&work).await.commit;
    assert_eq!(test.sh(&format!("git log -1 --format=%an {candidate}")), "Late");
}

#[tokio::test]
async fn the_next_daemon_waits_for_a_git_that_is_still_running() {
    let test = TestRepo::with(&[("a", "")]);
    test.sh(r#"mkfifo ../started ../go; git config alias.slow '!echo > ../started; cat ../go; touch ../ended'"#);
    let repo = test.repo.clone();
    let slow = tokio::spawn(async move { repo.job(|core| core.git.call("slow", []).run()).await });
    tokio::fs::read(test.project.join("../started")).await.unwrap();

    let (project, state) = (test.project.clone(), test.state.clone());
    let next = std::thread::spawn(move || {
        testing::open(&project, &state).unwrap();
        project.join("../ended").exists()
    });
    // By now it would have opened, if it did not wait.
    testing::open(&test.project, &test.state.join("other")).unwrap();
    test.sh("echo > ../go");
    assert!(next.join().unwrap());
    slow.await.unwrap().unwrap();
}

#[tokio::test]
async fn a_command_that_hangs_is_ended_with_its_children() {
    let test = TestRepo::unborn();
    test.sh("git config alias.hang '!sleep 600'");
    let hang = |core: &Core| core.git.call("hang", []).timeout(Duration::from_millis(50)).run();
    assert!(test.repo.job(hang).await.unwrap_err().message.contains("did not finish"));
}

#[tokio::test]
async fn the_tip_and_the_branch_follow_the_user() {
    let test = TestRepo::with(&[("a", "")]);
    assert_eq!(test.tip().await, test.head());
    test.sh("git commit -q --amend -m other; git gc -q --prune=now; git checkout -q -b a/b");
    assert_eq!(
        test.repo.parent(&test.tip().await).await.map(|p| test.repo.is_empty_base(&p)),
        Ok(true)
    );
    assert_eq!(test.tip().await, test.head());
    assert_eq!(test.repo.current_branch().await.unwrap().unwrap().as_str(), "a/b");
    test.sh("git checkout -q --detach; git branch -D main");
    assert_eq!(test.repo.current_branch().await, Ok(None));
    assert_eq!(test.repo.tip(&test.main).await, Ok(None));
}

#[tokio::test]
async fn unmodified_means_tracked_and_as_in_head() {
    let test = TestRepo::with(&[("same", "1"), ("edited", "1"), ("staged", "1"), ("gone", "1")]);
    test.sh("echo 2 | tee edited staged new; git add staged; rm gone");
    assert_eq!(test.repo.is_unmodified(test.project.join("same")).await, Ok(true));
    for path in ["edited", "staged", "new", "gone", "../state"] {
        assert_eq!(test.repo.is_unmodified(path).await, Ok(false), "{path}");
    }
}

#[tokio::test]
async fn committing_task_files_leaves_the_rest_of_the_index_alone() {
    let test = TestRepo::with(&[("TASKS/ready/t.md", "1"), ("TASKS/draft.md", ""), ("a", "")]);
    test.sh("echo 1 | tee a TASKS/draft.md; git add a; mv TASKS/ready TASKS/done");
    let paths = ["TASKS/ready/t.md".into(), test.project.join("TASKS/done"), "missing".into()];
    let commit = || test.repo.commit_files(&test.main, &paths, "Update tasks");
    assert_eq!(commit().await, Ok(Some(test.head())));
    assert_eq!(test.listed("HEAD"), "TASKS/done/t.md TASKS/draft.md a");
    assert_eq!(test.sh("git status --porcelain"), "M TASKS/draft.md\nM  a");
    assert_eq!(commit().await, Ok(None));
    test.sh("git checkout -q -b other; echo 2 > TASKS/done/t.md");
    assert_eq!(commit().await, Ok(None));
}
