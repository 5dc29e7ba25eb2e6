//! KAOS's refs in the user's repository.
//!
//! `refs/kaos/runs/<run>/<turn>` holds what an agent left. `refs/kaos/landed/latest` is the last
//! landing, whose history holds the earlier ones. When a landing does not descend from it, as
//! after a squash-merge, the old one stays under its own ID. So there are few, however much lands.

use std::fs;
use std::time::Duration;

use proto::{Error, Result, t};

use super::ids::is_ref_name;
use super::{Branch, CommitId, Core, Repo};

pub(super) const LANDED: &str = "refs/kaos/landed";

/// No live git holds a ref's lock for this long.
const STALE_LOCK: Duration = Duration::from_secs(10);

/// Changes to refs that are made together or not at all.
#[derive(Default)]
#[must_use]
pub(crate) struct Transaction {
    commands: String,
    own_refs: Vec<String>,
}

impl Transaction {
    /// Moves a branch only if it is still at `from`, or still missing.
    pub fn move_branch(mut self, branch: &Branch, from: Option<&CommitId>, to: &CommitId) -> Self {
        self.commands += &match from {
            Some(from) => format!("update {} {to} {from}\n", branch.full_name()),
            None => format!("create {} {to}\n", branch.full_name()),
        };
        self
    }

    pub(super) fn set(mut self, name: &str, to: &CommitId) -> Self {
        self.commands += &format!("update {name} {to}\n");
        self.own_refs.push(name.into());
        self
    }

    pub fn commit(self, core: &Core) -> Result<()> {
        if self.commands.is_empty() {
            return Ok(());
        }
        let run = || {
            let call = core.git.call("update-ref", ["-m", "kaos", "--stdin"]);
            call.input(self.commands.as_str()).run().map(drop)
        };
        run().or_else(|error| if self.clear_stale_locks(core) { run() } else { Err(error) })
    }

    /// Removes the locks that a killed git left on KAOS's own refs.
    fn clear_stale_locks(&self, core: &Core) -> bool {
        let locks = self.own_refs.iter().map(|name| core.common_dir.join(format!("{name}.lock")));
        let stale = locks.filter(|lock| {
            let age = lock.metadata().and_then(|lock| lock.modified()).map(|time| time.elapsed());
            matches!(age, Ok(Ok(age)) if age > STALE_LOCK)
        });
        stale.filter(|lock| fs::remove_file(lock).is_ok()).count() > 0
    }
}

pub(super) fn run_refs(run: &str) -> Result<String> {
    if !is_ref_name(run) || run.contains('/') {
        return Err(Error::invalid(t!("git-bad-run", value = run)));
    }
    Ok(format!("refs/kaos/runs/{run}"))
}

impl Core {
    /// A landing stands even if it cannot be recorded, since the target's history shows it.
    pub fn record_landed(&self, commit: &CommitId) {
        if let Err(error) = self.record_of(commit).and_then(|record| record.commit(self)) {
            tracing::warn!(%error, "could not record a landing");
        }
    }

    /// The changes that record `commit`, and all in its history, as landed.
    pub fn record_of(&self, commit: &CommitId) -> Result<Transaction> {
        let (latest, mut record) = (format!("{LANDED}/latest"), Transaction::default());
        match self.objects.resolve(&latest)? {
            Some(old) if old == *commit => return Ok(record),
            Some(old) if !self.contains(commit, &old)? => {
                if self.contains(&old, commit)? {
                    return Ok(record);
                }
                record = record.set(&format!("{LANDED}/{old}"), &old);
            }
            _ => {}
        }
        Ok(record.set(&latest, commit))
    }
}

impl Repo {
    /// Drops the saved work of a run. The record of its landing stays.
    pub async fn forget(&self, run: &str) -> Result<()> {
        let refs = run_refs(run)?;
        self.job(move |core| {
            let list = core.git.call("for-each-ref", ["--format=delete %(refname)", &refs]);
            let commands = String::from_utf8_lossy(&list.run()?).into_owned();
            Transaction { commands, own_refs: Vec::new() }.commit(core)
        })
        .await
    }
}
