//! Reading one task's text, and changing it.

use std::fs;
use std::io::ErrorKind;
use std::path::Path;
use std::sync::Arc;

use proto::{Error, Problem, t};

use super::encoding::{self, Decoded, unreadable};
use super::files::{File, digest};
use super::folder::Folder;
use super::swap::{Staged, rename_new};
use super::{Stop, TaskText};
use crate::tasks::markdown::{self, Document, Surroundings};
use crate::tasks::task::printable;
use crate::tasks::{Edit, Task, TaskKey, place};

const MOST_DOCUMENTS: usize = 20;

/// A file as it is on disk, which is also how the set has it.
pub struct Loaded {
    pub digest: u64,
    pub decoded: Decoded,
}

fn as_error(Problem { file, line, message, hint }: Problem) -> Error {
    Error { hint, ..Error::invalid(format!("{}:{line}: {message}", printable(&file, 300))) }
}

impl Folder {
    pub fn load(&mut self, path: &str) -> Result<Loaded, Stop> {
        let bytes = encoding::load(&self.root.join(path));
        self.check_settled(path)?;
        match bytes {
            Err(cause)
                if !matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
            {
                return Err(as_error(unreadable(path, &cause)).into());
            }
            Err(_) if self.changes.settles().is_some() => return Err(Stop::Busy(path.into())),
            Err(_) => {}
            Ok(bytes) => {
                let decoded = Decoded::new(path, &bytes).map_err(as_error)?;
                if self.files.is_current(path, &bytes) {
                    return Ok(Loaded { digest: digest(&bytes), decoded });
                }
            }
        }
        // No event told of this, as happens on a network file system.
        self.changes.suspect(path);
        Err(Stop::Busy(path.into()))
    }

    fn check_settled(&mut self, path: &str) -> Result<(), Stop> {
        self.changes.drain();
        if self.changes.is_unsettled(path) { Err(Stop::Busy(path.into())) } else { Ok(()) }
    }

    /// Replaces the content of a file that was loaded.
    pub fn write(&mut self, path: &str, loaded: &Loaded, bytes: &[u8]) -> Result<(), Stop> {
        let full = self.root.join(path);
        let staged = Staged::new(&full, bytes).map_err(Error::at(&full))?;
        self.check_settled(path)?;
        let swapped = self.displaced.swap(staged, loaded.digest).map_err(Error::at(&full))?;
        if swapped { Ok(()) } else { Err(Stop::Busy(path.into())) }
    }

    pub fn text(&mut self, key: &TaskKey) -> Result<TaskText, Stop> {
        let gone = || {
            let message = t!("tasks-not-found", id = printable(&key.to_string(), 300));
            Error::new(proto::ErrorKind::NotFound, message)
        };
        let task = self.set().get(key).cloned().ok_or_else(gone)?;
        let loaded = self.load(&task.file)?;
        let document = Document::new(&task.file, &loaded.decoded.text);
        let (markdown, answers) =
            document.text(key, || documents_beside(&self.root, &task.file)).ok_or_else(gone)?;
        Ok(TaskText { task, markdown, answers })
    }

    pub fn edit(
        &mut self,
        key: &TaskKey,
        decide: &dyn Fn(&Task) -> Vec<Edit>,
    ) -> Result<Option<Arc<Task>>, Stop> {
        let Some(task) = self.set().get(key).cloned() else { return Ok(None) };
        let loaded = self.load(&task.file)?;
        let edits = decide(&task);
        if edits.is_empty() {
            return Ok(Some(task));
        }
        let all = self.files.tasks_in(&task.file);
        let new = markdown::rewrite(&task, all, &loaded.decoded.text, &edits, &Disk(&self.root))?;
        let moves = *new.path != *task.file;
        if moves {
            self.make_way(&task, &new.path)?;
        }
        let bytes = loaded.decoded.encode(&new.text);
        if new.text != loaded.decoded.text {
            self.write(&task.file, &loaded, &bytes)?;
        }
        if moves {
            self.relocate(&task.file, &new.path)?;
            self.files.remove(&task.file);
        }
        self.files.put(new.path, File::new(&bytes, new.tasks, new.problems));
        self.publish();
        Ok(self.set().get(key).cloned())
    }

    /// Makes sure that `task` can move to `path`. A mere copy of it there is set aside.
    fn make_way(&mut self, task: &Task, path: &str) -> Result<(), Stop> {
        let (from, to) = (self.root.join(&*task.file), self.root.join(path));
        let folder = to.parent().unwrap_or(&self.root);
        fs::create_dir_all(folder).map_err(Error::at(folder))?;
        if from
            .read_link()
            .is_ok_and(|link| folder.join(link).canonicalize().ok() != from.canonicalize().ok())
        {
            return Err(Error::refused(t!("tasks-link-would-break", file = &*task.file)).into());
        }
        if to.symlink_metadata().is_ok() {
            self.check_settled(path)?;
            if !self
                .set()
                .copies()
                .any(|copy| *copy.file == *path && copy.fingerprint == task.fingerprint)
            {
                let message = t!("tasks-in-the-way", file = &*task.file, other = path);
                return Err(Error::refused(message).hint(t!("tasks-two-files-hint")).into());
            }
            self.displaced.set_aside(&to).map_err(Error::at(&to))?;
            self.files.remove(path);
            self.publish();
        }
        Ok(())
    }

    fn relocate(&mut self, old: &str, new: &str) -> Result<(), Stop> {
        let (from, to) = (self.root.join(old), self.root.join(new));
        let real = from.canonicalize();
        match rename_new(&from, &to) {
            Err(cause)
                if matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::AlreadyExists) =>
            {
                return Err(Stop::Busy(old.into()));
            }
            other => other.map_err(Error::at(&to))?,
        }
        if let (Ok(from), Ok(to)) = (real, to.canonicalize()) {
            self.displaced.moved(&from, &to);
        }
        // Its new folder may have had no watch yet, and then the move looks like a deletion.
        self.changes.drain();
        self.changes.hasten(old);
        Ok(())
    }
}

/// The names in a folder, sorted, and whether each is a folder.
pub fn names_in(folder: &Path) -> Vec<(String, bool)> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let named = entries.filter_map(|entry| {
        let kind = entry.file_type().ok()?;
        Some((
            entry.file_name().into_string().ok()?,
            kind.is_dir() || kind.is_symlink() && entry.path().is_dir(),
        ))
    });
    let mut names: Vec<_> = named.filter(|(name, _)| !name.starts_with('.')).collect();
    names.sort_unstable();
    names
}

/// Points an agent to the specification and design that lie beside a checklist.
fn documents_beside(root: &Path, file: &str) -> Option<String> {
    let (folder, own) = place::split(file);
    let folder = root.join(folder);
    let names = names_in(&folder).into_iter().filter_map(|(name, is_folder)| match is_folder {
        true => (name == "contracts").then(|| name + "/"),
        false => (place::is_markdown(&name) && name != own).then_some(name),
    });
    let project = folder.ancestors().find(|above| above.join(".git").exists());
    let inside = project.and_then(|project| folder.strip_prefix(project).ok()).unwrap_or(&folder);
    let files: Vec<_> =
        names.take(MOST_DOCUMENTS).map(|name| inside.join(name).display().to_string()).collect();
    let folder = folder.display().to_string();
    (!files.is_empty()).then(|| t!("tasks-documents", files = files.join(", "), folder = folder))
}

/// The tasks folder.
pub struct Disk<'a>(pub &'a Path);

impl Surroundings for Disk<'_> {
    fn folders(&self, folder: &str) -> Vec<String> {
        let names = names_in(&self.0.join(folder)).into_iter();
        names.filter_map(|(name, is_folder)| is_folder.then_some(name)).collect()
    }

    fn backlog_config(&self, file: &str) -> Option<String> {
        let file = self.0.join(file);
        let folders = file.ancestors().skip(1).take(4);
        let mut places = folders.flat_map(|folder| {
            ["config.yml", "config.yaml", "backlog.config.yml"].map(|name| folder.join(name))
        });
        places.find_map(|path| Some(Decoded::new("", &encoding::load(&path).ok()?).ok()?.text))
    }
}
