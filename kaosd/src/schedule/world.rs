//! Everything that the engine knows, as plain data. The scheduler decides on it, and the fronts
//! read copies of it.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use jiff::Timestamp;
use proto::TaskState;

use crate::config::Settings;
use crate::runs::{History, Interrupt, Memory, Phase, Purpose, Run, ends_a_run};
use crate::tasks::{Fingerprint, Task, TaskKey, TaskSet};
use crate::workspace::{Branch, CommitId, Landings};

#[derive(Clone)]
pub struct World {
    pub settings: Arc<Settings>,
    pub tasks: Arc<TaskSet>,
    pub runs: BTreeMap<TaskKey, Open>,
    pub history: Arc<History>,
    pub memory: Memory,
    pub ground: Ground,
    pub base: Base,
    /// `--paused`, until `resume`.
    pub started_paused: bool,
    /// Pending tasks of another tool's backlog that no person has agreed to spend on.
    pub unconsented: usize,
    pub stopping: bool,
    /// Nothing runs, and nothing will until a person acts or a distant time comes.
    pub idle: bool,
    /// Tasks whose wrong status has been dealt with since their files last changed.
    pub mended: Arc<HashSet<TaskKey>>,
    /// By what they are about, so that each replaces or clears its own.
    pub warnings: BTreeMap<&'static str, String>,
}

/// The repository and the host, as last seen.
#[derive(Clone)]
pub struct Ground {
    pub target: Branch,
    /// `None` if the target is missing.
    pub tip: Option<CommitId>,
    pub checkout: Option<Branch>,
    pub landings: Arc<Landings>,
    pub disk_is_low: bool,
    /// Why the last look failed.
    pub fault: Option<String>,
}

/// Whether the checks pass on the target, before any agent has touched it.
#[derive(Debug, Clone, PartialEq)]
pub enum Base {
    Unknown,
    Checking,
    Good(CommitId),
    Bad {
        commit: CommitId,
        reason: String,
    },
    /// A person said to go ahead all the same.
    Waived,
}

/// A run that is not yet in the history.
#[derive(Debug, Clone)]
pub struct Open {
    pub run: Arc<Run>,
    /// The run as its record, its task's file and its report have it. People are shown this one,
    /// so whoever sees "done" finds the report.
    pub published: Option<Arc<Run>>,
    pub dirty: bool,
    pub publishing: bool,
    pub agent: AgentStep,
    pub doubt: Option<Doubt>,
    /// A change that a branch switch made, not a person.
    pub excused: Option<Change>,
    pub trouble: Option<Trouble>,
    /// Where it is in the merge queue.
    pub standing: Option<proto::Phase>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum AgentStep {
    None,
    ToLaunch,
    /// It may be running already, or have ended.
    ToAdopt,
    Launching,
    Running,
    Frozen,
}

/// A difference between a run and its task's file that KAOS did not make.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Change {
    Gone,
    Status(TaskState),
    Text(Fingerprint),
    Answered(u64),
}

/// A change that is left to settle before it is believed. Meanwhile nothing starts or lands.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Doubt {
    pub change: Change,
    /// `None` while it is being examined.
    pub quiet_at: Option<Timestamp>,
}

/// A step that the host refused, and that is tried again.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Trouble {
    pub message: String,
    pub tries: u32,
    pub retry_at: Timestamp,
    /// The step was the writing of the record, the report or the task's file.
    pub in_writing: bool,
}

impl Trouble {
    pub fn needs_person(&self) -> bool {
        self.tries >= 3
    }
}

impl Open {
    pub fn new(run: Run) -> Self {
        Self {
            run: Arc::new(run),
            published: None,
            dirty: true,
            publishing: false,
            agent: AgentStep::None,
            doubt: None,
            excused: None,
            trouble: None,
            standing: None,
        }
    }

    pub fn is_written(&self) -> bool {
        !self.dirty && !self.publishing
    }

    /// Whether it may be acted on: it is on disk, and its task's file agrees with it.
    pub fn is_settled(&self) -> bool {
        self.is_written() && self.doubt.is_none()
    }

    /// Between two turns it keeps its seat, so that new work does not overtake a retry.
    pub fn holds_seat(&self) -> bool {
        match self.run.phase {
            Phase::Working { .. } => true,
            Phase::Ready(_) => !self.run.parked && !self.is_written(),
            _ => false,
        }
    }

    pub fn change(&self, task: Option<&Task>) -> Option<Change> {
        let run = &self.run;
        let closing =
            matches!(run.phase, Phase::Working { interrupt: Some(Interrupt::Close(_)), .. });
        if closing || run.finish().is_some() || run.purpose == Purpose::Revert {
            return None;
        }
        let Some(task) = task else { return Some(Change::Gone) };
        if task.state != run.shown && ends_a_run(task.state) {
            return Some(Change::Status(task.state));
        }
        if task.fingerprint != run.terms.fingerprint {
            return Some(Change::Text(task.fingerprint));
        }
        match run.phase {
            Phase::Waiting { answers, .. } if task.answers != answers => {
                task.answers.map(Change::Answered)
            }
            _ => None,
        }
    }
}

impl Ground {
    pub fn unseen(target: Branch) -> Self {
        Self {
            target,
            tip: None,
            checkout: None,
            landings: Arc::default(),
            disk_is_low: false,
            fault: None,
        }
    }
}

impl World {
    /// With no past.
    pub fn new(settings: Settings, tasks: Arc<TaskSet>, ground: Ground) -> Self {
        Self {
            settings: Arc::new(settings),
            tasks,
            runs: BTreeMap::new(),
            history: Arc::default(),
            memory: Memory::default(),
            ground,
            base: Base::Unknown,
            started_paused: false,
            unconsented: 0,
            stopping: false,
            idle: false,
            mended: Arc::default(),
            warnings: BTreeMap::new(),
        }
    }

    /// The run that people are shown for a task.
    pub fn shown_run(&self, task: &TaskKey) -> Option<&Arc<Run>> {
        self.runs.get(task)?.published.as_ref()
    }

    /// Run records and git outrank the status word.
    pub fn state(&self, task: &Task) -> TaskState {
        match self.shown_run(&task.key) {
            Some(run) => run.state(),
            None => self.true_state(task).unwrap_or(task.state),
        }
    }

    /// The state of a task whose file has an old word: after a stash, a branch switch or a save
    /// from a stale buffer.
    pub fn true_state(&self, task: &Task) -> Option<TaskState> {
        if !matches!(task.state, TaskState::Pending | TaskState::Running) {
            return None;
        }
        if self.landing(task).is_some() {
            return Some(TaskState::Done);
        }
        let last = self.history.latest(&task.key).filter(|_| task.state == TaskState::Running)?;
        (last.unwritten && last.fingerprint == task.fingerprint).then_some(last.state)
    }

    /// The commit with which this very text landed, unless it was reverted.
    pub fn landing(&self, task: &Task) -> Option<&CommitId> {
        self.ground.landings.get(&task.fingerprint.to_string())
    }

    pub fn is_done(&self, task: &Task) -> bool {
        self.state(task) == TaskState::Done
    }

    /// The task as commands take it, quoted for a shell.
    pub fn reference(&self, task: &TaskKey) -> String {
        let qualified = self.tasks.get(task).and_then(|task| self.tasks.qualified(task));
        proto::text::shell_word(qualified.as_deref().unwrap_or(task.id().as_str())).into_owned()
    }
}
