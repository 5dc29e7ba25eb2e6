//! What counts towards a job's deadlines, and how it is ended. The rules themselves are tested
//! beside them, on a clock of their own.

use super::*;

const SHORT: Duration = Duration::from_secs(1);

#[tokio::test]
async fn a_stop_interrupts_then_terminates_then_kills() {
    Bench::each(async |mut bench| {
        bench.settings.limits.grace = Span(4 * SHORT);
        let deaf = "trap 'echo INT' INT; trap 'echo TERM' TERM; echo ready
            while :; do sleep 300 & wait; done 2>/dev/null";
        let process = bench.start(bench.job(deaf)).await;
        until_printed(&process, "ready").await;
        process.stop().await.unwrap();
        assert_eq!(process.wait().await.ending, Ending::Stopped);
        assert_eq!(output(&process), "ready\nINT\nTERM\n");
        assert_eq!(bench.processes(), [0; 0]);
    })
    .await;
}

#[tokio::test]
async fn heartbeats_alone_are_a_stall() {
    Bench::each(async |mut bench| {
        bench.settings.limits.stall = Span(SHORT);
        let mut job = bench.job("while :; do echo beat; sleep 0.4; done");
        job.heartbeat = Some("^beat$".into());
        let (outcome, output) = bench.run(job).await;
        assert_eq!(outcome.ending, Ending::Stalled);
        assert!(output.starts_with("beat\n") && outcome.duration >= SHORT);
    })
    .await;
}

#[tokio::test]
async fn output_or_the_quiet_work_of_an_orphan_is_no_stall() {
    let orphan = "(setsid sh -c 'while :; do :; done' &); sleep 300";
    Bench::each(async |mut bench| {
        bench.settings.limits.stall = Span(2 * SHORT);
        let run = |script| bench.run(Job { timeout: 3 * SHORT, ..bench.job(script) });
        let (quiet, talking) = tokio::join!(run(orphan), run("while echo; do sleep 0.3; done"));
        assert_eq!([quiet.0.ending, talking.0.ending], [Ending::TimedOut, Ending::TimedOut]);
    })
    .await;
}

#[tokio::test]
async fn cpu_time_counts_children_that_have_ended() {
    Bench::each(async |mut bench| {
        bench.settings.limits.cpu_time = Some(Span(SHORT / 5));
        let (outcome, _) = bench.run(bench.job("while :; do seq 100000 >/dev/null; done")).await;
        assert_eq!(outcome.ending, Ending::CpuLimit);
        assert!(outcome.cpu >= Some(SHORT / 5), "{outcome:?}");
    })
    .await;
}

#[tokio::test]
async fn the_cpu_time_of_processes_that_had_to_be_killed_is_reported() {
    Bench::each(async |mut bench| {
        bench.settings.limits.cpu_time = Some(Span(SHORT / 5));
        let deaf = "trap '' INT TERM; while :; do :; done & wait";
        let (outcome, _) = bench.run(bench.job(deaf)).await;
        assert_eq!(outcome.ending, Ending::CpuLimit);
        assert!(outcome.cpu >= Some(SHORT / 5), "{outcome:?}");
    })
    .await;
}

#[tokio::test]
async fn a_job_that_hangs_after_its_last_line_is_ended() {
    let bench = Bench::plain().await;
    let job = Job { last_line: Some("^result".into()), ..bench.job("echo result; sleep 300") };
    assert_eq!(bench.run(job).await.0.ending, Ending::Lingered);
}

#[tokio::test]
async fn a_frozen_job_does_nothing_and_its_deadlines_stand_still() {
    Bench::each(async |bench| {
        let ticking = format!("(setsid sh -c 'while echo; do sleep 0.02; done' &); {AWAIT_GO}");
        let process = bench.start(Job { timeout: 4 * SHORT, ..bench.job(&ticking) }).await;
        until_printed(&process, "\n").await;
        process.freeze().await.unwrap();
        assert!(Process::at(process.dir()).is_frozen().await.unwrap());

        // Other jobs are the clock: each runs to its timeout meanwhile.
        let pass = |timeout| bench.run(Job { timeout, ..bench.job("exec sleep 300") });
        pass(SHORT).await;
        let before = output(&process);
        bench.go();
        pass(3 * SHORT).await;
        assert!(process.is_alive().await.unwrap());
        assert_eq!(output(&process), before);

        process.thaw().await.unwrap();
        assert_eq!(process.wait().await.ending, Ending::Exited(0));
    })
    .await;
}

#[tokio::test]
async fn a_frozen_job_can_be_stopped_and_an_ended_one_cannot_be_frozen() {
    Bench::each(async |bench| {
        let process = bench.start(bench.job("echo ready; exec sleep 300")).await;
        until_printed(&process, "ready").await;
        process.freeze().await.unwrap();
        process.stop().await.unwrap();
        assert_eq!(process.wait().await.ending, Ending::Stopped);
        assert!(process.freeze().await.is_err());
    })
    .await;
}
