//! Each check of wallet.health(), and the metrics.

use wallet_tests::events::*;
use wallet_tests::session::Session;
use wallet_tests::wait_until;
use wallet_tests::wallet::Wallet;

fn install_with_monitor() -> (Wallet, Session) {
    let mut wallet = Wallet::install();
    let mut monitor = wallet.connect_as("wallet_monitor");
    monitor.execute("SET default_transaction_read_only = on");
    assert_eq!(list_failing_checks(&mut monitor, ""), "");
    wallet.insert_events(&[build_credit(1, [0, 0, 987_654_31])]);
    assert_eq!(list_failing_checks(&mut monitor, ""), "");
    (wallet, monitor)
}

fn list_failing_checks(monitor: &mut Session, limits: &str) -> String {
    assert_eq!(
        monitor.count_rows("wallet.health() WHERE (status <> '' AND detail <> '' AND remedy <> '') IS NOT TRUE"),
        0
    );
    monitor
        .query_rows(&format!("SELECT check_name, status FROM wallet.health({limits}) WHERE status <> 'ok'"))
        .join(" ")
}

#[test]
fn a_dead_letter_that_waits_long_or_is_rejected() {
    let (mut wallet, mut monitor) = install_with_monitor();
    wallet.insert_events(&[build_adjustment(2, 2, [1, 1], 1)]);
    assert_eq!(list_failing_checks(&mut monitor, ""), "");
    wallet.execute("UPDATE wallet.dead_letters SET created_at = now() - interval '16 minutes'");
    assert_eq!(list_failing_checks(&mut monitor, ""), "dead_letters|warning");
    wallet.execute("UPDATE wallet.dead_letters SET created_at = now() - interval '61 minutes'");
    assert_eq!(list_failing_checks(&mut monitor, ""), "dead_letters|critical");
    wallet.execute("UPDATE wallet.dead_letters SET created_at = now()");
    wallet.insert_events(&[Event::new("other", "junk")]);
    assert_eq!(list_failing_checks(&mut monitor, ""), "dead_letters|critical");
    wallet.execute("SELECT wallet.dismiss_dead_letter(id, 'done') FROM wallet.dead_letters");
    assert_eq!(list_failing_checks(&mut monitor, ""), "");
}

#[test]
fn silence_and_a_backlog() {
    let (mut wallet, mut monitor) = install_with_monitor();
    wallet.execute_without_guards("UPDATE wallet.ledger_state SET last_created_at = now() - interval '25 hours'");
    wallet.execute("UPDATE wallet_cdc.outbox SET created_at = now() - interval '6 minutes'");
    assert_eq!(list_failing_checks(&mut monitor, ""), "last_posting|warning outbox_backlog|warning");
}

#[test]
fn a_verification_that_is_overdue_or_found_drift() {
    let (mut wallet, mut monitor) = install_with_monitor();
    assert_eq!(list_failing_checks(&mut monitor, "max_unverified => '0'"), "verification|warning");
    wallet.execute_without_guards("UPDATE wallet.wallet_accounts SET balance_value = 1");
    assert_eq!(monitor.count_rows("wallet.verify()"), 2, "it works in a read-only transaction");
    wallet.execute("SELECT wallet.verify(); SELECT wallet.rebuild_balances(); SELECT wallet.verify(2)");
    assert_eq!(list_failing_checks(&mut monitor, ""), "verification|critical");
    wallet.execute("SELECT wallet.verify()");
    assert_eq!(list_failing_checks(&mut monitor, ""), "");
    assert!(monitor.query_scalar("SELECT wallet.metrics()").contains("\nwallet_balance_drift_total 2\n"));
}

#[test]
fn a_publication_that_lost_the_outbox_and_a_slot_that_lags() {
    let mut wallet = Wallet::install_on(wallet_tests::cluster::Cluster::create(&[]));
    let mut monitor = wallet.connect_as("wallet_monitor");
    wallet.insert_events(&[Event::new("wallet-connect-heartbeat", "Struct{ts_ms=1}")]);
    wallet.execute("SELECT pg_create_logical_replication_slot('other_slot', 'pgoutput')");
    assert_eq!(list_failing_checks(&mut monitor, "max_slot_lag_bytes => 0"), "");
    wallet.execute("SELECT wallet.create_publication()");
    assert_eq!(list_failing_checks(&mut monitor, ""), "");
    wallet.execute("ALTER PUBLICATION wallet_outbox DROP TABLES IN SCHEMA wallet_cdc");
    assert_eq!(list_failing_checks(&mut monitor, ""), "publication|critical");
    wallet.execute("SELECT wallet.create_publication()");
    wallet.execute("SELECT pg_create_logical_replication_slot('wallet_outbox', 'pgoutput')");
    wallet.insert_events(&load_sample_events());
    assert_eq!(list_failing_checks(&mut monitor, ""), "replication_slot|warning");
    assert_eq!(list_failing_checks(&mut monitor, "max_slot_lag_bytes => 100000"), "replication_slot|critical");
    wallet.execute("DROP PUBLICATION wallet_outbox");
    assert_eq!(list_failing_checks(&mut monitor, ""), "replication_slot|warning publication|critical");

    wallet.execute("SELECT pg_drop_replication_slot('wallet_outbox')");
    assert_eq!(list_failing_checks(&mut monitor, ""), "");
    wallet.execute("SELECT wallet_cdc.heartbeat('other_slot')");
    assert_eq!(
        list_failing_checks(&mut monitor, ""),
        "replication_slot|warning publication|critical",
        "the source names its slot"
    );
}

#[test]
fn a_sink_that_is_silent_or_was_never_heard() {
    let (mut wallet, mut monitor) = install_with_monitor();
    let detail = "SELECT detail FROM wallet.health() WHERE check_name = 'sink'";
    wallet.execute("SELECT wallet.create_publication(); SELECT wallet_cdc.heartbeat('wallet_outbox')");
    assert_eq!(
        (list_failing_checks(&mut monitor, ""), monitor.query_scalar(detail)),
        ("sink|critical".into(), "never heard".into())
    );
    wallet.insert_events(&[Event::new("wallet-connect-heartbeat", "Struct{ts_ms=1}")]);
    assert_eq!(list_failing_checks(&mut monitor, ""), "");
    wallet.execute_without_guards("UPDATE wallet.ledger_state SET sink_heard_at = now() - interval '3 minutes'");
    assert_eq!(list_failing_checks(&mut monitor, ""), "sink|critical");
    assert!(!monitor.query_scalar(detail).contains("source"));
    wallet.execute("UPDATE wallet_cdc.delivery SET beat_at = now() - interval '3 minutes'");
    assert!(monitor.query_scalar(detail).contains("the source, which sends the heartbeat, has been silent"));
    wallet.execute("DROP PUBLICATION wallet_outbox");
    assert_eq!(list_failing_checks(&mut monitor, ""), "", "Kafka is no longer in use");
}

#[test]
fn a_session_that_idles_with_the_posting_lock() {
    let (mut wallet, mut monitor) = install_with_monitor();
    let pid = wallet.query_scalar("BEGIN; SELECT pg_backend_pid()");
    wallet.post_event(&build_credit(2, [1, 1, 1]));
    wait_until("the lock is reported", || list_failing_checks(&mut monitor, "") == "posting_lock|critical");
    assert!(
        monitor
            .query_scalar("SELECT detail FROM wallet.health() WHERE status <> 'ok'")
            .starts_with(&format!("held by pid {pid}, idle in transaction"))
    );
    wallet.execute("COMMIT");
    assert_eq!(list_failing_checks(&mut monitor, ""), "");
}

#[test]
fn metrics_count_and_hold_no_amounts() {
    let (mut wallet, mut monitor) = install_with_monitor();
    wallet.insert_events(&[
        build_credit(1, [0, 0, 987_654_31]),
        build_payout(2, &[(3, AGENT, 1), (4, AGENT, 1)]),
        build_payout(5, &[(6, AGENT, 987_654_39)]).with_field("/ContractVersion", "2"),
    ]);
    wallet.insert_event_at(&build_referral(7, 1, "", "Approved"), "now() - interval '1000 s'");
    let metrics = monitor.query_scalar("SELECT wallet.metrics()");
    for line in [
        "wallet_transactions_recorded_total{kind=\"PayoutDebit\"} 2\n",
        "wallet_transactions_recorded_total{kind=\"Correction\"} 0\n",
        "wallet_duplicates_total 1\n",
        "wallet_adjustment_gaps_total 0\n",
        "wallet_contract_version_warnings_total 1\n",
        "wallet_dead_letters{code=\"WALLET_BALANCE_NEGATIVE_FORBIDDEN\",state=\"waiting\"} 1\n",
        "wallet_ingest_lag_seconds 100",
        "wallet_outbox_backlog_events 4\n",
    ] {
        assert!(metrics.contains(&format!("\n{line}")), "{line} is not in {metrics}");
    }
    assert!(!(metrics + &monitor.query_rows("SELECT * FROM wallet.health()").concat()).contains("987654.3"));
}
