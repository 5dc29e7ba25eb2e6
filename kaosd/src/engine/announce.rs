//! Telling the journal, subscribers and the `notify` command what has happened, once each.

use std::collections::BTreeMap;

use jiff::{Timestamp, ZonedDateTime};
use proto::{Event, EventKind, Hold, TaskState, Time, t};

use super::{Engine, explain};
use crate::report;
use crate::runs::{Pause, Phase, Run};
use crate::schedule::{Halt, Outset};

#[derive(Default)]
pub struct Told {
    /// The reason of each hold that has been told: the queue's, the budget's and agents'.
    holds: BTreeMap<Held, String>,
    /// Something has run since the queue was last said to have finished.
    has_worked: bool,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Held {
    Queue,
    Budget,
    Agent(String),
}

fn event(kind: EventKind, message: String) -> Event {
    let time = Time(Timestamp::now());
    Event {
        seq: 0,
        time,
        kind,
        id: None,
        task: None,
        title: None,
        message,
        needs_person: false,
        next: None,
    }
}

impl Engine {
    fn emit(&self, event: Event) {
        let next = event.next.as_ref().map(|next| format!(" ({next})")).unwrap_or_default();
        let task = event.id.as_ref().map(proto::TaskId::as_str);
        match event.kind {
            EventKind::Tasks => tracing::debug!("{}", event.message),
            EventKind::Failed | EventKind::Paused => {
                tracing::warn!(task, "{}{next}", event.message)
            }
            _ => tracing::info!(task, "{}{next}", event.message),
        }
        self.services.events.add(event);
    }

    pub(super) fn tell(&self, kind: EventKind, message: String) {
        self.emit(event(kind, message));
    }

    pub(super) fn tell_about(
        &self,
        run: &Run,
        kind: EventKind,
        message: String,
        next: Option<String>,
    ) {
        let qualified =
            self.world.tasks.get(&run.task).and_then(|task| self.world.tasks.qualified(task));
        self.emit(Event {
            id: Some(run.task.id().clone()),
            task: Some(qualified.unwrap_or_else(|| run.task.id().to_string())),
            title: Some(run.terms.title.clone()),
            needs_person: matches!(
                kind,
                EventKind::Question | EventKind::Review | EventKind::Failed | EventKind::Paused
            ),
            next,
            ..event(kind, message)
        });
    }

    /// For a run that has just been written down.
    pub(super) fn tell_progress(&mut self, before: Option<&Run>, run: &Run) {
        let place = |run: &Run| {
            (std::mem::discriminant(&run.phase), run.turns.last().map(|turn| turn.number))
        };
        if before.map(place) == Some(place(run)) {
            return;
        }
        self.told.has_worked = true;
        let reason = run.reason().unwrap_or_default();
        let (kind, message) = match (&run.phase, run.turns.last()) {
            (Phase::Working { .. }, Some(turn)) => {
                let (agent, title) = (turn.assignment.agent.as_str(), run.terms.title.as_str());
                (
                    EventKind::Started,
                    t!("engine-started", agent = agent, attempt = turn.attempt, title = title),
                )
            }
            (Phase::Queued { .. }, _) => (EventKind::Queued, t!("engine-handed-in")),
            (Phase::Ready(_), Some(turn)) => match (before.map(|run| &run.phase), &turn.remark) {
                (Some(Phase::Working { .. } | Phase::Queued { .. }), Some(remark)) => {
                    (EventKind::Retrying, remark.clone())
                }
                _ => return,
            },
            (Phase::Ready(_) | Phase::Working { .. }, None) => return,
            (Phase::Held { .. }, _) if run.setbacks.outside > 1 => (EventKind::Retrying, reason),
            (Phase::Held { .. }, _) => (EventKind::Paused, reason),
            (Phase::Waiting { .. }, _) => (EventKind::Question, reason),
            (Phase::Review { .. }, _) => (EventKind::Review, reason),
            (Phase::Closed { finish, .. }, _) => match finish {
                crate::runs::Finish::Landed { .. } | crate::runs::Finish::Planned { .. } => {
                    (EventKind::Done, reason)
                }
                crate::runs::Finish::Withdrawn { .. } => (EventKind::Cancelled, reason),
                _ => (EventKind::Failed, reason),
            },
        };
        self.tell_about(
            run,
            kind,
            message,
            report::next_command(run, &self.world.reference(&run.task))
                .filter(|_| self.world.tasks.get(&run.task).is_some()),
        );
    }

    pub(super) fn warn(&mut self, topic: &'static str, warning: Option<String>) {
        match warning {
            Some(warning) if self.world.warnings.get(topic) != Some(&warning) => {
                tracing::warn!("{warning}");
                self.world.warnings.insert(topic, warning);
            }
            Some(_) => {}
            None => _ = self.world.warnings.remove(topic),
        }
    }

    /// Tells the holds that have begun or ended, and that the queue has run dry.
    pub(super) fn announce(&mut self, now: &ZonedDateTime) {
        if self.world.stopping {
            return;
        }
        let holds = self.holds(now);
        let told = std::mem::take(&mut self.told.holds);
        for gone in told.keys().filter(|held| !holds.contains_key(held)) {
            let message = match gone {
                Held::Agent(agent) => t!("engine-agent-resumed", agent = agent.as_str()),
                Held::Queue | Held::Budget => t!("engine-resumed"),
            };
            self.tell(EventKind::Resumed, message);
        }
        for (held, (hold, needs_person)) in holds {
            if told.get(&held) != Some(&hold.reason) {
                self.emit(Event {
                    needs_person,
                    next: hold.next,
                    ..event(EventKind::Paused, hold.reason.clone())
                });
            }
            self.told.holds.insert(held, hold.reason);
        }
        if self.world.idle && std::mem::take(&mut self.told.has_worked) {
            let viewer = super::views::Viewer::new(&self.world, now);
            let needy = viewer.unfinished().filter(|view| view.needs_person).count();
            let done = self
                .world
                .tasks
                .iter()
                .filter(|task| self.world.state(task) == TaskState::Done)
                .count();
            let message =
                t!("engine-finished", done = done, total = self.world.tasks.len(), needy = needy);
            let next = Some("kaosctl digest".into()).filter(|_| !self.options.once);
            self.emit(Event { needs_person: true, next, ..event(EventKind::Finished, message) });
        }
    }

    /// Each with whether a person should hear of it.
    fn holds(&self, now: &ZonedDateTime) -> BTreeMap<Held, (Hold, bool)> {
        let world = &self.world;
        let outset = Outset::new(world, now);
        let queue = outset.halt.map(|halt| {
            let expected = matches!(halt, Halt::Pause(Pause::Asked) | Halt::Hours { .. });
            (Held::Queue, (explain::halt(world, halt), !expected))
        });
        let budget =
            outset.is_day_spent().then(|| (Held::Budget, (explain::day_budget(world), true)));
        let agents = world.memory.agents.iter().filter_map(|(name, memory)| {
            let hold = memory.hold.as_ref()?;
            Some((Held::Agent(name.clone()), (explain::agent_hold(name, hold), memory.is_news())))
        });
        queue.into_iter().chain(budget).chain(agents).collect()
    }
}
