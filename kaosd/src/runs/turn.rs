//! The record of one turn: one process of an agent, from its start to its saved work.

use jiff::Timestamp;
use proto::{AttemptView, Time, Tokens};
use serde::{Deserialize, Serialize};

use super::Charge;
use crate::agents::Assignment;
use crate::supervise::Outcome;
use crate::verify::Evidence;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TurnRecord {
    /// From 1, and never used twice in a run.
    pub number: u32,
    pub attempt: u32,
    pub assignment: Assignment,
    pub interactive: bool,
    pub started: Timestamp,
    /// The most that it may spend.
    pub cap_usd: f64,
    pub result: Option<TurnResult>,
    /// What came of it, if it did not simply pass.
    pub remark: Option<String>,
    /// The checks that kept its work from landing, or passed it for review.
    pub evidence: Option<Evidence>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TurnResult {
    pub ended: Timestamp,
    pub outcome: Outcome,
    pub cost_usd: Option<f64>,
    pub tokens: Option<Tokens>,
    /// A subscription paid, within its quota.
    pub notional: bool,
    pub summary: String,
    pub denials: Vec<String>,
    /// The titles of the tasks that it proposed.
    pub proposed: Vec<String>,
    /// The ref that holds all of its work.
    pub saved: Option<String>,
    pub left_out: Vec<String>,
}

impl TurnRecord {
    pub fn charge(&self) -> Option<Charge> {
        let result = self.result.as_ref()?;
        Some(Charge {
            at: result.ended,
            usd: result.cost_usd,
            notional: result.notional,
            tokens: result.tokens.unwrap_or_default(),
            seconds: result.outcome.duration.as_secs_f64(),
        })
    }

    pub fn view(&self) -> AttemptView {
        let result = self.result.as_ref();
        AttemptView {
            turn: self.number,
            attempt: self.attempt,
            agent: self.assignment.agent.clone(),
            model: self.assignment.model.clone(),
            started: Time(self.started),
            seconds: result.map(|result| result.outcome.duration.as_secs_f64()),
            cost_usd: result.and_then(|result| result.cost_usd),
            tokens: result.and_then(|result| result.tokens),
            result: self.remark.clone(),
        }
    }
}
