//! The native functions behind settings and maintenance.

use super::uuids::{from_pg_uuid, to_pg_uuid};
use crate::ledger::Ledger;
use crate::pg::session;
use crate::store::lock_tables;
use crate::store::state::{self, StateLock};
use pgrx::pg_extern;
use wallet_core::engine::Mode;
use wallet_core::model::{AccountKey, AccountKind, Named};

const REPUBLISH_BATCH_SIZE: usize = 256;

#[pg_extern(sql = false)]
fn lock_ledger() {
    session::with_statement_log_suppressed(|| {
        StateLock::acquire();
        lock_tables();
    });
}

#[pg_extern(sql = false)]
fn wait_for_posting_lock() {
    session::wait_for_posting_lock(state::TABLE);
}

#[pg_extern(sql = false)]
fn open_ledger() {
    // A run of the engine reads the clock, so that the caller can see a jump that no posting has detected yet.
    Ledger::with_write_lock(|ledger| ledger.run(Mode::Live, |_| lock_tables()));
}

#[pg_extern(sql = false)]
fn retry_waiting_dead_letters(ids: Vec<i64>) {
    Ledger::with_write_lock(|ledger| ledger.run(Mode::Live, |engine| engine.retry_waiting_dead_letters(&ids)));
}

#[pg_extern(sql = false)]
fn republish_transactions(seqs: Vec<i64>, account_id: Option<pgrx::Uuid>) -> i64 {
    Ledger::with_write_lock(|ledger| {
        let republish = |seqs: &[i64]| {
            let transactions: Vec<_> =
                seqs.iter().filter_map(|seq| ledger.tables.find_transaction_by_seq(*seq)).collect();
            ledger.run(Mode::Live, |engine| engine.republish(&transactions, account_id.map(from_pg_uuid))) as i64
        };
        seqs.chunks(REPUBLISH_BATCH_SIZE).map(republish).sum()
    })
}

#[pg_extern(sql = false)]
fn account_id(kind: Option<&str>, holder: Option<pgrx::Uuid>) -> Option<pgrx::Uuid> {
    AccountKey::try_new(AccountKind::parse_name(kind?)?, holder.map(from_pg_uuid)).map(|account| to_pg_uuid(account.id))
}
