//! What differs between two commits.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use proto::Result;
use serde::{Deserialize, Serialize};

use super::git::{as_path, records};
use super::listing::{Entry, Kind};
use super::objects::LARGEST;
use super::{CommitId, Core, Repo, TreeId};

/// One file's change. A rename is a deletion and an addition; a binary file counts no lines.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Change {
    pub path: String,
    pub kind: ChangeKind,
    pub added: u32,
    pub removed: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ChangeKind {
    Added,
    Modified,
    Deleted,
}

/// A change as git has it, with the path's exact bytes.
pub(crate) struct Delta {
    pub path: PathBuf,
    pub old: Option<Entry>,
    pub new: Option<Entry>,
    added: u32,
    removed: u32,
}

const EVERY_FILE: [&str; 2] = ["-r", "--ignore-submodules=none"];

impl Repo {
    pub async fn changes(&self, from: &CommitId, to: &CommitId) -> Result<Vec<Change>> {
        let (from, to) = (from.clone(), to.clone());
        self.job(move |core| Ok(core.deltas(&from, &to)?.iter().map(Delta::change).collect())).await
    }

    /// The patch, and whether it was cut at `max_bytes`.
    pub async fn patch(
        &self,
        from: &CommitId,
        to: &CommitId,
        max_bytes: usize,
    ) -> Result<(String, bool)> {
        let range = [from.to_string(), to.to_string()];
        self.job(move |core| {
            let git = core.git.clone().with_settings(&["core.quotePath=false"]);
            let call = git.call("diff-tree", EVERY_FILE).args(["-p", "-M"]).args(range);
            let (mut bytes, cut) = call.head(max_bytes)?;
            if cut && let Some(end) = bytes.iter().rposition(|&byte| byte == b'\n') {
                bytes.truncate(end + 1);
            }
            Ok((String::from_utf8_lossy(&bytes).into_owned(), cut))
        })
        .await
    }

    /// The files that have conflict markers in `to` which they did not have in `from`.
    pub async fn conflict_markers(&self, from: &CommitId, to: &CommitId) -> Result<Vec<String>> {
        self.files_that_gain(from, to, is_marker).await
    }

    /// The text files that have such lines in `to` which they did not have in `from`.
    pub async fn files_that_gain(
        &self,
        from: &CommitId,
        to: &CommitId,
        is_such: impl Fn(&[u8]) -> bool + Send + 'static,
    ) -> Result<Vec<String>> {
        let (from, to) = (from.clone(), to.clone());
        self.job(move |core| {
            let deltas = core.deltas(&from, &to)?;
            let mut files = Vec::new();
            for delta in deltas.iter() {
                let lines = core.count_lines(delta.new.as_ref(), &is_such)?;
                let moved = || deltas.iter().any(|other| other.old == delta.new);
                if !lines.is_empty() && !moved() {
                    let before = core.count_lines(delta.old.as_ref(), &is_such)?;
                    if lines.iter().any(|(line, count)| before.get(line) < Some(count)) {
                        files.push(delta.path.to_string_lossy().into_owned());
                    }
                }
            }
            Ok(files)
        })
        .await
    }
}

impl Core {
    pub fn deltas(&self, from: &CommitId, to: &CommitId) -> Result<Arc<Vec<Delta>>> {
        self.tree_deltas(&self.tree(from)?, &self.tree(to)?)
    }

    pub(super) fn tree_deltas(&self, from: &TreeId, to: &TreeId) -> Result<Arc<Vec<Delta>>> {
        self.diffs.get((from.clone(), to.clone()), || {
            let options = ["-z", "--raw", "--numstat", "--no-renames", from.as_str(), to.as_str()];
            Ok(parse(&self.git.call("diff-tree", EVERY_FILE).args(options).run()?))
        })
    }

    /// How often each such line occurs in a text file.
    fn count_lines(
        &self,
        entry: Option<&Entry>,
        is_such: impl Fn(&[u8]) -> bool,
    ) -> Result<HashMap<Vec<u8>, usize>> {
        let mut counts = HashMap::new();
        if let Some(entry) = entry.filter(|entry| entry.kind() == Kind::File)
            && self.objects.header(&entry.id)?.is_some_and(|header| header.size <= LARGEST)
            && let contents = self.objects.contents(&entry.id)?
            && !is_binary(&contents)
        {
            for line in contents.split(|&byte| byte == b'\n').filter(|line| is_such(line)) {
                *counts.entry(line.trim_ascii_end().to_vec()).or_default() += 1;
            }
        }
        Ok(counts)
    }
}

/// How much of a file git looks at to call it binary.
pub(super) const BINARY_PROBE: usize = 8000;

pub(super) fn is_binary(contents: &[u8]) -> bool {
    contents.get(..BINARY_PROBE).unwrap_or(contents).contains(&0)
}

/// A row of `=` alone is not one, as it also underlines headings.
fn is_marker(line: &[u8]) -> bool {
    let Some(sign @ (b'<' | b'>' | b'|')) = line.first() else { return false };
    let length = line.iter().take_while(|byte| *byte == sign).count();
    length >= 7 && line.get(length) == Some(&b' ')
}

/// Each file's `:<modes> <ids> <status>` and path come first, then the counts in the same order.
pub(super) fn parse(output: &[u8]) -> Vec<Delta> {
    let mut records = records(output).peekable();
    let mut deltas = Vec::new();
    while let Some(head) = records.next_if(|record| record.starts_with(b":")) {
        deltas.extend(records.next().and_then(|path| Delta::parse(head, path)));
    }
    for (delta, counts) in deltas.iter_mut().zip(records) {
        let counts = String::from_utf8_lossy(counts);
        let mut numbers = counts.split('\t').map(|number| number.parse().unwrap_or(0));
        (delta.added, delta.removed) = numbers.next().zip(numbers.next()).unwrap_or_default();
    }
    deltas
}

impl Delta {
    pub(super) fn parse(head: &[u8], path: &[u8]) -> Option<Self> {
        let words: Vec<_> = str::from_utf8(head).ok()?.strip_prefix(':')?.split(' ').collect();
        let [old_mode, new_mode, old_id, new_id, _] = words[..] else { return None };
        let entry = |mode: &str, id: &str| {
            (mode != "000000").then(|| Entry { mode: mode.into(), id: id.into() })
        };
        let (old, new) = (entry(old_mode, old_id), entry(new_mode, new_id));
        Some(Self { path: as_path(path).into(), old, new, added: 0, removed: 0 })
    }

    pub fn is_submodule(&self) -> bool {
        self.old.iter().chain(&self.new).all(Entry::is_submodule)
    }

    pub fn old_file(&self) -> Option<(&Path, &Entry)> {
        self.file(self.old.as_ref())
    }

    pub fn new_file(&self) -> Option<(&Path, &Entry)> {
        self.file(self.new.as_ref())
    }

    fn file<'a>(&'a self, entry: Option<&'a Entry>) -> Option<(&'a Path, &'a Entry)> {
        entry.filter(|entry| !entry.is_submodule()).map(|entry| (&*self.path, entry))
    }

    fn change(&self) -> Change {
        let kind = match (&self.old, &self.new) {
            (None, _) => ChangeKind::Added,
            (_, None) => ChangeKind::Deleted,
            _ => ChangeKind::Modified,
        };
        let path = self.path.to_string_lossy().into_owned();
        Change { path, kind, added: self.added, removed: self.removed }
    }
}
