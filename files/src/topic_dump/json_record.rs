//! A record as a JSON object, such as `kcat -J` prints.

use super::json::{iterate_children, iterate_pairs, read_bytes, read_text};
use super::record::Record;
use std::str::FromStr;
use wallet_core::model::Timestamp;

/// None if `object` has no topic or no value, and so is a bare payload.
pub fn parse_json_record(object: &[u8]) -> Result<Option<Record>, String> {
    let names = ["topic", "value", "payload", "partition", "offset", "key", "ts", "timestamp", "headers"];
    let mut members = [None; 9];
    for (quoted_name, value) in iterate_pairs(object) {
        let name = &quoted_name[1..quoted_name.len() - 1];
        if let Some(index) = names.iter().position(|known| name.eq_ignore_ascii_case(known.as_bytes())) {
            members[index] = Some(value);
        }
    }
    let [topic, value, payload, partition, offset, key, ts, timestamp, headers] = members;
    let (Some(topic), Some(payload)) = (topic, value.or(payload)) else { return Ok(None) };
    let mut record = Record {
        topic: read_text(topic).ok_or(r#"has a "topic" that is not text"#)?,
        payload: read_bytes(payload),
        partition: parse_integer("partition", partition)?,
        offset: parse_integer("offset", offset)?,
        key: key.and_then(read_bytes),
        timestamp_ms: ts.or(timestamp).map(parse_timestamp_ms).transpose()?.flatten(),
        ..Record::default()
    };
    // Names and values alternate, in an array or an object. In an object, kcat lists each name's values.
    for (name, value) in iterate_pairs(headers.unwrap_or_default()) {
        let value = if value.starts_with(b"[") { iterate_children(value).last().unwrap_or_default() } else { value };
        if let Some((name, value)) = read_text(name).zip(read_text(value)) {
            record.insert_header(name, value)?;
        }
    }
    Ok(Some(record))
}

/// A column with gaps is often exported as 7.0.
fn parse_integer<T: FromStr>(name: &str, json: Option<&[u8]>) -> Result<Option<T>, String> {
    let text = json.and_then(read_text).filter(|text| !text.is_empty());
    let number = text.map(|text| text.strip_suffix(".0").unwrap_or(&text).parse()).transpose();
    number.map_err(|_| format!("has a member \"{name}\" that is not a whole number"))
}

/// Kafka's own timestamp is -1 if there is none.
fn parse_timestamp_ms(json: &[u8]) -> Result<Option<i64>, &'static str> {
    let time = read_text(json).filter(|text| text != "-1").map(|text| Timestamp::parse(&text, None)).transpose();
    time.map(|time| time.map(|time| time.0 / 1000)).map_err(|_| "has a timestamp that is not a time with an offset")
}
