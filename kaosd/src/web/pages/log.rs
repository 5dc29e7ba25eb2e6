//! The daemon's latest log lines, newest first.

use super::prelude::*;
use crate::service::recent::{self, Line};

#[derive(Deserialize)]
pub struct Choice {
    #[serde(default)]
    warnings: bool,
}

#[derive(Template)]
#[template(path = "log.html")]
struct Page {
    frame: Frame,
    only_warnings: bool,
    lines: Vec<Line>,
}

pub async fn page(State(handle): State<Handle>, Query(choice): Query<Choice>) -> Reply {
    let frame = Frame::new(&handle, Section::Log, &t!("web-log")).await?;
    let is_wanted = |line: &&Line| line.is_warning || !choice.warnings;
    let lines = recent::changes().borrow().iter().rev().filter(is_wanted).cloned().collect();
    html(&Page { frame, only_warnings: choice.warnings, lines })
}
