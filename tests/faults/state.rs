//! The state that the simulation's threads share.

use crate::incidents::Incident;
use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use wallet_tests::SetOnDrop;
use wallet_tests::events::Fact;

/// Stands in for Kafka: a batch is redelivered until it is acknowledged.
#[derive(Default)]
pub struct Queue {
    /// The ledger's URL. It changes on a restore.
    pub url: String,
    pub next_index: usize,
    /// Batches from this index on are withheld, so that every fault meets work in progress.
    pub end_index: usize,
    pub acknowledged: BTreeSet<usize>,
    /// How many of the incidents' steps have run on the ledger at `url`.
    pub done_step_count: usize,
    /// True while a restored copy still lacks rows. Readers do not connect to it.
    pub is_loading: bool,
}

pub struct SimulationState {
    pub seed: u64,
    pub batches: Vec<Vec<Fact>>,
    pub incidents: Vec<Incident>,
    queue: Mutex<Queue>,
    report_lock: Mutex<()>,
    stopped: AtomicBool,
}

impl SimulationState {
    pub fn new(seed: u64, batches: Vec<Vec<Fact>>, incidents: Vec<Incident>, url: String) -> Self {
        let queue = Mutex::new(Queue { url, ..Queue::default() });
        Self { seed, batches, incidents, queue, report_lock: Mutex::default(), stopped: false.into() }
    }

    pub fn lock_queue(&self) -> MutexGuard<'_, Queue> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Keeps a blocking REINDEX apart from a report of several statements. As on any table, a reader's lock does not
    /// make REINDEX wait, so the two can lock the indexes in opposite orders. Writers must not need this.
    pub fn lock_reports(&self) -> MutexGuard<'_, ()> {
        self.report_lock.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn is_stopped(&self) -> bool {
        self.stopped.load(Ordering::Relaxed)
    }

    /// When one task returns or panics, the others stop.
    pub fn run_task<T>(&self, task: impl FnOnce(&Self) -> T) -> T {
        let _stop_guard = SetOnDrop(&self.stopped);
        task(self)
    }
}
