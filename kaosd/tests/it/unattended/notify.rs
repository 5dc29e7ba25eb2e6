//! The `notify` command, and the recipes for it in the manual.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;

use serde_json::Value;

use super::{assert_holds, notified, project};
use crate::support::needs;
use crate::support::project::{Project, eventually};

const HOSTILE: &str = "-u $(touch owned) `touch owned`; <b>";

fn asking() -> Project {
    project().task("T01", "", &format!("kaosctl ask -- '{HOSTILE}'"))
}

/// The manual's settings that hold `word`.
fn recipe(word: &str) -> &'static str {
    let blocks = include_str!("../../../../docs/unattended.md").split("```");
    let mut settings = blocks.filter_map(|block| block.strip_prefix("toml\nnotify"));
    let rest = settings.find(|block| block.contains(word)).unwrap();
    format!("notify{rest}").leak()
}

#[test]
fn each_event_that_needs_a_person_arrives_once_with_its_command() {
    let project = asking()
        .settings("attempts = 2")
        .task("T02", "**Review:** yes", "touch b")
        .task("T03", "", "exit 1")
        .task("T04", "", "touch d");
    project.once().exits(1);
    for (kind, id, next) in [
        ("question", "T01", "kaosctl answer T01 TEXT"),
        ("review", "T02", "kaosctl approve T02"),
        ("failed", "T03", "kaosctl retry T03"),
    ] {
        let [event] = &notified(&project, kind)[..] else { panic!("not one {kind}") };
        assert_eq!([&event["task"], &event["next"]], [id, next]);
    }
    assert_holds(&notified(&project, "finished")[0].to_string(), &["1 of 4 done, 3 need you"]);
    assert_eq!(project.marks("notified").len(), 4);
    assert!(!project.has("owned"));
}

#[test]
fn a_command_that_hangs_holds_up_no_work_is_ended_and_shows_in_status() {
    let project = asking().task("T02", "", "await hanging; touch b");
    let hang = format!(". '{}'; mark hanging; await never", project.mark_path("helpers").display());
    project.set(&format!("notify = ['sh', '-c', {}]", Value::from(hang)));
    let _daemon = project.start(&[]);
    project.await_state("T02", "done");
    eventually("the next event", || (project.marks("hanging").len() == 2).then_some(()));
    let warns = || project.ctl(&["status"]).stdout.contains("notify command failed");
    eventually("a warning", || warns().then_some(()));
    project.mark("never");
    project.ctl(&["answer", "T01", "Ask again."]).exits(0);
    eventually("no warning", || (!warns()).then_some(()));
}

#[test]
fn the_desktop_recipe_shows_a_question_as_text() {
    let Some(_) = needs::program("jq") else { return };
    let mut project = asking().settings(recipe("notify-send"));
    let marks = project.mark_path("").display().to_string();
    project.sh(&format!(
        r#"cd '{marks}'; printf '#!/bin/sh\nprintf "[%%s]" "$@" >> {marks}/shown' > notify-send; chmod +x notify-send"#
    ));
    project.env.insert("PATH".into(), format!("{marks}:{}", project.env["PATH"]));
    project.once().exits(1);
    let shown = project.marks("shown").join("\n");
    assert_holds(&shown, &["[--][KAOS][T01", "$(touch owned)", "&lt;b&gt;", "kaosctl answer"]);
    assert!(!project.has("owned"));
}

#[test]
fn the_webhook_recipe_posts_the_event() {
    let Some(_) = needs::program("curl") else { return };
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let mut project = asking().settings(recipe("curl"));
    project.env.insert("WEBHOOK_URL".into(), format!("http://{}", listener.local_addr().unwrap()));
    let _daemon = project.start(&[]);

    listener.set_nonblocking(true).unwrap();
    let mut request = BufReader::new(eventually("the request", || listener.accept().ok()).0);
    let head: Vec<_> =
        (&mut request).lines().map(Result::unwrap).take_while(|l| !l.is_empty()).collect();
    let length = head.iter().find_map(|line| line.strip_prefix("Content-Length: ")).unwrap();
    let event: Value =
        serde_json::from_reader((&mut request).take(length.parse().unwrap())).unwrap();
    request.get_mut().write_all(b"HTTP/1.1 204 No Content\r\n\r\n").unwrap();
    drop(listener);
    assert_holds(event["message"].as_str().unwrap(), &[HOSTILE]);
}
