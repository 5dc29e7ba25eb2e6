//! Where records lie in the state directory.
//!
//! ```text
//! daemon.json          Memory
//! open/<run>.json      each run that is not yet closed and written out
//! history.jsonl        one Entry a line
//! runs/<run>/          run.json once it is closed, and the logs of its turns and trials
//! ```

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use proto::{Error, Result};

use super::{Entry, History, Memory, Run, RunId};
use crate::disk;

#[derive(Debug, Clone)]
pub struct Records {
    state: PathBuf,
}

impl Records {
    pub fn new(state: &Path) -> Self {
        Self { state: state.to_owned() }
    }

    pub fn run_dir(&self, run: &RunId) -> PathBuf {
        self.state.join("runs").join(run.as_str())
    }

    pub fn turn_dir(&self, run: &RunId, turn: u32) -> PathBuf {
        self.run_dir(run).join(format!("turn-{turn}"))
    }

    fn open_file(&self, run: &RunId) -> PathBuf {
        self.state.join("open").join(format!("{run}.json"))
    }

    fn history_file(&self) -> PathBuf {
        self.state.join("history.jsonl")
    }

    pub fn save(&self, run: &Run) -> Result<()> {
        disk::save(&self.open_file(&run.id), run)
    }

    /// Moves a saved, closed run into the history.
    pub fn archive(&self, entry: &Entry) -> Result<()> {
        // The leading line end keeps this entry apart from one that a crash or a full disk cut.
        let line = [b"\n", disk::encode(entry)?.trim_ascii_end()].concat();
        let path = self.history_file();
        let append = || {
            let mut file = fs::File::options().create(true).append(true).open(&path)?;
            file.write_all(&line)?;
            file.sync_data()
        };
        append().map_err(Error::at(&path))?;
        let folder = self.run_dir(&entry.run);
        fs::create_dir_all(&folder)
            .and_then(|()| fs::rename(self.open_file(&entry.run), folder.join("run.json")))
            .map_err(Error::at(&folder))
    }

    /// `None` once it has been cleared away.
    pub fn closed_run(&self, run: &RunId) -> Result<Option<Run>> {
        disk::load(&self.run_dir(run).join("run.json"))
    }

    pub fn open_runs(&self) -> Result<Vec<Run>> {
        let folder = self.state.join("open");
        fs::create_dir_all(&folder).map_err(Error::at(&folder))?;
        let mut runs = Vec::new();
        for file in fs::read_dir(&folder).map_err(Error::at(&folder))? {
            let path = file.map_err(Error::at(&folder))?.path();
            if path.extension().is_some_and(|extension| extension == "json") {
                runs.extend(disk::load::<Run>(&path)?);
            } else {
                fs::remove_file(&path).map_err(Error::at(&path))?;
            }
        }
        runs.sort_by(|a, b| (a.started, &a.id).cmp(&(b.started, &b.id)));
        Ok(runs)
    }

    pub fn history(&self) -> Result<History> {
        let path = self.history_file();
        let bytes = disk::read_if_present(&path)?.unwrap_or_default();
        let mut history = History::default();
        for line in bytes.split(|byte| *byte == b'\n').filter(|line| !line.is_empty()) {
            match disk::decode(&path, line) {
                Ok(entry) => history.push(entry),
                Err(newer) if newer.kind == proto::ErrorKind::Invalid => return Err(newer),
                // Its run is still open, and will be archived again.
                Err(cut) => tracing::debug!("skipping a cut line: {cut}"),
            }
        }
        Ok(history)
    }

    pub fn memory(&self) -> Result<Memory> {
        Ok(disk::load(&self.state.join("daemon.json"))?.unwrap_or_default())
    }

    pub fn remember(&self, memory: &Memory) -> Result<()> {
        disk::save(&self.state.join("daemon.json"), memory)
    }
}
