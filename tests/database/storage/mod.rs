//! Storage, backup and restore, imports, the outbox and maintenance.

mod backup;
mod clock;
mod concurrency;
mod delivery;
mod guards;
mod import;
mod outbox;
mod restore;
mod verify;
