//! The order that a plan implies, and cycles.
//!
//! A task with no dependency field waits for all above it. To keep that linear, the tasks of a file
//! stand in a row, each parent after its subtasks, and a task waits for one stretch of the row: from
//! the last open task that itself waits for all above, up to its own group of `[P]` neighbours.

use std::cmp::Reverse;
use std::ops::Range;
use std::sync::Arc;

use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;

use super::links::Links;
use super::task::Task;

#[derive(Default)]
pub struct Rows {
    /// The rows of all plans and checklists, end to end.
    pub tasks: Vec<u32>,
    /// For each place in `tasks`: where its file's row starts, and where its group does.
    starts: Vec<(u32, u32)>,
}

impl Rows {
    pub fn new(tasks: &[Arc<Task>], links: &Links) -> Self {
        let mut rows = Self::default();
        let mut offset = 0;
        for file in tasks.chunk_by(|a, b| a.key.file == b.key.file) {
            if file.len() > 1 {
                rows.add(file, offset, links);
            }
            offset += file.len() as u32;
        }
        rows
    }

    fn add(&mut self, file: &[Arc<Task>], offset: u32, links: &Links) {
        let mut row: Vec<(u32, Reverse<u32>)> =
            (0..file.len() as u32).map(|at| (at, Reverse(at))).collect();
        for at in (0..file.len()).rev() {
            let parent = links.parents.get(offset as usize + at).copied().flatten();
            let parent =
                parent.and_then(|parent| parent.checked_sub(offset)).map(|parent| parent as usize);
            let last = row.get(at).map_or(0, |(last, _)| *last);
            if let Some((own, _)) = parent.and_then(|parent| row.get_mut(parent)) {
                *own = last.max(*own);
            }
        }
        row.sort_unstable();
        let start = self.tasks.len() as u32;
        let (mut group, mut previous) = (start, None);
        for (_, Reverse(at)) in row {
            let parallel = file.get(at as usize).and_then(|task| task.ties.parallel);
            if parallel.is_none() || parallel != previous {
                group = self.tasks.len() as u32;
            }
            previous = parallel;
            self.tasks.push(offset + at);
            self.starts.push((start, group));
        }
    }

    /// For each task, the stretch of [`Self::tasks`] that it waits for without saying so.
    pub fn implied(&self, tasks: &[Arc<Task>]) -> Vec<Range<u32>> {
        let mut implied = vec![0..0; if self.tasks.is_empty() { 0 } else { tasks.len() }];
        // The first task that a newcomer must wait for, now and once the current group is over.
        let (mut from, mut next) = (None, None);
        let mut covered = false;
        for ((at, &(start, group)), place) in self.tasks.iter().zip(&self.starts).zip(0..) {
            if place == group {
                from = if place == start {
                    None
                } else if covered {
                    next
                } else {
                    from.or(next)
                };
                (next, covered) = (None, false);
            }
            let (Some(task), Some(stretch)) =
                (tasks.get(*at as usize), implied.get_mut(*at as usize))
            else {
                continue;
            };
            if !task.is_closed() {
                next.get_or_insert(place);
                covered |= task.ties.needs.is_none();
            }
            if task.ties.needs.is_none() && group > start {
                *stretch = from.filter(|_| !task.is_closed()).unwrap_or(group - 1)..group;
            }
        }
        implied
    }

    /// The members of each cycle among the tasks that `counts`.
    pub fn cycles(
        &self,
        tasks: &[Arc<Task>],
        links: &Links,
        counts: impl Fn(&Task) -> bool,
    ) -> Vec<Vec<u32>> {
        let count = tasks.len() as u32;
        let open = |at: u32| tasks.get(at as usize).is_some_and(|task| counts(task));
        let mut edges = Vec::new();
        for at in (0..count).filter(|at| open(*at)) {
            let (declared, children) = links.stated(at);
            edges.extend(declared.iter().copied().chain(children).map(|target| (at, target)));
        }
        let mut cycles: Vec<_> =
            edges.iter().filter(|(from, to)| from == to).map(|(at, _)| vec![*at]).collect();
        // Node `count + place` stands for a row up to and with that place.
        for ((&at, &(start, group)), place) in self.tasks.iter().zip(&self.starts).zip(0..) {
            edges.push((count + place, at));
            edges.extend((place > start).then(|| (count + place, count + place - 1)));
            let implies =
                open(at) && tasks.get(at as usize).is_some_and(|task| task.ties.needs.is_none());
            edges.extend((implies && group > start).then(|| (at, count + group - 1)));
        }
        for component in kosaraju_scc(&DiGraph::<(), ()>::from_edges(edges))
            .into_iter()
            .filter(|nodes| nodes.len() > 1)
        {
            let mut members: Vec<_> =
                component.iter().map(|node| node.index() as u32).filter(|at| *at < count).collect();
            members.sort_unstable();
            cycles.push(members);
        }
        cycles
    }
}
