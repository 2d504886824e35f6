//! Removes events from a history, as Kafka's retention or a producer's failure would.

use crate::incidents::{Incident, create_source};
use fastrand::Rng;
use wallet_tests::events::Fact;

#[derive(Default)]
pub struct StreamWithGaps {
    pub delivered: Vec<Fact>,
    /// A restatement for each lost credit.
    pub repairs: Vec<Incident>,
    /// Share adjustments that never arrive. They need no repair, since a later version states the shares.
    pub lost_version_count: usize,
}

/// Drops 1 in 200 credits, and 1 in 4 of the share adjustments that have a later version.
pub fn drop_events(facts: &[Fact], rng: &mut Rng) -> StreamWithGaps {
    let mut stream = StreamWithGaps::default();
    for (index, fact) in facts.iter().enumerate() {
        // An accrual's versions follow its credit, with no other fact between them.
        let has_later_version = matches!(facts.get(index + 1), Some(Fact::Adjustment { .. }));
        match *fact {
            Fact::Credit(accrual, shares) if !shares.contains(&0) && rng.u8(..200) == 0 => {
                stream.repairs.push(create_source(accrual, shares).into());
            }
            Fact::Adjustment { .. } if has_later_version && rng.u8(..4) == 0 => stream.lost_version_count += 1,
            _ => stream.delivered.push(fact.clone()),
        }
    }
    stream
}
