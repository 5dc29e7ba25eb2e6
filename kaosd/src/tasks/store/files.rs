//! What each file held when it was last read, and the set that follows from that.

use std::collections::{BTreeMap, HashSet};
use std::hash::{DefaultHasher, Hasher};
use std::io::ErrorKind;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread;

use proto::{Problem, t};

use super::encoding::{self, Decoded, unreadable, whole_file};
use super::walk::{Found, within};
use crate::tasks::markdown::Document;
use crate::tasks::{Task, TaskSet, limit};

const FILES_PER_THREAD: usize = 200;
const MOST_THREADS: usize = 4;
const LARGE_CHURN: usize = 2_000;

pub fn digest(bytes: &[u8]) -> u64 {
    let mut hasher = DefaultHasher::new();
    hasher.write(bytes);
    hasher.finish()
}

#[derive(Clone, Default)]
pub struct File {
    /// Of its bytes. `None` if they could not be read as text.
    digest: Option<u64>,
    tasks: Box<[Arc<Task>]>,
    problems: Box<[Problem]>,
}

impl File {
    pub fn new(bytes: &[u8], tasks: Vec<Task>, problems: Vec<Problem>) -> Self {
        Self {
            digest: Some(digest(bytes)),
            tasks: tasks.into_iter().map(Arc::new).collect(),
            problems: problems.into(),
        }
    }

    /// Tasks that it had stay, held: a bad save must not look like a deletion.
    fn broken(problem: Problem, before: Option<&Self>) -> Self {
        let hold = |task: &Arc<Task>| {
            Arc::new(Task { fault: Some(problem.clone().into()), ..Task::clone(task) })
        };
        let tasks = before.iter().flat_map(|file| &file.tasks).map(hold).collect();
        Self { digest: None, tasks, problems: [problem].into() }
    }

    /// What it adds to a set beside its tasks. With no tasks it is listed as skipped.
    fn remarks(&self) -> Option<&[Problem]> {
        (self.tasks.is_empty() || !self.problems.is_empty()).then_some(&self.problems)
    }
}

#[derive(Default)]
pub struct Files {
    files: BTreeMap<Arc<str>, File>,
    count: usize,
    /// The first file that was left out for the limit on tasks.
    pub cut: Option<String>,
    /// Since the last set: the tasks that went and came, and whether anything else changed.
    removed: Vec<Arc<Task>>,
    added: Vec<Arc<Task>>,
    reshaped: bool,
    /// How many tasks were read or linked since memory was last given back.
    churn: usize,
}

impl Files {
    /// Reads what was found, in order, until the limit on tasks is passed.
    pub fn read(&self, root: &Path, found: Found) -> Vec<(String, File)> {
        let (next, count) = (AtomicUsize::new(0), AtomicUsize::new(0));
        let work = || {
            let mut read = Vec::new();
            while count.load(Relaxed) <= limit::TASKS
                && let Some(path) = found.files.get(next.fetch_add(1, Relaxed))
            {
                if let Some(file) = self.read_one(root, path) {
                    count.fetch_add(file.tasks.len(), Relaxed);
                    read.push((path.clone(), file));
                }
            }
            read
        };
        let threads = match found.files.len() / FILES_PER_THREAD {
            0 | 1 => 1,
            wanted => {
                wanted.min(MOST_THREADS).min(thread::available_parallelism().map_or(1, usize::from))
            }
        };
        let mut read = thread::scope(|scope| {
            let spawn = |_| thread::Builder::new().spawn_scoped(scope, work).ok();
            let helpers: Vec<_> = (1..threads).filter_map(spawn).collect();
            let mut read = work();
            read.extend(helpers.into_iter().filter_map(|helper| helper.join().ok()).flatten());
            read
        });
        read.extend(
            found.problems.into_iter().map(|(path, problem)| (path, File::broken(problem, None))),
        );
        read.sort_by(|a, b| a.0.cmp(&b.0));
        read
    }

    fn read_one(&self, root: &Path, path: &str) -> Option<File> {
        let before = self.files.get(path);
        let bytes = match encoding::load(&root.join(path)) {
            Ok(bytes) => bytes,
            Err(cause) if cause.kind() == ErrorKind::NotFound => return None,
            Err(cause) => return Some(File::broken(unreadable(path, &cause), before)),
        };
        if self.is_current(path, &bytes) {
            return before.cloned();
        }
        Some(match Decoded::new(path, &bytes) {
            Ok(decoded) => {
                let document = Document::new(path, &decoded.text);
                File::new(&bytes, document.tasks(), document.problems())
            }
            Err(problem) => File::broken(problem, before),
        })
    }

    pub fn tasks_in(&self, path: &str) -> &[Arc<Task>] {
        self.files.get(path).map_or(&[], |file| &file.tasks)
    }

    pub fn is_current(&self, path: &str, bytes: &[u8]) -> bool {
        self.files.get(path).is_some_and(|file| file.digest == Some(digest(bytes)))
    }

    /// Makes `read` all that there is at or under `top`, except for paths that are `unsettled`.
    pub fn replace(
        &mut self,
        top: &str,
        read: Vec<(String, File)>,
        unsettled: impl Fn(&str) -> bool,
    ) {
        let present: HashSet<&str> = read.iter().map(|(path, _)| &**path).collect();
        let known = within(&self.files, top).map(|(path, _)| path);
        let gone: Vec<_> =
            known.filter(|path| !present.contains(&***path) && !unsettled(path)).cloned().collect();
        gone.iter().for_each(|path| self.remove(path));
        let cut = if top.is_empty() { self.cut.take() } else { self.cut.clone() };
        for (path, file) in read.into_iter().filter(|(path, _)| !unsettled(path)) {
            self.put(path, file);
        }
        self.reshaped |= cut != self.cut;
    }

    pub fn remove(&mut self, path: &str) {
        if let Some(old) = self.files.remove(path) {
            self.count -= old.tasks.len();
            self.reshaped |= old.remarks().is_some();
            self.removed.extend(old.tasks);
        }
    }

    pub fn put(&mut self, path: String, mut new: File) {
        let old = self.files.get(&*path);
        self.churn += new.tasks.len();
        let old_tasks = old.map_or(&[][..], |old| &old.tasks);
        let count = self.count - old_tasks.len() + new.tasks.len();
        if count > limit::TASKS {
            self.remove(&path);
            self.cut = self.cut.take().into_iter().chain([path]).min();
            self.reshaped = true;
            return;
        }
        self.count = count;
        self.reshaped |= old.and_then(File::remarks) != new.remarks();
        let mut old_tasks = old_tasks.iter();
        for task in &mut new.tasks {
            match old_tasks.next() {
                Some(old) if old == task => *task = old.clone(),
                old => {
                    self.removed.extend(old.cloned());
                    self.added.push(task.clone());
                }
            }
        }
        self.removed.extend(old_tasks.cloned());
        let shared = new.tasks.first().map(|task| task.file.clone());
        self.files.insert(shared.unwrap_or_else(|| path.into()), new);
    }

    /// Reading and linking use several times the memory that their result does.
    pub fn give_back_memory(&mut self) {
        if self.churn > LARGE_CHURN {
            self.churn = 0;
            crate::heap::give_back();
        }
    }

    /// Whether tasks have gone, and so made room.
    pub fn has_shrunk(&self) -> bool {
        self.removed.len() > self.added.len()
    }

    /// The set that follows `last`, if anything has changed since.
    pub fn next_set(&mut self, last: &TaskSet) -> Option<TaskSet> {
        let (removed, added) = (std::mem::take(&mut self.removed), std::mem::take(&mut self.added));
        if std::mem::take(&mut self.reshaped) || removed.len() != added.len() {
            self.churn += self.count;
            return Some(self.link());
        }
        if added.is_empty() {
            return None;
        }
        let keys: HashSet<_> = removed.iter().map(|task| &task.key).collect();
        let same =
            keys.len() == added.len() && keys == added.iter().map(|task| &task.key).collect();
        Some(same.then(|| last.patched(&added)).flatten().unwrap_or_else(|| self.link()))
    }

    pub fn link(&self) -> TaskSet {
        let mut tasks = Vec::with_capacity(self.count);
        let (mut problems, mut skipped) = (Vec::new(), Vec::new());
        for (path, file) in &self.files {
            tasks.extend_from_slice(&file.tasks);
            problems.extend_from_slice(&file.problems);
            skipped.extend(file.remarks().is_some_and(<[_]>::is_empty).then(|| path.to_string()));
        }
        let message = || t!("tasks-too-many", limit = limit::TASKS);
        problems.extend(
            self.cut.as_ref().map(|path| whole_file(path, message(), t!("tasks-too-many-hint"))),
        );
        TaskSet::new(tasks, problems, skipped)
    }
}
