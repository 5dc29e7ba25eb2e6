//! What has landed, as told by the trailers and reverts in the target's history and in the record
//! under `refs/kaos/landed`.
//!
//! The history is searched once, and what was found is noted for the next daemon. After that only
//! new commits are read, into a small layer on top of a large shared one, so the cost of a landing
//! does not grow with their number.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use proto::{Error, Result};

use super::git::records;
use super::ids::abbreviated;
use super::message::{FINGERPRINT, REVERTS, RUN};
use super::refs::LANDED;
use super::{Branch, CommitId, Core, Repo};
use crate::disk;

/// How many new commits are read one by one before a search is quicker.
const SHORT_WALK: usize = 32;
const RECENT_ENTRIES: usize = 128;
/// How many reverts are followed for one answer.
const MOST_REVERTS: usize = 256;
/// What a search of the history found, up to some commit. It is only a cache.
const NOTE: &str = "landings.json";

#[derive(Debug, Clone, Default)]
pub struct Landings {
    /// `None` before the first search; `Some(None)` if the target was missing.
    tip: Option<Option<CommitId>>,
    settled: Arc<Layer>,
    recent: Arc<Layer>,
}

#[derive(Debug)]
struct Landing {
    commit: CommitId,
    run: Box<str>,
    fingerprint: Box<str>,
}

#[derive(Debug)]
struct Revert {
    /// An ID that may be abbreviated.
    of: Box<str>,
    by: CommitId,
}

/// Each list is sorted by its key, and then from old to new.
#[derive(Debug, Clone, Default)]
struct Layer {
    by_fingerprint: Vec<Arc<Landing>>,
    by_run: Vec<Arc<Landing>>,
    reverts: Vec<Arc<Revert>>,
}

impl Landings {
    /// The commit in which this fingerprint landed, unless that was reverted.
    pub fn get(&self, fingerprint: &str) -> Option<&CommitId> {
        let all = || self.find(|layer| &layer.by_fingerprint, |l| &l.fingerprint, fingerprint);
        // A rebase leaves copies of a landing, and a revert of any of them undoes it.
        let stands = |landing: &&Landing| {
            let mut budget = MOST_REVERTS;
            let mut copies = all().filter(|copy| copy.run == landing.run);
            !copies.any(|copy| self.is_reverted(&copy.commit, &mut budget))
        };
        all().rev().find(stands).map(|landing| &landing.commit)
    }

    /// The commit that a run landed, even if it was reverted since.
    pub fn of_run(&self, run: &str) -> Option<&CommitId> {
        self.find(|layer| &layer.by_run, |l| &l.run, run).next_back().map(|l| &l.commit)
    }

    /// Whether nothing was added between the two.
    pub fn is_copy_of(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.settled, &other.settled) && Arc::ptr_eq(&self.recent, &other.recent)
    }

    fn any(&self) -> bool {
        !(self.settled.by_run.is_empty() && self.recent.by_run.is_empty())
    }

    fn is_reverted(&self, commit: &CommitId, budget: &mut usize) -> bool {
        self.find(|layer| &layer.reverts, |r| abbreviated(&r.of), commit.short())
            .filter(|revert| commit.as_str().starts_with(&*revert.of))
            .any(|revert| {
                *budget = budget.saturating_sub(1);
                *budget > 0 && !self.is_reverted(&revert.by, budget)
            })
    }

    fn find<'a, T: 'a>(
        &'a self,
        list: fn(&Layer) -> &Vec<Arc<T>>,
        key_of: fn(&T) -> &str,
        key: &str,
    ) -> impl DoubleEndedIterator<Item = &'a T> + use<'a, T> {
        let found = [&self.settled, &self.recent].map(|layer| {
            let list = list(layer);
            let start = list.partition_point(|item| key_of(item) < key);
            &list[start..list.partition_point(|item| key_of(item) <= key)]
        });
        found.into_iter().flatten().map(|item| &**item)
    }

    /// Whether the recent layer was full, and has settled.
    fn add(&mut self, news: Layer) -> bool {
        let recent = Arc::make_mut(&mut self.recent);
        recent.absorb(news);
        let is_full = recent.by_run.len() + recent.reverts.len() > RECENT_ENTRIES;
        if is_full {
            Arc::make_mut(&mut self.settled).absorb(std::mem::take(recent));
        }
        is_full
    }
}

impl Layer {
    /// Adds, unsorted, what a commit says, and tells whether it said anything.
    fn read(&mut self, commit: &CommitId, message: &str) -> bool {
        let before = self.by_run.len() + self.reverts.len();
        let mut lines = message.lines().peekable();
        while let Some(line) = lines.next() {
            if let Some(run) = line.strip_prefix(RUN) {
                let fingerprint = lines.peek().and_then(|next| next.strip_prefix(FINGERPRINT));
                let landing = Arc::new(Landing {
                    commit: commit.clone(),
                    run: run.trim().into(),
                    fingerprint: fingerprint.unwrap_or_default().trim().into(),
                });
                self.by_fingerprint.extend(fingerprint.map(|_| landing.clone()));
                self.by_run.push(landing);
            } else if let Some(rest) = line.strip_prefix(REVERTS) {
                let id = rest.split(|c: char| !c.is_ascii_hexdigit()).next().unwrap_or_default();
                self.reverts.push(Arc::new(Revert { of: id.into(), by: commit.clone() }));
            }
        }
        self.by_run.len() + self.reverts.len() > before
    }

    fn absorb(&mut self, newer: Self) {
        self.by_fingerprint.extend(newer.by_fingerprint);
        self.by_fingerprint.sort_by(|a, b| a.fingerprint.cmp(&b.fingerprint));
        self.by_run.extend(newer.by_run);
        self.by_run.sort_by(|a, b| a.run.cmp(&b.run));
        self.reverts.extend(newer.reverts);
        self.reverts.sort_by(|a, b| abbreviated(&a.of).cmp(abbreviated(&b.of)));
    }
}

/// Commits with their messages, newest first.
type Messages = Vec<(CommitId, String)>;

impl Repo {
    /// What has landed by now. `known` is the last answer, or the default.
    pub async fn landings(&self, target: &Branch, known: &Landings) -> Result<Landings> {
        let (target, known) = (target.clone(), known.clone());
        self.job(move |core| {
            let (landings, newest) = core.landings(&target, known)?;
            // Records what only the target shows so far: a revert by the user, or a landing whose
            // daemon died before it could record it.
            if let Some(newest) = newest.filter(|_| landings.any()) {
                let _moving = core.moving();
                core.record_landed(&newest);
            }
            Ok(landings)
        })
        .await
    }
}

impl Landings {
    /// For a reader that holds no lock: nothing is written to the repository or to `state_dir`.
    /// The target is by default the branch that is checked out.
    pub async fn peek(project: &Path, state_dir: &Path, target: Option<Branch>) -> Result<Self> {
        let scratch = tempfile::tempdir().map_err(Error::at(std::env::temp_dir()))?;
        // Without the note the search only takes longer.
        _ = std::fs::copy(state_dir.join(NOTE), scratch.path().join(NOTE));
        let repo = Repo::open(project, scratch.path()).await?;
        match target.or(repo.current_branch().await?) {
            Some(target) => {
                repo.job(move |core| Ok(core.landings(&target, Self::default())?.0)).await
            }
            None => Ok(Self::default()),
        }
    }
}

impl Core {
    /// Also gives the newest commit that added to them.
    fn landings(
        &self,
        target: &Branch,
        mut landings: Landings,
    ) -> Result<(Landings, Option<CommitId>)> {
        let tip = self.objects.resolve(&target.full_name())?;
        if landings.tip.as_ref() == Some(&tip) {
            return Ok((landings, None));
        }
        let added = match (landings.tip.replace(tip.clone()).flatten(), &tip) {
            (Some(old), Some(tip)) => self.commits_added(&old, tip)?,
            _ => None,
        };
        let (mut news, was_known) = (Layer::default(), added.is_some());
        let on_target = match added {
            Some(added) => added,
            None => {
                landings = Landings { tip: Some(tip.clone()), ..Landings::default() };
                // Not `rev-list --glob`, which would read the ref of every run too.
                let recorded =
                    self.git.call("for-each-ref", ["--format=%(objectname)", LANDED]).line()?;
                let mut elsewhere: Vec<_> = recorded.lines().map(String::from).collect();
                elsewhere.extend(tip.iter().map(|tip| format!("^{tip}")));
                for (commit, message) in self.search(&elsewhere)?.iter().rev() {
                    news.read(commit, message);
                }
                let on_target =
                    tip.as_ref().map_or(Ok(Vec::new()), |tip| self.search_history(tip))?;
                // A revert that the target does not have cannot undo a commit that it has.
                let present: HashSet<_> = on_target.iter().map(|(id, _)| id.short()).collect();
                news.reverts.retain(|revert| !present.contains(abbreviated(&revert.of)));
                on_target
            }
        };
        let mut newest = None;
        for (commit, message) in on_target.into_iter().rev() {
            if news.read(&commit, &message) {
                newest = Some(commit);
            }
        }
        if let (true, true, Some(tip)) = (landings.add(news), was_known, &tip) {
            // Brings the note up to date.
            self.search_history(tip)?;
        }
        Ok((landings, newest))
    }

    /// `None` if `tip` does not descend from `old`.
    fn commits_added(&self, old: &CommitId, tip: &CommitId) -> Result<Option<Messages>> {
        let (mut added, mut id) = (Vec::new(), tip.clone());
        while added.len() < SHORT_WALK {
            // The parents of a shallow clone's oldest commit are missing.
            let Ok(commit) = self.objects.commit(&id) else { break };
            let Ok([parent]) = <[_; 1]>::try_from(commit.parents) else { break };
            added.push((std::mem::replace(&mut id, parent), commit.message));
            if id == *old {
                return Ok(Some(added));
            }
        }
        let range = [format!("{old}..{tip}")];
        self.contains(tip, old)?.then(|| self.search(&range)).transpose()
    }

    /// Every commit in the target's history that tells of a landing or a revert.
    fn search_history(&self, tip: &CommitId) -> Result<Messages> {
        let path = self.state_dir.join(NOTE);
        let (mut found, earlier) = match disk::load::<(CommitId, Messages)>(&path) {
            Ok(Some((floor, earlier))) if floor == *tip => return Ok(earlier),
            Ok(Some((floor, earlier))) if self.contains(tip, &floor)? => {
                (self.search(&[format!("{floor}..{tip}")])?, Some(earlier))
            }
            _ => (self.search(&[tip.to_string()])?, None),
        };
        let is_behind = earlier.is_none() || found.len() > SHORT_WALK;
        found.extend(earlier.into_iter().flatten());
        if let Some(Err(error)) = is_behind.then(|| disk::save(&path, &(tip, &found))) {
            tracing::warn!(%error, "could not note the landings");
        }
        Ok(found)
    }

    fn search(&self, range: &[String]) -> Result<Messages> {
        let patterns = [RUN, REVERTS].map(|start| format!("--grep=^{start}"));
        let options = ["--format=%H%n%B%x00", "--no-commit-header", "--encoding=UTF-8"];
        let call = self
            .git
            .call("rev-list", options)
            .args(patterns)
            .args(["--stdin"])
            .input(range.join("\n"));
        let output = call.run()?;
        let parse = |record| {
            let text = String::from_utf8_lossy(record);
            let (id, message) = text.trim_start().split_once('\n')?;
            // Bodies may be long, and there may be many thousands.
            let telling = |line: &&str| {
                [RUN, FINGERPRINT, REVERTS].iter().any(|start| line.starts_with(start))
            };
            let lines: Vec<_> = message.lines().filter(telling).collect();
            Some((CommitId::new(id).ok()?, lines.join("\n")))
        };
        Ok(records(&output).filter_map(parse).collect())
    }
}
