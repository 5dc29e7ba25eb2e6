use proptest::prelude::*;

use super::*;

#[track_caller]
fn assert_reads(output: &str, expected: &str) {
    assert_eq!(read(output.as_bytes()), Tests::spelt(expected));
}

#[test]
fn go_counts_one_name_in_two_packages_twice() {
    let output = r#"
=== RUN   TestOne
no newline--- PASS: TestOne (0.00s)
    --- PASS: TestOne/sub_one (0.00s)
--- SKIP: TestSkip (0.00s)
ok  	example.com/m/a	0.004s
--- PASS: TestOne (0.00s)
--- FAIL: TestBad (0.00s)
{"Action":"output","Test":"TestJson","Output":"--- PASS: TestJson (0.00s)\n"}
{"Action":"pass","Test":"TestJson","Elapsed":0}
"#;
    assert_reads(output, "TestOne TestOne TestOne/sub_one TestSkip? TestBad! TestJson");
}

#[test]
fn cargo_names_lose_their_module_file_and_line() {
    let output = "
running 4 tests
test tests::one ... ok
test tests::two ... ignored, slow
test a::tests::three - should panic ... FAILED
test four ... a child's output
ok
test result: FAILED. 2 passed; 1 failed; 1 ignored; 0 measured; 0 filtered out; finished in 0.06s
running 2 tests
test src/lib.rs - a::add (line 4) - compile ... ok
test src/lib.rs - (line 1) ... ok
test result: ok. 2 passed; 0 failed; 0 ignored; 0 measured; 0 filtered out; finished in 0.06s
";
    assert_reads(output, "one two? three! four add·(doctest) (doctest)");
}

#[test]
fn quiet_cargo_gives_counts() {
    assert_reads("running 3 tests\n.i.\ntest result: ok. 2 passed; 0 failed; 1 ignored", "~ ~ ~?");
}

#[test]
fn a_test_program_that_exits_half_way_reports_nothing() {
    assert_reads("running 2 tests\ntest one ... ok\ntest two ... ", "");
}

#[test]
fn nextest_repeats_are_not_counted() {
    let output = "
    Starting 3 tests across 2 binaries (1 test skipped)
        SKIP [         ] (───) r tests::two
        \x1b[32;1mPASS\x1b[0m [   0.005s] (1/3) r tests::one
  TRY 1 FAIL [   0.019s] (───) r::t flaky
  TRY 2 PASS [   0.019s] r::t flaky
        FAIL [   0.064s] (3/3) r tests::three
    test tests::three ... FAILED
    test result: FAILED. 0 passed; 1 failed; 0 ignored
     Summary [   0.064s] 3 tests run: 2 passed (1 flaky), 1 failed, 1 skipped
        FAIL [   0.064s] (3/3) r tests::three
";
    assert_reads(output, "one two? flaky three!");
}

#[test]
fn pytest_names_keep_their_parameters() {
    let output = "
PASSED printed/by.py::a_test
=========================== short test summary info ============================
PASSED tests/test a.py::test_one
PASSED tests/test_a.py::TestC::test_p[a::b c]
XFAIL tests/test_a.py::test_x - not yet
FAILED tests/test_a.py::TestC::test_p[c - d] - AssertionError: assert [1] == [2]
ERROR tests/test_b.py - ImportError
==== 1 failed, 2 passed, 1 skipped, 1 xfailed, 3 warnings, 1 error in 61.01s (0:01:01) ====
";
    assert_reads(output, "test_one test_p[a::b·c] test_x? test_p[c·-·d]! ~! ~?");
    assert_reads("..\n2 passed in 0.01s\n", "~ ~");
    assert_reads("= short test summary info =\nPASSED a.py::test_a\n", "test_a");
}

#[test]
fn nodes_two_reporters_agree() {
    let tap = r"TAP version 13
ok 1 - one \# two
  ---
  error: |-
    ok 9 - quoted
  ...
ok 2 - sk # SKIP
# Subtest: suite
    ok 1 - in
    ok 2 - td # TODO
    1..2
ok 3 - suite
  ---
  type: 'suite'
  ...
not ok 4 - f
ok 5 - /a slot/test/helper.js
1..5
";
    let spec = "✔ one # two (0.666464ms)
﹣ sk (0.077285ms) # SKIP
▶ suite
  ✔ in (0.093429ms)
  ✔ td (0.11438ms) # TODO
✔ suite (0.444583ms)
✖ f (0.354198ms)
✔ test/helper.js (50.645277ms)
ℹ tests 6
✖ failing tests:
✖ f (0.354198ms)
";
    for output in [tap, spec] {
        assert_reads(output, "one·#·two sk? in td? f! ~");
    }
}

#[test]
fn tap_needs_a_plan_or_a_version() {
    assert_reads("ok 1 - the server is up\n", "");
    assert_reads("1..3\nok\nok 2 two\nnot ok 3 three # todo later\n", "~ two three?");
    assert_reads("1..1\nok 1 - a\nok  \texample.com/m\t0.1s\nokay\n", "a");
}

#[test]
fn other_runners_give_counts() {
    assert_reads(
        "Test Suites: 1 passed, 1 total\nTests:       1 skipped, 1 passed, 2 total",
        "~ ~?",
    );
    assert_reads(" Test Files  1 failed (1)\n      Tests  1 failed | 1 passed (2)", "~ ~!");
    assert_reads("  ✔ adds\n  1 passing (3ms)\n  1 pending\n", "~ ~?");
    assert_reads("Ran 3 tests in 0.001s\n\nFAILED (failures=1, skipped=1)\n", "~ ~! ~?");
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_output_is_read_the_same_with_either_line_end(pieces in prop::collection::vec(
        prop::sample::select(vec![
            "\n", "\n", " ", "test ", " ... ", "ok", "--- PASS: ", "(", ")", "[", "] ", "::", "ž",
            "test result: ", "4294967295 passed", " in 1s", "1..2", "✔ ", "▶ ", "ms) # ", " - ",
            "(line ", "PASSED ", "short test summary info", "Summary [", "#", "\\", "ℹ tests ",
        ]),
        0..60,
    )) {
        let output = pieces.concat();
        prop_assert_eq!(read(output.as_bytes()), read(output.replace('\n', "\r\n").as_bytes()));
    }
}
