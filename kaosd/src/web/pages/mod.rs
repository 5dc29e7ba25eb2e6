//! One file a page. Each asks the engine, and fills the template of its name.

pub mod board;
pub mod console;
pub mod digest;
pub mod docs;
pub mod graph;
pub mod log;
pub mod new_task;
pub mod search;
pub mod task;

/// What every page and its template use.
mod prelude {
    pub(super) use askama::Template;
    pub(super) use axum::extract::{Path, Query, State};
    pub(super) use proto::{TaskState, t};
    pub(super) use serde::Deserialize;

    pub(super) use crate::engine::Handle;
    pub(super) use crate::web::failure::{Reply, html};
    pub(super) use crate::web::frame::{Frame, Section};
    pub(super) use crate::web::show::{self, Label};
}
