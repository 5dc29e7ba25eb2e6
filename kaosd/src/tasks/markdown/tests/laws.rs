//! What must hold for any text at all.

use jiff::Timestamp;
use proto::TaskState;

use crate::tasks::markdown::rewrite::Rewritten;
use crate::tasks::markdown::{Document, Surroundings, rewrite};
use crate::tasks::{Edit, TaskSet, check};

/// A tasks folder with no other folder in it, and perhaps a Backlog.md configuration.
pub struct Bare(pub &'static str);

impl Surroundings for Bare {
    fn folders(&self, _: &str) -> Vec<String> {
        Vec::new()
    }

    fn backlog_config(&self, _: &str) -> Option<String> {
        Some(self.0.into())
    }
}

pub fn timed(state: TaskState) -> Edit {
    let time = Timestamp::from_second(1_800_000_000).ok();
    Edit::State { state, started: time, finished: time.filter(|_| state == TaskState::Done) }
}

/// An edit may be refused. One that is made reads back, leaves all else as it was, and changes
/// nothing when it is repeated.
pub fn edit_is_harmless(path: &str, text: &str, nth: usize, edit: &Edit) -> Option<Rewritten> {
    let before = Document::new(path, text).tasks();
    let task = before.get(nth % before.len().max(1))?;
    let edits = std::slice::from_ref(edit);
    let new = rewrite(task, &before, text, edits, &Bare("")).ok()?;
    let after = Document::new(&new.path, &new.text).tasks();
    assert_eq!(before.len(), after.len(), "{}", new.text);
    for (old, now) in before.iter().zip(&after) {
        assert!(old.asks_the_same(now), "{}", new.text);
        let state = match edit {
            Edit::State { state, .. } if old.key == task.key => *state,
            _ => old.state,
        };
        assert_eq!(now.state, state, "{}", new.text);
        if old.key == task.key {
            let again = rewrite(now, &after, &new.text, edits, &Bare("")).unwrap();
            assert_eq!((&again.path, &again.text), (&new.path, &new.text));
        }
    }
    Some(new)
}

/// Reading, linking and reporting end, and nothing that is printed can steer a terminal.
pub fn reading_is_safe(path: &str, text: &str) {
    let document = Document::new(path, text);
    let set = TaskSet::of(&[(path, text)]);
    for task in set.iter().take(20) {
        assert!(document.text(&task.key, || None).is_some());
        assert!(
            set.resolve(&task.key.to_string()).is_ok() || task.fault.is_some() || task.is_closed()
        );
        assert!(!set.report_file(task).trim_start_matches("reports/").contains(['/', '\0']));
    }
    let printed = check::Report::new(&set, |_| false).text("TASKS".as_ref());
    assert!(!printed.contains(|c: char| c.is_control() && c != '\n'), "{printed:?}");
}
