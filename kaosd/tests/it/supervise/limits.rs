//! Memory, processes and output. The kernel's own enforcement is tested in the package's VM.

use kaosd::config::{Memory, Share, Size};

use super::*;

#[tokio::test]
async fn a_memory_hog_is_ended_and_its_neighbour_is_not() {
    Bench::each(async |mut bench| {
        bench.settings.limits.memory = Memory::Size(Size(20 << 20));
        let neighbour = bench.start(bench.job(AWAIT_GO)).await;
        let (hog, _) = bench.run(bench.job("(head -c 40M /dev/zero; sleep 300) | tail")).await;
        assert_eq!(hog.ending, Ending::OutOfMemory);
        assert!(hog.peak_memory >= Some(20 << 20), "{hog:?}");
        bench.go();
        assert_eq!(neighbour.wait().await.ending, Ending::Exited(0));
    })
    .await;
}

#[tokio::test]
async fn too_many_processes_end_the_job() {
    Bench::each(async |mut bench| {
        bench.settings.limits.processes = 10.try_into().unwrap();
        let forker = "for i in $(seq 20); do setsid sleep 300 & done; sleep 300";
        assert_eq!(bench.run(bench.job(forker)).await.0.ending, Ending::ProcessLimit);
        assert_eq!(bench.processes(), [0; 0]);
    })
    .await;
}

#[tokio::test]
async fn limits_that_the_kernel_cannot_enforce_are_named() {
    let mut bench = Bench::plain().await;
    bench.settings.limits.cpu = Some(Share(0.5));
    let warnings = bench.supervisor.warnings(&bench.settings).join("\n");
    for limit in ["limits.memory", "limits.processes", "limits.cpu "] {
        assert!(warnings.contains(limit), "{warnings}");
    }
}

#[tokio::test]
async fn a_gigabyte_of_output_keeps_head_and_tail_and_leaves_memory_flat() {
    let mut bench = Bench::plain().await;
    bench.settings.limits.log = Size(8 << 20);
    let line = "x".repeat(999);
    let flood = format!(
        "echo first; {AWAIT_GO}; yes {line} | head -c 1000000000; echo last; exec sleep 300"
    );
    let process = bench.start(bench.job(&flood)).await;
    until_printed(&process, "first").await;
    let before = shim_memory(&process, |status| status.rssanon);
    bench.go();
    let end = || log::tail(process.dir(), Stream::Stdout, 5);
    until("the last line", || end() == "last\n").await;
    let after = shim_memory(&process, |status| status.rssanon);
    process.stop().await.unwrap();
    process.wait().await;

    assert!(after < before + 256, "the shim grew from {before} to {after} KiB");
    assert_eq!(log::length(process.dir(), Stream::Stdout), 1_000_000_011);
    let kept = std::io::read_to_string(log::open(process.dir(), Stream::Stdout)).unwrap();
    assert!((6 << 20..(8 << 20) + 100).contains(&kept.len()), "{}", kept.len());
    assert!(kept.starts_with("first\nxxx") && kept.ends_with("xxx\nlast\n"));
    assert_eq!(kept.matches("left out").count(), 1);
}

#[tokio::test]
async fn an_endless_flood_does_not_put_the_timeout_off() {
    let mut bench = Bench::plain().await;
    bench.settings.limits.log = Size(1 << 20);
    let job = Job { timeout: Duration::from_millis(300), ..bench.job("yes & yes >&2") };
    assert_eq!(bench.run(job).await.0.ending, Ending::TimedOut);
}
