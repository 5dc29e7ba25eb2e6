//! A work tree under KAOS's control: a slot, or a submodule inside one.

use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use proto::{Error, Result, t};
use sha2::{Digest, Sha256};

use super::files;
use super::rules::Rules;
use crate::disk;
use crate::workspace::git::{Git, path_list};
use crate::workspace::index::to_paths;
use crate::workspace::repo::Location;
use crate::workspace::{CommitId, Core, TreeId};

/// A slot is on a Linux file system even if the checkout is not, and no change may go unseen.
const EXACT_FILES: [&str; 5] = [
    "core.checkStat=default",
    "core.fileMode=true",
    "core.ignoreCase=false",
    "core.symlinks=true",
    "core.trustCtime=true",
];

pub(super) struct Site<'a> {
    pub core: &'a Core,
    pub rules: &'a Rules,
    /// Commands on this work tree and its index, in the user's git directory.
    pub git: Git,
    /// The same place in the user's checkout.
    pub original: PathBuf,
    pub common_dir: PathBuf,
    /// It matches what was last put into the work tree or captured from it.
    pub index: PathBuf,
    meta_dir: &'a Path,
}

/// How a slot was handed over, which its capture needs to know.
pub(super) struct Handover {
    pub base: CommitId,
    pub head: CommitId,
    /// It differs from that of `head` where there was a conflict.
    pub tree: TreeId,
    pub copied: Vec<PathBuf>,
}

impl<'a> Site<'a> {
    pub fn open(core: &'a Core, rules: &'a Rules, path: &Path, meta_dir: &'a Path) -> Result<Self> {
        fs::create_dir_all(meta_dir).map_err(Error::at(meta_dir))?;
        files::ensure_folder(path).map_err(Error::at(path))?;
        let index = meta_dir.join("index");
        let git = core.git.clone().with_settings(&EXACT_FILES);
        let (original, common_dir) = (core.project().into(), core.common_dir.clone());
        Ok(Self { core, rules, git: own(git, path, &index), original, common_dir, index, meta_dir })
    }

    /// The submodule at `path`, if the user has it checked out.
    pub fn submodule(&self, path: &Path) -> Option<Self> {
        let (original, folder) = (self.original.join(path), self.path().join(path));
        let git = self.git.clone().with_repository(&original.join(".git"));
        let Location { git_dir, common_dir, .. } =
            Location::of(&git.clone().with_work_tree(&original)).ok()?;
        let name = Sha256::digest(folder.as_os_str().as_bytes());
        let index = self.meta_dir.join(format!("index-{name:.16x}"));
        let git = own(git.with_repository(&git_dir), &folder, &index);
        Some(Self { git, original, common_dir, index, ..*self })
    }

    pub fn path(&self) -> &Path {
        self.git.folder()
    }

    fn handover_file(&self) -> PathBuf {
        self.meta_dir.join("handover")
    }

    /// Until the next handover, the slot holds nobody's work.
    pub fn clear_handover(&self) -> Result<()> {
        files::remove(&self.handover_file()).map_err(Error::at(self.handover_file()))
    }

    /// Not synced: it is as durable as the files that it describes.
    pub fn save_handover(&self, Handover { base, head, tree, copied }: &Handover) -> Result<()> {
        let ids = [base.as_str(), head.as_str(), tree.as_str()].map(Path::new);
        let list = path_list(ids.into_iter().chain(copied.iter().map(PathBuf::as_path)));
        fs::write(self.handover_file(), list).map_err(Error::at(self.handover_file()))
    }

    /// Fails unless the slot was filled from `base`. Other files, taken for changes to it, would
    /// undo what has landed.
    pub fn handover(&self, base: &CommitId) -> Result<Handover> {
        let list = to_paths(&disk::read_if_present(&self.handover_file())?.unwrap_or_default());
        match &list[..] {
            [given, head, tree, copied @ ..] if given == Path::new(base.as_str()) => Ok(Handover {
                base: base.clone(),
                head: CommitId::new(&head.to_string_lossy())?,
                tree: TreeId::new(&tree.to_string_lossy())?,
                copied: copied.into(),
            }),
            _ => Err(Error::host(t!("git-slot-lost", folder = self.path().display().to_string()))),
        }
    }
}

/// One job at a time has a slot, so a lock on its index is that of a killed git.
fn own(git: Git, folder: &Path, index: &Path) -> Git {
    _ = fs::remove_file(index.with_extension("lock"));
    git.with_work_tree(folder).with_index(index)
}
