//! Which task each dependency and parent names. None of it depends on states, so it is worked out
//! again only when a task comes, goes or changes its ties.

mod linker;

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::ops::Range;
use std::sync::Arc;

use proto::{TaskId, t};

use self::linker::Linked;
use super::place::Place;
use super::task::{Layout, Task, TaskKey};
use super::{ids, limit};

/// Positions in a list of tasks, by the hash of a name.
#[derive(Default)]
pub struct Names(Vec<(u64, u32)>);

fn hash(name: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(name)
}

impl Names {
    pub fn new<N: Hash>(names: impl Iterator<Item = (N, u32)>) -> Self {
        let mut entries: Vec<_> = names.map(|(name, at)| (hash(name), at)).collect();
        entries.sort_unstable();
        entries.shrink_to_fit();
        Self(entries)
    }

    pub fn find<N: Hash + ?Sized>(
        &self,
        name: &N,
        within: Range<u32>,
    ) -> impl ExactSizeIterator<Item = u32> + DoubleEndedIterator + Clone + use<'_, N> {
        let name = hash(name);
        let [from, to] = [within.start, within.end]
            .map(|at| self.0.partition_point(|entry| *entry < (name, at)));
        self.0.get(from..to).unwrap_or_default().iter().map(|(_, at)| *at)
    }
}

pub const ANYWHERE: Range<u32> = 0..u32::MAX;
/// With more tasks of one name than this, the name is ambiguous without a closer look.
pub const MOST_NAMESAKES: usize = 64;

const MOST_GENERATIONS: usize = 8;

/// A dependency that holds its task.
pub struct Broken {
    pub task: u32,
    /// Counted from the task's own line.
    pub line: i32,
    pub message: String,
    pub hint: String,
}

#[derive(Default)]
pub struct Links {
    pub by_key: Names,
    pub by_id: Names,
    /// Backlog.md's tasks by number alone: its dependencies outlive a change of prefix.
    by_number: Names,
    /// For each task, its part of `targets`.
    declared: Vec<Range<u32>>,
    targets: Vec<u32>,
    /// Parent and child, sorted.
    family: Vec<(u32, u32)>,
    pub parents: Vec<Option<u32>>,
    pub broken: Vec<Broken>,
}

impl Links {
    /// `tasks` are in the order of their files, with no key twice. Their `depends_on` is respelt.
    pub fn new(tasks: &mut [Arc<Task>]) -> Self {
        let numbered = || tasks.iter().zip(0..);
        let renamed = numbered().filter(|(task, _)| {
            task.ties.layout == Layout::Backlog
                && !ids::prefix(task.id().as_str()).eq_ignore_ascii_case("draft")
        });
        let number = |id: &str| ids::canonical(id.trim_start_matches(char::is_alphabetic));
        let mut links = Self {
            by_key: Names::new(numbered().map(|(task, at)| (&task.key, at))),
            by_id: Names::new(
                numbered().map(|(task, at)| (ids::canonical(task.id().as_str()), at)),
            ),
            by_number: Names::new(renamed.map(|(task, at)| (number(task.id().as_str()), at))),
            ..Self::default()
        };
        let mut budget = limit::DEPENDENCIES;
        let mut respelt = Vec::new();
        for (task, at) in numbered() {
            let (Linked { found, spelt, broken }, parent) =
                linker::link(&links, tasks, task, at, &mut budget);
            let start = links.targets.len() as u32;
            // A subtask that declares a dependency on its parent comes after it.
            let parent = parent.filter(|parent| *parent != at && !found.contains(parent));
            links.targets.extend(found);
            links.declared.push(start..links.targets.len() as u32);
            links.family.extend(parent.map(|parent| (parent, at)));
            links.parents.push(parent);
            links.broken.extend(broken);
            respelt.extend((*spelt != *task.depends_on).then_some((at, spelt)));
        }
        links.family.sort_unstable();
        links.inherit(budget);
        for (at, spelt) in respelt {
            if let Some(task) = tasks.get_mut(at as usize) {
                Arc::make_mut(task).depends_on = spelt.into();
            }
        }
        links
    }

    /// Makes each subtask wait for what its parents declare.
    fn inherit(&mut self, mut budget: usize) {
        let heirs: Vec<_> = self
            .family
            .iter()
            .map(|&(_, child)| (child, self.inherited(child, &mut budget)))
            .collect();
        for (task, inherited) in heirs {
            let Some(mut all) = inherited else {
                let (message, hint) = too_many();
                self.broken.push(Broken { task, line: 0, message, hint });
                continue;
            };
            all.extend(self.stated(task).0);
            all.sort_unstable();
            all.dedup();
            if let Some(range) = self.declared.get_mut(task as usize) {
                *range = self.targets.len() as u32..(self.targets.len() + all.len()) as u32;
                self.targets.extend(all);
            }
        }
    }

    /// Left out is what lies inside the parent, or itself names something there: the author has
    /// then given the order. `None` once the budget is spent.
    fn inherited(&self, child: u32, budget: &mut usize) -> Option<Vec<u32>> {
        let mut inherited = Vec::new();
        for parent in self.lineage(child).filter(|parent| *parent != child) {
            let inside = |at: &u32| self.lineage(*at).any(|above| above == parent);
            for &target in self.stated(parent).0 {
                let further = self.stated(target).0;
                *budget = budget.checked_sub(further.len() + 1)?;
                inherited
                    .extend((!inside(&target) && !further.iter().any(inside)).then_some(target));
            }
        }
        Some(inherited)
    }

    /// A task, its parent, and so on. Parents may form a loop.
    fn lineage(&self, at: u32) -> impl Iterator<Item = u32> {
        std::iter::successors(Some(at), |at| *self.parents.get(*at as usize)?)
            .take(MOST_GENERATIONS)
    }

    /// What a task declares or inherits, and its subtasks.
    pub fn stated(&self, at: u32) -> (&[u32], impl Iterator<Item = u32>) {
        let range = self.declared.get(at as usize).cloned().unwrap_or_default();
        let children = self.family.get(self.family.partition_point(|(parent, _)| *parent < at)..);
        let children =
            children.unwrap_or_default().iter().take_while(move |(parent, _)| *parent == at);
        (
            self.targets.get(range.start as usize..range.end as usize).unwrap_or_default(),
            children.map(|(_, child)| *child),
        )
    }

    pub fn position(&self, tasks: &[Arc<Task>], key: &TaskKey) -> Option<u32> {
        self.by_key
            .find(key, ANYWHERE)
            .find(|at| tasks.get(*at as usize).is_some_and(|task| task.key == *key))
    }

    /// The tasks that `file#id` names. The file may be given with its state folder, or by its end.
    pub fn in_file(&self, tasks: &[Arc<Task>], name: &TaskKey) -> Vec<u32> {
        if let Some(at) = self.position(tasks, name) {
            return vec![at];
        }
        let bare = [false, true]
            .map(|backlog| Place::of(name.file.trim_start_matches("./")).key_file(backlog));
        let candidates = self.by_id.find(&ids::canonical(name.id.as_str()), ANYWHERE);
        let fitting = |fits: &dyn Fn(&str) -> bool| -> Vec<u32> {
            let fits = |task: &Arc<Task>| {
                task.key.nth == name.nth
                    && same(task.id(), name.id.as_str())
                    && fits(&task.key.file)
            };
            candidates
                .clone()
                .take(100 * MOST_NAMESAKES)
                .filter(|at| tasks.get(*at as usize).is_some_and(fits))
                .collect()
        };
        let ends = |long: &str, short: &str| {
            long.strip_suffix(short).is_some_and(|rest| rest.ends_with('/'))
        };
        let exact = fitting(&|file| bare.iter().any(|bare| bare == file));
        if exact.is_empty() {
            fitting(&|file| bare.iter().any(|bare| ends(file, bare) || ends(bare, file)))
        } else {
            exact
        }
    }
}

fn too_many() -> (String, String) {
    (t!("tasks-too-many-dependencies", limit = limit::DEPENDENCIES), t!("tasks-range-hint"))
}

pub fn same(id: &TaskId, text: &str) -> bool {
    let small = |text| str::chars(text).flat_map(char::to_lowercase);
    small(id.as_str()).eq(small(text))
}
