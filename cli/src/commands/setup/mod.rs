//! `walletctl setup`.

mod command;
pub mod database;
mod topics;

pub use command::{Arguments, run};
