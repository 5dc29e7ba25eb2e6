//! Applying edits to a file's text, and proving that they did no harm.

use std::borrow::Borrow;

use proto::{Error, Problem, Result, t};

use super::{Document, Surroundings};
use crate::tasks::{Edit, Task};

/// A file after an edit.
pub struct Rewritten {
    pub path: String,
    pub text: String,
    pub tasks: Vec<Task>,
    pub problems: Vec<Problem>,
}

/// Applies `edits` to `before`, one of `all` the tasks in `text`. Refuses unless the result reads
/// back with that task in its new state, and no other difference in what any task asks for.
pub fn rewrite(
    before: &Task,
    all: &[impl Borrow<Task>],
    text: &str,
    edits: &[Edit],
    surroundings: &dyn Surroundings,
) -> Result<Rewritten> {
    let refused = || {
        let id = before.id().as_str();
        Error::refused(t!("tasks-cannot-edit", id = id, file = &*before.file))
            .hint(t!("tasks-cannot-edit-hint"))
    };
    let (mut path, mut text, mut state) = (before.file.to_string(), text.to_owned(), before.state);
    for edit in edits {
        let document = Document::new(&path, &text);
        let section = document.section(&before.key).ok_or_else(refused)?;
        (path, text) = match edit {
            Edit::State { state: new, started, finished } => {
                state = *new;
                document.restate(section, state, [*started, *finished], surroundings)
            }
            Edit::Ask(question) => (path.clone(), document.ask(section, question)),
            Edit::Answer(answer) => (path.clone(), document.answer(section, answer)),
            Edit::CarryBack { given, returned } => {
                (path.clone(), document.carry_back(section, given, returned))
            }
        };
        if matches!(edit, Edit::CarryBack { .. }) {
            // Where only its boxes give a task's state, the agent's ticks must not make it done.
            let document = Document::new(&path, &text);
            let section = document.section(&before.key).ok_or_else(refused)?;
            if document.state(section).0 != state {
                (path, text) = document.restate(section, state, [None; 2], surroundings);
            }
        }
    }
    let document = Document::new(&path, &text);
    let (tasks, problems) = (document.tasks(), document.problems());
    let unharmed = |(old, new): (&Task, &Task)| {
        old.asks_the_same(new) && new.state == if old.key == before.key { state } else { old.state }
    };
    if all.len() != tasks.len() || !all.iter().map(Borrow::borrow).zip(&tasks).all(unharmed) {
        return Err(refused());
    }
    Ok(Rewritten { path, text, tasks, problems })
}
