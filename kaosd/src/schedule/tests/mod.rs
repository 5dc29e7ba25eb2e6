mod money;
mod order;

use std::sync::Arc;

use super::*;
use crate::config::Settings;
use crate::runs::examples::{self, commit, now};
use crate::workspace::Branch;

fn decide(world: &World, now: &ZonedDateTime) -> Decision {
    super::decide(world, &mut Agenda::default(), now)
}

/// A sound repository with these tasks, and nothing under way.
fn world(tasks: &[(&str, &str)]) -> World {
    let ground = Ground { tip: Some(commit('0')), ..Ground::unseen(Branch::new("main").unwrap()) };
    World {
        base: Base::Good(commit('0')),
        ..World::new(Settings::default(), examples::tasks(tasks), ground)
    }
}

impl World {
    /// Opens a run that is already written down.
    fn with_run(mut self, id: &str, change: impl FnOnce(&mut Run, &Settings)) -> Self {
        let mut run = Run::example(&self.tasks, id);
        change(&mut run, &self.settings);
        let published = Some(Arc::new(run.clone()));
        self.runs.insert(run.task.clone(), Open { dirty: false, published, ..Open::new(run) });
        self
    }

    fn with_settings(mut self, change: impl FnOnce(&mut Settings)) -> Self {
        change(Arc::make_mut(&mut self.settings));
        self
    }

    fn starts(&self) -> Vec<String> {
        let started = |action| match action {
            Action::Start(key, _) => Some(key.id().to_string()),
            _ => None,
        };
        decide(self, &now()).actions.into_iter().filter_map(started).collect()
    }
}
