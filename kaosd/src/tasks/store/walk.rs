//! Finding the task files at or under a path.
//!
//! Symbolic links are followed, but never to what is read under another name: its tasks would run
//! twice. That also ends every loop.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs::{self, FileType};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use proto::{Problem, t};

use super::encoding::{unreadable, whole_file};
use super::swap;
use crate::tasks::{limit, place};

/// Paths are relative to the tasks folder, which is the empty path.
#[derive(Default)]
pub struct Found {
    pub files: Vec<String>,
    pub problems: Vec<(String, Problem)>,
    /// What an edit had in hand when its daemon died.
    pub leftovers: Vec<PathBuf>,
}

/// Asks for news of a path, which comes from a folder, or from one name in that folder.
pub type Watch<'a> = dyn FnMut(&str, &Path, Option<&OsStr>) -> io::Result<()> + 'a;

#[derive(Default)]
pub struct Walker {
    /// The links that were followed, by their real targets.
    links: BTreeMap<PathBuf, String>,
}

pub fn is_within(path: &str, top: &str) -> bool {
    top.is_empty()
        || path.strip_prefix(top).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// The entries of `map` at or under `top`.
pub fn within<'m, T>(
    map: &'m BTreeMap<Arc<str>, T>,
    top: &str,
) -> impl Iterator<Item = (&'m Arc<str>, &'m T)> {
    let near = map.range(Arc::from(top)..).take_while(move |(path, _)| path.starts_with(top));
    near.filter(move |(path, _)| is_within(path, top))
}

pub fn join(folder: &str, name: &str) -> String {
    if folder.is_empty() { name.into() } else { format!("{folder}/{name}") }
}

impl Walker {
    /// Each folder is watched before it is listed, so that nothing falls between the two.
    pub fn walk(&mut self, root: &Path, top: &str, watch: &mut Watch) -> Found {
        self.links.retain(|_, link| !is_within(link, top));
        let mut walk =
            Walk { root, links: &mut self.links, watch, found: Found::default(), entries: 0 };
        let outcome = match top {
            "" => walk.list(top),
            _ => fs::symlink_metadata(root.join(top))
                .and_then(|own| walk.visit(top, own.file_type())),
        };
        walk.note(top, outcome);
        walk.found.files.sort_unstable();
        walk.found
    }
}

struct Walk<'w, 'a> {
    root: &'w Path,
    links: &'w mut BTreeMap<PathBuf, String>,
    watch: &'w mut Watch<'a>,
    found: Found,
    entries: usize,
}

impl Walk<'_, '_> {
    fn note(&mut self, path: &str, outcome: io::Result<()>) {
        let gone = |cause: &io::Error| match cause.kind() {
            ErrorKind::NotFound => !self.root.join(path).is_symlink(),
            kind => kind == ErrorKind::NotADirectory && !path.is_empty(),
        };
        if let Some(cause) = outcome.err().filter(|cause| !gone(cause)) {
            self.found.problems.push((path.into(), unreadable(path, &cause)));
        }
    }

    fn visit(&mut self, path: &str, mut kind: FileType) -> io::Result<()> {
        let name = place::split(path).1;
        if kind.is_symlink() {
            let full = self.root.join(path);
            let wanted = place::is_task_file(name) || place::is_task_folder(name) && full.is_dir();
            if !wanted || !self.follow(path, &full)? {
                return Ok(());
            }
            kind = full.metadata()?.file_type();
        }
        if kind.is_dir() {
            return if place::is_task_folder(name) { self.list(path) } else { Ok(()) };
        }
        if place::is_task_file(name) {
            if !kind.is_file() {
                return Err(io::Error::other(t!("tasks-not-a-file")));
            }
            self.found.files.push(path.into());
        }
        Ok(())
    }

    /// Whether the link leads to something new.
    fn follow(&mut self, path: &str, full: &Path) -> io::Result<bool> {
        let (target, root) = (full.canonicalize()?, self.root.canonicalize()?);
        let is_read = |inside: &Path| {
            let mut names = inside.iter().map(OsStr::to_string_lossy);
            let file = target.is_file().then(|| names.next_back()).flatten();
            file.is_none_or(|name| place::is_task_file(&name))
                && names.all(|name| place::is_task_folder(&name))
        };
        if root.starts_with(&target) || target.strip_prefix(&root).is_ok_and(is_read) {
            return Ok(false);
        }
        let inner = self
            .links
            .range(target.clone()..)
            .next()
            .filter(|(other, _)| other.starts_with(&target));
        let outer = target.ancestors().find_map(|outer| self.links.get(outer));
        if let Some(other) = outer.or(inner.map(|(_, link)| link)) {
            return Err(io::Error::other(t!("tasks-read-twice", other = other.as_str())));
        }
        if let Some(folder) = target.parent().filter(|_| !target.is_dir()) {
            self.watch(path, folder, target.file_name());
        }
        self.links.insert(target, path.into());
        Ok(true)
    }

    fn watch(&mut self, path: &str, folder: &Path, name: Option<&OsStr>) {
        // Any other failure shows when the path is read.
        let full = |cause: &io::Error| {
            matches!(cause.kind(), ErrorKind::StorageFull | ErrorKind::OutOfMemory)
        };
        if let Some(cause) = (self.watch)(path, folder, name).err().filter(full) {
            let message = t!("tasks-cannot-watch", cause = cause.to_string());
            self.found
                .problems
                .push((path.into(), whole_file(path, message, t!("tasks-cannot-watch-hint"))));
        }
    }

    fn list(&mut self, folder: &str) -> io::Result<()> {
        if folder.matches('/').count() >= limit::FOLDER_DEPTH {
            return Err(io::Error::other(t!("tasks-too-deep", limit = limit::FOLDER_DEPTH)));
        }
        let full = self.root.join(folder);
        self.watch(folder, &full, None);
        let mut deeper = Vec::new();
        for entry in fs::read_dir(&full)? {
            self.entries += 1;
            if self.entries > limit::ENTRIES {
                let message = t!("tasks-too-many-entries", limit = limit::ENTRIES);
                self.found
                    .problems
                    .push((folder.into(), whole_file(folder, message, t!("tasks-too-many-hint"))));
                return Ok(());
            }
            let entry = entry?;
            let (name, kind) = (entry.file_name(), entry.file_type()?);
            let shown = name.to_string_lossy();
            let path = join(folder, &shown);
            if swap::is_temporary(&shown) {
                self.found.leftovers.push(entry.path());
            } else if name.to_str().is_none() && (kind.is_dir() || place::is_task_file(&shown)) {
                self.note(&path, Err(io::Error::other(t!("tasks-bad-name"))));
            } else if kind.is_file() {
                self.visit(&path, kind)?;
            } else {
                deeper.push((path, kind));
            }
        }
        // Of two links to one place, always the same is followed.
        deeper.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        for (path, kind) in deeper {
            if self.entries <= limit::ENTRIES {
                let outcome = self.visit(&path, kind);
                self.note(&path, outcome);
            }
        }
        Ok(())
    }
}
