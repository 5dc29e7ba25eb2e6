use serde_json::json;

use super::Subscriber;
use crate::support::project::{Daemon, Project};

const TASKS: usize = 6;
const MIB: u64 = 1 << 20;

fn heap(daemon: &Daemon) -> u64 {
    let process = procfs::process::Process::new(daemon.child.id().try_into().unwrap()).unwrap();
    process.status().unwrap().rssanon.unwrap() << 10
}

#[test]
fn two_hundred_subscribers_of_which_twenty_never_read_leave_scheduling_and_memory_steady() {
    let chatty = "await go; seq -f 'line %01000.0f' 16000; mark printed; await finish; touch z.txt";
    let project = Project::new().settings("max_parallel = 3").task("T00", "", chatty);
    let daemon = project.start(&[]);
    project.await_state("T00", "running");
    let alone = heap(&daemon);

    let logs = || Subscriber::to(&project, "logs.subscribe", json!({"id": "T00", "raw": true}));
    let _deaf: Vec<_> = (0..20).map(|_| logs()).collect();
    let events = || Subscriber::to(&project, "events.subscribe", json!({}));
    let listeners: Vec<_> = (0..180).map(|_| events()).collect();
    let heard: Vec<_> = std::thread::scope(|scope| {
        let listen = |mut listener: Subscriber| {
            scope.spawn(move || listener.until(|e| e["task"] == "T00" && e["kind"] == "done"))
        };
        let listening: Vec<_> = listeners.into_iter().map(listen).collect();
        project.mark("go");
        project.await_mark("printed");
        for number in 1..=TASKS {
            project.save_task(&format!("T{number:02}"), "", &format!("touch {number}.txt"));
        }
        (1..=TASKS).for_each(|number| _ = project.await_state(&format!("T{number:02}"), "done"));
        project.mark("finish");
        listening.into_iter().map(|thread| thread.join().unwrap()).collect()
    });

    for events in heard {
        assert_eq!(events.iter().filter(|event| event["kind"] == "done").count(), TASKS + 1);
        let numbers: Vec<_> = events.iter().map(|event| event["seq"].as_u64().unwrap()).collect();
        assert!(numbers.windows(2).all(|pair| pair[0] + 1 == pair[1]));
    }
    // Twenty copies of the log would be 320 MB.
    let growth = heap(&daemon).saturating_sub(alone);
    println!("the heap grew from {} KiB by {} KiB", alone >> 10, growth >> 10);
    assert!(growth < 40 * MIB, "{growth}");
}
