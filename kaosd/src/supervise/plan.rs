//! What the daemon hands to a shim, and the records that a shim leaves in its directory.
//!
//! The records are not synced: they only have to outlive processes. After a power cut one that
//! cannot be read makes the job lost, which it then is.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::procs::Mark;
use super::{Outcome, Variables};
use crate::config::{Limits, Memory};
use crate::disk;

/// A job, made concrete. It holds secrets, so it travels in memory only.
#[derive(Serialize, Deserialize)]
pub struct Plan {
    /// The sandbox's command line, which `argv` follows; empty for none.
    pub wrapper: Vec<OsString>,
    pub argv: Vec<String>,
    pub slot: OsString,
    pub env: Variables,
    pub terminal: bool,
    pub heartbeat: Option<String>,
    pub last_line: Option<String>,
    pub mark: Mark,
    pub placement: Placement,
    pub timing: Timing,
    pub caps: Caps,
}

#[derive(Serialize, Deserialize)]
pub enum Placement {
    /// The shim starts in a delegated scope, and divides it.
    Scope,
    /// The shim makes this cgroup.
    Cgroup(PathBuf),
    Subreaper,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Timing {
    pub timeout: Duration,
    pub stall: Option<Duration>,
    pub cpu_time: Option<Duration>,
    pub grace: Duration,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Caps {
    pub memory: u64,
    pub processes: u64,
    /// How many processors' worth.
    pub processors: Option<f64>,
    /// For each stream.
    pub log: u64,
}

impl Caps {
    pub fn new(limits: &Limits, host_memory: u64) -> Self {
        let processors = || std::thread::available_parallelism().map_or(1, usize::from) as f64;
        Self {
            memory: match limits.memory {
                Memory::Share(share) => (host_memory as f64 * share.0) as u64,
                Memory::Size(size) => size.0,
            },
            processes: limits.processes.get().into(),
            processors: limits.cpu.map(|share| share.0 * processors()),
            log: limits.log.0,
        }
    }
}

impl Plan {
    pub fn is_sandboxed(&self) -> bool {
        !self.wrapper.is_empty()
    }

    /// A file in memory with the plan on its first line, and then the job's input.
    pub fn seal(&self, input: &[u8]) -> io::Result<File> {
        let mut line = serde_json::to_vec(self)?;
        line.push(b'\n');
        disk::in_memory(io::Read::chain(line.as_slice(), input))
    }

    /// The plan, and the job's input as a file of its own.
    pub fn unseal(sealed: File) -> io::Result<(Self, File)> {
        let (mut sealed, mut line) = (BufReader::new(sealed), String::new());
        sealed.read_line(&mut line)?;
        Ok((serde_json::from_str(&line)?, disk::in_memory(sealed)?))
    }
}

/// Written before the job's first process exists: all that a sweep needs.
#[derive(Serialize, Deserialize)]
pub struct Started {
    pub shim: u32,
    pub mark: Mark,
    pub cgroup: Option<PathBuf>,
}

impl Started {
    const FILE: &str = "started.json";

    pub fn exists(dir: &Path) -> bool {
        dir.join(Self::FILE).exists()
    }

    pub fn write(&self, dir: &Path) -> io::Result<()> {
        let path = dir.join(Self::FILE);
        let mut file = File::create_new(&path)?;
        file.write_all(&encode(self)?).inspect_err(|_| _ = fs::remove_file(&path))
    }

    pub fn read(dir: &Path) -> io::Result<Option<Self>> {
        read_record(&dir.join(Self::FILE))
    }

    /// From the start to the last change of any file: the best guess at a lost job's duration.
    pub fn last_seen_after(dir: &Path) -> Option<Duration> {
        let start = fs::metadata(dir.join(Self::FILE)).ok()?.modified().ok()?;
        let changes =
            fs::read_dir(dir).ok()?.filter_map(|file| file.ok()?.metadata().ok()?.modified().ok());
        changes.max()?.duration_since(start).ok()
    }
}

/// Room for the outcome, taken at the start so that it can be written on a full disk.
pub struct OutcomeFile(File);

impl OutcomeFile {
    const FILE: &str = "outcome.json";
    const RESERVED: &str = "outcome.reserved";

    pub fn reserve(dir: &Path) -> io::Result<Self> {
        let mut file = File::create(dir.join(Self::RESERVED))?;
        file.write_all(&[b' '; 4096])?;
        Ok(Self(file))
    }

    pub fn write(self, dir: &Path, outcome: &Outcome) -> io::Result<()> {
        // What is left of the padding is white space to JSON.
        self.0.write_all_at(&encode(outcome)?, 0)?;
        fs::rename(dir.join(Self::RESERVED), dir.join(Self::FILE))
    }

    pub fn read(dir: &Path) -> io::Result<Option<Outcome>> {
        read_record(&dir.join(Self::FILE))
    }

    pub fn release(dir: &Path) {
        _ = fs::remove_file(dir.join(Self::RESERVED));
    }
}

fn encode(record: &impl Serialize) -> io::Result<Vec<u8>> {
    disk::encode(record).map_err(io::Error::other)
}

fn read_record<T: DeserializeOwned>(path: &Path) -> io::Result<Option<T>> {
    let bytes = disk::read_if_present(path).map_err(io::Error::other)?;
    Ok(bytes.and_then(|bytes| disk::decode(path, &bytes).ok()))
}
