//! The merge queue, and the one function that moves the target.

#[allow(dead_code)]
mod target;

pub use target::Advance;
