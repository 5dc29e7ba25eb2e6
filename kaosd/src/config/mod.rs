//! Settings. Weakest first: defaults, `kaos.toml`, the `KAOS_*` keys of `.env`, the environment,
//! flags.

mod load;
pub mod secrets;
mod values;

use std::collections::BTreeMap;
use std::num::{NonZeroU32, NonZeroUsize};
use std::path::PathBuf;
use std::time::Duration;

pub use load::{Loaded, Override, Source};
use proto::text::Language;
pub use secrets::Secrets;
use serde::Deserialize;
pub use values::{Globs, Hours, Memory, Share, Size, Span, Usd};

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// The branch that work lands on; by default the one checked out at the first start.
    pub target: Option<String>,
    /// Absolute once loaded.
    pub tasks_dir: PathBuf,
    pub max_parallel: NonZeroUsize,
    pub timeout: Span,
    pub attempts: NonZeroU32,
    pub default_agent: String,
    pub language: Language,
    /// The board's port; by default a free one, remembered.
    pub port: Option<u16>,
    pub only: Only,
    pub hours: Option<Hours>,
    pub review: Review,
    /// The remote that the target is pushed to after each landing.
    pub push: Option<values::Remote>,
    pub commit_tasks: bool,
    /// A command that gets each event that needs a person, as JSON on standard input.
    pub notify: Vec<String>,

    pub sandbox: Sandbox,
    /// More places that a sandboxed run may write to. Absolute once loaded.
    pub writable: Vec<PathBuf>,
    /// Hidden places that a sandboxed run may read after all.
    pub readable: Vec<PathBuf>,
    /// Caches that a slot keeps between uses.
    pub keep: Vec<String>,
    /// Untracked files of the checkout that each slot gets a copy of.
    pub copy: Vec<PathBuf>,
    /// Replaces the detected set-up; empty for none.
    pub setup: Option<String>,

    pub agents: BTreeMap<String, Agent>,
    pub roles: BTreeMap<String, Role>,
    pub checks: Vec<Check>,
    pub guards: Guards,
    pub limits: Limits,
    pub budget: Budget,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            target: None,
            tasks_dir: "TASKS".into(),
            max_parallel: NonZeroUsize::MIN.saturating_add(1),
            timeout: Span::minutes(30),
            attempts: NonZeroU32::MIN.saturating_add(2),
            default_agent: "claude".into(),
            language: Language::from_locale(),
            port: None,
            only: Only::default(),
            hours: None,
            review: Review::default(),
            push: None,
            commit_tasks: false,
            notify: Vec::new(),
            sandbox: Sandbox::default(),
            writable: Vec::new(),
            readable: Vec::new(),
            keep: ["target", "node_modules", ".venv"].map(String::from).into(),
            copy: Vec::new(),
            setup: None,
            agents: Agent::built_in().into(),
            roles: BTreeMap::new(),
            checks: Vec::new(),
            guards: Guards::default(),
            limits: Limits::default(),
            budget: Budget::default(),
        }
    }
}

impl Settings {
    pub fn push_remote(&self) -> Option<&str> {
        self.push.as_ref()?.name()
    }
}

/// Which tasks start by themselves. An empty list selects all.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Only {
    pub labels: Vec<String>,
    pub milestones: Vec<String>,
    pub assignees: Vec<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Review {
    /// Only when a guard trips, nothing checks the work, or the task asks for it.
    #[default]
    Auto,
    Always,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Sandbox {
    /// On where bubblewrap works.
    #[default]
    Auto,
    /// Nothing runs without it.
    Required,
    Off,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, serde::Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AgentKind {
    Claude,
    Codex,
    #[default]
    Command,
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Agent {
    #[serde(skip)]
    pub kind: AgentKind,
    /// Without one, a built-in agent keeps its kind and any other is a command.
    #[serde(rename = "kind")]
    stated_kind: Option<AgentKind>,
    /// The whole command line of the `command` kind; the program of the others.
    #[serde(default)]
    pub command: Vec<String>,
    #[serde(default)]
    pub pass_env: Vec<String>,
    /// More programs that the agent may run where there is no sandbox.
    #[serde(default)]
    pub allow: Vec<String>,
    pub model: Option<String>,
}

impl Agent {
    pub fn new(kind: AgentKind, command: Vec<String>) -> Self {
        let stated_kind = Some(kind);
        Self { kind, stated_kind, command, pass_env: Vec::new(), allow: Vec::new(), model: None }
    }

    fn built_in() -> [(String, Self); 2] {
        [("claude", AgentKind::Claude), ("codex", AgentKind::Codex)]
            .map(|(name, kind)| (name.to_owned(), Self::new(kind, vec![name.to_owned()])))
    }
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Role {
    pub agent: Option<String>,
    pub model: Option<String>,
    /// A stronger model, for a task's last attempt.
    pub last_model: Option<String>,
    pub instructions: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Check {
    pub name: String,
    /// Goes through `sh -c`, in the candidate's root.
    pub run: String,
    /// Never runs beside another check.
    #[serde(default)]
    pub exclusive: bool,
    /// A glob for the JUnit XML or TAP files that the check writes.
    pub results: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Guards {
    /// Test files, beside the usual names and folders.
    pub tests: Globs,
    /// Changes to these need a person, like those to `kaos.toml` and CI configuration.
    pub protected: Globs,
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    pub stall: Span,
    /// The time from asking a run to stop until it is killed.
    pub grace: Span,
    pub cpu_time: Option<Span>,
    /// A run's share of all processors.
    pub cpu: Option<Share>,
    pub memory: Memory,
    pub processes: NonZeroU32,
    pub log: Size,
    /// Nothing starts with less free disk than this.
    pub free_disk: Size,
    /// How long the logs and saved work of finished runs are kept.
    pub history_days: NonZeroU32,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            stall: Span::minutes(10),
            grace: Span(Duration::from_secs(5)),
            cpu_time: None,
            cpu: None,
            memory: Memory::Share(Share(0.5)),
            processes: NonZeroU32::MIN.saturating_add(4095),
            log: Size(64 << 20),
            free_disk: Size(256 << 20),
            history_days: NonZeroU32::MIN.saturating_add(29),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Budget {
    pub task_usd: Usd,
    pub day_usd: Usd,
    /// The share of a subscription's weekly quota that one day may use.
    pub day_quota: Share,
}

impl Default for Budget {
    fn default() -> Self {
        Self { task_usd: Usd(10.0), day_usd: Usd(100.0), day_quota: Share(0.5) }
    }
}
