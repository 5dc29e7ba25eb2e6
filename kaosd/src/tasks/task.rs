//! A task as the rest of KAOS sees it. Its text stays on disk.

use std::fmt::{self, Write};
use std::ops::Deref;
use std::str::FromStr;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use jiff::Timestamp;
use proto::{Problem, TaskId, TaskState};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::words;
use crate::config::Only;

/// Names a task for as long as it exists: its file less any state folder, and its ID.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct TaskKey {
    pub(super) file: Arc<str>,
    pub(super) id: TaskId,
    /// From 1. More only where a file repeats an ID.
    pub(super) nth: u32,
}

impl TaskKey {
    pub fn id(&self) -> &TaskId {
        &self.id
    }

    /// Unique, and safe as the name of a file or a ref.
    pub fn slug(&self) -> String {
        let hash = Fingerprint::of(self.to_string()).to_string();
        let id = plain_name(self.id.as_str()).replace('.', "-");
        format!("{id}-{}", hash.get(..12).unwrap_or_default())
    }
}

/// `text` with only what is harmless in a path or an argument.
pub(super) fn plain_name(text: &str) -> String {
    let latin = words::latin(text);
    let parts = latin.split(|c: char| !c.is_ascii_alphanumeric() && c != '.' && c != '_');
    let parts = parts.map(|part| part.trim_matches('.')).filter(|part| !part.is_empty());
    let name: String = parts.collect::<Vec<_>>().join("-").chars().take(60).collect();
    if name.is_empty() { "task".into() } else { name }
}

impl fmt::Display for TaskKey {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}#{}", self.file, self.id)?;
        if self.nth > 1 { write!(f, "~{}", self.nth) } else { Ok(()) }
    }
}

impl FromStr for TaskKey {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (file, id) = text.rsplit_once('#').ok_or("expected file#id")?;
        let repeated = id.split_once('~').and_then(|(id, nth)| Some((id, nth.parse().ok()?)));
        let (id, nth) = repeated.unwrap_or((id, 1));
        Ok(Self { file: file.into(), id: TaskId::new(id), nth })
    }
}

/// What a task asks for: its file, ID, title and body, without what changes as it is worked on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Fingerprint([u8; 16]);

impl Fingerprint {
    pub(super) fn of(bytes: impl AsRef<[u8]>) -> Self {
        Self(Sha256::digest(bytes).first_chunk().copied().unwrap_or_default())
    }

    pub(super) fn short(self) -> u64 {
        u64::from_be_bytes(self.0.first_chunk().copied().unwrap_or_default())
    }
}

impl fmt::Display for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:032x}", u128::from_be_bytes(self.0))
    }
}

impl FromStr for Fingerprint {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let number = u128::from_str_radix(text, 16).ok().filter(|_| text.len() == 32);
        number.map(|number| Self(number.to_be_bytes())).ok_or("expected 32 hexadecimal digits")
    }
}

macro_rules! stored_as_text {
    ($($name:ty),*) => {$(
        impl From<$name> for String {
            fn from(value: $name) -> Self {
                value.to_string()
            }
        }

        impl TryFrom<String> for $name {
            type Error = &'static str;

            fn try_from(text: String) -> Result<Self, Self::Error> {
                text.parse()
            }
        }
    )*};
}
stored_as_text!(TaskKey, Fingerprint);

#[derive(Debug, Clone, PartialEq)]
pub struct Task {
    pub key: TaskKey,
    pub title: String,
    /// Relative to the tasks folder.
    pub file: Arc<str>,
    pub line: u32,
    pub state: TaskState,
    /// Only what the task declares, spelt as the targets spell their IDs.
    pub depends_on: Box<[TaskId]>,
    pub fingerprint: Fingerprint,
    pub terms: Terms,
    /// A stable hash of the text under Answers.
    pub answers: Option<u64>,
    /// It belongs to another tool: Backlog.md, Spec Kit or Kiro.
    pub foreign: bool,

    pub(super) ties: Ties,
    /// What is wrong with the task's own text.
    pub(super) fault: Option<Box<Problem>>,
}

/// The optional fields of a task.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Stated {
    pub agent: Option<String>,
    pub model: Option<String>,
    pub timeout: Option<Duration>,
    pub accept: Option<String>,
    /// Valid patterns for `config::Globs`.
    pub may_change: Vec<String>,
    pub review: bool,
    pub(super) tags: Vec<(Tag, Box<str>)>,
}

/// Reads as [`Stated`]. Most tasks state nothing, and then it takes no room.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Terms(Option<Box<Stated>>);

impl From<Stated> for Terms {
    fn from(stated: Stated) -> Self {
        Self((stated != Stated::default()).then(|| stated.into()))
    }
}

impl Deref for Terms {
    type Target = Stated;

    fn deref(&self) -> &Stated {
        static NOTHING: LazyLock<Stated> = LazyLock::new(Stated::default);
        self.0.as_deref().unwrap_or(&NOTHING)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Tag {
    Label,
    Milestone,
    Assignee,
}

/// How a task stands to the others. While these stay the same, so do the links between tasks.
#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct Ties {
    /// Lower runs first.
    pub priority: u8,
    /// Its position in its file.
    pub place: u32,
    pub layout: Layout,
    /// `None` if it has no dependency field.
    pub needs: Option<Box<[Need]>>,
    pub parent: Option<TaskId>,
    /// It is marked `[P]`. Neighbours with the same number have no heading between them.
    pub parallel: Option<u32>,
    pub archived: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Layout {
    #[default]
    OwnFile,
    Backlog,
    Plan,
    Checklist,
}

impl Layout {
    pub fn shares_file(self) -> bool {
        matches!(self, Self::Plan | Self::Checklist)
    }
}

/// One entry of a dependency field.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Need {
    /// Counted from the task's own line, so that it stays the same when the text above grows.
    pub line: i32,
    pub target: Target,
}

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Target {
    /// An ID or `file#id`.
    Id(TaskId),
    Range(TaskId, TaskId),
    AllAbove,
    /// Understood only if it is a task's name, or part of the title of the entry before it.
    Words(Box<str>),
}

impl Task {
    pub fn id(&self) -> &TaskId {
        &self.key.id
    }

    /// Whether it fits each list of `only` that is not empty.
    pub fn selected_by(&self, only: &Only) -> bool {
        let plain = |name: &str| name.trim_start_matches('@').to_lowercase();
        let fits = |kind: Tag, wanted: &[String]| {
            let has = |name: &String| {
                self.terms.tags.iter().any(|(tag, own)| *tag == kind && plain(own) == plain(name))
            };
            wanted.is_empty() || wanted.iter().any(has)
        };
        fits(Tag::Label, &only.labels)
            && fits(Tag::Milestone, &only.milestones)
            && fits(Tag::Assignee, &only.assignees)
    }

    /// Whether both ask for the same work on the same terms.
    pub(super) fn asks_the_same(&self, other: &Self) -> bool {
        fn terms(task: &Task) -> impl PartialEq {
            let needs = task
                .ties
                .needs
                .as_ref()
                .map(|needs| needs.iter().map(|need| &need.target).collect::<Vec<_>>());

            (&task.key, task.fingerprint, needs, &task.terms, task.foreign, task.ties.priority)
        }
        terms(self) == terms(other)
    }

    /// Nothing more will be done about it.
    pub(super) fn is_closed(&self) -> bool {
        matches!(self.state, TaskState::Done | TaskState::Cancelled)
    }

    pub(super) fn problem(&self, message: String, hint: String) -> Problem {
        Problem { file: self.file.to_string(), line: self.line, message, hint: Some(hint) }
    }
}

/// A change to a task's file. Repeating one changes nothing more, and none changes the fingerprint.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Edit {
    /// Times go only into a file of the task's own. `None` leaves a time as it is, except that
    /// a pending or running task loses its finished time.
    State {
        state: TaskState,
        started: Option<Timestamp>,
        finished: Option<Timestamp>,
    },
    Ask(String),
    Answer(String),
    /// The ticks and notes that an agent added to its copy.
    CarryBack {
        given: String,
        returned: String,
    },
}

impl Edit {
    pub fn state(state: TaskState) -> Self {
        Self::State { state, started: None, finished: None }
    }
}

/// Users' text for a message or a terminal: one line, with no control characters.
pub(super) fn printable(text: &str, most: usize) -> String {
    let mut shown = String::with_capacity(text.len().min(most));
    let mut chars = text.chars();
    for c in chars.by_ref().take(most) {
        match c {
            '\t' | '\n' | '\r' | '\u{a0}' => shown.push(' '),
            '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {}
            c if c.is_control() => _ = write!(shown, "{}", c.escape_unicode()),
            c => shown.push(c),
        }
    }
    shown.extend(chars.next().map(|_| '…'));
    shown
}
