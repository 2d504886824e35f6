//! The engine's `Store`, on the tables.

use super::accounts::{self, Accounts};
use super::covered_keys::{self, CoveredKeys};
use super::dead_letters::{self, DeadLetters};
use super::journal::{self, Journal};
use super::lazy::Lazy;
use super::roster::Roster;
use super::{operator_log, outbox, state};
use crate::pg::{Snapshot, TableName, canonicalize_json, session};
use std::rc::Rc;
use uuid::Uuid;
use wallet_core::engine::{DeadLetter, LookupKey, Store, StoreReader, Writes};
use wallet_core::model::{
    Account, BusinessKey, CoveredKey, CoveredKeyRow, LogEntry, Money, RosterRow, Timestamp, Transaction,
};

/// For an operator's function, which may read these in SQL before the engine writes them.
pub fn lock_tables() {
    [state::TABLE, accounts::TABLE, journal::TRANSACTIONS, journal::ENTRIES, dead_letters::TABLE, operator_log::TABLE]
        .into_iter()
        .for_each(TableName::lock_for_writing);
}

pub struct Tables {
    accounts: Lazy<Accounts>,
    journal: Journal,
    covered_keys: CoveredKeys,
    dead_letters: DeadLetters,
    roster: Lazy<Roster>,
}

impl Tables {
    pub fn open(snapshot: Snapshot) -> Self {
        Self {
            accounts: Lazy::new(snapshot, Accounts::open),
            journal: Journal::open(snapshot),
            covered_keys: CoveredKeys::open(snapshot),
            dead_letters: DeadLetters::open(snapshot),
            roster: Lazy::new(snapshot, Roster::open),
        }
    }

    /// Writes the journal's buffered index entries, and then the buffered accounts, which add the least WAL.
    pub fn close(self, currency_id: i16) {
        self.journal.close();
        if let Some(mut accounts) = self.accounts.opened {
            accounts.flush(currency_id);
        }
    }

    pub fn find_transaction_by_seq(&mut self, seq: i64) -> Option<Transaction> {
        self.journal.find_by_seq(seq)
    }

    pub fn count_roster_rows(&mut self) -> usize {
        self.roster.get().count()
    }
}

impl StoreReader for Tables {
    fn get_account(&mut self, id: Uuid) -> Option<Account> {
        self.accounts.get().get(id)
    }

    fn get_transaction(&mut self, key: BusinessKey) -> Option<Transaction> {
        self.journal.find(key)
    }

    fn list_share_adjustments(&mut self, accrual_id: Uuid) -> Vec<Transaction> {
        self.journal.list_share_adjustments(accrual_id)
    }

    fn list_linked_transactions(&mut self, dead_letter_id: i64) -> Vec<Transaction> {
        self.journal.list_linked_transactions(dead_letter_id)
    }

    fn get_covered_key(&mut self, key: BusinessKey, posted_seq: Option<i64>) -> Option<Rc<CoveredKey>> {
        self.covered_keys.find(key, posted_seq)
    }

    fn scan_covered_keys(&mut self, accrual_id: Uuid, visit: &mut dyn FnMut(CoveredKeyRow) -> bool) {
        self.covered_keys.scan_backward(accrual_id, visit);
    }

    fn get_dead_letter(&mut self, id: i64) -> Option<DeadLetter> {
        self.dead_letters.get(id)
    }

    fn list_dead_letters_by_fingerprint(&mut self, fingerprint: Uuid) -> Vec<i64> {
        self.dead_letters.list_by_fingerprint(fingerprint)
    }

    fn list_dead_letters_by_lookup_id(&mut self, lookup_id: Uuid, limit: usize) -> Vec<i64> {
        self.dead_letters.list_by_lookup_id(lookup_id, limit)
    }

    fn has_waiting_dead_letters(&mut self) -> bool {
        self.dead_letters.has_waiting()
    }
}

impl Store for Tables {
    fn get_wall_time(&self) -> Timestamp {
        pgrx::check_for_interrupts!();
        session::now()
    }

    fn generate_uuid(&mut self) -> Uuid {
        session::generate_random_uuid()
    }

    fn write(&mut self, Writes { transactions, covers, accounts, outbox_events, currency }: Writes) {
        self.accounts.get().put(accounts, currency.id);
        self.journal.append(transactions);
        outbox::append(outbox_events, currency);
        covered_keys::append(covers);
        session::increment_command_counter();
    }

    fn find_business_key(&mut self, transaction_id: Uuid) -> Option<BusinessKey> {
        journal::find_business_key(transaction_id)
    }

    fn get_roster_row(&mut self, user_id: Uuid) -> Option<RosterRow> {
        self.roster.get().get(user_id)
    }

    fn put_roster_row(&mut self, row: &RosterRow) {
        self.roster.get().put(row);
    }

    fn put_dead_letter(&mut self, dead_letter: &DeadLetter) {
        self.dead_letters.put(dead_letter);
    }

    fn list_lookup_keys(&mut self, dead_letter_id: i64) -> Vec<LookupKey> {
        self.dead_letters.list_lookup_keys(dead_letter_id)
    }

    fn update_lookup_keys(&mut self, dead_letter_id: i64, added: &[LookupKey], removed: &[LookupKey]) {
        self.dead_letters.update_lookup_keys(dead_letter_id, added, removed);
    }

    fn list_waiting_dead_letters(&mut self, awaited_id: Uuid, limit: usize) -> Vec<(Money, i64)> {
        self.dead_letters.list_waiting(awaited_id, limit)
    }

    fn list_retained_dead_letters(&mut self, topic: Option<&str>) -> Vec<i64> {
        self.dead_letters.list_retained(topic)
    }

    fn canonicalize_json(&self, json: &str) -> String {
        canonicalize_json(json)
    }

    fn append_log_entry(&mut self, entry: &LogEntry) {
        operator_log::append(entry);
    }

    fn has_log_entry(&mut self, action_id: Uuid) -> bool {
        operator_log::contains_action(action_id)
    }

    fn find_last_log_entry(&mut self, actions: &[&str], subject: &str) -> Option<LogEntry> {
        let entries = actions.iter().filter_map(|action| operator_log::find_last_entry(action, subject));
        entries.max_by_key(|entry| entry.id)
    }
}
