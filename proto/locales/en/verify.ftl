verify-setup = set-up
verify-accept = Accept { $command }
verify-cancelled = the checks were cancelled
verify-and-more = { $names } and { $count } more
verify-unnamed-tests = { $count ->
    [one] one test that the runner does not name
   *[other] { $count } tests that the runner does not name
}

verify-failed = { $check } failed: { $ending }
verify-markers = conflict markers are left in { $files }
verify-rewritten = set-up or a check changed the tracked { $files }, so what passed is not what is committed; commit that change, or make the command leave tracked files alone
verify-writable = if the sandbox refused a write that is needed, add this to kaos.toml: `{ $line }`
verify-missing-tool = the program { $tool } is missing on this machine; install it, or put it on kaosd's PATH
verify-port-taken = a port that it needs is taken; free it, or have the check use $PORT
verify-no-network = a host that it needs cannot be reached
verify-disk-full = the disk is full
verify-refused-write = the sandbox refuses a write
verify-lost = it did not run to its end, through no fault of the work

verify-vanished = tests of the base are now missing, skipped or failing: { $tests }
verify-old-tests-fail = the old tests no longer hold: with the base's version of { $files }, this does not pass: { $what }
verify-failure-hidden = a check exits with 0 although these tests fail in it: { $tests }
verify-accept-hollow = the Accept command passes without running a test: those that it asks for are missing or skipped
verify-the-check = the check { $check }
verify-leak = the value of a key from pass_env is written in { $files }
verify-protected = a protected path changed, which needs a person's approval: { $files }
verify-none-vanished = No test vanished
verify-renamed = Renamed tests pass in their old form too: { $tests }
verify-old-tests-hold = The old tests still hold, with the base's version of { $files }
verify-moved = The old tests moved unchanged from { $files }
verify-allowed = The task's "May change" allows the change to { $files }
verify-waived = A person's approval stood in for the guards

verify-tests = { $passed }/{ $total } tests
verify-skipped = { $count } skipped
verify-tests-compared = Passing tests: { $before } before, { $after } after
verify-accept-proved = Acceptance: failed before, passes now
verify-accept-proved-nothing = Acceptance: passed before too, so it proved nothing
verify-regressions-only = Checked for regressions only: no new test and no Accept command shows that the task was done
verify-unchecked = Unchecked: no check is configured or detected, or none found a test
verify-commit = Checked commit { $commit }
verify-on-base = Checked commit { $commit } on base { $base }
