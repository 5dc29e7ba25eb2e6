//! What `kaosd check` prints: the tasks as KAOS reads them, and what is wrong with their files.

use std::fmt::Write;
use std::path::Path;

use proto::{Problem, TaskId, TaskState, t};
use serde::Serialize;

use super::task::printable;
use super::{Fingerprint, Task, TaskSet};

/// Serialized, this is the output of `--json`.
#[derive(Debug, Serialize)]
pub struct Report<'a> {
    pub tasks: Vec<Checked<'a>>,
    pub problems: &'a [Problem],
    /// Markdown files in which no task was found.
    pub skipped: &'a [String],
}

#[derive(Debug, Serialize)]
pub struct Checked<'a> {
    pub id: &'a TaskId,
    pub title: &'a str,
    pub state: TaskState,
    pub depends_on: &'a [TaskId],
    pub file: &'a str,
    pub line: u32,
    pub reason: Option<String>,
    pub attempts: u32,
    pub ready: bool,
}

const SKIPPED_SHOWN: usize = 10;

impl<'a> Report<'a> {
    /// A pending task whose fingerprint has `landed` is done.
    pub fn new(set: &'a TaskSet, landed: impl Fn(&Fingerprint) -> bool) -> Self {
        let has_landed =
            |task: &Task| task.state == TaskState::Pending && landed(&task.fingerprint);
        let is_done = |task: &Task| task.state == TaskState::Done || has_landed(task);
        let checked = |task: &'a Task, state, reason: Option<String>| Checked {
            id: task.id(),
            title: &task.title,
            state,
            depends_on: &task.depends_on,
            file: &task.file,
            line: task.line,
            ready: state == TaskState::Pending && reason.is_none(),
            reason,
            attempts: 0,
        };
        let tasks = set.iter().map(|task| match task.state {
            _ if has_landed(task) => checked(task, TaskState::Done, Some(t!("tasks-landed"))),
            TaskState::Pending => checked(task, task.state, set.blocker(task, is_done)),
            _ => checked(
                task,
                task.state,
                set.problem(task).and_then(|_| set.blocker(task, is_done)),
            ),
        });
        let copies = set.copies().filter_map(|copy| {
            let task = set.get(&copy.key)?;
            let state = if task.fingerprint == copy.fingerprint { task.state } else { copy.state };
            Some(checked(copy, state, Some(t!("tasks-copy-of", file = &*task.file))))
        });
        Self {
            tasks: tasks.chain(copies).collect(),
            problems: set.problems(),
            skipped: set.skipped(),
        }
    }

    /// If not, the command exits with 1.
    pub fn is_clean(&self) -> bool {
        self.problems.is_empty()
    }

    pub fn json(&self) -> String {
        let json = serde_json::to_string(self).unwrap_or_default();
        // JSON lets these through as they are, and terminals obey them.
        let raw = |c: char| ('\u{7f}'..='\u{9f}').contains(&c);
        let mut safe = String::with_capacity(json.len() + 1);
        json.chars().for_each(|c| {
            if raw(c) { _ = write!(safe, "\\u{:04x}", u32::from(c)) } else { safe.push(c) }
        });
        safe + "\n"
    }

    /// `folder` is the tasks folder as the reader would type it; it goes before each file.
    pub fn text(&self, folder: &Path) -> String {
        let path = |file: &str| folder.join(file).components().as_path().display().to_string();
        let mut lines = Vec::new();
        for Problem { file, line, message, hint } in self.problems {
            lines.push(format!("{}:{line}: {message}", path(file)));
            lines
                .extend(hint.as_deref().map(|hint| format!("  {}", t!("tasks-hint", hint = hint))));
        }
        lines.extend(
            self.skipped
                .iter()
                .take(SKIPPED_SHOWN)
                .map(|file| t!("tasks-skipped", file = path(file))),
        );
        if self.skipped.len() > SKIPPED_SHOWN {
            lines.push(t!("tasks-skipped-more", count = self.skipped.len() - SKIPPED_SHOWN));
        }
        let count = |fits: fn(&&Checked) -> bool| self.tasks.iter().filter(fits).count();
        lines.push(t!(
            "tasks-summary",
            tasks = self.tasks.len(),
            ready = count(|task| task.ready),
            blocked = count(|task| task.state == TaskState::Pending && !task.ready),
            done = count(|task| task.state == TaskState::Done),
            problems = self.problems.len(),
        ));
        lines.iter().map(|line| printable(line, 4000) + "\n").collect()
    }
}
