//! The score of the readers on public task folders. Its expected results are model-labelled.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use kaosd::tasks::{Edit, Store};
use proto::TaskState;
use serde_json::Value;

use crate::support::needs;
use crate::support::project::{KAOSD, Output};

fn cases(corpus: &Path) -> impl Iterator<Item = PathBuf> {
    let folders = fs::read_dir(corpus).unwrap().map(|entry| entry.unwrap().path());
    folders.filter(|case| case.join("expected.json").exists())
}

fn checked(case: &Path) -> Value {
    let mut command = Command::new(KAOSD);
    Output::of(command.env_clear().current_dir(case).args(["check", "--json"])).json()
}

fn dependencies(task: &Value) -> Vec<&str> {
    let mut ids: Vec<_> =
        task["depends_on"].as_array().unwrap().iter().filter_map(Value::as_str).collect();
    ids.sort_unstable();
    ids
}

#[derive(Default)]
struct Score {
    labelled: usize,
    misses: Vec<String>,
    finished_yet_ready: Vec<String>,
}

impl Score {
    fn add(&mut self, case: &Path) {
        let name = case.file_name().unwrap().display();
        let expected: Value =
            serde_json::from_slice(&fs::read(case.join("expected.json")).unwrap()).unwrap();
        let mut found = checked(case)["tasks"].as_array().unwrap().clone();
        found.sort_by_key(|task| task["line"].as_u64());
        for label in expected["tasks"].as_array().unwrap() {
            self.labelled += 1;
            let same = |task: &Value| task["id"] == label["id"] && task["file"] == label["file"];
            let task = found.iter().position(same).map(|at| found.remove(at));
            let right = |task: &Value| {
                task["state"] == label["state"] && dependencies(task) == dependencies(label)
            };
            let miss =
                format!("{name}: expected {label}\n  found {}", task.clone().unwrap_or_default());
            let finished = label["state"] == "done" || label["state"] == "cancelled";
            if finished && task.as_ref().is_some_and(|task| task["ready"] == true) {
                self.finished_yet_ready.push(miss.clone());
            }
            if !task.as_ref().is_some_and(right) {
                self.misses.push(miss);
            }
        }
        self.misses.extend(found.iter().map(|task| format!("{name}: not a task: {task}")));
    }
}

#[test]
fn the_corpus_is_read_as_labelled() {
    let Some(corpus) = needs::shared("task-corpus") else { return };
    let mut score = Score::default();
    cases(&corpus).for_each(|case| score.add(&case));
    let Score { labelled, misses, finished_yet_ready } = score;
    writeln!(std::io::stderr(), "corpus: {} misses in {labelled} tasks", misses.len()).unwrap();
    println!("{}", misses.join("\n"));
    assert!(labelled >= 500, "only {labelled} tasks were scored");
    assert_eq!(finished_yet_ready, [""; 0]);
    assert!(misses.len() * 100 <= labelled * 2);
}

/// The store refuses an edit that would change anything else, so success is the whole claim.
#[tokio::test]
async fn tasks_of_every_case_can_be_taken_through_their_states() {
    let Some(corpus) = needs::shared("task-corpus") else { return };
    for case in cases(&corpus) {
        let copy = tempfile::tempdir().unwrap();
        assert!(
            Command::new("cp")
                .arg("-R")
                .arg(case.join("TASKS"))
                .arg(copy.path())
                .status()
                .unwrap()
                .success()
        );
        let store =
            Store::open(&copy.path().join("TASKS"), copy.path().join("displaced")).await.unwrap();
        let set = store.watch().borrow().clone();
        let sound =
            set.iter().filter(|task| set.problem(task).is_none() && set.qualified(task).is_none());
        let most = if std::env::var_os("KAOS_TEST_EVERY_TASK").is_some() { set.len() } else { 3 };
        for task in sound.step_by(set.len().div_ceil(most)) {
            for state in [
                TaskState::Pending,
                TaskState::Running,
                TaskState::Waiting,
                TaskState::Failed,
                TaskState::Done,
            ] {
                let decide = move |_: &_| {
                    let asks = (state == TaskState::Waiting)
                        .then(|| [Edit::Ask("Which?".into()), Edit::Answer("This.".into())]);
                    let time = Some(jiff::Timestamp::UNIX_EPOCH);
                    asks.into_iter()
                        .flatten()
                        .chain([Edit::State { state, started: time, finished: time }])
                        .collect()
                };
                let edited =
                    store.edit(&task.key, decide).await.map(|task| task.map(|task| task.state));
                assert_eq!(edited, Ok(Some(state)), "{}: {}", case.display(), task.key);
            }
        }
    }
}
