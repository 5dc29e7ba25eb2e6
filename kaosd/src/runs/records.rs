//! Where records lie in the state directory.
//!
//! ```text
//! daemon.json          Memory
//! open/<run>.json      each run that is not yet closed and written out
//! history.jsonl        one Entry a line
//! history-held.json    what the daemon holds of it up to some line; only a cache
//! runs/<run>/          run.json once it is closed, and the logs of its turns and trials
//! ```

use std::fs;
use std::io::{ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use proto::{Error, Result};
use serde::{Deserialize, Serialize};

use super::{Entry, History, Memory, Run, RunId};
use crate::disk;
use crate::tasks::TaskSet;

const HELD: &str = "history-held.json";

#[derive(Default, Serialize, Deserialize)]
struct Held {
    /// Where the lines begin that it has not seen.
    rest_at: u64,
    entries: Vec<Arc<Entry>>,
}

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

    /// What the daemon needs of it.
    pub fn history(&self) -> Result<History> {
        Ok(self.history_after(self.held())?.0)
    }

    pub fn whole_history(&self) -> Result<History> {
        Ok(self.history_after(Held::default())?.0)
    }

    /// Spares the next daemon the lines that it will not need.
    pub fn thin_history(&self, tasks: &TaskSet) -> Result<()> {
        let (history, rest_at) = self.history_after(self.held())?;
        let entries = history.thinned(tasks, Timestamp::now()).into_entries();
        disk::save(&self.state.join(HELD), &Held { rest_at, entries })
    }

    fn held(&self) -> Held {
        let length = self.history_file().metadata().map_or(0, |file| file.len());
        let held = disk::load::<Held>(&self.state.join(HELD)).ok().flatten();
        held.filter(|held| held.rest_at <= length).unwrap_or_default()
    }

    /// Also gives where the last whole line ends.
    fn history_after(&self, Held { mut rest_at, entries }: Held) -> Result<(History, u64)> {
        let (path, mut bytes) = (self.history_file(), Vec::new());
        let read = fs::File::open(&path).and_then(|mut file| {
            file.seek(SeekFrom::Start(rest_at))?;
            file.read_to_end(&mut bytes)
        });
        if let Some(cause) = read.err().filter(|cause| cause.kind() != ErrorKind::NotFound) {
            return Err(Error::at(&path)(cause));
        }
        let (mut history, mut line_at) = (History::of_thinned(entries), rest_at);
        for line in bytes.split_inclusive(|byte| *byte == b'\n') {
            line_at += line.len() as u64;
            match disk::decode(&path, line) {
                Ok(entry) => {
                    history.push(entry);
                    rest_at = line_at;
                }
                Err(newer) if newer.kind == proto::ErrorKind::Invalid => return Err(newer),
                // It is blank or was cut. Then its run is still open, and will be archived again.
                Err(_) => {}
            }
        }
        Ok((history, rest_at))
    }

    /// The closed runs whose folders have been there for longer than `age`.
    pub fn runs_older_than(&self, age: Duration) -> Vec<RunId> {
        let began_before = Timestamp::now().checked_sub(age).map(RunId::new).ok();
        let folders = fs::read_dir(self.state.join("runs")).into_iter().flatten().flatten();
        let runs = folders.filter_map(|folder| folder.file_name().into_string().ok()).map(RunId);
        let is_old = |run: &RunId| {
            let closed =
                self.run_dir(run).join("run.json").metadata().and_then(|record| record.modified());
            closed.is_ok_and(|time| time.elapsed().is_ok_and(|since| since > age))
        };
        runs.filter(|run| Some(run) < began_before.as_ref()).filter(is_old).collect()
    }

    pub fn memory(&self) -> Result<Memory> {
        Ok(disk::load(&self.state.join("daemon.json"))?.unwrap_or_default())
    }

    pub fn remember(&self, memory: &Memory) -> Result<()> {
        disk::save(&self.state.join("daemon.json"), memory)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::agents::{Account, Ending};
    use crate::config::Settings;
    use crate::runs::{Finish, examples};

    fn close(records: &Records, tasks: &TaskSet, id: &str, cost_usd: Option<f64>) {
        let mut run = Run::example(tasks, id);
        run.play(Account { cost_usd, ..Account::bare(Ending::Finished) }, &Settings::default());
        run.close(Finish::Failed { reason: "no".into() }, Timestamp::now());
        records.save(&run).unwrap();
        records.archive(&Entry::of(&run, false).unwrap()).unwrap();
    }

    #[test]
    fn a_thinned_history_keeps_each_tasks_last_run_and_what_was_paid() {
        let folder = tempfile::tempdir().unwrap();
        let (records, all) =
            (Records::new(folder.path()), examples::tasks(&[("T1", ""), ("T2", ""), ("T3", "")]));
        for (id, cost) in [("T1", None), ("T1", None), ("T2", Some(1.0)), ("T2", None)] {
            close(&records, &all, id, cost);
        }
        (0..200).for_each(|_| close(&records, &all, "T3", None));
        assert!(records.history().unwrap().has_grown());
        records.thin_history(&examples::tasks(&[("T1", "")])).unwrap();
        close(&records, &all, "T2", None);

        let (held, whole) = (records.history().unwrap(), records.whole_history().unwrap());
        let not_t3 = held.newest_first().filter(|entry| entry.task.id().as_str() != "T3");
        let kept: Vec<_> =
            not_t3.map(|entry| (entry.task.id().as_str(), entry.cost_usd())).collect();
        assert_eq!(kept, [("T2", None), ("T2", Some(1.0)), ("T1", None)]);
        assert_eq!((held.newest_first().count(), whole.newest_first().count()), (203, 205));
        assert!(
            !held.has_grown()
                && held.covers(200, Timestamp::MAX)
                && whole.covers(999, Timestamp::MIN)
        );
        assert!(!held.covers(201, Timestamp::MAX) && !held.covers(0, Timestamp::MIN));
    }

    #[test]
    fn a_line_that_was_cut_hides_no_other() {
        let folder = tempfile::tempdir().unwrap();
        let (records, tasks) =
            (Records::new(folder.path()), examples::tasks(&[("T1", ""), ("T2", "")]));
        close(&records, &tasks, "T1", None);
        fs::File::options()
            .append(true)
            .open(records.history_file())
            .unwrap()
            .write_all(b"\n{\"form")
            .unwrap();
        close(&records, &tasks, "T2", None);
        assert_eq!(records.history().unwrap().newest_first().count(), 2);
    }
}
