//! The tables of sql/tables/, one a file.

mod accounts;
pub mod completeness;
mod covered_keys;
mod dead_letters;
pub mod history;
pub mod holder_history;
mod journal;
mod lazy;
mod operator_log;
mod outbox;
pub mod owner_query;
pub mod partitions;
pub mod records;
mod roster;
pub mod stage;
pub mod state;
mod tables;
pub mod time_errors;

pub use tables::{Tables, lock_tables};
