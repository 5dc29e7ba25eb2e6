//! Jobs on a terminal, and those who watch them.

use kaosd::supervise::terminal::{Output, attach};

use super::*;

async fn on_terminal(bench: &Bench, script: &str) -> Process {
    bench.start(Job { terminal: true, ..bench.job(script) }).await
}

async fn read_until(output: &mut Output, text: &str) -> String {
    let mut seen = Vec::new();
    while !String::from_utf8_lossy(&seen).contains(text) {
        let next = tokio::time::timeout(LONG, output.next()).await.ok().flatten();
        seen.extend(next.unwrap_or_else(|| panic!("no {text} in {}", seen.escape_ascii())));
    }
    String::from_utf8_lossy(&seen).into_owned()
}

#[tokio::test]
async fn keys_size_and_ctrl_c_reach_the_job_and_every_viewer_sees_it() {
    Bench::each(async |bench| {
        let script = "echo ready >/dev/tty; read name; echo hello $name; stty size
            trap 'exit 5' INT; echo waiting; while :; do sleep 0.05; done";
        let process = on_terminal(&bench, script).await;
        let mut typist = attach(process.dir()).await.unwrap();
        read_until(&mut typist.output, "ready").await;
        typist.input.resize(30, 100).await.unwrap();
        typist.input.keys("Đorđe\r".as_bytes()).await.unwrap();
        let seen = read_until(&mut typist.output, "waiting").await;
        assert!(seen.contains("hello Đorđe\r\n30 100"), "{seen}");

        let mut latecomer = attach(process.dir()).await.unwrap();
        read_until(&mut latecomer.output, "hello Đorđe").await;
        latecomer.input.keys(b"\x03").await.unwrap();
        assert_eq!(process.wait().await.ending, Ending::Exited(5));
        while typist.output.next().await.is_some() {}

        let mut afterwards = attach(process.dir()).await.unwrap();
        read_until(&mut afterwards.output, "hello Đorđe").await;
        assert!(afterwards.input.keys(b"x").await.is_err());
    })
    .await;
}

#[tokio::test]
async fn a_viewer_that_reads_nothing_holds_nothing_up() {
    let bench = Bench::plain().await;
    let process = on_terminal(&bench, &format!("{AWAIT_GO}; seq 60000; echo end")).await;
    let mut idle = attach(process.dir()).await.unwrap();
    bench.go();
    assert_eq!(process.wait().await.ending, Ending::Exited(0));
    read_until(&mut idle.output, "60000\r\nend").await;
}

#[tokio::test]
async fn an_interactive_shell_and_its_background_job_are_ended_by_a_stop() {
    Bench::each(async |bench| {
        let process = on_terminal(&bench, "exec sh -i").await;
        let mut viewer = attach(process.dir()).await.unwrap();
        viewer.input.keys(b"nohup sleep 300 & echo $((6 * 7))th\r").await.unwrap();
        read_until(&mut viewer.output, "42th").await;
        process.stop().await.unwrap();
        assert_eq!(process.wait().await.ending, Ending::Stopped);
        assert_eq!(bench.processes(), [0; 0]);
    })
    .await;
}

#[tokio::test]
async fn a_job_without_a_terminal_refuses_viewers() {
    let bench = Bench::plain().await;
    let process = bench.start(bench.job(AWAIT_GO)).await;
    assert!(attach(process.dir()).await.unwrap_err().message.contains("no terminal"));
    bench.go();
    process.wait().await;
}
