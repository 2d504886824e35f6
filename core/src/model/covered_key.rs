//! Covered keys: what the ledger records about a business key apart from its transaction.

use super::account::AccountKind;
use super::draft::{Draft, sum_changes};
use super::journal::{BusinessKey, OperationKind, SourceKind};
use super::money::Money;
use super::source::Source;
use super::source_state::{decode_source_state, encode_source_state};
use super::time::Timestamp;
use std::rc::Rc;
use strum::{IntoStaticStr, VariantArray, VariantNames};
use uuid::Uuid;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, IntoStaticStr, VariantArray, VariantNames)]
pub enum CoverCause {
    /// A share adjustment that release 0.2.0 posted as part of a net.
    Netted,
    /// A row of an imported extract stands for the event.
    Extract,
    /// A referral was cancelled before any credit, so a later credit is reversed at once.
    Cancelled,
    /// The key revised a source. Its transaction, if it has one, holds only the difference.
    Applied,
    /// A restatement created the source, and stands for its event.
    Created,
}

#[derive(Clone, Debug)]
pub struct CoveredKey {
    pub key: BusinessKey,
    pub cause: CoverCause,
    /// If `cause` is `Applied`, the id of the source.
    pub accrual_id: Option<Uuid>,
    pub accrual_version: Option<i64>,
    pub agency_id: Option<Uuid>,
    pub agent_user_id: Option<Uuid>,
    /// If `cause` is `Applied`, the credits of the key's transaction, which is then the link before this one.
    /// Otherwise what an adjustment moves to the agent, or the total of the rows that stand for the event.
    pub amount: Money,
    /// What a net moved to its agent without a transaction.
    pub unposted: Money,
    pub as_of: Option<Timestamp>,
    /// Identifies the content that was applied.
    pub content_digest: Option<Uuid>,
    /// The [`Source`] after the change. It stays JSON text, since the hash is of that text.
    pub source_state: Option<String>,
}

/// A covered key with its position in the hash chain.
#[derive(Clone, Debug)]
pub struct CoveredKeyRow {
    pub id: i64,
    pub after_seq: i64,
    pub cover: Rc<CoveredKey>,
}

impl CoveredKey {
    pub fn new(key: BusinessKey, cause: CoverCause) -> Self {
        Self {
            key,
            cause,
            accrual_id: None,
            accrual_version: None,
            agency_id: None,
            agent_user_id: None,
            amount: Money::ZERO,
            unposted: Money::ZERO,
            as_of: None,
            content_digest: None,
            source_state: None,
        }
    }

    /// Stands for the event of `draft`.
    pub fn from_draft(draft: &Draft, cause: CoverCause) -> Self {
        let metadata = &draft.metadata;
        Self {
            accrual_id: metadata.accrual_id,
            accrual_version: metadata.accrual_version,
            agency_id: metadata.agency_id,
            agent_user_id: metadata.agent_user_id.or_else(|| find_holder_user_id(draft)),
            amount: get_covered_amount(draft),
            ..Self::new(draft.key, cause)
        }
    }

    pub fn from_revision(key: BusinessKey, content_digest: Uuid, source: &Source, amount: Money) -> Self {
        Self {
            amount,
            accrual_id: Some(source.key.id),
            accrual_version: source.version.filter(|_| source.key.kind == SourceKind::Commission),
            agency_id: source.agency_id,
            agent_user_id: source.agent_user_id,
            content_digest: Some(content_digest),
            source_state: Some(encode_source_state(source)),
            ..Self::new(key, CoverCause::Applied)
        }
    }

    pub fn parse_source_state(&self) -> Option<Source> {
        Some(decode_source_state(self.source_state.as_ref()?, self.accrual_id?, self.agency_id, self.agent_user_id))
    }

    pub fn counts_as_posted(&self) -> bool {
        self.cause != CoverCause::Cancelled
    }

    /// Whether the row stands for its event, and so for the share adjustments before `as_of`.
    pub fn is_snapshot(&self) -> bool {
        matches!(self.cause, CoverCause::Extract | CoverCause::Created)
    }

    /// Whether `draft`, which has this key, is the event that was covered.
    pub fn matches(&self, draft: &Draft) -> bool {
        if let Some(digest) = self.content_digest {
            return digest == draft.compute_digest();
        }
        // A cancelled referral and a returned payout have no amount left to compare.
        let is_void = self.amount == Money::ZERO
            && (self.key.kind == OperationKind::ReferralCredit || self.cause == CoverCause::Created);
        // An extract may omit a party that has no share.
        let other = Self::from_draft(draft, self.cause);
        let is_same = |own: Option<Uuid>, other| own.is_none() || own == other;
        is_void
            || (self.amount == other.amount
                && is_same(self.agency_id, other.agency_id)
                && is_same(self.agent_user_id, other.agent_user_id))
    }
}

fn find_holder_user_id(draft: &Draft) -> Option<Uuid> {
    draft.list_holder_legs().find_map(|leg| leg.account.get_holder_user_id())
}

fn get_covered_amount(draft: &Draft) -> Money {
    match draft.key.kind {
        OperationKind::Adjustment => sum_changes(draft.list_legs(), AccountKind::AgentCommission),
        OperationKind::PayoutDebit => sum_changes(draft.list_legs(), AccountKind::PlatformSettlement),
        _ => -sum_changes(draft.list_legs(), AccountKind::PlatformSettlement),
    }
}
