//! A snapshot of the world, as the wire types that people are shown. This runs in the fronts'
//! tasks, so a long list never holds up the loop.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use jiff::ZonedDateTime;
use proto::{AgentView, DaemonView, HistoryEntry, Hold, Status, TaskState, TaskView, Time, t};

use super::Services;
use super::explain::{self, because, command};
use crate::runs::{Entry, Phase, Run};
use crate::schedule::{AgentStep, Obstacle, Open, Outset, World};
use crate::tasks::Task;
use crate::{agents, report};

pub struct Viewer<'a> {
    world: &'a World,
    outset: Outset<'a>,
}

impl<'a> Viewer<'a> {
    pub fn new(world: &'a World, now: &'a ZonedDateTime) -> Self {
        Self { world, outset: Outset::new(world, now) }
    }

    pub fn task(&self, task: &Task) -> TaskView {
        let world = self.world;
        let mut view = TaskView {
            id: task.key.id().clone(),
            title: task.title.to_string(),
            state: world.state(task),
            depends_on: task.depends_on.to_vec(),
            file: task.file.to_string(),
            line: task.line,
            reason: None,
            attempts: 0,
            ready: false,
            needs_person: false,
            qualified: world.tasks.qualified(task),
            next: None,
            phase: None,
            agent: task.terms.agent.as_deref().map(String::from),
            model: task.terms.model.as_deref().map(String::from),
            started: None,
            finished: None,
            cost_usd: None,
            commit: None,
        };
        view.needs_person =
            matches!(view.state, TaskState::Waiting | TaskState::Review | TaskState::Failed);
        let open = world.runs.get(&task.key);
        let why = match open.and_then(|open| Some((open, open.published.as_deref()?))) {
            Some((open, run)) => self.with_run(&mut view, task, open, run),
            None => self.without_run(&mut view, task),
        };
        (view.reason, view.next) = why.map_or((None, None), |why| (Some(why.reason), why.next));
        if let Some(trouble) = open.and_then(|open| open.trouble.as_ref()) {
            (view.reason, view.needs_person) =
                (Some(trouble.message.clone()), trouble.needs_person());
        }
        view
    }

    fn with_run(&self, view: &mut TaskView, task: &Task, open: &Open, run: &Run) -> Option<Hold> {
        let world = self.world;
        (view.attempts, view.started, view.cost_usd) =
            (run.attempts(), Some(Time(run.started)), run.cost_usd());
        if let Some(turn) = run.turns.last() {
            view.model = turn.assignment.model.clone();
            view.agent.get_or_insert_with(|| turn.assignment.agent.clone());
        }
        let (attempt, attempts) = (run.attempt, world.settings.attempts.get().max(run.attempt));
        let (phase, why) = match &run.phase {
            Phase::Ready(_) => {
                let obstacle = self.outset.for_run(run).err();
                let is_unready = obstacle == Some(Obstacle::Unready);
                view.ready = run.parked && !is_unready;
                view.needs_person |= is_unready && world.tasks.problem(task).is_some();
                (proto::Phase::Resuming, explain::obstacle(world, task, obstacle))
            }
            Phase::Working { .. } if open.agent == AgentStep::Frozen => (
                proto::Phase::Frozen,
                because(t!("engine-frozen"), command(world, "thaw", &task.key)),
            ),
            Phase::Working { errand, .. } if errand.interactive => (
                proto::Phase::Terminal,
                because(t!("engine-in-terminal"), command(world, "attach", &task.key)),
            ),
            Phase::Working { errand, .. } => {
                let next = command(world, "logs -f", &task.key);
                match errand.is_inspection() {
                    true => (proto::Phase::Inspecting, because(t!("engine-inspecting"), next)),
                    false => (
                        proto::Phase::Agent,
                        because(t!("engine-working", attempt = attempt, attempts = attempts), next),
                    ),
                }
            }
            Phase::Queued { .. } => match (world.hard_halt(), open.standing) {
                (Some(halt), _) => (proto::Phase::Queued, explain::halt(world, halt)),
                (_, Some(phase @ (proto::Phase::Checking | proto::Phase::Landing))) => {
                    (phase, because(t!("engine-checking"), None))
                }
                _ => (proto::Phase::Queued, because(t!("engine-queued"), None)),
            },
            _ => {
                view.needs_person |= matches!(run.phase, Phase::Held { .. });
                return Some(because(
                    run.reason()?,
                    report::next_command(run, &world.reference(&task.key)),
                ));
            }
        };
        view.phase = Some(phase).filter(|_| view.state == TaskState::Running);
        Some(why)
    }

    fn without_run(&self, view: &mut TaskView, task: &Task) -> Option<Hold> {
        let world = self.world;
        let last = world.history.latest(&task.key).filter(|entry| entry.state == view.state);
        let last = last.filter(|entry| {
            entry.state != TaskState::Done || entry.fingerprint == task.fingerprint
        });
        if let Some(entry) = last {
            (view.attempts, view.cost_usd) = (entry.attempts, entry.cost_usd());
            (view.started, view.finished) = (Some(Time(entry.started)), Some(Time(entry.finished)));
            view.agent = view.agent.take().or_else(|| entry.agent.clone());
            view.model = entry.model.clone().or(view.model.take());
        }
        let recorded = last.and_then(|entry| entry.reason.clone());
        let next = |verb| command(world, verb, &task.key);
        Some(match view.state {
            TaskState::Done => {
                let commit = world.landing(task).or(last.and_then(|entry| entry.commit.as_ref()));
                view.commit = commit.map(ToString::to_string);
                let landed = || Some(t!("run-landed", commit = commit?.short()));
                because(recorded.or_else(landed)?, None)
            }
            _ if world.tasks.problem(task).is_some()
                && !matches!(view.state, TaskState::Cancelled | TaskState::Failed) =>
            {
                view.needs_person |= view.state == TaskState::Pending;
                explain::blocker(world, task)?
            }
            TaskState::Pending => {
                let obstacle = self.outset.for_task(task).err();
                view.ready = !matches!(obstacle, Some(Obstacle::Unready | Obstacle::NotSelected));
                explain::obstacle(world, task, obstacle)
            }
            TaskState::Backlog => {
                because(recorded.unwrap_or_else(|| t!("engine-in-backlog")), next("run"))
            }
            TaskState::Waiting => {
                because(t!("engine-marked", state = "waiting"), next("answer").map(|c| c + " TEXT"))
            }
            state => because(
                recorded.unwrap_or_else(|| t!("engine-marked", state = state.as_str())),
                next("retry"),
            ),
        })
    }

    pub fn daemon(&self, services: &Services) -> DaemonView {
        let (world, settings) = (self.world, &self.world.settings);
        let pause = self.outset.halt.map(|halt| explain::halt(world, halt));
        let by_default = agents::assign(settings, None, None, false).agent;
        let used =
            world.runs.values().filter_map(|open| Some(&open.run.turns.last()?.assignment.agent));
        let used: BTreeSet<_> =
            used.chain(world.memory.agents.keys()).chain([&by_default]).collect();
        let agent = |name: &String| {
            let hold = world.memory.agents.get(name).and_then(|memory| memory.hold.as_ref());
            Some(AgentView {
                name: name.clone(),
                billing: world.billing(name, settings.agents.get(name)?.kind),
                pause: hold.map(|hold| explain::agent_hold(name, hold)),
            })
        };
        DaemonView {
            pid: std::process::id(),
            version: env!("CARGO_PKG_VERSION").into(),
            project: services.paths.project.display().to_string(),
            tasks_dir: in_project(services, &settings.tasks_dir),
            target: world.ground.target.to_string(),
            started: Time(services.started),
            containment: services.supervisor.containment(),
            sandbox: services.supervisor.sandboxed(settings),
            max_parallel: settings.max_parallel.get(),
            paused: pause.is_some(),
            pause,
            idle: world.idle,
            agents: used.into_iter().filter_map(agent).collect(),
            today: self.outset.today,
            warnings: world
                .warnings
                .values()
                .cloned()
                .chain(services.supervisor.warnings(settings))
                .collect(),
        }
    }

    /// No `states` means all; `limit` counts per state.
    pub fn status(
        &self,
        services: &Services,
        states: &[TaskState],
        limit: Option<usize>,
    ) -> Status {
        let mut counts: BTreeMap<_, _> =
            TaskState::ALL.into_iter().map(|state| (state, 0)).collect();
        let mut tasks = Vec::new();
        for task in self.world.tasks.iter() {
            let state = self.world.state(task);
            let count = counts.entry(state).or_default();
            *count += 1;
            if (states.is_empty() || states.contains(&state))
                && limit.is_none_or(|limit| *count <= limit)
            {
                tasks.push(self.task(task));
            }
        }
        let problems = self.world.tasks.problems().to_vec();
        Status { daemon: self.daemon(services), counts, tasks, problems }
    }

    /// The tasks in any of these states.
    pub fn tasks_in(&self, states: &[TaskState]) -> impl Iterator<Item = TaskView> {
        let chosen =
            self.world.tasks.iter().filter(|task| states.contains(&self.world.state(task)));
        chosen.map(|task| self.task(task))
    }

    pub fn unfinished(&self) -> impl Iterator<Item = TaskView> {
        use TaskState::*;
        self.tasks_in(&[Pending, Running, Waiting, Review, Failed])
    }

    pub fn next(&self) -> Option<(&'a Task, TaskView)> {
        let world = self.world;
        let unblocked = |task: &&std::sync::Arc<Task>| {
            world.state(task) == TaskState::Pending && world.is_unblocked(task)
        };
        let mut views = world.tasks.iter().filter(unblocked).map(|task| (&**task, self.task(task)));
        views.find(|(_, view)| view.ready)
    }
}

/// Whether a task has failed, waits on a person, or is ready and yet was not started.
pub fn awaits_person(world: &World, now: &ZonedDateTime) -> bool {
    Viewer::new(world, now)
        .unfinished()
        .any(|view| view.needs_person || view.ready || view.phase.is_some())
}

pub fn history_entry(services: &Services, world: &World, entry: &Entry) -> HistoryEntry {
    HistoryEntry {
        id: entry.task.id().clone(),
        title: entry.title.clone(),
        state: entry.state,
        run: entry.run.to_string(),
        attempts: entry.attempts,
        started: Time(entry.started),
        finished: Time(entry.finished),
        cost_usd: entry.cost_usd(),
        commit: entry.commit.as_ref().map(ToString::to_string),
        reason: entry.reason.clone(),
        report: in_project(services, &world.settings.tasks_dir.join(&entry.report)),
    }
}

pub fn in_project(services: &Services, path: &Path) -> String {
    path.strip_prefix(&services.paths.project).unwrap_or(path).display().to_string()
}
