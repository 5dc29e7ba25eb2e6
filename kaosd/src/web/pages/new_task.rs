//! The form that writes a task.

use axum::Form;
use axum::http::HeaderMap;
use axum::response::{Html, IntoResponse, Redirect};
use proto::{Error, NewTask, Result, TaskView};

use super::prelude::*;
use crate::web::actions::typed;
use crate::web::failure::{Failure, Toast, is_scripted};
use crate::web::markdown;

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Draft {
    pub title: String,
    pub body: String,
    pub depends_on: String,
    pub agent: String,
    pub model: String,
    pub priority: String,
    pub accept: String,
    then: Then,
}

/// Which button was pressed.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Then {
    #[default]
    Backlog,
    Queue,
    Plan,
}

#[derive(Template)]
#[template(path = "new_task.html")]
struct Page {
    frame: Frame,
    draft: Draft,
    error: Option<Error>,
}

pub async fn page(State(handle): State<Handle>) -> Reply {
    form(&handle, Draft::default(), None).await
}

async fn form(handle: &Handle, draft: Draft, error: Option<Error>) -> Reply {
    html(&Page {
        frame: Frame::new(handle, Section::Other, &t!("web-new-task")).await?,
        draft,
        error,
    })
}

pub async fn add(
    State(handle): State<Handle>,
    headers: HeaderMap,
    Form(draft): Form<Draft>,
) -> Reply {
    match (draft.submit(&handle).await, is_scripted(&headers)) {
        (Ok(task), true) => html(&Toast {
            message: t!("web-added", id = task.id.as_str(), state = task.state.label()),
            hint: None,
            link: Some(show::task_url(task.reference())),
            is_error: false,
        }),
        (Ok(task), false) => Ok(Redirect::to(&show::task_url(task.reference())).into_response()),
        (Err(error), true) => Err(error.into()),
        (Err(error), false) => {
            let status = Failure(error.clone()).status();
            Ok((status, form(&handle, draft, Some(error)).await?).into_response())
        }
    }
}

pub async fn preview(Form(draft): Form<Draft>) -> Html<String> {
    Html(markdown::document(&draft.body, "").0)
}

impl Draft {
    async fn submit(&self, handle: &Handle) -> Result<TaskView> {
        let (title, body) = (self.title.trim(), typed(&self.body));
        if self.then == Then::Plan {
            return handle.plan(&format!("{title}\n\n{body}")).await;
        }
        let given = |text: &str| Some(text.trim().to_owned()).filter(|text| !text.is_empty());
        let task = NewTask {
            title: title.into(),
            body,
            depends_on: self.depends_on.split([',', ' ']).filter_map(given).collect(),
            agent: given(&self.agent),
            model: given(&self.model),
            priority: given(&self.priority),
            accept: given(&self.accept),
            author: None,
            backlog: self.then == Then::Backlog,
        };
        handle.add(task).await
    }
}
