//! Tests of the wiring, through the real binaries. One test program keeps the build short.
#![cfg(test)]

mod client;
mod corpus;
mod landing;
mod main_job;
mod real_agents;
mod recovery;
mod supervise;
pub mod support;
mod task_files;
mod unattended;
mod verify;
mod web;
