//! The engine's fields. The other files of this directory add its methods, a job each.

use super::dead_letter::{DeadLetter, LookupKey};
use super::retry_scheduler::RetryScheduler;
use super::state::LedgerState;
use super::store::{Store, StoreReader};
use super::working_set::WorkingSet;
use crate::ingest::{Event, EventParser};
use crate::model::Timestamp;
use crate::operations::AdjustmentGap;
use std::collections::BTreeMap;
use std::rc::Rc;
use uuid::Uuid;

/// Past this many keys and accounts in the working set, it is flushed.
pub(super) const MAX_WORKING_SET_SIZE: usize = 30_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Live,
    /// History is recorded at its own time, and is not published.
    Import,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Outcome {
    Posted(Vec<Uuid>),
    Duplicate(Vec<Uuid>),
    Ignored,
}

impl Outcome {
    pub fn into_transaction_ids(self) -> Vec<Uuid> {
        match self {
            Self::Posted(ids) | Self::Duplicate(ids) => ids,
            Self::Ignored => Vec::new(),
        }
    }
}

pub struct Engine<'a, S: ?Sized = dyn Store + 'a> {
    pub(super) store: &'a mut S,
    pub(super) state: &'a mut LedgerState,
    /// An action that changes a setting replaces it.
    pub parser: Rc<EventParser>,
    pub(super) mode: Mode,
    pub(super) clock_correction: i64,
    pub(super) working_set: WorkingSet,
    pub(super) scheduler: RetryScheduler,
    /// How many events an extract's row stood for.
    pub covered_events: i64,
    /// How many events had an invalid time, by topic and cause.
    pub time_errors: BTreeMap<(String, String), i64>,
    pub adjustment_gaps: Vec<AdjustmentGap>,
}

/// It can plan and preview, and has no method that writes.
pub type ReadOnlyEngine<'a> = Engine<'a, dyn StoreReader + 'a>;

impl<'a, S: StoreReader + ?Sized> Engine<'a, S> {
    pub fn new(
        store: &'a mut S,
        state: &'a mut LedgerState,
        parser: Rc<EventParser>,
        mode: Mode,
        clock_correction: i64,
    ) -> Self {
        let scheduler = RetryScheduler::new(state.retained_dead_letters > 0 && store.has_waiting_dead_letters());
        Self {
            store,
            state,
            parser,
            mode,
            clock_correction,
            working_set: WorkingSet::default(),
            scheduler,
            covered_events: 0,
            time_errors: BTreeMap::new(),
            adjustment_gaps: Vec::new(),
        }
    }

    pub(super) fn parse_dead_letter(&self, dead_letter: &DeadLetter) -> Event {
        self.parser.parse(dead_letter.record.clone())
    }

    pub(super) fn list_dead_letters(&mut self, key: LookupKey) -> Vec<DeadLetter> {
        if self.state.retained_dead_letters == 0 {
            return Vec::new();
        }
        let ids = self.store.list_dead_letters_by_lookup_id(key.id, usize::MAX);
        ids.into_iter().filter_map(|id| self.store.get_dead_letter(id)).collect()
    }
}

impl Engine<'_> {
    pub(super) fn get_time(&self) -> Timestamp {
        self.store.get_wall_time().add_micros(self.clock_correction)
    }

    pub(super) fn flush(&mut self) {
        self.working_set.flush(self.store, self.state, self.mode == Mode::Live);
    }

    /// Only between two events, when nothing that is loaded is in use.
    pub(super) fn flush_if_full(&mut self) {
        if self.working_set.count_loaded() >= MAX_WORKING_SET_SIZE {
            self.flush();
        }
    }
}
