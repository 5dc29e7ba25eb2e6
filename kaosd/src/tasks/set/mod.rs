//! All tasks at one instant, with what each waits for and what holds it.

use std::collections::HashMap;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use proto::{Error, ErrorKind, Problem, Result, TaskState, t};

use super::graph::Rows;
use super::ids;
use super::links::{ANYWHERE, Links, MOST_NAMESAKES, same};
use super::task::{Task, TaskKey, plain_name, printable};

/// What stays the same while only states, lines and texts change.
#[derive(Default)]
struct Shape {
    links: Links,
    rows: Rows,
    run_order: Vec<u32>,
    /// There would be a cycle if no task were closed.
    tangled: bool,
    /// Files that lose to one of the same name in another state folder.
    copies: Vec<Arc<Task>>,
    file_problems: Vec<Problem>,
    /// Markdown files in which no task was found.
    skipped: Vec<String>,
}

#[derive(Default, Clone)]
pub struct TaskSet {
    /// By file, then by place in it.
    tasks: Vec<Arc<Task>>,
    shape: Arc<Shape>,
    implied: Vec<Range<u32>>,
    problems: Vec<Problem>,
    /// For each held task, its first problem.
    held: HashMap<u32, usize>,
}

impl fmt::Debug for TaskSet {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("TaskSet")
            .field("tasks", &self.len())
            .field("problems", &self.problems)
            .finish()
    }
}

/// Of two copies of a task, the one that got further is the task.
pub(super) fn progress(state: TaskState) -> usize {
    use TaskState::*;
    [Pending, Backlog, Running, Waiting, Review, Failed, Cancelled, Done]
        .iter()
        .position(|known| *known == state)
        .unwrap_or(0)
}

impl TaskSet {
    pub(super) fn new(
        mut tasks: Vec<Arc<Task>>,
        file_problems: Vec<Problem>,
        skipped: Vec<String>,
    ) -> Self {
        tasks.sort_by(|a, b| a.key.file.cmp(&b.key.file));
        let copies = set_copies_aside(&mut tasks);
        tasks.shrink_to_fit();
        let links = Links::new(&mut tasks);
        let rows = Rows::new(&tasks, &links);
        let tangled = !rows.cycles(&tasks, &links, |_| true).is_empty();
        let mut ranked: Vec<_> = tasks
            .iter()
            .zip(0..)
            .map(|(task, at)| ((task.ties.priority, task.ties.place), task.id().as_str(), at))
            .collect();
        ranked.sort_by(|a, b| a.0.cmp(&b.0).then_with(|| ids::natural(a.1, b.1)));
        let run_order = ranked.iter().map(|(_, _, at)| *at).collect();
        Self::shaped(
            tasks,
            Arc::new(Shape { links, rows, run_order, tangled, copies, file_problems, skipped }),
        )
    }

    /// This set with `changed` in place of the tasks with their keys, if that changes no link.
    pub(super) fn patched(&self, changed: &[Arc<Task>]) -> Option<Self> {
        let mut tasks = self.tasks.clone();
        for new in changed {
            let old = tasks.get_mut(self.position(&new.key)? as usize)?;
            if old.ties != new.ties
                || old.title != new.title
                || self.copies().any(|copy| copy.key == new.key)
            {
                return None;
            }
            let mut new = new.clone();
            if new.depends_on != old.depends_on {
                Arc::make_mut(&mut new).depends_on.clone_from(&old.depends_on);
            }
            *old = new;
        }
        Some(Self::shaped(tasks, self.shape.clone()))
    }

    fn shaped(tasks: Vec<Arc<Task>>, shape: Arc<Shape>) -> Self {
        let implied = shape.rows.implied(&tasks);
        let mut set = Self { tasks, shape, implied, ..Self::default() };
        let mut found: Vec<_> =
            set.shape.file_problems.iter().map(|problem| (problem.clone(), None)).collect();
        found.extend(set.task_problems().into_iter().map(|(at, problem)| (problem, Some(at))));
        found.sort_by(|(a, _), (b, _)| (&a.file, a.line).cmp(&(&b.file, b.line)));
        for (problem, task) in found {
            if set.problems.last() != Some(&problem) {
                set.problems.push(problem);
            }
            if let Some(at) = task {
                set.held.entry(at).or_insert(set.problems.len() - 1);
            }
        }
        set
    }

    fn task_problems(&self) -> Vec<(u32, Problem)> {
        let Shape { links, rows, tangled, copies, .. } = &*self.shape;
        let mut found = Vec::new();
        let open = |at: u32| self.at(at).filter(|task| !task.is_closed());
        for (task, at) in self.tasks.iter().zip(0..) {
            found.extend(task.fault.as_deref().map(|fault| (at, fault.clone())));
            if task.key.nth > 1 {
                let first = self
                    .position(&TaskKey { nth: 1, ..task.key.clone() })
                    .filter(|_| task.key.nth == 2);
                for (at, task) in
                    [first, Some(at)].into_iter().flatten().filter_map(|at| Some((at, open(at)?)))
                {
                    let message = t!("tasks-repeated-id", id = task.id().as_str());
                    found.push((at, task.problem(message, t!("tasks-repeated-id-hint"))));
                }
            }
        }
        for (broken, task) in
            links.broken.iter().filter_map(|broken| Some((broken, open(broken.task)?)))
        {
            let problem = task.problem(broken.message.clone(), broken.hint.clone());
            found.push((
                broken.task,
                Problem { line: task.line.saturating_add_signed(broken.line), ..problem },
            ));
        }
        for copy in copies {
            let Some((at, task)) = self.position(&copy.key).and_then(|at| Some((at, open(at)?)))
            else {
                continue;
            };
            if task.fingerprint != copy.fingerprint {
                let message = t!("tasks-two-files", id = task.id().as_str(), file = &*copy.file);
                found.push((at, task.problem(message, t!("tasks-two-files-hint"))));
            }
        }
        for members in tangled
            .then(|| rows.cycles(&self.tasks, links, |task| !task.is_closed()))
            .unwrap_or_default()
        {
            let tasks = || members.iter().filter_map(|at| Some((*at, self.at(*at)?)));
            let message =
                t!("tasks-cycle", members = listed(tasks().map(|(_, task)| self.name(task)), 20));
            let implied = tasks()
                .any(|(_, task)| task.ties.needs.is_none() && task.ties.layout.shares_file());
            let hint =
                if implied { t!("tasks-implied-cycle-hint") } else { t!("tasks-cycle-hint") };
            for (at, task) in tasks() {
                let line = task.line.saturating_add_signed(
                    task.ties.needs.iter().flatten().next().map_or(0, |need| need.line),
                );
                found.push((at, Problem { line, ..task.problem(message.clone(), hint.clone()) }));
            }
        }
        found
    }

    fn at(&self, at: u32) -> Option<&Arc<Task>> {
        self.tasks.get(at as usize)
    }

    fn position(&self, key: &TaskKey) -> Option<u32> {
        self.shape.links.position(&self.tasks, key)
    }

    /// In run order: by priority, then by place in the file, then by natural order of ID.
    pub fn iter(&self) -> impl Iterator<Item = &Arc<Task>> + Clone {
        self.shape.run_order.iter().filter_map(|at| self.at(*at))
    }

    pub fn len(&self) -> usize {
        self.tasks.len()
    }

    pub fn is_empty(&self) -> bool {
        self.tasks.is_empty()
    }

    pub fn get(&self, key: &TaskKey) -> Option<&Arc<Task>> {
        self.at(self.position(key)?)
    }

    pub(super) fn namesakes(&self, id: &str) -> impl Iterator<Item = &Arc<Task>> {
        self.shape.links.by_id.find(&ids::canonical(id), ANYWHERE).filter_map(|at| self.at(at))
    }

    /// The task that a person means by an ID in any case, or by `file#id`.
    pub fn resolve(&self, name: &str) -> Result<&Arc<Task>> {
        let name = name.trim();
        let mut found: Vec<_> = self.namesakes(name).filter(|task| same(task.id(), name)).collect();
        let key = name.parse::<TaskKey>().ok();
        if let Some(key) = key.as_ref().filter(|_| found.is_empty()) {
            found.extend(
                self.shape.links.in_file(&self.tasks, key).into_iter().filter_map(|at| self.at(at)),
            );
        }
        let shown = printable(name, 120);
        match found.as_slice() {
            [only] => Ok(only),
            [] => {
                let near = self.near(key.as_ref().map_or(name, |key| key.id.as_str()));
                let hint = if near.is_empty() {
                    t!("tasks-not-found-hint")
                } else {
                    t!("tasks-near-hint", names = near)
                };
                Err(Error::new(ErrorKind::NotFound, t!("tasks-not-found", id = shown)).hint(hint))
            }
            _ => {
                let names = listed(found.iter().map(|task| task.key.to_string()), 8);
                Err(Error::new(ErrorKind::Ambiguous, t!("tasks-ambiguous", id = shown))
                    .hint(t!("tasks-ambiguous-hint", names = names)))
            }
        }
    }

    fn near(&self, name: &str) -> String {
        let name = printable(name, 100).to_lowercase();
        let distance =
            |task: &&Arc<Task>| strsim::osa_distance(&task.id().as_str().to_lowercase(), &name);
        let mut near: Vec<_> = self.namesakes(&name).take(3).collect();
        for most in [1, 2].into_iter().filter(|most| most * 2 <= name.len()) {
            if near.is_empty() {
                near.extend(self.iter().filter(|task| distance(task) <= most).take(3));
            }
        }
        listed(near.into_iter().map(|task| self.name(task)), 3)
    }

    /// `file#id`, where the ID alone is not enough.
    pub fn qualified(&self, task: &Task) -> Option<String> {
        let mut others =
            self.namesakes(task.id().as_str()).filter(|other| other.key != task.key).enumerate();
        others
            .any(|(count, other)| count >= MOST_NAMESAKES || same(other.id(), task.id().as_str()))
            .then(|| task.key.to_string())
    }

    /// What commands take to name the task.
    pub fn name(&self, task: &Task) -> String {
        self.qualified(task).unwrap_or_else(|| task.id().to_string())
    }

    /// What the task declares, its subtasks, and enough of the tasks above it to stand for all.
    /// Only a declared dependency is waited for when it is cancelled.
    pub fn waits_for<'s>(&'s self, task: &Task) -> impl Iterator<Item = &'s Arc<Task>> + use<'s> {
        let at = self.position(&task.key).unwrap_or(u32::MAX);
        let (declared, children) = self.shape.links.stated(at);
        let stretch = self.implied.get(at as usize).cloned().unwrap_or_default();
        let above = self
            .shape
            .rows
            .tasks
            .get(stretch.start as usize..stretch.end as usize)
            .unwrap_or_default();
        let not_a_child =
            move |other: &u32| self.shape.links.parents.get(*other as usize) != Some(&Some(at));
        let children = children.filter(|child| declared.binary_search(child).is_err());
        let implied =
            children.chain(above.iter().copied().filter(not_a_child)).filter_map(|at| self.at(at));
        declared
            .iter()
            .filter_map(|at| self.at(*at))
            .chain(implied.filter(|task| task.state != TaskState::Cancelled))
    }

    /// What holds the task.
    pub fn problem(&self, task: &Task) -> Option<&Problem> {
        let at = (!self.held.is_empty()).then(|| self.position(&task.key))??;
        self.problems.get(*self.held.get(&at)?)
    }

    pub fn problems(&self) -> &[Problem] {
        &self.problems
    }

    /// Why a pending task cannot start yet: its problem, or whom it waits for. `None` if it can.
    pub fn blocker(&self, task: &Task, is_done: impl Fn(&Task) -> bool) -> Option<String> {
        if let Some(Problem { file, line, message, .. }) = self.problem(task) {
            return Some(format!("{}:{line}: {message}", printable(file, 300)));
        }
        let names =
            self.waits_for(task).filter(|other| !is_done(other)).map(|other| match other.state {
                TaskState::Pending | TaskState::Running => self.name(other),
                state => t!("tasks-in-state", id = self.name(other), state = state.as_str()),
            });
        Some(listed(names, 5))
            .filter(|names| !names.is_empty())
            .map(|names| t!("tasks-waits-for", names = names))
    }

    /// Relative to the tasks folder.
    pub fn report_file(&self, task: &Task) -> String {
        let id = task.id().as_str();
        let plain = plain_name(id) == id && self.qualified(task).is_none();
        format!("reports/{}-report.md", if plain { id.into() } else { task.key.slug() })
    }

    /// A copy of the task in another state folder, with another text.
    pub fn rival(&self, task: &Task) -> Option<&Arc<Task>> {
        self.copies().find(|copy| copy.key == task.key && copy.fingerprint != task.fingerprint)
    }

    pub(super) fn copies(&self) -> impl Iterator<Item = &Arc<Task>> {
        self.shape.copies.iter()
    }

    pub(super) fn skipped(&self) -> &[String] {
        &self.shape.skipped
    }
}

/// Leaves one task a key, in the order of their places. `tasks` are sorted by file.
fn set_copies_aside(tasks: &mut Vec<Arc<Task>>) -> Vec<Arc<Task>> {
    let mut copies = Vec::new();
    let mut kept = Vec::with_capacity(tasks.len());
    for file in tasks.chunk_by_mut(|a, b| a.key.file == b.key.file) {
        if file.first().map(|task| &task.file) == file.last().map(|task| &task.file) {
            kept.extend_from_slice(file);
            continue;
        }
        let start = kept.len();
        file.sort_by(|a, b| a.key.cmp(&b.key).then(progress(b.state).cmp(&progress(a.state))));
        for twins in file.chunk_by(|a, b| a.key == b.key) {
            // If they differ, the open one is the task, so that it is held and says why.
            let differ = twins
                .windows(2)
                .any(|pair| matches!(pair, [a, b] if a.fingerprint != b.fingerprint));
            let winner = twins.iter().position(|task| differ && !task.is_closed()).unwrap_or(0);
            for (at, task) in twins.iter().enumerate() {
                if at == winner { &mut kept } else { &mut copies }.push(task.clone());
            }
        }
        kept.get_mut(start..).unwrap_or_default().sort_by_key(|task| task.ties.place);
    }
    *tasks = kept;
    copies
}

fn listed(mut names: impl Iterator<Item = String>, most: usize) -> String {
    let mut shown: Vec<_> = names.by_ref().take(most).map(|name| printable(&name, 300)).collect();
    shown.extend(names.next().map(|_| "…".into()));
    shown.join(", ")
}

#[cfg(test)]
mod tests;
