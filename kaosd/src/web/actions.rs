//! What buttons do: each is one call on the engine, which decides whether it applies.

use axum::Form;
use axum::extract::{Path, State};
use axum::http::{HeaderMap, StatusCode, Uri, header};
use axum::response::{IntoResponse, Redirect, Response};
use proto::{Error, Phase, TaskState, TaskView, t};
use serde::Deserialize;

use super::failure::{Reply, is_scripted};
use super::guard::header_text;
use super::show::{console_url, task_url};
use crate::engine::Handle;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Action {
    Run,
    Interactive,
    TakeOver,
    Retry,
    Cancel,
    Freeze,
    Thaw,
    Revert,
    Approve,
    Reject,
    Answer,
    Move,
}

#[derive(Deserialize)]
pub struct Fields {
    #[serde(default)]
    text: String,
    to: Option<TaskState>,
}

pub async fn on_task(
    State(handle): State<Handle>,
    Path((task, action)): Path<(String, Action)>,
    headers: HeaderMap,
    Form(fields): Form<Fields>,
) -> Reply {
    let text = typed(&fields.text);
    let view = match action {
        Action::Run => handle.run(Some(&task), false).await,
        Action::Interactive => handle.run(Some(&task), true).await,
        Action::TakeOver => handle.take_over(&task).await,
        Action::Retry => handle.retry(&task).await,
        Action::Cancel => handle.cancel(&task).await,
        Action::Freeze => handle.freeze(&task).await,
        Action::Thaw => handle.thaw(&task).await,
        Action::Revert => handle.revert(&task).await,
        Action::Approve => handle.approve(&task).await,
        Action::Reject => handle.reject(&task, &text).await,
        Action::Answer => handle.answer(&task, &text).await,
        Action::Move => {
            let to = fields.to.ok_or_else(|| Error::invalid(t!("web-move-where")))?;
            handle.move_task(&task, to).await
        }
    }?;
    Ok(match action {
        Action::Interactive | Action::TakeOver => go_to(&headers, &console_url(view.reference())),
        _ => stay(&headers),
    })
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum QueueAction {
    Pause,
    Resume,
}

pub async fn on_queue(
    State(handle): State<Handle>,
    Path(action): Path<QueueAction>,
    headers: HeaderMap,
) -> Reply {
    match action {
        QueueAction::Pause => handle.pause().await?,
        QueueAction::Resume => handle.resume(None).await?,
    };
    Ok(stay(&headers))
}

/// A form sends every line break as CRLF.
pub fn typed(text: &str) -> String {
    text.replace("\r\n", "\n")
}

fn go_to(headers: &HeaderMap, page: &str) -> Response {
    match is_scripted(headers) {
        true => [("hx-redirect", page)].into_response(),
        false => Redirect::to(page).into_response(),
    }
}

/// A live page learns of the change from its stream; a plain one is loaded again.
fn stay(headers: &HeaderMap) -> Response {
    if is_scripted(headers) {
        return StatusCode::NO_CONTENT.into_response();
    }
    let from = header_text(headers, header::REFERER).and_then(|url| url.parse::<Uri>().ok());
    let page = from.as_ref().and_then(Uri::path_and_query).map_or("", |page| page.as_str());
    Redirect::to(&format!("/{}", page.trim_start_matches(['/', '\\']))).into_response()
}

/// A button that is worth showing for a task as it is now.
pub struct Offer {
    pub url: String,
    /// The end of its address, and its icon.
    pub name: &'static str,
    pub label: String,
    /// Whether it is among the small buttons in a card's corner.
    pub is_common: bool,
    /// What to ask first.
    pub question: Option<String>,
}

/// `moves` are the engine's word on what is legal.
pub fn offers(task: &TaskView, moves: &[TaskState]) -> Vec<Offer> {
    use TaskState::*;
    let (state, can) = (task.state, |to| moves.contains(&to));
    let is_new = matches!(state, Backlog | Pending);
    let is_stuck = state == Running && task.needs_person;
    let at_work = matches!(task.phase, Some(Phase::Agent | Phase::Inspecting));
    let can_step_in = at_work || matches!(state, Waiting | Review | Failed);
    let offer = |applies: bool, name, label: fn() -> String, is_common| {
        let question = (name == "revert").then(|| t!("web-revert-question", id = task.id.as_str()));
        let url = || format!("{}/{name}", task_url(task.reference()));
        applies.then(|| Offer { url: url(), name, label: label(), is_common, question })
    };
    let offers = [
        offer(is_new && can(Running), "run", || t!("web-run"), true),
        offer(
            matches!(state, Failed | Cancelled) || is_stuck,
            "retry",
            || t!("web-retry"),
            state != Failed,
        ),
        offer(task.phase == Some(Phase::Frozen), "thaw", || t!("web-thaw"), true),
        offer(is_new && can(Running), "interactive", || t!("web-interactive"), false),
        offer(can_step_in, "take-over", || t!("web-take-over"), false),
        offer(at_work, "freeze", || t!("web-freeze"), false),
        offer(state == Done && task.commit.is_some(), "revert", || t!("web-revert"), false),
        offer(can(Cancelled), "cancel", || t!("web-cancel"), state == Running),
    ];
    offers.into_iter().flatten().collect()
}
