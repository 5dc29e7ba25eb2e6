//! `.kaos/` in a slot: the task's copy, the mailbox and `kaosctl`. The agent can put anything
//! there, so it is laid anew for each turn, and read without following links or waiting on pipes.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use nix::fcntl::{OFlag, open, openat};
use nix::sys::stat::Mode;
use proto::mailbox::{self, Letter, Mailbox};
use proto::{Error, Result};

const FOLDER: &str = ".kaos";
const TASK: &str = "task.md";
const MAILBOX: &str = "mailbox.jsonl";

/// How much an agent may add to its copy of the task.
const MAX_COPY_GROWTH: u64 = 1 << 20;

pub struct Desk(PathBuf);

impl Desk {
    pub fn in_slot(slot: &Path) -> Self {
        Self(slot.join(FOLDER))
    }

    pub fn task_file(&self) -> PathBuf {
        self.0.join(TASK)
    }

    pub fn mailbox(&self) -> PathBuf {
        self.0.join(MAILBOX)
    }

    pub fn lay(&self, markdown: &str, letters: &[Letter]) -> Result<()> {
        let lay = || {
            match fs::symlink_metadata(&self.0) {
                Ok(found) if found.is_dir() => fs::remove_dir_all(&self.0)?,
                Ok(_) => fs::remove_file(&self.0)?,
                Err(_) => {}
            }
            fs::create_dir(&self.0)?;
            fs::write(self.0.join(".gitignore"), "*\n")?;
            fs::write(self.task_file(), markdown)
        };
        lay().map_err(Error::at(&self.0))?;
        for letter in letters {
            // Only a letter that the agent wrote there by hand can be refused now.
            _ = Mailbox::at(self.mailbox()).leave(letter);
        }
        Ok(())
    }

    /// Gives a folder for PATH that holds `kaosctl` alone: its real folder would bring along, and
    /// put first, every other program in it.
    pub fn provide(&self, kaosctl: &Path) -> Result<PathBuf> {
        let bin = self.0.join("bin");
        fs::create_dir(&bin)
            .and_then(|()| std::os::unix::fs::symlink(kaosctl, bin.join("kaosctl")))
            .map_err(Error::at(&bin))?;
        Ok(bin)
    }

    pub fn put_prompt(&self, prompt: &str) -> Result<PathBuf> {
        let path = self.0.join("prompt.md");
        fs::write(&path, prompt).map_err(Error::at(&path))?;
        Ok(path)
    }

    /// A mailbox that cannot be read is an error, since it may have held a question.
    pub fn letters(&self) -> io::Result<Vec<Letter>> {
        match self.read(MAILBOX, mailbox::MAX_BYTES) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(Vec::new()),
            other => other.map(|bytes| mailbox::parse(&bytes)),
        }
    }

    /// The agent's copy of the task, if it is readable and differs from what it was given.
    pub fn changed_copy(&self, given: &str) -> Option<String> {
        let bytes = self.read(TASK, given.len() as u64 + MAX_COPY_GROWTH).ok()?;
        (bytes != given.as_bytes()).then(|| String::from_utf8_lossy(&bytes).into_owned())
    }

    fn read(&self, name: &str, limit: u64) -> io::Result<Vec<u8>> {
        let folder = open(&self.0, WARY | OFlag::O_DIRECTORY, Mode::empty())?;
        let file = regular(openat(&folder, name, WARY, Mode::empty())?.into())?;
        let mut bytes = Vec::new();
        if file.take(limit + 1).read_to_end(&mut bytes)? as u64 > limit {
            return Err(ErrorKind::FileTooLarge.into());
        }
        Ok(bytes)
    }
}

const WARY: OFlag = OFlag::O_NOFOLLOW.union(OFlag::O_NONBLOCK).union(OFlag::O_CLOEXEC);

/// Opens a file in a place where an agent could write.
pub fn open_warily(path: &Path) -> io::Result<File> {
    regular(open(path, WARY, Mode::empty())?.into())
}

fn regular(file: File) -> io::Result<File> {
    if file.metadata()?.is_file() { Ok(file) } else { Err(ErrorKind::InvalidInput.into()) }
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn links_pipes_and_huge_files_are_not_read() {
        let slot = tempfile::tempdir().unwrap();
        let desk = Desk::in_slot(slot.path());
        let private = slot.path().join("private");
        fs::write(&private, "{\"question\":\"secret\"}\n").unwrap();
        let tricks: [&dyn Fn(&Path); 3] = [
            &|path| symlink(&private, path).unwrap(),
            &|path| nix::unistd::mkfifo(path, Mode::S_IRWXU).unwrap(),
            &|path| File::create(path).unwrap().set_len(1 << 40).unwrap(),
        ];
        for trick in tricks {
            desk.lay("task", &[]).unwrap();
            assert_eq!(desk.letters().unwrap(), []);
            fs::remove_file(desk.task_file()).unwrap();
            trick(&desk.task_file());
            trick(&desk.mailbox());
            assert_eq!(desk.changed_copy("task"), None);
            assert!(desk.letters().is_err());
        }
    }

    #[test]
    fn a_link_in_place_of_the_folder_is_neither_read_nor_written_through() {
        let (slot, elsewhere) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        fs::write(elsewhere.path().join(TASK), "mine").unwrap();
        symlink(elsewhere.path(), slot.path().join(FOLDER)).unwrap();
        let desk = Desk::in_slot(slot.path());
        assert_eq!(desk.changed_copy("task"), None);
        desk.lay("task", &[]).unwrap();
        assert_eq!(fs::read_to_string(elsewhere.path().join(TASK)).unwrap(), "mine");
        assert_eq!(fs::read_to_string(desk.task_file()).unwrap(), "task");
    }
}
