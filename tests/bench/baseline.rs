//! Two baselines for posting. Each does less than the wallet: see docs/performance.md.

use crate::measurement::{ROUNDS, measure_medians, measure_seconds, print_metric, scale_size};
use crate::posting::{
    BenchLedger, CALLS_PER_TURN, PER_COMMIT, PER_ROUND, PER_TURN, TURNS, USERS, measure_batch_rate, post_each,
};
use std::io::{Read, Write};
use wallet_tests::cluster::Cluster;
use wallet_tests::events::to_events;
use wallet_tests::model::Balances;
use wallet_tests::wallet::Wallet;

const BASELINE_INSERT_SQL: &str = "SELECT count(baseline.post_commission_credit(payload::jsonb)) FROM unnest($1::text[], $2::text[]) e (topic, payload)";

/// The baseline, with the same accounts open as `ledger` has.
fn create_baseline(ledger: &BenchLedger) -> Wallet {
    let mut database = Wallet::create_database(Cluster::get_shared(), "");
    database.execute(&wallet_tests::read_file("tests/data/baseline.sql"));
    measure_batch_rate(&mut database, BASELINE_INSERT_SQL, &to_events(&ledger.facts));
    database.execute("VACUUM ANALYZE");
    database
}

fn assert_baseline_matches(baseline: &mut Wallet, ledger: &mut BenchLedger) {
    let sql = "SELECT kind, nullif(holder, '00000000-0000-0000-0000-000000000000'), (balance * 100)::bigint FROM baseline.accounts";
    let balances: Balances = baseline
        .client
        .query(sql, &[])
        .expect("balances")
        .iter()
        .map(|row| ((row.get(0), row.get(1)), row.get(2)))
        .collect();
    assert!(balances == ledger.wallet.get_balances(), "the baseline's balances differ");
    ledger.assert_balances();
}

/// Binary COPY of the rows of transactions after `seq` into the same tables of another ledger, 500 transactions a commit.
fn measure_copy_rate(from: &mut Wallet, to: &mut Wallet, seq: usize, count: usize) -> f64 {
    let mut rows_of = |query: String| {
        let mut bytes = Vec::new();
        from.client
            .copy_out(&format!("COPY ({query}) TO STDOUT (FORMAT binary)"))
            .expect("COPY")
            .read_to_end(&mut bytes)
            .expect("rows");
        bytes
    };
    let commit = |after: usize| {
        let range = format!("seq > {after} AND seq <= {after} + {PER_COMMIT}");
        [
            ("wallet.ledger_transactions", rows_of(format!("SELECT * FROM wallet.ledger_transactions WHERE {range}"))),
            (
                "wallet.ledger_entries",
                rows_of(format!(
                    "SELECT e.* FROM wallet.ledger_entries e JOIN wallet.ledger_transactions t ON t.id = transaction_id WHERE {range}"
                )),
            ),
            (
                "wallet_cdc.outbox",
                rows_of(format!(
                    "SELECT * FROM wallet_cdc.outbox WHERE seq > 2 * {after} AND seq <= 2 * ({after} + {PER_COMMIT})"
                )),
            ),
        ]
    };
    let commits: Vec<_> = (seq..seq + count).step_by(PER_COMMIT).map(commit).collect();
    let copy = |tables: &[(&str, Vec<u8>); 3]| {
        to.execute("BEGIN; SET LOCAL session_replication_role = replica");
        for (table, rows) in tables {
            let mut writer = to.client.copy_in(&format!("COPY {table} FROM STDIN (FORMAT binary)")).expect("COPY");
            writer.write_all(rows).expect("rows");
            writer.finish().expect("COPY");
        }
        to.execute("COMMIT");
    };
    count as f64 / measure_seconds(|| commits.iter().for_each(copy))
}

/// What PostgreSQL's own commands take to store less than a posting does, against release 0.2.0.
pub fn measure_floors() {
    let ([mut old, mut ledger], mut floor) =
        (BenchLedger::create_on_both_releases(scale_size(USERS)), Wallet::install());
    measure_copy_rate(&mut ledger.wallet, &mut floor, 0, ledger.facts.len());
    ledger.vacuum_and_checkpoint();
    let [rate, ratio] = measure_medians(TURNS, || {
        let (posted_count, count) = (ledger.facts.len(), scale_size(PER_TURN));
        let [old_rate, _] = [&mut old, &mut ledger].map(|ledger| {
            let credits = ledger.generate_credits(count);
            ledger.measure_inbox_rate(&credits)
        });
        let rate = measure_copy_rate(&mut ledger.wallet, &mut floor, posted_count, count);
        [rate, rate / old_rate]
    });
    print_metric("COPY of the finished rows, 500 credits a commit, no balances updated", rate, "events/s");
    print_metric("  against 0.2.0", ratio, "x");

    floor.execute(
        "CREATE TABLE payloads (payload jsonb);
         CREATE FUNCTION store_payload(payload jsonb) RETURNS void LANGUAGE plpgsql
         AS 'BEGIN INSERT INTO payloads VALUES (payload); END'",
    );
    let [rate, ratio] = measure_medians(TURNS, || {
        let credits = ledger.generate_credits(scale_size(CALLS_PER_TURN));
        let rate = credits.len() as f64 / measure_seconds(|| post_each(&mut floor, "store_payload", &credits));
        [rate, rate / old.measure_call_rate(credits.len())]
    });
    print_metric("INSERT of the payload into a table with no index, one a commit", rate, "events/s");
    print_metric("  against 0.2.0", ratio, "x");
}

pub fn compare_with_baseline() {
    let mut ledger = BenchLedger::new();
    let mut baseline = create_baseline(&ledger);
    ledger.vacuum_and_checkpoint();
    let [baseline_rate, rate] = measure_medians(ROUNDS, || {
        let credits = ledger.generate_credits(scale_size(PER_ROUND) / 2);
        [measure_batch_rate(&mut baseline, BASELINE_INSERT_SQL, &credits), ledger.measure_inbox_rate(&credits)]
    });
    print_metric("baseline, 500 credits a commit", baseline_rate, "events/s");
    print_metric("the wallet", rate, "events/s");
    print_metric("  against the baseline", rate / baseline_rate, "x");

    let [baseline_rate, rate] = measure_medians(ROUNDS, || {
        let credits = ledger.generate_credits(scale_size(2000));
        [(&mut baseline, "baseline"), (&mut ledger.wallet, "wallet")].map(|(database, schema)| {
            credits.len() as f64
                / measure_seconds(|| post_each(database, &format!("{schema}.post_commission_credit"), &credits))
        })
    });
    assert_baseline_matches(&mut baseline, &mut ledger);
    print_metric("baseline, one credit a commit", baseline_rate, "events/s");
    print_metric("the wallet", rate, "events/s");
    print_metric("  against the baseline", rate / baseline_rate, "x");
}
