//! The entry points for events. A batch comes in parsed, and is prefetched, planned and written.

use super::context::{Engine, Mode, Outcome};
use super::dead_letter::DeadLetterState;
use super::store::Writes;
use crate::ingest::{Event, Record};
use crate::model::{CoverCause, LedgerError, PrefetchKey, Transaction};
use crate::operations::{Command, LedgerView};
use uuid::Uuid;

impl Engine<'_> {
    /// Posts events from the inbox. One that fails becomes a dead letter.
    pub fn receive(&mut self, events: &[Event]) -> Vec<Result<Outcome, LedgerError>> {
        self.prefetch_batch(events);
        // An import records a transaction at its event's time, so it must not post later than it can.
        self.scheduler.move_count = (self.mode == Mode::Live).then_some(0);
        let mut results = Vec::with_capacity(events.len());
        for event in events {
            results.push(self.receive_event(event));
            self.run_scheduled_retries();
        }
        self.run_deferred_retries();
        self.scheduler.move_count = None;
        self.finish_batch();
        results
    }

    fn receive_event(&mut self, event: &Event) -> Result<Outcome, LedgerError> {
        self.count_warnings(event);
        let dead_letter = self.find_dead_letter(event);
        let outcome = match dead_letter.as_ref().map(|dead_letter| dead_letter.state) {
            Some(DeadLetterState::Dismissed) if !event.record.is_operator_record => Outcome::Ignored,
            Some(DeadLetterState::Resolved) => Outcome::Duplicate(Vec::new()),
            _ => self.post_or_store(event, dead_letter, None)?,
        };
        if matches!(outcome, Outcome::Duplicate(_)) {
            self.state.duplicates += 1;
            self.covered_events += i64::from(self.mode == Mode::Import && self.is_covered_by_extract(event));
        }
        Ok(outcome)
    }

    fn is_covered_by_extract(&mut self, event: &Event) -> bool {
        let mut keys = Vec::new();
        if let Ok(command) = &event.command {
            command.list_prefetch_keys(&mut |key| match key {
                PrefetchKey::Write(key) | PrefetchKey::Read(key) => keys.push(key),
                PrefetchKey::Source(source) => keys.push(source.to_original_key()),
                PrefetchKey::Account(_) => {}
            });
        }
        keys.into_iter().any(|key| {
            self.prefetch(PrefetchKey::Read(key));
            self.working_set.get_covered_key(key).is_some_and(|cover| cover.cause == CoverCause::Extract)
        })
    }

    /// Covers the events that an extract's sources stand for. The first source with a key counts.
    pub fn cover_extracted(&mut self, sources: &[Event]) {
        for source in sources {
            if let Ok(Command::Extracted(extracted)) = &source.command {
                self.prefetch(PrefetchKey::Read(extracted.cover.key));
                if self.working_set.get_covered_key(extracted.cover.key).is_none() {
                    self.working_set.append_cover((*extracted.cover).clone(), self.state);
                }
            }
        }
        self.flush();
    }

    /// Posts one event, and returns its error in place of storing a dead letter.
    pub fn post(&mut self, event: &Event) -> Result<Outcome, LedgerError> {
        event.command.as_ref().map_err(LedgerError::clone)?;
        self.count_warnings(event);
        let dead_letter = self.find_dead_letter(event);
        let outcome = match dead_letter.as_ref().map(|dead_letter| dead_letter.state) {
            Some(DeadLetterState::Resolved) => Outcome::Duplicate(Vec::new()),
            Some(DeadLetterState::Dismissed) => self.plan_with_funds(event, true).map(|_| Outcome::Ignored)?,
            _ => {
                let steps = self.plan_with_funds(event, false)?;
                self.commit(steps, event, dead_letter, None)
            }
        };
        self.state.duplicates += i64::from(matches!(outcome, Outcome::Duplicate(_)));
        self.finish_batch();
        Ok(outcome)
    }

    /// Writes the outbox events of posted transactions again, and returns their number.
    pub fn republish(&mut self, transactions: &[Transaction], only_account_id: Option<Uuid>) -> usize {
        for entry in transactions.iter().flat_map(|transaction| &transaction.entries) {
            self.prefetch(PrefetchKey::Account(entry.account_id));
        }
        let outbox_events = &self.working_set.build_outbox_events(transactions.iter(), only_account_id, self.state);
        let currency = &self.state.currency;
        self.store.write(Writes { transactions: &[], covers: &[], accounts: &[], outbox_events, currency });
        self.flush();
        outbox_events.len()
    }

    fn count_warnings(&mut self, event: &Event) {
        let Record { origin, payload, .. } = &event.record;
        if event.command.is_ok() && payload.is_some() {
            self.state.contract_version_warnings +=
                i64::from(origin.contract_version.is_some_and(|version| version != 1));
            if let Some(cause) = event.time_error.clone().or_else(|| self.describe_missing_time(event)) {
                *self.time_errors.entry((origin.topic.as_deref().unwrap_or_default().into(), cause)).or_default() += 1;
            }
        }
    }

    /// An event with no time counts as after the cutover, so the check `event_times` must report it.
    fn describe_missing_time(&self, event: &Event) -> Option<String> {
        let can_post = || event.command.as_ref().is_ok_and(|command| !command.list_write_keys().is_empty());
        (self.state.cutover.is_some() && event.occurred_at.is_none() && !event.record.is_operator_record && can_post())
            .then(|| "there is no time to compare with the opening balances".to_owned())
    }
}
