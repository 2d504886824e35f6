//! A record as `kafka-console-consumer` prints it: labelled columns, then headers, key and value, separated by tabs.
//! Only the value is always there.

use super::json::find_object;
use super::record::Record;

/// A zero byte and a schema's id.
const REGISTRY_PREFIX_BYTES: usize = 5;
/// More than the consumer prints with every property on.
const MAX_COLUMNS: usize = 16;

pub fn get_first_line(text: &[u8]) -> &[u8] {
    let line = text.split(|&byte| byte == b'\n').next().unwrap_or_default();
    line.strip_suffix(b"\r").unwrap_or(line)
}

/// The record that `text` starts with, and its length in bytes.
pub fn parse_console_record(text: &[u8]) -> (Result<Record, String>, usize) {
    let line = get_first_line(text);
    let column_starts = || (0..=line.len()).filter(|&index| index == 0 || line[index - 1] == b'\t').take(MAX_COLUMNS);
    // A JSON value may itself hold tabs and line breaks.
    let find_json_range = |start: usize| {
        let body_start = start + if text.get(start) == Some(&0) { REGISTRY_PREFIX_BYTES } else { 0 };
        let end = body_start + find_object(text.get(body_start..).filter(|body| body.starts_with(b"{"))?).ok()?.len();
        get_first_line(&text[end..]).trim_ascii().is_empty().then_some(start..end)
    };
    let value =
        column_starts().find_map(find_json_range).unwrap_or_else(|| column_starts().last().unwrap_or(0)..line.len());
    (build_record(&text[..value.start], &text[value.clone()]), value.end)
}

fn build_record(columns: &[u8], value: &[u8]) -> Result<Record, String> {
    let copy_unless_null = |bytes: &[u8]| (bytes != b"null").then(|| bytes.to_vec());
    let mut record = Record { payload: copy_unless_null(value), ..Record::default() };
    for column in columns.split(|&byte| byte == b'\t').filter(|column| !column.is_empty()) {
        let text = String::from_utf8_lossy(column);
        match text.split_once(':').unwrap_or((&text, "")) {
            ("CreateTime" | "LogAppendTime", time) => record.timestamp_ms = time.parse().ok(),
            ("Partition", partition) => record.partition = partition.parse().ok(),
            ("Offset", offset) => record.offset = offset.parse().ok(),
            ("NO_TIMESTAMP" | "NO_HEADERS" | "Delivery" | "Epoch", _) => {}
            _ if record.headers.is_empty() && split_header(&text).is_some() => insert_headers(&mut record, &text)?,
            _ => record.key = copy_unless_null(column),
        }
    }
    Ok(record)
}

/// Commas come between headers, and also inside a value such as a date.
fn insert_headers(record: &mut Record, column: &str) -> Result<(), String> {
    let mut pieces = column.split(',').peekable();
    while let Some((name, value)) = pieces.next().and_then(split_header) {
        let mut value = value.to_owned();
        while let Some(piece) = pieces.next_if(|piece| split_header(piece).is_none()) {
            value.extend([",", piece]);
        }
        if value != "null" && !value.contains(['\0', char::REPLACEMENT_CHARACTER]) {
            record.insert_header(name.to_owned(), value)?;
        }
    }
    Ok(())
}

fn split_header(text: &str) -> Option<(&str, &str)> {
    let is_name_character = |character: char| character.is_ascii_alphanumeric() || "-_.".contains(character);
    text.split_once(':').filter(|(name, _)| name.chars().all(is_name_character))
}
