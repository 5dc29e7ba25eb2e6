//! The one function that moves the target.
//!
//! Where the target is checked out, git fast-forwards it there, and refuses to overwrite anything
//! of the user's. Only when it refuses does KAOS work out which files are in the way.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use proto::{Error, Result, t};

use crate::verify::Pass;
use crate::workspace::checkouts::Checkout;
use crate::workspace::diff::Delta;
use crate::workspace::git::{Git, some_of};
use crate::workspace::{Branch, Candidate, CommitId, Core, Repo};

/// The user's settings could make `merge` stash, squash or overwrite ignored files.
const FAST_FORWARD: [&str; 7] = [
    "--ff-only",
    "--no-autostash",
    "--no-squash",
    "--no-overwrite-ignore",
    "--no-verify-signatures",
    "--no-stat",
    "--quiet",
];

/// A lock that was made this soon after a fast-forward began is taken for its own.
const OWN_LOCK: Duration = Duration::from_secs(1);

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Advance {
    Landed,
    /// The tip is not the candidate's parent.
    Moved,
    /// Why it cannot land yet. Nothing was changed.
    Blocked(String),
}

/// Moves `target` to the commit that passed, if it still stands on that commit's parent.
pub async fn advance(repo: &Repo, target: &Branch, pass: &Pass) -> Result<Advance> {
    let (target, candidate) = (target.clone(), pass.candidate().clone());
    repo.job(move |core| Landing { core, target: &target, candidate: &candidate }.run()).await
}

struct Landing<'a> {
    core: &'a Core,
    target: &'a Branch,
    candidate: &'a Candidate,
}

impl Landing<'_> {
    fn run(&self) -> Result<Advance> {
        let _moving = self.core.moving();
        if !self.is_on_parent()? {
            return self.outcome(None);
        }
        if let Some(reason) = self.core.claim_on(self.target)? {
            return Ok(Advance::Blocked(reason));
        }
        let refusal = match self.core.checkout_of(self.target)? {
            Some(checkout) => self.move_checkout(&checkout)?,
            None => self.move_ref().err().map(|error| error.message),
        };
        self.outcome(refusal)
    }

    fn is_on_parent(&self) -> Result<bool> {
        Ok(self.core.tip(self.target)?.as_ref() == Some(&self.candidate.parent))
    }

    /// The target itself says what happened, as the user may have moved it at any instant. The
    /// record comes after the fact; if it is missed, the next look at the history makes it.
    fn outcome(&self, refusal: Option<String>) -> Result<Advance> {
        let Candidate { commit, parent, .. } = self.candidate;
        let Some(tip) = self.core.tip(self.target)? else { return Ok(Advance::Moved) };
        if tip == *parent {
            return Ok(refusal.map_or(Advance::Moved, Advance::Blocked));
        }
        if !self.core.contains(&tip, commit)? {
            return Ok(Advance::Moved);
        }
        self.core.record_landed(commit);
        Ok(Advance::Landed)
    }

    fn move_ref(&self) -> Result<()> {
        let Candidate { commit, parent, .. } = self.candidate;
        self.core
            .record_of(commit)?
            .move_branch(self.target, Some(parent), commit)
            .commit(self.core)
    }

    /// Gives the reason if it could not.
    fn move_checkout(&self, checkout: &Checkout) -> Result<Option<String>> {
        self.clear_own_locks(checkout);
        if let Some(reason) = checkout.busy() {
            return Ok(Some(reason));
        }
        let git = checkout.git(self.core).with_variable("GIT_REFLOG_ACTION", "kaos");
        // On an unborn branch git overwrites ignored files whatever it is told, so look first.
        let is_unborn = self.core.is_empty_base(&self.candidate.parent);
        if !is_unborn && self.merge(&git).is_ok() {
            return Ok(None);
        }
        let Candidate { commit, parent, .. } = self.candidate;
        let Survey { in_the_way, arrived } =
            survey(&git, parent, commit, &self.core.deltas(parent, commit)?)?;
        let folder = checkout.folder.display().to_string();
        if !in_the_way.is_empty() {
            return Ok(Some(t!("git-in-the-way", files = some_of(&in_the_way), folder = folder)));
        }
        let still_here = self.core.checkout_of(self.target)?.is_some_and(|now| now == *checkout);
        if !still_here || !self.is_on_parent()? {
            return Ok(None);
        }
        let merged = git.stage(&arrived).and_then(|()| self.merge(&git));
        Ok(merged.err().map(|error| checkout.busy().unwrap_or(error.message)))
    }

    /// While it runs, there is a note, which stays behind if git and the daemon are killed.
    fn merge(&self, git: &Git) -> Result<()> {
        let (note, commit) = (self.note(), self.candidate.commit.as_str());
        fs::write(&note, self.candidate.parent.as_str()).map_err(Error::at(&note))?;
        let merged = git.call("merge", FAST_FORWARD).args([commit]).run();
        if merged.is_err() && !self.is_on_parent()? {
            self.take_back(git).unwrap_or_else(|error| tracing::warn!("{error}"));
        }
        _ = fs::remove_file(note);
        merged.map(drop)
    }

    /// Git writes the files first and the branch last. If the user moves the branch in between,
    /// the work is left staged, and would slip into their next commit unchecked.
    fn take_back(&self, git: &Git) -> Result<()> {
        let Candidate { commit, parent, .. } = self.candidate;
        let incoming = self.core.deltas(parent, commit)?;
        let unlike_commit = staged(git, commit.as_str())?;
        if incoming.iter().any(|delta| unlike_commit.contains(&delta.path)) {
            return Ok(());
        }
        let unlike_head = staged(git, "HEAD")?;
        let edited = git.unlike(incoming.iter().filter_map(Delta::new_file))?;
        let is_as_git_left_it = |delta: &&Delta| match delta.new {
            Some(_) => !edited.contains(&delta.path),
            None => git.folder().join(&delta.path).symlink_metadata().is_err(),
        };
        let paths = incoming.iter().filter(is_as_git_left_it).map(|delta| delta.path.clone());
        git.restore(&paths.filter(|path| unlike_head.contains(path)).collect::<Vec<_>>())
    }

    fn note(&self) -> PathBuf {
        self.core.state_dir.join("fast-forward")
    }

    /// Removes the locks of a fast-forward that was killed. Any other lock is the user's.
    fn clear_own_locks(&self, checkout: &Checkout) {
        let note = self.note();
        let Ok(parent) = fs::read_to_string(&note) else { return };
        let made = |path: &Path| path.metadata().and_then(|file| file.modified()).ok();
        for lock in checkout.locks(self.core, self.target) {
            if parent == self.candidate.parent.as_str()
                && let Some((locked, began)) = made(&lock).zip(made(&note))
                && locked.duration_since(began).is_ok_and(|delay| delay < OWN_LOCK)
            {
                _ = fs::remove_file(lock);
            }
        }
        _ = fs::remove_file(note);
    }
}

#[derive(Default)]
struct Survey {
    /// Paths where the user has something that the fast-forward would overwrite.
    in_the_way: Vec<PathBuf>,
    /// Files that are already as they will be, as after a fast-forward that was killed. Git
    /// accepts them once they are staged.
    arrived: Vec<PathBuf>,
}

/// The paths at which the index differs from a commit.
fn staged(git: &Git, against: &str) -> Result<HashSet<PathBuf>> {
    git.paths("diff-index", &["--cached", "--name-only", against, "--"])
}

fn survey(git: &Git, parent: &CommitId, commit: &CommitId, incoming: &[Delta]) -> Result<Survey> {
    let (staged_old, staged_new) = (staged(git, parent.as_str())?, staged(git, commit.as_str())?);
    let unlike_old = git.unlike(incoming.iter().filter_map(Delta::old_file))?;
    let unlike_new = git.unlike(incoming.iter().filter_map(Delta::new_file))?;
    let leaving: HashSet<_> =
        incoming.iter().filter(|delta| delta.new.is_none()).map(|delta| &*delta.path).collect();

    let mut survey = Survey::default();
    for delta in incoming {
        let path = &delta.path;
        let is_like =
            |entry: Option<_>, unlike: &HashSet<_>| entry.is_some() && !unlike.contains(path);
        if staged_old.contains(path) && staged_new.contains(path) {
            survey.in_the_way.push(path.clone());
        } else if is_like(delta.new_file(), &unlike_new) {
            survey.arrived.push(path.clone());
        } else if !is_like(delta.old_file(), &unlike_old) && !delta.is_submodule() {
            survey.in_the_way.extend(occupant(git.folder(), delta, &leaving));
        }
    }
    survey.in_the_way.dedup();
    Ok(survey)
}

/// What stands at a path, above it or below it, and is not leaving with the same commit.
fn occupant(top: &Path, delta: &Delta, leaving: &HashSet<&Path>) -> Option<PathBuf> {
    let is_file = |path: &&Path| top.join(path).symlink_metadata().is_ok_and(|f| !f.is_dir());
    if let Some(file) = delta.path.ancestors().filter(is_file).last() {
        let gives_way = file != delta.path && (leaving.contains(file) || delta.new.is_none());
        return (!gives_way).then(|| file.to_owned());
    }
    delta.new.as_ref()?;
    (walkdir::WalkDir::new(top.join(&delta.path)).into_iter().flatten())
        .filter(|entry| !entry.file_type().is_dir())
        .filter_map(|entry| Some(entry.path().strip_prefix(top).ok()?.to_owned()))
        .find(|file| !leaving.contains(&**file))
}

#[cfg(test)]
mod tests;
