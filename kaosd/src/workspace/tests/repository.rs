//! Opening a repository, and the optional steps after a landing.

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
