//! Limits on input, as the manual states them. Each is checked before the allocation that it bounds: a failed
//! allocation aborts the backend, and PostgreSQL then restarts every session.

const MEGABYTE: usize = 1 << 20;

pub const MAX_FILE_BYTES: usize = 512 * MEGABYTE;

pub const MAX_ROWS: usize = 2_000_000;
/// The columns of a spreadsheet.
pub const MAX_COLUMNS: usize = 16_384;
/// `wallet_internal.open_extract` applies the same limit to a relation.
pub const MAX_ROW_BYTES: usize = MEGABYTE;
/// A shared string or a merged cell counts at each use, so this bounds the time that a small workbook can take.
pub const MAX_TOTAL_CELL_BYTES: usize = 1024 * MEGABYTE;
pub const MAX_REFERENCE_CHARS: usize = 200;
pub const MAX_TOTAL_REFERENCE_BYTES: usize = 128 * MEGABYTE;

pub const MAX_UNPACKED_BYTES: usize = 1024 * MEGABYTE;
pub const MAX_ZIP_DIRECTORY_BYTES: usize = MEGABYTE;
pub const MAX_SHEETS: usize = 1000;
pub const MAX_SHARED_STRING_BYTES: usize = 128 * MEGABYTE;
pub const MAX_RELATIONSHIPS: usize = 2 * MAX_SHEETS;
/// For number formats, and for cell styles.
pub const MAX_STYLES: usize = 65_536;
pub const MAX_MERGED_RANGES: usize = 2_000_000;
/// A tag, or a run of text.
pub const MAX_XML_TOKEN_BYTES: usize = MEGABYTE;
/// The names of all open elements, and the value of an attribute that is read.
pub const MAX_XML_NAME_BYTES: usize = 1024;

pub const MAX_RECORD_BYTES: usize = 16 * MEGABYTE;
pub const MAX_RECORD_HEADERS: usize = 1000;
pub const MAX_JSON_DEPTH: usize = 128;

/// The error completes a sentence whose subject the caller supplies.
pub(crate) fn check_count(count: usize, limit: usize, items: &str) -> Result<(), String> {
    if count <= limit { Ok(()) } else { Err(format!("has more than the limit of {limit} {items}")) }
}

/// The error completes a sentence whose subject the caller supplies.
pub(crate) fn check_size(byte_count: usize, limit: usize, content: &str) -> Result<(), String> {
    if byte_count <= limit { Ok(()) } else { Err(describe_size_limit(limit, content)) }
}

pub(crate) fn describe_size_limit(limit: usize, content: &str) -> String {
    format!("has more than the limit of {} MB {content}", limit / MEGABYTE)
}
