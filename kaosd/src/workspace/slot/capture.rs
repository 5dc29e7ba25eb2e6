//! Turning what an agent left into commits. The files decide, not its git state: each path that
//! differs from KAOS's index goes into the work, or into the saved ref only, or, if it is a secret
//! or a cache, nowhere.

use std::collections::{BTreeSet, HashSet};
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::Read;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use proto::{Result, t};

use super::super::commits::to_text;
use super::super::diff::{BINARY_PROBE, is_binary};
use super::super::git::{as_path, both, records, some_of};
use super::super::listing::{Kind, Listing};
use super::super::refs::Transaction;
use super::super::{CommitId, Message, TreeId, Work, message};
use super::checkout::INSTRUCTIONS;
use super::history::History;
use super::rules::OWN_FOLDER;
use super::site::{Handover, Site};
use super::{files, private_git};

/// A new, uncommitted file above this size is named but not saved.
const LARGEST_NEW_FILE: u64 = 256 << 20;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Captured {
    /// `None` if nothing that could land has changed.
    pub work: Option<Work>,
    /// The ref that holds everything of the agent's.
    pub saved: String,
    /// What the agent changed that is not in `work`.
    pub left_out: Vec<String>,
    /// Why the work must not land as it is.
    pub fault: Option<String>,
}

pub(super) struct Request {
    pub base: CommitId,
    pub earlier: Option<Work>,
    pub message: Message,
    pub save_as: String,
}

pub(super) fn capture(site: &Site, request: Request) -> Result<Captured> {
    let (core, Request { base, earlier, message, save_as }) = (site.core, request);
    let unknown = || Handover { head: base.clone(), copied: vec![INSTRUCTIONS.into()] };
    let Handover { head, copied } = site.handover()?.unwrap_or_else(unknown);
    let history = History::read(site, &[&head, &base]).unwrap_or_else(without_history);
    let base_tree = core.tree(&base)?;
    let tracked = core.listing(&base_tree)?;
    let copied = copied.into_iter().filter(|path| !tracked.contains(path)).collect();
    let sorter = Sorter { site, tracked, copied, history };

    let sorted = sorter.sort(&head)?;
    let tree = sorted.work.write_tree(&site.git)?;
    let git = core.with_some_identity(&core.git)?;
    let earlier = earlier.map(|work| core.objects.commit(&work.commit)).transpose()?;
    let earlier_body = earlier.as_ref().map_or("", |commit| message::body(&commit.message));
    let text = message.text(earlier_body, &sorter.history.messages);
    let commit = (tree != base_tree).then(|| git.commit(&tree, [&base], &text)).transpose()?;

    let mut saved = commit.clone().unwrap_or_else(|| base.clone());
    let tips = sorter.history.import(site, |path| sorter.is_private(path));
    let tips = tips.unwrap_or_else(without_history);
    if !sorted.aside.is_empty() || !tips.is_empty() {
        let (scratch, _index) = site.git.with_scratch_index(Some(&site.index))?;
        let all = if sorted.aside.is_empty() {
            tree.clone()
        } else {
            sorted.aside.write_tree(&scratch)?
        };
        let text = format!("{}\n", t!("git-saved-subject", name = save_as.as_str()));
        saved = git.commit(&all, [&saved].into_iter().chain(&tips), &text)?;
    }
    // The checks are about to ask for these.
    let look_ahead =
        || commit.as_ref().map(|commit| (core.listing(&tree), core.deltas(&base, commit)));
    both(|| Transaction::default().set(&save_as, &saved).commit(core), look_ahead).0?;
    Ok(Captured {
        work: commit.map(|commit| Work { base, commit }),
        saved: save_as,
        fault: sorted.fault(&saved),
        left_out: to_text(&sorted.left_out),
    })
}

/// An agent that broke its `.git` still has its files captured.
fn without_history<T: Default>(error: proto::Error) -> T {
    tracing::warn!(%error, "could not read the agent's commits");
    T::default()
}

#[derive(Default)]
struct Edits {
    present: Vec<PathBuf>,
    gone: Vec<PathBuf>,
}

impl Edits {
    fn is_empty(&self) -> bool {
        self.present.is_empty() && self.gone.is_empty()
    }

    fn write_tree(&self, git: &super::super::git::Git) -> Result<TreeId> {
        git.unstage(&self.gone)?;
        git.stage(&self.present)?;
        git.write_tree()
    }
}

#[derive(Default)]
struct Sorted {
    work: Edits,
    /// For the saved ref only.
    aside: Edits,
    left_out: Vec<PathBuf>,
    repositories: Vec<PathBuf>,
    submodules: Vec<PathBuf>,
}

impl Sorted {
    fn fault(&self, saved: &CommitId) -> Option<String> {
        let saved = saved.short();
        let nested = |folders| t!("git-nested-repository", folders = folders, saved = saved);
        let changed = |folders| t!("git-changed-submodule", folders = folders, saved = saved);
        match (&self.repositories[..], &self.submodules[..]) {
            ([], []) => None,
            ([], folders) => Some(changed(some_of(folders))),
            (folders, _) => Some(nested(some_of(folders))),
        }
    }
}

struct Sorter<'a> {
    site: &'a Site<'a>,
    /// The base's files.
    tracked: Arc<Listing>,
    copied: HashSet<PathBuf>,
    history: History,
}

impl Sorter<'_> {
    fn sort(&self, head: &CommitId) -> Result<Sorted> {
        let (site, mut sorted) = (self.site, Sorted::default());
        let touched = |wanted| {
            let paths = self.history.touched.iter().filter(move |(_, kept)| **kept == wanted);
            paths.map(|(path, _)| path.clone())
        };
        // A file that the agent stopped tracking comes back below, unless it is now ignored.
        let untracked: Vec<_> = touched(false).filter(|p| !site.rules.is_under_tasks(p)).collect();
        let list = || site.git.unstage(&untracked).and_then(|()| differing(site, &self.tracked));
        let found = site.index.exists().then(list).and_then(Result::ok);
        let Differing { changed, new } = match found {
            Some(found) => found,
            None => site.git.read_tree(head.as_str()).and_then(|()| list())?,
        };
        let committed: BTreeSet<_> = touched(true).collect();
        let all: BTreeSet<_> = changed.iter().chain(&new).chain(&committed).collect();
        for path in all {
            let is_loose = new.contains(path) && !committed.contains(path);
            if changed.contains(path) || !self.is_private(path) {
                self.sort_path(path, is_loose && !self.tracked.contains(path), &mut sorted);
            }
        }
        for path in self.tracked.paths(|kind| kind == Kind::Submodule) {
            self.sort_submodule(path, &mut sorted)?;
        }
        let instructions = |top: &Path| fs::read(top.join(INSTRUCTIONS)).ok();
        if self.copied.contains(Path::new(INSTRUCTIONS))
            && files::look(site.path(), Path::new(INSTRUCTIONS)).is_some_and(|f| f.is_file())
            && instructions(site.path()) != instructions(&site.original)
        {
            sorted.aside.present.push(INSTRUCTIONS.into());
            sorted.left_out.push(INSTRUCTIONS.into());
        }
        Ok(sorted)
    }

    /// `is_loose`: the path is new, and the agent did not commit it.
    fn sort_path(&self, path: &Path, is_loose: bool, sorted: &mut Sorted) {
        let full = self.site.path().join(path);
        let found = files::look(self.site.path(), path);
        if found.as_ref().is_some_and(fs::Metadata::is_dir) {
            if self.tracked.kind(path) == Some(Kind::Submodule) && !is_emptied(self, path) {
                return;
            }
            if full.join(".git").symlink_metadata().is_ok() {
                sorted.aside.gone.push(path.into());
                sorted.aside.present.extend(self.files_below(path));
                sorted.repositories.push(path.into());
                return;
            }
        }
        let file = found.filter(|found| found.is_file() || found.is_symlink());
        if let Some(file) = &file {
            _ = files::unlock(&full, file);
        }
        let loose = file.as_ref().filter(|file| is_loose && file.is_file());
        if loose.is_some_and(|file| file.len() > LARGEST_NEW_FILE) {
            return sorted.left_out.push(path.into());
        }
        let is_task = self.site.rules.is_under_tasks(path);
        let edits = if is_task || (loose.is_some() && is_binary_file(&full)) {
            sorted.left_out.push(path.into());
            &mut sorted.aside
        } else {
            &mut sorted.work
        };
        (if file.is_some() { &mut edits.present } else { &mut edits.gone }).push(path.into());
    }

    fn sort_submodule(&self, path: &Path, sorted: &mut Sorted) -> Result<()> {
        if !files::look(self.site.path(), path).is_some_and(|found| found.is_dir())
            || is_emptied(self, path)
        {
            return Ok(());
        }
        let changed = self.changes_in_submodule(self.site, path, &self.tracked)?;
        if !changed.is_empty() {
            let top = self.site.path();
            let is_file = |path: &PathBuf| files::look(top, path).is_some_and(|f| !f.is_dir());
            sorted.aside.gone.push(path.into());
            sorted.aside.present.extend(changed.into_iter().filter(is_file));
            sorted.submodules.push(path.into());
        }
        Ok(())
    }

    /// The paths, from the slot's top, that differ in the submodule at `path` of `outer`.
    fn changes_in_submodule(
        &self,
        outer: &Site,
        path: &Path,
        listing: &Listing,
    ) -> Result<Vec<PathBuf>> {
        let from_top = outer.path().strip_prefix(self.site.path()).unwrap_or(path).join(path);
        let inner = outer.submodule(path).filter(|inner| inner.index.exists());
        let (Some(inner), Some(commit), true) =
            (inner, listing.entry(path), outer.path().join(path).is_dir())
        else {
            return Ok(self.files_below(&from_top));
        };
        let listing = Listing::read(&inner.git, &commit.id)?;
        let Differing { changed, new } = differing(&inner, &listing)?;
        let own = changed.union(&new).filter(|path| listing.kind(path) != Some(Kind::Submodule));
        let mut paths: Vec<_> = own.map(|path| from_top.join(path)).collect();
        paths.retain(|path| !self.is_private(path));
        for nested in listing.paths(|kind| kind == Kind::Submodule) {
            paths.extend(self.changes_in_submodule(&inner, nested, &listing)?);
        }
        Ok(paths)
    }

    fn files_below(&self, folder: &Path) -> Vec<PathBuf> {
        let top = self.site.path();
        files::unlock_all(&top.join(folder));
        let is_huge =
            |path: &Path| files::look(top, path).is_some_and(|f| f.len() > LARGEST_NEW_FILE);
        files::below(top, folder, |path| self.is_private(path) || is_huge(path))
    }

    /// Whether a path is KAOS's own, copied in, or in a cache. No commit of KAOS's has those.
    fn is_private(&self, path: &Path) -> bool {
        let (rules, tracked) = (self.site.rules, &*self.tracked);
        let exists = |file: &Path| tracked.contains(file) || self.site.path().join(file).exists();
        let is_copy = |name: &PathBuf| path.starts_with(name) && !tracked.contains(name);
        !tracked.contains(path)
            && (path.starts_with(OWN_FOLDER)
                || self.copied.contains(path)
                || rules.copy.iter().any(is_copy)
                || path.ancestors().any(|folder| rules.is_cache(folder, tracked, exists)))
    }
}

/// Whether the agent committed the removal of a submodule, whose folder may now hold plain files.
fn is_emptied(sorter: &Sorter, submodule: &Path) -> bool {
    sorter.history.touched.get(submodule) == Some(&false)
}

struct Differing {
    /// In the index, and modified or gone.
    changed: BTreeSet<PathBuf>,
    /// Not in the index, and not ignored. A repository is listed as its folder.
    new: BTreeSet<PathBuf>,
}

fn differing(site: &Site, tracked: &Listing) -> Result<Differing> {
    let list = || {
        // Spares git the walk through caches that the project does not ignore.
        let caches = site.rules.keep.iter().filter(|name| !tracked.contains(name));
        let patterns = caches.map(|name| OsString::from_vec(private_git::exclude_pattern(name)));
        let options = ["-z", "-t", "--modified", "--others", "--exclude-standard"];
        let call = site.git.call("ls-files", options);
        call.args(patterns.flat_map(|pattern| ["-x".into(), pattern])).run_allowing(0)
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
            let path = as_path(path).components().as_path().as_os_str().as_bytes();
            (if *tag == b'?' { &mut new } else { &mut changed }).insert(as_path(path).to_owned());
        }
    }
    Ok(Differing { changed, new })
}

fn is_binary_file(path: &Path) -> bool {
    let mut start = Vec::new();
    _ = File::open(path).and_then(|file| file.take(BINARY_PROBE as u64).read_to_end(&mut start));
    is_binary(&start)
}
