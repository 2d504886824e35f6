//! `wallet.ledger_state`: the one row that every posting statement reads first and writes last.

use super::journal::{read_hash, read_optional_hash};
use crate::pg::{KeyedTable, Row, RowId, Snapshot, TableName, session};
use pgrx::{PgSqlErrorCode, Spi, ereport};
use std::ffi::CStr;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use wallet_core::engine::LedgerState;
use wallet_core::model::{ChainHead, Clock, Currency, Money, Named, OperationKind, Timestamp};

pub const TABLE: TableName = TableName::in_wallet(c"ledger_state");
const PRIMARY_KEY: &CStr = c"ledger_state_0_3_0_pkey";
const ID: i64 = 1;

/// The columns that the engine knows nothing of.
#[derive(Clone, Copy)]
pub struct ExtensionState {
    /// The completeness check has passed.
    pub sealed: bool,
    pub importing: bool,
    pub staged_records: i64,
    pub sink_heard_at: Option<Timestamp>,
}

/// The columns of the kind's transaction count and of its sum on the settlement account.
fn get_total_columns(kind: OperationKind) -> (&'static str, &'static str) {
    match kind {
        OperationKind::CommissionCredit => ("commission_credits", "commission_credits_settled"),
        OperationKind::Adjustment => ("adjustments", "adjustments_settled"),
        OperationKind::ReferralCredit => ("referral_credits", "referral_credits_settled"),
        OperationKind::Correction => ("corrections", "corrections_settled"),
        OperationKind::PayoutDebit => ("payout_debits", "payout_debits_settled"),
        OperationKind::OpeningBalance => ("opening_balances", "opening_balances_settled"),
    }
}

/// A library and a schema of different releases would misread each other. A session checks the version once.
/// The row's key is named for its release, which shows an update that comes later.
pub fn require_own_schema() {
    const LIBRARY: &str = env!("CARGO_PKG_VERSION");
    static MATCHED: AtomicBool = AtomicBool::new(false);
    if !MATCHED.load(Relaxed) || !TABLE.has_index(PRIMARY_KEY) {
        let query = "SELECT extversion FROM pg_catalog.pg_extension WHERE extname OPERATOR(pg_catalog.=) 'wallet_ext'";
        let installed = Spi::connect(|client| client.select(query, None, &[])?.first().get_one::<String>());
        let installed = installed.ok().flatten().unwrap_or_default();
        if installed != LIBRARY {
            ereport!(
                ERROR,
                PgSqlErrorCode::ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE,
                format!(
                    "this session's wallet_ext library is version {LIBRARY}, and the schema is version {installed}: \
                     run ALTER EXTENSION wallet_ext UPDATE, and connect again"
                )
            );
        }
        MATCHED.store(true, Relaxed);
    }
}

fn open(snapshot: Snapshot) -> KeyedTable {
    require_own_schema();
    KeyedTable::open(TABLE, PRIMARY_KEY, "id", snapshot)
}

/// Without the posting lock, as the calling statement sees it.
pub fn read_state_unlocked() -> (LedgerState, ExtensionState) {
    open(Snapshot::Statement).get(ID, read).expect("WALLET_INCOMPLETE: wallet.ledger_state has lost its row")
}

fn read(row: &Row) -> (LedgerState, ExtensionState) {
    let state = LedgerState {
        currency: Currency {
            id: row.get("currency_id"),
            code: row.get("currency_code"),
            symbol: row.get("currency_symbol"),
        },
        head: ChainHead {
            seq: row.get("last_seq"),
            created_at: row.get("last_created_at"),
            hash: read_hash(row, "last_hash"),
        },
        last_outbox_seq: row.get("last_outbox_seq"),
        last_dead_letter_id: row.get("last_letter_id"),
        last_log_id: row.get("last_log_id"),
        last_log_hash: read_optional_hash(row, "last_log_hash"),
        mappings_stamp: row.get_optional("mappings_stamp"),
        adjustment_gaps: row.get("adjustment_gaps"),
        covered_kinds: row.get_optional("covered_kinds").unwrap_or(!0),
        has_legacy_adjustments: row.get_optional("has_legacy_adjustments"),
        transaction_counts: std::array::from_fn(|index| row.get(get_total_columns(OperationKind::ALL[index]).0)),
        settlement_totals: std::array::from_fn(|index| {
            row.get_optional(get_total_columns(OperationKind::ALL[index]).1).unwrap_or_default()
        }),
        duplicates: row.get("duplicates"),
        contract_version_warnings: row.get("contract_version_warnings"),
        covered_keys: row.get("covered_keys"),
        retained_dead_letters: row.get_optional("kept_letters").unwrap_or_default(),
        roster_rows: row.get_optional("roster_rows").unwrap_or_default(),
        last_link: read_optional_hash(row, "last_link"),
        id_floor: row.get_optional("id_floor").unwrap_or_default(),
        clock: Clock {
            boot: row.get_optional("boot_id").zip(row.get_optional("booted_at")),
            jumped: row.get("clock_jumped"),
        },
        cutover: row.get_optional("cutover"),
        extracted_at: row.get_optional("extracted_at"),
    };
    let extension_state = ExtensionState {
        sealed: row.get("sealed"),
        importing: row.get("importing"),
        staged_records: row.get("staged_records"),
        sink_heard_at: row.get_optional("sink_heard_at"),
    };
    (state, extension_state)
}

/// Proof that the posting lock is held.
pub struct StateLock {
    table: KeyedTable,
    row: RowId,
    /// The sums that the row holds. Encoding a `numeric` is slow, so `save` skips those that are unchanged.
    stored_totals: Option<[Money; OperationKind::ALL.len()]>,
}

impl StateLock {
    /// None if the row is missing.
    pub fn acquire() -> Option<(Self, LedgerState, ExtensionState)> {
        session::acquire_posting_lock(TABLE);
        session::increment_command_counter();
        let mut table = open(Snapshot::Latest);
        let (row, (state, extension_state)) = table.get(ID, |row| (row.id(), read(row)))?;
        if !table.is_visible_to_caller(row) {
            ereport!(
                ERROR,
                PgSqlErrorCode::ERRCODE_T_R_SERIALIZATION_FAILURE,
                "could not serialize access due to a concurrent wallet posting"
            );
        }
        let stored_totals = extension_state.sealed.then_some(state.settlement_totals);
        Some((Self { table, row, stored_totals }, state, extension_state))
    }

    /// Always writes, even if nothing posted: that is how an older snapshot learns that it is stale.
    pub fn save(mut self, state: &LedgerState, extension_state: &ExtensionState) {
        self.table.update(ID, self.row, |row| {
            row.set("last_seq", state.head.seq);
            row.set("last_created_at", state.head.created_at);
            row.set("last_hash", &state.head.hash[..]);
            row.set("last_outbox_seq", state.last_outbox_seq);
            row.set("last_letter_id", state.last_dead_letter_id);
            for (kind, count) in OperationKind::ALL.iter().zip(state.transaction_counts) {
                row.set(get_total_columns(*kind).0, count);
            }
            for (kind, sum) in OperationKind::ALL.iter().zip(state.settlement_totals) {
                if self.stored_totals.is_none_or(|stored| stored[*kind as usize] != sum) {
                    row.set(get_total_columns(*kind).1, sum);
                }
            }
            row.set("currency_id", state.currency.id);
            row.set("currency_code", state.currency.code.as_str());
            row.set("currency_symbol", state.currency.symbol.as_str());
            row.set("last_log_id", state.last_log_id);
            row.set("last_log_hash", state.last_log_hash.as_ref().map(|hash| &hash[..]));
            row.set("mappings_stamp", state.mappings_stamp);
            row.set("adjustment_gaps", state.adjustment_gaps);
            row.set("covered_kinds", state.covered_kinds);
            row.set("has_legacy_adjustments", state.has_legacy_adjustments);
            row.set("duplicates", state.duplicates);
            row.set("contract_version_warnings", state.contract_version_warnings);
            row.set("covered_keys", state.covered_keys);
            row.set("kept_letters", state.retained_dead_letters);
            row.set("roster_rows", state.roster_rows);
            row.set("last_link", state.last_link.as_ref().map(|link| &link[..]));
            row.set("boot_id", state.clock.boot.map(|(id, _)| id));
            row.set("booted_at", state.clock.boot.map(|(_, at)| at));
            row.set("clock_jumped", state.clock.jumped);
            row.set("cutover", state.cutover);
            row.set("extracted_at", state.extracted_at);
            row.set("sealed", extension_state.sealed);
            row.set("staged_records", extension_state.staged_records);
            row.set("sink_heard_at", extension_state.sink_heard_at);
        });
        session::increment_command_counter();
    }
}
