//! Resolving the names that one task uses.

use std::ops::Range;
use std::sync::Arc;

use proto::{TaskId, t};

use super::{ANYWHERE, Broken, Links, MOST_NAMESAKES, same, too_many};
use crate::tasks::task::{Layout, Target, Task, TaskKey, printable};
use crate::tasks::{ids, limit, place, words};

pub struct Linked {
    pub found: Vec<u32>,
    /// The dependencies as their targets spell them.
    pub spelt: Vec<TaskId>,
    pub broken: Option<Broken>,
}

/// The dependencies and the parent of `task`, whose position is `at`.
pub fn link(
    links: &Links,
    tasks: &[Arc<Task>],
    task: &Task,
    at: u32,
    budget: &mut usize,
) -> (Linked, Option<u32>) {
    let mut linker = Linker {
        links,
        tasks,
        task,
        at,
        found: Vec::new(),
        spelt: Vec::new(),
        broken: None,
        budget,
    };
    linker.link();
    let parent = linker.parent();
    let Linker { found, spelt, broken, .. } = linker;
    (Linked { found, spelt, broken }, parent)
}

enum Miss {
    Missing,
    Ambiguous(Vec<u32>),
}

struct Linker<'a> {
    links: &'a Links,
    tasks: &'a [Arc<Task>],
    task: &'a Task,
    at: u32,
    found: Vec<u32>,
    spelt: Vec<TaskId>,
    broken: Option<Broken>,
    budget: &'a mut usize,
}

impl Linker<'_> {
    fn get(&self, at: u32) -> Option<&Task> {
        self.tasks.get(at as usize).map(Arc::as_ref)
    }

    /// The tasks whose file starts with `prefix`, or with `whole`, is it.
    fn under(&self, prefix: &str, whole: bool) -> Range<u32> {
        let inside = |file: &str| if whole { file == prefix } else { file.starts_with(prefix) };
        let from = self.tasks.partition_point(|task| *task.key.file < *prefix);
        let to =
            self.tasks.partition_point(|task| *task.key.file < *prefix || inside(&task.key.file));
        from as u32..to as u32
    }

    /// Looks in the task's own file, then in its folder, then, if `far`, everywhere.
    fn find(&self, name: &str, far: bool) -> Result<u32, Miss> {
        if let Ok(key) = name.parse::<TaskKey>() {
            return self.one_of(self.links.in_file(self.tasks, &key), name);
        }
        let canonical = ids::canonical(name);
        let shared = self.task.ties.layout.shares_file();
        let everywhere = self.links.by_id.find(&canonical, ANYWHERE);
        let scopes: &[u8] = if everywhere.len() == 1 && far {
            &[2]
        } else if far {
            &[0, 1, 2]
        } else if shared {
            &[0]
        } else {
            &[1]
        };
        for scope in scopes {
            let within = match scope {
                0 => self.under(&self.task.key.file, true),
                1 => self.under(place::split(&self.task.key.file).0, false),
                _ => ANYWHERE,
            };
            // In a plan, `Task 2` is not another file's `T02`.
            let meant = |other: &Task| {
                !shared
                    || other.key.file == self.task.key.file
                    || ids::prefix(other.id().as_str()).eq_ignore_ascii_case(ids::prefix(name))
            };
            let found = self.links.by_id.find(&canonical, within).take(MOST_NAMESAKES + 1);
            match self.one_of(found.filter(|at| self.get(*at).is_some_and(meant)).collect(), name) {
                Err(Miss::Missing) => {}
                other => return other,
            }
        }
        let renamed = self.links.by_number.find(&canonical, ANYWHERE).take(MOST_NAMESAKES + 1);
        self.one_of(renamed.filter(|_| self.task.ties.layout == Layout::Backlog).collect(), name)
    }

    fn one_of(&self, mut found: Vec<u32>, name: &str) -> Result<u32, Miss> {
        // Backlog.md gives an archived task's ID to a new one.
        let preferences: [&dyn Fn(&Task) -> bool; 2] =
            [&|task| same(task.id(), name), &|task| !task.ties.archived];
        for preferred in preferences {
            let preferred = |at: &u32| self.get(*at).is_some_and(preferred);
            if (2..=MOST_NAMESAKES).contains(&found.len()) && found.iter().any(preferred) {
                found.retain(preferred);
            }
        }
        match found.as_slice() {
            [] => Err(Miss::Missing),
            [only] => Ok(*only),
            _ => Err(Miss::Ambiguous(found)),
        }
    }

    fn parent(&self) -> Option<u32> {
        match &self.task.ties.parent {
            Some(id) if self.task.ties.layout.shares_file() => {
                // Of two items with one ID, the nearer is the parent.
                let earlier = self.under(&self.task.key.file, true).start..self.at;
                self.links
                    .by_id
                    .find(&ids::canonical(id.as_str()), earlier)
                    .next_back()
                    .or(self.find(id.as_str(), true).ok())
            }
            Some(id) => self.find(id.as_str(), true).ok(),
            None => self.find(self.task.id().as_str().rsplit_once('.')?.0, false).ok(),
        }
    }

    fn link(&mut self) {
        for need in self.task.ties.needs.iter().flatten() {
            let linked = match &need.target {
                Target::Id(id) => self.add_named(id),
                Target::Range(from, to) => self.add_range(from, to),
                Target::AllAbove if self.task.ties.layout.shares_file() => {
                    self.add_all(self.under(&self.task.key.file, true).start..self.at)
                }
                Target::AllAbove => self.add_earlier_files(),
                Target::Words(text) => self.add_words(text),
            };
            if let Err((message, hint)) = linked {
                self.broken.get_or_insert(Broken { task: self.at, line: need.line, message, hint });
            }
        }
        if self.spelt.len() > 1 {
            let mut seen = std::collections::HashSet::new();
            self.spelt.retain(|id| seen.insert(id.clone()));
            self.found.sort_unstable();
            self.found.dedup();
        }
    }

    fn spend(&mut self, count: usize) -> Result<(), (String, String)> {
        let left = self.budget.checked_sub(count).ok_or_else(too_many);
        *self.budget = left?;
        Ok(())
    }

    fn add(&mut self, at: u32) {
        self.found.push(at);
        self.spelt.extend(self.get(at).map(|task| task.id().clone()));
    }

    fn add_all(&mut self, positions: Range<u32>) -> Result<(), (String, String)> {
        self.spend(positions.len())?;
        positions.for_each(|at| self.add(at));
        Ok(())
    }

    fn add_earlier_files(&mut self) -> Result<(), (String, String)> {
        let folder = self.under(place::split(&self.task.key.file).0, false);
        self.spend(folder.len())?;
        let (own, tasks) = (self.task.id().as_str(), self.tasks);
        let earlier = |at: &u32| {
            tasks
                .get(*at as usize)
                .is_some_and(|task| ids::natural(task.id().as_str(), own).is_lt())
        };
        folder.filter(earlier).for_each(|at| self.add(at));
        Ok(())
    }

    fn add_named(&mut self, id: &TaskId) -> Result<(), (String, String)> {
        let miss = match self.find(id.as_str(), true) {
            Ok(at) => {
                self.add(at);
                return Ok(());
            }
            Err(miss) => miss,
        };
        // `T01-05` has the shape of an ID, and may be a range.
        match id.as_str().rsplit_once('-').filter(|(from, _)| self.find(from, true).is_ok()) {
            Some((from, to)) => self.add_range(&TaskId::new(from), &TaskId::new(to)),
            None => self.miss(id, miss),
        }
    }

    fn miss(&mut self, id: &TaskId, miss: Miss) -> Result<(), (String, String)> {
        self.spelt.push(id.clone());
        let (own, name) = (self.task.id().as_str(), printable(id.as_str(), 120));
        Err(match miss {
            Miss::Ambiguous(found) => {
                let keys = found
                    .iter()
                    .take(4)
                    .filter_map(|at| self.get(*at))
                    .map(|task| printable(&task.key.to_string(), 200));
                let keys = keys.collect::<Vec<_>>().join(", ");
                (
                    t!("tasks-ambiguous-dependency", id = own, target = name),
                    t!("tasks-ambiguous-hint", names = keys),
                )
            }
            Miss::Missing => {
                (t!("tasks-missing-dependency", id = own, target = name), t!("tasks-missing-hint"))
            }
        })
    }

    /// A range may have gaps if both its ends exist.
    fn add_range(&mut self, from: &TaskId, to: &TaskId) -> Result<(), (String, String)> {
        let unclear = || {
            (t!("tasks-bad-range", from = from.as_str(), to = to.as_str()), t!("tasks-range-hint"))
        };
        let ((stem, first), (other_stem, last)) = ids::last_number(from.as_str())
            .zip(ids::last_number(to.as_str()))
            .ok_or_else(unclear)?;
        if !other_stem.is_empty() && ids::canonical(stem) != ids::canonical(other_stem) {
            let ends = self.find(from.as_str(), false).ok().zip(self.find(to.as_str(), false).ok());
            let (first, last) = ends
                .filter(|(first, last)| first <= last && self.task.ties.layout.shares_file())
                .ok_or_else(unclear)?;
            return self.add_all(first..last + 1);
        }
        let width = first.len();
        let numbers = first.parse::<u64>().ok().zip(last.parse::<u64>().ok());
        let (first, last) = numbers
            .filter(|(first, last)| first <= last && last - first < limit::RANGE)
            .ok_or_else(unclear)?;
        self.spend((last - first + 1) as usize)?;
        let name = |number: u64| format!("{stem}{number:0width$}");
        let bounded = [first, last].iter().all(|end| self.find(&name(*end), true).is_ok());
        let mut result = Ok(());
        for name in (first..=last).map(name) {
            match self.find(&name, true) {
                Ok(at) => self.add(at),
                Err(Miss::Missing) if bounded => {}
                Err(_) if result.is_err() => self.spelt.push(TaskId::new(&name)),
                Err(miss) => result = self.miss(&TaskId::new(&name), miss),
            }
        }
        result
    }

    fn add_words(&mut self, text: &str) -> Result<(), (String, String)> {
        let name = &ids::from_name(if place::is_markdown(text) { place::stem(text) } else { text });
        let named = self
            .find(name, true)
            .ok()
            .filter(|at| self.get(*at).is_some_and(|task| same(task.id(), name)));
        if let Some(at) = named {
            self.add(at);
            return Ok(());
        }
        let previous = self.found.last().and_then(|at| self.get(*at));
        let folded = words::fold(text);
        let in_title = |task: &Task| {
            format!(" {} ", words::fold(&task.title)).contains(&format!(" {folded} "))
        };
        if !folded.is_empty() && previous.is_some_and(in_title) {
            return Ok(());
        }
        Err((t!("tasks-unclear-dependency", text = text), t!("tasks-unclear-hint")))
    }
}
