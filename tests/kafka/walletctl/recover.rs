//! `recover`, from a backup to a ledger that equals the one that was lost.

use crate::checks::wait_until_delivered;
use rdkafka::producer::{BaseProducer, BaseRecord, Producer};
use std::time::Duration;
use wallet_kafka_tests::client::Record;
use wallet_kafka_tests::connect::SINK;
use wallet_kafka_tests::stack::Stack;
use wallet_tests::events::*;
use wallet_tests::history::HistoryGenerator;
use wallet_tests::model::Model;
use wallet_tests::operator::{build_agent_adjustment, format_adjust_call};
use wallet_tests::session::Session;
use wallet_tests::{run_command, wait_until};

/// 10 March 2026.
const IN_MARCH_MS: i64 = 1_773_100_800_000;
const TRIAL_BALANCE: &str = "SELECT account_kind, holder_id, debit, credit, closing
    FROM wallet.period('2026-03'), wallet.trial_balance(starts, ends, basis => 'booked') ORDER BY 1, 2";

#[test]
fn recover_restores_events_actions_and_closes_and_replays_only_what_is_missing() {
    let overrides = ("WALLET_SOURCE_OVERRIDES", r#"{"heartbeat.interval.ms": "200"}"#);
    let stack = Stack::start("servers", &[overrides]);
    stack.walletctl.run(&["connectors", "register"]);
    let mut history = HistoryGenerator::new(11, 10);
    let backed_up = [history.generate_opening_credits(), history.generate_mixed(200)].concat();
    let (lost, late) = (history.generate_mixed(100), history.generate_credits(20));
    produce_in_march(&stack, &to_events(&backed_up));
    run_program(&stack, "pg_dump", &["--file=backup.sql"]);

    let dismissed = build_credit(900, [1, 2, 3]).with_field("/TenantId", "");
    produce_in_march(&stack, &[to_events(&lost), vec![dismissed]].concat());
    let mut session = stack.open_session();
    session.execute("SELECT wallet.dismiss_dead_letter(id, 'Test') FROM wallet.dead_letters WHERE state = 'rejected'");
    assert_eq!(session.call_action(&format_adjust_call(&build_agent_adjustment("bonus", 5_00))), "posted");
    session.execute("SELECT wallet.close_period(ends) FROM wallet.period('2026-03')");
    // These are dated in March too, but booked after the close.
    produce_in_march(&stack, &to_events(&late));
    let (balances, trial_balance) = (session.get_balances(), session.query_rows(TRIAL_BALANCE));
    let log_file = stack.cluster.directory.join("operator-log.txt");
    let recover = ["recover", log_file.to_str().unwrap()];
    stack.walletctl.with("WALLET_OPERATOR_LOG_FILE", recover[1]).run(&["export-log"]);
    wait_until_delivered(&mut session);

    stack.walletctl.run(&["connectors", "stop"]);
    restore_backup(&stack, "DROP ROLE kafka_sink, kafka_source");
    stack.walletctl.assert_fails(&["recover", "demo/history.csv"], "is not an export of the operator log");
    let mut session = stack.open_session();
    let count_duplicates = |session: &mut Session| session.query_scalar("SELECT duplicates FROM wallet.ledger_state");
    let duplicate_count = count_duplicates(&mut session);
    let output = stack.walletctl.run(&recover);
    let expected = format!("2 applied, 1 deferred, 0 skipped\nreplaying {} offset(s)\n", lost.len() + 1 + late.len());
    assert!(output.contains(&expected) && output.ends_with("recovery is complete\n"), "{output}");

    let mut model = Model::from_facts(backed_up.iter().chain(&lost).chain(&late)).balances;
    *model.entry(("AgentCommission".into(), Some(AGENT))).or_default() += 5_00;
    *model.entry(("PlatformSettlement".into(), None)).or_default() -= 5_00;
    assert_eq!((&session.get_balances(), &balances), (&model, &model));
    assert_eq!((session.count_open_dead_letters(), count_duplicates(&mut session)), (0, duplicate_count));
    assert_eq!((session.count_rows("wallet.closed_periods"), session.query_rows(TRIAL_BALANCE)), (1, trial_balance));
    session.assert_invariants();
    assert!(stack.walletctl.run(&recover).contains(" 0 applied, 0 deferred, 0 skipped\nreplaying 0 offset(s)"));

    assert_records_behind_the_sink_are_replayed(&stack, &mut history);
}

/// As after a failover: the sink has continued from its own offsets, so the ledger lacks records in the middle.
fn assert_records_behind_the_sink_are_replayed(stack: &Stack, history: &mut HistoryGenerator) {
    let count_transactions = || stack.open_session().count_rows("wallet.ledger_transactions");
    let backed_up_count = count_transactions();
    run_program(stack, "pg_dump", &["--file=backup.sql"]);
    produce_in_march(stack, &to_events(&history.generate_credits(9)));
    stack.walletctl.run(&["connectors", "stop"]);
    restore_backup(stack, "");
    stack.connect.resume(SINK);
    // The transaction's marker is the last offset of its partition, and the sink never commits past it.
    let mut config = rdkafka::ClientConfig::new();
    config.set("bootstrap.servers", stack.get_variable("KAFKA_BOOTSTRAP")).set("transactional.id", "recover");
    let (producer, credit): (BaseProducer, _) = (config.create().unwrap(), build_credit(901, [1, 2, 3]));
    producer.init_transactions(Duration::from_secs(120)).unwrap();
    producer.begin_transaction().unwrap();
    producer.send(BaseRecord::<(), _>::to(&credit.topic).partition(0).payload(&credit.payload)).unwrap();
    producer.commit_transaction(Duration::from_secs(120)).unwrap();
    wait_until("the sink has moved past the lost records", || count_transactions() == backed_up_count + 1);

    let no_export = stack.cluster.directory.join("no-export.txt");
    let walletctl = stack.walletctl.with("WALLET_OPERATOR_LOG_FILE", no_export.to_str().unwrap());
    assert!(walletctl.run(&["recover"]).contains("no LOG_FILE was given"));
    assert_eq!(count_transactions(), backed_up_count + 10);
    stack.open_session().assert_invariants();
}

/// An accrual's versions share a partition, as a keyed producer's do. In another order they give another turnover.
fn produce_in_march(stack: &Stack, events: &[Event]) {
    let records = events.iter().zip((0..3).cycle());
    stack.kafka.send(records.map(|(event, partition)| Record {
        partition: if event.topic == DISTRIBUTION_ADJUSTED { 0 } else { partition },
        timestamp: Some(IN_MARCH_MS),
        ..Record::from_event(event)
    }));
    stack.wait_until_consumed();
}

fn run_program(stack: &Stack, program: &str, arguments: &[&str]) {
    run_command(stack.cluster.build_command(program).args(arguments).arg(stack.cluster.url("postgres")));
}

/// Replaces the database, and runs `statement` while it is gone.
fn restore_backup(stack: &Stack, statement: &str) {
    let mut server = Session::connect(&stack.cluster.url("template1"));
    wait_until("the database is dropped", || {
        server.execute("SELECT pg_terminate_backend(active_pid) FROM pg_replication_slots");
        server.try_query_rows("DROP DATABASE postgres WITH (FORCE)").is_ok()
    });
    server.execute(statement);
    server.execute("CREATE DATABASE postgres");
    run_program(stack, "psql", &["--no-psqlrc", "--set=ON_ERROR_STOP=1", "--file=backup.sql"]);
}
