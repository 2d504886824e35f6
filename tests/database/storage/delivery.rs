//! What the source connector calls, and the daily job.

use postgres::error::SqlState;
use wallet_tests::cluster::Cluster;
use wallet_tests::events::{Event, build_credit};
use wallet_tests::wait_until;
use wallet_tests::wallet::Wallet;

const WAITING_SNAPSHOTS: &str = "pg_stat_activity WHERE wait_event = 'PgSleep' AND datname = current_database()";

/// Ten credits, which write twenty outbox rows.
fn build_credits(first: u32) -> Vec<Event> {
    (first..first + 10).map(|number| build_credit(number, [1, 2, 3])).collect()
}

fn create_ledger_with_delivered(events: u32) -> Wallet {
    let mut wallet = Wallet::install();
    wallet.insert_events(&build_credits(100));
    wallet.execute(&format!("INSERT INTO wallet_cdc.delivery (delivered_seq, beat_at) VALUES ({events}, now())"));
    wallet
}

#[test]
fn a_snapshot_waits_for_no_vacuum_or_prune() {
    let wallet = create_ledger_with_delivered(5);
    let (mut maintenance, mut source) = (wallet.connect(), wallet.connect_as("wallet_cdc"));
    // That is the lock of VACUUM and of REINDEX CONCURRENTLY.
    maintenance.execute("BEGIN; LOCK wallet_cdc.outbox IN SHARE UPDATE EXCLUSIVE MODE; SELECT wallet.prune_outbox()");
    source.execute("SET lock_timeout = '10s'; BEGIN READ ONLY");
    assert_eq!(source.count_rows("wallet_cdc.undelivered()"), 15);
    let mut writer = wallet.connect();
    writer.execute("SET lock_timeout = '10s'");
    writer.insert_events(&build_credits(200));
}

#[test]
fn the_source_prunes_only_what_is_delivered_and_does_not_wait_for_an_operator() {
    let mut wallet = create_ledger_with_delivered(5);
    let mut source = wallet.connect_as("wallet_cdc");
    assert_eq!(wallet.query_scalar("BEGIN; SELECT wallet.prune_outbox()"), "5");
    assert_eq!(source.query_scalar("SELECT wallet_cdc.prune()"), "0");
    wallet.execute("ROLLBACK");
    assert_eq!(wallet.query_scalar("SELECT wallet_internal.prune_outbox(2)"), "2");
    assert_eq!(source.query_rows("SELECT wallet_cdc.prune(); SELECT wallet_cdc.prune()"), ["3", "0"]);
    assert_eq!(wallet.query_scalar("SELECT min(seq), count(*) FROM wallet_cdc.outbox"), "6|15");
}

#[test]
fn the_daily_job_verifies_prunes_and_returns_the_head() {
    let mut wallet = create_ledger_with_delivered(5);
    let mut operator = wallet.connect_as("wallet_operator");
    let hash = wallet.query_scalar("SELECT hash FROM wallet.ledger_transactions WHERE seq = 10");
    assert_eq!(operator.query_scalar("SELECT * FROM wallet.maintain()"), format!("10|{hash}|0|5|0"));
    assert_eq!(wallet.query_scalar("SELECT from_seq, to_seq, findings FROM wallet.verifications"), "1|10|0");
    assert_eq!(operator.query_scalar(&format!("SELECT findings FROM wallet.maintain(10, '{hash}')")), "0");
    assert_eq!(operator.query_scalar(&format!("SELECT findings FROM wallet.maintain(9, '{hash}')")), "1");
    assert_eq!(
        operator.query_scalar("SELECT status FROM wallet.health() WHERE check_name = 'verification'"),
        "critical"
    );
}

#[test]
fn a_snapshot_waits_for_a_posting_in_flight_and_then_blocks_none() {
    let mut wallet = Wallet::install();
    let (mut writer, mut source) = (wallet.connect(), wallet.connect_as("wallet_cdc"));
    writer.execute("BEGIN");
    writer.insert_events(&build_credits(100));
    std::thread::scope(|threads| {
        let snapshot = threads.spawn(|| source.query_rows("BEGIN READ ONLY; SELECT seq FROM wallet_cdc.undelivered()"));
        wait_until("the snapshot waits", || wallet.count_rows(WAITING_SNAPSHOTS) == 1);
        writer.execute("COMMIT");
        assert_eq!(snapshot.join().unwrap(), (1..=20).map(|seq| seq.to_string()).collect::<Vec<_>>());
    });
    writer.execute("SET lock_timeout = '10s'");
    writer.insert_events(&build_credits(200));
    let status = "SELECT undelivered, oldest_undelivered_at = (SELECT min(created_at) FROM wallet_cdc.outbox), last_heartbeat_at FROM wallet_internal.outbox_status";
    assert_eq!(wallet.query_scalar(status), "40|t|");
}

#[test]
fn the_publication_call_can_be_repeated_and_repairs() {
    let mut wallet = Wallet::install();
    let published = "SELECT wallet.create_publication(); SELECT tablename FROM pg_publication_tables WHERE pubname = 'wallet_outbox' ORDER BY 1";
    assert_eq!(wallet.query_rows(published), ["", "delivery", "outbox"]);
    assert_eq!(wallet.query_rows(published), ["", "delivery", "outbox"]);
    wallet.execute("ALTER PUBLICATION wallet_outbox SET TABLE wallet.roster");
    assert_eq!(wallet.query_rows(published), ["", "delivery", "outbox"]);
}

#[test]
fn only_the_source_confirms_delivery_and_no_reader_prunes() {
    let wallet = Wallet::install();
    for (sql, allowed, refused) in [
        ("SELECT wallet_cdc.heartbeat('wallet_outbox')", "wallet_cdc", "wallet_operator"),
        ("SELECT wallet_cdc.prune()", "wallet_cdc", "wallet_analyst"),
        ("SELECT wallet.maintain()", "wallet_operator", "wallet_analyst"),
        ("SELECT wallet.prune_outbox()", "wallet_operator", "wallet_analyst"),
    ] {
        wallet.connect_as(allowed).execute(sql);
        assert_eq!(wallet.connect_as(refused).expect_error(sql).code(), &SqlState::INSUFFICIENT_PRIVILEGE);
    }
}

#[test]
fn health_is_critical_whenever_the_source_can_be_a_synchronous_standby() {
    let mut wallet = Wallet::install_on(Cluster::create(&["synchronous_commit=local"]));
    let set_standby_names = |wallet: &mut Wallet, names: &str| {
        wallet.execute(&format!("ALTER SYSTEM SET synchronous_standby_names = '{names}'"));
        wallet.execute("SELECT pg_reload_conf()");
        wait_until("the setting is reloaded", || wallet.query_scalar("SHOW synchronous_standby_names") == names);
        wallet.get_health_status("synchronous_standby")
    };
    assert_eq!(set_standby_names(&mut wallet, "*"), "ok", "a ledger without Kafka has no reader");
    wallet.execute("SELECT wallet.create_publication()");
    wallet.execute("SELECT pg_create_logical_replication_slot('wallet_outbox', 'pgoutput')");
    for (names, expected) in
        [("*", "critical"), (r#"FIRST 1 (a, "DEBEZIUM streaming")"#, "critical"), ("debezium, streaming", "ok")]
    {
        assert_eq!(set_standby_names(&mut wallet, names), expected, "{names}, with no reader connected");
    }

    let mut reader = wallet.cluster.build_command("pg_recvlogical");
    reader.args(["--start", "--no-loop", "--slot=wallet_outbox", "--file=/dev/null", "--dbname", &wallet.url()]);
    let reader = reader.args(["--option=proto_version=1", "--option=publication_names=wallet_outbox"]);
    let mut reader = reader.stderr(std::process::Stdio::null()).spawn().unwrap();
    for (names, is_candidate) in [
        ("*", true),
        ("", false),
        (r#"ANY 1 (a, "*")"#, true),
        (r#"a, "b*", "c,pg_recvlogical""#, false),
        ("2 (a,PG_RECVLOGICAL)", true),
    ] {
        set_standby_names(&mut wallet, names);
        let senders = format!("pg_stat_replication WHERE (sync_priority > 0) = {is_candidate}");
        wait_until("PostgreSQL has given the reader its priority", || wallet.count_rows(&senders) == 1);
        let expected = if is_candidate { "critical" } else { "ok" };
        assert_eq!(wallet.get_health_status("synchronous_standby"), expected, "{names}");
    }
    wallet.execute("SELECT pg_terminate_backend(pid) FROM pg_stat_replication");
    reader.wait().unwrap();
}
