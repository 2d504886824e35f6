//! An extract of the rewards service, as a database exports it or a spreadsheet saves it.
//!
//! A row is read, or skipped because it cannot be data, or rejected with its line number. An error quotes no amount.
//! Each module imports only those in the groups above it.

mod cell;
mod date;
mod location;
mod names;
mod options;

mod amount;

mod header;
mod row;

mod header_search;
mod references;

mod row_parser;
mod source;

mod table;

mod delimited;
mod xlsx;

mod reader;

pub use options::ReadOptions;
pub use reader::{read_file, read_relation};
pub use row::{ExtractRow, References};
pub use source::build_records;
