//! Which tests a check ran, read from its output or from the files that it wrote.
//!
//! A name carries no file, module or line, so that a moved test keeps it; equal names are counted.
//! Tests that a runner only counts share the empty name.

mod files;
mod junit;
mod streams;
mod tap;

use std::collections::BTreeMap;

pub use files::ResultFiles;
use proto::TestCount;
pub use streams::{is_routine, naming_environment, read, says_none_matched};

const LONGEST_NAME: usize = 300;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Status {
    Passed,
    Failed,
    Skipped,
}

impl Status {
    const ALL: [Self; 3] = [Self::Passed, Self::Failed, Self::Skipped];

    fn of(self, count: &mut TestCount) -> &mut u32 {
        match self {
            Self::Passed => &mut count.passed,
            Self::Failed => &mut count.failed,
            Self::Skipped => &mut count.skipped,
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Tests(BTreeMap<Box<str>, TestCount>);

impl Tests {
    pub fn add(&mut self, name: &str, status: Status, how_many: u32) {
        if how_many > 0 {
            let name = if is_file(name) { "" } else { name };
            let name = &name[..name.floor_char_boundary(LONGEST_NAME)];
            let count = status.of(self.0.entry(name.into()).or_default());
            *count = count.saturating_add(how_many);
        }
    }

    pub fn merge(&mut self, other: Self) {
        for (name, mut count) in other.0 {
            for status in Status::ALL {
                self.add(&name, status, *status.of(&mut count));
            }
        }
    }

    pub fn get(&self, name: &str) -> TestCount {
        self.0.get(name).copied().unwrap_or_default()
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, TestCount)> {
        self.0.iter().map(|(name, count)| (&**name, *count))
    }

    /// The names of those that failed.
    pub fn failed(&self) -> impl Iterator<Item = &str> {
        self.iter()
            .filter(|(name, count)| count.failed > 0 && !name.is_empty())
            .map(|(name, _)| name)
    }

    /// How many different names there are.
    pub fn names(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// `None` where no test was reported.
    pub fn count(&self) -> Option<TestCount> {
        self.0.values().copied().reduce(|sum, count| TestCount {
            passed: sum.passed.saturating_add(count.passed),
            failed: sum.failed.saturating_add(count.failed),
            skipped: sum.skipped.saturating_add(count.skipped),
        })
    }

    /// Squares the names with the runner's own totals, which are the better evidence.
    fn totalling(mut self, mut total: TestCount) -> Self {
        let mut named = self.count().unwrap_or_default();
        if Status::ALL.iter().any(|status| status.of(&mut named) > status.of(&mut total)) {
            (self, named) = Default::default();
        }
        for status in Status::ALL {
            self.add("", status, *status.of(&mut total) - *status.of(&mut named));
        }
        self
    }
}

/// Runners for JavaScript report a file that has no tests, or does not load, under its path.
fn is_file(name: &str) -> bool {
    let script = [".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx"];
    script.iter().any(|end| name.ends_with(end)) && (name.starts_with('/') || !name.contains(' '))
}

/// `name` less the modules, files and classes before it. Its parameters stay.
fn unqualified(name: &str) -> &str {
    let head = name.split('[').next().unwrap_or(name);
    head.rfind("::").map_or(name, |at| &name[at + 2..])
}

#[cfg(test)]
impl Tests {
    /// `a b! c? ~`: `a` passed, `b` failed, `c` was skipped, and a test without a name passed.
    pub fn spelt(text: &str) -> Self {
        let mut tests = Self::default();
        for word in text.split_whitespace() {
            let status = match word.chars().last() {
                Some('!') => Status::Failed,
                Some('?') => Status::Skipped,
                _ => Status::Passed,
            };
            let name = word.trim_end_matches(['!', '?', '~']).replace('·', " ");
            tests.add(&name, status, 1);
        }
        tests
    }
}
