//! Checks and guards, with real toolchains and no network.

pub mod bench;
mod blame;
mod guards;
mod running;
pub mod samples;
mod setup;
