//! A disk that really fills: a small file system in a mount namespace of the test's own.

use std::io::Write;
use std::process::Command;

use super::*;
use crate::support::project::Output;

const INSIDE: &str = "KAOS_TEST_SMALL_DISK";

/// True in the copy of this test whose temporary folder is the small disk.
fn is_on_a_small_disk() -> bool {
    if std::env::var_os(INSIDE).is_some() {
        return true;
    }
    let disk = tempfile::tempdir().unwrap();
    let on_disk = |command: &[&str]| {
        let mount = r#"mount -t tmpfs -o size=48m small "$TMPDIR" && exec "$@""#;
        let mut unshare = Command::new("unshare");
        unshare.args(["--map-root-user", "--mount", "sh", "-c", mount, "sh"]).args(command);
        Output::of(unshare.env("TMPDIR", disk.path()).env(INSIDE, "1"))
    };
    let possible = which::which("unshare").is_ok() && on_disk(&["true"]).code == Some(0);
    if needs::available("a mount namespace", possible) {
        let (tests, thread) = (std::env::current_exe().unwrap(), std::thread::current());
        let output = on_disk(&[tests.to_str().unwrap(), "--exact", thread.name().unwrap()]);
        assert!(output.exits(0).stdout.contains("1 passed"));
    }
    false
}

fn fill(project: &Project) {
    let ballast = fs::File::options().create(true).append(true).open(project.root.join("ballast"));
    let mut ballast = ballast.unwrap();
    while ballast.write_all(&[0; 4096]).is_ok() {}
}

fn await_pause(project: &Project) {
    let is_for_the_disk = || status(project)["pause"]["reason"].as_str()?.find("free_disk");
    eventually("the queue to pause", is_for_the_disk);
}

#[test]
fn a_full_disk_pauses_the_queue_and_damages_nothing() {
    if !is_on_a_small_disk() {
        return;
    }
    let project = project()
        .settings("attempts = 1\nmax_parallel = 3\nlimits.free_disk = '8M'")
        .check("if [ -e c ]; then mark checking; await full; fi; echo result >output")
        .task("T01", "", "echo early >a; mark up; await full")
        .task("T02", "", "mark up; await full; echo late >b")
        .task("T03", "", "echo checked >c")
        .task("T04", "**Depends on:** T01", "echo next >d");
    let daemon = project.start(&[]);
    await_starts(&project, "up", 2);
    project.await_mark("checking");
    let before = project.sh("cat TASKS/*.md");
    fill(&project);
    project.mark("full");
    await_pause(&project);

    // A daemon that starts on the full disk waits too.
    daemon.end(Signal::SIGKILL);
    fill(&project);
    let _daemon = project.start(&[]);
    await_pause(&project);
    assert_eq!(project.landed(), [""; 0]);
    assert_eq!(
        project.sh("cat TASKS/*.md").replace("pending", "running"),
        before.replace("pending", "running")
    );

    fs::remove_file(project.root.join("ballast")).unwrap();
    for task in ["T01", "T02", "T03", "T04"] {
        project.await_state(task, "done");
    }
    assert_eq!(project.sh("cat a b c d"), "early\nlate\nchecked\nnext");
    assert_eq!(project.sh("git fsck --no-dangling && find TASKS -type f ! -name 'T0*.md'"), "");
}
