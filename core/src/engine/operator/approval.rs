//! Who may act alone, and who may approve.

use super::action::{Action, Operator};
use super::action_plan::{ActionPlan, Exposure};
use super::log::parse_details;
use crate::engine::context::Engine;
use crate::model::{Draft, ErrorCode, LedgerError, LogEntry, Money};
use crate::operations::canonicalize_key;
use serde::{Deserialize, Serialize};
use serde_json::json;

pub(super) const REQUEST_ENTRY: &str = "request_approval";
pub(super) const APPROVAL_ENTRY: &str = "approve_adjustment";
pub(super) const REJECTION_ENTRY: &str = "reject_adjustment";
const THRESHOLD_ENTRY: &str = "set_approval_threshold";

/// The details of a `request_approval` entry: a stored format.
#[derive(Serialize, Deserialize)]
pub(super) struct ApprovalRequest {
    #[serde(flatten)]
    pub exposure: Exposure,
    pub request: Action,
}

#[derive(Deserialize)]
struct ThresholdSetting {
    amount: Option<Money>,
}

impl Engine<'_> {
    fn get_threshold(&mut self) -> Result<Option<Money>, LedgerError> {
        let entry = self.store.find_last_log_entry(&[THRESHOLD_ENTRY], "");
        Ok(entry.as_ref().map(parse_details::<ThresholdSetting>).transpose()?.and_then(|setting| setting.amount))
    }

    pub(super) fn set_threshold(&mut self, amount: Option<&str>, operator: &Operator) -> Result<(), LedgerError> {
        let parse = |text| Money::parse(text).ok().filter(|amount| *amount >= Money::ZERO);
        let invalid = || ErrorCode::AmountInvalid.with_detail("amount must be null, or whole kopecks from zero up");
        let amount = amount.map(|text| parse(text).ok_or_else(invalid)).transpose()?;
        let is_relaxed = self.get_threshold()?.is_some_and(|current| amount.is_none_or(|amount| amount > current));
        if is_relaxed && !operator.is_superuser {
            return Err(ErrorCode::Forbidden.with_detail("only a superuser can raise or remove the approval threshold"));
        }
        self.log_action(THRESHOLD_ENTRY, "", operator, Some(json!({ "amount": amount }).to_string()))
    }

    fn find_last_approval_entry(&mut self, key: &str) -> Option<LogEntry> {
        self.store.find_last_log_entry(&[REQUEST_ENTRY, APPROVAL_ENTRY, REJECTION_ENTRY], key)
    }

    /// Returns true if the plan must wait for approval. The request is then in the log, once.
    pub(super) fn request_approval_if_needed(
        &mut self,
        action: &Action,
        plan: &ActionPlan,
        operator: &Operator,
    ) -> Result<bool, LedgerError> {
        let Some(key) = &plan.approval_key else { return Ok(false) };
        let needs_approval = self.get_threshold()?.is_some_and(|threshold| plan.exposure.amount.abs() > threshold);
        match self.find_last_approval_entry(key) {
            Some(entry) if entry.action == REJECTION_ENTRY && matches!(action, Action::PostManualAdjustment { .. }) => {
                return Err(
                    ErrorCode::IdempotencyConflict.with_detail("the adjustment with this IdempotencyKey was rejected")
                );
            }
            Some(entry) if entry.action == REQUEST_ENTRY => {
                let pending: ApprovalRequest = parse_details(&entry)?;
                if !needs_approval || pending.exposure.fingerprint != plan.exposure.fingerprint {
                    let detail = "an adjustment with this key is pending already; approve or reject that one";
                    return Err(ErrorCode::IdempotencyConflict.with_detail(detail));
                }
            }
            _ if needs_approval => {
                let request = ApprovalRequest { exposure: plan.exposure, request: action.clone() };
                self.log_action(REQUEST_ENTRY, key, operator, Some(json!(request).to_string()))?;
            }
            _ => {}
        }
        Ok(needs_approval)
    }

    /// The pending request under `key`, or the entry of this same `decision` if it was made before.
    pub(super) fn find_request_to_decide(
        &mut self,
        key: &str,
        decision: &str,
        operator: &Operator,
    ) -> Result<LogEntry, LedgerError> {
        operator.require_actor()?;
        match self.find_last_approval_entry(&canonicalize_key(key)) {
            None => Err(ErrorCode::NotFound.with_detail("no adjustment with this idempotency_key is pending")),
            Some(entry) if entry.action == REQUEST_ENTRY || entry.action == decision => Ok(entry),
            Some(LogEntry { action, actor_user_id, at, .. }) => {
                let (verb, actor) =
                    (if action == APPROVAL_ENTRY { "approved" } else { "rejected" }, actor_user_id.unwrap_or_default());
                Err(ErrorCode::IdempotencyConflict.with_detail(format!("it was {verb} by {actor} at {at}")))
            }
        }
    }
}

/// In SQL the caller names the actor, so only another login shows that it is another person.
pub(super) fn require_second_person(request: &LogEntry, approver: &Operator) -> Result<(), LedgerError> {
    if request.actor_user_id == approver.actor_user_id {
        return Err(ErrorCode::Forbidden.with_detail("an administrator cannot approve their own adjustment"));
    }
    if request.login == approver.login && !(approver.has_token && request.actor_user_id.is_some()) {
        return Err(ErrorCode::Forbidden.with_detail("an approval needs another login than that of the request"));
    }
    Ok(())
}

pub(super) fn require_not_own_account(plan: &ActionPlan, operator: &Operator) -> Result<(), LedgerError> {
    let legs = plan.list_drafts().filter(|_| plan.approval_key.is_some()).flat_map(Draft::list_holder_legs);
    for (verb, user_id) in [("make", operator.actor_user_id), ("approve", operator.approver_user_id)] {
        if user_id.is_some() && legs.clone().any(|leg| leg.account.get_holder_user_id() == user_id) {
            let detail = format!("an administrator cannot {verb} a change to their own account");
            return Err(ErrorCode::Forbidden.with_detail(detail));
        }
    }
    Ok(())
}
