//! What the engine asks of a database.

use super::dead_letter::{DeadLetter, LookupKey};
use super::outbox_event::OutboxEvent;
use crate::model::{
    Account, BusinessKey, CoveredKey, CoveredKeyRow, Currency, LogEntry, Money, RosterRow, Timestamp, Transaction,
};
use std::rc::Rc;
use uuid::Uuid;

/// What a batch has decided.
pub struct Writes<'a> {
    pub transactions: &'a [Rc<Transaction>],
    pub covers: &'a [CoveredKeyRow],
    pub accounts: &'a [Account],
    pub outbox_events: &'a [OutboxEvent<'a>],
    pub currency: &'a Currency,
}

/// All that planning needs. An engine on this alone has no method that writes.
pub trait StoreReader {
    fn get_account(&mut self, id: Uuid) -> Option<Account>;
    fn get_transaction(&mut self, key: BusinessKey) -> Option<Transaction>;
    /// The share adjustments of an accrual. Those of the current call may be missing.
    fn list_share_adjustments(&mut self, accrual_id: Uuid) -> Vec<Transaction>;
    /// The transactions with this `dead_letter_id`, sorted by seq.
    fn list_linked_transactions(&mut self, dead_letter_id: i64) -> Vec<Transaction>;

    /// `posted_seq` is the seq of the transaction with this key, if there is one.
    fn get_covered_key(&mut self, key: BusinessKey, posted_seq: Option<i64>) -> Option<Rc<CoveredKey>>;
    /// Calls `visit` on the rows with this `accrual_id`, newest first, until it returns false.
    fn scan_covered_keys(&mut self, accrual_id: Uuid, visit: &mut dyn FnMut(CoveredKeyRow) -> bool);

    fn get_dead_letter(&mut self, id: i64) -> Option<DeadLetter>;
    /// Only those that [`DeadLetter::is_retained`].
    fn list_dead_letters_by_fingerprint(&mut self, fingerprint: Uuid) -> Vec<i64>;
    fn list_dead_letters_by_lookup_id(&mut self, lookup_id: Uuid, limit: usize) -> Vec<i64>;
    fn has_waiting_dead_letters(&mut self) -> bool;
}

/// Each read sees every write before it. Nobody else writes meanwhile.
pub trait Store: StoreReader {
    fn get_wall_time(&self) -> Timestamp;
    fn generate_uuid(&mut self) -> Uuid;
    fn write(&mut self, writes: Writes);
    fn find_business_key(&mut self, transaction_id: Uuid) -> Option<BusinessKey>;

    fn get_roster_row(&mut self, user_id: Uuid) -> Option<RosterRow>;
    fn put_roster_row(&mut self, row: &RosterRow);

    fn put_dead_letter(&mut self, dead_letter: &DeadLetter);
    fn list_lookup_keys(&mut self, dead_letter_id: i64) -> Vec<LookupKey>;
    fn update_lookup_keys(&mut self, dead_letter_id: i64, added: &[LookupKey], removed: &[LookupKey]);
    /// The awaited balance and the id of each, the least first.
    fn list_waiting_dead_letters(&mut self, awaited_id: Uuid, limit: usize) -> Vec<(Money, i64)>;
    /// Sorted by id. With a `topic`, only its own.
    fn list_retained_dead_letters(&mut self, topic: Option<&str>) -> Vec<i64>;

    /// `json` as the log will return it.
    fn canonicalize_json(&self, json: &str) -> String;
    fn append_log_entry(&mut self, entry: &LogEntry);
    fn has_log_entry(&mut self, action_id: Uuid) -> bool;
    fn find_last_log_entry(&mut self, actions: &[&str], subject: &str) -> Option<LogEntry>;
}
