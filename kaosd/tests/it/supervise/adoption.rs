//! What a job's directory tells a daemon that did not start it.

use kaosd::supervise::log::Follower;

use super::*;

#[tokio::test]
async fn a_live_job_is_adopted_with_its_output_and_status() {
    Bench::each(async |bench| {
        let started = bench.start(bench.job(&format!("echo a; {AWAIT_GO}; echo b; exit 7"))).await;
        let adopted = bench.supervisor.adopt(started.dir()).await.unwrap().unwrap();
        let mut follower = Follower::new(adopted.dir(), Stream::Stdout, 0);
        assert_eq!(follower.next().await.unwrap().bytes, b"a\n");
        bench.go();
        assert_eq!(follower.next().await.unwrap().bytes, b"b\n");
        assert_eq!(follower.next().await, None);
        let outcome = adopted.wait().await;
        assert_eq!(outcome.ending, Ending::Exited(7));

        let collected = bench.supervisor.adopt(started.dir()).await.unwrap().unwrap();
        assert_eq!(collected.wait().await, outcome);
    })
    .await;
}

#[tokio::test]
async fn a_directory_starts_one_job_at_most() {
    let bench = Bench::plain().await;
    let dir = bench.new_dir();
    assert!(bench.supervisor.adopt(&dir).await.unwrap().is_none());
    let job = bench.job(&format!("echo >>starts; {AWAIT_GO}"));
    let start = || bench.supervisor.start(&dir, job.clone(), &bench.settings);
    let (first, second) = tokio::join!(start(), start());
    assert_ne!(first.is_ok(), second.is_ok());
    bench.go();
    first.or(second).unwrap().wait().await;
    assert!(start().await.is_err());
    assert_eq!(fs::read_to_string(bench.slot().join("starts")).unwrap(), "\n");
}

#[tokio::test]
async fn jobs_start_after_an_upgrade_has_replaced_the_program() {
    let folder = tempfile::tempdir().unwrap();
    let program = folder.path().join("kaosd");
    std::os::unix::fs::symlink(KAOSD, &program).unwrap();
    let bench = Bench::with(Containment::Subreaper, Sandbox::Off, &program, |_, _| {}).await;
    fs::remove_file(&program).unwrap();
    assert_eq!(bench.unwrap().sh("echo hello").await, "hello\n");
}

#[tokio::test]
async fn a_job_whose_directory_is_deleted_ends_by_itself() {
    let bench = Bench::plain().await;
    let process = bench.start(bench.job("echo ready; exec sleep 300")).await;
    until_printed(&process, "ready").await;
    fs::remove_dir_all(process.dir()).unwrap();
    until("the job to end", || bench.processes().is_empty()).await;
}
