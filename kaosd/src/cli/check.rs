//! `kaosd check`: the tasks as a daemon would read them. Nothing is started or written.

use kaosd::config::Settings;
use kaosd::disk;
use kaosd::runs::Records;
use kaosd::tasks::{self, check::Report};
use kaosd::workspace::{Branch, Landings};
use proto::Result;
use proto::paths::Paths;

/// `paths` is `None` for a folder of tasks that is in no project. Gives whether all is well.
pub async fn run(paths: Option<Paths>, settings: &Settings, json: bool) -> Result<bool> {
    let folder = &settings.tasks_dir;
    let read = disk::blocking({
        let folder = folder.clone();
        move || Ok(tasks::read(&folder))
    });
    let (set, landings) = tokio::join!(read, async { landings(&paths?, settings).await.ok() });
    let (set, landings) = (set?, landings.unwrap_or_default());
    let report = Report::new(&set, |fingerprint| landings.get(&fingerprint.to_string()).is_some());
    let here = std::env::current_dir().unwrap_or_default();
    super::print(&if json {
        report.json()
    } else {
        report.text(folder.strip_prefix(here).unwrap_or(folder))
    });
    Ok(report.is_clean())
}

async fn landings(paths: &Paths, settings: &Settings) -> Result<Landings> {
    let target = match &settings.target {
        Some(name) => Some(Branch::new(name)?),
        None => Records::new(&paths.state).memory()?.target,
    };
    Landings::peek(&paths.project, &paths.state, target).await
}
