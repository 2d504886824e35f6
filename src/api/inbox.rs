//! `wallet.inbox`: a row trigger spools records, and a statement trigger posts them.
//!
//! So a client that stalls in mid-COPY holds no lock, and the first batch is parsed while another writer posts.

use super::event_log::{classify_result, log_event};
use crate::ledger::Ledger;
use crate::pg::session::{self, Subtransaction};
use crate::pg::{Row, Spool};
use crate::store::{partitions, records, stage, state};
use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use pgrx::prelude::*;
use std::cell::RefCell;
use std::convert::Infallible;
use std::rc::Rc;
use wallet_core::engine::Mode;
use wallet_core::ingest::{
    Event, EventParser, Record, RecordOutcome, decode_header, decode_time_header, summarize_progress,
};
use wallet_core::model::Timestamp;
use wallet_core::operations::Command;

const MAX_BATCH_BYTES: usize = 8 << 20;
/// An upper estimate of a record's memory, apart from its payload.
const RECORD_BYTES: usize = 1024;

thread_local! {
    /// A statement runs in one subtransaction from start to end, so the rows of a failed one never reach a later one.
    /// There is more than one only while an insert into the inbox runs inside another.
    static SPOOLS: RefCell<Vec<(Subtransaction, Spool)>> = const { RefCell::new(Vec::new()) };
}

fn take_spool(owner: Subtransaction) -> Option<Spool> {
    SPOOLS.with_borrow_mut(|spools| {
        spools.retain(|(other, _)| *other == owner || other.is_live());
        spools.iter().position(|(other, _)| *other == owner).map(|index| spools.swap_remove(index).1)
    })
}

// Older schemas call both triggers by these symbols, and must get the error that names ALTER EXTENSION UPDATE.
#[pg_trigger(sql = false)]
fn inbox_gather<'a>(trigger: &'a PgTrigger<'a>) -> Result<Option<PgHeapTuple<'a, AllocatedByRust>>, Infallible> {
    let owner = Subtransaction::current();
    let mut spool = take_spool(owner).unwrap_or_else(Spool::new);
    spool.push(trigger);
    SPOOLS.with_borrow_mut(|spools| spools.push((owner, spool)));
    // Postgres frees its own copy of the row only if it gets another one back.
    Ok(trigger.new().map(PgHeapTuple::into_owned))
}

#[pg_trigger(sql = false)]
fn inbox_post<'a>(trigger: &'a PgTrigger<'a>) -> Result<Option<PgHeapTuple<'a, AllocatedByRust>>, Infallible> {
    let received_at = session::now();
    if let Some(spool) = take_spool(Subtransaction::current()) {
        state::require_own_schema();
        spool.drain(trigger, |row| read_row(row, received_at), |records| post_batches(split_into_batches(records)));
    }
    Ok(None)
}

pub fn split_into_batches(mut records: impl Iterator<Item = Record>) -> impl Iterator<Item = Vec<Record>> {
    std::iter::from_fn(move || {
        let (mut batch, mut bytes) = (Vec::new(), 0);
        while bytes < MAX_BATCH_BYTES
            && let Some(record) = records.next()
        {
            bytes += RECORD_BYTES + record.payload.as_deref().map_or(0, <[u8]>::len);
            batch.push(record);
        }
        (!batch.is_empty()).then_some(batch)
    })
}

fn post_batches(mut batches: impl Iterator<Item = Vec<Record>>) {
    let parse_batch = |parser: &EventParser, records: &[Record]| -> Vec<Event> {
        records.iter().filter(|record| !record.is_heartbeat()).map(|record| parser.parse(record.clone())).collect()
    };
    let Some(first) = batches.next() else { return };
    let mut preparsed = Ledger::preparse(|parser| parse_batch(parser, &first));
    Ledger::with_write_lock(|ledger| {
        for records in std::iter::once(first).chain(batches) {
            ledger.observe_kafka_timestamps(records.iter().filter_map(|record| record.kafka_timestamp));
            if records.iter().any(Record::is_heartbeat) {
                ledger.extension_state.sink_heard_at = Some(session::now());
            }
            if ledger.extension_state.importing {
                stage_batch(ledger, records);
                continue;
            }
            let events = ledger.reuse_or_parse(preparsed.take(), |parser| parse_batch(parser, &records));
            let results = ledger.run(Mode::Live, |engine| engine.receive(&events));
            events.iter().zip(&results).for_each(|(event, result)| log_event(&ledger.parser, None, event, result));
            let outcomes = events.iter().map(|event| &event.record).zip(results.iter().map(classify_result));
            partitions::record_progress(&summarize_progress(outcomes));
        }
    });
}

/// Of tombstones, only one that erases a user's name is staged.
fn stage_batch(ledger: &mut Ledger, mut records: Vec<Record>) {
    records.retain(|record| !record.is_heartbeat());
    partitions::record_progress(&summarize_progress(records.iter().map(|record| (record, RecordOutcome::Staged))));
    let is_erasure =
        |record: &Record| matches!(ledger.parser.parse(record.clone()).command, Ok(Command::UserDisplay(_)));
    records.retain(|record| record.payload.is_some() || is_erasure(record));
    stage::append(records.into_iter(), &mut ledger.extension_state.staged_records);
}

/// A header, raw or in base64, is the fallback for its typed column.
fn read_row(row: &Row, received_at: Timestamp) -> Record {
    let get_bytes = |raw: &'static str, encoded: &'static str| {
        let decoded = || BASE64_STANDARD.decode(row.get_optional::<Vec<u8>>(encoded)?).ok();
        row.get_optional::<Vec<u8>>(raw).or_else(decoded)
    };
    let get_header = |raw, encoded| decode_header(&get_bytes(raw, encoded)?).map(Rc::from);
    let mut record = Record { received_at, ..records::read_delivered(row) };
    let origin = &mut record.origin;
    origin.message_id =
        origin.message_id.take().or_else(|| get_header("header_message_id", "header_message_id_base64"));
    origin.contract_version = origin.contract_version.or_else(|| {
        let text = get_header("header_contract_version", "header_contract_version_base64")?;
        text.trim_start_matches(['v', 'V']).trim_end_matches(".0").parse().ok()
    });
    record.header_time =
        get_bytes("header_event_time", "header_event_time_base64").and_then(|bytes| decode_time_header(&bytes));
    origin.traceparent =
        origin.traceparent.take().or_else(|| get_header("header_traceparent", "header_traceparent_base64"));
    let message_type = record.message_type.as_deref().and_then(|text| decode_header(text.as_bytes())).map(Rc::from);
    record.message_type = message_type.or_else(|| get_header("header_message_type", "header_message_type_base64"));
    record.kafka_timestamp =
        record.kafka_timestamp.or_else(|| row.get_optional("kafka_timestamp_ms").map(Timestamp::from_millis));
    record.drop_oversized();
    record
}
