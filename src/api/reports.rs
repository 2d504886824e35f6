//! What the SQL of the reports, of the lists and of `wallet.verify` needs from Rust.

use super::uuids::{from_pg_uuid, to_pg_uuid};
use crate::pg::Amount;
use crate::store::history::{self, AccountEntries};
use pgrx::pg_sys::panic::ErrorReport;
use pgrx::prelude::*;
use wallet_core::model::Named;

type Id = Option<pgrx::Uuid>;

#[pg_extern(sql = false)]
fn audit_journal(
    from_seq: i64,
    clock_resets: Vec<i64>,
) -> TableIterator<
    'static,
    (name!(invariant, &'static str), name!(seq, Option<i64>), name!(account_id, Id), name!(detail, String)),
> {
    TableIterator::new(
        history::audit(from_seq, clock_resets)
            .into_iter()
            .map(|finding| (finding.invariant, finding.seq, finding.account_id.map(to_pg_uuid), finding.detail)),
    )
}

#[pg_extern(sql = false)]
fn find_version_before(account_id: pgrx::Uuid, transaction_id: pgrx::Uuid) -> Option<i64> {
    let last = AccountEntries::open()
        .find_last_before(&history::find_account(from_pg_uuid(account_id))?, from_pg_uuid(transaction_id));
    Some(last.map_or(0, |entry| entry.account_version))
}

#[pg_extern(sql = false)]
fn list_opening_balances(
    transaction_id: pgrx::Uuid,
) -> TableIterator<
    'static,
    (
        name!(account_id, pgrx::Uuid),
        name!(account_kind, &'static str),
        name!(holder_id, Id),
        name!(entries, i64),
        name!(balance, Amount),
    ),
> {
    TableIterator::new(history::list_openings(from_pg_uuid(transaction_id)).into_iter().map(|(account, last)| {
        let (entries, balance) = last.map(|entry| (entry.account_version, entry.balance_after)).unwrap_or_default();
        (to_pg_uuid(account.id), account.kind.name(), account.holder.map(to_pg_uuid), entries, Amount(balance))
    }))
}

/// It runs for each row of a scan, where PL/pgSQL would cost several times as much as the scan.
#[pg_extern(sql = false)]
fn check_scan_deadline(deadline: Option<TimestampWithTimeZone>, hint: &[u8]) -> bool {
    if deadline.is_some_and(|deadline| i64::from(pgrx::datum::clock_timestamp()) > i64::from(deadline)) {
        let message = "WALLET_SCAN_TIMEOUT: the list was cancelled after a sixth of statement_timeout, \
                       since its filter, order or count reads too many rows";
        ErrorReport::new(PgSqlErrorCode::ERRCODE_INVALID_PARAMETER_VALUE, message, "check_scan_deadline")
            .set_detail("WALLET_SCAN_TIMEOUT")
            .set_hint(String::from_utf8_lossy(hint))
            .report(PgLogLevel::ERROR);
    }
    true
}
