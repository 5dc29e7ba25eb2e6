//! Where a branch is checked out, and what the user is in the middle of there. Git tells the
//! latter only through the files in each worktree's git directory.

use std::fs;
use std::path::{Path, PathBuf};

use proto::{Result, t};

use super::git::{Git, as_path};
use super::{Branch, Core};

const INDEX_LOCK: &str = "index.lock";

/// The file that each operation leaves while it is under way.
const OPERATIONS: [(&str, &str); 8] = [
    ("MERGE_HEAD", "merge"),
    ("rebase-merge", "rebase"),
    ("rebase-apply/applying", "am"),
    ("rebase-apply", "rebase"),
    ("CHERRY_PICK_HEAD", "cherry-pick"),
    ("REVERT_HEAD", "revert"),
    ("sequencer", "cherry-pick"),
    ("BISECT_START", "bisect"),
];

/// The files that name the branches which an operation on a detached HEAD will come back to.
const CLAIMS: [(&str, &str); 4] = [
    ("rebase-merge/head-name", "rebase"),
    ("rebase-merge/update-refs", "rebase"),
    ("rebase-apply/head-name", "rebase"),
    ("BISECT_START", "bisect"),
];

/// One of the user's worktrees.
#[derive(PartialEq)]
pub(crate) struct Checkout {
    pub folder: PathBuf,
    git_dir: PathBuf,
}

impl Checkout {
    pub fn git(&self, core: &Core) -> Git {
        core.git.clone().with_repository(&self.git_dir).with_work_tree(&self.folder)
    }

    /// The locks that a fast-forward of `branch` takes here.
    pub fn locks(&self, core: &Core, branch: &Branch) -> Vec<PathBuf> {
        let own = [INDEX_LOCK, "HEAD.lock", "ORIG_HEAD.lock"].map(|name| self.git_dir.join(name));
        own.into_iter().chain([core.common_dir.join(branch.full_name() + ".lock")]).collect()
    }

    /// Why the branch that is checked out here cannot move now.
    pub fn busy(&self) -> Option<String> {
        let operation = OPERATIONS.iter().find(|(file, _)| self.git_dir.join(file).exists());
        operation.map(|(_, operation)| self.under_way(operation)).or_else(|| {
            let lock = self.git_dir.join(INDEX_LOCK);
            lock.exists().then(|| t!("git-index-locked", file = lock.display().to_string()))
        })
    }

    fn claims(&self, branch: &Branch) -> Option<String> {
        let names = [branch.full_name(), branch.to_string()];
        let claim = CLAIMS.iter().find(|(file, _)| {
            let text = fs::read_to_string(self.git_dir.join(file)).unwrap_or_default();
            text.lines().any(|line| names.iter().any(|name| name == line))
        });
        claim.map(|(_, operation)| self.under_way(operation))
    }

    fn under_way(&self, operation: &str) -> String {
        t!("git-under-way", operation = operation, folder = self.folder.display().to_string())
    }
}

impl Core {
    /// The project first. A worktree whose folder was deleted is not one.
    fn checkouts(&self) -> Result<Vec<Checkout>> {
        let mut all =
            vec![Checkout { folder: self.project().into(), git_dir: self.git_dir.clone() }];
        if self.git_dir != self.common_dir
            && self.common_dir.ends_with(".git")
            && !self.profile()?.is_on("core.bare")
            && let Some(folder) = self.common_dir.parent()
        {
            all.push(Checkout { folder: folder.into(), git_dir: self.common_dir.clone() });
        }
        let linked = fs::read_dir(self.common_dir.join("worktrees")).into_iter().flatten();
        for git_dir in linked.flatten().map(|entry| entry.path()) {
            if git_dir != self.git_dir
                && let Ok(link) = fs::read(git_dir.join("gitdir"))
                && let link = git_dir.join(as_path(link.trim_ascii_end()))
                && let Some(folder) = link.parent().filter(|_| link.exists())
            {
                all.push(Checkout { folder: folder.into(), git_dir });
            }
        }
        Ok(all)
    }

    pub(super) fn head_of(&self, git_dir: &Path) -> Result<Option<Branch>> {
        let mut head = fs::read_to_string(git_dir.join("HEAD")).unwrap_or_default();
        // A repository that keeps its refs in a reftable has only this placeholder in the file.
        if head.trim_end() == "ref: refs/heads/.invalid" {
            let git = self.git.clone().with_repository(git_dir);
            let output = git.call("symbolic-ref", ["-q", "HEAD"]).run_allowing(1)?;
            head = String::from_utf8_lossy(&output.stdout).into_owned();
        }
        let name = head.trim_start_matches("ref: ").trim_end().strip_prefix("refs/heads/");
        Ok(name.and_then(|name| Branch::new(name).ok()))
    }

    pub fn checkout_of(&self, branch: &Branch) -> Result<Option<Checkout>> {
        for checkout in self.checkouts()? {
            if self.head_of(&checkout.git_dir)?.as_ref() == Some(branch) {
                return Ok(Some(checkout));
            }
        }
        Ok(None)
    }

    /// Why `branch` must not move although it looks free: a rebase or bisect will return to it.
    pub fn claim_on(&self, branch: &Branch) -> Result<Option<String>> {
        Ok(self.checkouts()?.iter().find_map(|checkout| checkout.claims(branch)))
    }
}
