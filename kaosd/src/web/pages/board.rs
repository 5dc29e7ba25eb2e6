//! A column for each state.

use std::collections::BTreeMap;

use proto::{Phase, TaskView, text};

use super::prelude::*;
use crate::engine::Card;
use crate::web::actions::{Offer, offers};
use crate::web::live;
use crate::web::show::{Pager, Paging};

const CARDS_A_PAGE: usize = 25;
/// A card names this many of the tasks that it waits for.
const NAMED_DEPENDENCIES: usize = 3;

#[derive(Template)]
#[template(path = "board.html")]
struct Page<'a> {
    frame: Frame,
    filter: &'a str,
    columns: Vec<Column>,
}

struct Column {
    state: TaskState,
    total: usize,
    cards: Vec<Card>,
    pager: Option<Pager>,
}

/// `filter`, and a page number under the name of each state.
struct View(BTreeMap<String, String>);

impl View {
    fn paging(&self, state: TaskState, total: usize) -> Paging {
        let wanted = self.0.get(state.as_str()).and_then(|number| number.parse().ok());
        Paging::new(wanted.unwrap_or(1), CARDS_A_PAGE, total)
    }

    fn url(&self, state: TaskState, number: usize) -> String {
        let is_kept = |(name, _): &(&String, &String)| *name != "live" && *name != state.as_str();
        let pair = |(name, value): (&String, &String)| {
            format!("{}={}&", show::encode(name), show::encode(value))
        };
        let kept: String = self.0.iter().filter(is_kept).map(pair).collect();
        format!("/?{kept}{}={number}", state.as_str())
    }
}

pub async fn page(
    State(handle): State<Handle>,
    Query(view): Query<BTreeMap<String, String>>,
) -> Reply {
    let view = View(view);
    let filter = view.0.get("filter").map_or("", String::as_str);
    let mut found = handle.columns(filter, |state, total| view.paging(state, total).range()).await;
    let column = |state| {
        let (total, cards) = found.remove(&state).unwrap_or_default();
        let pager = view.paging(state, total).pager(|number| view.url(state, number));
        Column { state, total, cards, pager }
    };
    let columns = show::STATES.map(column).into();
    let frame = Frame::new(&handle, Section::Board, &t!("web-board")).await?;
    html(&Page { frame, filter, columns })
}

impl Page<'_> {
    fn is_new_project(&self) -> bool {
        self.frame.status.counts.values().all(|count| *count == 0)
    }
}

impl Column {
    /// What an empty column says. One that says nothing is folded.
    fn invitation(&self) -> Option<String> {
        match self.state {
            TaskState::Backlog => Some(t!("web-empty-backlog")),
            TaskState::Pending => Some(t!("web-empty-pending")),
            TaskState::Running => Some(t!("web-empty-running")),
            TaskState::Done => Some(t!("web-empty-done")),
            _ => None,
        }
    }

    fn is_folded(&self) -> bool {
        self.total == 0 && self.invitation().is_none()
    }
}

fn buttons(card: &Card) -> Vec<Offer> {
    offers(&card.task, &card.moves).into_iter().filter(|offer| offer.is_common).collect()
}

fn moves(card: &Card) -> String {
    card.moves.iter().map(|state| state.as_str()).collect::<Vec<_>>().join(" ")
}

fn worker(task: &TaskView) -> Option<String> {
    let names = [&task.agent, &task.model].into_iter().flatten().cloned();
    names.reduce(|agent, model| format!("{agent} · {model}"))
}

/// The reason, unless the column or the phase says the same.
fn reason(task: &TaskView) -> Option<&str> {
    let is_plain =
        matches!(task.state, TaskState::Backlog | TaskState::Done | TaskState::Cancelled)
            || task.phase.is_some_and(|phase| !matches!(phase, Phase::Resuming | Phase::Queued));
    task.reason.as_deref().filter(|_| task.needs_person || !is_plain)
}
