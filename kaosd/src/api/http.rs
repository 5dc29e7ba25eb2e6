//! JSON-RPC over HTTP: a request or a batch in the body of a POST.

use axum::body::{Body, to_bytes};
use axum::extract::State;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodRouter, post};
use proto::api::MAX_REQUEST_BYTES;

use super::{Dispatcher, Session, refusal, too_long};

/// The route, for whichever path a front gives it. Deciding who may call is up to the front.
pub fn route<S>(dispatcher: Dispatcher) -> MethodRouter<S> {
    post(respond).with_state(dispatcher)
}

async fn respond(State(dispatcher): State<Dispatcher>, body: Body) -> Response {
    let json = |status, reply: String| {
        (status, [(header::CONTENT_TYPE, "application/json")], reply + "\n").into_response()
    };
    let Ok(bytes) = to_bytes(body, MAX_REQUEST_BYTES).await else {
        return json(StatusCode::PAYLOAD_TOO_LARGE, refusal(too_long()));
    };
    match dispatcher.answer(dispatcher.read(&bytes), &Session::single()).await.reply {
        Some(reply) => json(StatusCode::OK, reply),
        None => StatusCode::NO_CONTENT.into_response(),
    }
}
