//! The results of checks.

use proto::{CheckView, TestCount, t};

use super::task::{UNDER, name_width};
use super::text::pad;
use super::{Page, Row, facts, seconds, style};

/// A row for each, and under a failed one the end of its output.
pub fn list(page: &mut Page, checks: &[CheckView]) {
    let width = name_width(checks.iter().map(|check| check.name.as_str()));
    for check in checks {
        let tail = facts([check.tests.map(tests), Some(seconds(check.seconds))]);
        let (lead, name) = (if check.passed { "✅ " } else { "❌ " }, pad(&check.name, width));
        page.row(&Row { lead, name: &name, middle: &check.command, tail: &tail });
        page.verbatim(UNDER, style::PLAIN, check.output.as_deref().unwrap_or_default().trim_end());
    }
}

fn tests(count: TestCount) -> String {
    facts([
        Some(t!("cli-tests-passed", count = count.passed)),
        (count.failed > 0).then(|| t!("cli-tests-failed", count = count.failed)),
        (count.skipped > 0).then(|| t!("cli-tests-skipped", count = count.skipped)),
    ])
}
