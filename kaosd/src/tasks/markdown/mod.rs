//! One file's text as tasks, and edits to them as new text.
//!
//! A [`Document`] is the file's lines (`page`) and one [`Section`] a task, found by the reader of
//! its layout (`layout`). From there on all layouts share the code: `state` and `settings` say what
//! a section means, and `restate` and `notes` splice changes into the slices that they read.

mod compose;
mod depends;
mod fields;
mod fingerprint;
mod front;
mod headline;
mod layout;
mod notes;
mod page;
mod restate;
mod rewrite;
mod settings;
mod signs;
mod splice;
mod state;
mod status;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use proto::{Problem, TaskId, TaskState, t};

pub use self::compose::Draft;
use self::fields::{Field, Form};
use self::headline::Headline;
pub use self::notes::new_question;
use self::page::Page;
pub use self::restate::Surroundings;
pub use self::rewrite::rewrite;
use super::place::Place;
use super::task::{Fingerprint, Layout, Task, TaskKey, Terms, Ties, printable};
use super::words::{Label, Tongue};
use super::{ids, limit};

pub struct Document<'a> {
    page: Page<'a>,
    place: Place<'a>,
    layout: Layout,
    foreign: bool,
    /// It has more tasks than a whole folder may, and so gives none.
    crowded: bool,
    file: Arc<str>,
    key_file: Arc<str>,
    sections: Vec<Section<'a>>,
    /// The rows of a plan's index, by canonical ID.
    index: HashMap<String, Vec<Field<'a>>>,
}

/// One task's part of a page.
#[derive(Default)]
struct Section<'a> {
    id: &'a str,
    /// It has no ID, so its file's name serves as one.
    unnumbered: bool,
    nth: u32,
    headline: Headline<'a>,
    /// The line of its heading or its box. A file of its own may have neither.
    first: Option<usize>,
    /// All its lines but those of its subtasks.
    lines: Range<usize>,
    check_box: Option<&'a str>,
    fields: Vec<Field<'a>>,
    /// An earlier section.
    parent: Option<usize>,
    has_children: bool,
    /// How many headings that are no task stand above it.
    group: u32,
    above: Option<signs::Above>,
}

/// What is wrong at a line of the page, counted from 0.
struct Fault {
    line: usize,
    message: String,
    hint: String,
}

impl<'a> Section<'a> {
    fn task_id(&self) -> TaskId {
        if self.unnumbered { TaskId::new(&ids::from_name(self.id)) } else { TaskId::new(self.id) }
    }

    fn labelled(&self, label: Label) -> impl Iterator<Item = &Field<'a>> + Clone {
        self.fields.iter().filter(move |field| field.label == label)
    }

    fn in_front(&self, label: Label) -> Option<&Field<'a>> {
        self.labelled(label).find(|field| field.form == Form::Front)
    }

    fn tongue(&self) -> Tongue {
        self.fields.iter().map(|field| field.tongue).max().unwrap_or_default()
    }
}

impl<'a> Document<'a> {
    /// `path` is relative to the tasks folder.
    pub fn new(path: &'a str, text: &'a str) -> Self {
        let mut document = Self {
            page: Page::new(text),
            place: Place::of(path),
            layout: Layout::Plan,
            foreign: false,
            crowded: false,
            file: path.into(),
            key_file: Arc::default(),
            sections: Vec::new(),
            index: HashMap::new(),
        };
        if document.page.len() <= limit::FILE_LINES {
            layout::find_sections(&mut document);
        }
        document.crowded = document.sections.len() > limit::TASKS;
        if document.crowded {
            document.sections = Vec::new();
        }
        let key_file = document.place.key_file(document.layout == Layout::Backlog);
        document.key_file = if key_file == path { document.file.clone() } else { key_file.into() };
        let mut seen = HashMap::new();
        for section in &mut document.sections {
            section.nth =
                *seen.entry(section.id.to_lowercase()).and_modify(|nth| *nth += 1).or_insert(1);
        }
        document
    }

    pub fn tasks(&self) -> Vec<Task> {
        self.sections.iter().zip(0..).map(|(section, place)| self.task(section, place)).collect()
    }

    /// What is wrong outside any task.
    pub fn problems(&self) -> Vec<Problem> {
        let refusal = |message| vec![Fault { line: 0, message, hint: t!("tasks-too-many-hint") }];
        let faults = if self.page.len() > limit::FILE_LINES {
            refusal(t!("tasks-too-many-lines", limit = limit::FILE_LINES))
        } else if self.crowded {
            refusal(t!("tasks-crowded", limit = limit::TASKS))
        } else {
            layout::nameless(self)
        };
        faults.into_iter().map(|fault| self.problem(fault)).collect()
    }

    fn problem(&self, Fault { line, message, hint }: Fault) -> Problem {
        Problem { file: self.place.path.into(), line: line_number(line), message, hint: Some(hint) }
    }

    fn section(&self, key: &TaskKey) -> Option<&Section<'a>> {
        self.sections.iter().find(|section| {
            (section.unnumbered || section.id == key.id.as_str()) && section.nth == key.nth
        })
    }

    fn title(&self, section: &Section) -> String {
        let stated = section.in_front(Label::Title).map(|field| front::text(&self.page, field));
        let title = stated.unwrap_or_else(|| match section.headline.title() {
            title
                if title.is_empty()
                    && let Some(field) = section.labelled(Label::Title).next() =>
            {
                field.value.into()
            }
            title if title.is_empty() && !self.layout.shares_file() => {
                self.place.topic().replace(['-', '_'], " ")
            }
            title => title,
        });
        printable(title.trim(), limit::TITLE_CHARS)
    }

    fn task(&self, section: &Section<'a>, place: u32) -> Task {
        let (state, doubt) = self.state(section);
        let title = self.title(section);
        let (fingerprint, has_text) = self.fingerprint(section, &title);
        let line =
            section.first.filter(|_| self.page.front.is_empty() || self.layout.shares_file());
        let line = line.unwrap_or(0);
        let parent = section.parent.and_then(|parent| self.sections.get(parent));
        let mut task = Task {
            key: TaskKey { file: self.key_file.clone(), id: section.task_id(), nth: section.nth },
            file: self.file.clone(),
            line: line_number(line),
            state,
            fingerprint,
            answers: self.answers(section).map(|text| Fingerprint::of(text).short()),
            foreign: self.foreign,
            ties: Ties {
                place,
                layout: self.layout,
                parent: parent.map(|parent| TaskId::new(parent.id)),
                parallel: section.headline.parallel.then_some(section.group),
                archived: self.place.folder == Some(TaskState::Cancelled),
                ..Ties::default()
            },
            title,
            depends_on: Box::default(),
            terms: Terms::default(),
            fault: None,
        };
        let wrong_setting = self.read_settings(section, line, &mut task);
        let titled =
            matches!(self.layout, Layout::Backlog | Layout::Checklist) && !task.title.is_empty();
        let empty = !has_text && !titled && !section.has_children;
        let fault = doubt.or_else(|| self.flaw(section, line, empty)).or(wrong_setting);
        task.fault = fault.filter(|_| !task.is_closed()).map(|fault| Box::new(self.problem(fault)));
        task
    }

    fn flaw(&self, section: &Section, line: usize, empty: bool) -> Option<Fault> {
        let (line, message, hint) = match self.page.unclosed {
            Some(open) if open < section.lines.end => {
                (open, t!("tasks-unclosed"), t!("tasks-unclosed-hint"))
            }
            _ if !ids::is_usable(section.task_id().as_str()) => {
                let line = section.in_front(Label::Id).map_or(line, |field| field.lines.start);
                (line, t!("tasks-bad-id", id = printable(section.id, 60)), t!("tasks-bad-id-hint"))
            }
            _ if empty => (
                line,
                t!("tasks-empty", id = section.task_id().to_string()),
                t!("tasks-empty-hint"),
            ),
            _ => return None,
        };
        Some(Fault { line, message, hint })
    }

    /// What an agent gets, and the answers so far. `beside` says where a checklist's documents are.
    pub fn text(
        &self,
        key: &TaskKey,
        beside: impl FnOnce() -> Option<String>,
    ) -> Option<(String, Option<String>)> {
        let section = self.section(key)?;
        let mut parts = Vec::new();
        if self.layout == Layout::Checklist {
            let mut above = self.page.lines(0..section.lines.start).rev();
            let heading = above.find(|(_, line)| line.level().is_some());
            parts
                .extend(heading.map(|(_, line)| t!("tasks-under-heading", heading = line.title())));
            parts.extend(beside());
        }
        if let Some(parent) = section.parent.and_then(|parent| self.sections.get(parent)) {
            parts.push(t!("tasks-part-of", id = parent.id, title = self.title(parent)));
        }
        if section.has_children {
            parts.push(t!("tasks-has-subtasks"));
        }
        let own = self.page.slice(section.lines.clone()).replace("\r\n", "\n").replace('\r', "\n");
        let margin = ids::span(&own, |c| c == ' ' || c == '\t').0;
        parts.push(
            own.lines()
                .map(|line| line.strip_prefix(margin).unwrap_or(line))
                .collect::<Vec<_>>()
                .join("\n"),
        );
        Some((parts.join("\n\n") + "\n", self.answers(section)))
    }
}

fn line_number(line: usize) -> u32 {
    u32::try_from(line + 1).unwrap_or(u32::MAX)
}
