//! The KAOS daemon. Imports point one way: the fronts use the engine, and the engine the rest.

pub mod agents;
pub mod api;
pub mod config;
pub mod disk;
pub mod land;
pub mod rpc;
pub mod service;
pub mod supervise;
pub mod tasks;
pub mod text;
pub mod verify;
pub mod workspace;
