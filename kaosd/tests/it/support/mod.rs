//! What the tests share.

pub mod needs;
pub mod project;
pub mod window;
