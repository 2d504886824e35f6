//! The stack as `make up` and `make demo-kafka` run it.

use crate::checks::{assert_journal_is_published, assert_sample_is_posted, wait_until_pruned};
use crate::schemas::Schema;
use std::collections::BTreeMap;
use std::net::TcpStream;
use std::process::Command;
use wallet_kafka_tests::client::TRANSACTION_RECORDED;
use wallet_kafka_tests::connect::{SINK, SOURCE};
use wallet_kafka_tests::stack::Stack;
use wallet_tests::events::load_sample_events;
use wallet_tests::{resolve_path, run_command};

#[test]
fn the_sample_stream_posts_and_is_published_and_republished() {
    let stack = Stack::start_pipeline();
    let mut session = stack.open_session();
    assert_eq!(stack.connect.get_states(SINK), ["RUNNING"; 3]);
    assert_eq!(stack.connect.get_states(SOURCE), ["RUNNING"; 2]);
    assert_eq!(session.count_rows("wallet.ledger_transactions"), 0);
    let logins = "SELECT DISTINCT rolname, rolsuper FROM pg_stat_activity JOIN pg_roles ON usesysid = oid WHERE usename LIKE 'kafka%' ORDER BY 1";
    assert_eq!(session.query_rows(logins), ["kafka_sink|f", "kafka_source|f"]);

    stack.kafka.produce(&load_sample_events());
    assert_sample_is_posted(&stack);
    assert_eq!(session.query_scalar("SELECT count(DISTINCT kafka_partition) FROM wallet.ledger_transactions"), "3");
    let first = assert_journal_is_published(&stack);
    assert_eq!(first.len().to_string(), session.query_scalar("SELECT last_outbox_seq FROM wallet.ledger_state"));
    let schema = Schema::load(TRANSACTION_RECORDED);
    first.iter().for_each(|notification| assert!(schema.accepts(&notification.payload), "{notification:?}"));

    wait_until_pruned(&stack);
    assert_eq!(session.query_scalar("SELECT wallet.republish()"), first.len().to_string());
    let mut copies = BTreeMap::new();
    for notification in assert_journal_is_published(&stack) {
        *copies.entry(notification.payload.to_string()).or_insert(0) += 1;
    }
    assert_eq!(copies, first.iter().map(|notification| (notification.payload.to_string(), 2)).collect());

    let (directories, env) = (
        [stack.directory.clone(), stack.cluster.directory.clone()],
        std::fs::read_to_string(stack.directory.join("env")).unwrap(),
    );
    run_command(Command::new(resolve_path("scripts/pipeline/stack")).arg("down").arg(&stack.directory));
    assert_eq!(directories.map(|directory| directory.exists()), [false; 2]);
    let ports: Vec<u16> = env.split("127.0.0.1:").skip(1).map(|rest| rest[..5].parse().unwrap()).collect();
    assert!(
        ports.len() == 4 && ports.iter().all(|&port| TcpStream::connect(("127.0.0.1", port)).is_err()),
        "{ports:?}"
    );
}

#[test]
fn the_demo_shows_events_and_notifications() {
    let output = run_command(&mut Command::new(resolve_path("scripts/pipeline/demo")));
    let (events, notifications) = output.split_once(TRANSACTION_RECORDED).expect(&output);
    assert!(
        events.contains("CommissionAmount") && notifications.contains(r#""OperationKind":"PayoutDebit""#),
        "{output}"
    );
}
