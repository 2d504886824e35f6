//! What the ledger must hold after a set of facts: plain sums, with no order, waiting or journal.

use crate::events::Fact;
use std::collections::BTreeMap;
use uuid::Uuid;

/// Kopecks, by account kind and holder.
pub type Balances = BTreeMap<(String, Option<Uuid>), i64>;

#[derive(Default)]
pub struct Model {
    pub balances: Balances,
    /// When the facts arrive in order, as for `holder_entries`.
    pub transactions: usize,
    /// How many of `transactions` are share adjustments.
    pub share_adjustments: usize,
    pub holder_entries: usize,
}

impl Model {
    /// Each fact must be given once.
    pub fn from_facts<'a>(facts: impl IntoIterator<Item = &'a Fact>) -> Self {
        let mut model = Self::default();
        for fact in facts {
            match fact {
                Fact::Credit(accrual, [platform, agency, agent]) => model.add_transaction(&[
                    ("PlatformSettlement", None, -(platform + agency + agent)),
                    ("PlatformRevenue", None, *platform),
                    ("AgencyCommission", Some(accrual.agency), *agency),
                    ("AgentCommission", Some(accrual.agent), *agent),
                ]),
                Fact::Adjustment { accrual, to_agent, .. } => {
                    model.share_adjustments += usize::from(*to_agent != 0);
                    model.add_transaction(&[
                        ("AgencyCommission", Some(accrual.agency), -to_agent),
                        ("AgentCommission", Some(accrual.agent), *to_agent),
                    ]);
                }
                Fact::Referral { partner, amount, to: "Approved", .. } => {
                    model.add_settlement("ReferralCommission", *partner, *amount)
                }
                Fact::Referral { partner, amount, from: "Approved", to: "Cancelled", .. } => {
                    model.add_settlement("ReferralCommission", *partner, -amount)
                }
                Fact::Payout { kind, status: "Paid", items, .. } => {
                    items.iter().for_each(|(_, user, amount)| model.add_settlement(kind, *user, -amount))
                }
                Fact::Referral { .. } | Fact::Payout { .. } => {}
            }
        }
        model
    }

    fn add_settlement(&mut self, kind: &str, holder: Uuid, change: i64) {
        self.add_transaction(&[(kind, Some(holder), change), ("PlatformSettlement", None, -change)]);
    }

    fn add_transaction(&mut self, changes: &[(&str, Option<Uuid>, i64)]) {
        self.transactions += usize::from(changes.iter().any(|(_, _, change)| *change != 0));
        for (kind, holder, change) in changes.iter().filter(|(_, _, change)| *change != 0) {
            *self.balances.entry((kind.to_string(), *holder)).or_default() += change;
            self.holder_entries += usize::from(holder.is_some());
        }
    }
}

pub fn remove_zeros(mut balances: Balances) -> Balances {
    balances.retain(|_, balance| *balance != 0);
    balances
}

/// Returns the expected balances after the sample events.
pub fn load_sample_balances() -> Balances {
    let balance = |line: &str| {
        let cells: Vec<&str> = line.split(',').collect();
        ((cells[0].to_owned(), cells[1].parse().ok()), cells[2].replace('.', "").parse().expect("an amount"))
    };
    crate::read_file("tests/data/balances.csv").lines().skip(1).map(balance).collect()
}
