//! The files that a check's `results` glob names. Only those that this very run wrote count: one
//! that is committed, or left in a kept cache, says nothing about the tree.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use proto::{Error, Result};
use walkdir::WalkDir;

use super::{Tests, junit, streams};
use crate::config::Globs;

const LARGEST_FILE: u64 = 64 << 20;

/// Inode and change time, which every write moves and no program can set.
type Version = (u64, i64, i64);

pub struct ResultFiles {
    root: PathBuf,
    /// The part of the pattern before any wildcard.
    folder: PathBuf,
    globs: Globs,
    before: BTreeMap<PathBuf, Version>,
}

impl ResultFiles {
    /// Call this before the check starts.
    pub fn note(root: &Path, pattern: &str) -> Result<Self> {
        let globs = Globs::try_from(vec![pattern.to_owned()])
            .map_err(|cause| Error::invalid(cause.to_string()))?;
        let literal = pattern.split(['*', '?', '[', '{']).next().unwrap_or_default();
        let folder = literal.trim_end_matches('/').rsplit_once('/').map_or("", |(head, _)| head);
        let folder = root.join(folder.trim_start_matches('/'));
        let files = Self { root: root.into(), folder, globs, before: BTreeMap::new() };
        Ok(Self { before: files.versions(), ..files })
    }

    /// The tests in the files written since, and those files' paths.
    pub fn read_fresh(&self) -> (Tests, Vec<PathBuf>) {
        let (mut tests, mut fresh) = (Tests::default(), self.versions());
        fresh.retain(|path, version| self.before.get(path) != Some(version));
        for bytes in fresh.keys().filter_map(|path| fs::read(self.root.join(path)).ok()) {
            let text = String::from_utf8_lossy(&bytes);
            let text = text.trim_start_matches('\u{feff}').trim_start();
            let is_xml = text.starts_with('<');
            tests.merge(if is_xml { junit::read(text) } else { streams::read(text.as_bytes()) });
        }
        (tests, fresh.into_keys().collect())
    }

    fn versions(&self) -> BTreeMap<PathBuf, Version> {
        let entries = WalkDir::new(&self.folder).into_iter().filter_entry(|entry| {
            entry.depth() == 0 || ![".git", "node_modules"].iter().any(|n| entry.file_name() == *n)
        });
        let version = |entry: walkdir::DirEntry| {
            let path = entry.path().strip_prefix(&self.root).ok()?.components().collect();
            let file = self.globs.matches(&path).then(|| entry.metadata().ok())??;
            (file.is_file() && file.len() <= LARGEST_FILE)
                .then(|| (path, (file.ino(), file.ctime(), file.ctime_nsec())))
        };
        entries.flatten().filter_map(version).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_files_written_by_the_check_count() {
        let slot = tempfile::tempdir().unwrap();
        let write = |name: &str, text: &str| fs::write(slot.path().join(name), text).unwrap();
        fs::create_dir_all(slot.path().join("target/out")).unwrap();
        write("target/out/stale.xml", r#"<testcase name="stale"/>"#);
        let files = ResultFiles::note(slot.path(), "./target/out/*.{xml,tap}").unwrap();
        write("target/out/a.xml", r#"<testcase name="a"/>"#);
        write("target/out/b.tap", "1..1\nok 1 - b\n");
        write("target/other.xml", r#"<testcase name="other"/>"#);

        let (tests, fresh) = files.read_fresh();
        assert_eq!(tests, Tests::spelt("a b"));
        assert_eq!(fresh, ["target/out/a.xml", "target/out/b.tap"].map(PathBuf::from));
    }
}
