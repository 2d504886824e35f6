//! The ledger under crashes, cancellations, rollbacks, restores and stalls. `make soak` runs a long simulation.

mod chaos;
mod clients;
mod closes;
mod gaps;
mod incidents;
mod operator;
mod reports;
mod restores;
mod simulation;
mod stalls;
mod state;
