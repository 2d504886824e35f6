//! What an event would do, and whether a dismissal or the cutover blocks it. Nothing here writes.

use super::context::Engine;
use super::dead_letter::{DeadLetter, DeadLetterState, LookupKey};
use super::store::StoreReader;
use crate::ingest::Event;
use crate::model::{ErrorCode, LedgerError, PrefetchKey};
use crate::operations::{Command, LedgerView, PlanContext, Step, list_drafts, require_funds};
use std::collections::BTreeSet;

impl<S: StoreReader + ?Sized> Engine<'_, S> {
    /// What the event would do if funds allow. An operator's override lifts a dismissal and the cutover.
    pub(super) fn plan_event(&mut self, event: &Event, is_overridden: bool) -> Result<Vec<Step>, LedgerError> {
        let command = event.command.as_ref().map_err(LedgerError::clone)?;
        self.prefetch_event(event);
        self.require_no_preceding_return(event)?;
        let is_overridden = is_overridden || event.record.is_operator_record;
        let is_before = |limit| event.occurred_at.is_some_and(|time| Some(time) < limit);
        let planned = command.plan(&PlanContext {
            ledger: &self.working_set,
            occurred_at: event.occurred_at,
            is_overridden,
            has_opening_balances: self.state.cutover.is_some(),
            precedes_extract: self.state.cutover.is_none() && is_before(self.state.extracted_at),
        });
        let (would_post, would_cover) = match &planned {
            Ok(steps) => (
                steps.iter().any(|step| matches!(step, Step::Post(_) | Step::Revise(..))),
                matches!(steps[..], [Step::Cover(_)]),
            ),
            Err(error) => (error.wait_condition.is_some(), false),
        };
        if !is_overridden && (would_post || would_cover) {
            self.require_not_dismissed(command)?;
        }
        if !is_overridden && would_post && (is_before(self.state.cutover) || self.was_rejected_at_cutover(command)) {
            let detail = "it is from before the import, so an opening balance may hold it already";
            return Err(ErrorCode::BeforeCutover.with_detail(detail));
        }
        planned
    }

    pub(super) fn plan_with_funds(&mut self, event: &Event, is_overridden: bool) -> Result<Vec<Step>, LedgerError> {
        let steps = self.plan_event(event, is_overridden)?;
        require_funds(list_drafts(&steps), &self.working_set)?;
        Ok(steps)
    }

    /// The dead letter that this event already has. A dismissed one takes precedence.
    pub(super) fn find_dead_letter(&mut self, event: &Event) -> Option<DeadLetter> {
        if self.state.retained_dead_letters == 0 || event.record.payload.is_none() {
            return None;
        }
        if let Some(&key) = event.command.as_ref().map(Command::list_write_keys).unwrap_or_default().first() {
            self.prefetch(PrefetchKey::Read(key));
            self.working_set.has_dead_letter(key).then_some(())?;
        }
        let ids = self.store.list_dead_letters_by_fingerprint(event.compute_fingerprint());
        let mut dead_letters: Vec<_> = ids.into_iter().filter_map(|id| self.store.get_dead_letter(id)).collect();
        if !dead_letters.is_empty() && matches!(event.command, Ok(Command::PayoutOrder(_))) {
            // A payment and its repayment have one fingerprint.
            let is_repayment = self.find_preceding_return(event).is_some();
            dead_letters
                .retain(|found| self.find_preceding_return(&self.parse_dead_letter(found)).is_some() == is_repayment);
        }
        dead_letters
            .into_iter()
            .max_by_key(|dead_letter| (dead_letter.state == DeadLetterState::Dismissed, dead_letter.is_open()))
    }

    /// A dismissed event may have been paid in another way, so nothing posts under its keys.
    pub(super) fn require_not_dismissed(&mut self, command: &Command) -> Result<(), LedgerError> {
        match self.find_blocking_dead_letter(command, |dead_letter| dead_letter.state == DeadLetterState::Dismissed) {
            Some(DeadLetter { id, .. }) => Err(ErrorCode::SourceDismissed
                .with_detail(format!("dead letter {id} has its key and was dismissed; only a retry by id posts it"))),
            None => Ok(()),
        }
    }

    /// An event from before the cutover stays rejected when it is sent again with a later time.
    fn was_rejected_at_cutover(&mut self, command: &Command) -> bool {
        let is_match =
            |dead_letter: &DeadLetter| dead_letter.is_open() && dead_letter.has_error_code(ErrorCode::BeforeCutover);
        self.state.cutover.is_some() && self.find_blocking_dead_letter(command, is_match).is_some()
    }

    /// The first match among those that block one of the command's unposted keys.
    fn find_blocking_dead_letter(
        &mut self,
        command: &Command,
        is_match: impl Fn(&DeadLetter) -> bool,
    ) -> Option<DeadLetter> {
        if self.state.retained_dead_letters == 0 {
            return None;
        }
        let mut ids = BTreeSet::<i64>::new();
        for key in command.list_write_keys() {
            if self.working_set.has_dead_letter(key) && !self.working_set.is_posted(key) {
                let lookup_id = LookupKey::from_business_key(key).to_blocking().id;
                ids.extend(self.store.list_dead_letters_by_lookup_id(lookup_id, usize::MAX));
            }
        }
        ids.into_iter().filter_map(|id| self.store.get_dead_letter(id)).find(is_match)
    }
}
