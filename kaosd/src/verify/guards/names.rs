//! No test vanishes: the tests of one run, held against those of the base.

use std::collections::HashMap;

use proto::t;

use crate::text::listed;
use crate::verify::results::Tests;

/// Tests that should pass and do not: how many, of each name.
#[derive(Debug, Default, PartialEq)]
pub struct Lost(Vec<(String, u32)>);

impl Lost {
    /// The cases of a parameterised test may be named after data that changes from run to run, so
    /// a new case stands in for a missing one of the same test.
    pub fn between(base: &Tests, now: &Tests) -> Self {
        let mut new_cases = HashMap::<_, u32>::new();
        for (name, count) in gained(base, now) {
            if let Some(test) = test_of_case(name) {
                let cases = new_cases.entry(test).or_default();
                *cases = cases.saturating_add(count);
            }
        }
        let lost = base.iter().filter_map(|(name, before)| {
            let after = now.get(name);
            // A failure without a name may be a file that did not load, and no test at all.
            let mended =
                if name.is_empty() { 0 } else { before.failed.saturating_sub(after.failed) };
            let mut missing = before.passed.saturating_add(mended).saturating_sub(after.passed);
            let is_absent = after.skipped <= before.skipped && after.failed <= before.failed;
            if let Some(spare) = test_of_case(name).and_then(|test| new_cases.get_mut(test)) {
                let replaced = if is_absent { missing.min(*spare) } else { 0 };
                (*spare, missing) = (*spare - replaced, missing - replaced);
            }
            (missing > 0).then(|| (name.to_owned(), missing))
        });
        Self(lost.collect())
    }

    /// Tests that fail now, and that the base neither passed nor failed. One that passed when its
    /// runner tried it again is not among them.
    pub fn new_and_failing(base: &Tests, now: &Tests) -> Self {
        let failing = now.iter().filter_map(|(name, after)| {
            let before = base.get(name);
            let more = after.failed.saturating_sub(before.failed);
            let is_new = match name {
                "" => after.passed >= before.passed,
                _ => after.passed == 0 && before.passed == 0,
            };
            (more > 0 && is_new).then(|| (name.to_owned(), more))
        });
        Self(failing.collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn except(mut self, may_go: impl Fn(&str) -> bool) -> Self {
        self.0.retain(|(name, _)| !may_go(name));
        self
    }

    /// Whether a new test has come for each that went, and none was switched off.
    pub fn could_be_renamed(&self, base: &Tests, now: &Tests) -> bool {
        let (before, after) = (base.count().unwrap_or_default(), now.count().unwrap_or_default());
        let went: u64 = self.0.iter().map(|(_, count)| u64::from(*count)).sum();
        let came: u64 = gained(base, now).map(|(_, count)| u64::from(count)).sum();
        came >= went && after.skipped <= before.skipped && after.failed <= before.failed
    }

    pub fn describe(&self) -> String {
        let named: Vec<_> = self.0.iter().map(|(name, _)| name).filter(|n| !n.is_empty()).collect();
        let unnamed = self.0.iter().find(|(name, _)| name.is_empty());
        let unnamed = unnamed.map(|(_, count)| t!("verify-unnamed-tests", count = *count));
        let parts = (!named.is_empty()).then(|| listed(&named)).into_iter().chain(unnamed);
        parts.collect::<Vec<_>>().join(", ")
    }
}

fn gained<'a>(base: &'a Tests, now: &'a Tests) -> impl Iterator<Item = (&'a str, u32)> {
    now.iter().map(|(name, count)| (name, count.passed.saturating_sub(base.get(name).passed)))
}

/// `TestAdd` for Go's `TestAdd/small`, and `test_add` for pytest's `test_add[1-2]`.
pub fn test_of_case(name: &str) -> Option<&str> {
    name.split_once(['/', '[']).map(|(test, _)| test).filter(|test| !test.contains(' '))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lost(base: &str, now: &str) -> String {
        Lost::between(&Tests::spelt(base), &Tests::spelt(now)).describe()
    }

    fn renamed(base: &str, now: &str) -> bool {
        let (base, now) = (Tests::spelt(base), Tests::spelt(now));
        Lost::between(&base, &now).could_be_renamed(&base, &now)
    }

    #[test]
    fn a_test_that_is_missing_skipped_or_failing_is_lost() {
        assert_eq!(lost("a b c d e?", "a c? d! f"), "`b`, `c`, `d`");
        assert_eq!(lost("a b", "b a c"), "");
    }

    #[test]
    fn two_tests_of_one_name_count_as_two() {
        assert_eq!(lost("a a", "a"), "`a`");
    }

    #[test]
    fn a_failing_test_must_be_mended_and_not_removed() {
        assert_eq!(lost("a! b! c! d! ~!", "a c? d!"), "`b`, `c`");
    }

    #[test]
    fn a_new_failure_counts_unless_it_is_lost_already_or_passed_on_a_retry() {
        let failing = |base, now| Lost::new_and_failing(&Tests::spelt(base), &Tests::spelt(now));
        assert_eq!(failing("a b!", "a! b! c! d! d").describe(), "`c`");
        assert!(!failing("~", "~ ~!").is_empty() && failing("~ ~!", "~ ~!").is_empty());
    }

    #[test]
    fn counts_stand_in_for_names() {
        assert_eq!(lost("~ ~ ~", "~ ~?"), t!("verify-unnamed-tests", count = 2));
    }

    #[test]
    fn a_new_case_replaces_a_missing_one_of_the_same_test_only() {
        assert_eq!(lost("a[1] B/x", "a[2] B/y"), "");
        assert_eq!(lost("a[1] a[2]", "a[3] b[1]"), "`a[2]`");
        assert_eq!(lost("a[1]", "a[1]? a[2]"), "`a[1]`");
    }

    #[test]
    fn a_rename_needs_a_new_test_for_each_old_one() {
        assert!(renamed("a b", "c d") && renamed("a b", "t[a] t[b]"));
        assert!(!renamed("a b", "c") && !renamed("a b", "a c ~?"));
    }
}
