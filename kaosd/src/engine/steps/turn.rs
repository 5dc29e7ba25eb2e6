//! One turn of an agent: its slot is prepared, it runs, and what it left is saved.

use std::fs;
use std::sync::Arc;

use proto::{Error, Result, t};
use tokio_util::sync::CancellationToken;

use super::free_disk;
use crate::agents::{self, Brief, Turn};
use crate::config::Settings;
use crate::disk;
use crate::engine::Services;
use crate::runs::{Errand, Phase, Purpose, Run, TurnEnd, TurnRecord};
use crate::schedule::AgentStep;
use crate::supervise::{Outcome, Process};
use crate::workspace::{Captured, CommitId, Message, Slot, Trailers};

/// What the checker role is shown of a patch; it can read the rest in its slot.
const LONGEST_PATCH: usize = 200_000;

pub struct TurnRequest {
    pub settings: Arc<Settings>,
    pub run: Arc<Run>,
    pub slot: Arc<Slot>,
    /// Otherwise the agent is adopted, if it ever started.
    pub launch: bool,
    /// Saving the work has failed several times.
    pub last_resort: bool,
    pub stop: CancellationToken,
}

struct Step<'a> {
    services: &'a Services,
    request: &'a TurnRequest,
    run: &'a Run,
    record: &'a TurnRecord,
    errand: &'a Errand,
    base: &'a CommitId,
}

/// `None` if the agent never started.
pub async fn turn(
    services: &Services,
    request: TurnRequest,
    launched: impl FnOnce(AgentStep),
) -> Result<Option<TurnEnd>> {
    let run = &*request.run;
    let (Phase::Working { errand, base, .. }, Some(record)) = (&run.phase, run.turns.last()) else {
        return Ok(None);
    };
    let step = Step { services, request: &request, run, record, errand, base };
    let process = match request.launch {
        true => step.launch().await?,
        false => services.supervisor.adopt(&step.dir()).await?,
    };
    let Some(process) = process else { return Ok(None) };
    let is_frozen = !request.launch && process.is_frozen().await?;
    launched(if is_frozen { AgentStep::Frozen } else { AgentStep::Running });
    let outcome = match request.stop.run_until_cancelled(process.wait()).await {
        Some(outcome) => outcome,
        None => {
            process.stop().await?;
            process.wait().await
        }
    };
    step.conclude(outcome).await.map(Some)
}

pub fn message(run: &Run) -> Message {
    let subject = format!("{}: {}", run.task.id(), run.terms.title);
    let reverts = run.purpose == Purpose::Revert;
    Message {
        subject: if reverts { format!("Revert \"{subject}\"") } else { subject },
        trailers: Trailers {
            task: run.task.id().to_string(),
            run: run.id.to_string(),
            fingerprint: (!reverts).then(|| run.terms.fingerprint.to_string()),
        },
    }
}

impl Step<'_> {
    fn dir(&self) -> std::path::PathBuf {
        self.services.records.turn_dir(&self.run.id, self.record.number)
    }

    async fn launch(&self) -> Result<Option<Process>> {
        let (services, run) = (self.services, self.run);
        let TurnRequest { settings, slot, stop, .. } = self.request;
        let (conflicts, markdown, checks, brief) = tokio::try_join!(
            slot.resume(run.work.as_ref(), self.base, settings),
            self.markdown(),
            services.verifier.commands(settings, self.base),
            self.brief(),
        )?;
        // The agent may be the one to mend a set-up that fails, so it starts all the same.
        let logs = self.dir().with_extension("setup");
        let set_up =
            services.verifier.set_up(settings, slot, self.base, logs, stop.clone()).await?;
        if let Some(failure) = set_up {
            tracing::warn!(task = run.task.id().as_str(), "{}", failure.reason);
        }
        if stop.is_cancelled() {
            return Ok(None);
        }
        let turn = Turn {
            dir: self.dir(),
            slot: slot.path().to_owned(),
            project: services.paths.project.clone(),
            settings: settings.clone(),
            assignment: self.record.assignment.clone(),
            id: run.task.id().clone(),
            title: run.terms.title.clone(),
            markdown,
            attempt: run.attempt,
            purpose: match run.purpose {
                _ if self.errand.is_inspection() => agents::Purpose::Inspect,
                Purpose::Plan => agents::Purpose::Plan,
                Purpose::Work | Purpose::Revert => agents::Purpose::Work,
            },
            brief,
            conflicts,
            checks,
            accept: run.terms.accept.clone(),
            conversation: run.conversation.clone().filter(|_| !self.errand.is_inspection()),
            budget_usd: self.record.cap_usd,
            timeout: run.terms.timeout.unwrap_or(settings.timeout.0),
            interactive: self.errand.interactive,
        };
        agents::start(&services.supervisor, turn).await.map(Some)
    }

    /// The task's text. A copy is kept for turns during which a branch switch has taken it away.
    async fn markdown(&self) -> Result<String> {
        let text = self.services.store.text(&self.run.task).await;
        let text = text.ok().filter(|text| text.task.fingerprint == self.run.terms.fingerprint);
        let folder = self.services.records.run_dir(&self.run.id);
        disk::blocking(move || {
            let copy = folder.join("task.md");
            let Some(text) = text else {
                return fs::read_to_string(&copy).map_err(|_| Error::host(t!("run-text-gone")));
            };
            fs::create_dir_all(&folder)
                .and_then(|()| fs::write(&copy, &text.markdown))
                .map_err(Error::at(&copy))?;
            Ok(text.markdown)
        })
        .await
    }

    async fn brief(&self) -> Result<Brief> {
        Ok(match (&self.errand.brief, self.run.change()) {
            (Brief::Inspect { .. }, Some((from, to))) => {
                Brief::Inspect { patch: self.services.repo.patch(from, to, LONGEST_PATCH).await?.0 }
            }
            (brief, _) => brief.clone(),
        })
    }

    async fn conclude(&self, outcome: Outcome) -> Result<TurnEnd> {
        let (dir, slot, ended) = (self.dir(), self.request.slot.path().to_owned(), outcome.clone());
        let paths = self.services.paths.clone();
        let (account, free) = disk::blocking(move || {
            Ok((agents::conclude(&dir, &slot, &paths, &ended), free_disk(&paths)))
        })
        .await?;
        let disk_is_low = free < self.request.settings.limits.free_disk.0;
        if self.errand.is_inspection() {
            return Ok(TurnEnd { outcome, account, captured: None });
        }
        let (run, TurnRequest { slot, settings, last_resort, .. }) = (self.run, self.request);
        let save_as = (run.id.as_str(), self.record.number);
        let captured = match slot
            .capture(self.base, run.work.as_ref(), &message(run), save_as, settings)
            .await
        {
            Err(error) if *last_resort && !disk_is_low => self.set_aside(&error).await?,
            captured => captured?,
        };
        Ok(TurnEnd { outcome, account, captured: Some(captured) })
    }

    /// Files that git cannot take are kept as they are, and the run goes on without them.
    async fn set_aside(&self, error: &Error) -> Result<Captured> {
        let (slot, place) =
            (self.request.slot.path().to_owned(), self.dir().with_extension("files"));
        let saved = place.display().to_string();
        disk::blocking(move || fs::rename(slot, &place).map_err(Error::at(&place))).await?;
        let fault = t!("run-set-aside", cause = error.to_string(), folder = saved.as_str());
        Ok(Captured {
            work: self.run.work.clone(),
            saved,
            left_out: Vec::new(),
            fault: Some(fault),
        })
    }
}
