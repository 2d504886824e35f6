//! The engine's store, in memory.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;
use uuid::Uuid;
use wallet_core::engine::{DeadLetter, LookupKey, Store, StoreReader, Writes};
use wallet_core::model::*;

pub const NOW: Timestamp = Timestamp(20_000 * DAY);

#[derive(Clone, Default)]
pub struct Tables {
    pub accounts: BTreeMap<Uuid, Account>,
    pub journal: Vec<Rc<Transaction>>,
    pub covers: Vec<CoveredKeyRow>,
    pub dead_letters: BTreeMap<i64, DeadLetter>,
    pub lookup_keys: BTreeMap<i64, Vec<LookupKey>>,
    pub log: Vec<LogEntry>,
    /// Each outbox event's transaction seq and account.
    pub published: BTreeSet<(i64, Uuid)>,
    roster: HashMap<Uuid, RosterRow>,
}

impl Tables {
    fn filter_journal(&self, is_match: impl Fn(&Transaction) -> bool) -> Vec<Transaction> {
        self.journal.iter().filter(|transaction| is_match(transaction)).map(|found| (**found).clone()).collect()
    }

    fn filter_dead_letters(&self, is_match: impl Fn(&DeadLetter) -> bool) -> Vec<i64> {
        self.dead_letters.values().filter(|dead_letter| is_match(dead_letter)).map(|found| found.id).collect()
    }
}

impl StoreReader for Tables {
    fn get_account(&mut self, id: Uuid) -> Option<Account> {
        self.accounts.get(&id).copied()
    }

    fn get_transaction(&mut self, key: BusinessKey) -> Option<Transaction> {
        self.filter_journal(|transaction| transaction.key == key).pop()
    }

    fn list_share_adjustments(&mut self, accrual_id: Uuid) -> Vec<Transaction> {
        self.filter_journal(|Transaction { metadata, .. }| {
            metadata.accrual_id == Some(accrual_id) && metadata.accrual_version.is_some()
        })
    }

    fn list_linked_transactions(&mut self, id: i64) -> Vec<Transaction> {
        self.filter_journal(|transaction| {
            transaction.metadata.manual.as_ref().is_some_and(|manual| manual.dead_letter_id == Some(id))
        })
    }

    /// As the indexes of `wallet.covered_keys` find it.
    fn get_covered_key(&mut self, key: BusinessKey, posted_seq: Option<i64>) -> Option<Rc<CoveredKey>> {
        let is_indexed =
            |row: &&CoveredKeyRow| row.cover.amount == Money::ZERO || row.cover.cause != CoverCause::Applied;
        let after_transaction = self.covers.iter().find(|row| Some(row.after_seq) == posted_seq);
        let mut rows = self.covers.iter().filter(is_indexed).chain(after_transaction);
        rows.find(|row| row.cover.key == key).map(|row| row.cover.clone())
    }

    fn scan_covered_keys(&mut self, accrual_id: Uuid, visit: &mut dyn FnMut(CoveredKeyRow) -> bool) {
        self.covers.iter().rev().filter(|row| row.cover.accrual_id == Some(accrual_id)).cloned().all(visit);
    }

    fn get_dead_letter(&mut self, id: i64) -> Option<DeadLetter> {
        self.dead_letters.get(&id).cloned()
    }

    fn list_dead_letters_by_fingerprint(&mut self, fingerprint: Uuid) -> Vec<i64> {
        self.filter_dead_letters(|dead_letter| dead_letter.is_retained() && dead_letter.fingerprint == fingerprint)
    }

    fn list_dead_letters_by_lookup_id(&mut self, lookup_id: Uuid, limit: usize) -> Vec<i64> {
        let matches = self.lookup_keys.iter().filter(|(_, keys)| keys.iter().any(|key| key.id == lookup_id));
        matches.map(|(id, _)| *id).take(limit).collect()
    }

    fn has_waiting_dead_letters(&mut self) -> bool {
        self.dead_letters.values().any(|dead_letter| dead_letter.wait_condition.is_some())
    }
}

impl Store for Tables {
    fn get_wall_time(&self) -> Timestamp {
        NOW
    }

    fn generate_uuid(&mut self) -> Uuid {
        Uuid::from_u128(fastrand::u128(..))
    }

    fn write(&mut self, writes: Writes) {
        for transaction in writes.transactions {
            assert!(self.get_transaction(transaction.key).is_none(), "a key posts once");
            self.journal.push(transaction.clone());
        }
        for row in writes.covers {
            assert!(self.covers.iter().all(|other| other.cover.key != row.cover.key), "a key is covered once");
            self.covers.push(row.clone());
        }
        self.accounts.extend(writes.accounts.iter().map(|account| (account.key.id, *account)));
        for event in writes.outbox_events {
            assert!(self.published.insert((event.transaction.seq, event.account.id)), "an entry is published once");
        }
    }

    fn find_business_key(&mut self, id: Uuid) -> Option<BusinessKey> {
        self.journal.iter().find(|transaction| transaction.id == id).map(|transaction| transaction.key)
    }

    fn get_roster_row(&mut self, user_id: Uuid) -> Option<RosterRow> {
        self.roster.get(&user_id).cloned()
    }

    fn put_roster_row(&mut self, row: &RosterRow) {
        self.roster.insert(row.user_id, row.clone());
    }

    fn put_dead_letter(&mut self, dead_letter: &DeadLetter) {
        self.dead_letters.insert(dead_letter.id, dead_letter.clone());
    }

    fn list_lookup_keys(&mut self, id: i64) -> Vec<LookupKey> {
        self.lookup_keys.get(&id).cloned().unwrap_or_default()
    }

    fn update_lookup_keys(&mut self, id: i64, added: &[LookupKey], removed: &[LookupKey]) {
        let keys = self.lookup_keys.entry(id).or_default();
        keys.retain(|key| !removed.contains(key));
        keys.extend(added);
    }

    fn list_waiting_dead_letters(&mut self, awaited_id: Uuid, limit: usize) -> Vec<(Money, i64)> {
        let to_entry = |dead_letter: &DeadLetter| {
            let (id, balance) = dead_letter.wait_condition?.to_columns();
            (id == awaited_id).then_some((balance, dead_letter.id))
        };
        self.dead_letters.values().filter_map(to_entry).collect::<BTreeSet<_>>().into_iter().take(limit).collect()
    }

    fn list_retained_dead_letters(&mut self, topic: Option<&str>) -> Vec<i64> {
        self.filter_dead_letters(|dead_letter| {
            dead_letter.is_retained() && (topic.is_none() || dead_letter.record.origin.topic.as_deref() == topic)
        })
    }

    fn canonicalize_json(&self, json: &str) -> String {
        json.to_owned()
    }

    fn append_log_entry(&mut self, entry: &LogEntry) {
        self.log.push(entry.clone());
    }

    fn has_log_entry(&mut self, action_id: Uuid) -> bool {
        self.log.iter().any(|entry| entry.action_id == action_id)
    }

    fn find_last_log_entry(&mut self, actions: &[&str], subject: &str) -> Option<LogEntry> {
        self.log.iter().rfind(|entry| actions.contains(&entry.action.as_str()) && entry.subject == subject).cloned()
    }
}
