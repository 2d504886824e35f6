//! A payout item that is paid again after its return. Only the event's time tells that from a redelivery.

use super::context::Engine;
use super::dead_letter::{DeadLetter, DeadLetterState, LookupKey};
use super::store::StoreReader;
use crate::ingest::Event;
use crate::model::{ErrorCode, LedgerError};
use crate::operations::Command;

impl<S: StoreReader + ?Sized> Engine<'_, S> {
    /// The dead letter of a return of one of the event's items that happened before the event.
    pub(super) fn find_preceding_return(&mut self, event: &Event) -> Option<DeadLetter> {
        let (Ok(command @ Command::PayoutOrder(order)), Some(time)) = (&event.command, event.occurred_at) else {
            return None;
        };
        if self.state.retained_dead_letters == 0 || order.is_returned {
            return None;
        }
        self.prefetch_event(event);
        command.list_write_keys().into_iter().find_map(|key| {
            self.working_set.has_dead_letter(key).then_some(())?;
            let returns = self.list_dead_letters(LookupKey::for_returns(key.to_source_key()?));
            returns
                .into_iter()
                .find(|found| self.parse_dead_letter(found).occurred_at.is_some_and(|returned| returned < time))
        })
    }

    pub(super) fn require_no_preceding_return(&mut self, event: &Event) -> Result<(), LedgerError> {
        match self.find_preceding_return(event).filter(|found| found.state != DeadLetterState::Dismissed) {
            None => Ok(()),
            Some(DeadLetter { id, .. }) => Err(ErrorCode::IdempotencyConflict.with_detail(format!(
                "the order is paid again after its return in dead letter {id}; accept that one, and then this one"
            ))),
        }
    }
}
