//! All `unsafe` code: thin wrappers over PostgreSQL's index scans, table writes and session state.
//!
//! Posting goes through these and not through SQL, so there is no plan to go stale as a table grows,
//! and the privilege to call a function is the only access check.
//!
//! What is opened here is closed on drop, unless an error is unwinding; then the transaction's abort releases it.

#![allow(unsafe_code)]

mod buffered_writer;
pub mod catalog_cache;
mod columns;
mod compiled_expressions;
mod datum;
pub mod drop_hook;
mod external_sort;
mod forbidden;
pub mod foreign_scan;
mod index;
mod index_insert_buffer;
mod json;
mod keyed_table;
pub mod log_filter;
mod memory;
mod numeric;
mod query;
mod row;
mod row_limit;
pub mod session;
mod spool;
mod table;
#[cfg(any(test, feature = "pg_test"))]
mod tests;
mod writer;

pub use buffered_writer::BufferedWriter;
pub use datum::Amount;
pub use external_sort::ExternalSort;
pub use forbidden::raise_forbidden;
pub use index::{Index, ScanKey};
pub use json::{JsonbText, canonicalize_json, jsonb_to_text};
pub use keyed_table::KeyedTable;
pub use query::query_rows;
pub use row::{NewRow, Row, RowId};
pub use spool::Spool;
pub use table::{Snapshot, TableName};
pub use writer::Writer;
