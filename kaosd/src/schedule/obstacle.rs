//! What stands between a task and its next agent.

use jiff::{Timestamp, ZonedDateTime};
use proto::Spending;

use super::{Base, World, spending};
use crate::agents::{self, Assignment};
use crate::runs::{AgentMemory, CENT, Pause, Phase, Purpose, Run};
use crate::tasks::Task;

/// Leave to start an agent.
#[derive(Debug, Clone, PartialEq)]
pub struct Clearance {
    pub assignment: Assignment,
    /// The most that the turn may spend.
    pub cap_usd: f64,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Obstacle<'a> {
    /// A fault in its file, or a task that it waits for.
    Unready,
    /// The `only` setting leaves it out.
    NotSelected,
    Halt(Halt<'a>),
    Agent(String, &'a AgentMemory),
    /// `until` is `None` while running agents hold the rest in reserve.
    DayBudget {
        until: Option<Timestamp>,
    },
    BaseUnknown,
    BaseChecking,
    NoSeat,
    /// Its last step failed, and the wait before the next try is not over.
    Trouble,
}

/// Why nothing at all starts.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Halt<'a> {
    Stopping,
    Fault(&'a str),
    NoTarget,
    Disk,
    Pause(&'a Pause),
    Consent,
    Base(&'a str),
    Hours { until: Option<Timestamp> },
}

impl Obstacle<'_> {
    /// Whether it outlasts the work that is under way.
    pub fn lasts(&self) -> bool {
        !matches!(self, Self::BaseUnknown | Self::BaseChecking | Self::NoSeat | Self::Trouble)
    }
}

impl World {
    /// What keeps even a task that a person names from starting.
    pub fn hard_halt(&self) -> Option<Halt<'_>> {
        let ground = &self.ground;
        (self.stopping.then_some(Halt::Stopping))
            .or(ground.fault.as_deref().map(Halt::Fault))
            .or(ground.tip.is_none().then_some(Halt::NoTarget))
            .or(ground.disk_is_low.then_some(Halt::Disk))
    }

    pub fn halt(&self, now: &ZonedDateTime) -> Option<Halt<'_>> {
        let base = match &self.base {
            Base::Bad { reason, .. } => Some(Halt::Base(reason)),
            _ => None,
        };
        let time_is_up = self.memory.until.is_some_and(|until| until <= now.timestamp());
        let hours = self.settings.hours.filter(|_| self.memory.until.is_none());
        let hours = hours.filter(|hours| !hours.contains(now.time()));
        (self.hard_halt())
            .or(self.memory.pause.as_ref().map(Halt::Pause))
            .or(time_is_up.then_some(Halt::Pause(&Pause::TimeIsUp)))
            .or((self.unconsented > 0).then_some(Halt::Consent))
            .or(self.started_paused.then_some(Halt::Pause(&Pause::Asked)))
            .or(base)
            .or(hours.map(|hours| Halt::Hours { until: next_time(now, hours.from) }))
    }
}

/// When the clock next shows `time`.
fn next_time(now: &ZonedDateTime, time: jiff::civil::Time) -> Option<Timestamp> {
    let day = if now.time() < time { now.date() } else { now.date().tomorrow().ok()? };
    now.time_zone().to_timestamp(day.to_datetime(time)).ok()
}

/// The seats and the money that are free at one instant, shared out task by task.
pub struct Outset<'a> {
    world: &'a World,
    pub now: &'a ZonedDateTime,
    pub halt: Option<Halt<'a>>,
    seats: usize,
    pub today: Spending,
}

/// What a task or a run asks for.
struct Request<'a> {
    agent: Option<&'a str>,
    model: Option<&'a str>,
    last_attempt: bool,
    funds: f64,
    named: bool,
    interactive: bool,
}

impl<'a> Outset<'a> {
    pub fn new(world: &'a World, now: &'a ZonedDateTime) -> Self {
        let morning = now.start_of_day().map_or(now.timestamp(), |start| start.timestamp());
        let taken = world.runs.values().filter(|open| open.holds_seat()).count();
        Self {
            world,
            now,
            halt: world.halt(now),
            seats: world.settings.max_parallel.get().saturating_sub(taken),
            today: spending(world, morning),
        }
    }

    pub fn has_seat(&self) -> bool {
        self.seats > 0
    }

    pub fn take_seat(&mut self) {
        self.seats = self.seats.saturating_sub(1);
    }

    pub fn is_day_spent(&self) -> bool {
        self.today.budget_usd - self.today.usd < self.least_cap()
    }

    fn least_cap(&self) -> f64 {
        CENT.min(self.today.budget_usd)
    }

    pub fn reserve(&mut self, clearance: &Clearance) {
        self.take_seat();
        if self.world.costs_money(&clearance.assignment) {
            self.today.reserved_usd += clearance.cap_usd;
        }
    }

    /// For a pending task with no run.
    pub fn for_task(&self, task: &Task) -> Result<Clearance, Obstacle<'a>> {
        let settings = &self.world.settings;
        if !self.world.is_unblocked(task) {
            return Err(Obstacle::Unready);
        }
        if !task.selected_by(&settings.only) {
            return Err(Obstacle::NotSelected);
        }
        self.clear(&Request {
            agent: task.terms.agent.as_deref(),
            model: task.terms.model.as_deref(),
            last_attempt: settings.attempts.get() == 1,
            funds: settings.budget.task_usd.0,
            named: false,
            interactive: false,
        })
    }

    /// For a run that needs an agent.
    pub fn for_run(&self, run: &Run) -> Result<Clearance, Obstacle<'a>> {
        let world = self.world;
        let task = world.tasks.get(&run.task).filter(|_| run.has_new_text());
        if task.is_some_and(|task| !world.is_unblocked(task)) {
            return Err(Obstacle::Unready);
        }
        let trouble = world.runs.get(&run.task).and_then(|open| open.trouble.as_ref());
        if trouble.is_some_and(|trouble| trouble.retry_at > self.now.timestamp()) {
            return Err(Obstacle::Trouble);
        }
        let errand = match &run.phase {
            Phase::Ready(errand) => Some(errand),
            _ => None,
        };
        let inspection = errand.is_some_and(|errand| errand.is_inspection());
        let role = match run.purpose {
            _ if inspection => Some("checker"),
            Purpose::Plan => Some("planner"),
            Purpose::Work | Purpose::Revert => None,
        };
        self.clear(&Request {
            agent: role.or(run.terms.agent.as_deref()),
            model: run.terms.model.as_deref().filter(|_| !inspection),
            last_attempt: run.is_last_attempt(&world.settings) && !inspection,
            funds: run.funds(&world.settings).unwrap_or(0.0),
            named: run.named,
            interactive: errand.is_some_and(|errand| errand.interactive),
        })
    }

    fn clear(&self, request: &Request) -> Result<Clearance, Obstacle<'a>> {
        let world = self.world;
        if let Some(halt) = if request.named { world.hard_halt() } else { self.halt } {
            return Err(Obstacle::Halt(halt));
        }
        let assignment =
            agents::assign(&world.settings, request.agent, request.model, request.last_attempt);
        if let Some(memory) = world.memory.agents.get(&assignment.agent)
            && memory.hold.is_some()
        {
            return Err(Obstacle::Agent(assignment.agent, memory));
        }
        let cap_usd = self.cap(&assignment, request.funds)?;
        match world.base {
            // A person at the keyboard does not wait for a seat.
            _ if !self.has_seat() && !request.interactive => Err(Obstacle::NoSeat),
            Base::Unknown if !request.named => Err(Obstacle::BaseUnknown),
            Base::Checking if !request.named => Err(Obstacle::BaseChecking),
            _ => Ok(Clearance { assignment, cap_usd }),
        }
    }

    fn cap(&self, assignment: &Assignment, funds: f64) -> Result<f64, Obstacle<'a>> {
        if !self.world.costs_money(assignment) {
            return Ok(funds);
        }
        let free = self.today.budget_usd - self.today.usd - self.today.reserved_usd;
        if free >= self.least_cap() {
            return Ok(funds.min(free));
        }
        let midnight = next_time(self.now, jiff::civil::Time::midnight());
        Err(Obstacle::DayBudget { until: midnight.filter(|_| self.is_day_spent()) })
    }
}

impl World {
    /// Whether its file is sound and all that it waits for is done.
    pub fn is_unblocked(&self, task: &Task) -> bool {
        self.tasks.problem(task).is_none()
            && self.tasks.waits_for(task).all(|other| self.is_done(other))
    }
}
