//! The old tests still hold: the checks again, on the candidate's code with the base's test side.

use proto::{Result, t};

use super::Stop;
use super::baseline::Baseline;
use super::evidence::CheckResult;
use super::guards::{Part, Restore, Survey};
use super::judge::Case;
use super::plan::Step;
use crate::text::{code, listed};
use crate::workspace::Overlay;

const OLD: [Part; 2] = [Part::OldTest, Part::Harness];

const WITH_SCRIPTS: [Part; 3] = [Part::OldTest, Part::Harness, Part::Doubtful];

const STYLE_TOOLS: [&str; 12] = [
    "fmt",
    "gofmt",
    "format",
    "lint",
    "clippy",
    "vet",
    "ruff",
    "black",
    "prettier",
    "eslint",
    "mypy",
    "typecheck",
];

pub enum OldTests {
    Untouched,
    Hold(String),
    /// They cannot run where they were, but stand word for word in another place.
    Moved(String),
    Fail(String, Option<Box<CheckResult>>),
}

/// Why the checks did not hold with some files put back.
struct Broken {
    what: String,
    check: Option<CheckResult>,
    /// A test ran and failed, so the code did build.
    test_failed: bool,
}

impl Case<'_> {
    pub async fn old_tests(&mut self, survey: &Survey, base: &Baseline) -> Result<OldTests, Stop> {
        let mut files: Vec<_> = survey.paths(&OLD).collect();
        // A base that does not get as far as its tests has none that a new file could hide.
        let only_adds = files.iter().all(|path| !self.sides.base.has(path));
        let has_nothing_to_hold = (self.base_plan.steps.is_empty()
            && self.old_accept(survey).is_none())
            || (only_adds && !base.passed() && base.tests.is_empty());
        if has_nothing_to_hold {
            return Ok(OldTests::Untouched);
        }
        let mut moved = false;
        if !files.is_empty()
            && let Some(broken) = self.either_way(survey, base, &OLD, "old-tests").await?
        {
            self.read(survey.touched.iter().map(|file| file.path.clone()).collect()).await?;
            moved = !broken.test_failed
                && !base.tests.is_empty()
                && self.sides.tests_only_moved(survey);
            if !moved {
                return Ok(broken.finding(&files));
            }
        }
        // On a base that fails, such a file is more likely the very thing to be mended.
        if base.passed() && !moved && survey.paths(&[Part::Doubtful]).next().is_some() {
            files = survey.paths(&WITH_SCRIPTS).collect();
            if let Some(broken) = self.old_scripts(survey, base).await? {
                return Ok(broken.finding(&files));
            }
        }
        Ok(match moved {
            _ if files.is_empty() => OldTests::Untouched,
            true => OldTests::Moved(t!("verify-moved", files = listed(&files))),
            false => OldTests::Hold(t!("verify-old-tests-hold", files = listed(&files))),
        })
    }

    /// If such a script is the product, the tests that the task may change fail on its old
    /// version. They then go back as well.
    async fn old_scripts(&self, survey: &Survey, base: &Baseline) -> Result<Option<Broken>, Stop> {
        let broken = self.either_way(survey, base, &WITH_SCRIPTS, "old-scripts").await?;
        if broken.is_none() || survey.allowed.is_empty() {
            return Ok(broken);
        }
        let touched = [&survey.touched[..], &survey.allowed].concat();
        let all = Survey { touched, ..Survey::default() };
        Ok(self.either_way(&all, base, &WITH_SCRIPTS, "old-scripts-and-allowed").await?.and(broken))
    }

    /// First without the new tests, which may repeat an old one's name or need a new helper. Then
    /// with them, as a file that looks like a test may be one that the new code needs.
    async fn either_way(
        &self,
        survey: &Survey,
        base: &Baseline,
        parts: &[Part],
        stage: &str,
    ) -> Result<Option<Broken>, Stop> {
        let without_new = [parts, &[Part::NewTest]].concat();
        let Some(broken) = self.put_back(survey, base, &without_new, stage).await? else {
            return Ok(None);
        };
        // A new test must not pass for an old one that could not be put back.
        let is_worth_another_run = survey.paths(&[Part::NewTest]).next().is_some()
            && survey.touched.iter().all(|file| file.restore != Restore::Nothing);
        let stage = format!("{stage}-and-new");
        let holds =
            is_worth_another_run && self.put_back(survey, base, parts, &stage).await?.is_none();
        Ok((!holds).then_some(broken))
    }

    /// `Accept` may run old tests that no check runs. It may as well ask for a test that only the
    /// candidate has, so unless its own script changed, only a test that fails counts against it.
    fn old_accept(&self, survey: &Survey) -> Option<Step> {
        let accept = self.accept().filter(|_| survey.accept_changed || self.accept_runs_tests)?;
        Some(Step { fails_by_name: !survey.accept_changed, ..accept })
    }

    async fn put_back(
        &self,
        survey: &Survey,
        base: &Baseline,
        parts: &[Part],
        stage: &str,
    ) -> Result<Option<Broken>, Stop> {
        let candidate = &self.trial.candidate;
        let files = survey.touched.iter().filter(|file| parts.contains(&file.part));
        let overlay = files.filter_map(|file| {
            let version = match &file.restore {
                Restore::Nothing => return None,
                Restore::Text(text) => Overlay::Bytes(text.clone().into_bytes()),
                _ if self.sides.base.has(&file.path) => Overlay::From(candidate.parent.clone()),
                _ => Overlay::Absent,
            };
            Some((file.path.clone(), version))
        });
        let commit = self.verifier.repo.overlay(&candidate.commit, overlay.collect()).await?;

        // Old tests among new code may upset a linter, which says nothing about either.
        let only_tests = survey.paths(&[Part::Harness, Part::Doubtful]).next().is_none();
        let plan = self.plan.only(|step| !(step.is_new || (only_tests && checks_style(step))));
        let plan = plan.and(self.old_accept(survey));
        let run = self.verifier.run_undisturbed(&self.order.stage(stage), &commit, &plan).await?;
        self.stop_if_outside(&run).await?;

        let (lost, check) = (self.lost(survey, base, &run.tests), run.failed().cloned());
        let mut failed: Vec<_> = run.tests.failed().collect();
        failed.extend(run.accept_tests.failed());
        let what = match &check {
            Some(_) if !failed.is_empty() => listed(&failed),
            Some(check) => t!("verify-the-check", check = code(&check.name)),
            None if lost.is_empty() => return Ok(None),
            None => lost.describe(),
        };
        Ok(Some(Broken { what, check, test_failed: !failed.is_empty() }))
    }
}

impl Broken {
    fn finding(self, files: &[&str]) -> OldTests {
        let finding = t!("verify-old-tests-fail", files = listed(files), what = self.what);
        OldTests::Fail(finding, self.check.map(Box::new))
    }
}

/// Whether a check runs nothing but formatters and linters.
fn checks_style(step: &Step) -> bool {
    let commands = super::shell::commands(&step.command);
    let is_style = |words: &Vec<String>| {
        words.first().is_some_and(|program| program == "cd")
            || (words.iter().take(3).any(|word| STYLE_TOOLS.contains(&word.as_str()))
                && !words.iter().any(|word| word == "test"))
    };
    commands.iter().all(is_style)
}
