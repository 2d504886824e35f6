//! The cost of tracking offsets, and of setting many mappings.

use crate::measurement::{ROUNDS, measure_medians, measure_seconds, print_metric, print_with_maximum, scale_size};
use crate::posting::{BenchLedger, PER_COMMIT, PER_ROUND};
use wallet_tests::session::to_insert_parameters;
use wallet_tests::wallet::Wallet;

/// A record without a partition is not tracked. Its offset is stored all the same.
pub fn measure_offset_tracking() {
    let (mut ledger, mut next_offset) = (BenchLedger::new(), 0_i64);
    let [untracked, tracked] = measure_medians(ROUNDS, || {
        ["NULL", "n % 3"].map(|partition| {
            let sql = format!(
                "INSERT INTO wallet.inbox (topic, payload, kafka_partition, kafka_offset)
                 SELECT topic, payload, ({partition})::integer, $3 + n
                 FROM unnest($1::text[], $2::text[]) WITH ORDINALITY record (topic, payload, n)"
            );
            let credits = ledger.generate_credits(scale_size(PER_ROUND));
            measure_seconds(|| {
                for (topics, payloads) in credits.chunks(PER_COMMIT).map(to_insert_parameters) {
                    ledger.wallet.client.execute(&sql, &[&topics, &payloads, &next_offset]).expect("a batch");
                    next_offset += PER_COMMIT as i64;
                }
            })
        })
    });
    ledger.assert_balances();
    print_with_maximum("batches over three tracked partitions, against untracked", tracked / untracked, "x", 1.03);
}

pub fn measure_set_mapping() {
    let [small, large] = measure_medians(ROUNDS, || {
        [100, 1000].map(|call_count| {
            let mut wallet = Wallet::install();
            let set_mapping = |index| {
                wallet.execute(&format!(r#"SELECT wallet.set_mapping('t{index}', '{{"event": "payout_order"}}')"#))
            };
            measure_seconds(|| (0..call_count).for_each(set_mapping))
        })
    });
    print_metric("1,000 calls of set_mapping", large * 1e3, "ms");
    print_with_maximum("  against 100", large / small, "x", 15.0);
}
