//! Commands on an index: the user's, a slot's, or a scratch one for building a tree.

use std::collections::HashSet;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use proto::{Error, Result};
use tempfile::TempDir;

use super::TreeId;
use super::git::{Git, as_path, path_list, records};
use super::listing::Entry;

/// An index of KAOS's own is one whole file, whatever the user prefers for theirs.
const PLAIN_INDEX: [&str; 6] = [
    "core.ignoreStat=false",
    "core.sparseCheckout=false",
    "core.splitIndex=false",
    "core.untrackedCache=false",
    "index.skipHash=false",
    "index.sparse=false",
];

impl Git {
    pub fn with_index(self, file: &Path) -> Self {
        self.with_variable("GIT_INDEX_FILE", file).with_settings(&PLAIN_INDEX)
    }

    /// An index that lasts as long as the folder returned: empty, or a copy of another.
    pub fn with_scratch_index(&self, copy_of: Option<&Path>) -> Result<(Self, TempDir)> {
        let folder = TempDir::new_in(self.scratch()).map_err(Error::at(self.scratch()))?;
        let file = folder.path().join("index");
        if let Some(original) = copy_of {
            copy_index(original, &file)?;
        }
        Ok((self.clone().with_index(&file), folder))
    }

    pub fn read_tree(&self, tree: &str) -> Result<()> {
        self.call("read-tree", [tree]).run().map(drop)
    }

    pub fn write_tree(&self) -> Result<TreeId> {
        TreeId::new(&self.call("write-tree", []).line()?)
    }

    /// Takes these files as they are in the work tree, be they ignored or gone.
    pub fn stage(&self, paths: &[PathBuf]) -> Result<()> {
        self.update_index(&["--add", "--remove", "--replace", "--stdin"], path_list(paths))
    }

    /// Makes these paths as `HEAD` has them, in the index and the work tree.
    pub fn restore(&self, paths: &[PathBuf]) -> Result<()> {
        if paths.is_empty() {
            return Ok(());
        }
        let options = ["--staged", "--worktree", "--pathspec-from-file=-", "--pathspec-file-nul"];
        self.call("restore", options).input(path_list(paths)).run().map(drop)
    }

    /// Drops these paths, whatever the work tree holds there.
    pub fn unstage(&self, paths: &[PathBuf]) -> Result<()> {
        self.update_index(&["--force-remove", "--stdin"], path_list(paths))
    }

    pub fn set_entries<'a>(
        &self,
        entries: impl IntoIterator<Item = (&'a Path, &'a Entry)>,
    ) -> Result<()> {
        let mut input = Vec::new();
        for (path, Entry { mode, id }) in entries {
            input.extend(format!("{mode} {id}\t").bytes());
            input.extend(path.as_os_str().as_bytes());
            input.push(0);
        }
        self.set_records(input)
    }

    /// Takes records in the form of `ls-files --stage -z`.
    pub fn set_records(&self, records: Vec<u8>) -> Result<()> {
        self.update_index(&["--index-info"], records)
    }

    fn update_index(&self, options: &[&str], input: Vec<u8>) -> Result<()> {
        if !input.is_empty() {
            self.call("update-index", ["-z"]).args(options).input(input).run()?;
        }
        Ok(())
    }

    /// The paths that a command such as `ls-files` lists.
    pub fn paths(&self, verb: &'static str, options: &[&str]) -> Result<HashSet<PathBuf>> {
        Ok(to_paths(&self.call(verb, ["-z"]).args(options).run()?).into_iter().collect())
    }

    /// The paths at which the work tree does not hold these entries.
    pub fn unlike<'a>(
        &self,
        entries: impl IntoIterator<Item = (&'a Path, &'a Entry)>,
    ) -> Result<HashSet<PathBuf>> {
        let (git, _index) = self.with_scratch_index(None)?;
        git.set_entries(entries)?;
        git.paths("ls-files", &["--modified"])
    }
}

pub(super) fn to_paths(output: &[u8]) -> Vec<PathBuf> {
    records(output).map(|path| as_path(path).to_owned()).collect()
}

/// The copy keeps the time, by which git knows whose timestamps are too recent to trust.
pub(super) fn copy_index(from: &Path, to: &Path) -> Result<()> {
    let copy = || {
        let (mut original, mut copy) = (fs::File::open(from)?, fs::File::create(to)?);
        std::io::copy(&mut original, &mut copy)?;
        copy.set_modified(original.metadata()?.modified()?)
    };
    copy().map_err(Error::at(to))
}
