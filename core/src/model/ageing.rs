//! Which of an account's earnings are still unpaid.

use super::money::Money;
use foldhash::HashMap;
use std::collections::BTreeSet;
use uuid::Uuid;

/// When a lot was earned, in any unit, and the journal position that breaks a tie.
pub type LotAge = (i64, i64);

/// One change to an account. A lot is an accrual, or a credit that belongs to none.
#[derive(Clone, Copy, Debug)]
pub struct Movement {
    pub lot: Uuid,
    /// Read only on a credit.
    pub age: LotAge,
    pub change: Money,
    /// Identifies a debit to the refund that undoes it.
    pub debit_key: Uuid,
    /// True for a credit that undoes a debit, such as a returned payout.
    pub is_refund: bool,
}

/// The balance before the first movement, in lots that are unknown but were all earned by `earned_by`.
#[derive(Clone, Copy)]
pub struct OpeningBalance {
    pub amount: Money,
    pub earned_by: i64,
}

/// What each lot is still owed.
#[derive(Default)]
pub struct Allocation {
    lots: HashMap<Uuid, (LotAge, Money)>,
    owed_by_age: BTreeSet<(LotAge, Uuid)>,
    /// What the lots of the opening balance are owed together. They are the oldest.
    unattributed: Money,
    /// Debits that no credit covers yet.
    uncovered: Money,
}

impl Allocation {
    /// Applies `movements` in order. A debit settles its own lot first, and then the oldest. A refund reduces its
    /// debit at the debit's own position, so every lot is as if the refunded part had never been debited.
    pub fn from_movements(opening: Option<OpeningBalance>, mut movements: Vec<Movement>) -> Self {
        let mut allocation = Self::default();
        cancel_refunded_debits(&mut movements);
        if let Some(opening) = opening {
            // A refund that is left undoes a debit from before the first movement.
            let refunds = movements.extract_if(.., |movement| movement.is_refund);
            allocation.unattributed = opening.amount + refunds.map(|refund| refund.change).sum();
        }
        for movement in movements {
            let is_in_opening = allocation.unattributed > Money::ZERO
                && opening.is_some_and(|opening| movement.age.0 <= opening.earned_by);
            if movement.change <= Money::ZERO {
                let settled = allocation.settle_lot(movement.lot, -movement.change);
                allocation.uncovered += -movement.change - settled;
            } else if is_in_opening {
                allocation.unattributed += movement.change;
            } else {
                let (age, owed) = allocation.lots.entry(movement.lot).or_insert((movement.age, Money::ZERO));
                *owed += movement.change;
                allocation.owed_by_age.insert((*age, movement.lot));
            }
            allocation.settle_oldest_lots();
        }
        allocation
    }

    /// Settles up to `limit` of the lot, and returns the amount.
    fn settle_lot(&mut self, lot: Uuid, limit: Money) -> Money {
        let Some((age, owed)) = self.lots.get_mut(&lot) else { return Money::ZERO };
        let settled = limit.min(*owed);
        *owed += -settled;
        if *owed == Money::ZERO {
            self.owed_by_age.remove(&(*age, lot));
        }
        settled
    }

    fn settle_oldest_lots(&mut self) {
        let settled = self.uncovered.min(self.unattributed);
        (self.uncovered, self.unattributed) = (self.uncovered - settled, self.unattributed - settled);
        while let Some(&(_, oldest)) = self.owed_by_age.first().filter(|_| self.uncovered > Money::ZERO) {
            self.uncovered = self.uncovered - self.settle_lot(oldest, self.uncovered);
        }
    }

    /// `None` if the lot may be part of what is left of the opening balance.
    pub fn get_owed(&self, lot: Uuid) -> Option<Money> {
        self.lots.get(&lot).map(|(_, owed)| *owed).or((self.unattributed == Money::ZERO).then_some(Money::ZERO))
    }

    /// The lots that are owed, oldest first. The rest of the balance comes last, under no lot.
    pub fn list_owed(&self) -> impl Iterator<Item = (Option<(Uuid, LotAge)>, Money)> {
        let lots = self.owed_by_age.iter().map(|&(age, lot)| (Some((lot, age)), self.lots[&lot].1));
        lots.chain([(None, self.unattributed - self.uncovered)]).filter(|(_, amount)| *amount != Money::ZERO)
    }
}

/// Nets each refund against the earlier debits that have its `debit_key`, newest first.
fn cancel_refunded_debits(movements: &mut [Movement]) {
    let mut debit_indexes: HashMap<Uuid, Vec<usize>> = HashMap::default();
    for index in 0..movements.len() {
        let Movement { debit_key, is_refund, change, .. } = movements[index];
        if change < Money::ZERO {
            debit_indexes.entry(debit_key).or_default().push(index);
        } else if is_refund {
            for &debit_index in debit_indexes.get(&debit_key).into_iter().flatten().rev() {
                let cancelled = movements[index].change.min(-movements[debit_index].change);
                movements[debit_index].change += cancelled;
                movements[index].change += -cancelled;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `lot` is also the lot's age and a debit's key.
    fn build_movement((lot, change): (u8, i128)) -> Movement {
        let id = Uuid::from_u128(lot.into());
        Movement { lot: id, age: (lot.into(), 0), change: Money(change), debit_key: id, is_refund: false }
    }

    fn list_owed(movements: impl IntoIterator<Item = Movement>) -> Vec<(Option<u128>, i128)> {
        let allocation = Allocation::from_movements(None, movements.into_iter().collect());
        allocation.list_owed().map(|(lot, owed)| (lot.map(|(id, _)| id.as_u128()), owed.0)).collect()
    }

    #[test]
    fn a_debit_settles_its_own_lot_and_then_the_oldest() {
        assert_eq!(list_owed([(2, 100), (1, 100), (9, -150)].map(build_movement)), [(Some(2), 50)]);
        assert_eq!(
            list_owed([(1, 100), (2, 100), (3, 100), (3, -130)].map(build_movement)),
            [(Some(1), 70), (Some(2), 100)]
        );
        assert_eq!(
            list_owed([(1, 100), (2, 100), (9, -150), (1, 10)].map(build_movement)),
            [(Some(1), 10), (Some(2), 50)]
        );
    }

    #[test]
    fn a_debit_that_comes_first_waits_for_a_credit() {
        assert_eq!(list_owed([(9, -30)].map(build_movement)), [(None, -30)]);
        assert_eq!(list_owed([(9, -30), (1, 100)].map(build_movement)), [(Some(1), 70)]);
    }

    #[test]
    fn a_refund_restores_the_lots_that_its_debit_settled() {
        let refund = Movement { is_refund: true, ..build_movement((9, 120)) };
        let movements = [(1, 100), (2, 100), (9, -150)].map(build_movement).into_iter().chain([refund]);
        assert_eq!(list_owed(movements), [(Some(1), 70), (Some(2), 100)]);
    }

    #[test]
    fn any_suffix_of_a_history_gives_the_exact_amount_or_none() {
        let mut state = 7_u64;
        let mut generate_below = |limit: usize| {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            (state >> 33) as usize % limit
        };
        let mut resolved_count = 0;
        for _ in 0..300 {
            // The movement at an index is recorded at that time. A new lot may have been earned earlier.
            let (mut history, mut balances) = (Vec::<Movement>::new(), vec![Money::ZERO]);
            for index in 0..30 {
                let id = Uuid::from_u128(index as u128);
                let age = (index as i64 - generate_below(4) as i64, index as i64);
                let change = Money(1 + generate_below(9) as i128);
                let new = Movement { lot: id, age, change, debit_key: id, is_refund: false };
                let earlier = history.get(generate_below(index + 1)).copied().unwrap_or(new);
                let is_refunded = history.iter().any(|other| other.is_refund && other.debit_key == earlier.debit_key);
                let debit = -change.min(balances[index]);
                let movement = match generate_below(6) {
                    0 => Movement { change: debit, ..new },
                    1 => Movement { change: debit, lot: earlier.lot, ..new },
                    2 if earlier.change > Money::ZERO && !earlier.is_refund => Movement { change, ..earlier },
                    3 if earlier.change < Money::ZERO && !is_refunded => {
                        Movement { change: -earlier.change, is_refund: true, ..earlier }
                    }
                    _ => new,
                };
                history.push(movement);
                balances.push(balances[index] + movement.change);
            }
            let expected = Allocation::from_movements(None, history.clone());
            for start in 1..history.len() {
                let opening = OpeningBalance { amount: balances[start], earned_by: start as i64 - 1 };
                let actual = Allocation::from_movements(Some(opening), history[start..].to_vec());
                for Movement { lot, .. } in &history {
                    let owed = actual.get_owed(*lot);
                    assert!(owed.is_none() || owed == expected.get_owed(*lot), "{lot} from {start} of {history:?}");
                    resolved_count += usize::from(owed.is_some());
                }
            }
        }
        assert!(resolved_count > 50_000, "{resolved_count}");
    }
}
