//! The few tasks that a decision has to look at. Finding them means going through all tasks, so
//! it is done again only when something has changed that could change them.

use std::sync::Arc;

use proto::TaskState;

use super::World;
use crate::runs::History;
use crate::tasks::{Task, TaskKey, TaskSet};
use crate::workspace::Landings;

#[derive(Default)]
pub struct Agenda {
    /// In run order, with the state that each really has if its file has an old word. The others
    /// are pending, and wait for nothing.
    items: Vec<(Arc<Task>, Option<TaskState>)>,
    tasks: Arc<TaskSet>,
    history: Arc<History>,
    landings: Arc<Landings>,
    overruled: Vec<TaskKey>,
}

impl Agenda {
    pub(super) fn items(&mut self, world: &World) -> &[(Arc<Task>, Option<TaskState>)] {
        let overruled = overruled(world);
        let is_current = Arc::ptr_eq(&self.tasks, &world.tasks)
            && Arc::ptr_eq(&self.history, &world.history)
            && self.landings.is_copy_of(&world.ground.landings)
            && self.overruled == overruled;
        if !is_current {
            let item = |task: &Arc<Task>| {
                let true_state = world.true_state(task);
                let may_start = || task.state == TaskState::Pending && world.is_unblocked(task);
                (true_state.is_some() || may_start()).then(|| (task.clone(), true_state))
            };
            *self = Self {
                items: world.tasks.iter().filter_map(item).collect(),
                tasks: world.tasks.clone(),
                history: world.history.clone(),
                landings: world.ground.landings.clone(),
                overruled,
            };
        }
        &self.items
    }
}

/// The tasks that are done, or not done, only because of an open run.
fn overruled(world: &World) -> Vec<TaskKey> {
    let is_overruled = |task: &Arc<Task>| {
        world.is_done(task) != (world.true_state(task).unwrap_or(task.state) == TaskState::Done)
    };
    world
        .runs
        .keys()
        .filter(|key| world.tasks.get(key).is_some_and(is_overruled))
        .cloned()
        .collect()
}
