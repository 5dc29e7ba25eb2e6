//! A tab for each running task, over one terminal.

use axum::response::IntoResponse;
use proto::{TaskDetail, TaskView};

use super::prelude::*;
use crate::web::actions::{Offer, offers};
use crate::web::guard::terminal_policy;

const MOST_TABS: usize = 64;

#[derive(Deserialize)]
pub struct Choice {
    pub turn: Option<u32>,
}

#[derive(Template)]
#[template(path = "console.html")]
struct Page {
    frame: Frame,
    tabs: Vec<TaskView>,
    shown: Option<TaskDetail>,
    turn: Option<u32>,
    /// What could be started, where nothing is shown.
    next: Option<TaskView>,
}

/// Shows the first running task, if there is one.
pub async fn first(State(handle): State<Handle>) -> Reply {
    render(&handle, None, None).await
}

pub async fn page(
    State(handle): State<Handle>,
    Path(task): Path<String>,
    Query(choice): Query<Choice>,
) -> Reply {
    render(&handle, Some(&task), choice.turn).await
}

async fn render(handle: &Handle, task: Option<&str>, turn: Option<u32>) -> Reply {
    let mut tabs = handle.status(&[TaskState::Running], Some(MOST_TABS)).await?.tasks;
    let (shown, next) = match task.or_else(|| tabs.first().map(TaskView::reference)) {
        Some(task) => (Some(handle.task(task).await?), None),
        None => (None, handle.next().await?),
    };
    let ended = shown.as_ref().filter(|shown| shown.task.state != TaskState::Running);
    tabs.extend(ended.map(|ended| ended.task.clone()));
    let frame = Frame::new(handle, Section::Console, &t!("web-console")).await?;
    Ok((terminal_policy(), html(&Page { frame, tabs, shown, turn, next })?).into_response())
}

impl Page {
    fn is_shown(&self, task: &TaskView) -> bool {
        self.shown.as_ref().is_some_and(|shown| shown.task.reference() == task.reference())
    }

    fn offers(&self) -> Vec<Offer> {
        self.shown.iter().flat_map(|shown| offers(&shown.task, &shown.moves)).collect()
    }

    /// The socket's address. It changes with each new turn, and the browser then connects anew.
    fn socket(&self) -> Option<String> {
        let shown = self.shown.as_ref()?;
        let (url, latest) = (show::console_url(shown.task.reference()), shown.turns.last()?);
        Some(match self.turn {
            Some(turn) => format!("{url}/socket?turn={turn}"),
            None => format!("{url}/socket?latest={}", latest.started.0.as_millisecond()),
        })
    }
}
