//! A record's columns, which the dead letters and the stage of an import share.

use super::journal::{read_origin, write_origin};
use crate::pg::{NewRow, Row};
use wallet_core::ingest::{MAX_PAYLOAD_BYTES, Record, decode_text};

/// The columns that the inbox has too.
pub fn read_delivered(row: &Row) -> Record {
    Record {
        payload: row.get_optional("payload_bytes").or_else(|| row.get_optional("payload")),
        origin: read_origin(row),
        kafka_key: row.get_optional("kafka_key"),
        kafka_timestamp: row.get_optional("kafka_timestamp"),
        event_time: row.get_optional("event_time"),
        message_type: row.get_optional("message_type"),
        ..Record::default()
    }
}

pub fn read(row: &Row) -> Record {
    Record {
        received_at: row.get("created_at"),
        header_time: row.get_optional("unread_event_time"),
        is_operator_record: row.get("by_hand"),
        ..read_delivered(row)
    }
}

/// Bytes that are not text are kept whole in `payload_bytes`, and shown in `payload` as far as they can be.
pub fn write(row: &mut NewRow, record: &Record) {
    if let Some(text) = record.payload.as_deref().and_then(decode_text) {
        row.set("payload", text);
    } else if let Some(payload) = record.payload.as_deref() {
        let lossy_text = String::from_utf8_lossy(&payload[..payload.len().min(MAX_PAYLOAD_BYTES)]);
        row.set("payload", lossy_text.replace('\0', "\u{fffd}").as_str());
        row.set("payload_bytes", payload);
    }
    write_origin(row, &record.origin);
    row.set("kafka_key", record.kafka_key.as_deref());
    row.set("kafka_timestamp", record.kafka_timestamp);
    row.set("event_time", record.event_time);
    row.set("created_at", record.received_at);
    row.set("unread_event_time", record.header_time.as_deref());
    row.set("message_type", record.message_type.as_deref());
    row.set("by_hand", record.is_operator_record);
}
