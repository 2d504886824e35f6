//! What `wallet.env` says, and the configuration of each component that follows from it.

pub mod connectors;
pub mod kafka;
pub mod key_set;
mod settings;
pub mod token_key;

pub use settings::Settings;
