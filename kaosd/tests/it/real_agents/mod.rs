//! The real Claude Code and Codex CLIs, driven by the real daemon against a scripted API.

mod claude;
mod codex;
mod plan;
mod rig;
mod terminal;
