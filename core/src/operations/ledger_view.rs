//! What an operation may read of the ledger.

use super::settlement::Settlement;
use crate::model::{
    Account, BusinessKey, CoveredKey, Leg, Money, Source, SourceKey, Timestamp, Transaction, sum_by_account,
};
use uuid::Uuid;

/// A change that an older release posted or settled as `New - Old`.
#[derive(Clone, Copy, Debug)]
pub struct VersionDelta {
    pub version: i64,
    pub to_agent: Money,
}

/// Everything that is known of one source.
#[derive(Clone, Debug, Default)]
pub struct SourceHistory {
    /// None until its event has posted or a revision has stated it.
    pub current: Option<Source>,
    pub deltas: Vec<VersionDelta>,
    pub settlements: Vec<Settlement>,
    /// The lowest version that a waiting restatement follows, with that restatement's key.
    pub waiting_restatement: Option<(Option<i64>, BusinessKey)>,
}

impl SourceHistory {
    /// Before its event has posted, a source has only what was settled.
    pub fn list_shares(&self) -> Vec<Leg> {
        let settled = || sum_by_account(self.settlements.iter().map(|settlement| settlement.leg));
        self.current.as_ref().map_or_else(settled, |source| source.shares.clone())
    }

    /// What `SettlesLetter` adjustments have already moved in place of the event with `key`.
    pub fn list_settled_legs(&self, key: BusinessKey) -> Vec<Leg> {
        let of_key = self.settlements.iter().filter(|settlement| settlement.key == Some(key));
        sum_by_account(of_key.map(|settlement| settlement.leg))
    }
}

/// The part of the ledger that an operation has listed in its prefetch keys.
pub trait LedgerView {
    fn get_account(&self, id: Uuid) -> Option<&Account>;
    fn get_transaction(&self, key: BusinessKey) -> Option<&Transaction>;
    fn get_covered_key(&self, key: BusinessKey) -> Option<&CoveredKey>;
    /// Loaded for a `Source` prefetch key, and for a `Write` key that a dead letter names.
    fn find_source(&self, key: SourceKey) -> Option<&SourceHistory>;

    fn get_source(&self, key: SourceKey) -> &SourceHistory {
        self.find_source(key).expect("the source was prefetched")
    }

    fn get_balance(&self, id: Uuid) -> Money {
        self.get_account(id).map_or(Money::ZERO, |account| account.balance)
    }

    fn is_posted(&self, key: BusinessKey) -> bool {
        self.get_transaction(key).is_some() || self.get_covered_key(key).is_some_and(CoveredKey::counts_as_posted)
    }
}

pub struct PlanContext<'a> {
    pub ledger: &'a dyn LedgerView,
    pub occurred_at: Option<Timestamp>,
    /// An operator confirms that the event must post.
    pub is_overridden: bool,
    pub has_opening_balances: bool,
    /// A complete extract was taken after the event, so a credit that it lacks is not owed.
    pub precedes_extract: bool,
}

impl PlanContext<'_> {
    /// An override confirms that a missing credit is inside an opening balance.
    pub fn is_credit_in_opening(&self) -> bool {
        self.is_overridden && self.has_opening_balances
    }
}
