//! Tests that need more than Rust and git say that they were skipped where it is missing.
//! CI sets `KAOS_TEST_ALL=1`, which makes that a failure.

use std::io::Write;
use std::path::{Path, PathBuf};

/// Whether the test can go on; `what` names the thing that it needs.
pub fn available(what: &str, present: bool) -> bool {
    if !present {
        assert!(std::env::var_os("KAOS_TEST_ALL").is_none(), "this test needs {what}");
        announce_skip(what);
    }
    present
}

/// For what even CI may lack.
pub fn announce_skip(what: &str) {
    let test = std::thread::current().name().unwrap_or_default().to_owned();
    // Not eprintln, which the harness hides for a test that passes.
    writeln!(std::io::stderr(), "skipped: {test} needs {what}").unwrap();
}

pub fn program(name: &str) -> Option<PathBuf> {
    let found = which::which(name).ok();
    available(name, found.is_some());
    found
}

/// A file of the test data that is kept beside the repository, or in `KAOS_TEST_SHARED`.
pub fn shared(name: &str) -> Option<PathBuf> {
    let beside = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared");
    let path = std::env::var_os("KAOS_TEST_SHARED").map_or(beside, PathBuf::from).join(name);
    path.canonicalize().inspect_err(|_| announce_skip(&format!("../shared/{name}"))).ok()
}
