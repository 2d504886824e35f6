//! Groups an extract's rows by source, into the records that an import stages.

use super::header::Column;
use super::references::{merge_references, merge_value};
use super::row::{ExtractRow, References};
use crate::interrupt::CheckInterrupts;
use serde::Serialize;
use uuid::Uuid;
use wallet_core::ingest::Record;
use wallet_core::model::{Money, Named, SourceKind, Timestamp, find_repeated_recipient};
use wallet_core::operations::EventType;

/// The payload of a `wallet:extracted` record. Its member names are a stored format.
#[derive(Serialize)]
#[serde(rename_all = "PascalCase")]
struct Payload {
    kind: &'static str,
    source_id: Uuid,
    #[serde(skip_serializing_if = "Option::is_none")]
    version: Option<i64>,
    as_of: Timestamp,
    #[serde(flatten)]
    references: References,
    rows: Vec<PayloadRow>,
}

#[derive(Serialize)]
#[serde(rename_all = "PascalCase")]
struct PayloadRow {
    account_kind: &'static str,
    amount: Money,
    #[serde(skip_serializing_if = "Option::is_none")]
    holder_id: Option<Uuid>,
}

/// One record for each source, in the order in which those of one moment should post.
pub fn build_records<'a>(
    rows: &'a mut [ExtractRow],
    as_of: Timestamp,
    received_at: Timestamp,
    check_interrupts: CheckInterrupts<'a>,
) -> Result<impl ExactSizeIterator<Item = Record>, String> {
    rows.sort_unstable_by_key(|row| {
        check_interrupts();
        (row.source_id, get_posting_order(row.kind), row.location)
    });
    let earliest_time = rows.iter().filter_map(|row| row.occurred_at).fold(as_of, Timestamp::min);
    let mut sources: Vec<&[ExtractRow]> =
        rows.chunk_by(|left, right| (left.source_id, left.kind) == (right.source_id, right.kind)).collect();
    sources.sort_unstable_by_key(|rows| {
        check_interrupts();
        (get_posting_order(rows[0].kind), rows[0].location)
    });
    // The payloads are built twice, since keeping them would double the memory.
    for rows in &sources {
        check_interrupts();
        build_payload(rows, as_of)?;
    }
    Ok(sources.into_iter().map(move |rows| {
        check_interrupts();
        let payload = build_payload(rows, as_of).expect("every source was validated");
        let payload = serde_json::to_vec(&payload).expect("a payload is valid JSON");
        Record {
            event_time: Some(rows.iter().filter_map(|row| row.occurred_at).min().unwrap_or(earliest_time)),
            ..Record::from_operator(EventType::Extracted, payload, received_at)
        }
    }))
}

/// Within a day credits go before payouts.
fn get_posting_order(kind: SourceKind) -> u8 {
    match kind {
        SourceKind::Opening => 0,
        SourceKind::Commission => 1,
        SourceKind::Referral => 2,
        SourceKind::Payout => 3,
    }
}

/// `rows` are those of one source, in the order of the file.
fn build_payload(rows: &[ExtractRow], as_of: Timestamp) -> Result<Payload, String> {
    let ExtractRow { kind, source_id, location: first_location, .. } = rows[0];
    if let Some(index) = find_repeated_recipient(kind, rows.iter().map(|row| row.account.kind)) {
        let error = format!("its source has another recipient of the same type, on {}", rows[index].location);
        return Err(first_location.format_error(error));
    }
    if kind != SourceKind::Opening && rows.iter().all(|row| row.occurred_at.is_none()) {
        return Err(first_location.format_error("it has no date"));
    }
    let (mut version, mut references) = (None, References::default());
    for row in rows {
        if row.occurred_at > Some(as_of) {
            return Err(row.location.format_error("its date is after as_of"));
        }
        let describe_conflict = |column: Column| {
            let name = column.name();
            row.location
                .format_error(format_args!("its source, which starts on {first_location}, has more than one {name}"))
        };
        merge_value(&mut version, row.version.as_ref(), Column::Version).map_err(describe_conflict)?;
        if let Some(row_references) = &row.references {
            merge_references(&mut references, row_references).map_err(describe_conflict)?;
        }
    }
    let rows = rows.iter().map(|ExtractRow { account, amount, .. }| PayloadRow {
        account_kind: account.kind.name(),
        amount: *amount,
        holder_id: account.holder,
    });
    Ok(Payload { kind: kind.name(), source_id, version, as_of, references, rows: rows.collect() })
}
