//! What becomes of work that the merge queue does not land.

use std::time::Duration;

use jiff::Timestamp;
use proto::t;

use super::{Finish, Phase, Purpose, Rules, Run};
use crate::agents::Brief;
use crate::verify::{Evidence, Failure, Verdict};
use crate::workspace::CommitId;

pub(super) const MOST_CONFLICTS: u32 = 3;
/// The waits before work that failed for an outside reason is checked again by itself.
const OUTSIDE_WAITS: [Duration; 3] =
    [Duration::from_secs(20), Duration::from_mins(2), Duration::from_mins(15)];
/// The signature of work that is held because the target fails without it.
const BROKEN_TARGET: &str = "target";

/// What the merge queue found, for work that does not land now.
#[derive(Debug)]
#[expect(clippy::large_enum_variant, reason = "it is boxed wherever it is kept")]
pub enum Ruling {
    Verdict(Verdict),
    Conflict(Vec<String>),
    /// The target has all of it already.
    Empty,
}

impl Run {
    /// Takes the merge queue's word on work that does not land now.
    pub fn settle(&mut self, ruling: Ruling, rules: Rules) {
        match ruling {
            Ruling::Verdict(verdict) => self.follow_verdict(verdict, rules),
            Ruling::Empty => {
                self.work = None;
                self.fail(t!("run-already-there"), "", rules);
            }
            Ruling::Conflict(files) => {
                let reason = t!("run-conflict", files = files.join(", "));
                self.remark(reason.clone());
                self.setbacks.conflicts += 1;
                if self.setbacks.conflicts > MOST_CONFLICTS {
                    self.review(reason);
                } else {
                    self.phase = Phase::Ready(Brief::Continue.into());
                }
            }
        }
        // A revert has no agent to go back to.
        if self.purpose == Purpose::Revert && self.finish().is_none() {
            let reason = self.evidence.as_ref().and_then(Evidence::reason);
            let reason = reason.unwrap_or_else(|| t!("run-revert-conflict"));
            self.close(Finish::Failed { reason }, rules.now);
        }
    }

    fn follow_verdict(&mut self, verdict: Verdict, rules: Rules) {
        match verdict {
            Verdict::Cancelled => {}
            Verdict::Passed(pass) => {
                self.keep_with_turn(pass.evidence().clone());
                if self.needs_inspection(rules.settings) {
                    // The turn reads the patch itself, so that the record stays small.
                    self.phase = Phase::Ready(Brief::Inspect { patch: String::new() }.into());
                } else {
                    self.review(t!("run-review"));
                }
            }
            Verdict::Unchecked(evidence) => {
                self.evidence = Some(evidence);
                self.review(t!("run-unchecked"));
            }
            Verdict::Failed(Failure { reason, output, evidence, .. }) => {
                self.keep_with_turn(evidence);
                self.fail(reason, &output, rules);
            }
            Verdict::Outside(Failure { reason, signature, evidence, .. }) => {
                self.evidence = Some(evidence);
                let wait = OUTSIDE_WAITS.get(self.setbacks.outside as usize);
                self.setbacks.outside += 1;
                let until = wait.and_then(|wait| rules.now.checked_add(*wait).ok());
                self.phase = Phase::Held { reason, signature, until };
            }
            Verdict::Guarded(guarded) => {
                let reason = t!("run-guarded", findings = guarded.findings.join("; "));
                self.keep_with_turn(guarded.evidence);
                self.remark(reason.clone());
                self.setbacks.guards += 1;
                if self.setbacks.guards > 1 {
                    self.review(reason);
                } else {
                    self.phase = Phase::Ready(Brief::Guard { findings: guarded.findings }.into());
                }
            }
        }
    }

    /// A person asked for it, so a target that fails may be the very thing that it is for.
    pub fn may_mend_the_target(&self) -> bool {
        self.named || self.purpose == Purpose::Revert
    }

    /// Holds work that failed on a target that fails without it, for `reason`.
    pub fn await_mending(&mut self, reason: &str, evidence: &Evidence) {
        self.evidence = Some(evidence.clone());
        let reason = t!("run-target-fails", reason = reason);
        self.phase = Phase::Held { reason, signature: BROKEN_TARGET.into(), until: None };
    }

    /// The failing tip that its work waits to see the last of.
    pub fn broken_tip(&self) -> Option<&CommitId> {
        match &self.phase {
            Phase::Held { signature, .. } if signature == BROKEN_TARGET => {
                self.evidence.as_ref()?.base.as_ref()
            }
            _ => None,
        }
    }

    /// A person lets the work go on, and with it the agent, should there be another conflict.
    pub fn approve(&mut self, now: Timestamp) {
        (self.approved, self.setbacks.conflicts) = (true, 0);
        self.enqueue(now);
    }

    fn keep_with_turn(&mut self, evidence: Evidence) {
        if let Some(turn) = self.turns.last_mut() {
            turn.evidence = Some(evidence.clone());
        }
        self.evidence = Some(evidence);
    }
}
