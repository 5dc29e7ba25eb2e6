//! What surrounds every page: the bar, the banners, and the form for a new task.

use askama::Template;
use axum::extract::State;
use proto::{Hold, Problem, Result, Status, TaskState, t};

use super::assets;
use super::failure::{Reply, html};
use crate::engine::Handle;

const MOST_PROBLEMS: usize = 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Section {
    Board,
    Console,
    Graph,
    Digest,
    Docs,
    Log,
    Other,
}

pub struct Link {
    pub url: &'static str,
    /// Also its icon's.
    pub name: &'static str,
    pub label: String,
    /// What follows `g`.
    pub key: char,
    pub count: usize,
    pub is_current: bool,
}

pub struct Frame {
    pub status: Status,
    /// The folder that styles and scripts are loaded from.
    pub assets: String,
    pub has_libraries: bool,
    /// The roles and agents that a new task can name.
    pub agents: Vec<String>,
    holds: Vec<Hold>,
    section: Section,
    heading: String,
}

impl Frame {
    pub async fn new(handle: &Handle, section: Section, heading: &str) -> Result<Self> {
        let settings = handle.settings();
        Ok(Self {
            status: handle.status(&[], Some(0)).await?,
            assets: format!("/assets/{:x}", handle.services().started.as_millisecond()),
            has_libraries: assets::has_libraries(),
            agents: settings.roles.keys().chain(settings.agents.keys()).cloned().collect(),
            holds: handle.holds(),
            section,
            heading: heading.into(),
        })
    }

    pub fn project(&self) -> &str {
        self.status.daemon.project.rsplit('/').next().unwrap_or_default()
    }

    fn count(&self, states: &[TaskState]) -> usize {
        states.iter().filter_map(|state| self.status.counts.get(state)).sum()
    }

    fn needy(&self) -> usize {
        self.count(&[TaskState::Waiting, TaskState::Review, TaskState::Failed])
    }

    /// Among many tabs, the count shows that something waits.
    pub fn title(&self) -> String {
        let count =
            Some(self.needy()).filter(|count| *count > 0).map(|count| format!("({count}) "));
        format!("{}{} · {} · KAOS", count.unwrap_or_default(), self.heading, self.project())
    }

    pub fn links(&self) -> [Link; 6] {
        let running = self.count(&[TaskState::Running]);
        let links = [
            (Section::Board, "/", "board", t!("web-board"), 'b', 0),
            (Section::Console, "/console", "console", t!("web-console"), 'c', running),
            (Section::Graph, "/graph", "graph", t!("web-graph"), 'g', 0),
            (Section::Digest, "/digest", "digest", t!("web-digest"), 'i', self.needy()),
            (Section::Docs, "/docs", "docs", t!("web-docs"), 'd', 0),
            (Section::Log, "/log", "log", t!("web-log"), 'l', 0),
        ];
        links.map(|(section, url, name, label, key, count)| Link {
            url,
            name,
            label,
            key,
            count,
            is_current: section == self.section,
        })
    }

    /// Each with whether resuming ends it.
    pub fn holds(&self) -> impl Iterator<Item = (&Hold, bool)> {
        self.holds.iter().map(|hold| (hold, hold.next.as_deref() == Some("kaosctl resume")))
    }

    pub fn problems(&self) -> impl Iterator<Item = &Problem> {
        self.status.problems.iter().take(MOST_PROBLEMS)
    }

    pub fn notices(&self) -> usize {
        self.status.problems.len() + self.status.daemon.warnings.len()
    }
}

#[derive(Template)]
#[template(path = "frame.html")]
struct Alone {
    frame: Frame,
}

/// The stream for pages on which nothing else changes.
pub async fn alone(State(handle): State<Handle>) -> Reply {
    html(&Alone { frame: Frame::new(&handle, Section::Other, "").await? })
}
