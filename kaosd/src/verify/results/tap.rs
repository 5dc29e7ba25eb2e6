//! The Test Anything Protocol, with the subtests and YAML blocks of Node's runner.

use super::{Status, Tests};

#[derive(Default)]
pub struct Tap {
    tests: Tests,
    /// A plan or a version line was seen; without one, `ok` is just a word.
    announced: bool,
    /// The latest result, which its block may yet reveal to be a suite's.
    latest: Option<(String, Status)>,
    follows_result: bool,
    /// The indentation of the open block.
    block: Option<usize>,
}

impl Tap {
    pub fn feed(&mut self, line: &str) {
        let text = line.trim_start();
        let indent = line.len() - text.len();
        let follows_result = std::mem::take(&mut self.follows_result);
        match self.block {
            Some(depth) if text.is_empty() || indent > depth => {}
            Some(depth) if indent == depth && text != "..." => {
                self.latest.take_if(|_| text == "type: 'suite'");
            }
            _ if text == "---" && indent > 0 && follows_result => self.block = Some(indent),
            _ => {
                self.block = None;
                self.announced |= text.starts_with("TAP version ")
                    || text.strip_prefix("1..").is_some_and(|n| n.starts_with(char::is_numeric));
                if let Some(result) = result(text) {
                    self.keep_latest();
                    (self.latest, self.follows_result) = (Some(result), true);
                }
            }
        }
    }

    pub fn finish(mut self) -> Tests {
        self.keep_latest();
        if self.announced { self.tests } else { Tests::default() }
    }

    fn keep_latest(&mut self) {
        if let Some((name, status)) = self.latest.take() {
            self.tests.add(&name, status, 1);
        }
    }
}

fn result(line: &str) -> Option<(String, Status)> {
    let (rest, status) = match line.strip_prefix("not ") {
        Some(rest) => (rest, Status::Failed),
        None => (line, Status::Passed),
    };
    let rest = rest.strip_prefix("ok")?;
    // Go's line for a package has a tab.
    if !(rest.is_empty() || rest.starts_with(' ')) || rest.starts_with("  \t") {
        return None;
    }
    let rest = rest.trim_start().trim_start_matches(|c: char| c.is_ascii_digit());
    let (name, directive) = rest.split_once(" #").unwrap_or((rest, ""));
    let directive = directive.trim_start().to_ascii_lowercase();
    let skipped = directive.starts_with("skip") || directive.starts_with("todo");
    let name = name.trim().trim_start_matches("- ").replace(r"\#", "#");
    Some((name, if skipped { Status::Skipped } else { status }))
}
