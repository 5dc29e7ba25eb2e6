//! Nothing of a job outlives it.

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use super::*;

/// Leaves a double-forked child in a session of its own, with no environment, deaf to signals.
const LEAVE_A_CHILD: &str = r#"
    (env -i setsid /bin/sh -c 'trap "" INT TERM HUP; : >ready; exec sleep 300' &)
    until [ -e ready ]; do sleep 0.01; done; rm ready; echo left
"#;

fn assert_nothing_left(bench: &Bench, process: &Process) {
    assert_eq!(bench.processes(), Vec::<i32>::new());
    assert!(record(process)["cgroup"].as_str().is_none_or(|path| !Path::new(path).exists()));
}

#[tokio::test]
async fn a_job_gets_its_input_and_leaves_its_status_and_both_streams() {
    for bench in Bench::all().await {
        let mut job = bench.job("cat; pwd >&2; exit 3");
        job.stdin = "prompt ".repeat(50_000).into();
        let process = bench.start(job.clone()).await;
        let outcome = process.wait().await;
        assert_eq!(outcome.ending, Ending::Exited(3));
        assert!(outcome.cpu.is_some() && outcome.peak_memory > Some(0));
        assert_eq!(log::tail(process.dir(), Stream::Stdout, 1 << 20).as_bytes(), job.stdin);
        let stderr = log::tail(process.dir(), Stream::Stderr, 1 << 20);
        assert_eq!(Path::new(stderr.trim()), bench.slot());
    }
}

#[tokio::test]
async fn a_missing_program_is_named() {
    for bench in Bench::all().await {
        for name in ["no-such-program", "/no/such/program"] {
            let (outcome, _) = bench.run(Job::new(vec![name.into()], bench.slot(), LONG)).await;
            let named = matches!(&outcome.ending, Ending::NotStarted(why) if why.starts_with(name));
            assert!(named, "{outcome:?}");
        }
    }
}

#[tokio::test]
async fn a_stubborn_child_is_gone_after_success() {
    for bench in Bench::all().await {
        let process = bench.start(bench.job(LEAVE_A_CHILD)).await;
        assert_eq!(process.wait().await.ending, Ending::Exited(0));
        assert_nothing_left(&bench, &process);
    }
}

#[tokio::test]
async fn a_process_that_keeps_changing_its_pid_is_gone_after_success() {
    let bench = Bench::plain().await;
    bench.write("hop", "trap '' INT TERM; [ ! -e $0 ] || sh $0 &");
    let process = bench.start(bench.job("trap '' TERM; setsid sh $ROOT/hop")).await;
    assert_eq!(process.wait().await.ending, Ending::Exited(0));
    // The shim remarks on what it could not kill.
    assert_eq!(output(&process), "");
}

#[tokio::test]
async fn a_stubborn_child_is_gone_after_a_timeout() {
    for bench in Bench::all().await {
        let job = bench.job(&format!("{LEAVE_A_CHILD} sleep 300"));
        let process = bench.start(Job { timeout: Duration::from_millis(700), ..job }).await;
        assert_eq!(process.wait().await.ending, Ending::TimedOut);
        assert_nothing_left(&bench, &process);
    }
}

#[tokio::test]
async fn a_stubborn_child_counts_as_inside_the_run_and_is_gone_after_a_stop() {
    let other_project = Bench::plain().await.supervisor;
    for bench in Bench::all().await {
        let process = bench.start(bench.job(&format!("{LEAVE_A_CHILD} exec sleep 300"))).await;
        until_printed(&process, "left").await;
        let pids = bench.processes().into_iter().map(i32::cast_unsigned).collect::<Vec<_>>();
        assert!(pids.len() >= 2);
        assert!(pids.iter().all(|pid| bench.supervisor.is_inside_run(*pid)));
        assert!(!pids.iter().any(|pid| other_project.is_inside_run(*pid)));
        assert!(!bench.supervisor.is_inside_run(std::process::id()));

        process.stop().await.unwrap();
        assert_eq!(process.wait().await.ending, Ending::Stopped);
        assert_nothing_left(&bench, &process);
    }
}

#[tokio::test]
async fn a_killed_shim_gives_lost_after_a_sweep_that_spares_its_neighbour() {
    for bench in Bench::all().await {
        let mut elsewhere = bench.job("exec sleep 300");
        elsewhere.slot = bench.path("state/slots");
        let neighbour = bench.start(elsewhere).await;
        let process = bench.start(bench.job(&format!("{LEAVE_A_CHILD} sleep 300"))).await;
        until_printed(&process, "left").await;
        kill(Pid::from_raw(shim_pid(&process)), Signal::SIGKILL).unwrap();

        let adopted = bench.supervisor.adopt(process.dir()).await.unwrap().unwrap();
        assert_eq!(adopted.wait().await.ending, Ending::Lost);
        assert_nothing_left(&bench, &process);
        neighbour.stop().await.unwrap();
        assert_eq!(neighbour.wait().await.ending, Ending::Stopped);
    }
}
