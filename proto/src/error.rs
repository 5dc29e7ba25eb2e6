//! The one error that people see, on both sides of the socket.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong and, where one is known, what to do about it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub kind: ErrorKind,
    pub message: String,
    pub hint: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ErrorKind {
    /// No task, run or log has that name.
    NotFound,
    /// The name fits several tasks.
    Ambiguous,
    /// The request does not apply to the task or the daemon as it is now.
    Refused,
    /// A setting, a file or an argument is wrong.
    Invalid,
    /// The caller may not control the daemon.
    Forbidden,
    /// A limit on size or rate was passed.
    Limit,
    /// No daemon is running, or it is stopping.
    Unavailable,
    /// Git, the disk or another part of the host failed.
    Host,
}

impl Error {
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), hint: None }
    }

    pub fn refused(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Refused, message)
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Invalid, message)
    }

    pub fn host(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Host, message)
    }

    /// For `map_err`: an I/O failure, with the path that it happened on.
    pub fn at(path: impl AsRef<std::path::Path>) -> impl FnOnce(std::io::Error) -> Self {
        move |cause| Self::host(format!("{}: {cause}", path.as_ref().display()))
    }

    #[must_use]
    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }
}
