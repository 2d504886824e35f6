//! A referral's status: an approval credits the partner, and a cancellation takes back the referral's share.

use super::ledger_view::{LedgerView, PlanContext};
use super::operation::Operation;
use super::rules::{
    Resolution, Step, make_conflict_error, make_not_posted_error, make_party_error, make_unacceptable_error,
    parse_reference, plan_drafts, plan_revision, require_no_earlier_restatement, require_valid_reference,
    resolve_to_draft,
};
use super::share_rows::build_source_metadata;
use super::summary::{PayloadSummary, SummaryCollector, get_parsed_value};
use crate::model::{
    AccountKey, BusinessKey, CoverCause, CoveredKey, Draft, Hasher, LedgerError, Leg, Money, Named, OperationKind,
    PrefetchKey, Source, SourceKey, SourceKind, TransactionMetadata,
};
use crate::payload::Fields;
use strum::{IntoStaticStr, VariantArray, VariantNames};

/// The `version` of a cancelled referral.
pub const CANCELLED_VERSION: i64 = 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, IntoStaticStr, VariantArray, VariantNames)]
enum Status {
    Pending,
    Approved,
    Paid,
    Cancelled,
}

#[derive(Clone, Debug)]
pub enum Referral {
    NoEffect,
    Approved { draft: Draft },
    Cancelled(Cancellation),
}

#[derive(Clone, Debug)]
pub struct Cancellation {
    source: SourceKey,
    partner: AccountKey,
    /// There is no credit to wait for.
    was_never_credited: bool,
    amount: Option<Money>,
}

fn plan_approval(draft: &Draft, ledger: &dyn LedgerView) -> Result<Vec<Step>, LedgerError> {
    let drafts = std::slice::from_ref(draft);
    let mut steps = plan_drafts(drafts, ledger, require_valid_reference(drafts))?;
    let correction_key = OperationKind::Correction.to_key(draft.key.source_id);
    let is_new = matches!(steps[..], [Step::Post(_) | Step::Revise(..), ..]);
    if is_new && ledger.get_covered_key(correction_key).is_some_and(|cover| cover.cause == CoverCause::Cancelled) {
        let correction = Draft::new(correction_key, draft.metadata.clone(), draft.list_shares().map(Leg::negate));
        steps.push(Step::Post(correction));
    }
    Ok(steps)
}

impl Cancellation {
    fn derive_key(&self) -> BusinessKey {
        OperationKind::Correction.to_key(self.source.id)
    }

    fn plan(&self, context: &PlanContext) -> Result<Vec<Step>, LedgerError> {
        let (ledger, key, history) = (context.ledger, self.derive_key(), context.ledger.get_source(self.source));
        let mut metadata = build_source_metadata(self.source, &[]);
        if let Some(credit) = ledger.get_transaction(self.source.to_original_key()) {
            metadata.inherit_ids(&credit.metadata);
        }
        if ledger.is_posted(key) {
            let posted = ledger.get_transaction(key);
            if posted.is_some_and(|posted| posted.list_changes().all(|(id, _)| id != self.partner.id)) {
                return Err(make_conflict_error(&Draft::new(key, metadata, []), "is already posted"));
            }
            return Ok(vec![Step::AlreadyPosted(posted.map(|posted| posted.id))]);
        }
        if ledger.get_covered_key(key).is_some() {
            return Ok(Vec::new());
        }
        require_no_earlier_restatement(history, CANCELLED_VERSION)?;
        let Some(current) = &history.current else { return self.plan_without_credit(metadata, context) };
        if current.shares.iter().any(|share| share.account != self.partner) {
            return Err(make_party_error(self.source, "PartnerUserId"));
        }
        let version = Some(CANCELLED_VERSION);
        let void = Source { pool: Money::ZERO, version, stated_version: version, ..current.with_holder_shares([]) };
        Ok(plan_revision(key, metadata, self.partner.id, history, void))
    }

    fn plan_without_credit(
        &self,
        metadata: TransactionMetadata,
        context: &PlanContext,
    ) -> Result<Vec<Step>, LedgerError> {
        let (key, credit_key) = (self.derive_key(), self.source.to_original_key());
        let extract_row = context.ledger.get_covered_key(credit_key);
        match self.amount {
            _ if extract_row.is_some_and(|row| row.amount == Money::ZERO) => Ok(vec![Step::AlreadyPosted(None)]),
            _ if self.was_never_credited || (context.precedes_extract && extract_row.is_none()) => {
                Ok(vec![Step::Cover(CoveredKey::new(key, CoverCause::Cancelled))])
            }
            Some(amount) if context.is_credit_in_opening() => {
                plan_drafts(&[Draft::new(key, metadata, [Leg::new(self.partner, -amount)])], context.ledger, Ok(()))
            }
            _ => Err(make_not_posted_error(credit_key, "ReferralAccrualId")),
        }
    }
}

impl Operation for Referral {
    const FIELDS: &[(&str, &[&str])] = &[
        ("ReferralAccrualId", &[]),
        ("PartnerUserId", &[]),
        ("Amount", &[]),
        ("DealId", &[]),
        ("Reference", &[]),
        ("FromStatus", Status::NAMES),
        ("ToStatus", Status::NAMES),
        ("Status", Status::NAMES),
    ];

    fn parse(event: &Fields, summaries: &mut SummaryCollector) -> Result<Self, LedgerError> {
        let from_status =
            event.get_optional("FromStatus").and_then(|field| field.map(|field| field.parse_variant()).transpose());
        let status =
            event.get_optional("ToStatus").and_then(|to_status| match (to_status, event.get_optional("Status")?) {
                (Some(field), _) | (None, Some(field)) => field.parse_variant(),
                (None, None) => event.get_variant("ToStatus"),
            });
        if matches!(status, Ok(Status::Pending | Status::Paid)) {
            return from_status.map(|_| Self::NoEffect);
        }
        let (id, amount) = (event.get_id("ReferralAccrualId"), event.get_money("Amount"));
        let partner = event.get_holder("PartnerUserId").map(AccountKey::for_partner);
        summaries.push_summary(|| {
            let (id, amount) = (get_parsed_value(&id), get_parsed_value(&amount));
            let (kinds, change): (&[_], _) = match status {
                Ok(Status::Approved) => (&[OperationKind::ReferralCredit], amount),
                Ok(_) => (&[OperationKind::Correction], amount.map(|amount| -amount)),
                Err(_) => (&[OperationKind::ReferralCredit, OperationKind::Correction], None),
            };
            PayloadSummary {
                keys: kinds.iter().filter_map(|kind| Some(kind.to_key(id?))).collect(),
                amount,
                changes: get_parsed_value(&partner).map(|partner| (partner, change)).into_iter().collect(),
                voids_source: matches!(status, Ok(Status::Cancelled)),
                ..PayloadSummary::new(SourceKind::Referral, id)
            }
        });

        let (from_status, status, id, partner) = (from_status?, status?, id?, partner?);
        let source = SourceKey { kind: SourceKind::Referral, id };
        if status == Status::Approved {
            let share = Leg::new(partner, amount?);
            let metadata = TransactionMetadata {
                deal_id: event.get_optional_id("DealId")?,
                reference: parse_reference(event),
                ..build_source_metadata(source, &[])
            };
            return Ok(Self::Approved { draft: Draft::new(source.to_original_key(), metadata, [share]) });
        }
        let amount = event.get_optional("Amount")?.map(|_| amount).transpose()?;
        // An approval of zero posts nothing.
        let was_never_credited = from_status == Some(Status::Pending) || amount == Some(Money::ZERO);
        Ok(Self::Cancelled(Cancellation { source, partner, was_never_credited, amount }))
    }

    fn list_prefetch_keys(&self, prefetch: &mut dyn FnMut(PrefetchKey)) {
        match self {
            Self::NoEffect => {}
            Self::Approved { draft } => {
                draft.list_prefetch_keys(prefetch);
                prefetch(PrefetchKey::Read(OperationKind::Correction.to_key(draft.key.source_id)));
            }
            Self::Cancelled(cancellation) => {
                prefetch(PrefetchKey::Write(cancellation.derive_key()));
                prefetch(PrefetchKey::Source(cancellation.source));
                prefetch(PrefetchKey::Account(cancellation.partner.id));
            }
        }
    }

    fn plan(&self, context: &PlanContext) -> Result<Vec<Step>, LedgerError> {
        match self {
            Self::NoEffect => Ok(Vec::new()),
            Self::Approved { draft } => plan_approval(draft, context.ledger),
            Self::Cancelled(cancellation) => cancellation.plan(context),
        }
    }

    fn resolve_conflict(&self, ledger: &dyn LedgerView) -> Result<Vec<Resolution>, LedgerError> {
        match self {
            Self::Approved { draft } => Ok(vec![resolve_to_draft(draft, ledger)?]),
            _ => Err(make_unacceptable_error("a cancellation states no shares")),
        }
    }

    fn hash_content(&self, hasher: &mut Hasher) {
        match self {
            Self::NoEffect => {}
            Self::Approved { draft } => draft.hash_content(hasher),
            Self::Cancelled(Cancellation { source, partner, was_never_credited, .. }) => {
                hasher
                    .write_field("cancel")
                    .write_field(source.id)
                    .write_field(partner.id)
                    .write_integer(*was_never_credited);
            }
        }
    }
}
