//! The queue against a model of git and the checks. A commit is the set of changes in its tree,
//! and the model decides by itself which trees are sound.

use std::collections::{BTreeSet, HashMap, HashSet};

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed};

use super::*;
use crate::verify::Failure;
use crate::workspace::{Candidate, TreeId};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Change {
    Sound,
    Broken,
    /// Two of these fail together.
    Clashing,
    /// Two of these conflict.
    Conflicting,
    /// Sound, but it waits for a person.
    Reviewed,
}

#[derive(Debug, Clone)]
enum Event {
    HandIn(Change),
    /// A trial, abandoned or not, takes its next step.
    Step(Index),
    /// A neighbour spoils a trial, unless it runs alone.
    Collide(Index),
    /// Git or the disk fails a trial.
    Crash(Index),
    Cancel(Index),
    UserCommits,
    UserResets,
    ChecksChange,
    Look,
    Land,
}

#[derive(Clone)]
struct Commit {
    parent: CommitId,
    /// Each under the number of its run.
    tree: BTreeSet<(usize, Change)>,
}

impl Commit {
    fn count(&self, change: Change) -> usize {
        self.tree.iter().filter(|(_, other)| *other == change).count()
    }

    fn is_sound(&self) -> bool {
        self.count(Change::Broken) == 0 && self.count(Change::Clashing) < 2
    }
}

struct Running {
    id: TrialId,
    run: usize,
    onto: CommitId,
    candidate: Option<CommitId>,
    alone: bool,
    checks: u32,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Fate {
    Queued,
    Landed,
    Settled,
    Cancelled,
}

struct Model {
    queue: Queue,
    limit: usize,
    commits: HashMap<CommitId, Commit>,
    tip: CommitId,
    /// The tip as the queue last heard of it.
    seen: CommitId,
    wants_look: bool,
    runs: Vec<(Change, Fate)>,
    running: Vec<Running>,
    /// The version of the checks, and the commits that have passed each.
    checks: u32,
    passed: HashSet<(u32, CommitId)>,
    trials: usize,
}

fn run_id(number: usize) -> RunId {
    serde_json::from_value(number.to_string().into()).unwrap()
}

fn number(run: &RunId) -> usize {
    run.as_str().parse().unwrap()
}

fn commit_id(number: usize) -> CommitId {
    CommitId::new(&format!("{number:040x}")).unwrap()
}

impl Model {
    fn new(limit: usize) -> Self {
        let root = commit_id(0);
        Self {
            queue: Queue::default(),
            limit,
            commits: [(root.clone(), Commit { parent: root.clone(), tree: [].into() })].into(),
            tip: root.clone(),
            seen: root,
            wants_look: false,
            runs: Vec::new(),
            running: Vec::new(),
            checks: 0,
            passed: HashSet::new(),
            trials: 0,
        }
    }

    fn commit(&mut self, parent: CommitId, run: Option<usize>) -> CommitId {
        let mut tree = self.commits[&parent].tree.clone();
        tree.extend(run.map(|run| (run, self.runs[run].0)));
        let id = commit_id(self.commits.len());
        self.commits.insert(id.clone(), Commit { parent, tree });
        id
    }

    fn apply(&mut self, event: &Event) {
        let trials = self.running.len();
        match event {
            Event::HandIn(change) => {
                self.queue.push(run_id(self.runs.len()));
                self.runs.push((*change, Fate::Queued));
            }
            Event::Step(which) if trials > 0 => self.step(which.index(trials), false),
            Event::Collide(which) if trials > 0 => self.step(which.index(trials), true),
            Event::Crash(which) if trials > 0 => {
                self.queue.forget(self.running.remove(which.index(trials)).id);
            }
            Event::Cancel(which) if !self.runs.is_empty() => {
                let run = which.index(self.runs.len());
                if self.runs[run].1 == Fate::Queued {
                    self.runs[run].1 = Fate::Cancelled;
                    self.queue.remove(&run_id(run));
                }
            }
            Event::UserCommits => self.tip = self.commit(self.tip.clone(), None),
            Event::UserResets => self.tip = self.commits[&self.tip].parent.clone(),
            Event::ChecksChange => {
                self.checks += 1;
                self.queue.restart();
            }
            Event::Look => (self.seen, self.wants_look) = (self.tip.clone(), false),
            Event::Land => self.land(),
            _ => {}
        }
        self.carry_out_moves(matches!(event, Event::Look));
    }

    /// Abandoned trials go on and report too, as ones do that end while they are being cancelled.
    fn step(&mut self, index: usize, collides: bool) {
        let mut trial = self.running.remove(index);
        let Some(commit) = trial.candidate else {
            let commit = self.commit(trial.onto.clone(), Some(trial.run));
            if self.commits[&commit].count(Change::Conflicting) > 1 {
                return self.queue.decided(trial.id, Ruling::Conflict(Vec::new()));
            }
            self.queue.stacked(trial.id, commit.clone());
            trial.candidate = Some(commit);
            return self.running.insert(index, trial);
        };
        let tree = TreeId::new(commit.as_str()).unwrap();
        let pass = Pass::for_test(Candidate { commit: commit.clone(), tree, parent: trial.onto });
        let may_pass_alone = collides && !trial.alone;
        let verdict = if self.commits[&commit].is_sound() && !may_pass_alone {
            self.passed.insert((trial.checks, commit));
            Verdict::Passed(pass)
        } else {
            let [reason, output, signature] = Default::default();
            let evidence = pass.evidence().clone();
            Verdict::Failed(Failure {
                reason,
                output,
                signature,
                may_pass_alone,
                of_base: None,
                evidence,
            })
        };
        self.queue.decided(trial.id, Ruling::Verdict(verdict));
    }

    fn land(&mut self) {
        let lands = |run: &RunId| self.runs[number(run)].0 != Change::Reviewed;
        let outlook = Outlook { tip: &self.seen, fresh: false, room: 0, lands: &lands };
        let Some((run, pass)) = self.queue.to_land(&outlook) else { return };
        let (run, Candidate { commit, parent, .. }) = (number(run), pass.candidate().clone());
        assert_eq!(parent, self.seen, "it was checked on another commit than the tip");
        // The move of the target is a compare-and-swap.
        if parent != self.tip {
            self.wants_look = true;
            return;
        }
        assert!(self.passed.contains(&(self.checks, commit.clone())), "it had not passed");
        let (before, after) = (&self.commits[&self.tip], &self.commits[&commit]);
        assert!(after.is_sound());
        let brought: Vec<_> = after.tree.difference(&before.tree).map(|(run, _)| *run).collect();
        assert_eq!(brought, [run], "it brought other work along");
        assert_ne!(self.runs[run].0, Change::Reviewed);
        self.leave(run, Fate::Landed);
        self.queue.remove(&run_id(run));
        (self.tip, self.seen) = (commit.clone(), commit);
    }

    fn leave(&mut self, run: usize, fate: Fate) {
        let first = self.runs.iter().position(|(_, fate)| *fate == Fate::Queued);
        assert_eq!(first, Some(run), "it left the queue twice, or out of turn");
        self.runs[run].1 = fate;
    }

    fn carry_out_moves(&mut self, fresh: bool) {
        let lands = |run: &RunId| self.runs[number(run)].0 != Change::Reviewed;
        let room = self.limit - self.running.len();
        for step in self.queue.moves(&Outlook { tip: &self.seen, fresh, room, lands: &lands }) {
            match step {
                Move::Look => self.wants_look = true,
                Move::Abandon(_) => {}
                Move::Try { run, trial: id, onto, alone } => {
                    let (run, checks) = (number(&run), self.checks);
                    self.running.push(Running { id, run, onto, candidate: None, alone, checks });
                    self.trials += 1;
                }
                Move::Settle { run, .. } => self.settle(number(&run)),
            }
        }
        assert!(self.running.len() <= self.limit);
    }

    /// Work is turned away only for what is wrong with it on the real tip.
    fn settle(&mut self, run: usize) {
        let commit = self.commit(self.tip.clone(), Some(run));
        let commit = &self.commits[&commit];
        let has_cause = !commit.is_sound()
            || commit.count(Change::Conflicting) > 1
            || self.runs[run].0 == Change::Reviewed;
        assert!(has_cause, "run {run} was blamed for another's failure");
        self.leave(run, Fate::Settled);
    }

    /// Lets all go on undisturbed, oldest trial first, with a look only when one is asked for.
    fn drain(&mut self) {
        for _ in 0..10_000 {
            if self.queue.is_empty() {
                return assert!(self.runs.iter().all(|(_, fate)| *fate != Fate::Queued));
            }
            if self.wants_look {
                self.apply(&Event::Look);
            }
            let unstacked = self.running.iter().position(|trial| trial.candidate.is_none());
            if !self.running.is_empty() {
                self.step(unstacked.unwrap_or(0), false);
            }
            self.apply(&Event::Land);
        }
        panic!("the queue is stuck: {:?}", self.queue);
    }
}

fn events() -> impl Strategy<Value = Vec<Event>> {
    use Change::*;
    let change =
        prop::sample::select(&[Sound, Sound, Sound, Broken, Clashing, Conflicting, Reviewed][..]);
    let event = prop_oneof![
        6 => change.prop_map(Event::HandIn),
        24 => any::<Index>().prop_map(Event::Step),
        2 => any::<Index>().prop_map(Event::Collide),
        1 => any::<Index>().prop_map(Event::Crash),
        2 => any::<Index>().prop_map(Event::Cancel),
        1 => Just(Event::UserCommits),
        1 => Just(Event::UserResets),
        1 => Just(Event::ChecksChange),
        8 => Just(Event::Look),
        8 => Just(Event::Land),
    ];
    prop::collection::vec(event, 0..200)
}

proptest! {
    #![proptest_config(Config {
        cases: 1000,
        rng_seed: RngSeed::Fixed(4),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn only_what_passed_lands_and_only_the_guilty_are_blamed(limit in 1..6_usize, events in events()) {
        let mut model = Model::new(limit);
        events.iter().for_each(|event| model.apply(event));
        model.drain();
    }
}

#[test]
fn sound_work_is_checked_side_by_side_and_once() {
    let mut model = Model::new(8);
    (0..16).for_each(|_| model.apply(&Event::HandIn(Change::Sound)));
    model.apply(&Event::Look);
    for index in 0..8 {
        model.step(index, false);
        model.carry_out_moves(false);
    }
    assert_eq!(model.running.len(), 8);
    model.drain();
    assert_eq!((model.trials, model.commits[&model.tip].tree.len()), (16, 16));
}
