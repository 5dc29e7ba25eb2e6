use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{TaskId, TaskState, Time};

/// Where a running task is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    /// Between two turns of its agent.
    Resuming,
    Agent,
    /// The agent runs in a terminal.
    Terminal,
    Frozen,
    /// In the merge queue, behind others.
    Queued,
    Checking,
    /// The checker role reads the diff.
    Inspecting,
    Landing,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Tokens {
    pub input: u64,
    pub output: u64,
}

impl Tokens {
    pub fn plus(self, other: Self) -> Self {
        Self {
            input: self.input.saturating_add(other.input),
            output: self.output.saturating_add(other.output),
        }
    }
}

/// What pays for an agent's work.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Billing {
    ApiKey,
    /// Its dollars are notional.
    Subscription,
    /// The agent reports no cost, so only time and attempts bound it.
    Unmetered,
    #[default]
    Unknown,
}

/// One turn of an agent. Several turns make one attempt where a question or a pause came between.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct AttemptView {
    /// From 1; what `task.logs` takes.
    pub turn: u32,
    pub attempt: u32,
    pub agent: String,
    pub model: Option<String>,
    pub started: Time,
    pub seconds: Option<f64>,
    pub cost_usd: Option<f64>,
    pub tokens: Option<Tokens>,
    /// What came of it, once that is known.
    pub result: Option<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct TestCount {
    pub passed: u32,
    pub failed: u32,
    pub skipped: u32,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CheckView {
    pub name: String,
    pub command: String,
    pub passed: bool,
    pub seconds: f64,
    pub tests: Option<TestCount>,
    /// The end of a failed check's output.
    pub output: Option<String>,
}

/// The checks, run on one commit because a person asked.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Verification {
    /// What a task's commit was held against.
    pub base: Option<String>,
    pub commit: String,
    pub passed: bool,
    pub checks: Vec<CheckView>,
    /// What the guards let through, the tests before and after, and what `Accept` proved.
    pub notes: Vec<String>,
    /// Why it did not pass, or what else was found.
    pub reason: Option<String>,
}

/// A run that has ended.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct HistoryEntry {
    pub id: TaskId,
    pub title: String,
    pub state: TaskState,
    pub run: String,
    pub attempts: u32,
    pub started: Time,
    pub finished: Time,
    pub cost_usd: Option<f64>,
    pub commit: Option<String>,
    pub reason: Option<String>,
    /// Relative to the project.
    pub report: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Diff {
    pub base: String,
    pub commit: String,
    pub patch: String,
    /// The patch was too long to send whole; `git diff BASE COMMIT` shows it.
    pub truncated: bool,
}
