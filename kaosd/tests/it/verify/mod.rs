//! Checks and guards, with real toolchains and no network.

mod bench;
mod blame;
mod guards;
mod running;
mod samples;
mod setup;
