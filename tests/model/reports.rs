//! What the reports must show after a set of facts. Amounts are kopecks, and zero amounts are omitted.

use crate::events::{Accrual, Fact};
use crate::model::{Balances, Model, remove_zeros};
use std::collections::BTreeMap;
use uuid::Uuid;

#[derive(Default)]
pub struct ReportModel {
    pub balances: Balances,
    /// The current share, by accrual and holder.
    pub shares: BTreeMap<(Uuid, Uuid), i64>,
    /// Commissions, referrals and manual adjustments, by user.
    pub earned: BTreeMap<Uuid, i64>,
    /// Payouts, by user.
    pub paid: BTreeMap<Uuid, i64>,
    /// The agent's shares of an agency's accruals, by agency and agent.
    pub earned_at_agency: BTreeMap<(Uuid, Uuid), i64>,
    /// The flows of `wallet.platform_summary`, by line.
    pub summary: BTreeMap<String, i64>,
}

fn add<K: Ord>(totals: &mut BTreeMap<K, i64>, key: K, change: i64) {
    let total = totals.remove(&key).unwrap_or(0) + change;
    if total != 0 {
        totals.insert(key, total);
    }
}

impl ReportModel {
    /// `facts` are what truly happened, each once: a producer's error and its correction are not among them.
    pub fn from_facts(facts: &[Fact]) -> Self {
        let mut model = Self { balances: remove_zeros(Model::from_facts(facts).balances), ..Self::default() };
        for fact in facts {
            match fact {
                Fact::Credit(accrual, shares) => {
                    model.add_shares(accrual, shares[1], shares[2]);
                    add(&mut model.summary, "commissions".into(), shares.iter().sum());
                    add(&mut model.summary, "revenue_gross".into(), shares[0]);
                }
                Fact::Adjustment { accrual, to_agent, .. } => model.add_shares(accrual, -to_agent, *to_agent),
                Fact::Referral { id, partner, amount, to: "Approved", .. } => {
                    model.add_referral(*id, *partner, *amount)
                }
                Fact::Referral { id, partner, amount, from: "Approved", to: "Cancelled" } => {
                    model.add_referral(*id, *partner, -amount)
                }
                Fact::Payout { status: "Paid", items, .. } => {
                    for (_, user, amount) in items {
                        add(&mut model.paid, *user, *amount);
                        add(&mut model.summary, "paid_out".into(), *amount);
                    }
                }
                Fact::Referral { .. } | Fact::Payout { .. } => {}
            }
        }
        model
    }

    /// Adds a manual adjustment or a write-off on the commission account of `agent`.
    pub fn add_manual_adjustment(&mut self, agent: Uuid, amount: i64) {
        add(&mut self.balances, ("AgentCommission".into(), Some(agent)), amount);
        add(&mut self.balances, ("PlatformSettlement".into(), None), -amount);
        add(&mut self.earned, agent, amount);
        add(&mut self.summary, "manual_adjustments".into(), amount);
    }

    fn add_shares(&mut self, accrual: &Accrual, agency_change: i64, agent_change: i64) {
        add(&mut self.shares, (accrual.id, accrual.agency), agency_change);
        add(&mut self.shares, (accrual.id, accrual.agent), agent_change);
        add(&mut self.earned, accrual.agent, agent_change);
        add(&mut self.earned_at_agency, (accrual.agency, accrual.agent), agent_change);
    }

    fn add_referral(&mut self, id: Uuid, partner: Uuid, change: i64) {
        add(&mut self.shares, (id, partner), change);
        add(&mut self.earned, partner, change);
        add(&mut self.summary, "referrals".into(), change);
    }
}
