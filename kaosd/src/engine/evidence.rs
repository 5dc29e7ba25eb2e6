//! Looking at work again: its patch, and its checks run anew.

use proto::{Diff, Error, Result, Verification, t};

use super::Handle;
use super::explain::see_task;
use super::requests::{Command, stopping};
use crate::runs::Run;
use crate::schedule::World;
use crate::tasks::Task;
use crate::verify::Verdict;
use crate::workspace::{Candidate, CommitId};

const LONGEST_PATCH: usize = 2 << 20;

impl World {
    /// The commit that landed for a task, even if its text was edited afterwards.
    pub(super) fn landed_commit(&self, task: &Task) -> Result<&CommitId> {
        let then = self.history.latest(&task.key).map(|entry| entry.fingerprint.to_string());
        (self.landing(task).or_else(|| self.ground.landings.get(&then?)))
            .ok_or_else(|| Error::refused(t!("engine-not-landed", id = task.key.id().as_str())))
            .map_err(|error| see_task(self, &task.key, error))
    }
}

impl Handle {
    /// The commits between which a task's latest work lies, and the run that made it.
    async fn work_of(&self, task: &str) -> Result<(CommitId, CommitId, Run)> {
        let (world, task) = self.find(task).await?;
        let run = self.latest_run(&world, &task.key).await?;
        if let Some((run, (base, commit))) = run.as_ref().and_then(|run| Some((run, run.change()?)))
        {
            return Ok((base.clone(), commit.clone(), Run::clone(run)));
        }
        // Its record is gone, or it landed in another clone.
        let no_work =
            |error| Error { message: t!("engine-no-work", id = task.key.id().as_str()), ..error };
        let commit = world.landed_commit(&task).map_err(no_work)?;
        let run = Run::open(&task, String::new(), None, jiff::Timestamp::now());
        Ok((self.services().repo.parent(commit).await?, commit.clone(), run))
    }

    pub async fn diff(&self, task: &str) -> Result<Diff> {
        let (base, commit, _) = self.work_of(task).await?;
        let (patch, truncated) = self.services().repo.patch(&base, &commit, LONGEST_PATCH).await?;
        Ok(Diff { base: base.to_string(), commit: commit.to_string(), patch, truncated })
    }

    /// Runs the checks on a task's commit, with its guards and `Accept`, or on the target's tip.
    pub async fn verify(&self, task: Option<&str>) -> Result<Verification> {
        self.ask(Command::Sync).await?;
        let (services, world) = (self.services().clone(), self.snapshot());
        let work = match task {
            Some(task) => Some(self.work_of(task).await?),
            None => None,
        };
        let _one_at_a_time = self.services().verifying.lock().await;
        // A caller that goes away ends the checks, and the daemon waits until they are gone.
        let cancel = services.shutdown.child_token();
        let _guard = cancel.clone().drop_guard();
        let checks = self.services().side_work.spawn(async move {
            let settings = world.settings.clone();
            let Some((parent, commit, run)) = work else {
                let missing = || {
                    Error::refused(t!("engine-no-target", target = world.ground.target.as_str()))
                };
                let tip = world.ground.tip.as_ref().ok_or_else(missing)?;
                return Ok(services.verifier.base(settings, tip, cancel).await?.view());
            };
            let candidate = Candidate { tree: services.repo.tree(&commit).await?, commit, parent };
            view(
                services
                    .verifier
                    .judge(services.trial_of(&run, candidate, settings)?, cancel)
                    .await?,
            )
        });
        checks.await.map_err(|_| stopping())?
    }
}

fn view(verdict: Verdict) -> Result<Verification> {
    let (evidence, reason) = match verdict {
        Verdict::Passed(pass) => return Ok(pass.evidence().view()),
        Verdict::Failed(failure) | Verdict::Outside(failure) => (failure.evidence, failure.reason),
        Verdict::Guarded(guarded) => {
            (guarded.evidence, t!("run-guarded", findings = guarded.findings.join("; ")))
        }
        Verdict::Unchecked(evidence) => (evidence, t!("run-unchecked")),
        Verdict::Cancelled => return Err(stopping()),
    };
    Ok(Verification { passed: false, reason: Some(reason), ..evidence.view() })
}
