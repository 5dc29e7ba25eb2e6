//! File operations on what a run left: they follow no symbolic link and stop at no missing
//! permission.

use std::fs::{self, Metadata, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

/// Gives the owner what is needed to read a file, or to list and change a folder.
pub(super) fn unlock(path: &Path, found: &Metadata) -> io::Result<()> {
    let (mode, needed) = (found.permissions().mode(), if found.is_dir() { 0o700 } else { 0o400 });
    if found.is_symlink() || mode & needed == needed {
        return Ok(());
    }
    fs::set_permissions(path, Permissions::from_mode(mode | needed))
}

/// Unlocks all that is at or below `path`, as far as it can.
pub(super) fn unlock_all(path: &Path) {
    let mut pending = vec![path.to_owned()];
    while let Some(path) = pending.pop() {
        if let Ok(found) = path.symlink_metadata()
            && unlock(&path, &found).is_ok()
            && found.is_dir()
        {
            pending.extend(fs::read_dir(path).into_iter().flatten().flatten().map(|e| e.path()));
        }
    }
}

pub(super) fn remove(path: &Path) -> io::Result<()> {
    match path.symlink_metadata() {
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(()),
        Ok(found) if found.is_dir() => fs::remove_dir_all(path).or_else(|_| {
            unlock_all(path);
            fs::remove_dir_all(path)
        }),
        _ => fs::remove_file(path),
    }
}

/// Makes `path` a real folder that can be written to, whatever it is now.
pub(super) fn ensure_folder(path: &Path) -> io::Result<()> {
    match path.symlink_metadata() {
        Ok(found) if found.is_dir() => unlock(path, &found),
        _ => remove(path).and_then(|()| fs::create_dir_all(path)),
    }
}

/// Whether the way from `top` to `path` goes through a symbolic link or a file.
pub(super) fn is_diverted(top: &Path, path: &Path) -> bool {
    let mut folders = path.ancestors().skip(1);
    folders.any(|folder| top.join(folder).symlink_metadata().is_ok_and(|found| !found.is_dir()))
}

/// What is at `path`, as git sees it: nothing, if it lies beyond a symbolic link.
pub(super) fn look(top: &Path, path: &Path) -> Option<Metadata> {
    top.join(path).symlink_metadata().ok().filter(|_| !is_diverted(top, path))
}

/// The files and links below `folder`, from `top`, outside any `.git` and all that `skip` names.
pub(super) fn below(top: &Path, folder: &Path, skip: impl Fn(&Path) -> bool) -> Vec<PathBuf> {
    let relative = |path: &Path| path.strip_prefix(top).unwrap_or(path).to_owned();
    (WalkDir::new(top.join(folder)).follow_root_links(false).into_iter())
        .filter_entry(|entry| entry.file_name() != ".git" && !skip(&relative(entry.path())))
        .flatten()
        .filter(|entry| entry.file_type().is_file() || entry.file_type().is_symlink())
        .map(|entry| relative(entry.path()))
        .collect()
}
