//! The commands of walletctl, run as their users run them.

mod doctor;
mod export_log;
mod files;
mod keys;
mod pooler;
mod recover;
mod setup;
