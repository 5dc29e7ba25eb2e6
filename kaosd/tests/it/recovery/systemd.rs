//! What the daemon tells a service manager, here a socket of the test's. The package's VM has the
//! real one.

use std::os::unix::net::UnixDatagram;
use std::time::Duration;

use super::*;

#[test]
fn the_manager_hears_of_readiness_progress_life_and_the_stop() {
    let mut project = project().task("T01", "", "env >$MARKS/env; await go; echo >a");
    let address = project.root.join("notify");
    let manager = UnixDatagram::bind(&address).unwrap();
    manager.set_read_timeout(Some(Duration::from_secs(120))).unwrap();
    project.env.insert("NOTIFY_SOCKET".into(), address.display().to_string());
    project.env.insert("WATCHDOG_USEC".into(), "300000".into());
    let hear = |wanted: &str| {
        eventually(wanted, || {
            let mut message = [0; 1024];
            let length = manager.recv(&mut message).unwrap();
            String::from_utf8_lossy(&message[..length]).find(wanted)
        })
    };

    let daemon = project.spawn(&[]);
    hear("READY=1");
    hear("1 running");
    project.mark("go");
    hear("STATUS=1 done");
    hear("WATCHDOG=1");
    daemon.signal(Signal::SIGTERM);
    hear("STOPPING=1");
    let inherited = project.marks("env").join("\n");
    assert!(inherited.contains("PATH=") && !inherited.contains("NOTIFY_SOCKET"));
}
