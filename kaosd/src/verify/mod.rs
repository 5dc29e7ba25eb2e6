//! Whether a candidate may land: checks, test results and guards.
//!
//! [`Verifier::judge`] runs set-up, the checks and the task's `Accept` command on the candidate, in
//! a slot where no agent has run. If they pass, the guards hold its tests against the base's. If
//! they fail, blame is settled first. Only this module can make the [`Pass`] that moves the target.

mod baseline;
mod blame;
pub mod detect;
mod evidence;
mod guards;
mod judge;
mod launch;
mod old_tests;
mod plan;
mod results;
mod run;
mod setup;
mod shell;
mod tree;
mod verdict;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use evidence::{Acceptance, CheckResult, Evidence};
pub use plan::StepKind;
use proto::{Error, ErrorKind, Result, t};
use tokio_util::sync::CancellationToken;
pub use verdict::{Failure, Guarded, Pass, Trial, Verdict};

use self::baseline::Baselines;
use self::detect::Host;
use self::launch::Launcher;
use self::plan::Plan;
use self::run::Order;
use self::tree::Tree;
use crate::config::Settings;
use crate::supervise::Supervisor;
use crate::workspace::{CommitId, Pool, Repo, Slot};

#[derive(Clone)]
pub struct Verifier {
    repo: Repo,
    pool: Pool,
    launcher: Arc<Launcher>,
    baselines: Arc<Baselines>,
    /// The logs of the latest check of a base.
    base_logs: Arc<tokio::sync::Mutex<PathBuf>>,
}

/// Why work ended without a result.
enum Stop {
    Cancelled,
    Outside(Box<Failure>),
    Error(Error),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

impl From<Stop> for Error {
    fn from(stop: Stop) -> Self {
        match stop {
            Stop::Cancelled => Self::new(ErrorKind::Unavailable, t!("verify-cancelled")),
            Stop::Outside(failure) => Self::host(failure.reason),
            Stop::Error(error) => error,
        }
    }
}

impl Verifier {
    pub fn new(
        repo: Repo,
        pool: Pool,
        supervisor: Supervisor,
        state_dir: impl AsRef<Path>,
    ) -> Self {
        let folder = state_dir.as_ref().join("checks");
        Self {
            repo,
            pool,
            launcher: Arc::new(Launcher::new(supervisor, folder.join("live"))),
            baselines: Arc::default(),
            base_logs: Arc::new(folder.join("base").into()),
        }
    }

    /// Ends the checks and set-ups that a dead daemon left. Call it before anything else.
    pub async fn sweep(&self) -> Result<()> {
        self.launcher.sweep().await
    }

    /// The checks that apply at `commit`.
    pub async fn commands(&self, settings: &Settings, commit: &CommitId) -> Result<Vec<String>> {
        if !settings.checks.is_empty() {
            return Ok(settings.checks.iter().map(|check| check.run.clone()).collect());
        }
        let steps = self.plan_at(settings, commit).await?.steps;
        Ok(steps.into_iter().map(|step| step.command).collect())
    }

    /// Runs set-up and the checks on `commit`, whatever is known of it. Cancelled, it is an error.
    pub async fn base(
        &self,
        settings: Arc<Settings>,
        commit: &CommitId,
        cancel: CancellationToken,
    ) -> Result<Evidence> {
        let (verifier, commit) = (self.clone(), commit.clone());
        to_the_end(&cancel, move |cancel| async move {
            let plan = match verifier.repo.is_empty_base(&commit) {
                true => Plan::default(),
                false => verifier.plan_at(&settings, &commit).await?,
            };
            let logs = cancel.run_until_cancelled(verifier.base_logs.lock()).await;
            let logs = logs.ok_or(Stop::Cancelled)?;
            let claim =
                verifier.baselines.claim(&commit, &verifier.repo.tree(&commit).await?, &plan);
            let order = Order::new(&settings, logs.clone(), &cancel);
            let run = verifier.run_undisturbed(&order, &commit, &plan).await?;
            claim.settle(&run);
            Ok(Evidence::of(None, &commit, &run).naming_the_cause(&run))
        })
        .await
    }

    /// Returns only when its processes are gone, also when cancelled.
    pub async fn judge(&self, trial: Trial, cancel: CancellationToken) -> Result<Verdict> {
        let verifier = self.clone();
        to_the_end(&cancel, move |cancel| async move {
            match judge::judge(&verifier, &trial, &cancel).await {
                Ok(verdict) => Ok(verdict),
                Err(Stop::Cancelled) => Ok(Verdict::Cancelled),
                Err(Stop::Outside(failure)) => Ok(Verdict::Outside(*failure)),
                Err(Stop::Error(error)) => Err(error),
            }
        })
        .await
    }

    /// Installs the project's dependencies in an agent's slot, which holds `commit` or work on top
    /// of it. Nothing runs if they are there already. Cancelled, it is an error; do not drop it
    /// instead, or the slot is free while the install still runs.
    pub async fn set_up(
        &self,
        settings: &Settings,
        slot: &Slot,
        commit: &CommitId,
        logs: PathBuf,
        cancel: CancellationToken,
    ) -> Result<Option<Failure>> {
        let plan = self.plan_at(settings, commit).await?.only(|_| false);
        let run = self.run_in(slot, &Order::new(settings, logs, &cancel), &plan).await?;
        Ok((!run.passed()).then(|| Failure::outside(&run, Evidence::of(None, commit, &run))))
    }

    async fn plan_at(&self, settings: &Settings, commit: &CommitId) -> Result<Plan> {
        let tree = self.tree_at(commit).await?;
        Ok(detect::plan(settings, &tree, &tree, self.host()))
    }

    async fn tree_at(&self, commit: &CommitId) -> Result<Tree> {
        let mut tree = Tree::new(self.repo.files(commit).await?);
        tree.load(&self.repo, commit, detect::manifests(&tree)).await?;
        Ok(tree)
    }

    fn host(&self) -> Host {
        Host { has_pytest: self.launcher.supervisor.has_program("pytest") }
    }
}

/// Runs `work` in a task of its own. A caller that stops waiting thereby cancels it, and it keeps
/// its slot until its processes are gone.
async fn to_the_end<T: Send + 'static, F: Future<Output = Result<T>> + Send + 'static>(
    cancel: &CancellationToken,
    work: impl FnOnce(CancellationToken) -> F,
) -> Result<T> {
    let cancel = cancel.child_token();
    let _on_drop = cancel.clone().drop_guard();
    tokio::spawn(work(cancel)).await.map_err(|cause| Error::host(cause.to_string()))?
}
