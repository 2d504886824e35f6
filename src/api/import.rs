//! The native parts of `wallet.import_extract` and `wallet.finish_import`.

use super::extracts::{self, raise_invalid};
use super::import_order::{self, NO_EVENT};
use super::inbox::split_into_batches;
use crate::ledger::{Ledger, raise_error};
use crate::pg::session;
use crate::store::stage::{self, Stage};
use pgrx::prelude::*;
use serde_json::json;
use std::ffi::CString;
use wallet_core::engine::{Mode, Operator};
use wallet_core::ingest::{Event, EventParser};
use wallet_core::model::{ErrorCode, SourceKind, Timestamp};

const RECORDS_PER_NOTICE: usize = 100_000;

/// Returns the number of sources.
#[pg_extern(sql = false)]
fn stage_extract(cursor_name: &str, column_names: Vec<String>, as_of_micros: i64) -> i64 {
    let as_of = Timestamp(as_of_micros);
    let mut rows = extracts::read_rows(cursor_name, &column_names, true);
    let has_opening = rows.iter().any(|row| row.kind == SourceKind::Opening);
    let records = extracts::build_records(&mut rows, as_of);
    let source_count = records.len() as i64;
    Ledger::with_write_lock(|ledger| {
        if !ledger.extension_state.importing {
            raise_error(&ErrorCode::NotFound.with_detail("no import is in progress; see wallet.begin_import()"));
        }
        stage::append(records, &mut ledger.extension_state.staged_records);
        ledger.record_extract(as_of, has_opening);
        let mut operator = Operator::default();
        operator.login = session::get_session_user();
        let details = json!({ "as_of": as_of.to_string(), "sources": source_count }).to_string();
        ledger
            .run(Mode::Import, |engine| engine.log_action("import_extract", "", &operator, Some(details)))
            .unwrap_or_else(|error| raise_error(&error));
    });
    source_count
}

/// Posts the stage in the order of its times, and returns the number of events that an extract covered.
#[pg_extern(sql = false)]
fn post_staged_records(undated_micros: Option<i64>, has_extract: bool) -> i64 {
    let default_time = undated_micros.map(Timestamp);
    Ledger::with_write_lock(|ledger| {
        let (mut stage, parser) = (Stage::open(), ledger.parser.clone());
        let mut order = import_order::sort_stage(&mut stage, &parser, default_time, has_extract)
            .unwrap_or_else(|detail| raise_invalid(detail));
        if has_extract {
            cover_extracted_keys(ledger, &mut stage);
        }
        let (mut posted_count, mut covered_count) = (0, 0);
        while let Some(mut events) = read_batch(&mut stage, &parser, &mut order) {
            events.iter_mut().for_each(|event| event.occurred_at = event.occurred_at.or(default_time));
            covered_count += ledger.run(Mode::Import, |engine| {
                engine.receive(&events);
                engine.covered_events
            });
            posted_count += events.len();
            report_progress(posted_count, ledger.extension_state.staged_records, events.len());
        }
        covered_count
    })
}

/// This comes before any posting, since an event may be dated earlier than the row that covers it.
fn cover_extracted_keys(ledger: &mut Ledger, stage: &mut Stage) {
    for records in split_into_batches(stage.scan().map(|(_, record)| record).filter(|record| record.is_operator_record))
    {
        let sources: Vec<Event> = records.into_iter().map(|record| ledger.parser.parse(record)).collect();
        ledger.run(Mode::Import, |engine| engine.cover_extracted(&sources));
    }
}

/// The next events in `order`. An extract's source has inherited the metadata of the events that it covers.
fn read_batch(
    stage: &mut Stage,
    parser: &EventParser,
    order: impl Iterator<Item = import_order::Step>,
) -> Option<Vec<Event>> {
    let (mut covered_events, mut record_count) = (Vec::new(), 0);
    let records = order.filter_map(|[_, id, event_id]| {
        if event_id != NO_EVENT {
            covered_events.push((event_id, record_count));
            return None;
        }
        record_count += 1;
        Some(stage.get(id))
    });
    let mut events: Vec<Event> =
        split_into_batches(records).next()?.into_iter().map(|record| parser.parse(record)).collect();
    // One payout order may be covered by thousands of sources, and is parsed once for all of those in the batch.
    covered_events.sort_unstable();
    for group in covered_events.chunk_by(|left, right| left.0 == right.0) {
        let covered = parser.parse(stage.get(group[0].0));
        group.iter().for_each(|&(_, index)| events[index].inherit_metadata(&covered));
    }
    Some(events)
}

/// Other sessions see `application_name` at once, though nothing is committed.
fn report_progress(posted_count: usize, total_count: i64, batch_size: usize) {
    let name = CString::new(format!("wallet import: {posted_count} of {total_count}")).expect("text without NUL");
    session::set_local_setting(c"application_name", &name);
    if posted_count % RECORDS_PER_NOTICE < batch_size {
        notice!("imported {posted_count} of {total_count} records");
    }
}
