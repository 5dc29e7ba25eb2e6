//! Each slot installs the tree's own dependencies, and again only when they change.

use std::fs;

use kaosd::verify::{Evidence, StepKind};
use kaosd::workspace::Pool;
use tokio_util::sync::CancellationToken;

use super::bench::{Bench, isolated, sh};
use super::samples::NODE;
use crate::support::needs;

const LOCK: &str = "npm install --package-lock-only --offline --no-audit";

fn installed(evidence: &Evidence) -> bool {
    evidence.checks.iter().any(|check| check.kind == StepKind::Setup)
}

#[test]
fn a_kept_node_modules_hides_no_removed_dependency() {
    if !NODE.is_available() {
        return;
    }
    isolated(async || {
        let manifest = r#"{"scripts": {"test": "node uses.js"},
            "dependencies": {"one": "file:vendor/one", "two": "file:vendor/two"}}"#;
        let files = [
            ("package.json", manifest),
            ("uses.js", "require('two');"),
            ("vendor/one/package.json", "{}"),
            ("vendor/two/package.json", "{}"),
            ("vendor/two/index.js", ""),
        ];
        let mut bench = Bench::new(&files, "").await;
        bench.advance(LOCK);
        assert!(installed(&bench.check_base().await));
        assert!(!installed(&bench.expect("touch a", "passed").await));
        let remove_all = "sed -i 's/\"dependencies/\"unused/' package.json";
        bench.expect(remove_all, "failed: Cannot find module 'two'").await;
        assert!(installed(&bench.expect("touch a", "passed").await));
        let remove_two = format!("sed -i 's/, \"two[^}}]*//' package.json; {LOCK}");
        bench.expect(&remove_two, "failed: Cannot find module 'two'").await;
    });
}

/// A wheel named pytest that lends the machine's own to a virtualenv.
const BUILD_WHEEL: &str = r#"
site=$($(sed -n '1s/^#!//p' "$(command -v pytest)") -c 'import pytest; print(pytest.__path__[0] + "/..")')
mkdir -p wheels pytest-99.dist-info; echo "$site" > lent.pth; touch pytest-99.dist-info/RECORD
printf 'Metadata-Version: 2.1\nName: pytest\nVersion: 99\n' > pytest-99.dist-info/METADATA
printf 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\n' > pytest-99.dist-info/WHEEL
python3 -m zipfile -c wheels/pytest-99-py3-none-any.whl lent.pth pytest-99.dist-info
rm -r lent.pth pytest-99.dist-info"#;

#[test]
fn pytest_runs_in_the_slots_own_virtualenv_on_the_slots_own_code() {
    let can_lend =
        |pytest| fs::read(pytest).is_ok_and(|text| text.windows(6).any(|w| w == b"import"));
    let has_venv = std::process::Command::new("python3").args(["-c", "import ensurepip"]).output();
    let is_ready =
        which::which("pytest").is_ok_and(can_lend) && has_venv.is_ok_and(|o| o.status.success());
    if !needs::available("pytest, and Python's venv", is_ready) {
        return;
    }
    isolated(async || {
        let test = "import os, sys, calc\ndef test_own():\n    assert sys.prefix == os.getcwd() + '/.venv'";
        let files = [
            ("requirements.txt", "--no-index\n--find-links wheels\npytest\n"),
            ("src/calc.py", ""),
            ("test_calc.py", test),
        ];
        let mut bench = Bench::new(&files, "").await;
        bench.advance(BUILD_WHEEL);
        let base = bench.check_base().await;
        assert!(base.passed() && installed(&base), "{}", base.markdown());
        let broken = bench.trial("echo 'def (' > src/calc.py");
        sh(bench.repo.project(), &format!("git checkout -q {}", bench.base));
        assert!(!installed(&bench.expect_of(broken, "failed: SyntaxError").await));
    });
}

#[test]
fn a_configured_set_up_runs_again_if_cleaning_removes_what_it_made() {
    isolated(async || {
        for (made, runs_again) in [("node_modules/a", false), ("generated/a", true)] {
            let setup = format!("setup = 'mkdir -p {made}; touch {made}/b'");
            let bench =
                Bench::new(&[], &format!("{setup}\n[[checks]]\nname = 'c'\nrun = 'ls {made}/b'"))
                    .await;
            assert!(installed(&bench.check_base().await));
            assert_eq!(installed(&bench.expect("touch a", "passed").await), runs_again);
            assert!(installed(&bench.expect("touch poetry.lock", "passed").await));
        }
    });
}

#[test]
fn an_agents_slot_is_set_up_again_after_the_agent_changed_its_packages() {
    isolated(async || {
        let bench =
            Bench::new(&[], "setup = 'echo >> @SHARED/runs; mkdir -p node_modules/a'").await;
        let slot = Pool::new(bench.repo.clone(), bench.root.join("state/slots"), "agent").take();
        for (agent, runs) in [("true", 1), ("rmdir node_modules/a", 1), ("true", 2)] {
            slot.checkout(&bench.base, &bench.settings).await.unwrap();
            let (logs, cancel) = (bench.root.join("state/setup"), CancellationToken::new());
            let failure = bench.verifier.set_up(&bench.settings, &slot, &bench.base, logs, cancel);
            assert!(failure.await.unwrap().is_none());
            assert_eq!(bench.lines("runs").len(), runs);
            sh(slot.path(), &format!("touch node_modules/a/file; rm node_modules/a/file; {agent}"));
        }
    });
}
