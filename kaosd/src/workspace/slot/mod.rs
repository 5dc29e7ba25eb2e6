//! Slots: private clones for agents and checks, reused so that builds stay incremental.
//!
//! KAOS never runs git with a slot's own `.git`, which a run can write to. Its commands use the
//! user's git directory, the slot as the work tree, and an index in the folder beside the slot.
//! So no hook or setting of a run's takes effect, and files go straight into the user's object
//! store, through the user's filters.

mod capture;
mod checkout;
mod files;
mod history;
mod private_git;
mod rules;
mod site;
mod sort;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, Weak};

pub use capture::Captured;
use proto::Result;
use serde::{Deserialize, Serialize};

use self::rules::Rules;
use self::site::Site;
use super::commits::to_text;
use super::memo::lock;
use super::refs::run_refs;
use super::{CommitId, Message, Repo, Work};
use crate::config::{Secrets, Settings};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct SlotId(u32);

/// Makes a new slot only when all others are taken, so disk use follows the parallelism.
#[derive(Clone)]
pub struct Pool {
    repo: Repo,
    folder: PathBuf,
    name: &'static str,
    /// In the order in which they were given back.
    slots: Arc<Mutex<Leases>>,
}

type Leases = Vec<(SlotId, Weak<Lease>)>;

/// Goes back to its pool once it is dropped and no job works on it.
pub struct Slot(Arc<Lease>);

struct Lease {
    pool: Pool,
    id: SlotId,
    path: PathBuf,
    meta_dir: PathBuf,
    /// Keeps a job from meeting an earlier one whose future was dropped.
    working: Mutex<()>,
}

impl Pool {
    pub fn new(repo: Repo, slots_dir: impl AsRef<Path>, name: &'static str) -> Self {
        Self { repo, folder: slots_dir.as_ref().into(), name, slots: Arc::default() }
    }

    /// The free slot that was used last, whose caches are the warmest.
    pub fn take(&self) -> Slot {
        let mut slots = lock(&self.slots);
        let free = slots.iter().rfind(|(_, lease)| lease.strong_count() == 0).map(|(id, _)| *id);
        let unused = || (1..).map(SlotId).find(|id| slots.iter().all(|(other, _)| other != id));
        let id = free.or_else(unused).unwrap_or(SlotId(0));
        self.lease(&mut slots, id)
    }

    /// The slot of a run that an earlier daemon started. Call it before any `take`.
    pub fn reclaim(&self, id: SlotId) -> Slot {
        let mut slots = lock(&self.slots);
        let held = slots.iter().find(|(other, _)| *other == id).and_then(|(_, l)| l.upgrade());
        held.map_or_else(|| self.lease(&mut slots, id), Slot)
    }

    fn lease(&self, slots: &mut Leases, id: SlotId) -> Slot {
        let path = self.folder.join(format!("{}-{}", self.name, id.0));
        let meta_dir = path.with_extension("meta");
        let lease =
            Arc::new(Lease { pool: self.clone(), id, path, meta_dir, working: Mutex::default() });
        slots.retain(|(other, _)| *other != id);
        slots.push((id, Arc::downgrade(&lease)));
        Slot(lease)
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        lock(&self.pool.slots).sort_by_key(|(id, _)| *id == self.id);
    }
}

impl Slot {
    pub fn id(&self) -> SlotId {
        self.0.id
    }

    /// From 1, within its pool.
    pub fn number(&self) -> u32 {
        self.0.id.0
    }

    pub fn path(&self) -> &Path {
        &self.0.path
    }

    /// A folder for KAOS's notes about this slot: beside it, out of a run's reach.
    pub fn meta_dir(&self) -> &Path {
        &self.0.meta_dir
    }

    /// Makes the slot hold exactly that commit, plus kept caches and the files that are copied in.
    pub async fn checkout(&self, commit: &CommitId, settings: &Settings) -> Result<()> {
        self.resume(None, commit, settings).await.map(drop)
    }

    /// Like `checkout`, with the agent's earlier work on top of `tip`, which becomes its base.
    /// Gives the files in conflict, which are left as after a merge.
    pub async fn resume(
        &self,
        work: Option<&Work>,
        tip: &CommitId,
        settings: &Settings,
    ) -> Result<Vec<String>> {
        let (work, tip) = (work.cloned(), tip.clone());
        self.job(settings, move |site| checkout::resume(site, work.as_ref(), &tip)).await
    }

    /// Saves all that the agent left, and squashes what may land onto `base`. The files stay as
    /// they are, so this is safe to repeat, also in the next daemon.
    pub async fn capture(
        &self,
        base: &CommitId,
        earlier: Option<&Work>,
        message: &Message,
        (run, turn): (&str, u32),
        settings: &Settings,
    ) -> Result<Captured> {
        let request = capture::Request {
            base: base.clone(),
            earlier: earlier.cloned(),
            message: message.clone(),
            secrets: Secrets::of(settings),
            save_as: format!("{}/{turn}", run_refs(run)?),
        };
        self.job(settings, move |site| capture::capture(site, request)).await
    }

    /// The tracked files that have changed or gone since the last checkout.
    pub async fn modified(&self) -> Result<Vec<String>> {
        self.job(&Settings::default(), |site| {
            let changed = site.git.paths("ls-files", &["--modified"])?;
            let mut changed = to_text(&Vec::from_iter(changed));
            changed.sort();
            Ok(changed)
        })
        .await
    }

    async fn job<T: Send + 'static>(
        &self,
        settings: &Settings,
        job: impl FnOnce(&Site) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let lease = self.0.clone();
        let (tasks, keep, copy) =
            (settings.tasks_dir.clone(), settings.keep.clone(), settings.copy.clone());
        let job = self.0.pool.repo.job(move |core| {
            let _working = lock(&lease.working);
            let rules = Rules::new(core, &tasks, &keep, &copy);
            job(&Site::open(core, &rules, &lease.path, &lease.meta_dir)?)
        });
        job.await
    }
}
