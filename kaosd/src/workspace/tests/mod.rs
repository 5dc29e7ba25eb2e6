//! The rules of slots and candidates, with real git.

mod candidates;
mod repository;
