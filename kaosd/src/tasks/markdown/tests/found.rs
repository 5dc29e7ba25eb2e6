//! Inputs on which fuzzing broke a law, cut down.

use proto::TaskState::*;

use super::laws::{edit_is_harmless, reading_is_safe, timed};

#[test]
fn what_fuzzing_found_stays_mended() {
    for (path, text, edit) in [
        ("T01.md", "**Depends on:** # **Depends on:** \n\n", timed(Backlog)),
        ("T01.md", "KAOS: done\nx", timed(Done)),
    ] {
        reading_is_safe(path, text);
        assert!(edit_is_harmless(path, text, 0, &edit).is_some(), "{text}");
    }
}
