//! Executes the steps of one event.

use super::context::{Engine, Mode, Outcome};
use super::dead_letter::{DeadLetter, DeadLetterState, LookupKey};
use crate::ingest::Event;
use crate::model::{BusinessKey, CoverCause, Draft, LedgerError, SECOND, UserDisplay};
use crate::operations::{Step, posts_anything};
use uuid::Uuid;

impl Engine<'_> {
    /// Posts the event, or else stores it as a dead letter. `overridden_by` is an operator who retries it by id.
    pub(super) fn post_or_store(
        &mut self,
        event: &Event,
        dead_letter: Option<DeadLetter>,
        overridden_by: Option<&str>,
    ) -> Result<Outcome, LedgerError> {
        let is_operator_record = dead_letter.as_ref().is_some_and(|dead_letter| dead_letter.record.is_operator_record);
        match self.plan_with_funds(event, overridden_by.is_some() || is_operator_record) {
            Ok(steps) => Ok(self.commit(steps, event, dead_letter, overridden_by)),
            Err(error) => {
                self.upsert_dead_letter(event, dead_letter, &error, overridden_by.is_some());
                Err(error)
            }
        }
    }

    /// Executes steps that have passed the rules, and resolves the event's dead letter.
    pub(super) fn commit(
        &mut self,
        steps: Vec<Step>,
        event: &Event,
        dead_letter: Option<DeadLetter>,
        login: Option<&str>,
    ) -> Outcome {
        if let Some(mut dead_letter) = dead_letter {
            // A settled one stays too, since it links its settlements to their source.
            dead_letter.superseded |= matches!(steps[..], [Step::Superseded]) || self.is_settled(&dead_letter);
            self.close_dead_letter(dead_letter, DeadLetterState::Resolved, login);
        }
        let has_postings = posts_anything(&steps);
        let (mut ids, mut is_duplicate) = (Vec::new(), false);
        for step in steps {
            match step {
                Step::AlreadyPosted(id) => {
                    is_duplicate = true;
                    ids.extend(id);
                }
                Step::Superseded => {}
                Step::Post(draft) => ids.push(self.post_draft(draft, event)),
                Step::Cover(cover) => {
                    if cover.cause == CoverCause::Created {
                        self.schedule_same_key(cover.key);
                    }
                    self.working_set.append_cover(cover, self.state);
                }
                Step::Revise(key, content_digest, source) => {
                    self.schedule_same_key(key);
                    if self.state.retained_dead_letters > 0 {
                        self.scheduler.schedule_source(source.key);
                    }
                    self.working_set.append_revision(key, content_digest, &source, self.state);
                }
                Step::ReportGap(gap) => {
                    self.state.adjustment_gaps += 1;
                    self.adjustment_gaps.push(gap);
                }
                Step::Roster(user) => self.merge_into_roster(user),
            }
        }
        match (has_postings, is_duplicate) {
            (true, _) => Outcome::Posted(ids),
            (false, true) => Outcome::Duplicate(ids),
            (false, false) => Outcome::Ignored,
        }
    }

    fn schedule_same_key(&mut self, key: BusinessKey) {
        if self.working_set.has_dead_letter(key) {
            let ids = self.store.list_dead_letters_by_lookup_id(LookupKey::from_business_key(key).id, usize::MAX);
            self.scheduler.same_key_ids.extend(ids);
        }
    }

    pub(super) fn is_settled(&mut self, dead_letter: &DeadLetter) -> bool {
        dead_letter.dismissal.is_some() && !self.list_settlements(dead_letter).is_empty()
    }

    fn post_draft(&mut self, draft: Draft, event: &Event) -> Uuid {
        // It is recorded after the head, even if that was dated ahead.
        let now = self.get_time();
        let recorded_at = event.occurred_at.filter(|_| self.mode == Mode::Import).map_or(now, |time| time.min(now));
        let created_at = recorded_at.max(self.state.head.created_at.add_micros(1));
        let occurred_at =
            event.occurred_at.unwrap_or(if created_at > now.add_micros(SECOND) { now } else { created_at });
        let origin = event.record.origin.clone();
        let transaction = self.working_set.append_transaction(draft, origin, occurred_at, created_at, self.state);
        self.schedule_same_key(transaction.key);
        self.scheduler.schedule_dependents(&transaction);
        transaction.id
    }

    fn merge_into_roster(&mut self, user: UserDisplay) {
        let row = match self.store.get_roster_row(user.line.user_id) {
            Some(stored) => user.merged_into(&stored),
            None if user.is_tombstone => None,
            None => {
                self.state.roster_rows += 1;
                Some(user.line)
            }
        };
        row.inspect(|row| self.store.put_roster_row(row));
    }
}
