//! Stacking one run's work on a commit, and checking the result.

use std::sync::Arc;

use proto::{Error, Result};
use tokio_util::sync::CancellationToken;

use crate::config::{Globs, Settings};
use crate::engine::Services;
use crate::runs::{Ruling, Run};
use crate::verify::Trial;
use crate::workspace::{Candidate, CommitId, Stacked};

pub struct TrialRequest {
    pub settings: Arc<Settings>,
    pub run: Arc<Run>,
    pub onto: CommitId,
    pub alone: bool,
    pub speculative: bool,
    pub cancel: CancellationToken,
}

/// Calls `stacked` as soon as there is a candidate, for others to be stacked on.
pub async fn trial(
    services: &Services,
    request: TrialRequest,
    stacked: impl FnOnce(CommitId),
) -> Result<Ruling> {
    let Some(work) = &request.run.work else { return Ok(Ruling::Empty) };
    let candidate = match services.repo.stack(work, &request.onto).await? {
        Stacked::Candidate(candidate) => candidate,
        Stacked::Conflict(files) => return Ok(Ruling::Conflict(files)),
        Stacked::Empty => return Ok(Ruling::Empty),
    };
    stacked(candidate.commit.clone());
    let trial = Trial {
        alone: request.alone,
        speculative: request.speculative,
        ..services.trial_of(&request.run, candidate, request.settings)?
    };
    Ok(Ruling::Verdict(services.verifier.judge(trial, request.cancel).await?))
}

impl Services {
    pub(in crate::engine) fn trial_of(
        &self,
        run: &Run,
        candidate: Candidate,
        settings: Arc<Settings>,
    ) -> Result<Trial> {
        let name = uuid::Uuid::new_v4().simple().to_string();
        Ok(Trial {
            settings,
            logs: self
                .records
                .run_dir(&run.id)
                .join(format!("trial-{}-{name:.6}", candidate.commit.short())),
            candidate,
            task: run.task.id().to_string(),
            accept: run.terms.accept.clone(),
            may_change: Globs::try_from(run.terms.may_change.clone())
                .map_err(|cause| Error::invalid(cause.to_string()))?,
            approved: run.approved,
            alone: false,
            speculative: false,
        })
    }
}
