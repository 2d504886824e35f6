//! Files of Kafka records, as rows.

use super::extracts::{check_interrupts, raise_invalid};
use pgrx::JsonB;
use pgrx::prelude::*;
use wallet_files::topic_dump::{Record, RecordReader};

#[pg_extern(sql = false)]
fn read_events(
    file: Option<&[u8]>,
    default_topic: Option<&str>,
) -> TableIterator<
    'static,
    (
        name!(line, i64),
        name!(topic, String),
        name!(payload_bytes, Option<Vec<u8>>),
        name!(kafka_partition, Option<i32>),
        name!(kafka_offset, Option<i64>),
        name!(kafka_key, Option<Vec<u8>>),
        name!(kafka_timestamp_ms, Option<i64>),
        name!(headers, JsonB),
    ),
> {
    let default_topic = default_topic.filter(|topic| !topic.is_empty());
    let records = RecordReader::new(file.unwrap_or_default(), default_topic, &check_interrupts);
    TableIterator::new(records.unwrap_or_else(|detail| raise_invalid(detail)).map(|record| {
        let Record { line, topic, payload, partition, offset, key, timestamp_ms, headers } =
            record.unwrap_or_else(|detail| raise_invalid(detail));
        (line, topic, payload, partition, offset, key, timestamp_ms, JsonB(headers.into_iter().collect()))
    }))
}
