//! What the first posting after an install, an upgrade or a restore checks and derives, under the posting lock.
//!
//! The views are in sql/security/restore.sql. They are read with the latest snapshot, since the caller's may be from
//! before the rows were loaded.

use super::operator_log;
use super::owner_query::{execute_as_owner, query_as_owner};
use crate::pg::{Row, Snapshot};
use pgrx::pg_sys::panic::ErrorReport;
use pgrx::{PgLogLevel, PgSqlErrorCode};
use std::time::Duration;
use wallet_core::engine::LedgerState;
use wallet_core::model::{OperationKind, compute_log_hash};

/// The previous writer releases the posting lock and its table locks in no fixed order, so the check is repeated.
const LOCK_CHECK_ATTEMPTS: u32 = 50;
const LOCK_CHECK_INTERVAL: Duration = Duration::from_millis(20);

/// Raises `WALLET_INCOMPLETE` if a table is being loaded, or lacks rows that `wallet.ledger_state` counts.
pub fn require_complete() {
    require_no_loader();
    let query = c"SELECT relation || ' ' || detail AS error FROM wallet_internal.incomplete_tables WHERE is_exact";
    let errors: Vec<String> = query_as_owner(Snapshot::Latest, query, &[], |row| row.get("error"));
    if !errors.is_empty() {
        raise_incomplete(&errors.join("; "));
    }
}

/// A loader that locks its table after this check waits for the posting lock in the table's insert guard.
fn require_no_loader() {
    let query = c"SELECT relation::text FROM wallet_internal.loading_tables ORDER BY 1";
    let mut tables: Vec<String> = Vec::new();
    for _ in 0..LOCK_CHECK_ATTEMPTS {
        tables = query_as_owner(Snapshot::Latest, query, &[], |row| row.get("relation"));
        if tables.is_empty() {
            return;
        }
        std::thread::sleep(LOCK_CHECK_INTERVAL);
        pgrx::check_for_interrupts!();
    }
    raise_incomplete(&format!("another session is loading {}", tables.join(", ")));
}

fn raise_incomplete(cause: &str) {
    let state = PgSqlErrorCode::ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE;
    ErrorReport::new(state, format!("WALLET_INCOMPLETE: {cause}"), "raise_incomplete")
        .set_detail("WALLET_INCOMPLETE")
        .set_hint(
            "Let the restore finish, or restore the whole database again. If only dead letters, the roster or \
             outgoing events are permanently lost, call wallet.accept_lost_rows(reason).",
        )
        .report(PgLogLevel::ERROR);
}

/// Computes what older releases did not store, and deletes the lookup keys of deleted dead letters.
pub fn derive_missing_state(state: &mut LedgerState) {
    let query = c"SELECT operation_kind, amount FROM wallet_internal.uncounted_settlement_sums";
    let read = |row: &Row| (row.get_variant::<OperationKind>("operation_kind"), row.get("amount"));
    for (kind, amount) in query_as_owner(Snapshot::Latest, query, &[], read) {
        state.settlement_totals[kind as usize] = amount;
    }
    state.has_legacy_adjustments.get_or_insert(state.transaction_counts[OperationKind::Adjustment as usize] > 0);
    state.covered_kinds = 0;
    let query = c"SELECT DISTINCT operation_kind FROM wallet.covered_keys";
    for kind in query_as_owner(Snapshot::Latest, query, &[], |row| row.get_variant("operation_kind")) {
        state.mark_covered(kind);
    }
    state
        .last_log_hash
        .get_or_insert_with(|| operator_log::with_entries(Snapshot::Latest, |entries| compute_log_hash(entries)));
    execute_as_owner(
        "DELETE FROM wallet_internal.letter_names n
         WHERE NOT EXISTS (SELECT FROM wallet.dead_letters l WHERE l.id = n.letter_id)",
        &[],
    );
}

/// The dead letters that release 0.2.0 settled with a manual adjustment.
pub fn list_settled_dead_letters() -> Vec<i64> {
    let query = c"SELECT dead_letter_id FROM wallet_internal.settled_dead_letters ORDER BY 1";
    query_as_owner(Snapshot::Latest, query, &[], |row| row.get("dead_letter_id"))
}
