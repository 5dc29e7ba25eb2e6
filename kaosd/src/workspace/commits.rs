//! Making commits without touching any work tree: candidates, reverts and overlays.

use std::path::{Path, PathBuf};
use std::time::Duration;

use proto::{Result, t};

use super::git::{Call, Git, as_path, failed, records, split_at_byte};
use super::listing::{Entry, Kind};
use super::message::REVERTS;
use super::objects::{Commit, Signature};
use super::{Candidate, CommitId, Core, Message, Repo, TreeId, Work};

const SIGNING_TIMEOUT: Duration = Duration::from_secs(60);
const KAOS_EMAIL: &str = "kaos@localhost";

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Stacked {
    Candidate(Candidate),
    /// The files in conflict.
    Conflict(Vec<String>),
    /// The tip has all of the work already.
    Empty,
}

/// What a path is to hold.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Overlay {
    /// Whatever that commit has there, which may be nothing.
    From(CommitId),
    Bytes(Vec<u8>),
    Absent,
}

/// Work on top of another commit. Where they conflict, the tree has the markers.
pub(super) struct Merged {
    pub tree: TreeId,
    pub clean: bool,
    pub conflicts: Vec<PathBuf>,
    /// The sides of each conflict, in the form of `ls-files --stage -z`.
    pub stages: Vec<u8>,
}

impl Repo {
    /// The commit that `work` would land as on `onto`. The same inputs give the same commit,
    /// unless it is signed.
    pub async fn stack(&self, work: &Work, onto: &CommitId) -> Result<Stacked> {
        let (work, onto) = (work.clone(), onto.clone());
        self.job(move |core| core.stack(&work, &onto)).await
    }

    /// Work that undoes `landed`, to be stacked like any other.
    pub async fn revert(&self, landed: &CommitId, message: &Message) -> Result<Work> {
        let (base, text) = (landed.clone(), message.text(&format!("{REVERTS}{landed}."), &[]));
        self.job(move |core| {
            let before = core.tree(&core.parent(&base)?)?;
            let commit = core.git.commit(&before, [&base], &text)?;
            Ok(Work { base, commit })
        })
        .await
    }

    /// A commit on top of `commit` with some files replaced. It is for checking, never landing.
    pub async fn overlay(
        &self,
        commit: &CommitId,
        files: Vec<(String, Overlay)>,
    ) -> Result<CommitId> {
        let commit = commit.clone();
        self.job(move |core| {
            let (mut absent, mut entries) = (Vec::new(), Vec::new());
            for (path, overlay) in files {
                let path = PathBuf::from(path);
                match core.overlay_entry(&commit, &path, overlay)? {
                    Some(entry) => entries.push((path, entry)),
                    None => absent.push(path),
                }
            }
            let (git, _index) = core.git.with_scratch_index(None)?;
            git.read_tree(commit.as_str())?;
            git.unstage(&absent)?;
            git.set_entries(entries.iter().map(|(path, entry)| (path.as_path(), entry)))?;
            core.synthetic_commit(&git.write_tree()?, &commit)
        })
        .await
    }
}

impl Core {
    fn stack(&self, work: &Work, onto: &CommitId) -> Result<Stacked> {
        let profile = self.profile()?;
        profile.identity()?;
        let (original, below) = (self.objects.commit(&work.commit)?, self.objects.commit(onto)?);
        let Merged { tree, clean, conflicts, .. } = self.merge(work, onto)?;
        if !clean {
            return Ok(Stacked::Conflict(to_text(&conflicts)));
        }
        if tree == below.tree {
            return Ok(Stacked::Empty);
        }
        let parent = Some(onto).filter(|onto| !self.is_empty_base(onto));
        let is_final = !profile.signs() && original.author.email != KAOS_EMAIL;
        let commit = if is_final && parent == Some(&work.base) {
            work.commit.clone()
        } else {
            let git = self.git.clone().with_dates_of(&original, &below);
            self.final_commit(&git, &tree, parent, &original.message)?
        };
        Ok(Stacked::Candidate(Candidate { commit, tree, parent: onto.clone() }))
    }

    pub(super) fn merge(&self, work: &Work, onto: &CommitId) -> Result<Merged> {
        let (mut conflicts, mut stages) = (Vec::new(), Vec::new());
        if work.base == *onto {
            return Ok(Merged { tree: self.tree(&work.commit)?, clean: true, conflicts, stages });
        }
        // Only as a child of the base is the tip sure to have it as the merge base: history may
        // have been rewritten, and git 2.39 cannot be told the base.
        let tip = self.objects.commit(onto)?;
        let ours = match &tip.parents[..] {
            [parent] if *parent == work.base => onto.clone(),
            _ => self.synthetic_commit(&tip.tree, &work.base)?,
        };
        let options = ["--write-tree", "-z", "--no-messages", ours.as_str(), work.commit.as_str()];
        let output = self.git.call("merge-tree", options).run_allowing(1)?;
        let mut records = records(&output.stdout);
        let tree = records
            .next()
            .ok_or_else(|| failed("merge-tree", String::from_utf8_lossy(&output.stderr).trim()))?;
        for record in records {
            conflicts.extend(split_at_byte(record, b'\t').map(|(_, path)| as_path(path).into()));
            stages.extend(record.iter().chain(&[0]));
        }
        conflicts.dedup();
        let tree = TreeId::new(&String::from_utf8_lossy(tree))?;
        Ok(Merged { tree, clean: output.status.success(), conflicts, stages })
    }

    /// A commit for the user's history: signed if theirs are, which `commit-tree` does not do by
    /// itself.
    pub(super) fn final_commit(
        &self,
        git: &Git,
        tree: &TreeId,
        parent: Option<&CommitId>,
        message: &str,
    ) -> Result<CommitId> {
        if !self.profile()?.signs() {
            return git.commit(tree, parent, message);
        }
        let call = git.commit_call(tree, parent, message).args(["-S"]).timeout(SIGNING_TIMEOUT);
        CommitId::new(&call.line().map_err(|error| error.hint(t!("git-signing-hint")))?)
    }

    /// For commits that save work, which must not fail for want of an identity.
    pub(super) fn with_some_identity(&self, git: &Git) -> Result<Git> {
        let git = git.clone();
        Ok(if self.profile()?.identity().is_ok() { git } else { git.with_kaos_identity() })
    }

    /// A commit that only gives a tree a parent, and is the same each time.
    fn synthetic_commit(&self, tree: &TreeId, parent: &CommitId) -> Result<CommitId> {
        let time = Signature { zone: "+0000".into(), ..self.objects.commit(parent)?.committer };
        let git = self.git.clone().with_kaos_identity().with_dates(&time, &time);
        git.commit(tree, [parent], "Made by KAOS for a merge or a check\n")
    }

    fn overlay_entry(
        &self,
        commit: &CommitId,
        path: &Path,
        overlay: Overlay,
    ) -> Result<Option<Entry>> {
        let entry_in = |commit| -> Result<_> { Ok(self.listing(&self.tree(commit)?)?.entry(path)) };
        match overlay {
            Overlay::Absent => Ok(None),
            Overlay::From(other) => Ok(entry_in(&other)?.filter(|e| e.kind() != Kind::Folder)),
            Overlay::Bytes(bytes) => {
                let id = self.git.call("hash-object", ["-w", "--stdin"]).input(bytes).line()?;
                let file = entry_in(commit)?.filter(|entry| entry.kind() == Kind::File);
                Ok(Some(Entry { mode: file.map_or("100644".into(), |file| file.mode), id }))
            }
        }
    }
}

impl Git {
    pub(super) fn commit<'a>(
        &self,
        tree: &TreeId,
        parents: impl IntoIterator<Item = &'a CommitId>,
        message: &str,
    ) -> Result<CommitId> {
        CommitId::new(&self.commit_call(tree, parents, message).line()?)
    }

    fn commit_call<'a>(
        &self,
        tree: &TreeId,
        parents: impl IntoIterator<Item = &'a CommitId>,
        message: &str,
    ) -> Call {
        let parents = parents.into_iter().flat_map(|parent| ["-p", parent.as_str()]);
        self.call("commit-tree", [tree.as_str()]).args(parents).input(message)
    }

    fn with_kaos_identity(self) -> Self {
        self.with_variable("GIT_AUTHOR_NAME", "KAOS")
            .with_variable("GIT_AUTHOR_EMAIL", KAOS_EMAIL)
            .with_variable("GIT_COMMITTER_NAME", "KAOS")
            .with_variable("GIT_COMMITTER_EMAIL", KAOS_EMAIL)
    }

    /// Dates that do not depend on the clock, and never put a commit before its parent.
    fn with_dates_of(self, original: &Commit, parent: &Commit) -> Self {
        let seconds = original.committer.seconds.max(parent.committer.seconds);
        self.with_dates(&original.author, &Signature { seconds, ..original.committer.clone() })
    }

    fn with_dates(self, author: &Signature, committer: &Signature) -> Self {
        let date = |time: &Signature| format!("@{} {}", time.seconds, time.zone);
        self.with_variable("GIT_AUTHOR_DATE", date(author))
            .with_variable("GIT_COMMITTER_DATE", date(committer))
    }
}

pub(super) fn to_text(paths: &[PathBuf]) -> Vec<String> {
    paths.iter().map(|path| path.to_string_lossy().into_owned()).collect()
}
