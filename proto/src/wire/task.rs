use std::fmt;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{AttemptView, CheckView, Phase, Time};

/// A task's ID as its file spells it. It is users' text: never a path, a ref or an option as it is.
#[derive(
    Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
pub struct TaskId(Arc<str>);

impl TaskId {
    pub fn new(text: &str) -> Self {
        Self(text.into())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for TaskId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&self.0)
    }
}

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum TaskState {
    /// Never started by itself.
    Backlog,
    Pending,
    Running,
    /// Waits for an answer.
    Waiting,
    /// Waits for a person's decision.
    Review,
    Done,
    Failed,
    Cancelled,
}

impl TaskState {
    pub const ALL: [Self; 8] = [
        Self::Backlog,
        Self::Pending,
        Self::Running,
        Self::Waiting,
        Self::Review,
        Self::Done,
        Self::Failed,
        Self::Cancelled,
    ];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Backlog => "backlog",
            Self::Pending => "pending",
            Self::Running => "running",
            Self::Waiting => "waiting",
            Self::Review => "review",
            Self::Done => "done",
            Self::Failed => "failed",
            Self::Cancelled => "cancelled",
        }
    }

    pub fn emoji(self) -> &'static str {
        match self {
            Self::Backlog => "📋",
            Self::Pending => "⏳",
            Self::Running => "🔄",
            Self::Waiting => "❓",
            Self::Review => "👀",
            Self::Done => "✅",
            Self::Failed => "❌",
            Self::Cancelled => "🚫",
        }
    }
}

/// A task in a list.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TaskView {
    pub id: TaskId,
    pub title: String,
    pub state: TaskState,
    /// Only what the task itself declares.
    pub depends_on: Vec<TaskId>,
    /// Relative to the tasks folder.
    pub file: String,
    pub line: u32,
    /// Why the task is not done, or how it came to be.
    pub reason: Option<String>,
    /// Attempts made in its latest run.
    pub attempts: u32,
    /// Pending, with nothing in its way but its turn.
    pub ready: bool,
    /// Nothing happens to this task until a person acts.
    pub needs_person: bool,
    /// `file#id`, present when commands need it because the ID alone fits several tasks.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub qualified: Option<String>,
    /// The command that moves the task on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub next: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub phase: Option<Phase>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub started: Option<Time>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub finished: Option<Time>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cost_usd: Option<f64>,
    /// The commit that landed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
}

impl TaskView {
    /// What commands take to name this task.
    pub fn reference(&self) -> &str {
        self.qualified.as_deref().unwrap_or(self.id.as_str())
    }
}

/// One task in full.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TaskDetail {
    #[serde(flatten)]
    pub task: TaskView,
    /// Its file, relative to the project.
    pub path: String,
    /// The task's markdown.
    pub text: String,
    /// The question that waits for an answer.
    pub question: Option<String>,
    /// Each time an agent worked on it in its latest run, oldest first.
    pub turns: Vec<AttemptView>,
    /// The latest checks of its work.
    pub checks: Vec<CheckView>,
    /// The report's path, relative to the project.
    pub report: Option<String>,
    /// The states that `task.move` accepts now.
    pub moves: Vec<TaskState>,
}

/// A task to be written. It gets the next free ID.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct NewTask {
    pub title: String,
    pub body: String,
    pub depends_on: Vec<String>,
    pub agent: Option<String>,
    pub model: Option<String>,
    pub priority: Option<String>,
    /// A command that must pass on the finished work.
    pub accept: Option<String>,
    pub author: Option<String>,
    /// Keep it from starting by itself.
    pub backlog: bool,
}

/// Something wrong in a task file.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Problem {
    /// Relative to the tasks folder.
    pub file: String,
    pub line: u32,
    pub message: String,
    pub hint: Option<String>,
}

/// A task and the tasks that it waits for, declared or implied, each named as commands take it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct GraphNode {
    pub task: String,
    pub title: String,
    pub state: TaskState,
    pub after: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct SearchHit {
    /// Relative to the project.
    pub file: String,
    pub line: u32,
    pub text: String,
    /// The task whose text or report this is, as commands take it.
    pub task: Option<String>,
}

impl SearchHit {
    /// A search gives no more than this.
    pub const MOST: usize = 500;
}
