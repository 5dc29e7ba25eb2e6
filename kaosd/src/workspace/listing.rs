//! Everything in a tree, by path.

use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use proto::Result;

use super::git::{Git, as_path};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    File,
    Symlink,
    Folder,
    Submodule,
}

/// What a tree or an index holds at one path.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Entry {
    pub mode: String,
    pub id: String,
}

impl Entry {
    pub fn kind(&self) -> Kind {
        Kind::of(self.mode.as_bytes())
    }

    pub fn is_submodule(&self) -> bool {
        self.kind() == Kind::Submodule
    }
}

impl Kind {
    fn of(mode: &[u8]) -> Self {
        match mode {
            [b'0', b'4', ..] => Self::Folder,
            [b'1', b'2', ..] => Self::Symlink,
            [b'1', b'6', ..] => Self::Submodule,
            _ => Self::File,
        }
    }
}

/// The output of `ls-tree` as it came, since a large tree has many thousands of paths.
pub(super) struct Listing {
    output: Vec<u8>,
    /// Sorted by path.
    rows: Vec<Row>,
}

struct Row {
    kind: Kind,
    start: usize,
    path: Range<usize>,
}

impl Listing {
    pub fn read(git: &Git, tree: &str) -> Result<Self> {
        let output = git.call("ls-tree", ["-r", "-t", "-z", "--full-tree", tree]).run()?;
        let (mut rows, mut start) = (Vec::new(), 0);
        // `<mode> <type> <id>\t<path>`
        for record in output.split(|&byte| byte == 0) {
            let end = start + record.len();
            if let Some(tab) = record.iter().position(|&byte| byte == b'\t') {
                rows.push(Row { kind: Kind::of(record), start, path: start + tab + 1..end });
            }
            start = end + 1;
        }
        rows.sort_by_key(|row| &output[row.path.clone()]);
        Ok(Self { output, rows })
    }

    fn row(&self, path: &Path) -> Option<&Row> {
        let path = path.as_os_str().as_bytes();
        let found = self.rows.binary_search_by_key(&path, |row| &self.output[row.path.clone()]);
        self.rows.get(found.ok()?)
    }

    pub fn kind(&self, path: &Path) -> Option<Kind> {
        self.row(path).map(|row| row.kind)
    }

    pub fn contains(&self, path: &Path) -> bool {
        self.row(path).is_some()
    }

    pub fn entry(&self, path: &Path) -> Option<Entry> {
        let row = self.row(path)?;
        let head = String::from_utf8_lossy(&self.output[row.start..row.path.start]);
        let mut words = head.split_whitespace().map(str::to_owned);
        Some(Entry { mode: words.next()?, id: words.nth(1)? })
    }

    /// The objects of all files.
    pub fn ids(&self) -> impl Iterator<Item = &[u8]> {
        let heads =
            self.rows.iter().map(|row| self.output[row.start..row.path.start].trim_ascii_end());
        heads.filter_map(|head| head.rsplit(|&byte| byte == b' ').next())
    }

    pub fn paths(&self, wanted: impl Fn(Kind) -> bool) -> impl Iterator<Item = &Path> {
        let rows = self.rows.iter().filter(move |row| wanted(row.kind));
        rows.map(|row| as_path(&self.output[row.path.clone()]))
    }
}
