//! Reads the journal as the calling statement sees it: without the posting lock, in one snapshot.

use super::accounts;
use super::journal::{self, read_entry, read_transaction};
use super::{covered_keys, operator_log, state};
use crate::pg::{Index, ScanKey, Snapshot};
use uuid::Uuid;
use wallet_core::engine::{Audit, Finding};
use wallet_core::model::{Account, AccountKey, ChainHead, Entry, audit_log, make_transaction_id};

/// After these the search halves its range, so an uneven history cannot make it long.
const INTERPOLATIONS: u32 = 4;

pub struct AccountEntries(Index<2>);

impl AccountEntries {
    pub fn open() -> Self {
        Self(Index::open(journal::ENTRIES, c"ledger_entries_pkey", Snapshot::Statement))
    }

    /// The account's last entry before a transaction. Versions and transaction ids rise together, and an id starts
    /// with its time, so interpolation finds it in a few reads, and no index by time is needed.
    /// The account's row only guides the search: if it is wrong, the answer is still right.
    pub fn find_last_before(&mut self, account: &Account, end: Uuid) -> Option<Entry> {
        let (mut low, mut high, mut found) = (1, i64::MAX, None);
        let mut earlier = (1, make_transaction_id(account.created_at, 0));
        let mut later = (account.version, make_transaction_id(account.updated_at, 0));
        for round in 0.. {
            if low >= high {
                break;
            }
            let guess = if round < INTERPOLATIONS { interpolate(earlier, later, end) } else { low.midpoint(later.0) };
            let probe = guess.clamp(low, high - 1);
            let entries = self.0.seek([ScanKey::equal(account.key.id), ScanKey::at_least(probe)]);
            // The next entry costs no second search, and often ends it.
            for _ in 0..2 {
                match entries.next(read_entry) {
                    Some((id, entry)) if id < end => {
                        (low, earlier) = (entry.account_version.saturating_add(1), (entry.account_version, id));
                        found = Some(entry);
                    }
                    next => {
                        high = probe.max(low);
                        later = (high, next.map_or(later.1, |(id, _)| id));
                    }
                }
                if low >= high || high == probe {
                    break;
                }
            }
        }
        found
    }
}

/// The version at `id`, if entries came evenly between the two.
fn interpolate((first, first_id): (i64, Uuid), (last, last_id): (i64, Uuid), id: Uuid) -> i64 {
    let since_first = |id: Uuid| (id.as_u128() >> 80).saturating_sub(first_id.as_u128() >> 80).cast_signed();
    let (part, whole) = (since_first(id), since_first(last_id).max(1));
    (i128::from(first) + (i128::from(last) - i128::from(first)) * part.min(whole) / whole) as i64
}

fn open_account_index() -> Index {
    Index::open(accounts::TABLE, accounts::PRIMARY_KEY, Snapshot::Statement)
}

pub fn find_account(id: Uuid) -> Option<Account> {
    open_account_index().seek([ScanKey::equal(id)]).next(accounts::read)
}

/// Every account, with its last entry before a transaction.
pub fn list_openings(end: Uuid) -> Vec<(AccountKey, Option<Entry>)> {
    let (mut accounts, mut entries) = (open_account_index(), AccountEntries::open());
    let all = accounts.seek([ScanKey::at_least(Uuid::nil())]).read_remaining(accounts::read);
    all.map(|account| (account.key, entries.find_last_before(&account, end))).collect()
}

pub fn audit(from_seq: i64, clock_resets: Vec<i64>) -> Vec<Finding> {
    let (state, _) = state::read_state_unlocked();
    let last_trusted = from_seq.saturating_sub(1).min(state.head.seq);
    // A full audit trusts nothing, not even a row that was forged before the first.
    let trusted = journal::open_transactions_by_seq(Snapshot::Statement)
        .seek([ScanKey::equal(last_trusted)])
        .next(read_transaction)
        .filter(|_| last_trusted > 0);
    let first_id =
        trusted.as_ref().map_or(Uuid::nil(), |transaction| Uuid::from_u128(transaction.id.as_u128().saturating_add(1)));
    let mut audit =
        Audit::new(&state, trusted.as_ref().map_or(ChainHead::EMPTY, ChainHead::from_transaction), clock_resets);

    let mut history = AccountEntries::open();
    let mut accounts = open_account_index();
    for (account, currency_id) in accounts
        .seek([ScanKey::at_least(Uuid::nil())])
        .read_remaining(|row| (accounts::read(row), row.get("balance_currency_id")))
    {
        let opening = trusted.as_ref().and_then(|_| history.find_last_before(&account, first_id));
        audit.add_account(account, currency_id, opening);
    }

    // A merge of both tables in order of transaction id, which is the order of seq unless that is the fault.
    let mut transactions = journal::open_transactions_by_id(Snapshot::Statement);
    let mut entries = journal::open_entries_by_transaction(Snapshot::Statement);
    let mut entries = entries.seek([ScanKey::at_least(first_id)]).read_remaining(read_entry).peekable();
    let mut covers = covered_keys::open_chain_index(Snapshot::Statement);
    let first_seq = trusted.as_ref().map_or(i64::MIN, |transaction| transaction.seq);
    let mut covers = covers.seek([ScanKey::at_least(first_seq)]).read_remaining(covered_keys::read).peekable();
    for mut transaction in transactions.seek([ScanKey::at_least(first_id)]).read_remaining(read_transaction) {
        while let Some(covered) = covers.next_if(|covered| covered.after_seq < transaction.seq) {
            audit.check_covered_key(&covered);
        }
        while let Some((id, entry)) = entries.next_if(|(id, _)| *id <= transaction.id) {
            if id == transaction.id { transaction.entries.push(entry) } else { audit.report_orphan_entry(id, &entry) }
        }
        transaction.entries.sort_unstable_by_key(|entry| entry.account_id);
        audit.check_transaction(&transaction);
    }
    entries.for_each(|(id, entry)| audit.report_orphan_entry(id, &entry));
    covers.for_each(|covered| audit.check_covered_key(&covered));
    let check_log = |entries: &mut dyn Iterator<Item = _>| audit_log(entries, state.last_log_id, state.last_log_hash);
    for detail in operator_log::with_entries(Snapshot::Statement, check_log) {
        audit.report("log_chain", None, None, &detail);
    }
    audit.finish()
}
