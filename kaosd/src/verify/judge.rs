//! The order of a verdict: conflict markers, the checks, blame or the guards, and then `Accept` on
//! the base. Each later part costs a run only where the earlier ones leave a question.

use std::sync::Arc;

use proto::{Result, t};
use tokio_util::sync::CancellationToken;

use super::baseline::Baseline;
use super::guards::{Lost, Part, Sides, Survey, is_protected};
use super::old_tests::OldTests;
use super::plan::{Plan, Step, StepKind};
use super::results::Tests;
use super::run::{Order, Run};
use super::tree::join;
use super::{Acceptance, Evidence, Failure, Guarded, Pass, Stop, Trial, Verdict, Verifier};
use super::{detect, shell};
use crate::config::Secrets;
use crate::text::listed;

/// One trial under way.
pub struct Case<'a> {
    pub verifier: &'a Verifier,
    pub trial: &'a Trial,
    pub order: Order<'a>,
    pub sides: Sides,
    /// Without `Accept`.
    pub plan: Plan,
    pub base_plan: Plan,
    /// On the candidate, `Accept` reported tests.
    pub accept_runs_tests: bool,
}

pub async fn judge(
    verifier: &Verifier,
    trial: &Trial,
    cancel: &CancellationToken,
) -> Result<Verdict, Stop> {
    let (base, commit) = (&trial.candidate.parent, &trial.candidate.commit);
    let (case, marked) = tokio::try_join!(
        Case::open(verifier, trial, cancel),
        verifier.repo.conflict_markers(base, commit)
    )?;
    if !marked.is_empty() {
        let (run, fault) = (Run::default(), Some(t!("verify-markers", files = listed(&marked))));
        let evidence = Evidence { fault, unchecked: false, ..case.evidence(&run) };
        return Ok(Verdict::Failed(Failure::of(&run, evidence)));
    }
    let claim = verifier.baselines.claim(commit, &trial.candidate.tree, &case.plan);
    let run = verifier.run(&case.order, commit, &case.plan.clone().and(case.accept())).await?;
    let evidence = case.evidence(&run);
    if !evidence.passed() {
        drop(claim);
        return case.blame(&run, evidence).await;
    }
    claim.settle(&run);
    case.conclude(&run, evidence).await
}

impl<'a> Case<'a> {
    async fn open(
        verifier: &'a Verifier,
        trial: &'a Trial,
        cancel: &'a CancellationToken,
    ) -> Result<Self> {
        let (repo, settings, host) = (&verifier.repo, &*trial.settings, verifier.host());
        let (parent, commit) = (&trial.candidate.parent, &trial.candidate.commit);
        let (tree, changes) =
            tokio::try_join!(verifier.tree_at(commit), repo.changes(parent, commit))?;
        let mut base = tree.before(&changes);
        base.load(repo, parent, detect::manifests(&base)).await?;
        let plan = detect::plan(settings, &base, &tree, host);
        let base_plan = match repo.is_empty_base(parent) {
            true => Plan::default(),
            false => detect::plan(settings, &base, &base, host),
        };
        let sides = Sides {
            commands: base_plan.all_steps().map(|step| step.command.clone()).collect(),
            accept: trial.accept.clone(),
            test_files: settings.guards.tests.clone(),
            may_change: trial.may_change.clone(),
            base,
            tree,
            changes,
        };
        let order = Order::new(settings, trial.logs.clone(), cancel);
        let order = Order { task: Some(&trial.task), alone: trial.alone, ..order };
        Ok(Self { verifier, trial, order, sides, plan, base_plan, accept_runs_tests: false })
    }

    /// The verdict on a candidate that has failed.
    async fn blame(&self, run: &Run, evidence: Evidence) -> Result<Verdict, Stop> {
        self.stop_if_outside(run).await?;
        let mut failure = Failure::of(run, evidence);
        // `Accept` runs only once the checks have passed, and is meant to fail on the base.
        let in_checks = run.failed().is_some_and(|check| check.kind != StepKind::Accept);
        if in_checks && !self.trial.speculative {
            failure.of_base = self.baseline().await?.failure.clone();
        }
        Ok(Verdict::Failed(failure))
    }

    /// The verdict on a candidate whose checks have passed.
    async fn conclude(mut self, run: &Run, mut evidence: Evidence) -> Result<Verdict, Stop> {
        let (trial, guards) = (self.trial, &self.trial.settings.guards);
        while self.read(self.sides.wanted()).await? {}
        let survey = self.sides.survey();
        self.accept_runs_tests = !run.accept_tests.is_empty();
        let baseline = if trial.approved {
            evidence.waived = true;
            self.verifier.baselines.peek(&trial.candidate.parent, &self.base_plan)
        } else {
            let baseline = self.baseline().await?;
            self.guard(&survey, &baseline, &run.tests, &mut evidence).await?;
            evidence.findings.extend(run.accept_is_hollow.then(|| t!("verify-accept-hollow")));
            Some(baseline)
        };
        let reports_tests = evidence.tests_after.is_some();
        evidence.tests_before = (baseline.as_ref())
            .and_then(|base| base.tests.count().or(reports_tests.then(Default::default)));

        let protected: Vec<_> = self.sides.paths().filter(|p| is_protected(p, guards)).collect();
        if !trial.approved && !protected.is_empty() {
            evidence.findings.push(t!("verify-protected", files = listed(&protected)));
        }
        evidence.findings.extend(self.leak().await?);
        if !evidence.findings.is_empty() {
            let findings = evidence.findings.clone();
            return Ok(Verdict::Guarded(Guarded { findings, evidence }));
        } else if evidence.unchecked && !trial.approved {
            return Ok(Verdict::Unchecked(evidence));
        }

        if !run.accept_is_hollow {
            evidence.acceptance = self.acceptance().await?;
        }
        let adds_tests = match evidence.tests_before.zip(evidence.tests_after) {
            Some((before, after)) => after.passed > before.passed,
            None => survey.paths(&[Part::NewTest]).next().is_some(),
        };
        evidence.regressions_only = !(evidence.unchecked || adds_tests)
            && evidence.acceptance != Some(Acceptance::FailedBefore)
            && baseline.is_none_or(|base| base.passed());
        Ok(Verdict::Passed(Pass::new(trial.candidate.clone(), evidence)))
    }

    /// The finding, if the work holds a key that an agent was given.
    async fn leak(&self) -> Result<Option<String>> {
        let Trial { settings, candidate, approved, .. } = self.trial;
        let Some(keys) = Secrets::keys(settings).filter(|_| !approved) else { return Ok(None) };
        let has_a_key = move |line: &[u8]| keys.are_in(&String::from_utf8_lossy(line));
        let files = self
            .verifier
            .repo
            .files_that_gain(&candidate.parent, &candidate.commit, has_a_key)
            .await?;
        Ok((!files.is_empty()).then(|| t!("verify-leak", files = listed(&files))))
    }

    async fn baseline(&self) -> Result<Arc<Baseline>, Stop> {
        if self.base_plan.steps.is_empty() {
            return Ok(Arc::default());
        }
        self.verifier.baseline(&self.order, &self.trial.candidate.parent, &self.base_plan).await
    }

    /// The old tests still hold, and no test vanishes.
    async fn guard(
        &mut self,
        survey: &Survey,
        base: &Baseline,
        tests: &Tests,
        evidence: &mut Evidence,
    ) -> Result<(), Stop> {
        let allowed: Vec<_> = survey.allowed.iter().map(|file| file.path.clone()).collect();
        if !allowed.is_empty() {
            evidence.guards.push(t!("verify-allowed", files = listed(&allowed)));
            self.read(allowed).await?;
        }
        let old_tests = self.old_tests(survey, base).await?;
        let (lost, went) = (self.lost(survey, base, tests), Lost::between(&base.tests, tests));
        if matches!(old_tests, OldTests::Hold(_)) && lost.could_be_renamed(&base.tests, tests) {
            let renamed = (!lost.is_empty()).then(|| t!("verify-renamed", tests = lost.describe()));
            evidence.guards.extend(renamed);
        } else if !lost.is_empty() {
            evidence.findings.push(t!("verify-vanished", tests = lost.describe()));
        }
        let failing = Lost::new_and_failing(&base.tests, tests);
        if !failing.is_empty() {
            evidence.findings.push(t!("verify-failure-hidden", tests = failing.describe()));
        }
        if went.is_empty() && !base.tests.is_empty() {
            evidence.guards.push(t!("verify-none-vanished"));
        }
        match old_tests {
            OldTests::Untouched => {}
            OldTests::Hold(note) | OldTests::Moved(note) => evidence.guards.push(note),
            OldTests::Fail(finding, check) => {
                evidence.findings.push(finding);
                evidence.old_tests_output = check.and_then(|check| check.output);
            }
        }
        Ok(())
    }

    /// The base's tests that are not among `tests`, and that the task does not allow to go.
    pub fn lost(&self, survey: &Survey, base: &Baseline, tests: &Tests) -> Lost {
        Lost::between(&base.tests, tests).except(|name| self.sides.may_lose(survey, name))
    }

    async fn acceptance(&self) -> Result<Option<Acceptance>, Stop> {
        let Some(accept) = self.accept() else { return Ok(None) };
        // A program that the checks build must be the base's own, not missing or another tree's.
        let is_built = |word: &String| {
            let path = join("", word);
            let is_kept = |cache: &String| path.starts_with(&format!("{cache}/"));
            self.trial.settings.keep.iter().any(is_kept)
                || (word.starts_with("./") && !word.ends_with('.') && !self.sides.tree.holds(&path))
        };
        let needs_build = shell::commands(&accept.command).iter().flatten().any(is_built);
        let plan = self.base_plan.only(|_| needs_build).and(Some(accept));
        let (order, base) = (self.order.stage("accept-before"), &self.trial.candidate.parent);
        let run = self.verifier.run(&order, base, &plan).await?;
        let reached_accept = run.checks.last().is_some_and(|last| last.kind == StepKind::Accept);
        Ok(match run.passed() {
            true => Some(Acceptance::PassedBefore),
            // It passes on the candidate, which is what counts; of the base nothing is known.
            false if !reached_accept || run.suspect.as_ref().is_some_and(|c| c.spoils_a_run()) => {
                None
            }
            false => Some(Acceptance::FailedBefore),
        })
    }

    pub async fn stop_if_outside(&self, run: &Run) -> Result<(), Stop> {
        let base = (&self.trial.candidate.parent, &self.base_plan);
        match self.verifier.is_outside(&self.order, run, base).await? {
            true => Err(Stop::Outside(Failure::outside(run, self.evidence(run)).into())),
            false => Ok(()),
        }
    }

    /// Reads `paths` on both sides; false if there was nothing new to read.
    pub async fn read(&mut self, paths: Vec<String>) -> Result<bool> {
        let (repo, candidate) = (&self.verifier.repo, &self.trial.candidate);
        let (old, new) = tokio::try_join!(
            self.sides.base.load(repo, &candidate.parent, paths.clone()),
            self.sides.tree.load(repo, &candidate.commit, paths)
        )?;
        Ok(old || new)
    }

    pub fn accept(&self) -> Option<Step> {
        // It may well start the same server as an exclusive check does.
        let exclusive = self.plan.steps.iter().any(|step| step.exclusive);
        self.trial.accept.as_deref().map(|command| Step { exclusive, ..Step::accept(command) })
    }

    fn evidence(&self, run: &Run) -> Evidence {
        Evidence::of(Some(&self.trial.candidate.parent), &self.trial.candidate.commit, run)
    }
}
