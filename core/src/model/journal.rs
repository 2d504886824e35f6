//! What the journal records. The serde keys are a stored format of the operators' log.

use super::hasher::derive_uuid;
use super::money::Money;
use super::time::Timestamp;
use super::variant::Named;
use serde::{Deserialize, Serialize};
use std::rc::Rc;
use strum::{IntoStaticStr, VariantArray, VariantNames};
use uuid::Uuid;

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, IntoStaticStr, VariantArray, VariantNames, Serialize, Deserialize,
)]
pub enum OperationKind {
    CommissionCredit,
    Adjustment,
    ReferralCredit,
    Correction,
    PayoutDebit,
    OpeningBalance,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, IntoStaticStr, VariantArray, VariantNames, Serialize, Deserialize,
)]
pub enum AdjustmentKind {
    Distribution,
    Manual,
    WriteOff,
    Reversal,
    Restatement,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, IntoStaticStr, VariantArray, VariantNames)]
pub enum Direction {
    Debit,
    Credit,
}

/// The kind of a row of an extract.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, IntoStaticStr, VariantArray, VariantNames, Serialize, Deserialize,
)]
pub enum SourceKind {
    Commission,
    Referral,
    Payout,
    Opening,
}

/// What alone decides whether a posting is a duplicate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct BusinessKey {
    pub kind: OperationKind,
    pub source_id: Uuid,
}

/// Identifies an accrual, a referral accrual, a payout item or an opening balance.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct SourceKey {
    pub kind: SourceKind,
    pub id: Uuid,
}

impl OperationKind {
    pub fn to_key(self, source_id: Uuid) -> BusinessKey {
        BusinessKey { kind: self, source_id }
    }
}

impl BusinessKey {
    const NAMESPACE: Uuid = uuid::uuid!("5d1c2f0e-7b0a-4c56-9d53-6f1b8a3e0a02");

    /// A UUID for the pair of this key and `account_id`, or for the key alone.
    pub fn derive_uuid(&self, account_id: Option<Uuid>) -> Uuid {
        let account_id = account_id.unwrap_or_default();
        derive_uuid(Self::NAMESPACE, &[self.kind.name().as_bytes(), self.source_id.as_bytes(), account_id.as_bytes()])
    }

    /// None for an adjustment, whose `source_id` is a hash.
    pub fn to_source_key(self) -> Option<SourceKey> {
        let kind = match self.kind {
            OperationKind::CommissionCredit => SourceKind::Commission,
            OperationKind::ReferralCredit | OperationKind::Correction => SourceKind::Referral,
            OperationKind::PayoutDebit => SourceKind::Payout,
            OperationKind::OpeningBalance => SourceKind::Opening,
            OperationKind::Adjustment => return None,
        };
        Some(SourceKey { kind, id: self.source_id })
    }
}

impl SourceKey {
    /// The business key of the event that creates this source.
    pub fn to_original_key(self) -> BusinessKey {
        let kind = match self.kind {
            SourceKind::Commission => OperationKind::CommissionCredit,
            SourceKind::Referral => OperationKind::ReferralCredit,
            SourceKind::Payout => OperationKind::PayoutDebit,
            SourceKind::Opening => OperationKind::OpeningBalance,
        };
        kind.to_key(self.id)
    }
}

impl std::fmt::Display for SourceKey {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{} {}", self.kind.name(), self.id)
    }
}

/// The columns of a transaction other than its key, its times and its message.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct TransactionMetadata {
    pub accrual_id: Option<Uuid>,
    pub accrual_version: Option<i64>,
    pub deal_id: Option<Uuid>,
    pub receipt_id: Option<Uuid>,
    pub payout_order_id: Option<Uuid>,
    pub agency_id: Option<Uuid>,
    pub agent_user_id: Option<Uuid>,
    pub actor_user_id: Option<Uuid>,
    pub comment: Option<String>,
    pub reference: Option<Rc<str>>,
    #[serde(rename = "by_hand")]
    pub manual: Option<Box<ManualMetadata>>,
}

/// The audit fields of an operator's adjustment. Those of release 0.1.0 have only `actor_user_id`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ManualMetadata {
    pub kind: AdjustmentKind,
    pub idempotency_key: Option<String>,
    pub login: Option<String>,
    pub dead_letter_id: Option<i64>,
    pub reverses_id: Option<Uuid>,
    pub approver_user_id: Option<Uuid>,
    pub restated_kind: Option<SourceKind>,
    pub restated_id: Option<Uuid>,
    /// Shown to the holder, unlike `comment`.
    pub note: Option<String>,
}

impl ManualMetadata {
    pub fn new(kind: AdjustmentKind) -> Self {
        Self {
            kind,
            idempotency_key: None,
            login: None,
            dead_letter_id: None,
            reverses_id: None,
            approver_user_id: None,
            restated_kind: None,
            restated_id: None,
            note: None,
        }
    }
}

impl TransactionMetadata {
    /// Fills the absent ids and reference from `other`.
    pub fn inherit_ids(&mut self, other: &Self) {
        self.accrual_id = self.accrual_id.or(other.accrual_id);
        self.deal_id = self.deal_id.or(other.deal_id);
        self.receipt_id = self.receipt_id.or(other.receipt_id);
        self.payout_order_id = self.payout_order_id.or(other.payout_order_id);
        self.reference = self.reference.take().or_else(|| other.reference.clone());
    }

    pub fn get_restated_source(&self) -> Option<SourceKey> {
        let manual = self.manual.as_ref()?;
        Some(SourceKey { kind: manual.restated_kind?, id: manual.restated_id? })
    }
}

/// The message that an event came in. None of it affects what posts.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct MessageMetadata {
    pub topic: Option<Rc<str>>,
    pub kafka_partition: Option<i32>,
    pub kafka_offset: Option<i64>,
    pub message_id: Option<Rc<str>>,
    pub contract_version: Option<i32>,
    pub traceparent: Option<Rc<str>>,
}

#[derive(Clone, Copy, Debug)]
pub struct Entry {
    pub account_id: Uuid,
    /// Positive for a credit, negative for a debit.
    pub change: Money,
    pub balance_after: Money,
    pub account_version: i64,
}

impl Entry {
    pub fn get_direction(&self) -> Direction {
        if self.change < Money::ZERO { Direction::Debit } else { Direction::Credit }
    }
}

#[derive(Clone, Debug)]
pub struct Transaction {
    pub id: Uuid,
    pub seq: i64,
    pub key: BusinessKey,
    pub metadata: TransactionMetadata,
    pub origin: MessageMetadata,
    pub occurred_at: Timestamp,
    pub created_at: Timestamp,
    /// Sorted by account id.
    pub entries: Vec<Entry>,
    pub hash_version: i16,
    pub hash: [u8; 32],
}

impl Transaction {
    pub fn get_adjustment_kind(&self) -> Option<AdjustmentKind> {
        (self.key.kind == OperationKind::Adjustment).then_some(match &self.metadata {
            TransactionMetadata { manual: Some(manual), .. } => manual.kind,
            TransactionMetadata { accrual_id: Some(_), .. } => AdjustmentKind::Distribution,
            _ => AdjustmentKind::Manual,
        })
    }

    pub fn list_changes(&self) -> impl Iterator<Item = (Uuid, Money)> {
        self.entries.iter().map(|entry| (entry.account_id, entry.change))
    }
}

/// A UUIDv7 that ends with `seq`: ids sort as the journal does, so their indexes grow only at one end.
pub fn make_transaction_id(time: Timestamp, seq: i64) -> Uuid {
    let mut tail = [0; 10];
    tail[2..].copy_from_slice(&seq.to_be_bytes());
    uuid::Builder::from_unix_timestamp_millis((time.0 / 1000).cast_unsigned(), &tail).into_uuid()
}
