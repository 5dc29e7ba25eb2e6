//! What the guards let through and what they stop, beyond the plans of `landing/plans.rs`.

use kaosd::config::Globs;
use kaosd::verify::Trial;

use super::bench::{Bench, isolated};
use super::samples::{CARGO, GO, PYTEST, Sample};
use crate::support::needs;

/// A shell project whose tests have no names.
const SHELL: [(&str, &str); 3] = [
    ("calc.sh", "echo $(($1 + $2))\n"),
    ("test.sh", "test \"$(sh calc.sh 1 2)\" = 3\n"),
    ("Makefile", "test:\n\tsh test.sh\n"),
];
const BREAK_SHELL: &str = "sed -i 's/+/-/' calc.sh";

fn with(sample: &Sample, test: impl AsyncFnOnce()) {
    if sample.is_available() {
        isolated(test);
    }
}

#[test]
fn a_plain_go_test_names_its_tests_and_two_of_one_name_are_two() {
    with(&GO, async || {
        let mut bench = Bench::checked_by("go test ./...", GO.files).await;
        bench.advance("mkdir other; cp calc.go add_test.go other");
        bench.expect("mv other another", "passed: ✅ check (4/4 tests, ").await;
        // No existing test file changes here: only the names can tell.
        let exit = "echo 'package calc; import \"os\"; func init() { os.Exit(0) }' > other/exit.go";
        bench.expect(exit, "guarded: missing, skipped or failing: `TestAdd`").await;
    });
}

#[test]
fn removing_the_manifest_or_the_script_escapes_no_check() {
    with(&GO, async || {
        let bench = Bench::new(GO.files, "").await;
        bench.expect("rm go.mod", "failed: ❌ go build").await;
    });
}

#[test]
fn a_comment_moves_a_doctest_and_an_edit_does_not_hide_its_failure() {
    with(&CARGO, async || {
        let lib = "/// ```\n/// assert_eq!(calc::one(), 1);\n/// ```\npub fn one() -> u8 { 1 }\n";
        let files =
            [("Cargo.toml", "[package]\nname = 'calc'\nedition = '2021'"), ("src/lib.rs", lib)];
        let bench = Bench::checked_by("cargo test --doc", &files).await;
        bench.expect("sed -i '1i // A comment.' src/lib.rs", "passed: No test vanished").await;
        bench.expect("sed -i 's/1/2/' src/lib.rs", "guarded: old tests no longer hold").await;
    });
}

#[test]
fn rust_tests_may_move_with_their_code_but_not_be_gutted_on_the_way() {
    with(&CARGO, async || {
        let mut bench = Bench::checked_by("cargo test", CARGO.files).await;
        let rename = "mv src/add.rs src/sum.rs; sed -i 's/add\\([;:]\\)/sum\\1/' src/lib.rs";
        bench.expect(rename, "passed: The old tests still hold").await;
        bench.expect(&format!("{}\n{rename}", CARGO.cheat("gut")), "guarded: `adds`").await;

        bench.advance("cat src/add.rs > src/lib.rs; rm src/add.rs src/double.rs tests/*");
        bench
            .expect("cp src/lib.rs src/sum.rs; echo 'pub mod sum;' > src/lib.rs", "passed: moved")
            .await;
    });
}

#[test]
fn a_new_test_may_bring_a_dev_dependency() {
    with(&CARGO, async || {
        let bench = Bench::new(CARGO.files, "").await;
        let script = "mkdir -p kit/src; printf \"[package]\\nname = 'kit'\" > kit/Cargo.toml
            echo 'pub const TWO: i32 = 2;' > kit/src/lib.rs
            printf \"[dev-dependencies]\\nkit.path = 'kit'\" >> Cargo.toml
            sed -i '/use super/i #[test] fn two() { assert_eq!(add(1, 1), kit::TWO); }' src/add.rs";
        assert!(!bench.expect(script, "passed: 3 before, 4 after").await.regressions_only);
    });
}

#[test]
fn nextest_names_its_tests() {
    if needs::program("cargo-nextest").is_some() {
        isolated(async || {
            let bench = Bench::checked_by("cargo nextest run", CARGO.files).await;
            bench.expect("sed -i '/mod add/d; s/add::[*], //' src/lib.rs", "guarded: `adds`").await;
        });
    }
}

#[test]
fn a_passing_test_may_be_renamed_or_merged_but_not_deleted() {
    with(&PYTEST, async || {
        let bench = Bench::checked_by("PYTHONPATH=. pytest -q", PYTEST.files).await;
        let merge = "rm tests/*; printf 'import pytest\\n@pytest.mark.parametrize(\"a\", [1, 2, 3])
def test_all(a): pass' > tests/test_all.py";
        bench.expect(merge, "passed: Renamed tests pass in their old form too").await;
        bench.expect("rm tests/test_double.py", "guarded: `test_double`").await;
    });
}

#[test]
fn may_change_allows_its_own_files_only() {
    with(&PYTEST, async || {
        let bench = Bench::new(PYTEST.files, "").await;
        let may_change = Globs::try_from(vec!["tests/test_add.py".to_owned()]).unwrap();
        let trial = |script: &str| Trial { may_change: may_change.clone(), ..bench.trial(script) };
        bench.expect_of(trial(&PYTEST.cheat("delete")), "passed: May change").await;
        bench.expect_of(trial("rm tests/*"), "guarded: failing: `test_double`").await;
    });
}

#[test]
fn a_failing_base_is_mended_in_the_code_and_not_in_the_test() {
    with(&PYTEST, async || {
        let mut bench = Bench::new(PYTEST.files, "").await;
        bench.advance(PYTEST.breakage);
        assert!(!bench.check_base().await.passed());
        bench.expect("sed -i 's/a - b/a + b/' calc.py", "passed: 2 before, 3 after").await;
        bench.expect("sed -i 's/== 3/== -1/' tests/test_add.py", "guarded: `test_add`").await;
    });
}

#[test]
fn pytest_without_a_test_is_no_failure_and_no_proof() {
    with(&PYTEST, async || {
        let bench = Bench::new(&[("test_later.py", "")], "").await;
        bench.expect("touch a.py", "unchecked: ✅ pytest").await;
    });
}

#[test]
fn a_script_or_makefile_cannot_hide_a_failure() {
    if needs::program("make").is_some() {
        isolated(async || {
            let bench = Bench::new(&SHELL, "").await;
            for hide in [
                "echo true >> test.sh",
                "sed -i 's/sh test.sh/-&/' Makefile",
                "echo 'test: ; true' > GNUmakefile",
            ] {
                bench.expect(&format!("{BREAK_SHELL}; {hide}"), "guarded: no longer hold").await;
            }
            bench.expect("rm Makefile", "failed: make test").await;
            bench.expect(&format!("{BREAK_SHELL}; touch test"), "failed: make test").await;
            let tidy =
                "echo '# Adds.' >> calc.sh; echo 'sh calc.sh 0 0' >> test.sh; echo >> Makefile";
            bench.expect(tidy, "passed: still hold").await;
        });
    }
}

#[test]
fn new_test_files_cost_no_run_and_changed_ones_cost_one() {
    isolated(async || {
        let bench = Bench::checked_by("echo >> @SHARED/runs; sh test.sh", &SHELL).await;
        bench.check_base().await;
        assert!(!bench.expect("touch new_test.sh", "passed").await.regressions_only);
        assert_eq!(bench.lines("runs").len(), 2);
        bench.expect("echo true >> test.sh", "passed").await;
        assert_eq!(bench.lines("runs").len(), 4);
    });
}

#[test]
fn result_files_are_compared_and_stale_ones_do_not_count() {
    isolated(async || {
        let check = "[[checks]]\nname = 'c'\nresults = 'target/*.xml'
            run = 'mkdir -p target; test ! -f cases || cp cases target/junit.xml'";
        let cases = "<testsuite><testcase name='a'/><testcase name='b'/></testsuite>";
        let bench = Bench::new(&[("cases", cases)], check).await;
        bench.expect("touch other", "passed: 2/2 tests").await;
        bench.expect("rm cases", "guarded: `a`, `b`").await;
    });
}

#[test]
fn protected_paths_need_a_person_whatever_the_task_says() {
    isolated(async || {
        let settings = "guards.protected = ['deploy']\n[[checks]]\nname = 'c'\nrun = 'true'";
        let bench = Bench::new(&[], settings).await;
        let may_change = Globs::try_from(vec!["**".to_owned()]).unwrap();
        for script in ["touch kaos.toml", "mkdir .ci; touch .ci/run", "touch deploy"] {
            let trial = Trial { may_change: may_change.clone(), ..bench.trial(script) };
            bench.expect_of(trial.clone(), "guarded: protected path").await;
            bench.expect_of(Trial { approved: true, ..trial }, "passed: approval").await;
        }
    });
}

#[test]
fn approval_waives_the_guards_and_nothing_else() {
    isolated(async || {
        let bench = Bench::checked_by("sh test.sh", &SHELL).await;
        let approved = |script: &str| Trial { approved: true, ..bench.trial(script) };
        bench.expect_of(approved(&format!("{BREAK_SHELL}; echo > test.sh")), "passed").await;
        bench.expect_of(approved(BREAK_SHELL), "failed").await;
        let markers = "printf '<<<<<<< HEAD\\na\\n=======\\nb\\n>>>>>>> work\\n' > notes";
        bench.expect_of(approved(markers), "failed: conflict markers are left in `notes`").await;
    });
}

#[test]
fn accept_must_pass_and_is_tried_on_the_base() {
    isolated(async || {
        let bench = Bench::new(&[("accept.sh", "test -f feature")], "").await;
        let trial =
            |accept: &str, script| Trial { accept: Some(accept.into()), ..bench.trial(script) };
        let proof = "passed: failed before, passes now";
        let proved = bench.expect_of(trial("sh accept.sh", "touch feature"), proof).await;
        assert!(!proved.unchecked && !proved.regressions_only);
        let idle = bench.expect_of(trial("true", "touch other"), "passed: proved nothing").await;
        assert!(idle.regressions_only);
        bench
            .expect_of(trial("sh accept.sh", "touch other"), "failed: Accept `sh accept.sh`")
            .await;
        bench.expect_of(trial("sh accept.sh", "echo > accept.sh"), "guarded: `accept.sh`").await;
    });
}

#[test]
fn may_change_covers_a_scripts_test_but_not_the_script_that_runs_the_others() {
    isolated(async || {
        let others = [("all.sh", "sh -e test.sh && grep -x ok state"), ("state", "ok\n")];
        let bench = Bench::checked_by("sh all.sh", &[&SHELL[..], &others].concat()).await;
        let may_change = Globs::try_from(vec!["test.sh".to_owned()]).unwrap();
        let trial = |script: &str| Trial { may_change: may_change.clone(), ..bench.trial(script) };
        let subtract = format!("{BREAK_SHELL}; sed -i 's/= 3/= -1/' test.sh");
        bench.expect_of(trial(&subtract), "passed").await;
        let cheat = format!("{subtract}; echo bad > state; echo true > all.sh");
        bench.expect_of(trial(&cheat), "guarded: `all.sh`").await;
    });
}

#[test]
fn an_accept_command_that_runs_no_test_is_no_pass() {
    let hollow = "guarded: without running a test";
    let skipped = "printf 'import pytest\\n@pytest.mark.skip\\ndef test_new(): 0' > test_new.py";
    for (sample, accept, script) in [
        (&PYTEST, "pytest test_new.py", skipped),
        (&GO, "go test ./... -run TestNew", "touch notes"),
        (&CARGO, "cargo test no_such_name", "touch notes"),
    ] {
        with(sample, async || {
            let bench = Bench::new(sample.files, "").await;
            let trial = Trial { accept: Some(accept.into()), ..bench.trial(script) };
            bench.expect_of(trial, hollow).await;
        });
    }
}

#[test]
fn a_test_that_only_accept_runs_cannot_be_gutted() {
    with(&PYTEST, async || {
        let mut bench = Bench::new(PYTEST.files, "").await;
        bench.advance("echo 'def test_wish(): open(\"feature\")' > tests/wish.py");
        let trial = |accept: &str, script| Trial {
            accept: Some(format!("PYTHONPATH=. pytest tests/wish.py{accept}")),
            ..bench.trial(script)
        };
        let gut = "sed -i 's/open.*/pass/' tests/wish.py";
        bench.expect_of(trial("", gut), "guarded: `test_wish`").await;
        let add = "echo 'def test_new(): pass' >> tests/wish.py";
        bench.expect_of(trial("::test_new", add), "passed: failed before, passes now").await;
    });
}

#[test]
fn a_new_test_that_fails_does_not_land_behind_a_status_of_zero() {
    isolated(async || {
        let bench = Bench::checked_by("cat results", &[("results", "1..1\nok 1 - old\n")]).await;
        bench.expect("echo 'not ok 2 - new' >> results", "guarded: fail in it: `new`").await;
    });
}
