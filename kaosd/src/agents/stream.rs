//! What the CLIs' streams have in common: one JSON event a line, and what is learnt from them.
//! Events are read as loose JSON, so that an unknown or changed field costs only that field.

use jiff::Timestamp;
use proto::Billing;
use serde_json::Value;

use super::Quota;
use super::account::Spending;
use super::allow::Denial;
use crate::supervise::{RefusedWrite, refused_write};

/// A longer line is passed over. The longest real ones hold a whole file, or an image.
const MAX_LINE: usize = 8 << 20;

/// Cuts bytes that arrive in any pieces into lines.
#[derive(Default)]
pub struct Lines {
    partial: Vec<u8>,
    overlong: bool,
}

impl Lines {
    pub fn feed(&mut self, bytes: &[u8], mut take: impl FnMut(&[u8])) {
        for piece in bytes.split_inclusive(|byte| *byte == b'\n') {
            self.overlong |= self.partial.len() + piece.len() > MAX_LINE;
            if !self.overlong {
                self.partial.extend_from_slice(piece);
            }
            if piece.ends_with(b"\n") {
                let whole = std::mem::take(self);
                if !whole.overlong {
                    take(&whole.partial);
                }
            }
        }
    }

    /// Gives a last line that has no line end.
    pub fn finish(mut self, take: impl FnMut(&[u8])) {
        if !self.partial.is_empty() {
            self.feed(b"\n", take);
        }
    }
}

pub fn event(line: &[u8]) -> Option<Value> {
    serde_json::from_slice(line).ok().filter(Value::is_object)
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

/// A conversation's ID goes on a command line and into a path.
pub fn conversation_id(value: &Value) -> Option<String> {
    let id = text(value);
    let is_plain = id.len() <= 128
        && id.starts_with(|c: char| c.is_ascii_alphanumeric())
        && id.chars().all(|c| c.is_ascii_alphanumeric() || c == '-' || c == '_');
    is_plain.then(|| id.to_owned())
}

/// What a CLI told in one turn.
#[derive(Debug, Default)]
pub struct Heard {
    /// Present once the CLI has opened the conversation.
    pub id: Option<String>,
    /// The model has replied.
    pub replied: bool,
    /// It has used a tool that can change files.
    pub acted: bool,
    /// The model's words since its last use of a tool.
    pub last_message: String,
    /// The CLI's verdict, unless it went on working afterwards.
    pub verdict: Option<Result<(), Trouble>>,
    /// What the CLI was trying to get past when it was last heard.
    pub retrying: Option<Trouble>,
    pub spending: Spending,
    pub billing: Billing,
    pub quota: Option<Quota>,
    pub denials: Vec<Denial>,
    /// The writes that the sandbox refused to commands. Advice only, as it comes from
    /// what tools printed.
    pub refused_writes: Vec<RefusedWrite>,
}

const MAX_DENIALS: usize = 20;

impl Heard {
    pub fn note_reply(&mut self) {
        self.replied = true;
        self.verdict = None;
        self.retrying = None;
    }

    pub fn note_denial(&mut self, denial: Denial) {
        push_new(&mut self.denials, denial);
    }

    pub fn note_failed_command(&mut self, output: &str) {
        if let Some(write) = refused_write(output) {
            push_new(&mut self.refused_writes, write);
        }
    }
}

pub fn push_new<T: PartialEq>(list: &mut Vec<T>, item: T) {
    if list.len() < MAX_DENIALS && !list.contains(&item) {
        list.push(item);
    }
}

/// Why a CLI gave up, with its own words for it.
#[derive(Debug, Clone, PartialEq)]
pub struct Trouble {
    pub cause: Cause,
    pub detail: String,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Cause {
    Login,
    Billing,
    UnknownModel,
    UsageLimit(Option<Timestamp>),
    Transient,
    Budget,
    /// It stopped before it began to work.
    Startup,
    /// The API will not take this conversation, for example because it is too long.
    BadConversation,
    Other,
}

impl Cause {
    pub fn of_status(status: u64) -> Self {
        match status {
            401 | 403 => Self::Login,
            402 => Self::Billing,
            404 => Self::UnknownModel,
            400 | 413 | 422 => Self::BadConversation,
            408 | 409 | 429 | 500.. => Self::Transient,
            _ => Self::Other,
        }
    }

    pub fn with(self, detail: &str) -> Trouble {
        Trouble { cause: self, detail: detail.to_owned() }
    }
}

/// One step of a turn, as a person wants to see it.
pub enum Step<'a> {
    Began {
        model: &'a str,
    },
    Said(&'a str),
    Called {
        tool: &'a str,
        subject: String,
    },
    Returned {
        output: String,
        failed: bool,
    },
    /// From the CLI, not the model.
    Remark(String),
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_are_joined_across_pieces_and_an_endless_one_is_dropped() {
        let (mut lines, mut seen) = (Lines::default(), Vec::new());
        for piece in [&b"a"[..], b"b\nc", &vec![b'x'; MAX_LINE], b"x\nd\ne"] {
            lines.feed(piece, |line| seen.push(line.to_vec()));
        }
        assert_eq!(seen, [&b"ab\n"[..], b"d\n"]);
    }
}
