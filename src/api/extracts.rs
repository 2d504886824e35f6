//! Extracts of the rewards service, which `wallet_internal.open_extract` opens with the caller's rights.

use super::cursor::Cursor;
use super::uuids::to_pg_uuid;
use crate::ledger::raise_error;
use crate::pg::{Amount, session};
use crate::store::state;
use pgrx::prelude::*;
use wallet_core::ingest::Record;
use wallet_core::model::{ErrorCode, Named, Timestamp};
use wallet_files::extract::{self, ExtractRow, ReadOptions};

/// Few, since a row of a relation may hold a megabyte.
const RELATION_ROWS_PER_FETCH: i64 = 100;

pub fn check_interrupts() {
    pgrx::check_for_interrupts!();
}

pub fn raise_invalid(detail: String) -> ! {
    raise_error(&ErrorCode::PayloadInvalid.with_detail(detail))
}

/// `cursor_name` names a cursor of `text[]` under `column_names`, or of one `bytea` if there are none.
pub fn read_rows(cursor_name: &str, column_names: &[String], is_import: bool) -> Vec<ExtractRow> {
    let currency = state::read_state_unlocked().0.currency;
    let (cursor, options) =
        (Cursor(cursor_name), ReadOptions { currency, is_import, check_interrupts: &check_interrupts });
    let rows = if column_names.is_empty() {
        cursor.with_first_bytes(|file| extract::read_file(file, &options))
    } else {
        // An oversized row arrives as null, which the cursor turns into an empty array.
        let rows = cursor.fetch_values::<Vec<String>>(RELATION_ROWS_PER_FETCH);
        extract::read_relation(column_names, rows.map(|cells| (!cells.is_empty()).then_some(cells)), &options)
    };
    cursor.close();
    rows.unwrap_or_else(|detail| raise_invalid(detail))
}

/// The records that an import of `rows` stages.
pub fn build_records(rows: &mut [ExtractRow], as_of: Timestamp) -> impl ExactSizeIterator<Item = Record> {
    extract::build_records(rows, as_of, session::now(), &check_interrupts)
        .unwrap_or_else(|detail| raise_invalid(detail))
}

#[pg_extern(sql = false)]
fn parse_extract(
    source: &str,
    columns: Vec<String>,
) -> TableIterator<
    'static,
    (
        name!(kind, &'static str),
        name!(source_id, pgrx::Uuid),
        name!(account_id, pgrx::Uuid),
        name!(account_kind, &'static str),
        name!(holder_id, Option<pgrx::Uuid>),
        name!(amount, Amount),
    ),
> {
    TableIterator::new(read_rows(source, &columns, false).into_iter().map(|row| {
        (
            row.kind.name(),
            to_pg_uuid(row.source_id),
            to_pg_uuid(row.account.id),
            row.account.kind.name(),
            row.account.holder.map(to_pg_uuid),
            Amount(row.amount),
        )
    }))
}
