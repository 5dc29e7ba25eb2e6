//! The board: a second thin front on the engine, for a browser.
//!
//! Every page is whole HTML that works through links and forms. Where scripts run, the page's own
//! address also serves as a stream of its parts that have changed (`live`). A request passes
//! `guard` before anything else, and a handler's error becomes a page or a toast in `failure`.

mod actions;
mod assets;
mod diff;
mod failure;
mod files;
mod frame;
mod guard;
mod layout;
mod listener;
mod live;
mod markdown;
mod metrics;
mod pages;
mod peer;
mod show;
mod socket;

use std::sync::Arc;

use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::middleware::from_fn_with_state;
use axum::routing::{get, post};
use proto::api::MAX_REQUEST_BYTES;
use proto::{BoardView, t};
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

use self::guard::Guard;
use crate::api;
use crate::engine::Handle;

/// Serves the board until `closing`. If it cannot listen, the daemon goes on without it.
pub fn start(handle: &Handle, closing: CancellationToken) -> Option<JoinHandle<()>> {
    let opened = listener::open(&handle.services().paths.state, handle.settings().port);
    let view = opened.as_ref().map(|(_, address)| BoardView {
        url: format!("http://127.0.0.1:{}/?secret={}", address.port, address.secret),
        port: address.port,
        secret: address.secret.clone(),
    });
    _ = handle.services().board.set(view.map_err(Clone::clone));
    let failed = |error: &proto::Error| tracing::warn!("{error}");
    let (socket, address) = opened.inspect_err(failed).ok()?;
    tracing::info!("{}", t!("web-listening", port = address.port.to_string()));
    let (handle, guard) = (handle.clone(), Arc::new(Guard::new(&address.secret)));
    let supervisor = handle.supervisor().clone();
    let router = move || router(handle.clone(), guard.clone());
    Some(tokio::spawn(listener::serve(socket, router, supervisor, closing)))
}

fn router(handle: Handle, guard: Arc<Guard>) -> Router {
    let live = Router::new()
        .route("/", get(pages::board::page))
        .route("/tasks/{task}", get(pages::task::page))
        .route("/console", get(pages::console::first))
        .route("/console/{task}", get(pages::console::page))
        .route("/graph", get(pages::graph::page))
        .route("/digest", get(pages::digest::page))
        .route("/log", get(pages::log::page))
        .route("/frame", get(frame::alone))
        .route_layer(from_fn_with_state(handle.clone(), live::stream_if_asked));
    Router::new()
        .merge(live)
        .route("/new", get(pages::new_task::page).post(pages::new_task::add))
        .route("/new/preview", post(pages::new_task::preview))
        .route("/docs", get(pages::docs::first))
        .route("/docs/{*path}", get(pages::docs::page))
        .route("/search", get(pages::search::page))
        .route("/tasks/{task}/{action}", post(actions::on_task))
        .route("/queue/{action}", post(actions::on_queue))
        .route("/console/{task}/socket", get(socket::open))
        .route("/assets/{version}/{name}", get(assets::file))
        .route("/metrics", get(metrics::text))
        .route("/rpc", api::route(api::dispatcher(handle.clone())))
        .fallback(async || failure::Failure::no_such_page())
        .layer(DefaultBodyLimit::max(MAX_REQUEST_BYTES))
        .layer(from_fn_with_state(handle.clone(), failure::explain))
        .layer(from_fn_with_state(guard, guard::admit))
        .with_state(handle)
}
