//! The real methods. The transport's own rules, with the examples of the JSON-RPC specification,
//! are tested beside it.

use std::io::Write;
use std::os::unix::net::UnixStream;
use std::process::Command;

use nix::sys::signal::Signal;
use serde_json::{Map, Value, json};

use super::Subscriber;
use crate::support::needs;
use crate::support::project::{Output, Project, kaosctl};

fn one_task() -> Project {
    Project::new().task("T01", "", "touch a.txt")
}

#[test]
fn the_openrpc_document_fits_the_published_meta_schema() {
    let node = |script: &str, argument: &str| {
        let load = "const utils = require('@open-rpc/schema-utils-js');";
        Command::new("node").arg("-e").arg(format!("{load} {script}")).arg(argument).output()
    };
    let is_installed = node("", "").is_ok_and(|output| output.status.success());
    if !needs::available("@open-rpc/schema-utils-js in NODE_PATH", is_installed) {
        return;
    }
    let project = Project::new();
    let _daemon = project.start(&[]);
    let verdict = |document: &Value| {
        project.write("openrpc.json", &document.to_string());
        let script = "const document = require(process.argv[1]);
            const verdict = utils.validateOpenRPCDocument(document);
            if (verdict !== true) console.log(String(verdict));
            else utils.dereferenceDocument(document).then(() => console.log('valid'));";
        let output = node(script, project.path.join("openrpc.json").to_str().unwrap()).unwrap();
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
    };
    let mut document = project.rpc("rpc.discover", json!({}));
    assert_eq!(verdict(&document), "valid\n");
    document["methods"][0]["params"] = json!("none");
    assert_ne!(verdict(&document), "valid\n");
}

/// That no other is served, the dispatcher of a debug build asserts as it starts.
#[test]
fn every_listed_method_is_served_with_the_listed_parameters() {
    let project = Project::new();
    let _daemon = project.start(&["--paused"]);
    let mut methods = project.rpc("rpc.discover", json!({}))["methods"].as_array().unwrap().clone();
    methods.sort_by_key(|method| method["name"] == "daemon.stop");
    for method in methods {
        let required =
            method["params"].as_array().unwrap().iter().filter(|p| p["required"] == true);
        let example = |param: &Value| match param["name"].as_str().unwrap() {
            name @ ("rows" | "columns") => (name.to_owned(), json!(1)),
            name @ "state" => (name.to_owned(), json!("done")),
            name => (name.to_owned(), json!("")),
        };
        let mut params: Map<_, _> = required.map(example).collect();
        let name = method["name"].as_str().unwrap();
        params.insert("colour".into(), json!("red"));
        let refusal = project.try_rpc(name, &json!(params)).unwrap();
        assert_eq!(refusal["error"]["code"], -32602, "{name}: {refusal}");
        params.remove("colour");
        let reply = project.try_rpc(name, &json!(params)).unwrap();
        let is_own_error = reply["error"]["code"].as_i64().is_some_and(|code| code > 1000);
        assert!(reply.get("result").is_some() || is_own_error, "{name}: {reply}");
    }
}

#[test]
fn an_error_has_a_kind_and_a_hint_and_only_its_words_are_translated() {
    let project = one_task().settings("language = 'sr'");
    let _daemon = project.start(&["--paused"]);
    let error = project.try_rpc("task.get", &json!({"id": "T10"})).unwrap()["error"].take();
    let (message, hint) = ("zadatak T10 ne postoji", "da li ste mislili na T01?");
    let data = json!({"kind": "not_found", "message": message, "hint": hint});
    assert_eq!(error, json!({"code": 1001, "message": message, "data": data}));
    let task = project.get("T01");
    assert_eq!((&task["state"], &task["reason"]), (&json!("pending"), &json!("red je pauziran")));
}

#[test]
fn events_go_on_from_a_sequence_number_which_grows_across_restarts() {
    let project = one_task().task("T02", "", "touch b.txt");
    let daemon = project.start(&["--paused"]);
    let subscribe = |after| Subscriber::to(&project, "events.subscribe", json!({"after": after}));
    let mut live = subscribe(Value::Null);
    project.ctl(&["run", "T01"]).exits(0);
    let events = live.until(|event| event["kind"] == "done");
    let kinds = events.iter().filter(|event| event["task"] == "T01").map(|event| &event["kind"]);
    assert_eq!(kinds.collect::<Vec<_>>(), ["started", "queued", "done"]);
    let replayed = subscribe(events[0]["seq"].clone()).until(|event| event["kind"] == "done");
    assert_eq!(replayed, events[1..]);

    daemon.end(Signal::SIGKILL);
    let _daemon = project.start(&[]);
    project.await_state("T02", "done");
    let later = subscribe(events.last().unwrap()["seq"].clone()).until(|e| e["kind"] == "done");
    assert_eq!(later.last().unwrap()["task"], "T02");
}

#[test]
fn floods_and_endless_lines_do_not_stop_the_scheduler() {
    let project = Project::new();
    let _daemon = project.start(&[]);
    let status = r#"{"jsonrpc": "2.0", "id": 1, "method": "daemon.status"}"#;
    let notification = r#"{"jsonrpc": "2.0", "method": "daemon.status"}"#;
    let connections = [(); 3].map(|()| UnixStream::connect(project.socket()).unwrap());
    std::thread::scope(|scope| {
        let texts = [format!("{status}\n"), format!("{notification}\n"), "x".repeat(1 << 16)];
        for (mut connection, text) in connections.iter().zip(texts) {
            scope.spawn(move || while connection.write_all(text.as_bytes()).is_ok() {});
        }
        project.save_task("T01", "", "touch a.txt");
        let waited = project.ctl(&["wait", "T01"]);
        let refusal = std::io::read_to_string(&connections[2]);
        connections.iter().for_each(|each| _ = each.shutdown(std::net::Shutdown::Both));
        waited.exits(0);
        assert!(refusal.unwrap().contains("at most 4 MiB"));
    });
}

#[test]
fn the_examples_in_the_docs_run() {
    if ["socat", "curl", "python3"].map(needs::program).contains(&None) {
        return;
    }
    let mut project = one_task();
    let path = format!("{}:{}", kaosctl().parent().unwrap().display(), project.env["PATH"]);
    project.env.insert("PATH".into(), path);
    let _daemon = project.start(&["--paused"]);
    let fences = include_str!("../../../../docs/rpc.md").split("```").skip(1).step_by(2);
    let outputs: Vec<_> = fences
        .filter_map(|fence| match fence.split_once('\n').unwrap() {
            ("sh", script) => Some(("sh", script)),
            ("python", script) => Some(("python3", script)),
            _ => None,
        })
        .map(|(program, script)| Output::of(project.command(program).args(["-c", script])).exits(0))
        .collect();
    let [kaosctl, socat, curl, python] = outputs.try_into().unwrap();
    assert_eq!(kaosctl.json()["id"], "T01");
    assert_eq!(socat.json()["result"], kaosctl.json());
    assert_eq!(curl.json()["result"][0]["id"], "T01");
    assert!(python.stdout.lines().last().unwrap().starts_with("T01 done"), "{python:?}");
}
