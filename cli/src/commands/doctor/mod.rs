//! `walletctl doctor`. It changes nothing, and continues after a failure with the checks that do not depend on it.

mod report;

mod database;
mod http;
mod pipeline;

mod command;

pub use command::{Arguments, run};
