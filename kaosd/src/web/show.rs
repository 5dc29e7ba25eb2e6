//! Values as templates show them. Templates escape all of it.

use jiff::Timestamp;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use proto::{Phase, TaskState, TaskView, Time, t};

/// The board's columns. What needs a person comes before what is over.
pub const STATES: [TaskState; 8] = {
    use TaskState::*;
    [Backlog, Pending, Running, Waiting, Review, Failed, Done, Cancelled]
};

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');

/// As one segment of a path, or one value of a query.
pub fn encode(text: &str) -> String {
    utf8_percent_encode(text, RESERVED).to_string()
}

pub fn task_url(task: &str) -> String {
    format!("/tasks/{}", encode(task))
}

pub fn console_url(task: &str) -> String {
    format!("/console/{}", encode(task))
}

pub fn doc_url(file: &str) -> String {
    format!("/docs/{}", file.split('/').map(encode).collect::<Vec<_>>().join("/"))
}

/// Words and names that the wire types spell the same in every language.
pub trait Label {
    fn label(&self) -> String;
}

impl Label for TaskState {
    fn label(&self) -> String {
        match self {
            Self::Backlog => t!("web-state-backlog"),
            Self::Pending => t!("web-state-pending"),
            Self::Running => t!("web-state-running"),
            Self::Waiting => t!("web-state-waiting"),
            Self::Review => t!("web-state-review"),
            Self::Done => t!("web-state-done"),
            Self::Failed => t!("web-state-failed"),
            Self::Cancelled => t!("web-state-cancelled"),
        }
    }
}

impl Label for Phase {
    fn label(&self) -> String {
        proto::text::phase(*self)
    }
}

impl Label for Time {
    fn label(&self) -> String {
        proto::text::local_time(self.0)
    }
}

pub fn clock(time: Timestamp, format: &str) -> String {
    time.to_zoned_datetime(jiff::tz::TimeZone::system()).strftime(format).to_string()
}

/// How long a task that has ended took.
pub fn took(task: &TaskView) -> Option<String> {
    Some(proto::text::time_between(task.started?, task.finished?.0))
}

/// One page of a longer list.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Paging {
    /// From 1.
    pub number: usize,
    pub size: usize,
    pub total: usize,
}

impl Paging {
    /// The page nearest to `wanted` that there is.
    pub fn new(wanted: usize, size: usize, total: usize) -> Self {
        Self { number: wanted.clamp(1, total.div_ceil(size).max(1)), size, total }
    }

    pub fn range(&self) -> std::ops::Range<usize> {
        (self.number - 1) * self.size..self.total.min(self.number * self.size)
    }

    /// `None` if all fits on one page.
    pub fn pager(&self, url: impl Fn(usize) -> String) -> Option<Pager> {
        let (range, total) = (self.range(), self.total);
        (total > self.size).then(|| Pager {
            label: t!("web-paging", first = range.start + 1, last = range.end, total = total),
            previous: (range.start > 0).then(|| url(self.number - 1)),
            next: (range.end < total).then(|| url(self.number + 1)),
        })
    }
}

pub struct Pager {
    pub label: String,
    pub previous: Option<String>,
    pub next: Option<String>,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_page_beyond_either_end_is_the_nearest() {
        assert_eq!(Paging::new(0, 30, 0).range(), 0..0);
        assert_eq!(Paging::new(2, 30, 60).range(), 30..60);
        assert_eq!(Paging::new(usize::MAX, 30, 61).range(), 60..61);
    }

    #[test]
    fn a_qualified_name_is_one_segment() {
        assert_eq!(task_url("a b/plan.md#T1"), "/tasks/a%20b%2Fplan.md%23T1");
    }
}
