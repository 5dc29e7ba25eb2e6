//! Replacing a file that a person may be saving at the same moment.
//!
//! The new file and the old are exchanged in one step. If what comes out is not what the edit was
//! based on, it goes back in. An editor that writes in place may have opened the old file and not
//! yet written, so that file stays open here for a while, and a late save is put back too. A save
//! that has no place to go back to is set aside in the state directory.

use std::collections::VecDeque;
use std::ffi::{OsStr, OsString};
use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind, Seek, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};

use rustix::fs::{CWD, RenameFlags, renameat_with};
use rustix::io::Errno;
use tempfile::TempPath;

use super::encoding;
use super::files::digest;
use crate::tasks::place;

const PREFIX: &str = ".kaos-";
const SUFFIX: &str = ".swap";
/// How many displaced files stay open.
const KEPT_OPEN: usize = 32;

pub fn is_temporary(name: &str) -> bool {
    name.starts_with(PREFIX) && name.ends_with(SUFFIX)
}

/// Renames unless `to` exists.
pub fn rename_new(from: &Path, to: &Path) -> io::Result<()> {
    match renameat_with(CWD, from, CWD, to, RenameFlags::NOREPLACE) {
        // Network and guest file systems lack the flag.
        Err(Errno::INVAL) => fs::hard_link(from, to).and_then(|()| fs::remove_file(from)),
        other => Ok(other?),
    }
}

/// New content, safely on disk beside the file that it is for.
pub struct Staged {
    temporary: TempPath,
    /// With links resolved, so that a link stays one.
    target: PathBuf,
    digest: u64,
}

impl Staged {
    pub fn new(path: &Path, bytes: &[u8]) -> io::Result<Self> {
        let target = path.canonicalize().unwrap_or_else(|_| path.into());
        let mut file = tempfile::Builder::new()
            .prefix(PREFIX)
            .suffix(SUFFIX)
            .permissions(Permissions::from_mode(if target.exists() { 0o600 } else { 0o666 }))
            .tempfile_in(target.parent().unwrap_or(path))?;
        if let Ok(old) = target.metadata() {
            // Only root may give a file away.
            _ = fchown(&file, Some(old.uid()), Some(old.gid()))
                .or_else(|_| fchown(&file, None, Some(old.gid())));
            file.as_file().set_permissions(old.permissions())?;
        }
        file.write_all(bytes)?;
        file.as_file().sync_data()?;
        Ok(Self { temporary: file.into_temp_path(), target, digest: digest(bytes) })
    }

    pub fn create(self) -> io::Result<()> {
        rename_new(&self.temporary, &self.target)
    }

    /// Gives the file that was in the target's place.
    fn exchange(&self) -> io::Result<File> {
        match renameat_with(CWD, &*self.temporary, CWD, &self.target, RenameFlags::EXCHANGE) {
            // As above. This leaves an instant in which a save by rename is lost.
            Err(Errno::INVAL) => {
                let old = self.temporary.with_extension("old.swap");
                fs::hard_link(&self.target, &old)?;
                fs::rename(&self.temporary, &self.target)?;
                fs::rename(&old, &self.temporary)?;
            }
            other => other?,
        }
        encoding::open(&self.temporary)
    }
}

fn digest_of(file: &File) -> Option<u64> {
    encoding::bytes(file).ok().as_deref().map(digest)
}

/// A file that an edit took out of its place.
struct Replaced {
    file: File,
    /// Its last name, under which inotify still reports on it.
    name: OsString,
    /// Where its successor is.
    target: PathBuf,
    before: u64,
    after: u64,
}

pub struct Displaced {
    folder: PathBuf,
    recent: VecDeque<Replaced>,
}

impl Displaced {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, recent: VecDeque::new() }
    }

    /// Puts `staged` in place if the file there has the digest `before`, and says whether it did.
    pub fn swap(&mut self, mut staged: Staged, before: u64) -> io::Result<bool> {
        match encoding::load(&staged.target) {
            Ok(bytes) if digest(&bytes) == before => {}
            Err(cause) if cause.kind() != ErrorKind::NotFound => return Err(cause),
            _ => return Ok(false),
        }
        let out = staged.exchange();
        if out.as_ref().is_err_and(|cause| cause.kind() == ErrorKind::NotFound) {
            return Ok(false);
        }
        // From here on the temporary name may be a person's save.
        staged.temporary.disable_cleanup(true);
        let file = out?;
        let found = digest_of(&file);
        if found != Some(before) {
            return self.swap_back(&staged, found).map(|()| false);
        }
        self.retire(&staged, file, before, staged.digest).map(|()| true)
    }

    /// Exchanges until what comes out is what went in before it: anything else is a newer save.
    fn swap_back(&mut self, staged: &Staged, mut in_hand: Option<u64>) -> io::Result<()> {
        let mut in_place = Some(staged.digest);
        for _ in 0..4 {
            let Ok(file) = staged.exchange() else { break };
            let out = digest_of(&file);
            if let Some(out) = out.filter(|_| out == in_place) {
                return self.retire(staged, file, out, in_hand.unwrap_or_default());
            }
            (in_place, in_hand) = (in_hand, out);
        }
        self.set_aside(&staged.temporary)
    }

    fn retire(&mut self, staged: &Staged, file: File, before: u64, after: u64) -> io::Result<()> {
        let name = staged.temporary.file_name().unwrap_or_default().into();
        if self.recent.len() == KEPT_OPEN {
            self.recent.pop_front();
        }
        self.recent.push_back(Replaced {
            file,
            name,
            target: staged.target.clone(),
            before,
            after,
        });
        fs::remove_file(&staged.temporary)
    }

    pub fn moved(&mut self, from: &Path, to: &Path) {
        let followers = self.recent.iter_mut().filter(|replaced| replaced.target == from);
        followers.for_each(|replaced| replaced.target = to.into());
    }

    /// A writer has closed the displaced file `name`. Its save takes effect as if it had come just
    /// after KAOS's edits, unless a person has saved again since.
    pub fn put_back(&mut self, name: &OsStr) {
        let mut since = self.recent.iter().skip_while(|replaced| replaced.name != name);
        let Some(late) = since.next() else { return };
        let Ok(bytes) = (&late.file).rewind().and_then(|()| encoding::bytes(&late.file)) else {
            return;
        };
        if digest(&bytes) == late.before {
            return;
        }
        let target = late.target.clone();
        let ours = since.fold(late.after, |ours, next| {
            if next.target == target && next.before == ours { next.after } else { ours }
        });
        if !Staged::new(&target, &bytes)
            .and_then(|staged| self.swap(staged, ours))
            .unwrap_or_default()
        {
            _ = self.keep(&target, &bytes);
        }
    }

    /// Moves a file out of the tasks folder.
    pub fn set_aside(&self, path: &Path) -> io::Result<()> {
        self.keep(path, &encoding::load(path)?)?;
        fs::remove_file(path)
    }

    fn keep(&self, path: &Path, bytes: &[u8]) -> io::Result<()> {
        let shown = path.to_string_lossy();
        let stem = crate::tasks::task::plain_name(place::stem(&shown));
        let copy = self.folder.join(format!("{stem}-{:016x}.md", digest(bytes)));
        let kept = crate::disk::replace(&copy, bytes).map_err(io::Error::other);
        match &kept {
            Ok(()) => tracing::warn!("another version of {shown} is kept as {}", copy.display()),
            Err(cause) => tracing::error!("another version of {shown} could not be kept: {cause}"),
        }
        kept
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The instant between the last look and the exchange is too short to hit from outside.
    #[test]
    fn a_save_that_comes_out_in_the_exchange_goes_back_unless_a_newer_one_follows() {
        for saves in [&["first"][..], &["first", "second"]] {
            let folder = tempfile::tempdir().unwrap();
            let path = folder.path().join("T1.md");
            fs::write(&path, saves[0]).unwrap();
            let staged = Staged::new(&path, b"our edit").unwrap();
            let found = digest_of(&staged.exchange().unwrap());
            saves[1..].iter().for_each(|save| fs::write(&path, save).unwrap());
            Displaced::new(folder.path().join("displaced")).swap_back(&staged, found).unwrap();
            assert_eq!(fs::read_to_string(&path).unwrap(), saves[saves.len() - 1]);
            assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
        }
    }
}
