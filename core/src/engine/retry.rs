//! Retries the dead letters that a posting may have unblocked.

use super::context::Engine;
use super::dead_letter::{DeadLetter, DeadLetterState, LookupKey};
use super::retry_scheduler::RetryTrigger;
use crate::ingest::Event;
use crate::model::{ErrorCode, Money, PrefetchKey, SourceKey, WaitCondition};
use crate::operations::{CANCELLED_VERSION, Command, LedgerView, PayloadSummary};
use std::collections::BTreeMap;
use uuid::Uuid;

impl Engine<'_> {
    /// Ends every batch and every action.
    pub(super) fn finish_batch(&mut self) {
        self.run_scheduled_retries();
        self.flush();
    }

    pub(super) fn run_scheduled_retries(&mut self) {
        loop {
            self.flush_if_full();
            if let Some(id) = self.scheduler.same_key_ids.pop_first() {
                self.recheck_same_key(id);
                continue;
            }
            let Some(trigger) = self.scheduler.triggers.pop_front() else { return };
            let (awaited_id, balance) = match trigger {
                RetryTrigger::Source(source) => {
                    self.retry_open_changes(source);
                    continue;
                }
                RetryTrigger::Transaction(key_id) => (key_id, Money::ZERO),
                RetryTrigger::Balance(account_id) if self.scheduler.is_deferring() => {
                    self.scheduler.deferred_account_ids.insert(account_id);
                    continue;
                }
                RetryTrigger::Balance(account_id) => (account_id, self.load_balance(account_id)),
            };
            if let Some((condition, id)) = self.scheduler.dequeue(awaited_id, balance, self.store) {
                self.scheduler.triggers.push_front(trigger);
                self.retry_dequeued(condition, id);
            }
        }
    }

    /// Oldest first, since periodic orders then use up their own period's credits, and the later ones need no retry.
    pub(super) fn run_deferred_retries(&mut self) {
        while !self.scheduler.deferred_account_ids.is_empty() {
            let mut candidates = BTreeMap::new();
            for account_id in std::mem::take(&mut self.scheduler.deferred_account_ids) {
                self.flush_if_full();
                let balance = self.load_balance(account_id);
                while let Some((condition, id)) = self.scheduler.dequeue(account_id, balance, self.store) {
                    candidates.entry(id).or_insert_with(Vec::new).push(condition);
                }
            }
            // A queue can hold an outdated condition of a dead letter beside its current one.
            for (id, conditions) in candidates {
                for condition in conditions {
                    let (account_id, min_balance) = condition.to_columns();
                    if self.load_balance(account_id) < min_balance {
                        self.scheduler.enqueue(id, Some(condition));
                    } else {
                        self.retry_dequeued(condition, id);
                        self.run_scheduled_retries();
                    }
                }
            }
        }
    }

    fn load_balance(&mut self, account_id: Uuid) -> Money {
        self.prefetch(PrefetchKey::Account(account_id));
        self.working_set.get_balance(account_id)
    }

    /// Does nothing if the dead letter has changed since it was queued with `condition`.
    fn retry_dequeued(&mut self, condition: WaitCondition, id: i64) {
        let dead_letter = self.store.get_dead_letter(id);
        let Some(dead_letter) = dead_letter.filter(|dead_letter| dead_letter.wait_condition == Some(condition)) else {
            return;
        };
        let next_condition = self.release_dead_letter(&self.parse_dead_letter(&dead_letter), dead_letter);
        if next_condition.is_some_and(|next| next.to_columns().0 != condition.to_columns().0) {
            self.scheduler.move_count = self.scheduler.move_count.map(|count| count + 1);
        }
    }

    /// In ascending order of version. A rejected change is retried too: the source may have its parties and pool now.
    fn retry_open_changes(&mut self, source: SourceKey) {
        let dead_letters = self.list_dead_letters(LookupKey::for_open_changes(source));
        let with_order = |dead_letter: DeadLetter| {
            let event = self.parse_dead_letter(&dead_letter);
            let order = match event.command.as_ref().ok()? {
                Command::DistributionAdjustment(adjustment) => (Some(adjustment.version), 0),
                Command::ReferralAccrual(_) => (Some(CANCELLED_VERSION), 0),
                Command::Restatement(restatement) => (restatement.target.version, restatement.target.restatement_count),
                _ => return None,
            };
            Some((order, event, dead_letter))
        };
        let mut changes: Vec<_> = dead_letters.into_iter().filter_map(with_order).collect();
        changes.sort_by_key(|(order, _, dead_letter)| (*order, dead_letter.id));
        for (_, event, dead_letter) in changes {
            self.release_dead_letter(&event, dead_letter);
        }
    }

    /// Returns what it waits for now, if it still waits.
    fn release_dead_letter(&mut self, event: &Event, dead_letter: DeadLetter) -> Option<WaitCondition> {
        let id = dead_letter.id;
        let result = self.post_or_store(event, Some(dead_letter), None);
        self.scheduler.released_ids.extend(result.is_ok().then_some(id));
        result.err()?.wait_condition.as_deref().copied()
    }

    /// One of the dead letter's keys has posted through another event.
    fn recheck_same_key(&mut self, id: i64) {
        let Some(dead_letter) = self.store.get_dead_letter(id) else { return };
        let is_correctable = !dead_letter.has_error_code(ErrorCode::IdempotencyConflict)
            && !dead_letter.has_error_code(ErrorCode::SourceDismissed);
        if dead_letter.state == DeadLetterState::Waiting {
            self.retry_dead_letter(dead_letter);
        } else if dead_letter.state == DeadLetterState::Rejected && is_correctable {
            let summaries = self.parser.list_summaries(&dead_letter.record);
            let is_posted = |summary: &PayloadSummary| summary.get_key().is_some_and(|key| self.is_posted(key));
            if !summaries.is_empty() && summaries.iter().all(is_posted) {
                self.close_dead_letter(DeadLetter { superseded: true, ..dead_letter }, DeadLetterState::Resolved, None);
            }
        }
    }

    /// If it fails, the dead letter records why.
    pub(super) fn retry_dead_letter(&mut self, dead_letter: DeadLetter) {
        let _ = self.post_or_store(&self.parse_dead_letter(&dead_letter), Some(dead_letter), None);
    }

    /// Retries those of `ids` that wait, in case their stored condition is out of date.
    pub fn retry_waiting_dead_letters(&mut self, ids: &[i64]) {
        for &id in ids {
            if let Some(dead_letter) =
                self.store.get_dead_letter(id).filter(|dead_letter| dead_letter.wait_condition.is_some())
            {
                self.retry_dead_letter(dead_letter);
                self.run_scheduled_retries();
            }
        }
        self.finish_batch();
    }
}
