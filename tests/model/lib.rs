//! Event builders, a history generator and the reference model. No database, and no code of the product.

pub mod backlog;
pub mod events;
pub mod history;
pub mod model;
pub mod producers;
pub mod reports;
pub mod workbooks;

use std::path::{Path, PathBuf};

/// Returns the absolute path of `relative`, which is relative to the repository root.
pub fn resolve_path(relative: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).expect("tests/model is in the repository").join(relative)
}

/// Reads the UTF-8 file at `relative`, which is relative to the repository root.
pub fn read_file(relative: &str) -> String {
    std::fs::read_to_string(resolve_path(relative)).unwrap_or_else(|error| panic!("{relative}: {error}"))
}
