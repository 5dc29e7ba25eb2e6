//! The values that cross the socket. Keys, states and other enum words are never translated.

mod daemon;
mod run;
mod stream;
mod task;

pub use daemon::*;
pub use run::*;
pub use stream::*;
pub use task::*;

/// An instant, as RFC 3339 text in UTC.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    serde::Serialize,
    serde::Deserialize,
    schemars::JsonSchema,
)]
pub struct Time(#[schemars(with = "String")] pub jiff::Timestamp);
