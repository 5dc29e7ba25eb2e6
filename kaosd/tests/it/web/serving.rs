//! The port, the stream of changes, and what is served to programs.

use std::io::BufRead;
use std::net::TcpListener;

use nix::sys::signal::Signal;

use super::Board;
use crate::support::project::Project;

#[test]
fn the_address_is_remembered_and_a_taken_port_stops_nothing() {
    let mut project = Project::new();
    let daemon = project.start(&[]);
    let first = Board::of(&project);
    let listening = procfs::net::tcp().unwrap().into_iter().map(|socket| socket.local_address);
    assert!(listening.filter(|it| it.port() == first.port).all(|it| it.ip().is_loopback()));
    // An open page does not keep the daemon from ending.
    let _stream = first.open("GET /?live=", &[("cookie", &first.cookie)], "");
    assert_eq!(daemon.end(Signal::SIGTERM), Some(0));

    let squatter = TcpListener::bind("127.0.0.1:0").unwrap();
    let taken = squatter.local_addr().unwrap().port();
    project.env.insert("KAOS_PORT".into(), taken.to_string());
    project.save_task("T01", "", "echo > a");
    let daemon = project.start(&[]);
    project.await_state("T01", "done");
    assert!(project.log().contains(&format!("cannot have port {taken}")));
    assert_eq!(Board::of(&project).url, first.url);
    first.get("/").is(200);

    drop((daemon, squatter));
    let _daemon = project.start(&[]);
    assert_eq!(Board::of(&project).port, taken);
}

#[test]
fn only_the_parts_that_changed_are_pushed() {
    let project = Project::new().task("T01", "", "").task("T02", "", "");
    let _daemon = project.start(&["--paused"]);
    project.settle();
    let board = Board::of(&project);
    let page = board.get("/").body;
    let seen = page.split(r#"name="seen" content=""#).nth(1).unwrap().split('"').next().unwrap();
    let (_, stream) = board.open(&format!("GET /?live={seen}"), &[("cookie", &board.cookie)], "");
    let mut events = stream.lines().map(Result::unwrap).filter(|line| line.starts_with("data:"));

    // Neither shows on a card, so the first event must be the one after them.
    project.replace("TASKS/T01.md", "Do this", "Do that");
    project.ctl(&["reload"]).exits(0);
    project.replace("TASKS/T02.md", "Task T02", "Renamed");
    let parts: Vec<String> = serde_json::from_str(&events.next().unwrap()[5..]).unwrap();
    assert_eq!(parts.len(), 1, "{parts:?}");
    assert!(
        parts[0].starts_with(r#"<section id="column-pending""#) && parts[0].contains("Renamed")
    );
}

#[test]
fn programs_get_metrics_and_json_rpc_with_the_secret_as_a_bearer() {
    let project = Project::new().task("T01", "", "echo > a");
    let _daemon = project.start(&[]);
    project.await_state("T01", "done");
    let board = Board::of(&project);
    let bearer = format!("Bearer {}", board.secret);
    let send = |line, body| board.send(line, &[("authorization", &bearer)], body).is(200);

    send("POST /rpc", r#"{"jsonrpc":"2.0","id":7,"method":"daemon.pause"}"#)
        .has(r#""paused":true"#);
    let metrics =
        send("GET /metrics", "").has("\nkaos_tasks{state=\"done\"} 1\n").has("\nkaos_paused 1\n");
    let line =
        r#"^(# HELP kaos_\w+ .+|# TYPE kaos_\w+ gauge|kaos_\w+(\{\w+="[^"]*"\})? -?[\d.]+)$"#;
    let line = regex::Regex::new(line).unwrap();
    assert_eq!(metrics.body.lines().find(|it| !line.is_match(it)), None);
}
