//! Deciding where each of an agent's changes goes. The files decide, not its git state: a path
//! that differs from KAOS's index goes into the work, or into the saved ref only, or, if it is a
//! copied file or a cache, nowhere.

use std::collections::{BTreeSet, HashSet};
use std::ffi::OsString;
use std::fs::{self, File, Metadata};
use std::io::Read;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use proto::Result;

use super::checkout::INSTRUCTIONS;
use super::history::{History, Touch};
use super::rules::OWN_FOLDER;
use super::site::{Handover, Site};
use super::{files, private_git};
use crate::workspace::TreeId;
use crate::workspace::diff::{BINARY_PROBE, is_binary};
use crate::workspace::git::{Git, as_path, records};
use crate::workspace::listing::{Kind, Listing};

/// A new, uncommitted file above this size is named but not saved.
const LARGEST_NEW_FILE: u64 = 256 << 20;
const PATHS_PER_COMMAND: usize = 256;

#[derive(Default)]
pub(super) struct Edits {
    present: Vec<PathBuf>,
    gone: Vec<PathBuf>,
}

impl Edits {
    pub fn is_empty(&self) -> bool {
        self.present.is_empty() && self.gone.is_empty()
    }

    pub fn write_tree(&self, git: &Git) -> Result<TreeId> {
        git.unstage(&self.gone)?;
        git.stage(&self.present)?;
        git.write_tree()
    }
}

#[derive(Default)]
pub(super) struct Sorted {
    pub work: Edits,
    /// For the saved ref only.
    pub aside: Edits,
    pub left_out: Vec<PathBuf>,
    pub repositories: Vec<PathBuf>,
    pub submodules: Vec<PathBuf>,
}

impl Sorted {
    fn set_aside(&mut self, path: &Path) {
        self.aside.present.push(path.into());
        self.left_out.push(path.into());
    }
}

pub(super) struct Sorter<'a> {
    site: &'a Site<'a>,
    history: &'a History,
    base: Arc<Listing>,
    /// What the agent was given: the base with its earlier work.
    given: Arc<Listing>,
    given_tree: TreeId,
    copied: HashSet<PathBuf>,
}

impl<'a> Sorter<'a> {
    pub fn new(
        site: &'a Site,
        base: &TreeId,
        handover: Handover,
        history: &'a History,
    ) -> Result<Self> {
        let (base, given) = (site.core.listing(base)?, site.core.listing(&handover.tree)?);
        let copied = handover.copied.into_iter().collect();
        Ok(Self { site, history, base, given, given_tree: handover.tree, copied })
    }

    /// `seen` is what [`Differing::quickly`] gave.
    pub fn sort(&self, seen: Option<Differing>) -> Result<Sorted> {
        let (mut sorted, mut binaries) = (Sorted::default(), Vec::new());
        let Differing { changed, new } = self.differing(seen)?;
        let added = self.touched(|touch| touch != Touch::Removed);
        for path in BTreeSet::from_iter(changed.iter().chain(&new).chain(added)) {
            if self.is_private(path) {
                continue;
            }
            let is_loose =
                !self.is_tracked(path) && self.history.touched.get(path) != Some(&Touch::Committed);
            match self.look(path) {
                Some(found) if found.is_dir() => self.sort_folder(path, &mut sorted),
                Some(found) if found.is_file() || found.is_symlink() => {
                    let full = self.site.path().join(path);
                    _ = files::unlock(&full, &found);
                    if is_loose && found.len() > LARGEST_NEW_FILE {
                        sorted.left_out.push(path.clone());
                    } else if self.site.rules.is_under_tasks(path) {
                        sorted.set_aside(path);
                    } else if is_loose && found.is_file() && is_binary_file(&full) {
                        binaries.push(path.clone());
                    } else {
                        sorted.work.present.push(path.clone());
                    }
                }
                _ => self.sort_deletion(path, &mut sorted),
            }
        }
        self.sort_binaries(&binaries, &mut sorted)?;
        self.sort_submodules(&mut sorted)?;
        if self.instructions_were_edited() {
            sorted.set_aside(Path::new(INSTRUCTIONS));
        }
        sorted.left_out.sort();
        Ok(sorted)
    }

    /// Whether a path is KAOS's own, copied in, or in a cache. No commit of KAOS's gains those.
    pub fn is_private(&self, path: &Path) -> bool {
        let (rules, given) = (self.site.rules, &*self.given);
        let exists = |file: &Path| given.contains(file) || self.site.path().join(file).exists();
        let is_copy = |name: &PathBuf| path.starts_with(name) && !given.contains(name);
        !self.is_tracked(path)
            && (path.starts_with(OWN_FOLDER)
                || self.copied.contains(path)
                || rules.copy.iter().any(is_copy)
                || path.ancestors().any(|folder| rules.is_cache(folder, given, exists)))
    }

    fn is_tracked(&self, path: &Path) -> bool {
        self.base.contains(path) || self.given.contains(path)
    }

    fn look(&self, path: &Path) -> Option<Metadata> {
        files::look(self.site.path(), path)
    }

    fn touched(&self, wanted: fn(Touch) -> bool) -> impl Iterator<Item = &PathBuf> {
        self.history.touched.iter().filter(move |(_, touch)| wanted(**touch)).map(|(path, _)| path)
    }

    fn differing(&self, seen: Option<Differing>) -> Result<Differing> {
        let Site { git, index, rules, .. } = self.site;
        // A file that the agent stopped tracking is listed as new, unless it is now ignored.
        let removed = self.touched(|touch| touch == Touch::Removed);
        let removed: Vec<_> = removed.filter(|path| !rules.is_under_tasks(path)).cloned().collect();
        // Those that are gone as files too were seen as deleted.
        let are_gone = removed.iter().all(|path| self.look(path).is_none());
        if let Some(seen) = seen.filter(|_| are_gone) {
            return Ok(seen);
        }
        let list = || git.unstage(&removed).and_then(|()| Differing::at(self.site, &self.given));
        if let Some(Ok(found)) = index.exists().then(list) {
            return Ok(found);
        }
        // A crash took or damaged the index.
        git.read_tree(self.given_tree.as_str()).and_then(|()| list())
    }

    fn sort_deletion(&self, path: &Path, sorted: &mut Sorted) {
        if !self.site.rules.is_under_tasks(path) {
            sorted.work.gone.push(path.into());
        } else if self.is_tracked(path) {
            sorted.aside.gone.push(path.into());
            sorted.left_out.push(path.into());
        }
    }

    fn sort_folder(&self, path: &Path, sorted: &mut Sorted) {
        if self.is_submodule(path) {
            return;
        }
        if self.look(&path.join(".git")).is_some() {
            sorted.aside.gone.push(path.into());
            sorted.aside.present.extend(self.files_below(path));
            sorted.repositories.push(path.into());
        } else {
            self.sort_deletion(path, sorted);
        }
    }

    /// A new binary is taken for a build product, unless it is a tracked file under a new name.
    fn sort_binaries(&self, binaries: &[PathBuf], sorted: &mut Sorted) -> Result<()> {
        if binaries.is_empty() {
            return Ok(());
        }
        let tracked: HashSet<_> = self.base.ids().chain(self.given.ids()).collect();
        for paths in binaries.chunks(PATHS_PER_COMMAND) {
            let ids = self.site.git.call("hash-object", ["--"]).args(paths).line()?;
            for (path, id) in paths.iter().zip(ids.lines()) {
                if tracked.contains(id.as_bytes()) {
                    sorted.work.present.push(path.clone());
                } else {
                    sorted.set_aside(path);
                }
            }
        }
        Ok(())
    }

    /// Whether a submodule is at `path` that the agent has not removed.
    fn is_submodule(&self, path: &Path) -> bool {
        self.given.kind(path) == Some(Kind::Submodule)
            && self.history.touched.get(path) != Some(&Touch::Removed)
            && self.look(path).is_some_and(|found| found.is_dir())
    }

    fn sort_submodules(&self, sorted: &mut Sorted) -> Result<()> {
        let submodules = self.given.paths(|kind| kind == Kind::Submodule);
        for path in submodules.filter(|path| self.is_submodule(path)) {
            let changed = self.changes_in_submodule(self.site, &self.given, path)?;
            if !changed.is_empty() {
                let is_file = |path: &PathBuf| self.look(path).is_some_and(|found| found.is_file());
                sorted.aside.gone.push(path.into());
                sorted.aside.present.extend(changed.into_iter().filter(is_file));
                sorted.submodules.push(path.into());
            } else if self.history.touched.contains_key(path) {
                // It was pointed at a commit that only the slot may have.
                sorted.submodules.push(path.into());
            }
        }
        Ok(())
    }

    /// The paths, from the slot's top, that differ in the submodule at `path` of `outer`.
    fn changes_in_submodule(
        &self,
        outer: &Site,
        of: &Listing,
        path: &Path,
    ) -> Result<Vec<PathBuf>> {
        let folder = outer.path().strip_prefix(self.site.path()).unwrap_or(path).join(path);
        if !self.look(&folder).is_some_and(|found| found.is_dir()) {
            return Ok(vec![folder]);
        }
        let filled = outer.submodule(path).filter(|inner| inner.index.exists());
        let Some((inner, commit)) = filled.zip(of.entry(path)) else {
            return Ok(self.files_below(&folder));
        };
        let listing = Listing::read(&inner.git, &commit.id)?;
        let Differing { changed, new } = Differing::at(&inner, &listing)?;
        let own = changed.iter().filter(|path| listing.kind(path) != Some(Kind::Submodule));
        let mut paths: Vec<_> = own.map(|path| folder.join(path)).collect();
        paths.extend(new.iter().map(|path| folder.join(path)).filter(|p| !self.is_private(p)));
        for nested in listing.paths(|kind| kind == Kind::Submodule) {
            paths.extend(self.changes_in_submodule(&inner, &listing, nested)?);
        }
        Ok(paths)
    }

    fn files_below(&self, folder: &Path) -> Vec<PathBuf> {
        files::unlock_all(&self.site.path().join(folder));
        let is_huge = |path: &Path| self.look(path).is_some_and(|f| f.len() > LARGEST_NEW_FILE);
        files::below(self.site.path(), folder, |path| self.is_private(path) || is_huge(path))
    }

    fn instructions_were_edited(&self) -> bool {
        let path = Path::new(INSTRUCTIONS);
        self.copied.contains(path)
            && self
                .look(path)
                .is_some_and(|found| found.is_file() && found.len() < LARGEST_NEW_FILE)
            && fs::read(self.site.path().join(path)).ok()
                != fs::read(self.site.original.join(path)).ok()
    }
}

pub(super) struct Differing {
    /// In the index, and modified or gone.
    changed: BTreeSet<PathBuf>,
    /// Not in the index, and not ignored. A repository is listed as its folder.
    new: BTreeSet<PathBuf>,
}

impl Differing {
    /// Without regard to what the agent did with git, so that it can be read at the same time.
    pub fn quickly(site: &Site, given: &TreeId) -> Option<Self> {
        Self::at(site, &*site.core.listing(given).ok().filter(|_| site.index.exists())?).ok()
    }

    fn at(site: &Site, tracked: &Listing) -> Result<Self> {
        let list = || {
            // Spares git the walk through caches that the project does not ignore.
            let caches = site.rules.keep.iter().filter(|name| !tracked.contains(name));
            let patterns = caches.map(|name| private_git::exclude_pattern(name));
            let excludes = patterns.flat_map(|pattern| ["-x".into(), OsString::from_vec(pattern)]);
            let options = ["-z", "-t", "--modified", "--others", "--exclude-standard"];
            site.git.call("ls-files", options).args(excludes).run_allowing(0)
        };
        let mut output = list()?;
        // Git only warns of a folder that it may not read.
        if !output.stderr.is_empty() {
            files::unlock_all(site.path());
            output = list()?;
        }
        let (mut changed, mut new) = (BTreeSet::new(), BTreeSet::new());
        for record in records(&output.stdout) {
            if let [tag, b' ', path @ ..] = record {
                let path = as_path(path.strip_suffix(b"/").unwrap_or(path));
                (if *tag == b'?' { &mut new } else { &mut changed }).insert(path.to_owned());
            }
        }
        Ok(Self { changed, new })
    }
}

fn is_binary_file(path: &Path) -> bool {
    let mut start = Vec::new();
    _ = File::open(path).and_then(|file| file.take(BINARY_PROBE as u64).read_to_end(&mut start));
    is_binary(&start)
}
