//! Attributes the `SettlesLetter` adjustments of release 0.2.0 to the sources that they paid.

use super::summary::PayloadSummary;
use crate::model::{AdjustmentKind, BusinessKey, Leg, Money, SourceKey, Transaction};
use uuid::Uuid;

/// One source's part of such an adjustment, or of its reversal.
#[derive(Clone, Debug)]
pub struct Settlement {
    pub source: SourceKey,
    /// The key of the event that it stands in for.
    pub key: Option<BusinessKey>,
    pub version: Option<i64>,
    pub leg: Leg,
    pub transaction_id: Uuid,
    pub seq: i64,
}

/// `linked` holds the transactions that name one dead letter, each with its holder's leg. `summaries` are that dead
/// letter's, each with the seq at which its key posted.
pub fn attribute_settlements(
    linked: &[(Transaction, Leg)],
    summaries: &[(PayloadSummary, Option<i64>)],
) -> Vec<Settlement> {
    let mut settlements: Vec<Settlement> = Vec::new();
    for (transaction, leg) in linked {
        let Some(manual) = transaction.metadata.manual.as_deref() else { continue };
        let Transaction { id: transaction_id, seq, .. } = *transaction;
        let parts: Vec<Settlement> = match manual.kind {
            AdjustmentKind::Manual => allocate_leg(*leg, seq, summaries)
                .filter_map(|(summary, change)| {
                    // The sign tells an approval from a cancellation if the status was unreadable.
                    let key = if change > Money::ZERO { summary.keys.first() } else { summary.keys.last() };
                    let (source, key, leg) = (summary.get_source_key()?, key.copied(), Leg { change, ..*leg });
                    Some(Settlement { source, key, version: summary.version, leg, transaction_id, seq })
                })
                .collect(),
            // A write-off only supplies funds, so neither it nor its reversal is a settlement.
            _ => settlements
                .iter()
                .filter(|part| Some(part.transaction_id) == manual.reverses_id)
                .map(|part| Settlement { leg: part.leg.negate(), transaction_id, seq, ..part.clone() })
                .collect(),
        };
        settlements.extend(parts);
    }
    settlements
}

/// Each source on the account takes what it claims, and the last takes the rest. Those that had posted before `seq`
/// take nothing, unless all had.
fn allocate_leg(
    leg: Leg,
    seq: i64,
    summaries: &[(PayloadSummary, Option<i64>)],
) -> impl Iterator<Item = (&PayloadSummary, Money)> {
    let mut candidates = Vec::new();
    for (summary, posted_seq) in summaries.iter().filter(|(summary, _)| summary.source_id.is_some()) {
        if let Some((_, change)) = summary.changes.iter().find(|(account, _)| *account == leg.account) {
            candidates.push((posted_seq.is_some_and(|posted| posted < seq), summary, change.unwrap_or_default().abs()));
        }
    }
    if let (true, [(only, _)]) = (candidates.is_empty(), summaries) {
        // The payload names a wrong holder, or none that can be read.
        candidates.push((false, only, Money::ZERO));
    }
    let have_all_posted = candidates.iter().all(|(had_posted, ..)| *had_posted);
    candidates.retain(|(had_posted, ..)| *had_posted == have_all_posted);
    candidates.sort_by_key(|(_, summary, _)| summary.source_id);

    let (mut remaining, count) = (leg.change.abs(), candidates.len());
    candidates.into_iter().enumerate().filter_map(move |(index, (_, summary, claimed))| {
        let amount = if index + 1 == count { remaining } else { remaining.min(claimed) };
        remaining = remaining - amount;
        (amount > Money::ZERO).then_some((summary, if leg.change < Money::ZERO { -amount } else { amount }))
    })
}
