//! No holder's balance goes below zero, and no balance leaves `numeric(18,2)`.

use super::ledger_view::LedgerView;
use crate::model::{AccountKey, Draft, ErrorCode, LedgerError, Leg, Money, WaitCondition};

/// Account ids are hashes, so the first short accounts are a random sample. Even if the credits come in descending
/// order of amount, an order of n items is then retried about this many times log n, and not n times.
const SHORT_ACCOUNT_SAMPLE_SIZE: usize = 32;

/// How far a sequence of drafts takes one account from its balance.
struct BalanceRange {
    account: AccountKey,
    lowest: Money,
    highest: Money,
    has_oversized_leg: bool,
}

/// Sorted by account id.
fn list_balance_ranges<'a>(drafts: impl Iterator<Item = &'a Draft>) -> Vec<BalanceRange> {
    let mut legs = Vec::with_capacity(4);
    drafts.for_each(|draft| legs.extend_from_slice(draft.list_legs()));
    // Stable, so that an account's legs stay in posting order.
    legs.sort_by_key(|leg| leg.account.id);
    let to_range = |legs: &[Leg]| {
        let (mut total, mut lowest, mut highest) = (Money::ZERO, Money::ZERO, Money::ZERO);
        for leg in legs {
            total += leg.change;
            (lowest, highest) = (lowest.min(total), highest.max(total));
        }
        let has_oversized_leg = legs.iter().any(|leg| !leg.change.is_in_range());
        BalanceRange { account: legs[0].account, lowest, highest, has_oversized_leg }
    };
    legs.chunk_by(|leg, next| leg.account.id == next.account.id).map(to_range).collect()
}

impl BalanceRange {
    fn is_short(&self, ledger: &dyn LedgerView) -> bool {
        self.account.holder.is_some()
            && self.lowest.is_in_range()
            && ledger.get_balance(self.account.id) + self.lowest < Money::ZERO
    }

    fn overflows(&self, ledger: &dyn LedgerView) -> bool {
        let balance = ledger.get_balance(self.account.id);
        self.has_oversized_leg
            || !(balance + self.lowest).is_in_range()
            || !(balance + self.highest).is_in_range()
            || (self.account.holder.is_some() && !self.lowest.is_in_range())
    }
}

/// Each holder's account that lacks funds, with the whole debit on it.
pub fn list_shortfalls<'a>(drafts: impl Iterator<Item = &'a Draft>, ledger: &dyn LedgerView) -> Vec<Leg> {
    let short = list_balance_ranges(drafts).into_iter().filter(|range| range.is_short(ledger));
    short.map(|range| Leg::new(range.account, range.lowest)).collect()
}

pub fn require_funds<'a>(drafts: impl Iterator<Item = &'a Draft>, ledger: &dyn LedgerView) -> Result<(), LedgerError> {
    let ranges = list_balance_ranges(drafts);
    if let Some(BalanceRange { account, .. }) = ranges.iter().find(|range| range.overflows(ledger)) {
        let detail = format!("the balance of the {account} would not fit numeric(18,2)");
        return Err(ErrorCode::AmountInvalid.with_detail(detail));
    }
    // An order waits for its largest debit, which another order's credits are least likely to cover.
    let sample = ranges.iter().filter(|range| range.is_short(ledger)).take(SHORT_ACCOUNT_SAMPLE_SIZE);
    let Some(BalanceRange { account, lowest, .. }) = sample.min_by_key(|range| range.lowest) else {
        return Ok(());
    };
    let (code, problem, min_balance) = match ledger.get_account(account.id) {
        Some(_) => (ErrorCode::BalanceNegativeForbidden, "would go below zero", -*lowest),
        // Any credit retries it, so that no dead letter reports an open account as missing.
        None => (ErrorCode::AccountNotFound, "has never been credited", Money(1)),
    };
    let condition = WaitCondition::Balance { account_id: account.id, min_balance };
    Err(code.with_detail(format!("the {account} {problem}")).with_wait_condition(condition))
}
