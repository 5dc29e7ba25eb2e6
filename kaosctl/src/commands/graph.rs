use std::collections::{HashMap, VecDeque};

use proto::api::ApiClient;
use proto::{GraphNode, t};

use crate::context::Context;
use crate::exit::Outcome;
use crate::ui::{Page, Row, style};

/// A deeper branch starts again at the margin, so that a long chain stays readable.
const DEEPEST: usize = 8;

/// Show which tasks wait for which
///
/// In the tree a task stands once, under the last task that it waits for, and names the others.
#[derive(clap::Args)]
pub struct Args {
    /// Print a Mermaid flowchart
    #[arg(long)]
    mermaid: bool,
}

pub async fn run(args: Args, context: &Context) -> Outcome {
    let nodes = context.connect().await?.graph().await?;
    context.show(
        &nodes,
        |page, nodes| if args.mermaid { mermaid(page, nodes) } else { tree(page, nodes) },
    )
}

/// For each node, the places of those that it waits for.
fn edges(nodes: &[GraphNode]) -> Vec<Vec<usize>> {
    let places: HashMap<_, _> = nodes.iter().map(|node| &node.task).zip(0..).collect();
    let known =
        |node: &GraphNode| node.after.iter().filter_map(|name| places.get(name)).copied().collect();
    nodes.iter().map(known).collect()
}

fn tree(page: &mut Page, nodes: &[GraphNode]) {
    let parents: Vec<_> = edges(nodes).into_iter().map(|after| after.into_iter().max()).collect();
    let mut children = vec![Vec::new(); nodes.len()];
    for (child, parent) in parents.iter().enumerate() {
        parent.iter().for_each(|parent| children[*parent].push(child));
    }
    let mut is_placed = vec![false; nodes.len()];
    // What no root leads to is part of a cycle, or waits for one.
    let roots = (0..nodes.len()).filter(|place| parents[*place].is_none()).chain(0..nodes.len());
    for root in roots {
        let mut margin = VecDeque::from([root]);
        while let Some(top) = margin.pop_front() {
            let mut stack = vec![(top, 0, String::new(), String::new())];
            while let Some((place, depth, branch, trunk)) = stack.pop() {
                if std::mem::replace(&mut is_placed[place], true) {
                    continue;
                }
                let above = parents[place].filter(|_| depth > 0).map(|parent| &nodes[parent].task);
                branch_row(page, &nodes[place], &branch, above);
                if depth == DEEPEST {
                    margin.extend(&children[place]);
                    continue;
                }
                for (from_last, child) in children[place].iter().rev().enumerate() {
                    let (fork, bar) =
                        if from_last == 0 { ("└─ ", "   ") } else { ("├─ ", "│  ") };
                    stack.push((
                        *child,
                        depth + 1,
                        format!("{trunk}{fork}"),
                        format!("{trunk}{bar}"),
                    ));
                }
            }
        }
    }
}

fn branch_row(page: &mut Page, node: &GraphNode, branch: &str, above: Option<&String>) {
    let others = node.after.iter().filter(|name| Some(*name) != above);
    let others = others.map(String::as_str).collect::<Vec<_>>().join(", ");
    let tail = match above {
        _ if others.is_empty() => others,
        Some(_) => t!("cli-also-after", tasks = others),
        None => t!("cli-after", tasks = others),
    };
    let lead = format!("{branch}{} ", node.state.emoji());
    page.row(&Row { lead: &lead, name: &node.task, middle: &node.title, tail: &tail });
}

fn mermaid(page: &mut Page, nodes: &[GraphNode]) {
    page.verbatim(0, style::PLAIN, "flowchart TD");
    for (place, node) in nodes.iter().enumerate() {
        let label = label(&format!("{} {}: {}", node.state.emoji(), node.task, node.title));
        page.verbatim(4, style::PLAIN, &format!("n{place}[\"{label}\"]"));
    }
    for (place, after) in edges(nodes).iter().enumerate() {
        for earlier in after {
            page.verbatim(4, style::PLAIN, &format!("n{earlier} --> n{place}"));
        }
    }
}

/// Text in which Mermaid finds no syntax and no HTML.
fn label(text: &str) -> String {
    let escape = |c: char| match c {
        '"' | '#' | '&' | '<' | '>' | '`' | '%' | '\\' | '$' | ';' => format!("#{};", u32::from(c)),
        _ => c.to_string(),
    };
    text.chars().map(escape).collect()
}
