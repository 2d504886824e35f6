//! What an action would do. It is complete, and checked, before anything changes.

use super::action::{Operator, Redo};
use crate::engine::context::Engine;
use crate::engine::dead_letter::DeadLetter;
use crate::engine::preview::PendingChange;
use crate::ingest::{Event, Record};
use crate::model::{BusinessKey, Draft, ErrorCode, Hasher, LedgerError, MessageMetadata, Money, Source, Timestamp};
use crate::operations::{EventType, ReplayedPosting, Step, list_drafts, plan_drafts, posts_anything};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

pub(super) const MAX_LISTED_DEAD_LETTERS: usize = 20;

/// The arguments of one `commit`.
pub(super) struct Posting {
    pub steps: Vec<Step>,
    pub event: Event,
    pub dead_letter: Option<DeadLetter>,
}

#[derive(Default)]
pub(super) struct ActionPlan {
    /// For the log.
    pub subject: String,
    /// What the request waits under if it needs approval. None if it never does.
    pub approval_key: Option<String>,
    /// The amount that is compared with the threshold.
    pub exposure: Exposure,
    /// The argument of `restate_source`.
    pub stated_source: Option<Source>,
    pub postings: Vec<Posting>,
    pub dismissed_ids: Vec<i64>,
    pub retried_ids: Vec<i64>,
    /// The retries override a dismissal and the cutover.
    pub is_retry_by_id: bool,
    pub redo: Redo,
    pub notices: Vec<LedgerError>,
}

impl ActionPlan {
    pub fn list_drafts(&self) -> impl Iterator<Item = &Draft> + Clone {
        self.postings.iter().flat_map(|posting| list_drafts(&posting.steps))
    }
}

/// The money that an action moves, or keeps from moving. As JSON, a stored format.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Exposure {
    /// Negative if it only debits holders.
    pub amount: Money,
    /// The first holder's account.
    pub account_id: Option<Uuid>,
    /// Identifies a repeat of the request.
    pub fingerprint: Uuid,
}

impl Exposure {
    pub fn from_drafts<'a>(drafts: impl Iterator<Item = &'a Draft> + Clone) -> Self {
        let mut hasher = Hasher::default();
        drafts.clone().for_each(|draft| draft.hash_content(&mut hasher));
        let amount: Money = drafts.clone().map(Draft::sum_credits).sum();
        let first =
            drafts.clone().flat_map(Draft::list_holder_legs).chain(drafts.clone().flat_map(Draft::list_shares)).next();
        let only_debits = drafts.flat_map(Draft::list_holder_legs).all(|leg| leg.change < Money::ZERO);
        Self {
            amount: if only_debits { -amount } else { amount },
            account_id: first.map(|leg| leg.account.id),
            fingerprint: hasher.finish_as_uuid(),
        }
    }

    pub fn from_pending_changes(changes: &[PendingChange], fingerprint: Uuid) -> Self {
        let amount: Money = changes.iter().filter_map(|change| change.summary.amount).sum();
        let mut legs = changes.iter().flat_map(|change| &change.summary.changes);
        let account_id = legs.clone().next().map(|(account, _)| account.id);
        let only_debits = legs.all(|(_, change)| *change <= Some(Money::ZERO));
        Self { amount: if only_debits { -amount } else { amount }, account_id, fingerprint }
    }

    /// The larger amount, under this fingerprint.
    pub fn max(self, other: Self) -> Self {
        if other.amount.abs() > self.amount.abs() { Self { fingerprint: self.fingerprint, ..other } } else { self }
    }
}

impl Engine<'_> {
    /// The event of a transaction that an operator makes, and that has no payload.
    pub(super) fn make_operator_event(&self, occurred_at: Option<Timestamp>, operator: &Operator) -> Event {
        let origin = MessageMetadata { traceparent: operator.traceparent.clone(), ..MessageMetadata::default() };
        Event { occurred_at, ..self.parser.parse(Record { origin, ..Record::default() }) }
    }

    /// `given` by the operator, or else the time of what is `corrected`, so that both are booked together.
    pub(super) fn choose_time(
        &self,
        given: Option<Timestamp>,
        corrected: Option<Timestamp>,
    ) -> Result<Option<Timestamp>, LedgerError> {
        match given.map(|time| time.validate_event_time(self.get_time())) {
            None => Ok(corrected),
            Some(Ok(Some(time))) => Ok(Some(time)),
            Some(_) => {
                Err(ErrorCode::PayloadInvalid.with_detail("occurred_at must be after 1970, and at most a day ahead"))
            }
        }
    }

    /// A record that posts `operation` again, at the time of `event`.
    pub(super) fn make_redo_record(&self, event_type: EventType, operation: &impl Serialize, event: &Event) -> Record {
        let (payload, now) = (serde_json::to_vec(operation).expect("an operation serializes"), self.get_time());
        Record { event_time: event.occurred_at.or(Some(now)), ..Record::from_operator(event_type, payload, now) }
    }

    /// The same for drafts that each have one holder. None if there are no drafts.
    pub(super) fn make_redo_of_drafts(
        &self,
        steps: &[Step],
        reverses: Option<BusinessKey>,
        event: &Event,
    ) -> Option<Record> {
        let posting = ReplayedPosting::from_drafts(list_drafts(steps), reverses);
        posts_anything(steps).then(|| self.make_redo_record(EventType::ReplayedPosting, &posting, event))
    }

    pub(super) fn plan_operator_drafts(&mut self, drafts: &[Draft]) -> Result<Vec<Step>, LedgerError> {
        drafts.iter().for_each(|draft| draft.list_prefetch_keys(&mut |key| self.prefetch(key)));
        plan_drafts(drafts, &self.working_set, Ok(()))
    }

    pub(super) fn require_dead_letter(&mut self, id: i64) -> Result<DeadLetter, LedgerError> {
        self.store
            .get_dead_letter(id)
            .ok_or_else(|| ErrorCode::NotFound.with_detail(format!("there is no dead letter {id}")))
    }

    pub(super) fn require_open_dead_letter(&mut self, id: i64) -> Result<DeadLetter, LedgerError> {
        let dead_letter = self.require_dead_letter(id)?;
        if dead_letter.is_open() { Ok(dead_letter) } else { Err(dead_letter.make_closed_error()) }
    }

    /// What the dead letter would move.
    pub(super) fn measure_dead_letter(&mut self, dead_letter: &DeadLetter) -> Exposure {
        Exposure::from_pending_changes(&self.list_pending_changes(dead_letter.id), dead_letter.fingerprint)
    }
}
