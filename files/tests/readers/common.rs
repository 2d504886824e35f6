//! Shared inputs and assertions.

use wallet_core::model::Currency;
use wallet_files::CheckInterrupts;
use wallet_files::extract::{ExtractRow, ReadOptions, read_file};
use wallet_files::topic_dump::{Record, RecordReader};

pub const HEADER: &str = "kind,source_id,recipient_type,recipient_id,amount";
pub const USER_ID: &str = "a0000000-0000-4000-8000-000000000001";

pub fn build_options(check_interrupts: CheckInterrupts) -> ReadOptions {
    let currency = Currency { id: 643, code: "RUB".into(), symbol: "₽".into() };
    ReadOptions { currency, is_import: true, check_interrupts }
}

pub fn format_id(number: u32) -> String {
    format!("00000000-0000-4000-8000-{number:012}")
}

/// `last_cells` start with the amount.
pub fn format_payout(number: u32, last_cells: &str) -> String {
    format!("Payout,{},Agent,{USER_ID},{last_cells}\n", format_id(number))
}

pub fn read_extract(file: impl AsRef<[u8]>) -> Result<Vec<ExtractRow>, String> {
    read_file(file.as_ref(), &build_options(&|| {}))
}

pub fn read_dump(file: impl AsRef<[u8]>, default_topic: Option<&str>) -> Result<Vec<Record>, String> {
    RecordReader::new(file.as_ref(), default_topic, &|| {})?.collect()
}

#[track_caller]
pub fn read_lines_and_kopecks(file: impl AsRef<[u8]>) -> Vec<(u32, i128)> {
    read_extract(file).unwrap().iter().map(|row| (row.location.line, row.amount.0)).collect()
}

/// Each row's time in UTC, to the minute.
#[track_caller]
pub fn read_times(file: impl AsRef<[u8]>) -> Vec<String> {
    let format_time = |row: &ExtractRow| row.occurred_at.map(|time| time.to_string()[..16].to_owned());
    read_extract(file).unwrap().iter().map(|row| format_time(row).unwrap_or_default()).collect()
}

#[track_caller]
pub fn assert_rejected(file: impl AsRef<[u8]>, expected: &str) {
    let error = read_extract(file).map(|rows| rows.len()).expect_err(expected);
    assert!(error.contains(expected), "expected: {expected}\nactual: {error}");
}
