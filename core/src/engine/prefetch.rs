//! Loads what an operation reads into the working set.

use super::context::{Engine, MAX_WORKING_SET_SIZE};
use super::dead_letter::LookupKey;
use super::store::StoreReader;
use crate::ingest::Event;
use crate::model::{BusinessKey, Leg, PrefetchKey, SETTLEMENT, Transaction};
use crate::operations::LedgerView;
use std::rc::Rc;

impl<S: StoreReader + ?Sized> Engine<'_, S> {
    pub(super) fn prefetch_event(&mut self, event: &Event) {
        if let Ok(command) = &event.command {
            command.list_prefetch_keys(&mut |key| self.prefetch(key));
        }
    }

    /// Lookups in a row, and in key order, keep the same index pages in the CPU's cache.
    /// A source is loaded when it is planned.
    pub(super) fn prefetch_batch(&mut self, events: &[Event]) {
        let (mut keys, mut account_ids) = (Vec::new(), Vec::new());
        for command in events.iter().filter_map(|event| event.command.as_ref().ok()) {
            if self.working_set.count_loaded() + keys.len() + account_ids.len() < MAX_WORKING_SET_SIZE / 2 {
                command.list_prefetch_keys(&mut |key| match key {
                    PrefetchKey::Write(key) | PrefetchKey::Read(key) => keys.push(key),
                    PrefetchKey::Account(id) => account_ids.push(id),
                    PrefetchKey::Source(_) => {}
                });
            }
        }
        keys.sort_unstable_by_key(|key| key.source_id.as_u128());
        account_ids.sort_unstable_by_key(|id| id.as_u128());
        account_ids.dedup();
        keys.into_iter().for_each(|key| self.prefetch(PrefetchKey::Read(key)));
        account_ids.into_iter().for_each(|id| self.prefetch(PrefetchKey::Account(id)));
    }

    pub(super) fn prefetch(&mut self, key: PrefetchKey) {
        match key {
            PrefetchKey::Account(id) => self.working_set.load_account(id, self.store),
            PrefetchKey::Read(key) => drop(self.working_set.load_key(key, self.store, self.state)),
            PrefetchKey::Write(key) => {
                // Only a dead letter can have been settled, so a plain credit never loads its source.
                let has_dead_letter = self.working_set.load_key(key, self.store, self.state);
                if let Some(source) = key.to_source_key().filter(|_| has_dead_letter)
                    && !self.list_dead_letters(LookupKey::for_operator_actions(source)).is_empty()
                {
                    self.prefetch(PrefetchKey::Source(source));
                }
            }
            PrefetchKey::Source(source) => {
                let history = self.load_source(source);
                let account_ids = history.list_shares().into_iter().map(|leg| leg.account.id);
                account_ids.chain([SETTLEMENT.id]).for_each(|id| self.working_set.load_account(id, self.store));
                self.working_set.sources.insert(source, history);
            }
        }
    }

    pub(super) fn find_transaction(&mut self, key: BusinessKey) -> Option<Rc<Transaction>> {
        self.prefetch(PrefetchKey::Read(key));
        self.working_set.get_shared_transaction(key)
    }

    pub(super) fn is_posted(&mut self, key: BusinessKey) -> bool {
        self.prefetch(PrefetchKey::Read(key));
        self.working_set.is_posted(key)
    }

    /// The entries of `transaction`, other than settlement's.
    pub(super) fn load_shares(&mut self, transaction: &Transaction) -> Vec<Leg> {
        let to_leg = |(id, change)| {
            self.prefetch(PrefetchKey::Account(id));
            Leg::new(self.working_set.get_account(id).expect("an entry has its account").key, change)
        };
        transaction.list_changes().filter(|(id, _)| *id != SETTLEMENT.id).map(to_leg).collect()
    }
}
