//! Why things stand still, in words, each with the command that moves them on.

use proto::text::local_time;
use proto::{Error, Hold, TaskState, Time, t};

use crate::runs::{AgentHold, Pause};
use crate::schedule::{Halt, Obstacle, World};
use crate::tasks::{Task, TaskKey};

const RESUME: &str = "kaosctl resume";

pub fn because(reason: String, next: Option<String>) -> Hold {
    Hold { reason, next, until: None }
}

pub fn command(world: &World, verb: &str, task: &TaskKey) -> Option<String> {
    Some(format!("kaosctl {verb} {}", world.reference(task)))
}

/// For an error with no better advice than to look at the task.
pub fn see_task(world: &World, task: &TaskKey, error: Error) -> Error {
    Error { hint: command(world, "show", task), ..error }
}

pub fn halt(world: &World, halt: Halt) -> Hold {
    let resumable = |reason| because(reason, Some(RESUME.into()));
    let target = world.ground.target.as_str();
    match halt {
        Halt::Stopping => because(t!("engine-stopping"), None),
        Halt::Fault(cause) => {
            because(t!("engine-git-fault", cause = cause), Some("kaosctl doctor".into()))
        }
        Halt::NoTarget => because(t!("engine-no-target", target = target), None),
        Halt::Disk => {
            let floor = bytesize::ByteSize(world.settings.limits.free_disk.0).to_string();
            because(t!("engine-disk-low", floor = floor), None)
        }
        Halt::Pause(Pause::Asked) => resumable(t!("engine-paused")),
        Halt::Pause(Pause::TimeIsUp) => resumable(t!("engine-time-is-up")),
        Halt::Pause(Pause::Outside { reason }) => {
            resumable(t!("engine-outside", reason = reason.as_str()))
        }
        Halt::Consent => resumable(t!(
            "engine-consent",
            count = world.unconsented,
            target = target,
            task_usd = world.settings.budget.task_usd.0,
            day_usd = world.settings.budget.day_usd.0
        )),
        Halt::Base(reason) => resumable(t!("engine-base-fails", target = target, reason = reason)),
        Halt::Hours { until } => Hold {
            reason: t!("engine-off-hours"),
            next: Some(format!("{RESUME} --until TIME")),
            until: until.map(Time),
        },
    }
}

pub fn agent_hold(agent: &str, hold: &AgentHold) -> Hold {
    let reason = match hold.until() {
        Some(until) => t!(
            "engine-agent-until",
            agent = agent,
            reason = hold.reason(),
            time = local_time(until)
        ),
        None => t!("engine-agent-paused", agent = agent, reason = hold.reason()),
    };
    Hold { reason, next: Some(RESUME.into()), until: hold.until().map(Time) }
}

/// What in the task files keeps a task from starting.
pub fn blocker(world: &World, task: &Task) -> Option<Hold> {
    let reason = world.tasks.blocker(task, |other| world.is_done(other))?;
    let next = match world.tasks.waits_for(task).find(|other| !world.is_done(other)) {
        Some(other) if world.tasks.problem(task).is_none() => match world.state(other) {
            TaskState::Failed | TaskState::Cancelled => command(world, "retry", &other.key),
            TaskState::Backlog => command(world, "run", &other.key),
            _ => command(world, "show", &other.key),
        },
        _ => Some("kaosd check".into()),
    };
    Some(because(reason, next))
}

/// For a task that needs an agent. `None` stands for no obstacle at all.
pub fn obstacle(world: &World, task: &Task, obstacle: Option<Obstacle>) -> Hold {
    match obstacle {
        Some(Obstacle::Unready) => {
            blocker(world, task).unwrap_or_else(|| because(t!("engine-ready"), None))
        }
        Some(Obstacle::NotSelected) => {
            because(t!("engine-not-selected"), command(world, "run", &task.key))
        }
        Some(Obstacle::Halt(why)) => halt(world, why),
        Some(Obstacle::Agent(agent, memory)) => match &memory.hold {
            Some(hold) => agent_hold(&agent, hold),
            None => because(t!("engine-ready"), None),
        },
        Some(Obstacle::DayBudget { until: None }) => because(t!("engine-budget-reserved"), None),
        Some(Obstacle::DayBudget { until }) => Hold { until: until.map(Time), ..day_budget(world) },
        Some(Obstacle::BaseUnknown | Obstacle::BaseChecking) => {
            because(t!("engine-base-checking"), None)
        }
        Some(Obstacle::NoSeat | Obstacle::Trouble) | None => because(t!("engine-ready"), None),
    }
}

pub fn day_budget(world: &World) -> Hold {
    because(t!("engine-budget-spent", day_usd = world.settings.budget.day_usd.0), None)
}
