//! What the lists of `wallet_api` need from Rust.

use crate::pg::foreign_scan;
use crate::store::holder_history::HolderHistory;
use pgrx::Internal;
use pgrx::prelude::*;
use std::ffi::CString;

/// `numeric_out` under another name. Postgres would search all its built-ins for that name, for every value.
#[pg_extern(sql = false)]
fn amount_out(amount: AnyNumeric) -> CString {
    CString::new(amount.to_string()).expect("a number has no NUL")
}

/// Text as a search compares it, whatever the database's locale. macOS may send ё and й as two characters each.
#[pg_extern(sql = false)]
fn normalize_search_text(text: &[u8]) -> String {
    String::from_utf8_lossy(text).to_lowercase().replace("е\u{308}", "е").replace('ё', "е").replace("и\u{306}", "й")
}

#[pg_extern(sql = false)]
fn holder_history_handler() -> Internal {
    Some(foreign_scan::build_handler::<HolderHistory>()).into()
}
