//! The rules and the engine of the wallet, with no dependency on PostgreSQL.
//!
//! Each layer imports only those before it: `model`, `payload`, `operations`, `ingest`, `engine`.

pub mod engine;
pub mod ingest;
pub mod model;
pub mod operations;
pub mod payload;
