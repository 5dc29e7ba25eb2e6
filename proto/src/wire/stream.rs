use base64::prelude::{BASE64_STANDARD, Engine};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::Error;

/// Bytes, as base64 text.
#[derive(Debug, Clone, Default, PartialEq, Eq, JsonSchema)]
pub struct Bytes(#[schemars(with = "String")] pub Vec<u8>);

impl Serialize for Bytes {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&BASE64_STANDARD.encode(&self.0))
    }
}

impl<'de> Deserialize<'de> for Bytes {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        BASE64_STANDARD.decode(text).map(Self).map_err(serde::de::Error::custom)
    }
}

/// A place in a task's logs. Reading from it gives what came after.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LogPosition {
    /// Once the task has another run, reading starts at the beginning of that one.
    pub run: String,
    pub turn: u32,
    /// The offset in the turn's standard output.
    pub stdout: u64,
    /// The offset in the turn's standard error.
    pub stderr: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum LogStream {
    Stdout,
    Stderr,
}

/// A piece of a task's logs.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum LogItem {
    /// A turn of the agent begins.
    Turn { terminal: bool, position: LogPosition },
    /// Part of the transcript, free of control sequences.
    Text { stream: LogStream, text: String, position: LogPosition },
    /// Part of the raw output.
    Bytes { stream: LogStream, data: Bytes, position: LogPosition },
    /// Nothing follows.
    End { error: Option<Error> },
}

impl LogItem {
    /// Where to go on after this item.
    pub fn position(&self) -> Option<&LogPosition> {
        match self {
            Self::Turn { position, .. }
            | Self::Text { position, .. }
            | Self::Bytes { position, .. } => Some(position),
            Self::End { .. } => None,
        }
    }
}

/// What an agent's terminal sends to a viewer.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum TerminalItem {
    /// Bytes for a terminal. The first ones replay its history and restore its screen.
    Output { data: Bytes },
    /// The agent has left the terminal.
    End,
}
