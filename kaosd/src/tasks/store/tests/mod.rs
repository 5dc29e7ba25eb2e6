use std::fs;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use proto::TaskState;

use super::Store;
use crate::tasks::{Edit, Task, TaskSet};

mod adding;
mod editing;
mod watching;

const PENDING: &str = "**Status:** pending\n\nDo it.\n";

struct Scratch {
    top: tempfile::TempDir,
    store: Store,
}

impl Scratch {
    /// The tasks folder is `project/TASKS`, and neither exists unless there are files.
    async fn with(files: &[(&str, &str)]) -> Self {
        let top = tempfile::tempdir().unwrap();
        let root = top.path().join("project/TASKS");
        files.iter().for_each(|(file, text)| save(root.join(file), text));
        Self { store: Store::open(&root, top.path().join("displaced")).await.unwrap(), top }
    }

    fn path(&self, file: &str) -> PathBuf {
        self.top.path().join("project/TASKS").join(file).components().collect()
    }

    fn save(&self, file: &str, content: impl AsRef<[u8]>) {
        save(self.path(file), content);
    }

    fn read(&self, file: &str) -> String {
        fs::read_to_string(self.path(file)).unwrap()
    }

    fn displaced(&self) -> Vec<String> {
        let entries = fs::read_dir(self.top.path().join("displaced")).into_iter().flatten();
        entries.map(|entry| fs::read_to_string(entry.unwrap().path()).unwrap()).collect()
    }

    async fn set(&self) -> Arc<TaskSet> {
        self.store.sync().await;
        self.store.watch().borrow().clone()
    }

    async fn task(&self, name: &str) -> Arc<Task> {
        self.set().await.resolve(name).unwrap().clone()
    }

    async fn set_state(&self, name: &str, state: TaskState) -> proto::Result<Option<Arc<Task>>> {
        self.store.edit(&self.task(name).await.key, move |_| vec![Edit::state(state)]).await
    }

    /// Waits, without asking for a sync, until the set is as [`listed`] gives it.
    async fn becomes(&self, expected: &str) {
        let mut tasks = self.store.watch();
        let wait = tasks.wait_for(|set| listed(set) == expected);
        let reached = tokio::time::timeout(Duration::from_secs(60), wait).await.is_ok();
        assert!(reached, "expected {expected:?}, found {:?}", listed(&tasks.borrow()));
    }
}

fn save(path: PathBuf, content: impl AsRef<[u8]>) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
}

/// Each task's file and state.
fn listed(set: &TaskSet) -> String {
    set.iter()
        .map(|task| format!("{} {}", task.file, task.state.as_str()))
        .collect::<Vec<_>>()
        .join(", ")
}
