//! The latest lines of the log, kept in memory for the board wherever else the log goes.

use std::collections::VecDeque;
use std::sync::LazyLock;

use jiff::Timestamp;
use tokio::sync::watch;

const KEPT: usize = 500;
const LONGEST: usize = 1000;

pub type Lines = VecDeque<Line>;

static LINES: LazyLock<watch::Sender<Lines>> = LazyLock::new(watch::Sender::default);

#[derive(Debug, Clone)]
pub struct Line {
    pub number: u64,
    pub time: Timestamp,
    /// Or an error.
    pub is_warning: bool,
    pub task: Option<String>,
    pub text: String,
}

pub(super) fn add(is_warning: bool, task: Option<String>, text: &str) {
    LINES.send_modify(|lines| {
        let number = lines.back().map_or(1, |last| last.number + 1);
        lines.drain(..lines.len().saturating_sub(KEPT - 1));
        let text = format!("{text:.LONGEST$}");
        lines.push_back(Line { number, time: Timestamp::now(), is_warning, task, text });
    });
}

/// The lines, oldest first, and word of each new one.
pub fn changes() -> watch::Receiver<Lines> {
    LINES.subscribe()
}
