//! What one batch of records adds to each partition's offsets and counts.

use super::record::Record;
use serde::Serialize;
use std::collections::BTreeMap;
use strum::IntoStaticStr;

/// A range's exclusive end must fit a `bigint`.
const MAX_OFFSET: i64 = i64::MAX - 1;

/// What the inbox did with a record.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, IntoStaticStr)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum RecordOutcome {
    Posted,
    Duplicate,
    Ignored,
    Waiting,
    Rejected,
    Staged,
}

/// Records in ascending order. A consumer returns them from one poll, so the offsets between them hold no record.
#[derive(Debug, PartialEq, Serialize)]
struct OffsetRun {
    first_offset: i64,
    last_offset: i64,
    first_timestamp_ms: Option<i64>,
}

/// The argument of `wallet_internal.record_progress` is an array of these.
#[derive(Debug, Serialize)]
pub struct PartitionProgress<'a> {
    topic: &'a str,
    kafka_partition: i32,
    runs: Vec<OffsetRun>,
    #[serde(flatten)]
    counts: BTreeMap<RecordOutcome, i64>,
}

/// Leaves out records without a topic, a partition and an offset.
pub fn summarize_progress<'a>(
    records: impl IntoIterator<Item = (&'a Record, RecordOutcome)>,
) -> Vec<PartitionProgress<'a>> {
    let mut partitions = BTreeMap::new();
    for (Record { origin, kafka_timestamp, .. }, outcome) in records {
        let (Some(topic), Some(kafka_partition @ 0..), Some(offset @ 0..=MAX_OFFSET)) =
            (origin.topic.as_deref(), origin.kafka_partition, origin.kafka_offset)
        else {
            continue;
        };
        let create_progress =
            || PartitionProgress { topic, kafka_partition, runs: Vec::new(), counts: BTreeMap::new() };
        let progress = partitions.entry((kafka_partition, topic)).or_insert_with(create_progress);
        *progress.counts.entry(outcome).or_default() += 1;
        match progress.runs.last_mut() {
            Some(run) if offset > run.last_offset => run.last_offset = offset,
            _ => {
                let first_timestamp_ms = kafka_timestamp.map(|time| time.0 / 1000);
                progress.runs.push(OffsetRun { first_offset: offset, last_offset: offset, first_timestamp_ms });
            }
        }
    }
    partitions.into_values().collect()
}
