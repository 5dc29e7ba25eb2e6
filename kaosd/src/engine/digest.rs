//! The morning's one screen.

use std::collections::HashSet;

use jiff::{SignedDuration, Timestamp, ZonedDateTime};
use proto::{Digest, Hold, Result, TaskState, Time};

use super::views::{Viewer, history_entry};
use super::{Handle, explain};
use crate::schedule::{Outset, spending};

const DEFAULT_PERIOD: SignedDuration = SignedDuration::from_hours(24);

impl Handle {
    /// The queue's pause, a day's budget that is spent, and the pauses of agents.
    pub fn holds(&self) -> Vec<Hold> {
        let (world, now) = (self.snapshot(), ZonedDateTime::now());
        let daemon = Viewer::new(&world, &now).daemon(self.services());
        let budget = Outset::new(&world, &now).is_day_spent().then(|| explain::day_budget(&world));
        let agents = daemon.agents.into_iter().filter_map(|agent| agent.pause);
        daemon.pause.into_iter().chain(budget).chain(agents).collect()
    }

    pub async fn digest(&self, since: Option<Timestamp>) -> Result<Digest> {
        let (world, now) = (self.world().await, ZonedDateTime::now());
        let since =
            since.unwrap_or(now.timestamp().checked_sub(DEFAULT_PERIOD).unwrap_or(Timestamp::MIN));
        let world = self.with_history(world, 0, since).await?;
        let viewer = Viewer::new(&world, &now);
        let (needs_person, rest): (Vec<_>, Vec<_>) =
            viewer.unfinished().partition(|view| view.needs_person);
        let (running, waiting) =
            rest.into_iter().partition(|view| view.state == TaskState::Running);
        let landed = world.history.since(since).filter(|entry| entry.commit.is_some());
        let mut landed: Vec<_> =
            landed.map(|entry| history_entry(self.services(), &world, entry)).collect();
        landed.reverse();
        let open = world.runs.values().flat_map(|open| open.run.proposals());
        let closed = world.history.since(since).flat_map(|entry| entry.proposed.clone());
        let titles: HashSet<_> = open.chain(closed).collect();
        let backlog = viewer.tasks_in(&[TaskState::Backlog]);
        Ok(Digest {
            since: Time(since),
            landed,
            needs_person,
            running,
            waiting,
            proposed: backlog.filter(|view| titles.contains(&view.title)).collect(),
            holds: self.holds(),
            agent_seconds: world.charges(since).fold(0.0, |sum, charge| sum + charge.seconds),
            spending: spending(&world, since),
        })
    }
}
