//! What an event or a dead letter would do. Nothing here writes, so it needs no lock.

use super::context::{Engine, Outcome};
use super::dead_letter::DeadLetterState;
use super::store::StoreReader;
use crate::ingest::Event;
use crate::model::{BusinessKey, Draft, LedgerError, Leg, Money, TransactionMetadata, sum_by_account};
use crate::operations::{
    LedgerView, PayloadSummary, Settlement, Step, list_drafts, list_shortfalls, posts_anything, require_funds,
};
use foldhash::HashMap;

pub struct Preview {
    /// Without transaction ids.
    pub outcome: Result<Outcome, LedgerError>,
    /// What posts, now or once the event has its funds.
    pub legs: Vec<Leg>,
}

/// What one source of a dead letter would change, given all that has posted.
pub struct PendingChange {
    /// Its `changes` and its `amount` are differences from the ledger.
    pub summary: PayloadSummary,
    pub is_posted: bool,
}

impl<S: StoreReader + ?Sized> Engine<'_, S> {
    pub fn preview(&mut self, event: &Event) -> Preview {
        let without_legs = |outcome| Preview { outcome, legs: Vec::new() };
        match self.find_dead_letter(event).map(|dead_letter| dead_letter.state) {
            Some(DeadLetterState::Dismissed) => return without_legs(Ok(Outcome::Ignored)),
            Some(DeadLetterState::Resolved) => return without_legs(Ok(Outcome::Duplicate(Vec::new()))),
            _ => {}
        }
        let steps = match self.plan_event(event, false) {
            Ok(steps) => steps,
            Err(error) => return without_legs(Err(error)),
        };
        let outcome = require_funds(list_drafts(&steps), &self.working_set).map(|()| match &steps[..] {
            [Step::Roster(_)] => Outcome::Posted(Vec::new()),
            steps if posts_anything(steps) => Outcome::Posted(Vec::new()),
            [Step::AlreadyPosted(_), ..] => Outcome::Duplicate(Vec::new()),
            _ => Outcome::Ignored,
        });
        Preview { outcome, legs: list_drafts(&steps).flat_map(Draft::list_legs).copied().collect() }
    }

    /// Each debit of the dead letter that exceeds its account's balance, with that balance.
    pub fn list_dead_letter_shortfalls(&mut self, id: i64) -> Vec<(Leg, Money)> {
        let event = self.store.get_dead_letter(id).map(|dead_letter| self.parse_dead_letter(&dead_letter));
        let steps = event.and_then(|event| self.plan_event(&event, false).ok()).unwrap_or_default();
        let debits = list_shortfalls(list_drafts(&steps), &self.working_set);
        debits.into_iter().map(|debit| (debit, self.working_set.get_balance(debit.account.id))).collect()
    }

    pub fn list_dead_letter_summaries(&mut self, id: i64) -> Vec<PayloadSummary> {
        let dead_letter = self.store.get_dead_letter(id);
        dead_letter.map(|dead_letter| self.parser.list_summaries(&dead_letter.record)).unwrap_or_default()
    }

    pub fn list_dead_letter_settlements(&mut self, id: i64) -> Vec<Settlement> {
        let dead_letter = self.store.get_dead_letter(id);
        dead_letter.map(|dead_letter| self.list_settlements(&dead_letter)).unwrap_or_default()
    }

    pub fn list_pending_changes(&mut self, id: i64) -> Vec<PendingChange> {
        let Some(dead_letter) = self.store.get_dead_letter(id) else { return Vec::new() };
        let planned = self.plan_event(&self.parse_dead_letter(&dead_letter), true).ok();
        let drafts: HashMap<BusinessKey, &Draft> =
            planned.iter().flat_map(|steps| list_drafts(steps)).map(|draft| (draft.key, draft)).collect();
        let summaries = self.parser.list_summaries(&dead_letter.record);
        let to_change = |mut summary: PayloadSummary| {
            let Some(key) = summary.get_key() else { return PendingChange { summary, is_posted: false } };
            // An extract's own row is covered before it posts.
            let is_posted = self.is_posted(key)
                && !(dead_letter.record.is_operator_record && self.working_set.get_transaction(key).is_none());
            if planned.is_some() {
                let draft = drafts.get(&key);
                summary.amount = Some(draft.map_or(Money::ZERO, |draft| draft.sum_credits()));
                replace_changes(&mut summary, draft.into_iter().flat_map(|draft| draft.list_holder_legs()).collect());
            } else {
                self.subtract_posted_legs(&mut summary, key);
            }
            PendingChange { summary, is_posted }
        };
        summaries.into_iter().map(to_change).collect()
    }

    /// For a dead letter that has no plan: its payload is invalid, conflicts, or waits for its credit.
    fn subtract_posted_legs(&mut self, summary: &mut PayloadSummary, key: BusinessKey) {
        let Some(history) = summary.get_source_key().map(|source| self.load_source(source)) else { return };
        let posted = match (&history.current, self.find_transaction(key)) {
            (Some(current), _) if summary.voids_source => {
                return replace_changes(summary, current.shares.iter().map(|leg| leg.negate()).collect());
            }
            (Some(current), _) if key == current.key.to_original_key() && current.version.is_none() => {
                history.list_shares()
            }
            (_, Some(transaction)) => {
                sum_by_account(self.load_shares(&transaction).into_iter().chain(history.list_settled_legs(key)))
            }
            _ => history.list_settled_legs(key),
        };
        let stated = summary.changes.iter().map(|(account, change)| change.map(|change| Leg::new(*account, change)));
        if let Some(stated) = stated.collect::<Option<Vec<Leg>>>().filter(|_| !posted.is_empty()) {
            let holder_legs = posted.into_iter().filter(|leg| leg.account.holder.is_some());
            let difference =
                Draft::new(key, TransactionMetadata::default(), stated.into_iter().chain(holder_legs.map(Leg::negate)));
            summary.amount = Some(difference.sum_credits());
            replace_changes(summary, difference.list_holder_legs().collect());
        }
    }
}

/// An account that the payload names and `legs` lacks stays listed, with a change of zero.
fn replace_changes(summary: &mut PayloadSummary, legs: Vec<Leg>) {
    summary.changes.retain(|(account, _)| legs.iter().all(|leg| leg.account != *account));
    summary.changes.iter_mut().for_each(|(_, change)| *change = Some(Money::ZERO));
    summary.changes.extend(legs.into_iter().map(|leg| (leg.account, Some(leg.change))));
}
