//! Where, how and how often checks run.

use std::fs;

use futures_util::future::join_all;
use kaosd::verify::{Trial, Verdict};
use kaosd::workspace::Branch;
use tokio_util::sync::CancellationToken;

use super::bench::{Bench, isolated, sh, verifier};
use super::samples::PYTEST;

/// Notes its start. In a tree with the file `hold`, it then waits for `go` in the shared folder.
const HELD: &str = "echo $PORT >> @SHARED/runs
    while test -f hold && test ! -f @SHARED/go; do sleep 0.02; done; test ! -f bad";

/// Fails if another check holds the lock, once two have started.
const NEEDS_THE_FLOOR: &str = "echo >> @SHARED/runs; mkdir @SHARED/lock || exit 1
    while test -f hold && test $(wc -l < @SHARED/runs) -lt 2; do sleep 0.02; done
    sleep 0.2; rmdir @SHARED/lock";

fn spawn(
    bench: &Bench,
    trial: Trial,
    cancel: &CancellationToken,
) -> tokio::task::JoinHandle<Verdict> {
    let (verifier, cancel) = (bench.verifier.clone(), cancel.clone());
    tokio::spawn(async move { verifier.judge(trial, cancel).await.unwrap() })
}

/// Whether a process that a check of this bench started is alive.
fn has_survivor(bench: &Bench) -> bool {
    let folders = fs::read_dir("/proc").unwrap().flatten().map(|entry| entry.path().join("cwd"));
    folders
        .filter_map(|link| fs::read_link(link).ok())
        .any(|f| f.starts_with(bench.root.join("state/slots")))
}

#[test]
fn sixteen_stacked_candidates_cost_seventeen_runs_each_on_a_port_of_its_own() {
    isolated(async || {
        let bench = Bench::checked_by(HELD, &[]).await;
        bench.check_base().await;
        let (mut tip, mut judges) = (bench.base.clone(), Vec::new());
        for number in 0..16 {
            let trial = bench.trial_on(&tip, &format!("touch hold {number}"));
            tip = trial.candidate.commit.clone();
            judges.push(spawn(&bench, trial, &CancellationToken::new()));
        }
        bench.wait_for_lines("runs", 17).await;
        fs::write(bench.shared.join("go"), "").unwrap();
        for verdict in join_all(judges).await {
            assert!(matches!(verdict, Ok(Verdict::Passed(_))), "{verdict:?}");
        }
        let ports = bench.lines("runs");
        assert_eq!(ports.len(), 17);
        assert_eq!(ports[1..].iter().collect::<std::collections::HashSet<_>>().len(), 16);
    });
}

#[test]
fn a_commit_of_task_files_costs_no_base_run_and_any_other_costs_one() {
    isolated(async || {
        let mut bench = Bench::checked_by(HELD, &[]).await;
        bench.check_base().await;
        bench.advance("mkdir TASKS; touch TASKS/a.md");
        bench.advance("touch TASKS/b.md");
        bench.expect("touch a", "passed").await;
        assert_eq!(bench.lines("runs").len(), 2);
        bench.advance("touch by-the-user");
        join_all(["touch a", "touch b"].map(|s| bench.expect_of(bench.trial(s), "passed"))).await;
        assert_eq!(bench.lines("runs").len(), 5);
        bench.expect("touch bad", "failed").await;
        assert_eq!(bench.lines("runs").len(), 6);
    });
}

#[test]
fn a_cancelled_check_leaves_no_process_and_no_one_waiting() {
    isolated(async || {
        let bench = Bench::checked_by(&format!("setsid sleep 600 & {HELD}"), &[]).await;
        let (ahead, cancel) = (bench.trial("touch hold"), CancellationToken::new());
        let behind = bench.trial_on(&ahead.candidate.commit, "rm hold; touch a");
        let ahead = spawn(&bench, ahead, &cancel);
        bench.wait_for_lines("runs", 1).await;
        assert!(has_survivor(&bench));
        let behind = spawn(&bench, behind, &CancellationToken::new());
        bench.wait_for_lines("runs", 2).await;
        cancel.cancel();
        assert!(matches!(ahead.await.unwrap(), Verdict::Cancelled));

        bench.wait_for_lines("runs", 3).await;
        fs::write(bench.shared.join("go"), "").unwrap();
        assert!(matches!(behind.await.unwrap(), Verdict::Passed(_)));
        assert!(!has_survivor(&bench));
    });
}

#[test]
fn the_next_daemon_ends_the_checks_that_were_left() {
    isolated(async || {
        let bench = Bench::checked_by(HELD, &[]).await;
        let abandoned = tokio::runtime::Runtime::new().unwrap();
        let (first, trial) = (bench.verifier.clone(), bench.trial("touch hold"));
        abandoned.spawn(async move { first.judge(trial, CancellationToken::new()).await });
        bench.wait_for_lines("runs", 1).await;
        tokio::task::spawn_blocking(|| drop(abandoned)).await.unwrap();
        assert!(has_survivor(&bench));

        verifier(&bench.repo, &bench.root).await.sweep().await.unwrap();
        assert!(!has_survivor(&bench));
    });
}

#[test]
fn a_collision_is_marked_crowded_and_passes_alone() {
    isolated(async || {
        let bench = Bench::checked_by(NEEDS_THE_FLOOR, &[]).await;
        let trials = ["touch hold a", "touch hold b"].map(|script| bench.trial(script));
        let verdicts = join_all(trials.clone().map(|trial| bench.judge(trial))).await;
        assert!(
            verdicts
                .iter()
                .any(|v| matches!(v, Verdict::Failed(failure) if failure.may_pass_alone))
        );
        join_all(trials.map(|t| bench.expect_of(Trial { alone: true, ..t }, "passed"))).await;
    });
}

#[test]
fn an_exclusive_check_has_no_neighbour() {
    isolated(async || {
        let check =
            format!("[[checks]]\nname = 'c'\nexclusive = true\nrun = '''{NEEDS_THE_FLOOR}'''");
        let bench = Bench::new(&[], &check).await;
        let trials = ["touch a", "touch b", "touch c"].map(|script| bench.trial(script));
        join_all(trials.map(|trial| bench.expect_of(trial, "passed"))).await;
    });
}

#[test]
fn checks_get_ci_and_a_port_that_no_running_server_has() {
    isolated(async || {
        let bench = Bench::checked_by(&format!("test $CI = 1 || exit; {HELD}"), &[]).await;
        bench.check_base().await;
        let first: u16 = bench.lines("runs")[0].parse().unwrap();
        // If this fails, another program has taken the port, which serves as well.
        let _server = std::net::TcpListener::bind(("127.0.0.1", first));
        assert!(bench.check_base().await.passed());
        assert_ne!(bench.lines("runs")[1], first.to_string());
    });
}

#[test]
fn a_check_that_mends_tracked_files_does_not_pass() {
    isolated(async || {
        let fix = "sed -i s/bad/good/ code && grep -q good code";
        let bench = Bench::checked_by(fix, &[("code", "good\n")]).await;
        bench.expect("echo bad > code", "failed: changed the tracked `code`").await;
        bench.expect("echo very good > code", "passed").await;
    });
}

#[test]
fn stale_output_does_not_stand_in_for_a_deleted_source() {
    isolated(async || {
        let build = "test ! -f source || cp source generated; test -f generated";
        let bench = Bench::checked_by(build, &[("source", ""), (".gitignore", "generated")]).await;
        assert!(bench.check_base().await.passed());
        bench.expect("rm source", "failed").await;
    });
}

#[test]
fn compiled_python_does_not_stand_in_for_its_broken_source() {
    if PYTEST.is_available() {
        isolated(async || {
            // The same size and time, as when two checkouts fall in one second.
            let check = "touch -d 2020-01-01 calc.py; PYTHONPATH=. pytest -q";
            let bench = Bench::checked_by(check, PYTEST.files).await;
            assert!(bench.check_base().await.passed());
            bench.expect(PYTEST.breakage, "failed: test_add").await;
        });
    }
}

#[test]
fn work_with_no_check_is_unchecked_until_it_is_approved() {
    isolated(async || {
        let bench = Bench::new(&[], "").await;
        let base = bench.check_base().await;
        assert!(base.passed() && base.unchecked);
        bench.expect("touch a", "unchecked").await;
        bench
            .expect_of(Trial { approved: true, ..bench.trial("touch a") }, "passed: Unchecked")
            .await;
    });
}

#[test]
fn the_first_commit_is_checked_without_a_base() {
    isolated(async || {
        let mut bench = Bench::checked_by("sh test.sh", &[]).await;
        let mut trial = bench.trial("echo true > test.sh");
        sh(bench.repo.project(), "git checkout -q --orphan new");
        bench.base = bench.repo.tip(&Branch::new("new").unwrap()).await.unwrap().unwrap();
        assert!(bench.check_base().await.passed());
        (trial.candidate.parent, trial.accept) =
            (bench.base.clone(), Some("test -f test.sh".into()));
        bench.expect_of(trial, "passed: failed before").await;
    });
}

#[test]
fn a_failures_output_is_short_and_stays_in_its_fence() {
    isolated(async || {
        let noisy = r"echo first; seq 100000; printf '```\n\033[31m# last'; test ! -f a";
        let bench = Bench::checked_by(noisy, &[]).await;
        let report = bench.expect("touch a", "failed: ````text\nfirst\n").await.markdown();
        assert!(report.ends_with("\n```\n# last\n````\n") && report.len() < 8000, "{report}");
    });
}
