//! The one entry point for operators' actions: plan, authorize, execute, log.

use super::action::{Action, ActionResult, ActionStatus, Operator, Redo};
use super::action_plan::{ActionPlan, Posting};
use super::approval::{
    APPROVAL_ENTRY, ApprovalRequest, REJECTION_ENTRY, REQUEST_ENTRY, require_not_own_account, require_second_person,
};
use super::log::parse_details;
use crate::engine::context::{Engine, Outcome};
use crate::model::{Draft, ErrorCode, LedgerError};
use crate::operations::{MAX_REASON_CHARS, require_funds, require_max_chars};
use serde::Deserialize;
use serde_json::json;

#[derive(Deserialize)]
struct ApprovalDetails {
    #[serde(rename = "answer")]
    result: ActionResult,
}

impl Engine<'_> {
    /// If it fails or is pending, no balance and no dead letter has changed.
    pub fn run_action(&mut self, action: Action, operator: Operator) -> Result<ActionResult, LedgerError> {
        require_max_chars("reason", operator.reason.as_deref().unwrap_or_default(), MAX_REASON_CHARS)?;
        match &action {
            Action::ApproveAdjustment { idempotency_key } => self.approve_request(idempotency_key, &operator),
            Action::RejectAdjustment { idempotency_key } => {
                let entry = self.find_request_to_decide(idempotency_key, REJECTION_ENTRY, &operator)?;
                if entry.action == REQUEST_ENTRY {
                    self.log_action(REJECTION_ENTRY, &entry.subject, &operator, None)?;
                }
                Ok(ActionResult::new(ActionStatus::Rejected))
            }
            Action::SetApprovalThreshold { amount } => {
                self.set_threshold(amount.as_deref(), &operator).map(|()| ActionResult::new(ActionStatus::Ignored))
            }
            _ => self.run_request(action, operator),
        }
    }

    fn run_request(&mut self, mut action: Action, mut operator: Operator) -> Result<ActionResult, LedgerError> {
        let plan = self.plan_action(&mut action, &mut operator)?;
        let is_restatement = matches!(action, Action::RestateSource { .. } | Action::AcceptDeadLetter { .. });
        let entries = is_restatement.then(|| plan.list_drafts().flat_map(Draft::list_legs).copied().collect());
        let is_retry = matches!(action, Action::RetryDeadLetters { .. });
        let has_effect = is_retry || !plan.redo.records.is_empty() || !plan.redo.dead_letter_ids.is_empty();
        if has_effect
            && matches!(
                action,
                Action::RestateSource { dry_run: true, .. } | Action::AcceptDeadLetter { dry_run: true, .. }
            )
        {
            return Ok(ActionResult { entries, ..ActionResult::new(ActionStatus::Postable) });
        }
        if has_effect && self.request_approval_if_needed(&action, &plan, &operator)? {
            return Ok(ActionResult {
                entries,
                idempotency_key: plan.approval_key,
                ..ActionResult::new(ActionStatus::Pending)
            });
        }
        let (subject, stated_source) = (plan.subject.clone(), plan.stated_source.clone());
        let (result, redo) = self.execute_plan(&action, plan, &operator)?;
        if has_effect {
            let mut details = json!({ "redo": redo });
            if let Some(stated) = stated_source {
                details["digest"] = json!(self.compute_restatement_digest(&stated));
            }
            self.log_action(action.get_name(), &subject, &operator, Some(details.to_string()))?;
        }
        Ok(ActionResult { entries, ..result })
    }

    fn approve_request(&mut self, key: &str, approver: &Operator) -> Result<ActionResult, LedgerError> {
        let entry = self.find_request_to_decide(key, APPROVAL_ENTRY, approver)?;
        if entry.action == APPROVAL_ENTRY {
            let transaction_ids = parse_details::<ApprovalDetails>(&entry)?.result.transaction_ids;
            return Ok(ActionResult { transaction_ids, ..ActionResult::new(ActionStatus::Duplicate) });
        }
        require_second_person(&entry, approver)?;
        let ApprovalRequest { exposure, request: mut action } = parse_details(&entry)?;
        let mut author = Operator {
            login: entry.login,
            actor_user_id: entry.actor_user_id,
            reason: entry.reason,
            approver_user_id: approver.actor_user_id,
            traceparent: approver.traceparent.clone(),
            ..Operator::default()
        };
        let plan = self.plan_action(&mut action, &mut author)?;
        if plan.exposure.amount.abs() > exposure.amount.abs() {
            let detail = "it would now move more than was asked for; reject it, and ask again";
            return Err(ErrorCode::IdempotencyConflict.with_detail(detail));
        }
        let (result, redo) = self.execute_plan(&action, plan, &author)?;
        self.log_action(
            APPROVAL_ENTRY,
            &entry.subject,
            approver,
            Some(json!({ "answer": result, "redo": redo }).to_string()),
        )?;
        Ok(result)
    }

    fn plan_action(&mut self, action: &mut Action, operator: &mut Operator) -> Result<ActionPlan, LedgerError> {
        let plan = match action {
            Action::PostManualAdjustment { payload } => self.plan_manual_adjustment(payload, operator),
            Action::ReverseAdjustment { transaction_id, source_id, occurred_at, note } => {
                let id = transaction_id.take().unwrap_or_default();
                let found = source_id.or_else(|| Some(self.store.find_business_key(id)?.source_id));
                let found =
                    found.ok_or_else(|| ErrorCode::NotFound.with_detail(format!("there is no transaction {id}")))?;
                self.plan_reversal(*source_id.insert(found), *occurred_at, note.as_deref(), operator)
            }
            Action::CoverShortfall { id, occurred_at, note } => {
                self.plan_write_off(*id, *occurred_at, note.as_deref(), operator)
            }
            Action::PostDeadLetterPartly { id } => self.plan_partial_posting(*id, operator),
            Action::AmendDeadLetter { id, payload } => self.plan_amendment(*id, payload, operator),
            Action::DismissDeadLetter { id } => self.plan_dismissal(&[*id], operator),
            Action::DismissDeadLetters { ids } => self.plan_dismissal(ids, operator),
            Action::RetryDeadLetters { ids, by_id } => self.plan_retry(ids, *by_id),
            Action::RestateSource { kind, source_id, payload, occurred_at, note, .. } => {
                let stated = self.parse_stated_source(kind, *source_id, payload)?;
                self.plan_restatement(stated, *occurred_at, note.as_deref(), operator)
            }
            Action::AcceptDeadLetter { id, note, .. } => self.plan_acceptance(*id, note.as_deref(), operator),
            Action::ApproveAdjustment { .. }
            | Action::RejectAdjustment { .. }
            | Action::SetApprovalThreshold { .. } => {
                Err(ErrorCode::PayloadInvalid.with_detail(format!("{} is not a request", action.get_name())))
            }
        }?;
        require_not_own_account(&plan, operator)?;
        Ok(plan)
    }

    fn execute_plan(
        &mut self,
        action: &Action,
        plan: ActionPlan,
        operator: &Operator,
    ) -> Result<(ActionResult, Redo), LedgerError> {
        require_funds(plan.list_drafts(), &self.working_set)?;
        let ActionPlan { postings, dismissed_ids, retried_ids, is_retry_by_id, mut redo, notices, .. } = plan;
        let status = match action {
            Action::DismissDeadLetter { .. } | Action::DismissDeadLetters { .. } => ActionStatus::Dismissed,
            Action::RestateSource { .. } | Action::AcceptDeadLetter { .. } if redo.records.is_empty() => {
                ActionStatus::Duplicate
            }
            Action::RestateSource { .. } | Action::AcceptDeadLetter { .. } => ActionStatus::Posted,
            _ => ActionStatus::Ignored,
        };
        let mut result = ActionResult { notices, ..ActionResult::new(status) };
        for Posting { steps, event, dead_letter } in postings {
            let outcome = self.commit(steps, &event, dead_letter, Some(&operator.login));
            match outcome {
                Outcome::Posted(_) => result.status = ActionStatus::Posted,
                Outcome::Duplicate(_) => result.status = ActionStatus::Duplicate,
                Outcome::Ignored => {}
            }
            result.transaction_ids.extend(outcome.into_transaction_ids());
        }
        let is_repeat =
            result.status == ActionStatus::Duplicate && matches!(action, Action::PostManualAdjustment { .. });
        self.state.duplicates += i64::from(is_repeat);
        for id in dismissed_ids {
            let dead_letter = self.require_dead_letter(id)?;
            self.dismiss_dead_letter(dead_letter, &operator.login, operator.require_reason()?);
        }
        for id in retried_ids {
            self.execute_retry(id, is_retry_by_id.then_some(&operator.login), &mut redo)?;
        }
        self.finish_batch();
        result.released_letters = std::mem::take(&mut self.scheduler.released_ids);
        if is_retry_by_id && !redo.records.is_empty() {
            result.status = ActionStatus::Posted;
        }
        Ok((result, redo))
    }
}
