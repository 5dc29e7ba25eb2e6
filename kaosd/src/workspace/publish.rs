//! The optional steps after a landing: committing the task files, and pushing.

use std::path::PathBuf;
use std::time::Duration;

use proto::Result;

use super::index::to_paths;
use super::refs::Transaction;
use super::{Branch, CommitId, Core, Repo};

const PUSH_TIMEOUT: Duration = Duration::from_secs(120);

impl Repo {
    /// Pushes the branch to its namesake, and never by force. The user's `pre-push` hook runs.
    pub async fn push(&self, remote: &str, branch: &Branch) -> Result<()> {
        let (remote, refspec) = (remote.to_owned(), format!("{0}:{0}", branch.full_name()));
        self.job(move |core| {
            let options = ["--quiet", "--no-follow-tags", "--", &remote, &refspec];
            core.git.as_the_user().call("push", options).timeout(PUSH_TIMEOUT).run().map(drop)
        })
        .await
    }

    /// Commits these files or folders as they are in the user's checkout, and nothing else that
    /// is staged. `None` if they are unchanged, or the checkout is on another branch or busy.
    pub async fn commit_files(
        &self,
        branch: &Branch,
        paths: &[PathBuf],
        subject: &str,
    ) -> Result<Option<CommitId>> {
        let (branch, paths) = (branch.clone(), paths.to_vec());
        let message = format!("{}\n", subject.replace(char::is_control, " "));
        self.job(move |core| core.commit_files(&branch, &paths, &message)).await
    }
}

impl Core {
    fn commit_files(
        &self,
        branch: &Branch,
        paths: &[PathBuf],
        message: &str,
    ) -> Result<Option<CommitId>> {
        let paths: Vec<_> = paths.iter().filter_map(|path| self.inside(path)).collect();
        let _moving = self.moving();
        let is_free = self
            .checkout_of(branch)?
            .is_some_and(|checkout| checkout.folder == self.project() && checkout.busy().is_none());
        if paths.is_empty() || !is_free {
            return Ok(None);
        }
        let tip = self.objects.resolve(&branch.full_name())?;
        let (git, _index) = self.git.with_scratch_index(None)?;
        git.read_tree(tip.as_ref().map_or("--empty", CommitId::as_str))?;
        let options = ["-z", "--modified", "--others", "--exclude-standard", "--"];
        let changed = to_paths(&git.call("ls-files", options).args(paths).run()?);
        if changed.is_empty() {
            return Ok(None);
        }
        git.stage(&changed)?;
        let commit = self.final_commit(&self.git, &git.write_tree()?, tip.as_ref(), message)?;
        // In this order, a death in between leaves the files staged, not staged to be undone.
        self.git.stage(&changed)?;
        Transaction::default().move_branch(branch, tip.as_ref(), &commit).commit(self)?;
        Ok(Some(commit))
    }
}
