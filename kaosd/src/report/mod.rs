//! A task's report: what was done, and the evidence for it. People commit these files, so the
//! values of passed secrets are masked.

mod page;

use std::fs;
use std::path::Path;

use proto::{Error, Result, TaskState, t};

use crate::config::{Secrets, Settings};
use crate::disk;
use crate::runs::{Phase, Purpose, Run};
use crate::workspace::Repo;

/// Beside the reports: those of a task's earlier runs.
const EARLIER: &str = "earlier";

/// Writes the run's report, and gives the files written, from the tasks folder. A report that
/// another run or a person left there is kept, and linked.
pub async fn write(
    repo: &Repo,
    settings: &Settings,
    run: &Run,
    reference: &str,
) -> Result<Vec<String>> {
    let changes = match run.change() {
        // Only git's own clean-up can take the commits away, and the status must still be written.
        Some((from, to)) => repo.changes(from, to).await.unwrap_or_default(),
        None => Vec::new(),
    };
    let mut text = Secrets::of(settings).mask(&page::render(run, &changes, reference));
    let (folder, name) = (settings.tasks_dir.clone(), run.terms.report.clone());
    let mark = format!("<!-- kaos run {} -->", run.id);
    disk::blocking(move || {
        let earlier = keep_earlier(&folder, &name, &mark)?;
        if !earlier.is_empty() {
            text += &format!("\n## {}\n\n", t!("report-earlier"));
        }
        for file in earlier.iter().filter_map(|file| Path::new(file).file_name()?.to_str()) {
            text += &format!("- [{file}](<{EARLIER}/{file}>)\n");
        }
        disk::replace(&folder.join(&name), format!("{text}\n{mark}\n").as_bytes())?;
        Ok(earlier.into_iter().chain([name]).collect())
    })
    .await
}

/// Moves a report without `mark` aside, and gives all that have been, from the tasks folder.
fn keep_earlier(folder: &Path, name: &str, mark: &str) -> Result<Vec<String>> {
    let Some(present) = disk::read_if_present(&folder.join(name))? else { return Ok(Vec::new()) };
    let (reports, file) = name.rsplit_once('/').unwrap_or((".", name));
    let numbered =
        |number: usize| format!("{reports}/{EARLIER}/{}-{number}.md", file.trim_end_matches(".md"));
    let mut earlier: Vec<_> =
        (1..).map(numbered).take_while(|file| folder.join(file).exists()).collect();
    if !String::from_utf8_lossy(&present).contains(mark) {
        let next = numbered(earlier.len() + 1);
        fs::create_dir_all(folder.join(reports).join(EARLIER))
            .and_then(|()| fs::rename(folder.join(name), folder.join(&next)))
            .map_err(Error::at(folder.join(&next)))?;
        earlier.push(next);
    }
    Ok(earlier)
}

/// The command that moves a run on from where it has stopped. `reference` names its task.
pub fn next_command(run: &Run, reference: &str) -> Option<String> {
    Some(match (&run.phase, run.state()) {
        (Phase::Waiting { .. }, _) => format!("kaosctl answer {reference} TEXT"),
        (Phase::Review { .. }, _) => format!("kaosctl approve {reference}"),
        _ if run.broken_tip().is_some() => format!("kaosctl run {reference}"),
        (Phase::Held { .. }, _) | (_, TaskState::Failed | TaskState::Cancelled) => {
            format!("kaosctl retry {reference}")
        }
        (_, TaskState::Done) if run.purpose == Purpose::Plan => {
            "kaosctl status --state backlog".into()
        }
        _ => return None,
    })
}
