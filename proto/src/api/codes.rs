//! Errors on the wire. Whatever its code, an error's `data` is an [`Error`].

use jsonrpsee::core::ClientError;
use jsonrpsee::types::ErrorObjectOwned;

use crate::{Error, ErrorKind, t};

/// KAOS's own codes, which lie outside the range that JSON-RPC reserves.
pub fn code(kind: ErrorKind) -> i32 {
    match kind {
        ErrorKind::NotFound => 1001,
        ErrorKind::Ambiguous => 1002,
        ErrorKind::Refused => 1003,
        ErrorKind::Invalid => 1004,
        ErrorKind::Forbidden => 1005,
        ErrorKind::Limit => 1006,
        ErrorKind::Unavailable => 1007,
        ErrorKind::Host => 1008,
    }
}

/// The errors that JSON-RPC itself defines.
#[derive(Debug, Clone, Copy)]
pub enum Fault {
    Parse,
    Request,
    Method,
    Params,
    Internal,
}

impl Fault {
    /// The specification's code and message, with the particulars in `data`.
    pub fn because(self, cause: Error) -> ErrorObjectOwned {
        let (code, message) = match self {
            Self::Parse => (-32700, "Parse error"),
            Self::Request => (-32600, "Invalid Request"),
            Self::Method => (-32601, "Method not found"),
            Self::Params => (-32602, "Invalid params"),
            Self::Internal => (-32603, "Internal error"),
        };
        ErrorObjectOwned::owned(code, message, Some(cause))
    }
}

impl From<Error> for ErrorObjectOwned {
    fn from(error: Error) -> Self {
        Self::owned(code(error.kind), error.message.clone(), Some(error))
    }
}

impl From<ClientError> for Error {
    fn from(error: ClientError) -> Self {
        match error {
            ClientError::Call(object) => (object.data())
                .and_then(|data| serde_json::from_str(data.get()).ok())
                .unwrap_or_else(|| Self::host(object.message())),
            ClientError::RequestTimeout => {
                Self::host(t!("rpc-no-reply")).hint(t!("rpc-no-reply-hint"))
            }
            ClientError::ParseError(cause) => {
                Self::host(t!("rpc-unreadable-reply", cause = cause.to_string()))
                    .hint(t!("rpc-unreadable-reply-hint"))
            }
            closed => (crate::transport::refusal_in(&closed).cloned())
                .unwrap_or_else(|| Self::new(ErrorKind::Unavailable, t!("rpc-connection-lost"))),
        }
    }
}
