//! The KAOS daemon. Imports point one way: the fronts use the engine, and the engine the rest.

pub mod agents;
pub mod api;
pub mod config;
pub mod daemon;
pub mod disk;
pub mod engine;
pub mod heap;
pub mod land;
pub mod report;
pub mod rpc;
pub mod runs;
pub mod schedule;
pub mod service;
pub mod supervise;
pub mod tasks;
pub mod text;
pub mod verify;
pub mod web;
pub mod workspace;
