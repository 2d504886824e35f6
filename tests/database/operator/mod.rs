//! The operations, operator actions, dead letters and the operators' log.

mod approval;
mod dead_letters;
mod dismissal;
mod hashes;
mod log_export;
mod operations;
mod repair;
mod restatement;
mod sources;
