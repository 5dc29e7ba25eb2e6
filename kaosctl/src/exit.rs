//! How a command ends: the one place that prints errors and picks the exit code.

use std::io;
use std::process::ExitCode;

use jsonrpsee::core::ClientError;
use proto::{Error, ErrorKind, t};

use crate::ui::{self, Page, style};

pub const CODES: &str = "\
Exit codes:
    0  Success
    1  The work did not succeed: a task is not done, or a check failed
    2  Wrong arguments or settings
    3  No daemon is running
    4  No such task, or the ID fits several
    5  Refused: it does not apply now, is not allowed, or passes a limit
    6  Git, the disk or the daemon failed
  130  Interrupted; the task goes on
  141  The reader of the output went away";

pub type Result<T, E = Failure> = std::result::Result<T, E>;
pub type Outcome = Result<Exit>;

/// A command that did what it was asked, and has shown the result.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    Success,
    /// What it reports on did not succeed.
    Unsuccessful,
    NoDaemon,
    Interrupted,
}

impl Exit {
    pub fn success_if(succeeded: bool) -> Self {
        if succeeded { Self::Success } else { Self::Unsuccessful }
    }
}

#[derive(Debug)]
pub enum Failure {
    Error(Error),
    BrokenPipe,
}

impl Failure {
    pub fn is(&self, kind: ErrorKind) -> bool {
        matches!(self, Self::Error(error) if error.kind == kind)
    }

    /// A subscription that stopped short of its last item.
    pub fn lost() -> Self {
        Error::new(ErrorKind::Unavailable, t!("rpc-connection-lost")).into()
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

impl From<ClientError> for Failure {
    fn from(error: ClientError) -> Self {
        Self::Error(error.into())
    }
}

impl From<serde_json::Error> for Failure {
    fn from(cause: serde_json::Error) -> Self {
        ClientError::ParseError(cause).into()
    }
}

impl From<io::Error> for Failure {
    fn from(cause: io::Error) -> Self {
        match cause.kind() {
            io::ErrorKind::BrokenPipe => Self::BrokenPipe,
            _ => Error::host(cause.to_string()).into(),
        }
    }
}

pub fn code(outcome: Outcome, json: bool) -> ExitCode {
    ExitCode::from(match outcome {
        Ok(Exit::Success) => 0,
        Ok(Exit::Unsuccessful) => 1,
        Ok(Exit::NoDaemon) => 3,
        Ok(Exit::Interrupted) => 130,
        // Not 0, or `kaosctl run | head` would claim a result that it never saw.
        Err(Failure::BrokenPipe) => 141,
        Err(Failure::Error(error)) => {
            report(&error, json);
            match error.kind {
                ErrorKind::Invalid => 2,
                ErrorKind::Unavailable => 3,
                ErrorKind::NotFound | ErrorKind::Ambiguous => 4,
                ErrorKind::Refused | ErrorKind::Forbidden | ErrorKind::Limit => 5,
                ErrorKind::Host => 6,
            }
        }
    })
}

fn report(error: &Error, json: bool) {
    let mut page = Page::for_stderr();
    page.labelled(style::BAD, &t!("cli-error"), &error.message);
    if let Some(hint) = &error.hint {
        page.labelled(style::COMMAND, &t!("cli-hint"), hint);
    }
    page.print_to_stderr();
    if json {
        _ = ui::print_json(&serde_json::json!({ "error": error }));
    }
}
