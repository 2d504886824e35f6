//! The real engine on a ledger in memory, against the model.
//!
//! A failure prints its seed. `SEED=n` runs that history alone, and `HISTORIES=n` runs more of them.

mod examples;
mod histories;
mod ledger;
mod memory;
mod operator;
mod producer;
