//! A failure is excused only for a cause that KAOS has confirmed.

use std::fs;

use kaosd::verify::{Trial, Verdict};

use super::bench::{Bench, isolated};
use crate::support::needs;

#[test]
fn a_program_that_the_machine_lacks_is_an_outside_failure() {
    isolated(async || {
        let direct = Bench::checked_by("no-such-linter .", &[]).await;
        let in_script = Bench::checked_by("sh check.sh", &[("check.sh", "no-such-linter")]).await;
        let mut signatures = Vec::new();
        for bench in [direct, in_script] {
            let Verdict::Outside(failure) = bench.judge(bench.trial("touch a")).await else {
                panic!("the agent was blamed");
            };
            assert!(failure.reason.contains("`no-such-linter` is missing"), "{}", failure.reason);
            signatures.push(failure.signature);
        }
        assert_eq!(signatures[0], signatures[1]);
    });
}

#[test]
fn printing_the_words_excuses_nothing() {
    isolated(async || {
        let bench = Bench::checked_by("cd . && sh code.sh build", &[("code.sh", "")]).await;
        for words in [
            "sh: 1: build: not found",
            "sh: 1: cd: not found",
            "sh: 1: sh: not found",
            "bind: address already in use",
            "No space left on device",
            "Could not resolve host: example.com",
        ] {
            bench.expect(&format!("echo \"echo '{words}'; exit 127\" > code.sh"), "failed").await;
        }
    });
}

#[test]
fn a_program_that_the_task_should_have_written_is_not_the_machines() {
    isolated(async || {
        let bench = Bench::new(&[], "").await;
        let trial =
            Trial { accept: Some("PATH=$PWD:$PATH greet".into()), ..bench.trial("touch a") };
        bench.expect_of(trial, "failed: greet").await;
    });
}

#[test]
fn a_taken_port_is_an_outside_failure() {
    if needs::program("node").is_some() {
        isolated(async || {
            let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
            let port = server.local_addr().unwrap().port();
            let listen =
                format!("require('net').createServer().listen({port}, '127.0.0.1').unref()");
            let bench = Bench::checked_by("node serve.js", &[("serve.js", &listen)]).await;
            bench.expect("touch a", "outside: port").await;
            drop(server);
            bench.expect("touch a", "passed").await;
        });
    }
}

#[test]
fn set_up_without_a_network_is_an_outside_failure_also_where_only_the_base_needs_it() {
    isolated(async || {
        let install = "test -f vendored || test -f @SHARED/online || { echo ENOTFOUND; exit 1; }";
        let settings = format!("setup = '{install}'\n[[checks]]\nname = 'c'\nrun = 'true'");
        let bench = Bench::new(&[], &settings).await;
        bench.expect("touch a", "outside: cannot be reached").await;
        bench.expect("touch vendored package.json", "outside: cannot be reached").await;
        fs::write(bench.shared.join("online"), "").unwrap();
        bench.expect("touch a", "passed").await;
    });
}

#[test]
fn a_check_that_runs_out_of_time_is_the_agents() {
    isolated(async || {
        let bench =
            Bench::new(&[], "timeout = '0.2s'\n[[checks]]\nname = 'c'\nrun = 'sleep 60'").await;
        bench.expect("touch a", "both fail: ❌ c").await;
    });
}

#[test]
fn a_failure_says_whether_the_base_fails_too() {
    isolated(async || {
        let bench = Bench::checked_by("test ! -f bad", &[("bad", "")]).await;
        bench.expect("touch a", "both fail").await;
        bench.expect("rm bad", "passed").await;
    });
}

#[test]
fn a_base_that_failed_once_is_not_taken_for_broken_or_for_one_without_tests() {
    isolated(async || {
        let check = "test -f @SHARED/up && cat results";
        let bench = Bench::checked_by(check, &[("results", "1..2\nok 1 - a\nok 2 - b\n")]).await;
        assert!(!bench.check_base().await.passed());
        fs::write(bench.shared.join("up"), "").unwrap();
        bench.expect("rm results", "failed").await;
        bench.expect("printf '1..1\\nok 1 - a\\n' > results", "guarded: `b`").await;
    });
}

#[test]
fn a_python_without_pytest_is_not_the_agents_failure_in_accept_either() {
    if needs::program("python3").is_some() {
        isolated(async || {
            let bench = Bench::checked_by("true", &[]).await;
            let trial = |module: &str| Trial {
                accept: Some(format!("python3 -I -S -m {module}")),
                ..bench.trial("touch notes")
            };
            bench.expect_of(trial("pytest"), "outside: `pytest` is missing").await;
            bench.expect_of(trial("yet_to_be_written"), "failed: Accept").await;
        });
    }
}
