//! A transaction that is not posted yet.

use super::account::{AccountKey, AccountKind, SETTLEMENT};
use super::hasher::Hasher;
use super::journal::{BusinessKey, SourceKey, TransactionMetadata};
use super::money::Money;
use super::variant::Named;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

/// What must be loaded before an operation is planned.
#[derive(Clone, Copy)]
pub enum PrefetchKey {
    /// A key that the operation posts under.
    Write(BusinessKey),
    /// A key that it only reads.
    Read(BusinessKey),
    Account(Uuid),
    /// A source that it changes, with the accounts of its shares.
    Source(SourceKey),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Leg {
    pub account: AccountKey,
    /// Positive for a credit, negative for a debit.
    pub change: Money,
}

impl Leg {
    pub fn new(account: AccountKey, change: Money) -> Self {
        Self { account, change }
    }

    pub fn negate(self) -> Self {
        Self { change: -self.change, ..self }
    }
}

/// One leg per account, sorted by account id, without zeros.
pub fn sum_by_account(legs: impl IntoIterator<Item = Leg>) -> Vec<Leg> {
    let mut totals: Vec<Leg> = legs.into_iter().collect();
    totals.sort_unstable_by_key(|leg| leg.account.id);
    totals.dedup_by(|next, total| {
        let is_same_account = next.account.id == total.account.id;
        if is_same_account {
            total.change += next.change;
        }
        is_same_account
    });
    totals.retain(|leg| leg.change != Money::ZERO);
    totals
}

/// The sum of the changes on accounts of `kind`.
pub fn sum_changes(legs: &[Leg], kind: AccountKind) -> Money {
    legs.iter().filter(|leg| leg.account.kind == kind).map(|leg| leg.change).sum()
}

/// It balances by construction.
#[derive(Clone, Debug)]
pub struct Draft {
    pub key: BusinessKey,
    pub metadata: TransactionMetadata,
    legs: Vec<Leg>,
}

impl Draft {
    /// `PlatformSettlement` takes the opposite of the sum of `legs`.
    pub fn new(key: BusinessKey, metadata: TransactionMetadata, legs: impl IntoIterator<Item = Leg>) -> Self {
        let mut balanced = Vec::with_capacity(4);
        balanced.extend(legs);
        balanced.push(Leg::new(*SETTLEMENT, -balanced.iter().map(|leg| leg.change).sum::<Money>()));
        Self { key, metadata, legs: sum_by_account(balanced) }
    }

    /// Sorted by account id, without zeros.
    pub fn list_legs(&self) -> &[Leg] {
        &self.legs
    }

    /// The legs other than `PlatformSettlement`'s.
    pub fn list_shares(&self) -> impl Iterator<Item = Leg> + Clone {
        self.legs.iter().copied().filter(|leg| leg.account.kind != AccountKind::PlatformSettlement)
    }

    pub fn list_holder_legs(&self) -> impl Iterator<Item = Leg> + Clone {
        self.legs.iter().copied().filter(|leg| leg.account.holder.is_some())
    }

    pub fn list_changes(&self) -> impl Iterator<Item = (Uuid, Money)> {
        self.legs.iter().map(|leg| (leg.account.id, leg.change))
    }

    pub fn sum_credits(&self) -> Money {
        self.legs.iter().map(|leg| leg.change.max(Money::ZERO)).sum()
    }

    pub fn list_prefetch_keys(&self, prefetch: &mut dyn FnMut(PrefetchKey)) {
        prefetch(PrefetchKey::Write(self.key));
        self.legs.iter().for_each(|leg| prefetch(PrefetchKey::Account(leg.account.id)));
    }

    /// Hashes the key, the accounts and the amounts.
    pub fn hash_content(&self, hasher: &mut Hasher) {
        hasher.write_field(self.key.kind.name()).write_field(self.key.source_id);
        for leg in &self.legs {
            hasher.write_field(leg.account.id).write_integer(leg.change.0);
        }
    }

    pub fn compute_digest(&self) -> Uuid {
        let mut hasher = Hasher::default();
        self.hash_content(&mut hasher);
        hasher.finish_as_uuid()
    }
}
