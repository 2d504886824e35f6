//! `wallet_internal.time_faults`: how many events had an unusable time, by topic and cause.

use super::owner_query::execute_as_owner;
use std::collections::BTreeMap;

pub fn record(event_counts: BTreeMap<(String, String), i64>) {
    for ((topic, cause), event_count) in event_counts {
        execute_as_owner(
            "INSERT INTO wallet_internal.time_faults AS stored VALUES ($1, $2, $3, clock_timestamp())
             ON CONFLICT (topic, cause) DO UPDATE SET events = stored.events + $3, seen_at = excluded.seen_at",
            &[topic.into(), cause.into(), event_count.into()],
        );
    }
}
