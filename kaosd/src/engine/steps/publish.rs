//! Writing a run down: its record, then what it proposed, its report and its task's status, and
//! last its line in the history. Each part may be repeated, so a crash between two is mended by
//! doing all of them again.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use proto::{NewTask, Result, TaskState, mailbox};

use crate::config::Settings;
use crate::engine::Services;
use crate::runs::{Entry, Finish, Phase, Purpose, Run, ends_a_run};
use crate::tasks::{Edit, Task};
use crate::{disk, report};

#[derive(Default)]
pub struct Published {
    /// The status that was written to the task's file.
    pub status: Option<TaskState>,
    /// The files of the checkout that were written or moved.
    pub files: Vec<PathBuf>,
    /// Present if the run is now in the history.
    pub entry: Option<Box<Entry>>,
}

pub async fn publish(
    services: &Services,
    settings: &Settings,
    run: &Arc<Run>,
    reference: &str,
) -> Result<Published> {
    let (records, record) = (services.records.clone(), run.clone());
    disk::blocking(move || records.save(&record)).await?;

    let mut files = propose(services, &run.proposed).await?;
    let has_stopped =
        !matches!(run.phase, Phase::Ready(_) | Phase::Working { .. } | Phase::Queued { .. });
    if has_stopped && (!run.turns.is_empty() || run.purpose == Purpose::Revert) {
        files.extend(report::write(&services.repo, settings, run, reference).await?);
    }
    let status = write_status(services, run, &mut files).await?;

    let entry = Entry::of(run, status.is_none());
    if let Some(entry) = entry.clone() {
        let records = services.records.clone();
        disk::blocking(move || records.archive(&entry)).await?;
    }
    let files = files.into_iter().map(|file| settings.tasks_dir.join(file)).collect();
    Ok(Published { status, files, entry: entry.map(Box::new) })
}

/// Adds follow-ups to the backlog. One whose title is there already is not added twice.
async fn propose(services: &Services, proposed: &[NewTask]) -> Result<Vec<String>> {
    let (mut ids, mut files) = (Vec::<String>::new(), Vec::new());
    for proposal in proposed {
        let real = |name: &String| {
            mailbox::proposal_index(name).and_then(|index| ids.get(index)).unwrap_or(name).clone()
        };
        let depends_on = proposal.depends_on.iter().map(real).collect();
        let tasks = services.store.watch().borrow().clone();
        let known = tasks
            .iter()
            .find(|task| task.state == TaskState::Backlog && *task.title == *proposal.title.trim());
        let added = match known {
            Some(task) => Ok(task.clone()),
            None => {
                services.store.add(NewTask { depends_on, backlog: true, ..proposal.clone() }).await
            }
        };
        match added {
            Ok(task) => {
                ids.push(task.key.id().to_string());
                files.push(task.file.to_string());
            }
            Err(error) if error.kind == proto::ErrorKind::Host => return Err(error),
            // Trying again would not mend it. What depends on it shows a missing dependency.
            Err(error) => {
                tracing::warn!("the proposed task {:?} was not added: {error}", proposal.title);
                ids.push(format!("new-{}", ids.len() + 1));
            }
        }
    }
    Ok(files)
}

async fn write_status(
    services: &Services,
    run: &Arc<Run>,
    files: &mut Vec<String>,
) -> Result<Option<TaskState>> {
    if run.shown == run.state() && run.edits.is_empty() && run.finish().is_none() {
        return Ok(None);
    }
    let (seen, record) = (Arc::new(OnceLock::new()), run.clone());
    let before = seen.clone();
    let decide = move |task: &Task| {
        before.get_or_init(|| task.file.to_string());
        let (started, finished) = match record.phase {
            _ if record.turns.is_empty() => (None, None),
            Phase::Closed { at, .. } => (Some(record.started), Some(at)),
            _ => (Some(record.started), None),
        };
        let status =
            status_for(&record, task).map(|state| Edit::State { state, started, finished });
        record.edits.iter().cloned().chain(status).collect()
    };
    let Some(task) = services.store.edit(&run.task, decide).await? else { return Ok(None) };
    files.extend(seen.get().cloned().into_iter().chain([task.file.to_string()]));
    Ok(Some(task.state).filter(|state| *state == run.state()))
}

/// What to write over the status that `task` has on disk at this instant.
fn status_for(run: &Run, task: &Task) -> Option<TaskState> {
    let state = run.state();
    let same_text = task.fingerprint == run.terms.fingerprint;
    match run.finish() {
        Some(Finish::Landed { .. }) if same_text || run.purpose == Purpose::Revert => Some(state),
        _ if run.purpose == Purpose::Revert => None,
        Some(Finish::Withdrawn { .. }) => (run.shown != state).then_some(state),
        // The verdict is on a text that a person has just replaced, which is still to be done.
        Some(_) if !same_text => (task.state == TaskState::Running).then_some(TaskState::Pending),
        _ if !same_text || task.state != run.shown && ends_a_run(task.state) => None,
        _ => Some(state),
    }
}
