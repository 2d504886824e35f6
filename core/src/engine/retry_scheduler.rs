//! Which dead letters to retry next, after what has posted.
//!
//! A dead letter is retried only when the balance that it waits for is reached. One that debits a single account
//! then posts. An order to several accounts may find another one short, about once a batch at worst, so the bound
//! is waiting orders times batches.
//!
//! No known algorithm has a lower exponent. Let each vector of a set A be an order of one kopeck to the accounts
//! where it has a 1. For each vector of a set B, credit a kopeck to the accounts where it has a 0, and pay it out in
//! the next statement. An order can post only if its vector is orthogonal to one of B, and then one must. That decides
//! the orthogonal vectors problem, which takes quadratic time unless the strong exponential time hypothesis is false.

use super::store::Store;
use crate::model::{Money, SourceKey, Transaction, WaitCondition};
use foldhash::HashMap;
use std::collections::{BTreeSet, VecDeque};
use uuid::Uuid;

/// After this many retries that only moved an order to another of its accounts, a batch defers the rest to its end.
const MAX_MOVES_BEFORE_DEFERRAL: usize = 8;

#[derive(Clone, Copy)]
pub(super) enum RetryTrigger {
    /// The source has posted or changed.
    Source(SourceKey),
    /// The derived UUID of a business key that has posted.
    Transaction(Uuid),
    /// An account that was credited.
    Balance(Uuid),
}

/// The dead letters that wait for one id, by awaited balance. A credit reads only as many as it can pay for.
#[derive(Default)]
struct WaitQueue {
    entries: BTreeSet<(Money, i64)>,
    /// The last entry that was read, if the table holds more.
    page_cursor: Option<(Money, i64)>,
    page_size: usize,
}

#[derive(Default)]
pub(super) struct RetryScheduler {
    has_waiting_dead_letters: bool,
    pub triggers: VecDeque<RetryTrigger>,
    queues: HashMap<Uuid, WaitQueue>,
    /// Dead letters with a key that another event has posted.
    pub same_key_ids: BTreeSet<i64>,
    /// The dead letters that a retry has resolved.
    pub released_ids: Vec<i64>,
    /// The retries so far that found another account short. None where retries must not be deferred.
    pub move_count: Option<usize>,
    /// Credited accounts whose dead letters are retried at the end of the batch.
    pub deferred_account_ids: BTreeSet<Uuid>,
}

impl RetryScheduler {
    pub fn new(has_waiting_dead_letters: bool) -> Self {
        Self { has_waiting_dead_letters, ..Self::default() }
    }

    /// A source's changes are retried before its funds are offered to payouts, as they happened.
    pub fn schedule_dependents(&mut self, transaction: &Transaction) {
        if !self.has_waiting_dead_letters {
            return;
        }
        if let Some(source) = transaction.key.to_source_key() {
            self.schedule_source(source);
        } else if transaction.metadata.actor_user_id.is_some() {
            self.triggers.push_back(RetryTrigger::Transaction(transaction.key.derive_uuid(None)));
        }
        let credits = transaction.entries.iter().filter(|entry| entry.change > Money::ZERO);
        self.triggers.extend(credits.map(|entry| RetryTrigger::Balance(entry.account_id)));
    }

    /// Orders to the same accounts can all be retried after each credit, and each find another account short.
    pub fn is_deferring(&self) -> bool {
        self.move_count.is_some_and(|count| count >= MAX_MOVES_BEFORE_DEFERRAL)
    }

    pub fn schedule_source(&mut self, source: SourceKey) {
        self.triggers.push_front(RetryTrigger::Source(source));
    }

    pub fn enqueue(&mut self, id: i64, condition: Option<WaitCondition>) {
        let Some((awaited_id, balance)) = condition.map(WaitCondition::to_columns) else { return };
        self.has_waiting_dead_letters = true;
        if let Some(queue) = self.queues.get_mut(&awaited_id)
            && queue.page_cursor.is_none_or(|cursor| (balance, id) <= cursor)
        {
            queue.entries.insert((balance, id));
        }
    }

    /// Removes and returns the first dead letter that waits for at most `balance` on `awaited_id`.
    pub fn dequeue(&mut self, awaited_id: Uuid, balance: Money, store: &mut dyn Store) -> Option<(WaitCondition, i64)> {
        let queue = self.queues.entry(awaited_id).or_default();
        if queue.page_size == 0 || (queue.entries.is_empty() && queue.page_cursor.is_some()) {
            // Each read skips the dead letters that this batch has resolved, so pages double.
            queue.page_size = (2 * queue.page_size).max(2);
            let page = store.list_waiting_dead_letters(awaited_id, queue.page_size);
            queue.page_cursor = page.last().copied().filter(|_| page.len() == queue.page_size);
            queue.entries = page.into_iter().collect();
        }
        queue.entries.first().filter(|(min_balance, _)| *min_balance <= balance)?;
        queue.entries.pop_first().map(|(min_balance, id)| (WaitCondition::from_columns(awaited_id, min_balance), id))
    }
}
