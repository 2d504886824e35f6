//! A parsed row of data.

use super::location::RowLocation;
use serde::Serialize;
use uuid::Uuid;
use wallet_core::model::{AccountKey, Money, SourceKind, Timestamp};

#[derive(Debug)]
pub struct ExtractRow {
    pub location: RowLocation,
    pub kind: SourceKind,
    pub source_id: Uuid,
    pub account: AccountKey,
    pub amount: Money,
    pub occurred_at: Option<Timestamp>,
    pub version: Option<i64>,
    /// Boxed, so that an extract without them takes no more memory.
    pub references: Option<Box<References>>,
}

/// What ties a source to its documents. The serialized names are a stored format.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "PascalCase")]
pub struct References {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reference: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deal_id: Option<Uuid>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub receipt_id: Option<Uuid>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub accrual_id: Option<Uuid>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub payout_order_id: Option<Uuid>,
}
