//! The state of a source: the net amount per account of everything posted under it.

use super::account::AccountKind;
use super::draft::{Leg, sum_by_account};
use super::journal::{SourceKey, SourceKind, TransactionMetadata};
use super::money::Money;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

/// As JSON, a stored format: the operator log holds that of a restatement.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Source {
    pub key: SourceKey,
    /// Sorted by account id, without `PlatformSettlement`. Those of a payout are negative.
    pub shares: Vec<Leg>,
    /// What the holders' shares must add up to.
    pub pool: Money,
    /// The parties of a commission, even if their share is zero.
    pub agency_id: Option<Uuid>,
    pub agent_user_id: Option<Uuid>,
    /// The highest applied version. The cancellation of a referral is its version 1.
    pub version: Option<i64>,
    /// The highest version that `shares` is known to include with all before it. It is below `version` only if an
    /// older release posted later versions as differences.
    pub stated_version: Option<i64>,
    pub restatement_count: u32,
}

impl Source {
    pub fn new(key: SourceKey, shares: impl IntoIterator<Item = Leg>, parties: &TransactionMetadata) -> Self {
        let shares = sum_by_account(shares);
        Self {
            key,
            pool: shares.iter().filter(|leg| leg.account.holder.is_some()).map(|leg| leg.change).sum(),
            shares,
            agency_id: parties.agency_id,
            agent_user_id: parties.agent_user_id,
            version: None,
            stated_version: None,
            restatement_count: 0,
        }
    }

    pub fn add_legs(&mut self, legs: impl IntoIterator<Item = Leg>) {
        self.shares = sum_by_account(self.shares.iter().copied().chain(legs));
    }

    /// The same source with other shares for the holders. The platform keeps its own.
    pub fn with_holder_shares(&self, holder_shares: impl IntoIterator<Item = Leg>) -> Self {
        let platform_shares = self.shares.iter().copied().filter(|leg| leg.account.holder.is_none());
        Self { shares: sum_by_account(platform_shares.chain(holder_shares)), ..*self }
    }

    /// The legs that take `current` to these shares.
    pub fn subtract(&self, current: &[Leg]) -> Vec<Leg> {
        sum_by_account(self.shares.iter().copied().chain(current.iter().map(|leg| leg.negate())))
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("a source serializes")
    }
}

/// The index of the first share that a source of this `kind` cannot have: a commission has one share per kind of
/// account, and any other source has one share.
pub fn find_repeated_recipient(
    kind: SourceKind,
    account_kinds: impl IntoIterator<Item = AccountKind>,
) -> Option<usize> {
    let mut seen = Vec::new();
    account_kinds.into_iter().position(|account_kind| {
        let is_repeated = seen.contains(&account_kind) || (kind != SourceKind::Commission && !seen.is_empty());
        seen.push(account_kind);
        is_repeated
    })
}
