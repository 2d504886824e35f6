//! Offsets per partition, and the checks that compare them with a broker's report. tests/kafka has a real broker.

use serde_json::{Value, json};
use wallet_tests::events::*;
use wallet_tests::wallet::{DumpFormat, Wallet};

fn install_pipeline() -> Wallet {
    let mut wallet = Wallet::install();
    wallet.execute("SELECT wallet.set_input_topics('{t}')");
    wallet
}

/// Tombstones in partition 0 of the topic `t`, whose timestamp is `timestamp_ms`.
fn insert_offsets(wallet: &mut Wallet, first_offset: i64, last_offset: i64, timestamp_ms: i64) {
    wallet.execute(&format!(
        "INSERT INTO wallet.inbox (topic, kafka_partition, kafka_offset, kafka_timestamp_ms)
         SELECT 't', 0, generate_series({first_offset}, {last_offset}), {timestamp_ms}"
    ));
}

fn report_partition(wallet: &Wallet, mut report: Value) {
    (report["topic"], report["kafka_partition"]) = (json!("t"), json!(0));
    wallet
        .connect_as("wallet_ingest")
        .execute(&format!("SELECT wallet.report_broker_offsets(now(), '[{report}]', '{{}}')"));
}

fn get_check(wallet: &mut Wallet, name: &str) -> String {
    wallet.query_scalar(&format!("SELECT status, detail FROM wallet.health() WHERE check_name = '{name}'"))
}

#[test]
fn a_batch_writes_each_partition_once_and_a_backup_keeps_it() {
    let mut wallet = Wallet::install();
    let credit = build_credit(1, [1, 1, 1]).payload;
    let rows =
        [(0, 4, &*credit), (1, 0, "junk"), (0, 5, &credit), (0, 2, &credit), (-1, 0, "junk"), (1, i64::MAX, "junk")];
    let values =
        rows.map(|(partition, offset, payload)| format!("('{MONEY_RECEIVED}', {partition}, {offset}, '{payload}')"));
    let insert =
        format!("INSERT INTO wallet.inbox (topic, kafka_partition, kafka_offset, payload) VALUES {}", values.join(","));
    let write_count = "SELECT n_tup_ins + n_tup_upd FROM pg_stat_xact_user_tables WHERE relname = 'ingest_offsets'";
    assert_eq!(wallet.query_scalar(&format!("BEGIN; {insert}; {write_count}; COMMIT")), "2");
    let query =
        "SELECT kafka_partition, last_offset, last_record_at <= now(), lag_records, posted, duplicate, rejected,
                        pending_offsets FROM wallet.ingest_partitions ORDER BY 1";
    let expected = ["0|5|t||1|2|0|{[0,2),[3,4),[6,)}", "1|0|t||0|0|1|{[1,)}"];
    assert_eq!(wallet.connect_as("wallet_monitor").query_rows(query), expected);
    assert_eq!(wallet.dump_and_restore(DumpFormat::Plain).query_rows(query), expected);
}

#[test]
fn holes_are_bounded_and_a_wide_one_is_kept() {
    let mut wallet = Wallet::install();
    wallet.execute(
        "DO $$ BEGIN FOR n IN 0 .. 400 LOOP
             INSERT INTO wallet.inbox (topic, kafka_partition, kafka_offset) VALUES ('t', 0, 2 * n + n / 300 * 50);
         END LOOP; END $$",
    );
    let query = "SELECT count(*), max(upper(r) - lower(r)) FROM wallet.ingest_partitions, unnest(pending_offsets) r";
    assert_eq!(wallet.query_scalar(query), "256|51");
}

#[test]
fn the_records_of_a_cancelled_import_are_unread_again() {
    let mut wallet = install_pipeline();
    let query = "SELECT resume_offset, lag_records FROM wallet.ingest_partitions";
    let report = json!({"start_offset": 0, "end_offset": 10, "known_offset": 9, "scanned_offset": 10});
    wallet.execute("SELECT wallet.begin_import()");
    insert_offsets(&mut wallet, 0, 9, 1);
    report_partition(&wallet, report.clone());
    assert_eq!(wallet.query_scalar(query), "10|0");

    wallet.connect_as("wallet_operator").execute("SELECT wallet.cancel_import()");
    insert_offsets(&mut wallet, 10, 10, 1);
    // supervise computed this report before the cancellation.
    report_partition(&wallet, report);
    assert_eq!(wallet.query_scalar(query), "0|10");
}

#[test]
fn a_gap_stays_critical_until_it_is_acknowledged_and_a_new_one_returns() {
    let mut wallet = install_pipeline();
    insert_offsets(&mut wallet, 0, 4, 1);
    insert_offsets(&mut wallet, 25, 29, 1);
    report_partition(&wallet, json!({"start_offset": 25, "end_offset": 30}));
    insert_offsets(&mut wallet, 30, 30, 1);
    report_partition(&wallet, json!({"start_offset": 31, "end_offset": 31}));
    assert_eq!(get_check(&mut wallet, "ingest_gaps"), "critical|t partition 0: offsets 5 to 24 were deleted unread");

    let mut operator = wallet.connect_as("wallet_operator");
    assert!(operator.expect_error("SELECT wallet.acknowledge_ingest_gap('t', 0, ' ')").message().contains("reason"));
    let acknowledge = "SELECT wallet.acknowledge_ingest_gap('t', 0, 'Reconciled')";
    operator.execute(acknowledge);
    assert_eq!(operator.expect_error(acknowledge).detail(), Some("WALLET_NOT_FOUND"));
    let logged = "SELECT details ->> 'lost_offsets' FROM wallet.operator_log WHERE reason = 'Reconciled'";
    assert_eq!(operator.query_scalar(logged), "{[5,25)}");
    report_partition(&wallet, json!({"start_offset": 31, "end_offset": 31}));
    assert_eq!(wallet.get_health_status("ingest_gaps"), "ok");
    report_partition(&wallet, json!({"start_offset": 33, "end_offset": 33}));
    assert!(get_check(&mut wallet, "ingest_gaps").contains("offsets 31 to 32"));
    insert_offsets(&mut wallet, 31, 32, 1);
    assert_eq!(wallet.get_health_status("ingest_gaps"), "ok", "the sink had fetched them");
}

#[test]
fn a_recreated_topic_keeps_only_what_was_read_of_the_new_one() {
    for (reread_timestamp_ms, expected_offset) in [(2000, "3"), (1000, "0")] {
        let mut wallet = install_pipeline();
        insert_offsets(&mut wallet, 0, 9, 1000);
        let build_report = |timestamp_ms| json!({"start_offset": 0, "end_offset": 10, "first_offset": 0, "first_timestamp_ms": timestamp_ms});
        report_partition(&wallet, build_report(1000));
        insert_offsets(&mut wallet, 0, 2, reread_timestamp_ms);
        report_partition(&wallet, build_report(2000));
        assert!(get_check(&mut wallet, "ingest_gaps").ends_with("the topic was recreated or truncated"));
        assert_eq!(wallet.query_scalar("SELECT resume_offset FROM wallet.ingest_partitions"), expected_offset);
    }
}

#[test]
fn an_old_record_is_lag_once_it_has_outlasted_a_report() {
    let mut wallet = install_pipeline();
    let report = json!({"start_offset": 0, "end_offset": 3, "unread_offset": 0, "unread_timestamp_ms": 1000});
    report_partition(&wallet, report.clone());
    assert_eq!(wallet.get_health_status("ingest_lag"), "ok");
    report_partition(&wallet, report);
    assert!(get_check(&mut wallet, "ingest_lag").starts_with("critical|t partition 0: 3 unread from offset 0"));
    insert_offsets(&mut wallet, 0, 2, 1000);
    assert_eq!(wallet.get_health_status("ingest_lag"), "ok");
}

#[test]
fn a_declared_pipeline_expects_the_sink_and_supervise() {
    let mut wallet = install_pipeline();
    assert_eq!(get_check(&mut wallet, "sink"), "critical|never heard");
    report_partition(&wallet, json!({"start_offset": 0, "end_offset": 0}));
    assert_eq!(wallet.get_health_status("supervise"), "ok");
    wallet.execute("UPDATE wallet.broker_report SET reported_at = now() - interval '61 seconds'");
    assert_eq!(wallet.get_health_status("supervise"), "critical");
    wallet.execute("SELECT wallet.set_input_topics(NULL)");
    assert_eq!(wallet.count_rows("wallet.health() WHERE status <> 'ok'"), 0);
}

#[test]
fn an_upgraded_ledger_takes_the_sinks_offsets_as_read() {
    let mut wallet = Wallet::install_release("0.2.0");
    wallet.insert_events(&[build_credit(1, [1, 1, 1])]);
    wallet.upgrade();
    wallet.execute("SELECT wallet.set_input_topics('{t}')");
    let report = json!({"start_offset": 50, "end_offset": 90, "committed_offset": 80, "scanned_offset": 50, "unread_offset": 50});
    report_partition(&wallet, report);
    let query = "SELECT resume_offset, lag_records, lost_offsets, unread_since FROM wallet.ingest_partitions";
    assert_eq!(wallet.query_scalar(query), "80|10|{}|");
}
