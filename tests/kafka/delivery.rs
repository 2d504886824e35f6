//! Every event reaches Kafka, and none is pruned before it has.

use crate::checks::{
    NO_PRUNING, assert_journal_is_published, assert_sample_is_posted, configure_source, prune_outbox,
    wait_until_delivered,
};
use wallet_kafka_tests::connect::{SINK, SOURCE, load_connector_config};
use wallet_kafka_tests::stack::Stack;
use wallet_tests::events::{Event, build_credit, load_sample_events};
use wallet_tests::session::Session;
use wallet_tests::{run_command, wait_until};

/// The connector takes its snapshot, streams and sends heartbeats, but Kafka confirms none of its events.
const UNDELIVERABLE_OUTPUT: &[(&str, &str)] = &[
    ("transforms.outbox.route.topic.replacement", "missing"),
    ("topic.creation.default.partitions", ""),
    ("topic.creation.default.replication.factor", ""),
];
const WAITING_SNAPSHOTS: &str = "pg_stat_activity WHERE wait_event = 'PgSleep'";

/// Ten credits, which produce twenty outgoing events.
fn build_credits(first: u32) -> Vec<Event> {
    (first..first + 10).map(|number| build_credit(number, [1, 2, 3])).collect()
}

#[test]
fn events_survive_a_late_connector_a_lost_slot_and_a_broken_snapshot_or_publication() {
    let stack = Stack::start_servers();
    let mut session = stack.open_session();

    session.insert_events(&build_credits(100));
    assert_eq!(prune_outbox(&mut session), 0, "with no slot");
    configure_source(&stack, UNDELIVERABLE_OUTPUT);
    wait_for_new_stream(&mut session, "");
    assert_eq!(prune_outbox(&mut session), 0, "with a first snapshot that Kafka does not have");

    let sender = session.query_scalar("SELECT sender_pid FROM wallet_cdc.delivery");
    drop_slot(&stack, &mut session);
    session.insert_events(&build_credits(200));
    stack.connect.resume(SOURCE);
    wait_for_new_stream(&mut session, &sender);
    assert_eq!(prune_outbox(&mut session), 0, "with a new slot that is beyond the rows and the old mark");

    configure_source(&stack, &[NO_PRUNING]);
    assert_journal_is_published(&stack);
    assert_eq!(prune_outbox(&mut session), 40);

    drop_slot(&stack, &mut session);
    session.insert_events(&build_credits(300));
    let mut writer = stack.open_session();
    writer
        .execute("BEGIN; SET LOCAL idle_in_transaction_session_timeout = '5min'; SELECT wallet_internal.lock_ledger()");
    stack.connect.resume(SOURCE);
    wait_until("the snapshot has begun", || session.count_rows(WAITING_SNAPSHOTS) == 1);
    assert_eq!(prune_outbox(&mut writer), 0, "during a snapshot");
    stack.run_kafka_script("kill-connect");
    writer.execute("COMMIT");
    session.insert_events(&build_credits(400));
    assert_eq!(prune_outbox(&mut session), 0, "after an interrupted snapshot");
    stack.run_kafka_script("start-connect");
    assert_journal_is_published(&stack);
    assert_eq!(prune_outbox(&mut session), 40);

    // The stream continues and is confirmed, but without the outbox.
    let sender = session.query_scalar("SELECT sender_pid FROM wallet_cdc.delivery");
    session.execute("ALTER PUBLICATION wallet_outbox SET (publish = 'update')");
    wait_for_new_stream(&mut session, &sender);
    session.insert_events(&build_credits(500));
    let end = session.query_scalar("SELECT pg_current_wal_lsn()");
    wait_until("the slot is beyond the rows", || {
        session.count_rows(&format!("pg_replication_slots WHERE confirmed_flush_lsn > '{end}'")) == 1
    });
    assert_eq!(prune_outbox(&mut session), 0, "with a broken publication");
    session.execute("SELECT wallet.create_publication()");
    assert_journal_is_published(&stack);

    let held = "SELECT restart_lsn FROM pg_replication_slots";
    let end = session.query_scalar("SELECT pg_switch_wal()");
    wait_until("an idle slot releases the WAL", || {
        session.query_scalar(&format!("CHECKPOINT; SELECT ({held}) > '{end}'")) == "t"
    });
}

/// Waits until the heartbeat has seen another WAL sender than `old`, for longer than a confirmation takes.
fn wait_for_new_stream(session: &mut Session, old: &str) {
    wait_until("a new stream has sent heartbeats for 4 seconds", || {
        session.count_rows(&format!(
            "wallet_cdc.delivery WHERE sender_pid::text <> '{old}' AND beat_at > sender_started_at + interval '4s'"
        )) == 1
    });
}

fn drop_slot(stack: &Stack, session: &mut Session) {
    stack.connect.stop(SOURCE);
    wait_until("the slot is dropped", || {
        session.try_query_rows("SELECT pg_drop_replication_slot('wallet_outbox')").is_ok()
    });
}

#[test]
fn a_ledger_restored_into_a_new_cluster_catches_up_and_continues() {
    let stack = Stack::start_servers();
    let stream = load_sample_events();
    let parts: Vec<&[Event]> = stream.chunks(stream.len().div_ceil(3)).collect();
    let mut session = stack.open_session();
    // The source's stored offset will be far beyond the new cluster's WAL.
    (0..10).for_each(|_| session.execute("SELECT pg_logical_emit_message(true, 'filler', ''); SELECT pg_switch_wal()"));
    stack.connect.configure(SINK, &load_connector_config(SINK, &[]));
    configure_source(&stack, &[NO_PRUNING]);
    stack.kafka.produce(parts[0]);
    stack.wait_until_consumed();
    wait_until_delivered(&mut session);
    let delivered = session.count_rows("wallet_cdc.outbox");

    stack.connect.stop(SOURCE);
    stack.kafka.produce(parts[1]);
    stack.wait_until_consumed();
    let dump = run_command(
        stack
            .cluster
            .build_command("pg_dumpall")
            .env("PGPASSWORD", stack.cluster.read_password())
            .args(["--dbname", &stack.cluster.url("postgres")]),
    );
    stack.kafka.produce(parts[2]);
    stack.wait_until_consumed();
    stack.connect.stop(SINK);
    restore_into_new_cluster(&stack, &dump);

    let mut session = stack.open_session();
    assert_eq!(session.count_rows("pg_publication_tables WHERE pubname = 'wallet_outbox' AND tablename = 'outbox'"), 1);
    assert_eq!(prune_outbox(&mut session), delivered);
    assert!(session.count_rows("wallet_cdc.outbox") > 0);
    stack.connect.reset_offsets(SINK);
    stack.connect.resume(SOURCE);
    wait_until_delivered(&mut session);
    stack.connect.resume(SINK);
    assert_sample_is_posted(&stack);
    assert_journal_is_published(&stack);
}

/// At the same address, so that the connectors need no change.
fn restore_into_new_cluster(stack: &Stack, dump: &str) {
    let cluster = &stack.cluster;
    let settings = cluster.directory.join("data/postgresql.conf");
    let old_settings = std::fs::read(&settings).unwrap();
    cluster.stop();
    std::fs::remove_dir_all(cluster.directory.join("data")).unwrap();
    run_command(cluster.build_command("initdb").args([
        "--no-sync",
        "--username=postgres",
        "--pwfile=password",
        "--auth=scram-sha-256",
        "--encoding=UTF8",
        "--locale=C",
    ]));
    std::fs::write(settings, old_settings).unwrap();
    cluster.start();
    std::fs::write(cluster.directory.join("dump.sql"), dump.replace("CREATE ROLE postgres;", "")).unwrap();
    run_command(cluster.build_command("psql").args([
        "--no-psqlrc",
        "--set=ON_ERROR_STOP=1",
        "--file=dump.sql",
        &cluster.url("postgres"),
    ]));
}
