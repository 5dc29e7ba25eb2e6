//! Test results in a check's output. No one says which runner a command starts, so every line is
//! offered to every format. Names wait for the runner's closing totals: a runner that dies half
//! way, or a stray line that looks like a result, then reports nothing.

use std::io::BufRead;
use std::mem::take;
use std::path::PathBuf;
use std::{env, fs};

use proto::TestCount;

use super::tap::Tap;
use super::{Status, Tests, unqualified};
use crate::text::each_line;

/// The variables that make `go test`, pytest and nextest name their tests, whatever starts them.
pub fn naming_environment() -> Vec<(String, String)> {
    let go_flags = env::var("GOFLAGS").ok().or_else(saved_go_flags);
    let extended = |own: Option<String>, flag: &str| {
        format!("{} {flag}", own.unwrap_or_default()).trim_start().to_owned()
    };
    vec![
        // Unlike -v, this leaves `go build` quiet.
        ("GOFLAGS".into(), extended(go_flags, "-test.v")),
        ("PYTEST_ADDOPTS".into(), extended(None, "-rpfExX")),
        ("NEXTEST_STATUS_LEVEL".into(), "skip".into()),
    ]
}

/// What `go env -w GOFLAGS=…` saved, which the variable would otherwise hide.
fn saved_go_flags() -> Option<String> {
    let folder = (env::var_os("XDG_CONFIG_HOME").map(PathBuf::from))
        .or_else(|| Some(env::home_dir()?.join(".config")))?;
    let file = env::var_os("GOENV").map_or_else(|| folder.join("go/env"), PathBuf::from);
    let saved = fs::read_to_string(file).ok()?;
    saved.lines().find_map(|line| line.strip_prefix("GOFLAGS=")).map(String::from)
}

/// Whether a line only says that a test started or passed, which explains no failure.
pub fn is_routine(line: &str) -> bool {
    let starts = ["=== RUN", "=== PAUSE", "=== CONT", "--- PASS", "PASSED ", "PASS [", "✔ "];
    let of_tap = ["ok ", "# Subtest: ", "duration_ms: "];
    let line = line.trim_start();
    starts.iter().chain(&of_tap).any(|start| line.starts_with(start))
        || (line.starts_with("test ") && line.ends_with(" ... ok"))
        || ["---", "..."].contains(&line)
}

/// Whether Go or Cargo says that its filter left no test to run, which is a success to both.
pub fn says_none_matched(line: &str) -> bool {
    line == "testing: warning: no tests to run"
        || (line.starts_with("test result: ok. 0 passed") && !line.contains(" 0 filtered out"))
}

pub fn read(output: impl BufRead) -> Tests {
    let mut formats = Formats::default();
    each_line(output, |line| formats.feed(line));
    formats.finish()
}

#[derive(Default)]
struct Formats {
    found: Tests,
    libtest: Tests,
    nextest: Tests,
    /// `Some` within the short summary.
    pytest: Option<Tests>,
    node: NodeSpec,
    unittest: Option<u32>,
    tap: Tap,
}

#[derive(Default)]
struct NodeSpec {
    tests: Tests,
    /// The headings of open suites, which close with a line that looks like a test's.
    suites: Vec<String>,
}

impl Formats {
    fn feed(&mut self, line: &str) {
        self.tap.feed(line);
        let readers = [
            Self::go,
            Self::libtest,
            Self::nextest,
            Self::pytest,
            Self::node,
            Self::unittest,
            Self::totals_only,
        ];
        readers.iter().find_map(|reader| reader(self, line));
    }

    fn finish(mut self) -> Tests {
        // `pytest -qq` prints no totals.
        self.found.merge(self.pytest.unwrap_or_default());
        self.found.merge(self.tap.finish());
        self.found
    }

    /// The mark may follow a test's own unfinished line, or sit in the JSON of `go test -json`.
    fn go(&mut self, line: &str) -> Option<()> {
        let (word, rest) = line.rsplit_once("--- ")?.1.split_once(": ")?;
        let (name, time) = rest.split_once(' ')?;
        let status = status(word).filter(|_| time.starts_with('('))?;
        self.found.add(name, status, 1);
        Some(())
    }

    fn libtest(&mut self, line: &str) -> Option<()> {
        if let Some(totals) = line.strip_prefix("test result: ") {
            self.found.merge(take(&mut self.libtest).totalling(totals_in(totals)?));
        } else if line.starts_with("running ") && line.trim_end_matches('s').ends_with(" test") {
            self.libtest = Tests::default();
        } else {
            let (name, result) = line.split_once("test ")?.1.split_once(" ...")?;
            // A child process's output can come between a name and its `ok`.
            let word = result.split([' ', ',']).nth(1).unwrap_or_default();
            self.libtest.add(&rust_name(name)?, status(word).unwrap_or(Status::Passed), 1);
        }
        Some(())
    }

    fn nextest(&mut self, line: &str) -> Option<()> {
        if line.trim_start().starts_with("Starting ") {
            self.nextest = Tests::default();
            return Some(());
        }
        let (label, rest) = line.trim_start().split_once(" [")?;
        let rest = rest.split_once("] ")?.1;
        let name = unqualified(rest.rsplit(' ').next()?);
        match label.split(' ').collect::<Vec<_>>()[..] {
            ["Summary"] => self.found.merge(take(&mut self.nextest).totalling(totals_in(rest)?)),
            ["PASS" | "LEAK"] | ["TRY", _, "PASS"] => self.nextest.add(name, Status::Passed, 1),
            [word @ ("FAIL" | "SKIP")] => self.nextest.add(name, status(word)?, 1),
            _ => return None,
        }
        Some(())
    }

    fn pytest(&mut self, line: &str) -> Option<()> {
        let bare = line.trim_matches(['=', ' ']);
        if bare == "short test summary info" {
            self.pytest = Some(Tests::default());
        } else if let Some((totals, time)) = bare.rsplit_once(" in ")
            && [totals, time].iter().all(|text| text.starts_with(|c: char| c.is_ascii_digit()))
            && totals.split(", ").all(|part| part.split(' ').count() <= 3)
            && time.split(' ').next()?.strip_suffix('s')?.parse::<f64>().is_ok()
        {
            self.found.merge(self.pytest.take().unwrap_or_default().totalling(totals_in(totals)?));
        } else {
            let (word, id) = line.split_once(' ')?;
            let status = status(word).filter(|_| word != "SKIPPED")?;
            let name = if word == "ERROR" { "" } else { pytest_name(id)? };
            self.pytest.as_mut()?.add(name, status, 1);
        }
        Some(())
    }

    /// The `spec` reporter of Node's own runner; its other default is TAP.
    fn node(&mut self, line: &str) -> Option<()> {
        let (mark, rest) = line.trim_start().split_once(' ')?;
        let (title, directive) = rest.rsplit_once("ms) # ").unwrap_or((rest, ""));
        let name = title.rsplit_once(" (").map_or(title, |(name, _)| name);
        let status = match mark {
            "ℹ" if rest.starts_with("tests ") => {
                self.found.merge(take(&mut self.node).tests);
                return Some(());
            }
            "▶" => {
                self.node.suites.push(rest.into());
                return Some(());
            }
            "✔" | "✖" | "⚠" if !directive.is_empty() => Status::Skipped,
            "﹣" => Status::Skipped,
            "✔" => Status::Passed,
            "✖" if rest.ends_with("ms)") => Status::Failed,
            _ => return None,
        };
        if self.node.suites.pop_if(|suite| suite == name).is_none() {
            self.node.tests.add(name, status, 1);
        }
        Some(())
    }

    /// `Ran 3 tests in 0.001s`, and then `OK (skipped=1)` or `FAILED (failures=1)`.
    fn unittest(&mut self, line: &str) -> Option<()> {
        if let Some((ran, _)) = line.strip_prefix("Ran ").and_then(|r| r.split_once(" test")) {
            self.unittest = ran.parse().ok();
            return Some(());
        }
        let details = line.strip_prefix("OK").or_else(|| line.strip_prefix("FAILED"))?;
        let mut passed = self.unittest.take()?;
        for (word, number) in details.split([',', '(', ')']).filter_map(|d| d.split_once('=')) {
            let (status, number) = (status(word.trim()), number.parse().unwrap_or(0));
            self.found.add("", status.unwrap_or(Status::Skipped), number);
            passed = passed.saturating_sub(number);
        }
        self.found.add("", Status::Passed, passed);
        Some(())
    }

    /// Jest, Vitest and Mocha, whose lists of names depend on timing and on the reporter.
    fn totals_only(&mut self, line: &str) -> Option<()> {
        let line = line.trim_start();
        let is_total = match line.split(' ').collect::<Vec<_>>()[..] {
            ["Tests:" | "Tests", "", ..] => true,
            [_, "passing", time] => time.starts_with('('),
            [_, "pending" | "failing"] => true,
            _ => false,
        };
        self.found.merge(Tests::default().totalling(is_total.then(|| totals_in(line))??));
        Some(())
    }
}

fn status(word: &str) -> Option<Status> {
    match word {
        "PASS" | "PASSED" | "XPASS" | "passed" | "passing" | "xpassed" => Some(Status::Passed),
        "FAIL" | "FAILED" | "ERROR" | "failed" | "failing" | "failures" | "error" | "errors"
        | "timed" => Some(Status::Failed),
        "SKIP" | "SKIPPED" | "XFAIL" | "skipped" | "ignored" | "xfailed" | "pending" | "todo" => {
            Some(Status::Skipped)
        }
        _ => None,
    }
}

/// The totals in a text such as `1 failed, 2 passed`; `None` if it has none.
fn totals_in(text: &str) -> Option<TestCount> {
    let words: Vec<_> = text.split(|c: char| !c.is_alphanumeric()).collect();
    let mut totals = Tests::default();
    for pair in words.windows(2) {
        if let (Ok(number), Some(status)) = (pair[0].parse(), status(pair[1])) {
            totals.add("", status, number);
        }
    }
    totals.count()
}

/// From `a::b`, `a::b - should panic` or a doctest's `src/lib.rs - a::b (line 4) - compile`.
fn rust_name(printed: &str) -> Option<String> {
    let (first, rest) = printed.split_once(" - ").unwrap_or((printed, ""));
    match rest.split_once("(line ") {
        Some((item, _)) => Some(format!("{} (doctest)", unqualified(item).trim()).trim().into()),
        None => (!first.contains(' ')).then(|| unqualified(first).into()),
    }
}

/// From `tests/a.py::Class::name[a - b] - the message`.
fn pytest_name(id: &str) -> Option<&str> {
    let id = id.split_once("::")?.1;
    let end = match id.find([' ', '[']) {
        Some(at) if id[at..].starts_with('[') => id.find("] ").map_or(id.len(), |end| end + 1),
        other => other.unwrap_or(id.len()),
    };
    Some(unqualified(&id[..end]))
}

#[cfg(test)]
#[path = "streams_tests.rs"]
mod tests;
