//! The state behind the store's lock, and bringing it up to date.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use tokio::sync::watch;

use super::changes::Changes;
use super::files::Files;
use super::swap::Displaced;
use super::walk::Walker;
use crate::tasks::TaskSet;

pub struct Folder {
    pub root: PathBuf,
    pub changes: Changes,
    pub files: Files,
    pub displaced: Displaced,
    walker: Walker,
    pub tasks: watch::Sender<Arc<TaskSet>>,
    /// When the background task must look again, though no event comes.
    pub next_look: watch::Sender<Option<Instant>>,
}

impl Folder {
    pub fn new(root: PathBuf, displaced_dir: PathBuf, changes: Changes) -> Self {
        Self {
            root,
            changes,
            files: Files::default(),
            displaced: Displaced::new(displaced_dir),
            walker: Walker::default(),
            tasks: watch::Sender::default(),
            next_look: watch::Sender::default(),
        }
    }

    pub fn set(&self) -> Arc<TaskSet> {
        self.tasks.borrow().clone()
    }

    pub fn catch_up(&mut self) {
        self.changes.drain();
        for name in std::mem::take(&mut self.changes.closed_late) {
            self.displaced.put_back(&name);
            self.changes.drain();
        }
        let due = self.changes.take_due();
        self.refresh(due);
        if self.files.cut.is_some() && self.files.has_shrunk() {
            self.refresh(vec![String::new()]);
        }
        self.publish();
    }

    fn refresh(&mut self, mut paths: Vec<String>) {
        // What has gone comes first, so that a link that moved is not taken for a second one.
        paths.sort_by_cached_key(|path| self.root.join(path).symlink_metadata().is_ok());
        for top in paths {
            let mut found = self.changes.rewatch(&top, |changes| {
                self.walker.walk(&self.root, &top, &mut |path, folder, name| {
                    changes.watch(path, folder, name)
                })
            });
            found.leftovers.drain(..).for_each(|path| _ = self.displaced.set_aside(&path));
            let read = self.files.read(&self.root, found);
            // A file that was written to meanwhile may have been read in part. Its turn comes again.
            self.changes.drain();
            self.files.replace(&top, read, |path| self.changes.is_unsettled(path));
        }
    }

    pub fn publish(&mut self) {
        if let Some(set) = self.files.next_set(&self.set()) {
            self.tasks.send_replace(Arc::new(set));
        }
    }
}
