//! Stores, indexes and closes dead letters.

use super::context::Engine;
use super::dead_letter::{DeadLetter, DeadLetterState, LookupKey};
use crate::ingest::{Event, Record};
use crate::model::LedgerError;
use crate::operations::Command;
use foldhash::HashSet;

impl Engine<'_> {
    /// Records why an event cannot post. A dead letter that only a retry by id may post does not start to wait.
    pub(super) fn upsert_dead_letter(
        &mut self,
        event: &Event,
        existing: Option<DeadLetter>,
        error: &LedgerError,
        is_retry_by_id: bool,
    ) -> i64 {
        let mut wait_condition = error.wait_condition.as_deref().copied();
        if is_retry_by_id
            && wait_condition.is_some()
            && self.plan_event(event, false).is_err_and(|error| error.wait_condition.is_none())
        {
            wait_condition = None;
        }
        let (fingerprint, is_operator_record) = (event.compute_fingerprint(), event.record.is_operator_record);
        let mut dead_letter = match existing {
            Some(stored)
                if (stored.wait_condition, &stored.detail, stored.fingerprint)
                    == (wait_condition, &error.detail, fingerprint)
                    && (stored.record.is_operator_record || !is_operator_record) =>
            {
                self.scheduler.enqueue(stored.id, wait_condition);
                return stored.id;
            }
            Some(stored) => stored,
            None => self.create_dead_letter(event),
        };
        let needs_indexing =
            dead_letter.detail.is_empty() || dead_letter.fingerprint != fingerprint || is_operator_record;
        dead_letter.record.is_operator_record |= is_operator_record;
        if dead_letter.is_open() || is_operator_record {
            dead_letter.state =
                if wait_condition.is_some() { DeadLetterState::Waiting } else { DeadLetterState::Rejected };
            (dead_letter.wait_condition, dead_letter.closed_at, dead_letter.closed_by) = (wait_condition, None, None);
        }
        (dead_letter.error_code, dead_letter.detail) = (error.code.name().to_owned(), error.detail.clone());
        dead_letter.fingerprint = fingerprint;
        self.store.put_dead_letter(&dead_letter);
        if needs_indexing || dead_letter.blocks_its_keys() {
            self.add_lookup_keys(&dead_letter);
        }
        self.scheduler.enqueue(dead_letter.id, dead_letter.wait_condition);
        dead_letter.id
    }

    fn create_dead_letter(&mut self, event: &Event) -> DeadLetter {
        self.state.last_dead_letter_id += 1;
        self.state.retained_dead_letters += 1;
        let own_time = event.occurred_at.filter(|time| Some(*time) != event.record.kafka_timestamp);
        let received_at = event.record.received_at.add_micros(self.clock_correction);
        DeadLetter {
            id: self.state.last_dead_letter_id,
            record: Record { event_time: own_time.or(event.record.event_time), received_at, ..event.record.clone() },
            fingerprint: event.compute_fingerprint(),
            state: DeadLetterState::Rejected,
            error_code: String::new(),
            detail: String::new(),
            wait_condition: None,
            superseded: false,
            amended_payload: None,
            closed_at: None,
            closed_by: None,
            dismissal: None,
        }
    }

    /// Lookup keys are only added, so that a dismissal outlasts the mapping that it was parsed with.
    fn add_lookup_keys(&mut self, dead_letter: &DeadLetter) {
        let mut indexed: HashSet<LookupKey> = self.store.list_lookup_keys(dead_letter.id).into_iter().collect();
        let mut added = Vec::new();
        let mut add = |key: LookupKey| {
            let is_new = (dead_letter.is_open() || !key.is_only_while_open) && indexed.insert(key);
            added.extend(is_new.then_some(key));
        };
        for summary in self.parser.list_summaries(&dead_letter.record) {
            for &key in &summary.keys {
                add(LookupKey::from_business_key(key));
                self.working_set.mark_dead_letter(key);
            }
            for (account, _) in &summary.changes {
                add(LookupKey::from_account(account.id));
            }
            let Some(source) = summary.get_source_key() else { continue };
            let is_change = summary.keys != [source.to_original_key()];
            if is_change {
                add(LookupKey::for_open_changes(source));
            }
            if summary.voids_source && !is_change {
                add(LookupKey::for_returns(source));
            }
            if dead_letter.dismissal.is_some() || (is_change && dead_letter.record.is_operator_record) {
                add(LookupKey::for_operator_actions(source));
            }
        }
        if dead_letter.blocks_its_keys() {
            let retained_keys = indexed.iter().filter(|key| !key.is_only_while_open);
            added.extend(retained_keys.map(|key| key.to_blocking()).filter(|key| !indexed.contains(key)));
        }
        self.store.update_lookup_keys(dead_letter.id, &added, &[]);
    }

    pub(super) fn close_dead_letter(
        &mut self,
        mut dead_letter: DeadLetter,
        state: DeadLetterState,
        login: Option<&str>,
    ) {
        (dead_letter.state, dead_letter.wait_condition) = (state, None);
        (dead_letter.closed_at, dead_letter.closed_by) = (Some(self.get_time()), login.map(str::to_owned));
        self.state.retained_dead_letters -= i64::from(!dead_letter.is_retained());
        self.store.put_dead_letter(&dead_letter);
        let mut removed = self.store.list_lookup_keys(dead_letter.id);
        removed.retain(|key| key.is_only_while_open || !dead_letter.is_retained());
        self.store.update_lookup_keys(dead_letter.id, &[], &removed);
        if state == DeadLetterState::Dismissed {
            self.add_lookup_keys(&dead_letter);
        }
    }

    pub(super) fn dismiss_dead_letter(&mut self, dead_letter: DeadLetter, login: &str, reason: &str) {
        // Later changes of its source may be waiting for it.
        if let Ok(Command::Restatement(restatement)) = self.parse_dead_letter(&dead_letter).command {
            self.scheduler.schedule_source(restatement.target.key);
        }
        let dismissal = Some((login.to_owned(), reason.to_owned()));
        self.close_dead_letter(DeadLetter { dismissal, ..dead_letter }, DeadLetterState::Dismissed, Some(login));
    }

    /// Derives the fingerprints and lookup keys again: after a restore, an upgrade or a change in how payloads parse.
    pub fn reindex_dead_letters(&mut self, ids: &[i64]) {
        for &id in ids {
            let Some(mut dead_letter) = self.store.get_dead_letter(id) else { continue };
            let fingerprint = self.parse_dead_letter(&dead_letter).compute_fingerprint();
            // Release 0.2.0 did not retain a settled dead letter that it retried.
            let must_be_retained = !dead_letter.is_retained() && self.is_settled(&dead_letter);
            if dead_letter.fingerprint != fingerprint || must_be_retained {
                dead_letter.fingerprint = fingerprint;
                dead_letter.superseded |= must_be_retained;
                self.state.retained_dead_letters += i64::from(must_be_retained);
                self.store.put_dead_letter(&dead_letter);
            }
            if dead_letter.is_retained() {
                self.add_lookup_keys(&dead_letter);
            }
        }
    }
}
