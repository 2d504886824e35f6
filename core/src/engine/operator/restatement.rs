//! Plans a restatement: of given shares, or to the content of a conflicting event.

use super::action::{Operator, Redo};
use super::action_plan::{ActionPlan, Exposure, Posting};
use super::log::parse_details;
use crate::engine::context::Engine;
use crate::engine::dead_letter::{DeadLetter, LookupKey};
use crate::model::{
    BusinessKey, ErrorCode, Hasher, LedgerError, Named, PrefetchKey, Source, SourceKey, SourceKind, Timestamp,
    TransactionMetadata,
};
use crate::operations::{
    Command, EventType, LedgerView, Resolution, Restatement, derive_restatement_key, parse_shares, require_funds,
};
use crate::payload::{Fields, ParseOptions};
use serde::Deserialize;
use uuid::Uuid;

#[derive(Deserialize)]
struct RestatementDetails {
    digest: Uuid,
}

impl Engine<'_> {
    pub(super) fn parse_stated_source(&self, kind: &str, id: Uuid, shares: &str) -> Result<Source, LedgerError> {
        let Some(kind) = SourceKind::parse_name(kind.trim()).filter(|kind| *kind != SourceKind::Opening) else {
            return Err(ErrorCode::UnknownEnum.with_detail("kind is none of Commission, Referral, Payout"));
        };
        if id.is_nil() {
            return Err(ErrorCode::PayloadInvalid.with_detail("source_id is the all-zero GUID"));
        }
        let options = ParseOptions { currency: &self.state.currency, mapping: None, mappable: false };
        parse_shares(SourceKey { kind, id }, &Fields::parse(&format!(r#"{{"shares":{shares}}}"#), &options)?)
    }

    pub(super) fn plan_restatement(
        &mut self,
        stated: Source,
        occurred_at: Option<Timestamp>,
        note: Option<&str>,
        operator: &Operator,
    ) -> Result<ActionPlan, LedgerError> {
        let key = stated.key;
        self.prefetch(PrefetchKey::Source(key));
        if stated.shares.is_empty() && self.working_set.get_source(key).current.is_none() {
            let detail =
                format!("{key} has not posted, so there is nothing to void; dismiss its dead letter, if it has one");
            return Err(ErrorCode::NotFound.with_detail(detail));
        }
        let mut plan = ActionPlan {
            subject: key.to_string(),
            approval_key: Some(format!("restate_source:{}:{}", key.kind.name(), key.id)),
            ..ActionPlan::default()
        };
        // The first call may have released a later change of the source, which a repeat of the call must not undo.
        let last_entry = self.store.find_last_log_entry(&["restate_source"], &plan.subject);
        let last_digest = last_entry.and_then(|entry| parse_details::<RestatementDetails>(&entry).ok());
        if last_digest.map(|details| details.digest) != Some(self.compute_restatement_digest(&stated)) {
            plan.stated_source = Some(stated.clone());
            self.push_restatement(&mut plan, (stated, TransactionMetadata::default()), occurred_at, note, operator)?;
        }
        self.finish_restatement_plan(plan)
    }

    /// Identifies a request together with the current state of its source.
    pub(super) fn compute_restatement_digest(&mut self, stated: &Source) -> Uuid {
        self.prefetch(PrefetchKey::Source(stated.key));
        let current = self.working_set.get_source(stated.key).current.as_ref().map(Source::to_json);
        let mut hasher = Hasher::default();
        hasher.write_field(stated.to_json()).write_optional(current);
        hasher.finish_as_uuid()
    }

    pub(super) fn plan_acceptance(
        &mut self,
        id: i64,
        note: Option<&str>,
        operator: &Operator,
    ) -> Result<ActionPlan, LedgerError> {
        operator.require_reason().and(operator.require_actor())?;
        let dead_letter = self.require_open_dead_letter(id)?;
        let event = self.parse_dead_letter(&dead_letter);
        let command = event.command.clone()?;
        if !self.plan_event(&event, true).is_err_and(|error| error.code == ErrorCode::IdempotencyConflict) {
            let detail = format!("dead letter {id} does not conflict with a posted event; retry, amend or dismiss it");
            return Err(ErrorCode::PayloadInvalid.with_detail(detail));
        }
        self.require_not_dismissed(&command)?;
        if self.find_preceding_return(&event).is_some_and(|found| found.is_open()) {
            self.require_no_preceding_return(&event)?;
        }
        for source in command.list_write_keys().into_iter().filter_map(BusinessKey::to_source_key) {
            self.prefetch(PrefetchKey::Source(source));
        }

        let mut plan = ActionPlan {
            subject: id.to_string(),
            approval_key: Some(format!("accept_dead_letter:{id}")),
            redo: Redo { dead_letter_ids: vec![id], ..Redo::default() },
            ..ActionPlan::default()
        };
        let mut new_items = Vec::new();
        for resolution in command.resolve_conflict(&self.working_set)? {
            match resolution {
                Resolution::Restate(stated, ids) => {
                    self.push_restatement(&mut plan, (stated, ids), None, note, operator)?
                }
                Resolution::Post(draft) => new_items.push(draft),
            }
        }
        let steps = self.plan_operator_drafts(&new_items)?;
        plan.redo.records.extend(self.make_redo_of_drafts(&steps, None, &event));
        // First, so that it is closed before a restatement can retry it.
        let accepted = Some(DeadLetter { superseded: true, ..dead_letter });
        plan.postings.insert(0, Posting { steps: Vec::new(), event: event.clone(), dead_letter: accepted });
        plan.postings.push(Posting { steps, event, dead_letter: None });
        self.finish_restatement_plan(plan)
    }

    fn push_restatement(
        &mut self,
        plan: &mut ActionPlan,
        (stated, ids): (Source, TransactionMetadata),
        occurred_at: Option<Timestamp>,
        note: Option<&str>,
        operator: &Operator,
    ) -> Result<(), LedgerError> {
        let (key, history) = (stated.key, self.working_set.get_source(stated.key));
        if history.current.is_none() {
            if !history.deltas.is_empty() && self.state.cutover.is_some() {
                let detail =
                    format!("{key} is inside an opening balance, so its shares are unknown; use a manual adjustment");
                return Err(ErrorCode::BeforeCutover.with_detail(detail));
            }
            // Creating the source closes the dead letters of its event, and must not bypass their approval.
            for dead_letter in self.list_dead_letters(LookupKey::from_business_key(key.to_original_key())) {
                plan.exposure = plan.exposure.max(self.measure_dead_letter(&dead_letter));
            }
        }
        let mut restatement = Restatement::new(stated, &ids, &self.working_set, self.get_time());
        operator.set_audit_fields(&mut restatement.metadata, note)?;
        let first = self
            .find_transaction(key.to_original_key())
            .or_else(|| self.find_transaction(derive_restatement_key(key, 1)));
        let occurred_at = self.choose_time(occurred_at, first.map(|first| first.occurred_at))?;
        if !restatement.is_redundant(&self.working_set) {
            let mut event = self.make_operator_event(occurred_at, operator);
            plan.redo.records.push(self.make_redo_record(EventType::Restatement, &restatement, &event));
            event.command = Ok(Command::Restatement(restatement));
            plan.postings.push(Posting { steps: self.plan_event(&event, true)?, event, dead_letter: None });
        }
        Ok(())
    }

    fn finish_restatement_plan(&self, plan: ActionPlan) -> Result<ActionPlan, LedgerError> {
        require_funds(plan.list_drafts(), &self.working_set)?;
        Ok(ActionPlan { exposure: Exposure::from_drafts(plan.list_drafts()).max(plan.exposure), ..plan })
    }
}
