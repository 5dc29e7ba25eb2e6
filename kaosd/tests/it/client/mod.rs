//! What people and scripts use: kaosctl, terminals, logs and JSON-RPC, on a real daemon.

mod commands;
mod control;
mod crowd;
mod logs;
mod rpc;
mod terminals;

use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::project::Project;

/// A script's line that prints what the real Claude Code printed for a small task.
fn recorded_claude(project: &Project) -> String {
    let streams = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/agents/streams");
    std::fs::copy(streams.join("claude-success.jsonl"), project.mark_path("recording")).unwrap();
    "cat $MARKS/recording".into()
}

/// Has the scripted agent's output read as Claude Code's.
fn as_claude(project: Project) -> Project {
    project.settings("agents.script.kind = 'claude'")
}

/// One subscription, on a connection of its own.
struct Subscriber(BufReader<UnixStream>);

impl Subscriber {
    fn to(project: &Project, method: &str, params: Value) -> Self {
        let mut stream = UnixStream::connect(project.socket()).unwrap();
        stream.set_read_timeout(Some(Duration::from_secs(120))).unwrap();
        let request = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
        stream.write_all(format!("{request}\n").as_bytes()).unwrap();
        let mut subscriber = Self(BufReader::new(stream));
        let reply = subscriber.message();
        assert!(reply["result"].is_string(), "{reply}");
        subscriber
    }

    fn message(&mut self) -> Value {
        let mut line = String::new();
        self.0.read_line(&mut line).unwrap();
        serde_json::from_str(&line).unwrap()
    }

    fn item(&mut self) -> Value {
        self.message()["params"]["result"].take()
    }

    /// The items up to and with the first for which `is_last` holds.
    fn until(&mut self, is_last: impl Fn(&Value) -> bool) -> Vec<Value> {
        let mut items = vec![self.item()];
        while !items.last().is_some_and(&is_last) {
            items.push(self.item());
        }
        items
    }
}
