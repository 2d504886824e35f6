//! The part of the ledger that a batch has loaded, with its pending writes on top.

use super::dead_letter::LookupKey;
use super::outbox_event::OutboxEvent;
use super::state::LedgerState;
use super::store::{Store, StoreReader, Writes};
use crate::model::{
    Account, BusinessKey, ChainHead, CoveredKey, CoveredKeyRow, Draft, Entry, Hash, Leg, MessageMetadata, Money,
    SETTLEMENT, Source, SourceKey, Timestamp, Transaction, get_hash_version, hash_covered_key, hash_transaction,
    make_transaction_id, sum_changes,
};
use crate::operations::{LedgerView, SourceHistory};
use foldhash::HashMap;
use std::rc::Rc;
use uuid::Uuid;

const NOT_PREFETCHED: &str = "an operation reads only what it lists in its prefetch keys";

#[derive(Default)]
struct LoadedKey {
    transaction: Option<Rc<Transaction>>,
    cover: Option<Rc<CoveredKey>>,
    /// Whether a dead letter names the key. It may have been resolved since.
    has_dead_letter: bool,
}

#[derive(Default)]
pub(super) struct WorkingSet {
    accounts: HashMap<Uuid, Option<Account>>,
    keys: HashMap<BusinessKey, LoadedKey>,
    /// Each is rebuilt whenever it is prefetched.
    pub sources: HashMap<SourceKey, SourceHistory>,
    transactions: Vec<Rc<Transaction>>,
    covers: Vec<CoveredKeyRow>,
    /// Indexes into `covers`, by `accrual_id`.
    covers_by_accrual: HashMap<Uuid, Vec<usize>>,
}

impl WorkingSet {
    pub fn load_account(&mut self, id: Uuid, store: &mut (impl StoreReader + ?Sized)) {
        self.accounts.entry(id).or_insert_with(|| store.get_account(id));
    }

    /// Returns whether a dead letter names the key.
    pub fn load_key(&mut self, key: BusinessKey, store: &mut (impl StoreReader + ?Sized), state: &LedgerState) -> bool {
        let loaded = self.keys.entry(key).or_insert_with(|| {
            let transaction = store.get_transaction(key).map(Rc::new);
            let posted_seq = transaction.as_ref().map(|transaction| transaction.seq);
            let cover = state.may_be_covered(key.kind).then(|| store.get_covered_key(key, posted_seq)).flatten();
            let has_dead_letter = state.retained_dead_letters > 0
                && !store.list_dead_letters_by_lookup_id(LookupKey::from_business_key(key).id, 1).is_empty();
            LoadedKey { transaction, cover, has_dead_letter }
        });
        loaded.has_dead_letter
    }

    pub fn get_shared_transaction(&self, key: BusinessKey) -> Option<Rc<Transaction>> {
        self.keys.get(&key).expect(NOT_PREFETCHED).transaction.clone()
    }

    pub fn count_loaded(&self) -> usize {
        self.keys.len() + self.accounts.len()
    }

    pub fn has_dead_letter(&self, key: BusinessKey) -> bool {
        self.keys.get(&key).expect(NOT_PREFETCHED).has_dead_letter
    }

    pub fn mark_dead_letter(&mut self, key: BusinessKey) {
        self.keys.entry(key).and_modify(|loaded| loaded.has_dead_letter = true);
    }

    /// The covered keys with this `accrual_id` that are not written yet, newest first.
    pub fn list_pending_covers(&self, accrual_id: Uuid) -> impl Iterator<Item = &CoveredKeyRow> {
        self.covers_by_accrual.get(&accrual_id).into_iter().flatten().rev().map(|index| &self.covers[*index])
    }

    pub fn list_pending_transactions(&self) -> impl Iterator<Item = &Transaction> {
        self.transactions.iter().map(Rc::as_ref)
    }

    /// Makes `draft` the next transaction of the chain. Every transaction passes these assertions, in every build.
    pub fn append_transaction(
        &mut self,
        draft: Draft,
        origin: MessageMetadata,
        occurred_at: Timestamp,
        created_at: Timestamp,
        state: &mut LedgerState,
    ) -> Rc<Transaction> {
        let to_entry = |&Leg { account: key, change }: &Leg| {
            let unopened = Account { key, balance: Money::ZERO, version: 0, created_at, updated_at: created_at };
            let account = self.accounts.get_mut(&key.id).expect(NOT_PREFETCHED).get_or_insert(unopened);
            account.balance += change;
            account.version += 1;
            account.updated_at = created_at;
            assert!(key.holder.is_none() || account.balance >= Money::ZERO, "the {key} would go below zero");
            Entry { account_id: key.id, change, balance_after: account.balance, account_version: account.version }
        };
        let entries: Vec<Entry> = draft.list_legs().iter().map(to_entry).collect();
        let sum: Money = entries.iter().map(|entry| entry.change).sum();
        assert!(sum == Money::ZERO && !entries.is_empty(), "the debits of {:?} do not equal its credits", draft.key);

        let reported_key = draft.metadata.get_restated_source().map_or(draft.key, SourceKey::to_original_key);
        state.settlement_totals[reported_key.kind as usize] += sum_changes(draft.list_legs(), SETTLEMENT.kind);
        state.transaction_counts[draft.key.kind as usize] += 1;
        let seq = state.head.seq + 1;
        let mut transaction = Transaction {
            id: make_transaction_id(created_at.max(state.id_floor), seq),
            seq,
            entries,
            key: draft.key,
            hash_version: get_hash_version(&draft.metadata),
            metadata: draft.metadata,
            origin,
            occurred_at,
            created_at,
            hash: Hash::default(),
        };
        transaction.hash = hash_transaction(&state.get_last_link(), state.currency.id, &transaction);
        (state.head, state.last_link) = (ChainHead::from_transaction(&transaction), None);

        let transaction = Rc::new(transaction);
        let slot = &mut self.keys.get_mut(&transaction.key).expect(NOT_PREFETCHED).transaction;
        assert!(slot.replace(transaction.clone()).is_none(), "{:?} has posted already", transaction.key);
        self.transactions.push(transaction.clone());
        transaction
    }

    /// Records `source` under `key`, directly after the key's transaction if it has one.
    pub fn append_revision(&mut self, key: BusinessKey, digest: Uuid, source: &Source, state: &mut LedgerState) {
        let posted = self.transactions.last().filter(|last| last.key == key && state.last_link.is_none());
        let credits = posted.iter().flat_map(|posted| &posted.entries).map(|entry| entry.change.max(Money::ZERO));
        self.append_cover(CoveredKey::from_revision(key, digest, source, credits.sum()), state);
    }

    pub fn append_cover(&mut self, cover: CoveredKey, state: &mut LedgerState) {
        let cover = Rc::new(cover);
        state.covered_keys += 1;
        state.mark_covered(cover.key.kind);
        let slot = &mut self.keys.get_mut(&cover.key).expect(NOT_PREFETCHED).cover;
        assert!(slot.replace(cover.clone()).is_none(), "{:?} is covered already", cover.key);
        if let Some(accrual_id) = cover.accrual_id {
            self.covers_by_accrual.entry(accrual_id).or_default().push(self.covers.len());
        }
        let row = CoveredKeyRow { id: state.covered_keys, after_seq: state.head.seq, cover };
        state.last_link = Some(hash_covered_key(&state.get_last_link(), &row));
        self.covers.push(row);
    }

    /// One for each entry on a holder's account, or on `only_account_id`. The accounts must be loaded.
    pub fn build_outbox_events<'a>(
        &self,
        transactions: impl Iterator<Item = &'a Transaction>,
        only_account_id: Option<Uuid>,
        state: &mut LedgerState,
    ) -> Vec<OutboxEvent<'a>> {
        let mut events = Vec::new();
        for transaction in transactions {
            for entry in &transaction.entries {
                let account = self.get_account(entry.account_id).expect("an entry has its account").key;
                if account.holder.is_some() && only_account_id.is_none_or(|id| id == account.id) {
                    state.last_outbox_seq += 1;
                    events.push(OutboxEvent { seq: state.last_outbox_seq, transaction, entry, account });
                }
            }
        }
        events
    }

    /// Writes what is pending, each account once, and empties the working set.
    pub fn flush(&mut self, store: &mut dyn Store, state: &mut LedgerState, publishes: bool) {
        if !self.transactions.is_empty() || !self.covers.is_empty() {
            let published = self.transactions.iter().filter(|_| publishes).map(Rc::as_ref);
            let outbox_events = &self.build_outbox_events(published, None, state);
            let entries = self.transactions.iter().flat_map(|transaction| &transaction.entries);
            let accounts: Vec<Account> = entries.filter_map(|entry| self.accounts.remove(&entry.account_id)?).collect();
            let (transactions, covers, currency) = (&self.transactions, &self.covers, &state.currency);
            store.write(Writes { transactions, covers, accounts: &accounts, outbox_events, currency });
        }
        *self = Self::default();
    }
}

impl LedgerView for WorkingSet {
    fn get_account(&self, id: Uuid) -> Option<&Account> {
        self.accounts.get(&id).expect(NOT_PREFETCHED).as_ref()
    }

    fn get_transaction(&self, key: BusinessKey) -> Option<&Transaction> {
        self.keys.get(&key).expect(NOT_PREFETCHED).transaction.as_deref()
    }

    fn get_covered_key(&self, key: BusinessKey) -> Option<&CoveredKey> {
        self.keys.get(&key).expect(NOT_PREFETCHED).cover.as_deref()
    }

    fn find_source(&self, key: SourceKey) -> Option<&SourceHistory> {
        self.sources.get(&key)
    }
}
