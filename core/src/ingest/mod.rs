//! From a record to an event.

mod encoding;
mod event_parser;
mod mapping_parser;
mod message_type;
mod progress;
mod record;

pub use encoding::*;
pub use event_parser::*;
pub use mapping_parser::*;
pub use progress::*;
pub use record::*;
