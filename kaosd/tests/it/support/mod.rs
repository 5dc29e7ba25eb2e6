//! What the tests share.

pub mod needs;
