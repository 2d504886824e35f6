//! Kafka and Connect clients, and a temporary pipeline, for the Kafka tests and the benchmark.

pub mod api;
pub mod client;
pub mod connect;
pub mod stack;
pub mod walletctl;
