//! What an agent is asked to do in one turn.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use proto::TaskId;
use serde::{Deserialize, Serialize};

use super::{Assignment, Conversation};
use crate::config::Settings;

/// Why the agent gets this turn.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Brief {
    Start,
    /// After a stop, a limit or a crash.
    Continue,
    /// The task's text changed.
    Rewritten,
    Failed {
        reason: String,
        output: String,
    },
    Guard {
        findings: Vec<String>,
    },
    Answered {
        answer: String,
    },
    /// By a person.
    Rejected {
        reason: String,
    },
    /// By the checker role.
    SentBack {
        reasons: String,
    },
    /// The checker role reads work that has passed the checks.
    Inspect {
        patch: String,
    },
}

#[derive(Debug, Clone)]
pub struct Turn {
    /// The shim's directory, which also keeps what [`super::conclude`] needs.
    pub dir: PathBuf,
    pub slot: PathBuf,
    pub project: PathBuf,
    pub settings: Arc<Settings>,
    pub assignment: Assignment,
    pub id: TaskId,
    pub title: String,
    pub markdown: String,
    pub attempt: u32,
    pub purpose: Purpose,
    pub brief: Brief,
    /// Files of the slot that hold conflict markers.
    pub conflicts: Vec<String>,
    pub checks: Vec<String>,
    pub accept: Option<String>,
    pub conversation: Option<Conversation>,
    pub budget_usd: f64,
    pub timeout: Duration,
    pub interactive: bool,
}

/// What a turn is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Purpose {
    Work,
    /// The task's text is a goal, for which the agent proposes tasks.
    Plan,
    Inspect,
}

impl Turn {
    /// The conversation, unless it was held with another agent.
    pub(super) fn resumes(&self) -> Option<&Conversation> {
        let Assignment { agent, kind, .. } = &self.assignment;
        self.conversation.as_ref().filter(|held| held.agent == *agent && held.kind == *kind)
    }
}

#[cfg(test)]
impl Turn {
    pub(super) fn example(agent: &str) -> Self {
        let settings = Arc::new(Settings::default());
        Self {
            dir: "/state/turn-1".into(),
            slot: "/state/slot".into(),
            project: "/project".into(),
            assignment: super::assign(&settings, Some(agent), None, false),
            settings,
            id: TaskId::new("T03"),
            title: "Add a parser".into(),
            markdown: "# T03: Add a parser\n\nParse dates.\n".into(),
            attempt: 1,
            purpose: Purpose::Work,
            brief: Brief::Start,
            conflicts: Vec::new(),
            checks: vec!["go test ./...".into()],
            accept: None,
            conversation: None,
            budget_usd: 2.5,
            timeout: Duration::from_mins(30),
            interactive: false,
        }
    }
}
