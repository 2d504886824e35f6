//! Values and their encodings. This layer imports no other.

mod account;
mod ageing;
mod clock;
mod covered_key;
mod date;
mod draft;
mod error;
mod hash_chain;
mod hasher;
mod journal;
mod log_entry;
mod money;
mod roster;
mod source;
mod source_state;
mod time;
mod variant;

pub use account::*;
pub use ageing::*;
pub use clock::*;
pub use covered_key::*;
pub use date::*;
pub use draft::*;
pub use error::*;
pub use hash_chain::*;
pub use hasher::*;
pub use journal::*;
pub use log_entry::*;
pub use money::*;
pub use roster::*;
pub use source::*;
pub use time::*;
pub use variant::*;
