//! The operators' and analysts' bulk jobs, each at two sizes ten times apart.

use crate::measurement::{measure_medians, measure_seconds, print_metric, print_with_maximum, scale_size};
use crate::posting::BenchLedger;
use wallet_tests::events::{Fact, to_events};
use wallet_tests::wallet::DumpFormat;

const JOBS: [&str; 7] = [
    "a payout order of 10,000 items",
    "retry of 50,000 dead letters that still wait",
    "release of 50,000 waiting dead letters",
    "republish of 110,000 transactions",
    "prune of their events, twice written",
    "reconcile of 150,000 extract rows",
    "dump and parallel restore of 110,000 transactions",
];

fn measure_jobs_at_size(size: usize) -> [f64; JOBS.len()] {
    let mut ledger = BenchLedger::with_users(size / 5);
    let history = &mut ledger.history;
    let items = history.users.clone().into_iter().map(|user| (history.generate_id(), user, 1)).collect();
    let order = Fact::Payout { id: history.generate_id(), kind: "AgentCommission", status: "Paid", items };
    let credits = history.generate_credits(size - size / 5);
    let adjust = |credit: &Fact, version: i64| match credit {
        Fact::Credit(accrual, shares) => {
            let earlier_count = version / credits.len() as i64;
            Fact::Adjustment {
                accrual: *accrual,
                version,
                old: [shares[1] - earlier_count, shares[2] + earlier_count],
                to_agent: 1,
            }
        }
        _ => unreachable!("these are credits"),
    };
    let early: Vec<Fact> =
        credits.iter().cycle().zip(0..size as i64).map(|(credit, version)| adjust(credit, version)).collect();
    let (order, early_events, credits) = (ledger.add_facts(vec![order]), to_events(&early), ledger.add_facts(credits));
    ledger.add_facts(early);

    let wallet = &mut ledger.wallet;
    let payout = measure_seconds(|| assert_eq!(wallet.post_event(&order[0]), "posted"));
    wallet.insert_events(&early_events);
    let retry =
        measure_seconds(|| assert_eq!(wallet.count_rows("wallet.retry_dead_letters() WHERE state = 'waiting'"), size));
    let release = measure_seconds(|| wallet.insert_events(&credits));
    let republish = measure_seconds(|| wallet.execute("SELECT wallet.republish()"));
    wallet.execute(
        "INSERT INTO wallet_cdc.delivery (delivered_seq, beat_at) SELECT max(seq), now() FROM wallet_cdc.outbox",
    );
    // Otherwise only the larger job would be long enough to pay for the full-page writes that follow one.
    wallet.execute("CHECKPOINT");
    let prune = measure_seconds(|| assert_ne!(wallet.query_scalar("SELECT wallet.prune_outbox()"), "0"));
    wallet.execute(
        "CREATE TABLE extract_rows AS
         SELECT 'Commission' AS kind, accrual_id AS source_id, holder_id AS recipient_id, sum(change) AS amount,
                CASE account_kind WHEN 'AgentCommission' THEN 'Agent' WHEN 'AgencyCommission' THEN 'Agency' ELSE 'Platform' END AS recipient_type
         FROM wallet.journal WHERE accrual_id IS NOT NULL AND account_kind <> 'PlatformSettlement' GROUP BY 2, 3, 5;
         ANALYZE",
    );
    let reconcile = measure_seconds(|| {
        assert_eq!(wallet.count_rows("wallet.reconcile('extract_rows', NULL, NULL, '{Commission}')"), 0)
    });
    wallet.execute("DROP TABLE extract_rows");
    let mut restored = None;
    let restore = measure_seconds(|| restored = Some(wallet.dump_and_restore(DumpFormat::Parallel)));
    ledger.wallet = restored.expect("a copy");
    ledger.assert_balances();
    [payout, retry, release, republish, prune, reconcile, restore]
}

pub fn measure_bulk_jobs() {
    // The small jobs are short, and so vary more.
    let [small, large] = [(5_000, 3), (50_000, 1)]
        .map(|(size, round_count)| measure_medians(round_count, || measure_jobs_at_size(scale_size(size))));
    for ((name, small), large) in JOBS.iter().zip(small).zip(large) {
        print_metric(name, large * 1e3, "ms");
        print_with_maximum("  against a tenth of the size", large / small, "x", 12.0);
    }
}
