//! `wallet.ingest_offsets`.

use super::owner_query::execute_as_owner;
use wallet_core::ingest::PartitionProgress;

/// Writes one row for each partition. The caller holds the posting lock.
pub fn record_progress(partitions: &[PartitionProgress]) {
    if !partitions.is_empty() {
        let json = serde_json::to_string(partitions).expect("progress serializes to JSON");
        execute_as_owner("SELECT wallet_internal.record_progress($1::pg_catalog.jsonb)", &[json.into()]);
    }
}
