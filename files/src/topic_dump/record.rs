//! One record of a dump.

use crate::limits::{MAX_RECORD_HEADERS, check_count};
use std::collections::BTreeMap;

#[derive(Debug, Default, PartialEq)]
pub struct Record {
    pub line: i64,
    pub topic: String,
    /// None for a tombstone.
    pub payload: Option<Vec<u8>>,
    pub partition: Option<i32>,
    pub offset: Option<i64>,
    pub key: Option<Vec<u8>>,
    pub timestamp_ms: Option<i64>,
    /// Those that are text. Of a repeated one, the last.
    pub headers: BTreeMap<String, String>,
}

impl Record {
    pub(super) fn insert_header(&mut self, name: String, value: String) -> Result<(), String> {
        self.headers.insert(name, value);
        check_count(self.headers.len(), MAX_RECORD_HEADERS, "headers")
    }
}
