//! One file's text as tasks, and edits to them as new text.
//!
//! A [`Document`] is the file's lines (`page`) and one [`Section`] a task, found by the reader of
//! its layout (`layout`). From there on all layouts share the code: `state` and `settings` say what
//! a section means, and `restate` and `notes` splice changes into the slices that they read.

mod compose;
mod depends;
mod fields;
mod front;
mod headline;
mod layout;
mod notes;
mod page;
mod restate;
mod settings;
mod signs;
mod splice;
mod state;
mod status;
#[cfg(test)]
mod tests;

use std::borrow::Borrow;
use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use proto::{Error, Problem, Result, TaskId, TaskState, t};

pub use self::compose::Draft;
use self::fields::{Field, Form};
use self::headline::Headline;
pub use self::notes::new_question;
use self::page::{Kind, Page};
pub use self::restate::Surroundings;
use super::place::Place;
use super::task::{Edit, Fingerprint, Layout, Task, TaskKey, Ties, printable};
use super::words::{Label, Tongue};
use super::{ids, limit};

pub struct Document<'a> {
    page: Page<'a>,
    place: Place<'a>,
    layout: Layout,
    foreign: bool,
    /// It has more tasks than a whole folder may, and so gives none.
    crowded: bool,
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

/// A file after an edit.
pub struct Rewritten {
    pub path: String,
    pub text: String,
    pub tasks: Vec<Task>,
    pub problems: Vec<Problem>,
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
        document.key_file = document.place.key_file(document.layout == Layout::Backlog).into();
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
            file: self.place.path.into(),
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
            depends_on: Vec::new(),
            agent: None,
            model: None,
            timeout: None,
            accept: None,
            may_change: Vec::new(),
            review: false,
            tags: Box::default(),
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

    /// Also says whether the task has any text beside its fields.
    fn fingerprint(&self, section: &Section<'a>, title: &str) -> (Fingerprint, bool) {
        let mut essence = String::with_capacity(self.page.slice(section.lines.clone()).len() + 64);
        essence.extend([&self.key_file, "\0", section.id, "\0", title, "\0"]);
        let mut has_text = false;
        let mut fields = section.fields.iter().peekable();
        let mut skip_to = 0;
        for (at, line) in self.page.lines(section.lines.clone()) {
            let (mut volatile, mut known) = (false, false);
            let on_line = fields.clone().take_while(|field| field.lines.start <= at);
            while let Some(field) = fields.next_if(|field| field.lines.start <= at) {
                known |= !matches!(field.label, Label::Other | Label::Description);
                if let Some(end) = self.volatile_until(field) {
                    (volatile, skip_to) = (true, skip_to.max(end));
                }
            }
            if line.kind == Kind::Front || volatile {
                for field in on_line.filter(|field| self.is_essential(field)) {
                    let below = self.page.slice(field.below());
                    has_text |= field.label == Label::Description;
                    push_words(&mut essence, field.value);
                    push_words(&mut essence, below);
                }
            } else if at >= skip_to && Some(at) != section.first && !line.is_table_rule() {
                let text = line.item().map_or(line.text, |(_, rest)| rest);
                if matches!(line.kind, Kind::Text | Kind::Code | Kind::Heading(_)) {
                    push_words(&mut essence, text);
                    let header = self.page.line(at + 1).is_table_rule();
                    has_text |=
                        !known && !header && line.level().is_none() && !notes::is_placeholder(text);
                }
            }
        }
        (Fingerprint::of(essence), has_text)
    }

    /// The line after a field or block that changes while a task is worked on.
    fn volatile_until(&self, field: &Field<'a>) -> Option<usize> {
        match field.label {
            Label::Status | Label::State if status::read(self.status_text(field)).is_some() => {
                Some(self.status_end(field))
            }
            Label::Status | Label::Priority => Some(field.lines.start + 1),
            _ => (field.is_block() || field.is_own() || field.is_time()).then_some(field.lines.end),
        }
    }

    /// Other tools rewrite front matter as they please, so little of it counts.
    fn is_essential(&self, field: &Field<'a>) -> bool {
        match field.form {
            Form::Front => matches!(field.label, Label::Description | Label::Accept),
            _ => self.volatile_until(field).is_none(),
        }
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

fn push_words(essence: &mut String, text: &str) {
    for word in text.split_whitespace() {
        let word = word.trim_matches(['✅', '✔', '✓', '\u{fe0f}']);
        if !word.is_empty() {
            essence.push_str(word);
            essence.push(' ');
        }
    }
}

fn line_number(line: usize) -> u32 {
    u32::try_from(line + 1).unwrap_or(u32::MAX)
}

/// Applies `edits` to `before`, one of `all` the tasks in `text`. Refuses unless the result reads
/// back with that task in its new state, and no other difference in what any task asks for.
pub fn rewrite(
    before: &Task,
    all: &[impl Borrow<Task>],
    text: &str,
    edits: &[Edit],
    surroundings: &dyn Surroundings,
) -> Result<Rewritten> {
    let refused = || {
        let id = before.id().as_str();
        Error::refused(t!("tasks-cannot-edit", id = id, file = before.file.as_str()))
            .hint(t!("tasks-cannot-edit-hint"))
    };
    let (mut path, mut text, mut state) = (before.file.clone(), text.to_owned(), before.state);
    for edit in edits {
        let document = Document::new(&path, &text);
        let section = document.section(&before.key).ok_or_else(refused)?;
        (path, text) = match edit {
            Edit::State { state: new, started, finished } => {
                state = *new;
                document.restate(section, state, [*started, *finished], surroundings)
            }
            Edit::Ask(question) => (path.clone(), document.ask(section, question)),
            Edit::Answer(answer) => (path.clone(), document.answer(section, answer)),
            Edit::CarryBack { given, returned } => {
                (path.clone(), document.carry_back(section, given, returned))
            }
        };
        if matches!(edit, Edit::CarryBack { .. }) {
            // Where only its boxes give a task's state, the agent's ticks must not make it done.
            let document = Document::new(&path, &text);
            let section = document.section(&before.key).ok_or_else(refused)?;
            if document.state(section).0 != state {
                (path, text) = document.restate(section, state, [None; 2], surroundings);
            }
        }
    }
    let document = Document::new(&path, &text);
    let (tasks, problems) = (document.tasks(), document.problems());
    let unharmed = |(old, new): (&Task, &Task)| {
        old.asks_the_same(new) && new.state == if old.key == before.key { state } else { old.state }
    };
    if all.len() != tasks.len() || !all.iter().map(Borrow::borrow).zip(&tasks).all(unharmed) {
        return Err(refused());
    }
    Ok(Rewritten { path, text, tasks, problems })
}
