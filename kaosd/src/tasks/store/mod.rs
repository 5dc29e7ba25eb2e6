//! The tasks folder on disk, kept current in a [`TaskSet`].
//!
//! One lock guards the `folder`. Whoever takes it first reads the kernel's queue of changes, so
//! every request sees all that was saved before it. A background task does the same when the queue
//! fills or a delay ends, and sleeps otherwise.

mod add;
mod changes;
mod edit;
mod encoding;
mod files;
mod folder;
mod swap;
#[cfg(test)]
mod tests;
mod walk;

use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::{Duration, Instant};

use proto::{Error, NewTask, Result, t};
use tokio::io::unix::AsyncFd;
use tokio::sync::watch;

use self::changes::{Changes, OPEN_FILE_DELAY};
use self::files::Files;
use self::folder::Folder;
use self::walk::Walker;
use super::{Edit, Task, TaskKey, TaskSet};
use crate::disk;

/// A task with what an agent is given of it.
#[derive(Debug, Clone)]
pub struct TaskText {
    /// As it was read together with the text.
    pub task: Arc<Task>,
    pub markdown: String,
    pub answers: Option<String>,
}

/// Reads the folder once, and neither watches nor writes. Here a missing folder is a problem.
pub fn read(tasks_dir: &Path) -> TaskSet {
    let mut found = Walker::default().walk(tasks_dir, "", &mut |_, _, _| Ok(()));
    if !tasks_dir.exists() {
        let problem = encoding::whole_file("", t!("tasks-no-folder"), t!("tasks-no-folder-hint"));
        found.problems.push((String::new(), problem));
    }
    let mut files = Files::default();
    let read = files.read(tasks_dir, found);
    files.replace("", read, |_| false);
    files.link()
}

/// Why a step on a file did not finish.
enum Stop {
    /// Someone is saving this file. The step is tried again.
    Busy(String),
    Failed(Error),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

#[derive(Clone)]
pub struct Store {
    folder: Arc<Mutex<Folder>>,
    tasks: watch::Receiver<Arc<TaskSet>>,
}

impl Store {
    /// Reads everything, then watches. A save that cannot be put back goes to `displaced_dir`.
    pub async fn open(tasks_dir: &Path, displaced_dir: PathBuf) -> Result<Self> {
        let cannot_watch = |cause: std::io::Error| {
            Error::host(t!("tasks-cannot-watch", cause = cause.to_string()))
                .hint(t!("tasks-cannot-watch-hint"))
        };
        let root = std::path::absolute(tasks_dir).map_err(Error::at(tasks_dir))?;
        let changes = Changes::new(&root).map_err(cannot_watch)?;
        let queue = changes.queue().map_err(cannot_watch)?;
        let folder = Folder::new(root, displaced_dir, changes);
        let (tasks, next_look) = (folder.tasks.subscribe(), folder.next_look.subscribe());
        let store = Self { folder: Arc::new(Mutex::new(folder)), tasks };
        with(store.folder.clone(), |_| ()).await?;
        tokio::spawn(follow(Arc::downgrade(&store.folder), queue, next_look));
        Ok(store)
    }

    /// Gets a new set only when something changed.
    pub fn watch(&self) -> watch::Receiver<Arc<TaskSet>> {
        let mut tasks = self.tasks.clone();
        tasks.mark_unchanged();
        tasks
    }

    /// Returns once everything that was saved before the call is in the set.
    pub async fn sync(&self) {
        let settles = with(self.folder.clone(), |folder| folder.changes.settles()).await;
        if let Ok(Some(then)) = settles {
            tokio::time::sleep_until(then.into()).await;
            _ = with(self.folder.clone(), |_| ()).await;
        }
    }

    pub async fn text(&self, key: &TaskKey) -> Result<TaskText> {
        let key = key.clone();
        self.persist(move |folder| folder.text(&key)).await
    }

    /// Makes the edits that `decide` asks for, given the task as it is on disk at that instant.
    /// It is asked again if a save gets in between. `None` if the task is gone.
    pub async fn edit(
        &self,
        key: &TaskKey,
        decide: impl Fn(&Task) -> Vec<Edit> + Send + 'static,
    ) -> Result<Option<Arc<Task>>> {
        let key = key.clone();
        self.persist(move |folder| folder.edit(&key, &decide)).await
    }

    /// Writes a task with the next free ID, in the layout that the folder uses.
    pub async fn add(&self, task: NewTask) -> Result<Arc<Task>> {
        self.persist(move |folder| folder.add(&task)).await
    }

    /// Repeats `step` while its file is being saved.
    async fn persist<T: Send + 'static>(
        &self,
        mut step: impl Fn(&mut Folder) -> Result<T, Stop> + Send + 'static,
    ) -> Result<T> {
        let deadline = Instant::now() + 2 * OPEN_FILE_DELAY;
        let mut pause = Duration::from_millis(1);
        loop {
            let outcome;
            (outcome, step) = with(self.folder.clone(), |folder| (step(folder), step)).await?;
            match outcome {
                Ok(value) => return Ok(value),
                Err(Stop::Failed(error)) => return Err(error),
                Err(Stop::Busy(file)) if Instant::now() > deadline => {
                    return Err(Error::host(t!("tasks-keeps-changing", file = file)));
                }
                Err(Stop::Busy(_)) => tokio::time::sleep(pause).await,
            }
            pause = (pause * 2).min(Duration::from_millis(30));
        }
    }
}

/// Runs `work` on the folder, brought up to date, off the async threads.
async fn with<T: Send + 'static>(
    folder: Arc<Mutex<Folder>>,
    work: impl FnOnce(&mut Folder) -> T + Send + 'static,
) -> Result<T> {
    disk::blocking(move || {
        let mut folder = folder.lock().unwrap_or_else(PoisonError::into_inner);
        folder.catch_up();
        let value = work(&mut folder);
        folder.files.give_back_memory();
        let due = folder.changes.next_due();
        folder.next_look.send_if_modified(|known| std::mem::replace(known, due) != due);
        Ok(value)
    })
    .await
}

/// Catches up whenever there is cause, until the last [`Store`] is dropped.
async fn follow(
    folder: Weak<Mutex<Folder>>,
    queue: AsyncFd<OwnedFd>,
    mut next_look: watch::Receiver<Option<Instant>>,
) -> Option<()> {
    loop {
        let due = *next_look.borrow_and_update();
        let delay = tokio::time::sleep_until(due.unwrap_or_else(Instant::now).into());
        tokio::select! {
            ready = queue.readable() => ready.ok()?.clear_ready(),
            () = delay, if due.is_some() => {}
            changed = next_look.changed() => {
                changed.ok()?;
                continue;
            }
        }
        with(folder.upgrade()?, |_| ()).await.ok()?;
    }
}
