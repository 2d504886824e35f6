//! A manual adjustment, which moves money between a holder and settlement.

use super::ledger_view::{LedgerView, PlanContext};
use super::operation::Operation;
use super::rules::{MAX_REASON_CHARS, Step, plan_drafts, require_max_chars};
use super::summary::SummaryCollector;
use crate::model::{
    AccountKey, AdjustmentKind, BusinessKey, Draft, ErrorCode, Hasher, LedgerError, Leg, ManualMetadata, Money,
    OperationKind, PrefetchKey, REVENUE, SETTLEMENT, TransactionMetadata, derive_uuid,
};
use crate::payload::Fields;
use uuid::Uuid;

const MANUAL_NAMESPACE: Uuid = uuid::uuid!("5d1c2f0e-7b0a-4c56-9d53-6f1b8a3e0a04");
const REPAIR_NAMESPACE: Uuid = uuid::uuid!("5d1c2f0e-7b0a-4c56-9d53-6f1b8a3e0a05");
const MAX_KEY_CHARS: usize = 200;

#[derive(Clone, Debug)]
pub struct ManualAdjustment {
    pub idempotency_key: String,
    account_id: Uuid,
    /// If it is given by kind and holder, the account need not be open yet.
    account: Option<AccountKey>,
    change: Money,
    pub reason: String,
    pub note: Option<String>,
    pub actor_user_id: Uuid,
    pub despite_letters: bool,
}

/// Trims the key, and gives a GUID its lowercase, hyphenated form.
pub fn canonicalize_key(key: &str) -> String {
    Uuid::try_parse(key.trim()).map_or_else(|_| key.trim().to_owned(), |guid| guid.to_string())
}

/// An adjustment is reversed at most once, since its reversal has only this key.
pub fn derive_reversal_key(reversed: BusinessKey) -> BusinessKey {
    derive_repair_key(&format!("reversal:{}", reversed.source_id))
}

pub fn derive_write_off_key(dead_letter_fingerprint: Uuid, account_id: Uuid, number: u32) -> BusinessKey {
    derive_repair_key(&format!("write-off:{dead_letter_fingerprint}:{account_id}:{number}"))
}

fn derive_repair_key(name: &str) -> BusinessKey {
    OperationKind::Adjustment.to_key(derive_uuid(REPAIR_NAMESPACE, &[name.as_bytes()]))
}

pub fn make_manual_draft(key: BusinessKey, manual: ManualMetadata, leg: Leg) -> Draft {
    Draft::new(key, TransactionMetadata { manual: Some(Box::new(manual)), ..TransactionMetadata::default() }, [leg])
}

impl ManualAdjustment {
    fn derive_key(&self) -> BusinessKey {
        OperationKind::Adjustment.to_key(derive_uuid(MANUAL_NAMESPACE, &[self.idempotency_key.as_bytes()]))
    }

    fn get_holder_account(&self, ledger: &dyn LedgerView) -> Result<AccountKey, LedgerError> {
        let id = self.account_id;
        if id == SETTLEMENT.id || id == REVENUE.id {
            let detail = format!("AccountId {id} is a platform account, not a holder's");
            return Err(ErrorCode::AccountHolderInvalid.with_detail(detail));
        }
        self.account
            .or_else(|| ledger.get_account(id).map(|account| account.key))
            .ok_or_else(|| ErrorCode::AccountNotFound.with_detail(format!("AccountId {id} is not an account")))
    }
}

fn parse_account(event: &Fields) -> Result<(Uuid, Option<AccountKey>), LedgerError> {
    if event.get_optional("AccountKind")?.is_none() && event.get_optional("HolderId")?.is_none() {
        return Ok((event.get_id("AccountId")?, None));
    }
    let Some(account) = AccountKey::try_new(event.get_variant("AccountKind")?, Some(event.get_holder("HolderId")?))
    else {
        return Err(
            ErrorCode::AccountHolderInvalid.with_detail("AccountKind is that of a platform account, not a holder's")
        );
    };
    if event.get_optional_id("AccountId")?.is_some_and(|id| id != account.id) {
        return Err(ErrorCode::PayloadInvalid.with_detail("AccountId is not the account of AccountKind and HolderId"));
    }
    Ok((account.id, Some(account)))
}

impl Operation for ManualAdjustment {
    fn parse(event: &Fields, _: &mut SummaryCollector) -> Result<Self, LedgerError> {
        // Ignoring it would leave the dead letter open, to pay the same money again.
        if let Some(field) = event.get_optional("SettlesLetter")? {
            let problem = "is not supported: use amend_dead_letter, accept_dead_letter or restate_source";
            return Err(field.make_error(ErrorCode::PayloadInvalid, problem));
        }
        let idempotency_key = canonicalize_key(&event.get_required("IdempotencyKey")?.parse_nonblank_text()?);
        let (account_id, account) = parse_account(event)?;
        let amount = event.get_required("Amount")?;
        let change = if amount.is_object() { amount.parse_signed_money()? } else { amount.parse_decimal()? };
        if change == Money::ZERO {
            return Err(amount.make_error(ErrorCode::AmountInvalid, "is zero"));
        }
        let despite_letters = event.get_optional("DespiteLetters")?.map(|field| field.parse_bool()).transpose()?;
        Ok(Self {
            idempotency_key,
            account_id,
            account,
            change,
            reason: event.get_required("Reason")?.parse_nonblank_text()?,
            note: event.get_optional("Note")?.map(|field| field.parse_text()).transpose()?,
            actor_user_id: event.get_id("ActorUserId")?,
            despite_letters: despite_letters == Some(true),
        })
    }

    fn list_prefetch_keys(&self, prefetch: &mut dyn FnMut(PrefetchKey)) {
        prefetch(PrefetchKey::Write(self.derive_key()));
        prefetch(PrefetchKey::Account(self.account_id));
        prefetch(PrefetchKey::Account(SETTLEMENT.id));
    }

    fn plan(&self, context: &PlanContext) -> Result<Vec<Step>, LedgerError> {
        let manual = ManualMetadata {
            idempotency_key: Some(self.idempotency_key.clone()),
            ..ManualMetadata::new(AdjustmentKind::Manual)
        };
        let limits = require_max_chars("IdempotencyKey", &self.idempotency_key, MAX_KEY_CHARS)
            .and_then(|()| require_max_chars("Reason", &self.reason, MAX_REASON_CHARS))
            .and_then(|()| require_max_chars("Note", self.note.as_deref().unwrap_or_default(), MAX_REASON_CHARS));
        let leg = Leg::new(self.get_holder_account(context.ledger)?, self.change);
        plan_drafts(&[make_manual_draft(self.derive_key(), manual, leg)], context.ledger, limits)
    }

    fn hash_content(&self, hasher: &mut Hasher) {
        hasher
            .write_field("manual")
            .write_field(self.derive_key().source_id)
            .write_field(self.account_id)
            .write_integer(self.change.0);
    }
}
