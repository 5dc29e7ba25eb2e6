//! Reading the settings, the repository and the disk.

use std::sync::Arc;

use proto::paths::Paths;
use proto::{Error, Result, t};

use super::described;
use crate::config::{Loaded, Settings};
use crate::disk;
use crate::engine::Services;
use crate::runs::RunId;
use crate::schedule::Ground;
use crate::tasks::TaskKey;
use crate::workspace::{Branch, Candidate};

pub struct LookRequest {
    pub settings: Arc<Settings>,
    /// A `kaos.toml` that has gone is more likely being saved or stashed than meant to be.
    pub needs_file: bool,
    pub remembered_target: Option<Branch>,
    pub ground: Ground,
    /// Runs whose landing may have happened unseen.
    pub unconfirmed: Vec<(TaskKey, RunId)>,
}

pub struct Look {
    pub settings: Result<Loaded>,
    pub ground: Ground,
    pub landed: Vec<(TaskKey, Candidate)>,
}

pub async fn look(services: Arc<Services>, request: LookRequest) -> Look {
    let host = services.clone();
    let read = disk::blocking(move || Ok((host.source.load(), free_disk(&host.paths)))).await;
    let (loaded, free) = read.unwrap_or_else(|error| (Err(error), u64::MAX));
    let loaded = loaded.and_then(|loaded| match loaded.has_file {
        false if request.needs_file => Err(Error::invalid(t!("engine-settings-gone"))),
        _ => Ok(loaded),
    });
    let settings = loaded.as_ref().map_or(&*request.settings, |loaded| &loaded.settings);
    let disk_is_low = free < settings.limits.free_disk.0;
    let (ground, landed) = match read_repository(&services, &request, settings).await {
        Ok(found) => found,
        Err(error) => (Ground { fault: Some(described(&error)), ..request.ground }, Vec::new()),
    };
    Look { settings: loaded, ground: Ground { disk_is_low, ..ground }, landed }
}

async fn read_repository(
    services: &Services,
    request: &LookRequest,
    settings: &Settings,
) -> Result<(Ground, Vec<(TaskKey, Candidate)>)> {
    let repo = &services.repo;
    let target = match &settings.target {
        Some(name) => Branch::new(name)?,
        None => request.remembered_target.as_ref().unwrap_or(&request.ground.target).clone(),
    };
    // The tip first: whatever had landed by then is among the landings.
    let (tip, checkout) = tokio::try_join!(repo.tip(&target), repo.current_branch())?;
    let landings = Arc::new(repo.landings(&target, &request.ground.landings).await?);
    let mut landed = Vec::new();
    for (task, run) in &request.unconfirmed {
        if let Some(commit) = landings.of_run(run.as_str()) {
            let (tree, parent) = tokio::try_join!(repo.tree(commit), repo.parent(commit))?;
            landed.push((task.clone(), Candidate { commit: commit.clone(), tree, parent }));
        }
    }
    Ok((Ground { target, tip, checkout, landings, disk_is_low: false, fault: None }, landed))
}

/// The bytes free on the fuller of the project's and the state directory's file systems.
pub fn free_disk(paths: &Paths) -> u64 {
    [&paths.project, &paths.state]
        .into_iter()
        .filter_map(|path| disk::free(path))
        .min()
        .unwrap_or(u64::MAX)
}
