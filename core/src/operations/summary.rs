//! What a payload is about, as far as it can be parsed. Nothing posts from a summary.

use crate::model::{AccountKey, BusinessKey, Draft, Money, SourceKey, SourceKind};
use uuid::Uuid;

#[derive(Debug)]
pub struct PayloadSummary {
    pub kind: SourceKind,
    /// The accrual, the referral accrual or the payout item.
    pub source_id: Option<Uuid>,
    /// Of a share adjustment.
    pub version: Option<i64>,
    /// Its key, or each candidate if the payload is ambiguous.
    pub keys: Vec<BusinessKey>,
    /// What it would move.
    pub amount: Option<Money>,
    /// The holders' accounts, and how each would change.
    pub changes: Vec<(AccountKey, Option<Money>)>,
    /// It takes back the source's shares, whatever amount it gives.
    pub voids_source: bool,
}

impl PayloadSummary {
    /// With the key of the source's own event, and no amounts.
    pub fn new(kind: SourceKind, source_id: Option<Uuid>) -> Self {
        let keys = source_id.map(|id| SourceKey { kind, id }.to_original_key()).into_iter().collect();
        Self { kind, source_id, version: None, keys, amount: None, changes: Vec::new(), voids_source: false }
    }

    pub fn from_draft(draft: &Draft) -> Self {
        let source = draft.key.to_source_key().or(draft.metadata.get_restated_source());
        let (kind, id) =
            source.map_or((SourceKind::Commission, draft.key.source_id), |source| (source.kind, source.id));
        Self {
            keys: vec![draft.key],
            amount: Some(draft.sum_credits()),
            changes: draft.list_holder_legs().map(|leg| (leg.account, Some(leg.change))).collect(),
            ..Self::new(kind, Some(id))
        }
    }

    /// None if it is unreadable or ambiguous.
    pub fn get_key(&self) -> Option<BusinessKey> {
        self.keys.first().copied().filter(|_| self.keys.len() == 1)
    }

    pub fn get_source_key(&self) -> Option<SourceKey> {
        self.source_id.map(|id| SourceKey { kind: self.kind, id })
    }
}

/// Summaries are built only if this holds a vector, so an event that posts does not pay for them.
pub struct SummaryCollector(pub Option<Vec<PayloadSummary>>);

impl SummaryCollector {
    pub fn push_summary(&mut self, build: impl FnOnce() -> PayloadSummary) {
        if let Some(summaries) = &mut self.0 {
            summaries.push(build());
        }
    }
}

pub(super) fn get_parsed_value<T: Copy, E>(field: &Result<T, E>) -> Option<T> {
    field.as_ref().ok().copied()
}
