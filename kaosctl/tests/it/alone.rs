use std::fs;
use std::process::Command;

use serde_json::Value;

use crate::{Place, text};

#[test]
fn without_a_daemon_it_says_how_to_start_one() {
    let place = Place::new();
    let output = place.run(&["status", "--json"]);
    assert_eq!(output.status.code(), Some(3));
    assert!(text(&output.stderr).contains("start one: kaosd -C /"), "{output:?}");
    let error: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(error["error"]["kind"], "unavailable");
}

#[test]
fn the_locale_or_the_settings_choose_serbian() {
    let place = Place::new();
    let by_locale = place.command(&["next"]).env("LANG", "sr_RS.UTF-8").output().unwrap();
    assert!(text(&by_locale.stderr).starts_with("greška: demon nije pokrenut"));
    fs::write(place.0.path().join("kaos.toml"), "language = 'sr'").unwrap();
    assert_eq!(place.run(&["next"]).stderr, by_locale.stderr);
}

#[test]
fn inside_a_run_it_writes_to_the_mailbox_and_nothing_else() {
    let place = Place::new();
    let mailbox = place.0.path().join("mailbox");
    let inside = |args| place.command(args).env("KAOS_MAILBOX", &mailbox).output().unwrap();
    let proposed = inside(&["add", "Tidy up", "--body", "- the parser", "--depends-on", "T01,T02"]);
    insta::assert_snapshot!(text(&proposed.stdout), @"Proposed as new-1. It goes to the backlog when this run ends.");
    let asked = inside(&["ask", "--blocked", "No", "key"]);
    insta::assert_snapshot!(text(&asked.stdout), @"Noted. End your turn now; a person will reply.");

    let task = proto::NewTask {
        title: "Tidy up".into(),
        body: "- the parser".into(),
        depends_on: vec!["T01".into(), "T02".into()],
        ..Default::default()
    };
    let expected =
        [proto::mailbox::Letter::Proposal(task), proto::mailbox::Letter::Blocked("No key".into())];
    assert_eq!(proto::mailbox::parse(&fs::read(&mailbox).unwrap()), expected);
    assert_eq!(inside(&["approve", "T01"]).status.code(), Some(5));
    assert_eq!(place.run(&["ask", "Anyone?"]).status.code(), Some(5));
}

#[test]
fn a_broken_pipe_is_quiet() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let place = Place::new();
    // Another test's child may hold the reader for an instant, between its fork and its exec.
    let run = || place.command(&["socket"]).stdout(writer.try_clone().unwrap()).output().unwrap();
    let output = std::iter::repeat_with(run).take(100).find(|output| !output.status.success());
    let output = output.unwrap();
    assert_eq!((output.status.code(), text(&output.stderr)), (Some(141), String::new()));
}

#[test]
fn every_command_has_a_man_page_and_every_shell_a_script() {
    let place = Place::new();
    place.stdout(&["man", "pages"]);
    for command in place.commands() {
        assert!(place.0.path().join(format!("pages/kaosctl-{command}.1")).exists(), "{command}");
    }
    for shell in ["bash", "zsh", "fish"] {
        assert!(place.stdout(&["completions", shell]).contains("KAOSCTL_COMPLETE"), "{shell}");
    }
}

#[test]
fn init_says_where_kaosd_should_be() {
    let place = Place::new();
    // Made by another process, so that no child of this one holds it open for writing.
    let mut copy = Command::new("cp");
    assert!(
        copy.arg(env!("CARGO_BIN_EXE_kaosctl")).arg(place.0.path()).status().unwrap().success()
    );
    let mut lone = Command::new(place.0.path().join("kaosctl"));
    lone.arg("init").current_dir(&place.0).env_clear().env("KAOS_STATE_DIR", "state");
    let output = lone.output().unwrap();
    assert_eq!(output.status.code(), Some(6));
    assert!(text(&output.stderr).contains("there is no kaosd at /"), "{output:?}");
}
