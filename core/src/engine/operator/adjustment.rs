//! Plans the money that an operator moves: a manual adjustment, its reversal and a write-off.

use super::action::{Operator, Redo};
use super::action_plan::{ActionPlan, Exposure, MAX_LISTED_DEAD_LETTERS, Posting};
use crate::engine::context::Engine;
use crate::engine::dead_letter::DeadLetter;
use crate::ingest::{Event, Record};
use crate::model::{
    AccountKind, AdjustmentKind, BusinessKey, Draft, ErrorCode, LedgerError, Leg, ManualMetadata, MessageMetadata,
    OperationKind, Timestamp,
};
use crate::operations::{
    Command, EventType, LedgerView, Step, derive_reversal_key, derive_write_off_key, list_drafts, list_shortfalls,
    make_manual_draft, require_funds,
};
use uuid::Uuid;

impl Engine<'_> {
    /// The payload names its own actor and reason, which this copies to `operator`.
    pub(super) fn plan_manual_adjustment(
        &mut self,
        payload: &str,
        operator: &mut Operator,
    ) -> Result<ActionPlan, LedgerError> {
        let origin = MessageMetadata { traceparent: operator.traceparent.clone(), ..MessageMetadata::default() };
        let record = Record {
            payload: Some(payload.as_bytes().into()),
            origin,
            received_at: self.get_time(),
            ..Record::default()
        };
        let event = self.parser.parse_as(EventType::ManualAdjustment, record);
        let Command::ManualAdjustment(request) = event.command.clone()? else {
            unreachable!("the event is parsed as a manual adjustment")
        };
        (operator.actor_user_id, operator.reason) = (Some(request.actor_user_id), Some(request.reason));
        let mut steps = self.plan_event(&event, true)?;
        if let [Step::Post(draft)] = &mut steps[..] {
            if let Some(cause) = &event.time_error {
                return Err(ErrorCode::PayloadInvalid.with_detail(cause));
            }
            operator.set_audit_fields(&mut draft.metadata, request.note.as_deref())?;
            for leg in draft.list_holder_legs().filter(|_| !request.despite_letters) {
                self.require_no_open_dead_letters(leg.account.id)?;
            }
        }
        Ok(self.plan_transfer(request.idempotency_key.clone(), request.idempotency_key, steps, None, event))
    }

    /// Such a dead letter may still post, and so move the same money again.
    fn require_no_open_dead_letters(&mut self, account_id: Uuid) -> Result<(), LedgerError> {
        let ids = self.store.list_dead_letters_by_lookup_id(account_id, MAX_LISTED_DEAD_LETTERS + 1);
        if ids.is_empty() {
            return Ok(());
        }
        let listed: Vec<String> = ids.iter().take(MAX_LISTED_DEAD_LETTERS).map(i64::to_string).collect();
        let more = if ids.len() > listed.len() { " and more" } else { "" };
        Err(ErrorCode::OpenLetters.with_detail(format!(
            "open dead letters name this account: {}{more}; amend or accept the one that this stands in for, \
             or give DespiteLetters if there is none",
            listed.join(", ")
        )))
    }

    pub(super) fn plan_reversal(
        &mut self,
        source_id: Uuid,
        occurred_at: Option<Timestamp>,
        note: Option<&str>,
        operator: &Operator,
    ) -> Result<ActionPlan, LedgerError> {
        let key = OperationKind::Adjustment.to_key(source_id);
        let original = self.find_transaction(key).filter(|original| {
            matches!(original.get_adjustment_kind(), Some(AdjustmentKind::Manual | AdjustmentKind::WriteOff))
        });
        let Some(original) = original else {
            let detail =
                "only a manual adjustment or a write-off can be reversed; correct a source with restate_source";
            return Err(ErrorCode::PayloadInvalid.with_detail(detail));
        };
        let manual = ManualMetadata {
            reverses_id: Some(original.id),
            dead_letter_id: original.metadata.manual.as_ref().and_then(|manual| manual.dead_letter_id),
            ..ManualMetadata::new(AdjustmentKind::Reversal)
        };
        let leg = self.load_shares(&original).pop().expect("an adjustment has a holder");
        let mut draft = make_manual_draft(derive_reversal_key(key), manual, leg.negate());
        draft.metadata.inherit_ids(&original.metadata);
        operator.set_audit_fields(&mut draft.metadata, note)?;
        let event = self.make_operator_event(self.choose_time(occurred_at, Some(original.occurred_at))?, operator);
        let steps = self.plan_operator_drafts(&[draft])?;
        Ok(self.plan_transfer(
            original.id.to_string(),
            format!("reverse_adjustment:{source_id}"),
            steps,
            Some(key),
            event,
        ))
    }

    /// Writes off what a waiting dead letter lacks, and posts it before any other can take those funds.
    pub(super) fn plan_write_off(
        &mut self,
        id: i64,
        occurred_at: Option<Timestamp>,
        note: Option<&str>,
        operator: &Operator,
    ) -> Result<ActionPlan, LedgerError> {
        operator.require_reason()?;
        let (dead_letter, event, steps) = self.require_short_dead_letter(id)?;
        let mut write_offs = Vec::new();
        for debit in list_shortfalls(list_drafts(&steps), &self.working_set) {
            // After a restore, a dead letter that was written off once may be short again.
            let mut keys = (0..).map(|number| derive_write_off_key(dead_letter.fingerprint, debit.account.id, number));
            let key = keys.find(|key| !self.is_posted(*key)).expect("the range is unbounded");
            let manual = ManualMetadata { dead_letter_id: Some(id), ..ManualMetadata::new(AdjustmentKind::WriteOff) };
            let shortfall = -debit.change - self.working_set.get_balance(debit.account.id);
            let mut draft = make_manual_draft(key, manual, Leg::new(debit.account, shortfall));
            let debits_account = |item: &&Draft| item.list_holder_legs().any(|leg| leg.account == debit.account);
            let items =
                list_drafts(&steps).filter(|item| item.key.kind == OperationKind::PayoutDebit).filter(debits_account);
            // An accrual that has not been credited is the likeliest cause of the shortfall.
            let accrual_ids: Vec<Uuid> = items.filter_map(|item| item.metadata.accrual_id).collect();
            let kind = match debit.account.kind {
                AccountKind::ReferralCommission => OperationKind::ReferralCredit,
                _ => OperationKind::CommissionCredit,
            };
            let uncredited = accrual_ids.iter().find(|id| !self.is_posted(kind.to_key(**id)));
            draft.metadata.accrual_id = uncredited.or(accrual_ids.first()).copied();
            operator.set_audit_fields(&mut draft.metadata, note)?;
            write_offs.push(draft);
        }
        let own_event = self.make_operator_event(self.choose_time(occurred_at, event.occurred_at)?, operator);
        let own_steps = self.plan_operator_drafts(&write_offs)?;
        let mut plan = self.plan_transfer(id.to_string(), format!("cover_shortfall:{id}"), own_steps, None, own_event);
        plan.postings.push(Posting { steps, event, dead_letter: Some(dead_letter) });
        plan.redo.dead_letter_ids.push(id);
        Ok(plan)
    }

    fn plan_transfer(
        &self,
        subject: String,
        key: String,
        steps: Vec<Step>,
        reverses: Option<BusinessKey>,
        event: Event,
    ) -> ActionPlan {
        let records = self.make_redo_of_drafts(&steps, reverses, &event).into_iter().collect();
        ActionPlan {
            subject,
            approval_key: Some(key),
            exposure: Exposure::from_drafts(list_drafts(&steps)),
            redo: Redo { records, ..Redo::default() },
            postings: vec![Posting { steps, event, dead_letter: None }],
            ..ActionPlan::default()
        }
    }

    /// An open dead letter that would post but for funds.
    pub(super) fn require_short_dead_letter(&mut self, id: i64) -> Result<(DeadLetter, Event, Vec<Step>), LedgerError> {
        let dead_letter = self.require_open_dead_letter(id)?;
        let event = self.parse_dead_letter(&dead_letter);
        let steps = self.plan_event(&event, false)?;
        match require_funds(list_drafts(&steps), &self.working_set) {
            Err(error) if error.wait_condition.is_none() => Err(error),
            Err(_) => Ok((dead_letter, event, steps)),
            Ok(()) => Err(ErrorCode::PayloadInvalid.with_detail(format!("dead letter {id} lacks no funds; retry it"))),
        }
    }
}
