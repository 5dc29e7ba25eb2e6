//! What is asked of the verifier, and what it answers.

use std::path::PathBuf;
use std::sync::Arc;

use super::Evidence;
use super::blame::Cause;
use super::run::Run;
use crate::config::{Globs, Settings};
use crate::workspace::Candidate;

#[derive(Debug, Clone)]
pub struct Trial {
    pub settings: Arc<Settings>,
    pub candidate: Candidate,
    pub task: String,
    pub accept: Option<String>,
    pub may_change: Globs,
    /// Waives the guards, and lets work with no check pass, marked unchecked.
    pub approved: bool,
    /// No other check runs meanwhile.
    pub alone: bool,
    /// Its base is a candidate ahead of it, so the verdict will count only if that one passes.
    pub speculative: bool,
    pub logs: PathBuf,
}

#[derive(Debug, Clone)]
pub enum Verdict {
    Passed(Pass),
    Failed(Failure),
    /// A failure that is not the agent's doing.
    Outside(Failure),
    Guarded(Guarded),
    /// Nothing checks the work.
    Unchecked(Evidence),
    Cancelled,
}

/// The right to land one commit.
#[derive(Debug, Clone)]
pub struct Pass {
    candidate: Candidate,
    evidence: Evidence,
}

impl Pass {
    pub(super) fn new(candidate: Candidate, evidence: Evidence) -> Self {
        Self { candidate, evidence }
    }

    #[cfg(test)]
    pub(crate) fn for_test(candidate: Candidate) -> Self {
        let evidence = Evidence::of(Some(&candidate.parent), &candidate.commit, &Run::default());
        Self::new(candidate, evidence)
    }

    pub fn candidate(&self) -> &Candidate {
        &self.candidate
    }

    pub fn evidence(&self) -> &Evidence {
        &self.evidence
    }
}

#[derive(Debug, Clone)]
pub struct Failure {
    pub reason: String,
    /// Shortened, for the agent.
    pub output: String,
    /// Equal for the same outside cause.
    pub signature: String,
    /// Other checks ran beside it, or it speaks of a cause that comes and goes.
    pub may_pass_alone: bool,
    /// Why the base fails too, without the work.
    pub of_base: Option<String>,
    pub evidence: Evidence,
}

impl Failure {
    pub(super) fn of(run: &Run, evidence: Evidence) -> Self {
        let failed = run.failed();
        let signature = (run.suspect.as_ref().map(|cause| cause.signature()))
            .or_else(|| failed.map(|check| check.name.clone()));
        Self {
            reason: evidence.reason().unwrap_or_default(),
            output: failed.and_then(|check| check.output.clone()).unwrap_or_default(),
            signature: signature.unwrap_or_default(),
            may_pass_alone: run.crowded || run.suspect.as_ref().is_some_and(Cause::is_fleeting),
            of_base: None,
            evidence,
        }
    }
}

#[derive(Debug, Clone)]
pub struct Guarded {
    pub findings: Vec<String>,
    pub evidence: Evidence,
}
