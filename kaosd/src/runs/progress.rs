//! The rules that move a run on. Only the task's own failure spends an attempt; whatever else
//! sends work round again has its own bound.

use jiff::Timestamp;
use proto::{Billing, TaskState, t};

use super::{Errand, Finish, Interrupt, Phase, Purpose, Run, Setbacks, TurnRecord, TurnResult};
use crate::agents::{Account, Assignment, Brief, Ending};
use crate::config::{Review, Settings};
use crate::supervise::Outcome;
use crate::tasks::Edit;
use crate::workspace::{Branch, Candidate, Captured, CommitId, SlotId};

const MOST_LOSSES: u32 = 5;
/// A cap below this buys no reply.
pub const CENT: f64 = 0.01;

/// What the rules depend on, beside the run itself.
#[derive(Clone, Copy)]
pub struct Rules<'a> {
    pub settings: &'a Settings,
    pub now: Timestamp,
    /// What stands under the task's Answers.
    pub answers: Option<u64>,
}

/// A turn whose processes are gone and whose work is saved.
#[derive(Debug)]
pub struct TurnEnd {
    pub outcome: Outcome,
    pub account: Account,
    /// `None` for a turn that was only to read.
    pub captured: Option<Captured>,
}

impl TurnEnd {
    /// Whether the disk may be to blame for a failure, or may have cut finished work short.
    fn lacked_disk(&self, settings: &Settings) -> bool {
        const FULL: u64 = 1 << 20;
        let floor = match self.account.ending {
            Ending::Failed(_) => settings.limits.free_disk.0,
            Ending::Finished => settings.limits.free_disk.0.min(FULL),
            _ => 0,
        };
        self.outcome.free_disk.is_some_and(|free| free < floor)
    }
}

impl Run {
    /// Whether its next agent gets a text that none has had, which must then be fit to start.
    pub fn has_new_text(&self) -> bool {
        self.turns.is_empty()
            || matches!(self.phase, Phase::Ready(Errand { brief: Brief::Rewritten, .. }))
    }

    pub fn is_last_attempt(&self, settings: &Settings) -> bool {
        self.attempt >= settings.attempts.get()
    }

    /// What is left of the task's budget, if that buys anything.
    pub fn funds(&self, settings: &Settings) -> Option<f64> {
        Some(settings.budget.task_usd.0 - self.cost_usd().unwrap_or(0.0))
            .filter(|left| *left >= CENT.min(settings.budget.task_usd.0))
    }

    /// Whether its work lands as soon as the checks pass.
    pub fn lands_on_pass(&self, settings: &Settings) -> bool {
        self.approved || !(self.needs_inspection(settings) || self.needs_review(settings))
    }

    pub(super) fn needs_inspection(&self, settings: &Settings) -> bool {
        !self.inspected && settings.roles.contains_key("checker")
    }

    fn needs_review(&self, settings: &Settings) -> bool {
        self.terms.review || settings.review == Review::Always
    }

    pub fn begin_turn(
        &mut self,
        (slot, base): (SlotId, CommitId),
        assignment: Assignment,
        cap_usd: f64,
        now: Timestamp,
    ) {
        let Phase::Ready(errand) = &self.phase else { return };
        let number = self.turns.last().map_or(1, |turn| turn.number + 1);
        self.turns.pop_if(|never_started| never_started.result.is_none());
        self.turns.push(TurnRecord {
            number,
            attempt: self.attempt,
            assignment,
            interactive: errand.interactive,
            started: now,
            cap_usd,
            result: None,
            remark: None,
            evidence: None,
        });
        self.phase = Phase::Working { errand: errand.clone(), slot, base, interrupt: None };
        self.parked = false;
    }

    /// `end` is `None` if the agent never started.
    pub fn end_turn(&mut self, end: Option<TurnEnd>, rules: Rules) {
        let Phase::Working { errand, interrupt, .. } = self.phase.clone() else { return };
        let lacked_disk = end.as_ref().is_some_and(|end| end.lacked_disk(rules.settings));
        let ended = end.map(|end| self.take_in(end, rules.now));
        match (interrupt, ended) {
            (Some(interrupt), ended) => {
                self.remark(t!("run-interrupted"));
                self.phase = Phase::Ready(self.rest_of(errand.brief, ended.is_some()).into());
                self.interrupt(interrupt, rules.now);
            }
            (None, None) => {
                self.remark(t!("run-interrupted"));
                self.phase = Phase::Ready(errand);
            }
            _ if lacked_disk => self.survive_loss(t!("run-disk-full"), errand, rules.now),
            (None, Some(ending)) => self.follow(ending, errand, rules),
        }
    }

    /// Keeps what the turn produced, and gives its ending.
    fn take_in(
        &mut self,
        TurnEnd { outcome, account, captured }: TurnEnd,
        now: Timestamp,
    ) -> Ending {
        let mut ending = account.ending;
        let mut result = TurnResult {
            ended: now,
            outcome,
            cost_usd: account.cost_usd,
            tokens: account.tokens,
            notional: account.billing == Billing::Subscription
                && !account.quota.is_some_and(|quota| quota.overage),
            summary: account.summary,
            denials: account.denials,
            proposed: account.proposed.iter().map(|task| task.title.trim().to_owned()).collect(),
            saved: None,
            left_out: Vec::new(),
        };
        if let Some(captured) = captured {
            (result.saved, result.left_out) = (Some(captured.saved), captured.left_out);
            self.work = captured.work;
            (self.evidence, self.approved, self.inspected) = (None, false, false);
            self.conversation = account.conversation;
            if let (Ending::Finished, Some(fault)) = (&ending, captured.fault) {
                ending = Ending::Failed(fault);
            }
        }
        let copy = account.copy.map(|copy| (copy.given, copy.returned));
        self.carried.extend(copy.map(|(given, returned)| Edit::CarryBack { given, returned }));
        self.proposed.extend(account.proposed);
        if let Some(turn) = self.turns.last_mut() {
            turn.result = Some(result);
        }
        ending
    }

    fn follow(&mut self, ending: Ending, errand: Errand, rules: Rules) {
        let inspecting = errand.is_inspection();
        let refused = matches!(ending, Ending::Transient(_));
        self.setbacks.refusals = if refused { self.setbacks.refusals.saturating_add(1) } else { 0 };
        match ending {
            Ending::OverBudget => self.put_off(t!("run-cap-reached"), errand),
            Ending::UsageLimit { .. } => self.put_off(t!("run-usage-limit"), errand),
            Ending::NeedsMending { reason, .. } | Ending::Transient(reason) => {
                self.put_off(reason, errand);
            }
            Ending::ConversationLost => {
                self.survive_loss(t!("run-conversation-lost"), errand, rules.now)
            }
            Ending::Stopped | Ending::Lost => self.survive_loss(t!("run-lost"), errand, rules.now),
            ending if inspecting => self.follow_inspection(ending, rules),
            Ending::Asked(question) => self.ask(question, rules),
            Ending::Blocked(why) => self.ask(t!("run-blocked", why = why), rules),
            Ending::NothingToDo(why) => self.ask(t!("run-nothing-to-do", why = why), rules),
            Ending::Failed(reason) | Ending::SentBack(reason) => self.fail(reason, "", rules),
            Ending::Finished => self.hand_in(rules),
        }
    }

    fn follow_inspection(&mut self, ending: Ending, rules: Rules) {
        self.inspected = true;
        match ending {
            Ending::Finished if self.needs_review(rules.settings) => self.review(t!("run-review")),
            Ending::Finished => self.enqueue(rules.now),
            Ending::SentBack(reasons) => {
                let remark = t!("run-sent-back", reasons = reasons.as_str());
                self.remark(remark.clone());
                // The checks passed, so the last word is a person's.
                if self.is_last_attempt(rules.settings) {
                    self.review(remark);
                } else {
                    self.attempt += 1;
                    self.phase = Phase::Ready(Brief::SentBack { reasons }.into());
                }
            }
            _ => self.review(t!("run-inspection-failed")),
        }
    }

    fn hand_in(&mut self, rules: Rules) {
        let result = self.turns.last().and_then(|turn| turn.result.as_ref());
        let denial = result.and_then(|result| result.denials.first().cloned());
        let left_out = result.map(|result| result.left_out.join(", ")).unwrap_or_default();
        match (self.purpose, &self.work, self.proposals().len()) {
            (Purpose::Plan, _, 0) => self.fail(t!("run-no-plan"), "", rules),
            (Purpose::Plan, _, tasks) => self.close(Finish::Planned { tasks }, rules.now),
            (_, Some(_), _) => self.enqueue(rules.now),
            _ if left_out.is_empty() => match denial {
                Some(denial) => self.fail(t!("run-no-change-denied", denial = denial), "", rules),
                None => self.fail(t!("run-no-change"), "", rules),
            },
            _ => self.fail(t!("run-all-left-out", files = left_out), "", rules),
        }
    }

    /// The rest of the errand, later, at no attempt.
    fn put_off(&mut self, why: String, errand: Errand) {
        self.remark(why);
        self.phase = Phase::Ready(self.rest_of(errand.brief, true).into());
    }

    /// A conversation remembers its brief; without one, the next agent is told it again.
    fn rest_of(&self, brief: Brief, was_told: bool) -> Brief {
        match brief {
            Brief::Inspect { .. } => brief,
            _ if was_told && self.conversation.is_some() => Brief::Continue,
            Brief::Start if self.work.is_some() => Brief::Continue,
            _ => brief,
        }
    }

    fn survive_loss(&mut self, why: String, errand: Errand, now: Timestamp) {
        self.setbacks.losses += 1;
        self.put_off(why, errand);
        if self.setbacks.losses > MOST_LOSSES {
            let reason = t!("run-lost-too-often", count = self.setbacks.losses);
            self.close(Finish::Failed { reason }, now);
        }
    }

    fn ask(&mut self, question: String, rules: Rules) {
        self.edits.push(Edit::Ask(question.clone()));
        self.phase = Phase::Waiting { question, answers: rules.answers };
        self.remark(self.reason().unwrap_or_default());
    }

    pub(super) fn fail(&mut self, reason: String, output: &str, rules: Rules) {
        self.remark(reason.clone());
        if self.is_last_attempt(rules.settings) {
            self.close(Finish::Failed { reason }, rules.now);
        } else {
            self.attempt += 1;
            self.phase = Phase::Ready(Brief::Failed { reason, output: output.into() }.into());
        }
    }

    pub fn review(&mut self, reason: String) {
        self.approved = false;
        self.phase = Phase::Review { reason };
    }

    pub(super) fn remark(&mut self, remark: String) {
        if let Some(turn) = self.turns.last_mut() {
            turn.remark = Some(remark);
        }
    }

    /// For a run that needs an agent and has no money left for one.
    pub fn give_up(&mut self, rules: Rules) {
        let spent = format!("{:.2}", self.cost_usd().unwrap_or_default());
        let budget = format!("{:.2}", rules.settings.budget.task_usd.0);
        if matches!(&self.phase, Phase::Ready(errand) if errand.is_inspection()) {
            self.review(t!("run-inspection-unpaid", budget = budget));
        } else {
            let reason = t!("run-over-budget", spent = spent, budget = budget);
            self.close(Finish::OverBudget { reason }, rules.now);
        }
    }

    pub fn enqueue(&mut self, now: Timestamp) {
        self.parked = false;
        self.phase = Phase::Queued { since: now };
    }

    pub fn land(&mut self, candidate: Candidate, branch: Branch, now: Timestamp) {
        self.edits.append(&mut self.carried);
        self.close(Finish::Landed { candidate, branch }, now);
    }

    pub fn close(&mut self, finish: Finish, now: Timestamp) {
        self.phase = Phase::Closed { finish, at: now };
    }

    /// Breaks off what the run is doing: at once, or when its working agent has stopped.
    pub fn interrupt(&mut self, wish: Interrupt, now: Timestamp) {
        match (&mut self.phase, wish) {
            (Phase::Closed { .. }, _) => {}
            (Phase::Working { interrupt: Some(Interrupt::Close(_)), .. }, _) => {}
            (Phase::Working { interrupt: Some(_), .. }, Interrupt::Park) => {}
            (Phase::Working { interrupt, .. }, wish) => *interrupt = Some(wish),
            (_, Interrupt::Close(finish)) => self.close(finish, now),
            (_, Interrupt::Park) => (self.parked, self.named) = (true, false),
            (Phase::Ready(_), Interrupt::Rewrite) if self.turns.is_empty() => {}
            (_, Interrupt::Rewrite) => self.send_back(Brief::Rewritten),
            (Phase::Ready(errand), Interrupt::TakeOver) if !errand.is_inspection() => {
                errand.interactive = true;
            }
            (_, Interrupt::TakeOver) => {
                self.phase = Phase::Ready(Errand { brief: Brief::Continue, interactive: true });
            }
        }
    }

    /// A person has something new for the agent, which therefore gets a clean slate.
    pub fn send_back(&mut self, brief: Brief) {
        self.setbacks = Setbacks::default();
        self.phase = Phase::Ready(brief.into());
    }

    pub fn withdraw(&mut self, state: TaskState, reason: String, now: Timestamp) {
        self.interrupt(Interrupt::Close(Finish::Withdrawn { state, reason }), now);
    }
}

#[cfg(test)]
mod tests;
