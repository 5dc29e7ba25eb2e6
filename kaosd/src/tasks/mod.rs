//! Task files: reading, editing and watching them.
//!
//! `markdown` turns one file's text into tasks, and an edit into new text; it touches no disk.
//! [`TaskSet`] joins the files: it resolves dependencies and knows what holds each task. `store`
//! finds the files, keeps the set current, and writes without losing a person's save.

pub mod check;
mod graph;
mod ids;
mod links;
mod markdown;
mod place;
mod set;
mod store;
mod task;
mod words;

pub use markdown::new_question;
pub use set::TaskSet;
pub use store::{Store, TaskText, read};
pub use task::{Edit, Fingerprint, Task, TaskKey};
pub use words::fold;

/// Past these, input is refused with a problem that names the limit.
mod limit {
    pub const FILE_BYTES: u64 = 8 << 20;
    pub const FILE_LINES: usize = 1_000_000;
    pub const TASKS: usize = 100_000;
    /// Names of any kind in the tasks folder.
    pub const ENTRIES: usize = 500_000;
    pub const FOLDER_DEPTH: usize = 32;
    pub const ID_BYTES: usize = 100;
    pub const TITLE_CHARS: usize = 1_000;
    /// Tasks in one range of dependencies.
    pub const RANGE: u64 = 10_000;
    /// Dependencies in all, with ranges expanded.
    pub const DEPENDENCIES: usize = 1_000_000;
    /// A question, an answer or an agent's notes; the rest is cut off.
    pub const NOTE_CHARS: usize = 64_000;
}
