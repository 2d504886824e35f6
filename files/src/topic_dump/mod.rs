//! Kafka records as tools print them: `kcat -J`, `kafka-console-consumer`, or JSON of `{"topic", "key", "value"}`.
//!
//! Keys and payloads stay bytes, so the ledger validates them as it would from the sink.
//! Each module imports only those in the groups above it.

mod json;
mod record;

mod console_record;
mod json_record;

mod reader;

pub use reader::RecordReader;
pub use record::Record;
