//! A handler's error, told in the form that its request calls for.

use askama::Template;
use axum::extract::{Request, State};
use axum::http::{HeaderMap, StatusCode};
use axum::middleware::Next;
use axum::response::{Html, IntoResponse, Response};
use proto::{Error, ErrorKind, t};

use super::frame::{Frame, Section};
use crate::engine::Handle;

pub type Reply = Result<Response, Failure>;

#[derive(Debug, Clone)]
pub struct Failure(pub Error);

impl Failure {
    pub fn no_such_page() -> Self {
        Self(Error::new(ErrorKind::NotFound, t!("web-no-such-page")))
    }

    pub fn status(&self) -> StatusCode {
        match self.0.kind {
            ErrorKind::NotFound => StatusCode::NOT_FOUND,
            ErrorKind::Ambiguous | ErrorKind::Refused => StatusCode::CONFLICT,
            ErrorKind::Invalid => StatusCode::UNPROCESSABLE_ENTITY,
            ErrorKind::Forbidden => StatusCode::FORBIDDEN,
            ErrorKind::Limit => StatusCode::PAYLOAD_TOO_LARGE,
            ErrorKind::Unavailable => StatusCode::SERVICE_UNAVAILABLE,
            ErrorKind::Host => StatusCode::INTERNAL_SERVER_ERROR,
        }
    }

    pub fn toast(self) -> Toast {
        Toast { message: self.0.message, hint: self.0.hint, link: None, is_error: true }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self(error)
    }
}

/// Only carries the error to [`explain`], which knows the request.
impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        (self.status(), axum::Extension(self)).into_response()
    }
}

/// A short notice over the page that is open.
#[derive(Template)]
#[template(path = "parts/toast.html")]
pub struct Toast {
    pub message: String,
    pub hint: Option<String>,
    pub link: Option<String>,
    pub is_error: bool,
}

#[derive(Template)]
#[template(path = "error.html")]
struct ErrorPage {
    frame: Frame,
    error: Error,
}

pub fn html(template: &impl Template) -> Reply {
    let text = template.render().map_err(|cause| Error::host(cause.to_string()))?;
    Ok(Html(text).into_response())
}

/// Whether the page's script sent the request, and so stays where it is.
pub fn is_scripted(headers: &HeaderMap) -> bool {
    headers.contains_key("hx-request")
}

pub async fn explain(State(handle): State<Handle>, request: Request, next: Next) -> Response {
    let is_scripted = is_scripted(request.headers());
    let mut response = next.run(request).await;
    let Some(failure) = response.extensions_mut().remove::<Failure>() else { return response };
    if is_scripted {
        // A refusal is an ordinary answer here; a browser would log any other status as a fault.
        let as_toast = [
            ("hx-retarget", "#toasts"),
            ("hx-reswap", "beforeend show:none"),
            ("hx-reselect", ".toast"),
            ("x-refused", "1"),
        ];
        return (as_toast, html(&failure.toast())).into_response();
    }
    let (status, error) = (failure.status(), failure.0);
    match Frame::new(&handle, Section::Other, &error.message).await {
        Ok(frame) => (status, html(&ErrorPage { frame, error })).into_response(),
        Err(_) => (status, error.message).into_response(),
    }
}
