//! Telling what a person did to a task's file from what git did to it.

use std::path::Path;

use proto::{Result, TaskState};

use crate::config::Settings;
use crate::engine::Services;
use crate::runs::Run;
use crate::schedule::Change;
use crate::tasks::{Edit, Task};
use crate::workspace::CommitId;

pub enum Examination {
    /// A person made the change.
    Meant,
    BranchSwitch,
    Answer(String),
}

pub async fn examine(
    services: &Services,
    settings: &Settings,
    run: &Run,
    change: Change,
) -> Examination {
    if let Change::Answered(_) = change {
        let answer = services.store.text(&run.task).await.ok().and_then(|text| text.answers);
        return answer.map_or(Examination::Meant, Examination::Answer);
    }
    match came_with_a_switch(services, settings, run).await {
        Ok(true) => Examination::BranchSwitch,
        _ => Examination::Meant,
    }
}

/// Whether another branch is checked out now, and the task's file is just as that one has it.
async fn came_with_a_switch(services: &Services, settings: &Settings, run: &Run) -> Result<bool> {
    let repo = &services.repo;
    if repo.current_branch().await? == run.checkout {
        return Ok(false);
    }
    let task = services.store.watch().borrow().get(&run.task).cloned();
    if let Some(task) = task {
        return repo.is_unmodified(settings.tasks_dir.join(&*task.file)).await;
    }
    let file = Path::new(&run.terms.file);
    if settings.tasks_dir.join(file).exists() {
        return repo.is_unmodified(settings.tasks_dir.join(file)).await;
    }
    // A switch removes only what the old branch tracks, in any state folder, and the new one lacks.
    let (Some(folder), Some(name), Some(old)) =
        (repo.tasks_prefix(settings), file.file_name(), &run.checkout)
    else {
        return Ok(false);
    };
    let tracks_it = async |commit: Option<CommitId>| -> Result<bool> {
        let Some(commit) = commit else { return Ok(false) };
        let files = repo.files(&commit).await?;
        Ok(files
            .iter()
            .map(Path::new)
            .any(|path| path.starts_with(&folder) && path.ends_with(name)))
    };
    Ok(tracks_it(repo.tip(old).await?).await? && !tracks_it(repo.head().await?).await?)
}

/// Writes the status that a task really has. A pending one that git put there is left as it is,
/// since a dirty file would make `git stash pop` or the switch back fail. Gives whether it wrote.
pub async fn mend(
    services: &Services,
    settings: &Settings,
    task: &Task,
    state: TaskState,
) -> Result<bool> {
    let path = settings.tasks_dir.join(&*task.file);
    if task.state == TaskState::Pending && services.repo.is_unmodified(&path).await? {
        return Ok(false);
    }
    let seen = (task.state, task.fingerprint);
    let decide = move |task: &Task| {
        let edit = Edit::state(state);
        ((task.state, task.fingerprint) == seen).then_some(edit).into_iter().collect()
    };
    Ok(services.store.edit(&task.key, decide).await?.is_some_and(|task| task.state == state))
}
