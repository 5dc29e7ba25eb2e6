//! A task file's bytes as text, and text as bytes in the same encoding.

use std::fs::{File, OpenOptions};
use std::io::{self, Read};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use encoding_rs::{Encoding, UTF_8, UTF_16BE};
use nix::fcntl::OFlag;
use proto::{Problem, t};

use crate::tasks::limit;

/// Opens a regular file, and does not wait for a pipe's writer.
pub fn open(path: &Path) -> io::Result<File> {
    let flags = OFlag::O_NONBLOCK | OFlag::O_NOCTTY;
    OpenOptions::new().read(true).custom_flags(flags.bits()).open(path)
}

/// The rest of `file`, if it is regular and within the limit.
pub fn bytes(file: &File) -> io::Result<Vec<u8>> {
    let metadata = file.metadata()?;
    if !metadata.is_file() {
        return Err(io::Error::other(t!("tasks-not-a-file")));
    }
    if metadata.len() > limit::FILE_BYTES {
        return Err(io::ErrorKind::FileTooLarge.into());
    }
    let mut bytes = Vec::with_capacity(metadata.len() as usize + 1);
    match file.take(limit::FILE_BYTES + 1).read_to_end(&mut bytes)? as u64 {
        ..=limit::FILE_BYTES => Ok(bytes),
        _ => Err(io::ErrorKind::FileTooLarge.into()),
    }
}

pub fn load(path: &Path) -> io::Result<Vec<u8>> {
    bytes(&open(path)?)
}

pub fn unreadable(file: &str, cause: &io::Error) -> Problem {
    let (message, hint) = match cause.kind() {
        io::ErrorKind::FileTooLarge => {
            (t!("tasks-too-large", limit = limit::FILE_BYTES >> 20), t!("tasks-split-hint"))
        }
        _ => (t!("tasks-unreadable", cause = cause.to_string()), t!("tasks-unreadable-hint")),
    };
    whole_file(file, message, hint)
}

/// A problem with no line of its own. The empty path is the tasks folder.
pub fn whole_file(file: &str, message: String, hint: String) -> Problem {
    let file = if file.is_empty() { "." } else { file };
    Problem { file: file.into(), line: 1, message, hint: Some(hint) }
}

pub struct Decoded {
    pub text: String,
    /// What its byte order mark said, if it had one.
    marked: Option<&'static Encoding>,
}

impl Decoded {
    pub fn new(file: &str, bytes: &[u8]) -> Result<Self, Problem> {
        let marked = Encoding::for_bom(bytes).map(|(encoding, _)| encoding);
        let (text, encoding, damaged) = UTF_8.decode(bytes);
        // UTF-16 without its mark is valid UTF-8, full of zeros.
        let wrong = if damaged { text.find('\u{fffd}') } else { text.find('\0') };
        let Some(at) = wrong else { return Ok(Self { text: text.into_owned(), marked }) };
        let message = if damaged {
            t!("tasks-not-text", encoding = encoding.name())
        } else {
            t!("tasks-zero-byte")
        };
        let line = text.bytes().take(at).filter(|byte| *byte == b'\n').count() as u32 + 1;
        Err(Problem { line, ..whole_file(file, message, t!("tasks-not-text-hint")) })
    }

    /// `text` as this file would be saved.
    pub fn encode(&self, text: &str) -> Vec<u8> {
        let Some(encoding) = self.marked else { return text.into() };
        let marked = format!("\u{feff}{text}");
        if encoding == UTF_8 {
            return marked.into();
        }
        let order = if encoding == UTF_16BE { u16::to_be_bytes } else { u16::to_le_bytes };
        marked.encode_utf16().flat_map(order).collect()
    }
}
