//! The one list of operations.

use super::adjustment::Adjustment;
use super::commission::Credit;
use super::extracted::Extracted;
use super::ledger_view::{LedgerView, PlanContext};
use super::manual::ManualAdjustment;
use super::operation::Operation;
use super::payout::Order;
use super::referral::Referral;
use super::replayed::ReplayedPosting;
use super::restatement::Restatement;
use super::rules::{Resolution, Step};
use super::summary::SummaryCollector;
use crate::model::{BusinessKey, Draft, Hasher, LedgerError, PrefetchKey, UserDisplay};
use crate::payload::Fields;
use uuid::Uuid;

macro_rules! operations {
    ($($variant:ident($operation:ty) = $name:literal, $source:expr;)+) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum EventType { $($variant),+ }

        #[derive(Clone, Debug)]
        pub enum Command { $($variant($operation)),+ }

        impl EventType {
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name),+ }
            }

            pub fn get_origin(self) -> EventOrigin {
                match self { $(Self::$variant => $source),+ }
            }

            pub fn list_fields(self) -> &'static [(&'static str, &'static [&'static str])] {
                match self { $(Self::$variant => <$operation>::FIELDS),+ }
            }

            pub fn parse(self, event: &Fields, summaries: &mut SummaryCollector) -> Result<Command, LedgerError> {
                match self { $(Self::$variant => <$operation>::parse(event, summaries).map(Command::$variant)),+ }
            }
        }

        impl Command {
            pub fn list_prefetch_keys(&self, prefetch: &mut dyn FnMut(PrefetchKey)) {
                match self { $(Self::$variant(operation) => operation.list_prefetch_keys(prefetch)),+ }
            }

            pub fn plan(&self, context: &PlanContext) -> Result<Vec<Step>, LedgerError> {
                match self { $(Self::$variant(operation) => operation.plan(context)),+ }
            }

            pub fn resolve_conflict(&self, ledger: &dyn LedgerView) -> Result<Vec<Resolution>, LedgerError> {
                match self { $(Self::$variant(operation) => operation.resolve_conflict(ledger)),+ }
            }

            pub fn compute_fingerprint(&self) -> Uuid {
                let mut hasher = Hasher::default();
                match self { $(Self::$variant(operation) => operation.hash_content(&mut hasher)),+ }
                hasher.finish_as_uuid()
            }
        }
    };
}

/// Where events of a type come from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum EventOrigin {
    /// This topic, and any that is mapped to the type.
    Topic(&'static str),
    /// An operator's action. No record of the inbox is ever read as one.
    Operator,
}

operations! {
    CommissionCredit(Credit) = "commission_credit",
        EventOrigin::Topic("pin.rewards.commission-money-received.v1");
    DistributionAdjustment(Adjustment) = "distribution_adjustment",
        EventOrigin::Topic("pin.rewards.commission-distribution-adjusted.v1");
    ReferralAccrual(Referral) = "referral_accrual", EventOrigin::Topic("pin.rewards.referral-accruals.v1");
    PayoutOrder(Order) = "payout_order", EventOrigin::Topic("pin.rewards.payout-order-status-changed.v1");
    UserDisplay(UserDisplay) = "user_display", EventOrigin::Topic("pin.identity.user-display.v1");
    ManualAdjustment(ManualAdjustment) = "manual_adjustment", EventOrigin::Operator;
    Extracted(Extracted) = "extracted", EventOrigin::Operator;
    ReplayedPosting(ReplayedPosting) = "prepared", EventOrigin::Operator;
    Restatement(Restatement) = "restatement", EventOrigin::Operator;
}

impl Command {
    /// What a tombstone asks for.
    pub const NOTHING: Self = Self::PayoutOrder(Order::NOTHING);

    /// The drafts that an extract's row can cover.
    pub(crate) fn list_coverable_drafts(&self) -> &[Draft] {
        match self {
            Self::CommissionCredit(Credit { draft, .. }) | Self::ReferralAccrual(Referral::Approved { draft, .. }) => {
                std::slice::from_ref(draft)
            }
            Self::PayoutOrder(order) => &order.items,
            _ => &[],
        }
    }

    pub fn list_write_keys(&self) -> Vec<BusinessKey> {
        let mut keys = Vec::new();
        self.list_prefetch_keys(&mut |prefetch_key| {
            if let PrefetchKey::Write(key) = prefetch_key {
                keys.push(key);
            }
        });
        keys
    }
}
