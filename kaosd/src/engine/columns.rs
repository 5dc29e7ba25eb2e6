//! Tasks as a board shows them: a page of each state, with the moves that each task allows.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use jiff::ZonedDateTime;
use proto::{Result, TaskState, TaskView};

use super::views::Viewer;
use super::{Handle, commands};
use crate::schedule::World;
use crate::tasks::{Task, fold};

const MOST_NEIGHBOURS: usize = 30;

pub struct Card {
    pub task: TaskView,
    pub moves: Vec<TaskState>,
    /// The first of the tasks that it waits for, declared or implied.
    pub after: Vec<Neighbour>,
}

pub struct Neighbour {
    /// As commands take it.
    pub task: String,
    pub title: String,
    pub state: TaskState,
}

/// The first of the tasks that one waits for, and of those that wait for it.
pub struct Neighbours {
    pub after: Vec<Neighbour>,
    pub before: Vec<Neighbour>,
}

fn neighbours<'a>(world: &World, tasks: impl Iterator<Item = &'a Arc<Task>>) -> Vec<Neighbour> {
    let neighbour = |task: &Arc<Task>| Neighbour {
        task: world.tasks.name(task),
        title: task.title.clone(),
        state: world.state(task),
    };
    tasks.take(MOST_NEIGHBOURS).map(neighbour).collect()
}

impl Handle {
    /// For each state, how many tasks have `filter` in their ID, title or agent, and the cards
    /// that `pick` chooses among them. Ready tasks come first, and the latest to have ended.
    pub async fn columns(
        &self,
        filter: &str,
        pick: impl Fn(TaskState, usize) -> Range<usize>,
    ) -> BTreeMap<TaskState, (usize, Vec<Card>)> {
        let (world, now, wanted) = (self.world().await, ZonedDateTime::now(), fold(filter.trim()));
        let is_wanted = |task: &&Arc<Task>| {
            let texts =
                [task.id().as_str(), &task.title, task.terms.agent.as_deref().unwrap_or("")];
            wanted.is_empty() || texts.iter().any(|text| fold(text).contains(&wanted))
        };
        let mut columns = BTreeMap::<_, Vec<_>>::new();
        for task in world.tasks.iter().filter(is_wanted) {
            columns.entry(world.state(task)).or_default().push(task);
        }
        let viewer = Viewer::new(&world, &now);
        let card = |task: &&Arc<Task>| Card {
            task: viewer.task(task),
            moves: commands::moves(&world, task),
            after: neighbours(&world, world.tasks.waits_for(task)),
        };
        let column = |(state, mut tasks): (TaskState, Vec<&Arc<Task>>)| {
            match state {
                TaskState::Pending => tasks.sort_by_cached_key(|task| !world.is_unblocked(task)),
                TaskState::Done | TaskState::Failed | TaskState::Cancelled => {
                    let ended = |task: &Task| Some(world.history.latest(&task.key)?.finished);
                    tasks.sort_by_cached_key(|task| Reverse(ended(task)));
                }
                _ => {}
            }
            let picked = tasks.get(pick(state, tasks.len())).unwrap_or_default();
            (state, (tasks.len(), picked.iter().map(card).collect()))
        };
        columns.into_iter().map(column).collect()
    }

    pub async fn neighbours(&self, task: &str) -> Result<Neighbours> {
        let (world, task) = self.find(task).await?;
        let waits = |other: &&Arc<Task>| world.tasks.waits_for(other).any(|it| it.key == task.key);
        Ok(Neighbours {
            after: neighbours(&world, world.tasks.waits_for(&task)),
            before: neighbours(&world, world.tasks.iter().filter(waits)),
        })
    }
}
