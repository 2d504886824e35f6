//! Reports the broker's offsets to the ledger, which compares them with its own: see sql/ingest/broker_report.sql.

use anyhow::{Context, Result, bail};
use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::error::{KafkaError, RDKafkaErrorCode};
use rdkafka::{ClientConfig, Message, Offset, TopicPartitionList};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::time::{Duration, Instant, SystemTime};

const REQUEST_TIMEOUT: Duration = Duration::from_secs(10);
/// A longer scan continues in the next report.
const SCAN_TIMEOUT: Duration = Duration::from_secs(3);

/// What the ledger knows of one partition.
struct LedgerPosition {
    last_offset: Option<i64>,
    /// The ascending half-open ranges of offsets that are not known to be read. The last one has no end.
    pending_ranges: Vec<(i64, i64)>,
}

impl Default for LedgerPosition {
    fn default() -> Self {
        Self { last_offset: None, pending_ranges: vec![(0, i64::MAX)] }
    }
}

impl LedgerPosition {
    /// The first pending offset at or after `offset`.
    fn find_pending_offset(&self, offset: i64) -> i64 {
        let range = self.pending_ranges.iter().find(|(_, end)| offset < *end);
        range.map_or(offset, |(start, _)| offset.max(*start))
    }
}

/// The search of one partition for its first record that matches.
struct Scan {
    /// No record from the scan's start up to this offset matches.
    next_offset: i64,
    end_offset: i64,
    /// The offset and the timestamp in milliseconds.
    first_match: Option<(i64, Option<i64>)>,
}

impl Scan {
    fn new(next_offset: i64, end_offset: i64) -> Self {
        Self { next_offset, end_offset, first_match: None }
    }

    fn is_done(&self) -> bool {
        self.first_match.is_some() || self.next_offset >= self.end_offset
    }
}

/// `kafka` has the sink's `group.id`. The consumer reads that group's offsets, but never joins it or commits.
pub fn report_offsets(kafka: &ClientConfig, input_topics: &[String], database: &mut postgres::Client) -> Result<()> {
    let started_at: SystemTime = database.query_one("SELECT clock_timestamp()", &[])?.get(0);
    let consumer: BaseConsumer = kafka
        .clone()
        .set("enable.auto.commit", "false")
        .set("enable.auto.offset.store", "false")
        .set("enable.partition.eof", "true")
        .set("auto.offset.reset", "error")
        .set("isolation.level", "read_committed")
        .set("fetch.wait.max.ms", "10")
        .set("max.partition.fetch.bytes", "65536")
        .set("queued.max.messages.kbytes", "4096")
        .set("fetch.queue.backoff.ms", "10")
        .create()?;
    let (mut partitions, mut missing_topics) = (Vec::new(), Vec::new());
    for topic in input_topics {
        // The ledger is read first, so that none of its offsets can be past the broker's.
        let positions = read_ledger_positions(database, topic)?;
        match inspect_topic(&consumer, topic, positions).with_context(|| format!("cannot read topic {topic}"))? {
            Some(reports) => partitions.extend(reports),
            None => missing_topics.push(topic),
        }
    }
    let statement = "SELECT wallet.report_broker_offsets($1, $2::text::jsonb, $3)";
    database.execute(statement, &[&started_at, &Value::from(partitions).to_string(), &missing_topics])?;
    Ok(())
}

fn read_ledger_positions(database: &mut postgres::Client, topic: &str) -> Result<BTreeMap<i32, LedgerPosition>> {
    let query = "SELECT kafka_partition, last_offset, lower(pending), upper(pending)
                 FROM wallet.ingest_partitions, unnest(pending_offsets) pending WHERE topic = $1 ORDER BY pending";
    let mut positions = BTreeMap::new();
    for row in database.query(query, &[&topic])? {
        let create_position = || LedgerPosition { last_offset: row.get(1), pending_ranges: Vec::new() };
        let range = (row.get(2), row.get::<_, Option<i64>>(3).unwrap_or(i64::MAX));
        positions.entry(row.get(0)).or_insert_with(create_position).pending_ranges.push(range);
    }
    Ok(positions)
}

/// A report for each partition, or None if the topic is missing.
fn inspect_topic(
    consumer: &BaseConsumer,
    topic: &str,
    mut positions: BTreeMap<i32, LedgerPosition>,
) -> Result<Option<Vec<Value>>> {
    let metadata = consumer.fetch_metadata(Some(topic), REQUEST_TIMEOUT)?;
    let metadata = metadata.topics().first().context("the broker returned no metadata")?;
    match metadata.error().map(RDKafkaErrorCode::from) {
        Some(RDKafkaErrorCode::UnknownTopicOrPartition | RDKafkaErrorCode::TopicAuthorizationFailed) => {
            return Ok(None);
        }
        Some(code) => bail!(code),
        None => {}
    }
    // A partition that only the ledger knows is reported as empty: the topic was recreated with fewer.
    let mut watermarks: BTreeMap<i32, (i64, i64)> = positions.keys().map(|partition| (*partition, (0, 0))).collect();
    let mut partition_list = TopicPartitionList::new();
    for partition in metadata.partitions().iter().map(|partition| partition.id()) {
        watermarks.insert(partition, consumer.fetch_watermarks(topic, partition, REQUEST_TIMEOUT)?);
        positions.entry(partition).or_default();
        partition_list.add_partition(topic, partition);
    }
    let committed = consumer.committed_offsets(partition_list, REQUEST_TIMEOUT)?;

    let scans = watermarks.iter().map(|(partition, (start, end))| (*partition, Scan::new(*start, *end)));
    let first_records = scan_partitions(consumer, topic, scans.collect(), |_, _| true)?;
    let find_pending_offset = |partition: i32, offset| positions[&partition].find_pending_offset(offset);
    let scans = watermarks
        .iter()
        .map(|(partition, (start, end))| (*partition, Scan::new(find_pending_offset(*partition, *start), *end)));
    let is_pending = |partition, offset| find_pending_offset(partition, offset) == offset;
    let unread_records = scan_partitions(consumer, topic, scans.collect(), is_pending)?;

    let build_report = |(partition, (start_offset, end_offset)): (&i32, &(i64, i64))| {
        let (first_offset, first_timestamp_ms) = first_records[partition].first_match.unzip();
        let (unread_offset, unread_timestamp_ms) = unread_records[partition].first_match.unzip();
        let committed_offset = committed.find_partition(topic, *partition).and_then(|entry| entry.offset().to_raw());
        json!({
            "topic": topic, "kafka_partition": partition, "start_offset": start_offset, "end_offset": end_offset,
            "first_offset": first_offset, "first_timestamp_ms": first_timestamp_ms,
            "known_offset": positions[partition].last_offset, "scanned_offset": unread_records[partition].next_offset,
            "unread_offset": unread_offset, "unread_timestamp_ms": unread_timestamp_ms,
            "committed_offset": committed_offset.filter(|offset| *offset >= 0),
        })
    };
    Ok(Some(watermarks.iter().map(build_report).collect()))
}

/// Consumes each partition up to the first record for which `is_match(partition, offset)` is true, or to its end.
/// The consumer skips transaction markers and aborted records, as the sink does.
fn scan_partitions(
    consumer: &BaseConsumer,
    topic: &str,
    mut scans: BTreeMap<i32, Scan>,
    is_match: impl Fn(i32, i64) -> bool,
) -> Result<BTreeMap<i32, Scan>> {
    let mut assignment = TopicPartitionList::new();
    for (partition, scan) in scans.iter().filter(|(_, scan)| !scan.is_done()) {
        assignment.add_partition_offset(topic, *partition, Offset::Offset(scan.next_offset))?;
    }
    if assignment.count() == 0 {
        return Ok(scans);
    }
    consumer.assign(&assignment)?;
    let mut deadline = Instant::now() + REQUEST_TIMEOUT;
    let mut has_response = false;
    while !scans.values().all(Scan::is_done) && Instant::now() < deadline {
        let (partition, record) = match consumer.poll(Duration::from_millis(100)) {
            Some(Ok(record)) => (record.partition(), Some((record.offset(), record.timestamp().to_millis()))),
            Some(Err(KafkaError::PartitionEOF(partition))) => (partition, None),
            Some(Err(error)) => bail!(error),
            None => continue,
        };
        if !std::mem::replace(&mut has_response, true) {
            deadline = Instant::now() + SCAN_TIMEOUT;
        }
        match (scans.get_mut(&partition).filter(|scan| !scan.is_done()), record) {
            (Some(scan), Some((offset, _))) if is_match(partition, offset) => {
                (scan.next_offset, scan.first_match) = (offset, record);
            }
            (Some(scan), Some((offset, _))) => scan.next_offset = offset + 1,
            (Some(scan), None) => scan.next_offset = scan.end_offset,
            (None, _) => {}
        }
    }
    consumer.unassign()?;
    anyhow::ensure!(has_response, "the broker returned no record within {REQUEST_TIMEOUT:?}");
    Ok(scans)
}
