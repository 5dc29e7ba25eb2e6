//! The merge queue, as plain state with no I/O.
//!
//! Each entry's work is stacked on the candidate ahead of it and checked while that one still is.
//! A trial holds only for the commit that it was stacked on: when that commit is no longer the one
//! ahead, because it failed, left or the target moved, the trial is abandoned and made anew. So a
//! result counts only at the head, where what it was stacked on is the target's tip itself.

use crate::runs::{Ruling, RunId};
use crate::verify::{Pass, Verdict};
use crate::workspace::CommitId;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct TrialId(u64);

#[derive(Debug, Default)]
pub struct Queue {
    entries: Vec<Entry>,
    trials_made: u64,
}

#[derive(Debug)]
struct Entry {
    run: RunId,
    /// It failed in a way that a neighbour may have caused, so its next trial runs by itself.
    alone: bool,
    trial: Option<Trial>,
}

#[derive(Debug)]
struct Trial {
    id: TrialId,
    onto: CommitId,
    stage: Stage,
}

#[derive(Debug)]
enum Stage {
    Stacking,
    Checking(CommitId),
    Decided(Box<Ruling>),
}

/// What the queue needs to know to move.
pub struct Outlook<'a> {
    pub tip: &'a CommitId,
    /// The tip was read just now. Blame and new work at the head wait for that.
    pub fresh: bool,
    /// How many more trials may start.
    pub room: usize,
    /// Whether a run's work lands when it passes. Nothing is stacked on work that does not.
    pub lands: &'a dyn Fn(&RunId) -> bool,
}

#[derive(Debug)]
pub enum Move {
    Abandon(TrialId),
    /// Stack the run's work on `onto` and check it.
    Try {
        run: RunId,
        trial: TrialId,
        onto: CommitId,
        alone: bool,
    },
    /// The run has left the queue without landing.
    Settle {
        run: RunId,
        ruling: Box<Ruling>,
    },
    /// Read the target's tip, and ask again.
    Look,
}

/// Where an entry is, for people.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    Waiting,
    Checking,
}

impl Queue {
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub fn runs(&self) -> impl Iterator<Item = (&RunId, Standing)> {
        self.entries.iter().map(|entry| match entry.trial.as_ref().map(|trial| &trial.stage) {
            Some(Stage::Stacking | Stage::Checking(_)) => (&entry.run, Standing::Checking),
            _ => (&entry.run, Standing::Waiting),
        })
    }

    pub fn push(&mut self, run: RunId) {
        self.entries.push(Entry { run, alone: false, trial: None });
    }

    /// Takes a run out, because it landed or is wanted elsewhere. Gives the trial to abandon.
    pub fn remove(&mut self, run: &RunId) -> Option<TrialId> {
        let index = self.entries.iter().position(|entry| entry.run == *run)?;
        Some(self.entries.remove(index).trial?.id)
    }

    /// Forgets every trial, because what the checks are has changed. Gives those to abandon.
    pub fn restart(&mut self) -> Vec<TrialId> {
        self.entries.iter_mut().filter_map(|entry| Some(entry.trial.take()?.id)).collect()
    }

    pub fn stacked(&mut self, trial: TrialId, candidate: CommitId) {
        self.advance(trial, Stage::Checking(candidate));
    }

    pub fn decided(&mut self, trial: TrialId, ruling: Ruling) {
        self.advance(trial, Stage::Decided(Box::new(ruling)));
    }

    /// The trial came to nothing, and is to be made again.
    pub fn forget(&mut self, id: TrialId) {
        for entry in &mut self.entries {
            entry.trial.take_if(|trial| trial.id == id);
        }
    }

    /// News of an abandoned trial finds no entry, and is dropped.
    fn advance(&mut self, id: TrialId, stage: Stage) {
        let mut trials = self.entries.iter_mut().filter_map(|entry| entry.trial.as_mut());
        if let Some(trial) = trials.find(|trial| trial.id == id) {
            trial.stage = stage;
        }
    }

    /// The head's pass, if it may land and is for the commit that comes right after the tip.
    pub fn to_land(&self, outlook: &Outlook) -> Option<(&RunId, &Pass)> {
        let head = self.entries.first().filter(|head| (outlook.lands)(&head.run))?;
        let trial = head.trial.as_ref().filter(|trial| trial.onto == *outlook.tip)?;
        Some((&head.run, trial.pass()?))
    }

    pub fn moves(&mut self, outlook: &Outlook) -> Vec<Move> {
        let mut moves = Vec::new();
        while self.settle_head(outlook, &mut moves) {}
        self.restack(outlook, &mut moves);
        moves
    }

    /// Whether the head left the queue.
    fn settle_head(&mut self, outlook: &Outlook, moves: &mut Vec<Move>) -> bool {
        let Some(head) = self.entries.first_mut() else { return false };
        let is_final = |trial: &Trial| {
            let lands = trial.pass().is_some() && (outlook.lands)(&head.run);
            trial.onto == *outlook.tip && matches!(trial.stage, Stage::Decided(_)) && !lands
        };
        if !head.trial.as_ref().is_some_and(is_final) {
            return false;
        }
        if !outlook.fresh {
            moves.push(Move::Look);
            return false;
        }
        let Some(Trial { stage: Stage::Decided(ruling), .. }) = head.trial.take() else {
            return false;
        };
        if let Ruling::Verdict(Verdict::Failed(failure) | Verdict::Outside(failure)) = &*ruling
            && failure.may_pass_alone
            && !head.alone
        {
            head.alone = true;
            return false;
        }
        moves.push(Move::Settle { run: self.entries.remove(0).run, ruling });
        true
    }

    fn restack(&mut self, outlook: &Outlook, moves: &mut Vec<Move>) {
        let mut room = outlook.room;
        // `None` behind an entry whose candidate is not made yet.
        let mut onto = Some(outlook.tip.clone());
        for entry in &mut self.entries {
            let stale = entry.trial.take_if(|trial| Some(&trial.onto) != onto.as_ref());
            moves.extend(stale.map(|trial| Move::Abandon(trial.id)));
            if let (None, Some(onto), 1..) = (&entry.trial, &onto, room) {
                if onto == outlook.tip && !outlook.fresh {
                    moves.push(Move::Look);
                    room = 0;
                } else {
                    room -= 1;
                    self.trials_made += 1;
                    let (run, trial, alone) =
                        (entry.run.clone(), TrialId(self.trials_made), entry.alone);
                    entry.trial =
                        Some(Trial { id: trial, onto: onto.clone(), stage: Stage::Stacking });
                    moves.push(Move::Try { run, trial, onto: onto.clone(), alone });
                }
            }
            if (outlook.lands)(&entry.run) {
                onto = entry.next_base(onto);
            }
        }
    }
}

impl Entry {
    /// What the entry behind this one stacks on, given what this one does.
    fn next_base(&self, onto: Option<CommitId>) -> Option<CommitId> {
        match self.trial.as_ref().map(|trial| (&trial.stage, trial.pass())) {
            Some((_, Some(pass))) => Some(pass.candidate().commit.clone()),
            Some((Stage::Decided(_), None)) => onto,
            // It has failed once, so those behind go on without it until it passes.
            _ if self.alone => onto,
            Some((Stage::Checking(candidate), _)) => Some(candidate.clone()),
            Some((Stage::Stacking, _)) | None => None,
        }
    }
}

impl Trial {
    fn pass(&self) -> Option<&Pass> {
        match &self.stage {
            Stage::Decided(ruling) => match &**ruling {
                Ruling::Verdict(Verdict::Passed(pass)) => Some(pass),
                _ => None,
            },
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests;
