//! What `kaosd` and its clients share: wire types, errors, messages and where things live.

pub mod api;
pub mod dotenv;
mod error;
pub mod mailbox;
pub mod paths;
pub mod text;
pub mod transport;
pub mod variables;
mod wire;

pub use error::{Error, ErrorKind, Result};
pub use wire::*;
