//! What detection and the guards know of a commit: its paths, and the text of the few files that
//! they asked for. With these in memory, their rules are plain functions.

use std::collections::{BTreeMap, BTreeSet};

use proto::Result;

use crate::workspace::{Change, ChangeKind, CommitId, Repo};

#[derive(Debug, Clone, Default)]
pub struct Tree {
    files: BTreeSet<String>,
    texts: BTreeMap<String, String>,
}

impl Tree {
    pub fn new(files: impl IntoIterator<Item = String>) -> Self {
        Self { files: files.into_iter().collect(), texts: BTreeMap::new() }
    }

    /// The tree from which `changes` led to this one.
    pub fn before(&self, changes: &[Change]) -> Self {
        let mut earlier = self.clone();
        for change in changes {
            earlier.texts.remove(&change.path);
            if change.kind == ChangeKind::Added {
                earlier.files.remove(&change.path);
            } else {
                earlier.files.insert(change.path.clone());
            }
        }
        earlier
    }

    /// Reads those of `paths` that exist and were not read before; false if there was none.
    pub async fn load(&mut self, repo: &Repo, at: &CommitId, paths: Vec<String>) -> Result<bool> {
        let known = self.texts.len();
        for path in paths {
            if self.has(&path) && !self.texts.contains_key(&path) {
                let bytes = repo.read(at, &path).await?;
                self.learn(path, &bytes.unwrap_or_default());
            }
        }
        Ok(self.texts.len() > known)
    }

    pub fn learn(&mut self, path: String, bytes: &[u8]) {
        let text = String::from_utf8_lossy(bytes);
        self.texts.insert(path, text.trim_start_matches('\u{feff}').into());
    }

    pub fn has(&self, path: &str) -> bool {
        self.files.contains(path)
    }

    /// Whether `path` is a file or a folder.
    pub fn holds(&self, path: &str) -> bool {
        self.has(path) || self.under(path).next().is_some()
    }

    /// Empty for a file that is absent or was not read.
    pub fn text(&self, path: &str) -> &str {
        self.texts.get(path).map_or("", String::as_str)
    }

    pub fn json(&self, path: &str) -> serde_json::Value {
        serde_json::from_str(self.text(path)).unwrap_or_default()
    }

    pub fn toml(&self, path: &str) -> toml::Table {
        self.text(path).parse().unwrap_or_default()
    }

    /// Steps over each folder's files, so a large tree costs little.
    pub fn top_folders(&self) -> impl Iterator<Item = &str> {
        let first_from = |start: String| self.files.range(start..).find_map(|p| p.split_once('/'));
        // `0` is the character after `/`.
        let next = move |(folder, _): &(&str, &str)| first_from(format!("{folder}0"));
        std::iter::successors(first_from(String::new()), next).map(|(folder, _)| folder)
    }

    /// The files at any depth in `folder`, which is empty for the root.
    pub fn under(&self, folder: &str) -> impl Iterator<Item = &str> + use<'_> {
        let start = if folder.is_empty() { String::new() } else { format!("{folder}/") };
        let files = self.files.range(start.clone()..).map(String::as_str);
        files.take_while(move |path| path.starts_with(&start))
    }
}

/// A path's folder and its last name.
pub fn split(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}

/// `path` as seen from `folder`, with `.` and `..` resolved.
pub fn join(folder: &str, path: &str) -> String {
    let mut parts = Vec::new();
    for part in folder.split('/').chain(path.split('/')) {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => _ = parts.pop(),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}

#[cfg(test)]
impl Tree {
    pub fn with(files: &[(&str, &str)]) -> Self {
        let mut tree = Self::new(files.iter().map(|(path, _)| path.to_string()));
        files.iter().for_each(|(path, text)| tree.learn(path.to_string(), text.as_bytes()));
        tree
    }

    pub fn changes_to(&self, later: &Self) -> Vec<Change> {
        let change = |path: &String| {
            let kind = match (self.texts.get(path), later.texts.get(path)) {
                (old, new) if old == new => return None,
                (None, _) => ChangeKind::Added,
                (_, None) => ChangeKind::Deleted,
                _ => ChangeKind::Modified,
            };
            Some(Change { path: path.clone(), kind, added: 0, removed: 0 })
        };
        self.files.union(&later.files).filter_map(change).collect()
    }
}
