//! Streams the cells of an XLSX workbook.
//!
//! It reads the XML itself, because calamine reports neither hidden rows nor uncalculated workbooks, and loads shared
//! strings and styles with no limit. Each module imports only those in the groups above it.

mod error;

mod xml;

mod archive;

mod manifest;
mod merged_ranges;
mod shared_strings;
mod styles;

mod cell_value;

mod sheet;

mod reader;

pub use reader::read_workbook;
