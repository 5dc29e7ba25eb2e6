//! Which tasks wait for which, as a picture.

use std::collections::{HashMap, HashSet};

use proto::GraphNode;

use super::prelude::*;
use crate::web::layout::{self, Arrow, Edges, Picture};
use crate::web::show::{Pager, Paging};

const NODES_A_PAGE: usize = 150;
/// Of one task's dependencies, a page draws this many.
const MOST_ARROWS: usize = 30;
/// A wider picture would be too small to read if it were shrunk to fit.
const WIDEST_SHRUNK: i32 = 1800;

#[derive(Deserialize)]
pub struct Choice {
    /// Only this task, with what it waits for and what waits for it.
    task: Option<String>,
    /// Also the groups in which everything is over.
    #[serde(default)]
    all: bool,
    page: Option<usize>,
}

#[derive(Template)]
#[template(path = "graph.html")]
struct Page<'a> {
    frame: Frame,
    choice: &'a Choice,
    nodes: Vec<&'a GraphNode>,
    picture: Picture,
    pager: Option<Pager>,
}

pub async fn page(State(handle): State<Handle>, Query(mut choice): Query<Choice>) -> Reply {
    if let Some(task) = &mut choice.task {
        *task = handle.task(task).await?.task.reference().into();
    }
    let all = handle.graph().await?;
    let chosen = choose(&all, &edges(&all.iter().collect::<Vec<_>>(), usize::MAX), &choice);
    let paging = Paging::new(choice.page.unwrap_or(1), NODES_A_PAGE, chosen.len());
    let nodes: Vec<_> = chosen[paging.range()].iter().map(|place| &all[*place]).collect();
    let focus = choice.task.as_deref().map(|task| format!("&task={}", show::encode(task)));
    let url =
        |page| format!("/graph?page={page}&all={}{}", choice.all, focus.as_deref().unwrap_or(""));
    html(&Page {
        frame: Frame::new(&handle, Section::Graph, &t!("web-graph")).await?,
        picture: layout::draw(&edges(&nodes, MOST_ARROWS)),
        pager: paging.pager(url),
        choice: &choice,
        nodes,
    })
}

/// Those among `nodes`, up to `most` for each.
fn edges(nodes: &[&GraphNode], most: usize) -> Vec<Vec<usize>> {
    let places: HashMap<_, _> = nodes.iter().map(|node| &node.task).zip(0..).collect();
    let known = |node: &&GraphNode| {
        node.after.iter().filter_map(|name| places.get(name)).copied().take(most).collect()
    };
    nodes.iter().map(known).collect()
}

/// The places of the nodes to draw: group by group, and in each from left to right.
fn choose(nodes: &[GraphNode], after: &Edges, choice: &Choice) -> Vec<usize> {
    let is_over = |it: &usize| matches!(nodes[*it].state, TaskState::Done | TaskState::Cancelled);
    let mut groups = match nodes.iter().position(|it| Some(&it.task) == choice.task.as_ref()) {
        Some(focus) => vec![kin(after, focus)],
        None => (layout::groups(after).into_iter())
            .filter(|group| group.len() > 1 && (choice.all || !group.iter().all(is_over)))
            .collect(),
    };
    let depths = layout::depths(after);
    groups.iter_mut().for_each(|group| group.sort_by_key(|node| (depths[*node], *node)));
    groups.concat()
}

/// A node, with all that it waits for and all that wait for it.
fn kin(after: &Edges, focus: usize) -> Vec<usize> {
    let mut before = vec![Vec::new(); after.len()];
    for (node, earlier) in after.iter().enumerate() {
        earlier.iter().for_each(|earlier| before[*earlier].push(node));
    }
    let reach = |edges: &Edges| {
        let (mut found, mut stack) = (HashSet::from([focus]), vec![focus]);
        while let Some(node) = stack.pop() {
            stack.extend(edges[node].iter().filter(|next| found.insert(**next)));
        }
        found
    };
    reach(after).union(&reach(&before)).copied().collect()
}

impl Page<'_> {
    fn is_unmet(&self, arrow: &Arrow) -> bool {
        self.nodes[arrow.from].state != TaskState::Done
    }
}
