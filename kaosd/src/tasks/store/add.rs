//! Adding a task: its ID, and the place for it.
//!
//! A folder whose tasks are all in one plan or checklist gets it at the end of that file. Any other
//! gets a file, made like that of the last task.

use std::collections::BTreeMap;
use std::fs;
use std::io::ErrorKind;
use std::sync::Arc;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use proto::{Error, NewTask, Result, TaskState, t};

use super::Stop;
use super::edit::Disk;
use super::files::File;
use super::folder::Folder;
use super::swap::Staged;
use crate::tasks::markdown::{Document, Draft, Surroundings};
use crate::tasks::place::{self, Place};
use crate::tasks::task::Layout;
use crate::tasks::{Task, TaskSet, ids, limit, words};

/// The text before an ID's number, and its digits. A subtask gives its parent's.
fn numbered(task: &Task) -> Option<(&str, &str)> {
    let top = task.id().as_str().split('.').next()?;
    let (stem, digits) = ids::last_number(top.trim_end_matches(char::is_alphabetic))?;
    (ids::is_usable(top) && digits.len() < 18).then_some((stem, digits))
}

/// The task with the highest number among those with the commonest kind of ID.
fn last_task(set: &TaskSet) -> Option<&Arc<Task>> {
    let mut kinds: BTreeMap<String, (usize, u64, &Arc<Task>)> = BTreeMap::new();
    for task in set.iter() {
        let Some((stem, digits)) = numbered(task) else { continue };
        let number = digits.parse().unwrap_or_default();
        let kind = kinds.entry(stem.to_lowercase()).or_insert((0, number, task));
        kind.0 += 1;
        if number > kind.1 {
            (kind.1, kind.2) = (number, task);
        }
    }
    let kinds =
        kinds.into_iter().max_by_key(|(stem, (count, ..))| (!stem.starts_with("draft"), *count));
    kinds.map(|(_, (.., task))| task)
}

impl Folder {
    pub fn add(&mut self, asked: &NewTask) -> Result<Arc<Task>, Stop> {
        let set = self.set();
        if set.len() >= limit::TASKS {
            let message = t!("tasks-full", limit = limit::TASKS);
            return Err(Error::new(proto::ErrorKind::Limit, message)
                .hint(t!("tasks-too-many-hint"))
                .into());
        }
        let last = last_task(&set);
        let only_plan = |task: &Task| {
            Place::of(&task.file).folder.is_none()
                && set.iter().all(|other| other.file == task.file)
        };
        let like = last.filter(|task| {
            task.fault.is_none() && (!task.ties.layout.shares_file() || only_plan(task))
        });
        let loaded = like.map(|task| self.load(&task.file)).transpose()?;
        let document = like
            .zip(loaded.as_ref())
            .map(|(task, loaded)| Document::new(&task.file, &loaded.decoded.text));
        let plan = like.filter(|task| task.ties.layout.shares_file());

        let drafts = asked.backlog && like.is_some_and(|task| task.ties.layout == Layout::Backlog);
        let id = self.free_id(&set, last.map(Arc::as_ref), drafts);
        let path = plan.map_or_else(
            || self.new_path(&id, asked, like.map(Arc::as_ref)),
            |plan| plan.file.to_string(),
        );
        let named = asked.depends_on.iter().map(|name| Ok(set.name(set.resolve(name)?)));
        let task = NewTask { depends_on: named.collect::<Result<_>>()?, ..asked.clone() };
        let date = Timestamp::now().to_zoned_datetime(TimeZone::system()).date().to_string();
        let like = document.as_ref().zip(like.map(Arc::as_ref));
        let text = Draft { id: &id, task: &task, date: &date, like }.write(&path)?;

        let appended = loaded.as_ref().filter(|_| plan.is_some());
        let bytes =
            appended.map_or_else(|| text.as_bytes().into(), |plan| plan.decoded.encode(&text));
        match appended {
            Some(plan) => self.write(&path, plan, &bytes)?,
            None => self.create(&path, &bytes)?,
        }
        let document = Document::new(&path, &text);
        let tasks = document.tasks();
        let key = tasks.last().map(|task| task.key.clone());
        self.files.put(path.clone(), File::new(&bytes, tasks, document.problems()));
        self.publish();
        let added = key.and_then(|key| self.set().get(&key).cloned());
        Ok(added.ok_or_else(|| Error::host(t!("tasks-not-found", id = id)))?)
    }

    /// Passes over an ID that a deleted task's report or a file with a problem still bears.
    fn free_id(&self, set: &TaskSet, last: Option<&Task>, draft: bool) -> String {
        let (stem, digits) =
            if draft { ("DRAFT-", "0") } else { last.and_then(numbered).unwrap_or(("T", "00")) };
        let first = digits.parse::<u64>().unwrap_or_default() + 1;
        let is_free = |id: &String| {
            let bears = |file: &str| {
                Place::of(file).id().is_some_and(|found| found.id.eq_ignore_ascii_case(id))
            };
            set.namesakes(id).next().is_none()
                && !self.root.join(format!("reports/{id}-report.md")).exists()
                && !set.problems().iter().any(|problem| bears(&problem.file))
        };
        (first..)
            .map(|number| format!("{stem}{number:0width$}", width = digits.len()))
            .find(is_free)
            .unwrap_or_default()
    }

    fn new_path(&self, id: &str, asked: &NewTask, like: Option<&Task>) -> String {
        let topic: String = words::fold(&asked.title).replace(' ', "-").chars().take(50).collect();
        let topic =
            Some(topic.trim_end_matches('-')).filter(|topic| !topic.is_empty()).unwrap_or("task");
        let place = Place::of(like.map_or("", |task| &task.file));
        if let Some(task) = like.filter(|task| task.ties.layout == Layout::Backlog) {
            let top = place::split(&task.key.file).0;
            let folder = match place.folder.is_some() || top != place::split(&task.file).0 {
                true if asked.backlog => "drafts/",
                true => "tasks/",
                false => "",
            };
            return format!("{top}{folder}{} - {topic}.md", id.to_lowercase());
        }
        let name = if like.is_some() && place.topic().is_empty() {
            format!("{id}.md")
        } else {
            format!("{id}-{topic}.md")
        };
        let folders = Disk(&self.root).folders(place.above);
        let in_use = |state| folders.iter().find(|name| words::folder(name) == Some(state));
        let state = if asked.backlog { TaskState::Backlog } else { TaskState::Pending };
        if place.folder.is_none() && (like.is_some() || in_use(TaskState::Pending).is_none()) {
            return format!("{}{name}", place::split(place.path).0);
        }
        format!(
            "{}{}/{name}",
            place.above,
            in_use(state).map_or(words::folder_name(state), String::as_str)
        )
    }

    fn create(&mut self, path: &str, bytes: &[u8]) -> Result<(), Stop> {
        let full = self.root.join(path);
        let folder = full.parent().unwrap_or(&self.root);
        fs::create_dir_all(folder).map_err(Error::at(folder))?;
        match Staged::new(&full, bytes).and_then(Staged::create) {
            Err(cause) if cause.kind() == ErrorKind::AlreadyExists => {
                self.changes.suspect(path);
                Err(Stop::Busy(path.into()))
            }
            other => Ok(other.map_err(Error::at(&full))?),
        }
    }
}
