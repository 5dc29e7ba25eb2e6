//! The merge queue, and the one function that moves the target.

mod target;

pub use target::{Advance, advance};
