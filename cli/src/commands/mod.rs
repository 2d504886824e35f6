//! One module for each command.

pub mod connectors;
pub mod doctor;
pub mod export_log;
pub mod import;
pub mod postgrest;
pub mod preview;
pub mod reconcile;
pub mod recover;
pub mod setup;
pub mod supervise;
mod upload;
