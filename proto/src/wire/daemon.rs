use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Billing, HistoryEntry, Problem, TaskId, TaskState, TaskView, Time, Tokens};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Status {
    pub daemon: DaemonView,
    /// Of all tasks, whichever are listed.
    pub counts: BTreeMap<TaskState, usize>,
    pub tasks: Vec<TaskView>,
    pub problems: Vec<Problem>,
}

/// What keeps a run's processes together, best first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Containment {
    /// A transient systemd scope.
    Scope,
    /// A cgroup v2 child of the daemon's own.
    Cgroup,
    /// The shim's process tree.
    Subreaper,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct DaemonView {
    pub pid: u32,
    pub version: String,
    pub project: String,
    /// Relative to the project, if it is inside it.
    pub tasks_dir: String,
    pub target: String,
    pub started: Time,
    pub containment: Containment,
    pub sandbox: bool,
    pub max_parallel: usize,
    pub paused: bool,
    /// Why no task starts.
    pub pause: Option<Hold>,
    /// Nothing runs, and nothing will start until a person acts or saves a task.
    pub idle: bool,
    pub agents: Vec<AgentView>,
    pub today: Spending,
    /// Limits that this host cannot enforce, settings that did not load, a refused push.
    pub warnings: Vec<String>,
}

/// Where the web board listens, on 127.0.0.1.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct BoardView {
    /// For a browser. It holds the secret.
    pub url: String,
    pub port: u16,
    /// For `Authorization: Bearer`.
    pub secret: String,
}

/// Why something stands still.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Hold {
    pub reason: String,
    /// The command that ends it.
    pub next: Option<String>,
    /// When it ends by itself.
    pub until: Option<Time>,
}

/// An agent that is in use.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct AgentView {
    pub name: String,
    pub billing: Billing,
    pub pause: Option<Hold>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Spending {
    pub usd: f64,
    /// What subscriptions' work would have cost.
    pub notional_usd: f64,
    /// Set aside for the agents that are running.
    pub reserved_usd: f64,
    pub budget_usd: f64,
    pub tokens: Tokens,
}

/// What happened while its owner was away.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Digest {
    pub since: Time,
    pub landed: Vec<HistoryEntry>,
    pub needs_person: Vec<TaskView>,
    pub running: Vec<TaskView>,
    /// Pending tasks, each with its reason.
    pub waiting: Vec<TaskView>,
    /// Tasks that agents proposed in the period, and that are still in the backlog.
    pub proposed: Vec<TaskView>,
    /// The queue's pause, those of agents, and a day's budget that is spent.
    pub holds: Vec<Hold>,
    /// The time that agents worked.
    pub agent_seconds: f64,
    pub spending: Spending,
}

/// What `init` did. Paths are relative to the project.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Initialized {
    pub created: Vec<String>,
    /// They were there already, and were not touched.
    pub kept: Vec<String>,
    /// The commands that will check the agents' work.
    pub checks: Vec<String>,
}

/// One thing that `doctor` tried.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Finding {
    pub topic: String,
    pub health: Health,
    pub message: String,
    pub remedy: Option<String>,
}

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Health {
    Ok,
    Warning,
    Failure,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Event {
    /// Grows with each event, across restarts too.
    pub seq: u64,
    pub time: Time,
    pub kind: EventKind,
    pub id: Option<TaskId>,
    /// The task as commands take it.
    pub task: Option<String>,
    pub title: Option<String>,
    pub message: String,
    /// Whether it goes to the `notify` command.
    pub needs_person: bool,
    /// The command that answers it.
    pub next: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum EventKind {
    /// An agent started a turn.
    Started,
    /// An agent's work entered the merge queue.
    Queued,
    /// The work goes back to its agent.
    Retrying,
    Question,
    Review,
    Done,
    Failed,
    Cancelled,
    /// The queue, an agent or one task stands still.
    Paused,
    Resumed,
    /// Nothing more can run.
    Finished,
    /// Task files changed.
    Tasks,
    Settings,
    Stopping,
}
