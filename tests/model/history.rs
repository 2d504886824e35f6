//! Random histories that the rewards service could have produced.

use crate::events::{Accrual, Fact};
use fastrand::Rng;
use uuid::Uuid;

pub struct HistoryGenerator {
    pub rng: Rng,
    pub users: Vec<Uuid>,
    pub agencies: Vec<Uuid>,
    /// Earned and not yet in a payout order: agents' shares, and referrals.
    unpaid: [Vec<(Uuid, i64)>; 2],
    has_low_balances: bool,
}

impl HistoryGenerator {
    /// With one agency to twenty users.
    pub fn new(seed: u64, users: usize) -> Self {
        let mut rng = Rng::with_seed(seed);
        let mut ids = |count: usize| (0..count).map(|_| Uuid::from_u128(rng.u128(1..))).collect();
        Self {
            users: ids(users),
            agencies: ids(users.div_ceil(20).max(2)),
            rng,
            unpaid: Default::default(),
            has_low_balances: false,
        }
    }

    /// Adjustments move whole shares and payouts follow soon, so that adjustments often lack funds.
    pub fn with_low_balances(seed: u64, users: usize) -> Self {
        Self { has_low_balances: true, ..Self::new(seed, users) }
    }

    pub fn generate_id(&mut self) -> Uuid {
        Uuid::from_u128(self.rng.u128(1..))
    }

    fn generate_amount(&mut self) -> i64 {
        self.rng.i64(1..if self.has_low_balances { 10 } else { 200_000_000 })
    }

    fn generate_accrual(&mut self, user: usize) -> Accrual {
        let moved = usize::from(self.has_low_balances && self.rng.u8(..4) == 0);
        Accrual {
            id: self.generate_id(),
            agent: self.users[user],
            agency: self.agencies[(user + moved) % self.agencies.len()],
        }
    }

    fn choose_user(&mut self) -> usize {
        self.rng.usize(..self.users.len())
    }

    fn generate_credit(&mut self, user: usize) -> Fact {
        Fact::Credit(
            self.generate_accrual(user),
            [self.generate_amount(), self.generate_amount(), self.generate_amount()],
        )
    }

    /// One credit for each user, which opens every account.
    pub fn generate_opening_credits(&mut self) -> Vec<Fact> {
        (0..self.users.len()).map(|user| self.generate_credit(user)).collect()
    }

    /// Credits with three shares each, to random users.
    pub fn generate_credits(&mut self, count: usize) -> Vec<Fact> {
        let credit = |_| {
            let user = self.choose_user();
            self.generate_credit(user)
        };
        (0..count).map(credit).collect()
    }

    /// Facts of all four topics, in an order in which they could have happened.
    pub fn generate_mixed(&mut self, count: usize) -> Vec<Fact> {
        let mut facts = Vec::with_capacity(count + 8);
        while facts.len() < count {
            match self.rng.u8(..10) {
                0..7 => self.append_deal(&mut facts),
                7..9 => self.append_referral(&mut facts),
                _ => self.append_payout(&mut facts),
            }
        }
        while self.has_low_balances && !self.unpaid[0].is_empty() {
            self.append_payout(&mut facts);
        }
        facts
    }

    fn append_deal(&mut self, facts: &mut Vec<Fact>) {
        let user = self.choose_user();
        let accrual = self.generate_accrual(user);
        let shares = [(); 3].map(|()| if self.rng.u8(..20) == 0 { 0 } else { self.generate_amount() });
        facts.push(Fact::Credit(accrual, shares));
        let mut pool = [shares[1], shares[2]];
        let changes = if self.has_low_balances { [0, 1, 2, 2, 3, 4] } else { [0, 0, 0, 1, 1, 3] };
        for version in 0..changes[self.rng.usize(..6)] {
            let to_agent = match self.rng.u8(..4) {
                0 if self.has_low_balances => -pool[1],
                1 | 2 if self.has_low_balances => pool[0],
                _ => self.rng.i64(-pool[1]..=pool[0]),
            };
            facts.push(Fact::Adjustment { accrual, version: version + 4, old: pool, to_agent });
            pool = [pool[0] - to_agent, pool[1] + to_agent];
        }
        if pool[1] > 0 {
            self.unpaid[0].push((accrual.agent, pool[1]));
        }
    }

    fn append_referral(&mut self, facts: &mut Vec<Fact>) {
        let (id, user, amount) = (self.generate_id(), self.choose_user(), self.generate_amount());
        let partner = self.users[user];
        let statuses: &[&str] = match self.rng.u8(..8) {
            0 => &["", "Pending", "Cancelled"],
            1 => &["", "Pending", "Approved", "Cancelled"],
            _ => {
                self.unpaid[1].push((partner, amount));
                &["", "Pending", "Approved"]
            }
        };
        facts.extend(statuses.windows(2).map(|step| Fact::Referral {
            id,
            partner,
            amount,
            from: step[0],
            to: step[1],
        }));
    }

    fn append_payout(&mut self, facts: &mut Vec<Fact>) {
        let kind_index = usize::from(self.rng.u8(..4) == 0);
        let mut items = Vec::new();
        for _ in 0..self.rng.usize(1..=8).min(self.unpaid[kind_index].len()) {
            let (user, amount) = self.unpaid[kind_index].swap_remove(self.rng.usize(..self.unpaid[kind_index].len()));
            items.push((self.generate_id(), user, amount));
        }
        if !items.is_empty() {
            let (id, kind) = (self.generate_id(), ["AgentCommission", "ReferralCommission"][kind_index]);
            facts.extend(["PendingPayment", "Paid"].map(|status| Fact::Payout {
                id,
                kind,
                status,
                items: items.clone(),
            }));
        }
    }

    /// The facts in any order, about a third of them more than once.
    pub fn shuffle_with_duplicates(&mut self, facts: &[Fact]) -> Vec<Fact> {
        let mut delivered = facts.to_vec();
        delivered.extend((0..facts.len() / 2).map(|_| facts[self.rng.usize(..facts.len())].clone()));
        self.rng.shuffle(&mut delivered);
        delivered
    }
}
