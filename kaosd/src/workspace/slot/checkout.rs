//! Filling a slot: remove all that the tree does not have, let git write the files that differ,
//! then add submodules, copied files and a fresh `.git`.

use std::fs;
use std::path::{Path, PathBuf};

use proto::{Error, Result};
use walkdir::WalkDir;

use super::rules::OWN_FOLDER;
use super::site::{Handover, Site};
use super::{files, private_git};
use crate::workspace::commits::{Merged, to_text};
use crate::workspace::listing::{Kind, Listing};
use crate::workspace::{CommitId, TreeId, Work};

/// Copied in where it is not tracked.
pub(super) const INSTRUCTIONS: &str = "CLAUDE.md";

pub(super) fn resume(site: &Site, work: Option<&Work>, tip: &CommitId) -> Result<Vec<String>> {
    let core = site.core;
    let Some(work) = work else {
        return fill(site, tip, tip, &core.tree(tip)?).map(|()| Vec::new());
    };
    let Merged { tree, clean, conflicts, stages } = core.merge(work, tip)?;
    let head = if work.base == *tip {
        work.commit.clone()
    } else if clean && tree != core.tree(tip)? {
        let message = core.objects.commit(&work.commit)?.message;
        core.with_some_identity(&core.git)?.commit(&tree, [tip], &message)?
    } else {
        tip.clone()
    };
    fill(site, tip, &head, &tree)?;
    // Only the agent's index has the conflict. KAOS's has the files with their markers.
    let theirs = site.git.clone().with_index(&site.path().join(".git/index"));
    theirs.unstage(&conflicts)?;
    theirs.set_records(stages)?;
    Ok(to_text(&conflicts))
}

fn fill(site: &Site, base: &CommitId, head: &CommitId, tree: &TreeId) -> Result<()> {
    let listing = site.core.listing(tree)?;
    site.clear_handover()?;
    write_tree(site, tree.as_str(), &listing)?;
    let copied = copy_in(site, &listing)?;
    let caches = site.rules.keep.iter().filter(|name| !listing.contains(name));
    let hidden: Vec<_> = caches.chain(&copied).cloned().chain([OWN_FOLDER.into()]).collect();
    private_git::write(site, head, &hidden, &site.core.profile()?.tags)?;
    site.save_handover(&Handover {
        base: base.clone(),
        head: head.clone(),
        tree: tree.clone(),
        copied,
    })
}

fn write_tree(site: &Site, tree: &str, listing: &Listing) -> Result<()> {
    clean(site, listing)?;
    let write = || site.git.call("read-tree", ["--reset", "-u", tree]).run();
    // The index only saves time, so one that a crash damaged is dropped.
    write().or_else(|error| fs::remove_file(&site.index).map_or(Err(error), |()| write()))?;
    listing.paths(|kind| kind == Kind::Submodule).try_for_each(|path| {
        let commit = listing.entry(path).map(|entry| entry.id).unwrap_or_default();
        write_submodule(site, path, &CommitId::new(&commit)?)
    })
}

/// A submodule whose commit the user does not have stays empty, as it is after a plain clone.
fn write_submodule(site: &Site, path: &Path, commit: &CommitId) -> Result<()> {
    let inner = site.submodule(path);
    if let Some(inner) = &inner
        && let Ok(listing) = Listing::read(&inner.git, commit.as_str())
    {
        write_tree(inner, commit.as_str(), &listing)?;
        return private_git::write(inner, commit, &[], b"");
    }
    if let Some(inner) = inner {
        tracing::warn!(submodule = %path.display(), %commit, "the checkout lacks this commit");
        _ = fs::remove_file(inner.index);
    }
    let folder = site.path().join(path);
    files::remove(&folder).and_then(|()| fs::create_dir(&folder)).map_err(Error::at(&folder))
}

/// Unlike `git clean`, this also removes pipes, sockets and a `.git` inside a tracked folder.
fn clean(site: &Site, listing: &Listing) -> Result<()> {
    let mut pending = vec![PathBuf::new()];
    while let Some(folder) = pending.pop() {
        let full = site.path().join(&folder);
        let entries = files::ensure_folder(&full).and_then(|()| fs::read_dir(&full));
        for entry in entries.map_err(Error::at(&full))? {
            let entry = entry.map_err(Error::at(&full))?;
            let found = entry.file_type().map_err(Error::at(&full))?;
            let path = folder.join(entry.file_name());
            let is_cache = || site.rules.is_cache(&path, listing, |file| listing.contains(file));
            match listing.kind(&path) {
                Some(Kind::File) if found.is_file() => {}
                Some(Kind::Symlink) if found.is_symlink() => {}
                Some(Kind::Submodule) if found.is_dir() => {}
                Some(Kind::Folder) if found.is_dir() => pending.push(path),
                None if !found.is_symlink() && is_cache() => {}
                None if found.is_dir() && site.rules.leads_to_cache(&path) => pending.push(path),
                _ => files::remove(&entry.path()).map_err(Error::at(entry.path()))?,
            }
        }
    }
    Ok(())
}

/// Copies what the tree lacks, and gives the paths. A link is copied as what it leads to, so that
/// no write in the slot reaches the user's file.
fn copy_in(site: &Site, listing: &Listing) -> Result<Vec<PathBuf>> {
    let wanted = site.rules.copy.iter().map(PathBuf::as_path).chain([Path::new(INSTRUCTIONS)]);
    let found = wanted.flat_map(|path| WalkDir::new(site.original.join(path)).follow_links(true));
    let mut copied = Vec::new();
    for file in found.flatten().filter(|entry| entry.file_type().is_file()) {
        let Ok(path) = file.path().strip_prefix(&site.original) else { continue };
        let is_git = path.iter().any(|name| name == ".git");
        if is_git || listing.contains(path) || files::is_diverted(site.path(), path) {
            continue;
        }
        let copy = site.path().join(path);
        files::remove(&copy)
            .and_then(|()| fs::create_dir_all(copy.parent().unwrap_or(site.path())))
            .and_then(|()| fs::copy(file.path(), &copy))
            .map_err(Error::at(file.path()))?;
        copied.push(path.to_owned());
    }
    Ok(copied)
}
