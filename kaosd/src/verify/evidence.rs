//! What was run on a commit and what came of it: the part of a report that proves the work.

use proto::text::duration;
use proto::{CheckView, TestCount, Verification, t};
use serde::{Deserialize, Serialize};

use super::plan::StepKind;
use super::run::Run;
use crate::supervise::Outcome;
use crate::text::{code, fenced, listed, plain};
use crate::workspace::CommitId;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CheckResult {
    pub kind: StepKind,
    pub name: String,
    pub command: String,
    pub passed: bool,
    pub outcome: Outcome,
    pub tests: Option<TestCount>,
    /// Of a failure, shortened.
    pub output: Option<String>,
    /// What a person could do about a failure.
    pub hint: Option<String>,
}

/// What an `Accept` command that passes on the candidate did on the base.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Acceptance {
    FailedBefore,
    PassedBefore,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Evidence {
    /// `None` where a commit was checked by itself.
    pub base: Option<CommitId>,
    pub commit: CommitId,
    /// Set-up, checks and `Accept`, up to the first that failed.
    pub checks: Vec<CheckResult>,
    /// Why it fails although no check did.
    pub fault: Option<String>,
    pub tests_before: Option<TestCount>,
    pub tests_after: Option<TestCount>,
    /// What the guards looked at and let through.
    pub guards: Vec<String>,
    /// What tripped them.
    pub findings: Vec<String>,
    /// The output of the check that failed with the old tests.
    pub old_tests_output: Option<String>,
    /// A person's approval stood in for the guards.
    pub waived: bool,
    pub acceptance: Option<Acceptance>,
    /// Nothing was shown to work that did not work before.
    pub regressions_only: bool,
    pub unchecked: bool,
}

impl Evidence {
    pub(super) fn of(base: Option<&CommitId>, commit: &CommitId, run: &Run) -> Self {
        let rewritten = Some(&run.rewritten).filter(|files| !files.is_empty());
        Self {
            base: base.cloned(),
            commit: commit.clone(),
            checks: run.checks.clone(),
            fault: rewritten.map(|files| t!("verify-rewritten", files = listed(files))),
            tests_before: None,
            tests_after: run.tests.count(),
            guards: Vec::new(),
            findings: Vec::new(),
            old_tests_output: None,
            waived: false,
            acceptance: None,
            regressions_only: false,
            unchecked: run.passed() && !run.proves_something,
        }
    }

    pub fn passed(&self) -> bool {
        self.reason().is_none()
    }

    /// Why it did not pass.
    pub fn reason(&self) -> Option<String> {
        (self.fault.clone())
            .or_else(|| self.checks.iter().find(|check| !check.passed).map(CheckResult::reason))
            .or_else(|| (!self.findings.is_empty()).then(|| self.findings.join("; ")))
    }

    pub fn view(&self) -> Verification {
        let view = |check: &CheckResult| CheckView {
            name: check.name.clone(),
            command: check.command.clone(),
            passed: check.passed,
            seconds: check.outcome.duration.as_secs_f64(),
            tests: check.tests,
            output: check.output.clone(),
        };
        Verification {
            base: self.base.as_ref().map(CommitId::to_string),
            commit: self.commit.to_string(),
            passed: self.passed(),
            checks: self.checks.iter().map(view).collect(),
            notes: self.guards.iter().cloned().chain(self.remarks()).collect(),
            reason: self.reason().or_else(|| self.unchecked.then(|| t!("verify-unchecked"))),
        }
    }

    /// The report's Verification section, without its heading.
    pub fn markdown(&self) -> String {
        let marked = |mark: &'static str| move |text: &String| format!("{mark} {text}");
        let mut lines: Vec<_> = self.checks.iter().map(CheckResult::line).collect();
        lines.extend(self.fault.iter().map(marked("❌")));
        lines.extend(self.guards.iter().map(marked("✅")));
        lines.extend(self.findings.iter().map(marked("⚠️")));
        lines.extend(self.remarks());
        lines.extend(self.unchecked.then(|| t!("verify-unchecked")));
        let commit = self.commit.short().to_string();
        lines.push(match &self.base {
            Some(base) => t!("verify-on-base", commit = commit, base = base.short().to_string()),
            None => t!("verify-commit", commit = commit),
        });
        let mut text: String = lines.iter().map(|line| format!("- {line}\n")).collect();
        let outputs = self.checks.iter().filter_map(|check| check.output.as_ref());
        for output in outputs.chain(&self.old_tests_output) {
            text.extend(["\n", &fenced(output), "\n"]);
        }
        text
    }

    fn remarks(&self) -> impl Iterator<Item = String> {
        let passed = |tests: Option<TestCount>| tests.unwrap_or_default().passed;
        let (before, after) = (self.tests_before, self.tests_after);
        let remarks = [
            self.acceptance.map(|acceptance| match acceptance {
                Acceptance::FailedBefore => t!("verify-accept-proved"),
                Acceptance::PassedBefore => t!("verify-accept-proved-nothing"),
            }),
            (before.is_some()).then(|| {
                t!("verify-tests-compared", before = passed(before), after = passed(after))
            }),
            self.waived.then(|| t!("verify-waived")),
            self.regressions_only.then(|| t!("verify-regressions-only")),
        ];
        remarks.into_iter().flatten()
    }
}

impl CheckResult {
    fn title(&self) -> String {
        match self.kind {
            StepKind::Accept => t!("verify-accept", command = code(&self.command)),
            _ => plain(&self.name).replace('\n', " "),
        }
    }

    pub(super) fn reason(&self) -> String {
        let ending = self.outcome.ending.to_string();
        let failed = t!("verify-failed", check = self.title(), ending = ending);
        [failed].into_iter().chain(self.hint.clone()).collect::<Vec<_>>().join("; ")
    }

    /// `✅ go test (12/12 tests, 2.1s)`
    fn line(&self) -> String {
        let mut details = Vec::new();
        if let Some(TestCount { passed, failed, skipped }) = self.tests {
            details.push(t!(
                "verify-tests",
                passed = passed,
                total = passed.saturating_add(failed)
            ));
            details.extend((skipped > 0).then(|| t!("verify-skipped", count = skipped)));
        }
        details.push(duration(self.outcome.duration));
        details.extend((!self.passed).then(|| self.outcome.ending.to_string()));
        let mark = if self.passed { "✅" } else { "❌" };
        let hint = self.hint.as_ref().map(|hint| format!(": {hint}")).unwrap_or_default();
        format!("{mark} {} ({}){hint}", self.title(), details.join(", "))
    }
}
