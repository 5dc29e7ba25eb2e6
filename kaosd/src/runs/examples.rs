//! Plain values for tests of the rules.

use std::sync::Arc;
use std::time::Duration;

use jiff::{Timestamp, ZonedDateTime};

use super::{Rules, Run, TurnEnd};
use crate::agents::{self, Account};
use crate::config::Settings;
use crate::supervise::{Ending, Outcome};
use crate::tasks::{self, TaskSet};
use crate::workspace::{Captured, CommitId, Work};

/// Noon, in UTC.
pub fn now() -> ZonedDateTime {
    "2030-01-01T12:00[UTC]".parse().unwrap()
}

pub fn commit(digit: char) -> CommitId {
    CommitId::new(&digit.to_string().repeat(40)).unwrap()
}

/// Tasks from pairs of an ID and its field lines.
pub fn tasks(list: &[(&str, &str)]) -> Arc<TaskSet> {
    let folder = tempfile::tempdir().unwrap();
    for (id, fields) in list {
        let text = format!("# {id}: Work\n\n{fields}\n\nDo it.\n");
        std::fs::write(folder.path().join(format!("{id}.md")), text).unwrap();
    }
    Arc::new(tasks::read(folder.path()))
}

pub fn rules(settings: &Settings) -> Rules<'_> {
    Rules { settings, now: now().timestamp(), answers: None }
}

impl Run {
    pub fn example(tasks: &TaskSet, id: &str) -> Self {
        Self::open(tasks.resolve(id).unwrap(), String::new(), None, Timestamp::UNIX_EPOCH)
    }

    pub fn begin_example_turn(&mut self, settings: &Settings) {
        let slot = serde_json::from_str("0").unwrap();
        let assignment = agents::assign(settings, None, None, false);
        self.begin_turn((slot, commit('0')), assignment, 1.0, now().timestamp());
    }

    /// A whole turn that leaves some work.
    pub fn play(&mut self, account: Account, settings: &Settings) {
        self.begin_example_turn(settings);
        self.end_turn(Some(turn_end(account)), rules(settings));
    }
}

pub fn turn_end(account: Account) -> TurnEnd {
    let work = Some(Work { base: commit('0'), commit: commit('1') });
    TurnEnd {
        outcome: Outcome::unmeasured(Ending::Exited(0), Duration::ZERO),
        account,
        captured: Some(Captured { work, saved: "ref".into(), left_out: Vec::new(), fault: None }),
    }
}
