//! A platform with its own topics, headers and payload formats imports its history and goes live, on one stack.

use std::process::Command;
use wallet_kafka_tests::client::Record;
use wallet_kafka_tests::connect::SINK;
use wallet_kafka_tests::stack::Stack;
use wallet_tests::events::*;
use wallet_tests::history::HistoryGenerator;
use wallet_tests::model::Model;
use wallet_tests::producers::{encode_cloudevent, encode_masstransit, encode_system_text_json};
use wallet_tests::session::Session;
use wallet_tests::{read_file, resolve_path, run_command, wait_until};

const TOPICS: [&str; 5] = [MONEY_RECEIVED, DISTRIBUTION_ADJUSTED, REFERRAL_ACCRUALS, PAYOUT_ORDERS, USER_DISPLAY];
const OUTPUT: &str = "prod.wallet.out";
/// 07:00:00.123 UTC on 5 March 2026, which is the time that every encoder writes.
const EVENT_TIME_MS: i64 = 1_772_694_000_123;
const HISTORY_START_MS: i64 = 1_735_678_800_000;
const HOUR_MS: i64 = 3_600_000;

/// Gives the payload for an event and a message id.
type Encoder = fn(&Event, &str) -> String;

#[test]
fn a_platform_imports_its_history_and_sends_each_example_format() {
    let topics = TOPICS.map(|topic| format!("prod.{topic}")).join(", ");
    let stack = Stack::start("servers", &[("WALLET_TOPICS", &topics), ("WALLET_OUTPUT_TOPIC", OUTPUT)]);
    let walletctl = stack
        .walletctl
        .with("WALLET_HEADER_MESSAGE_ID", "ce_id")
        .with("WALLET_HEADER_EVENT_TIME", "ce_time")
        .with("WALLET_SOURCE_OVERRIDES", r#"{"heartbeat.interval.ms": "200"}"#);
    let register = || _ = walletctl.run(&["connectors", "register"]);
    let mut history = HistoryGenerator::new(7, 20);
    let mut facts = [history.generate_opening_credits(), history.generate_mixed(600)].concat();
    import_history(&stack, &facts, register);
    assert_eq!(stack.kafka.consume_notifications_from(OUTPUT).count_published(), 0, "an import publishes nothing");

    let encoders: [(&str, Encoder, &str); 4] = [
        ("system-text-json", |event, _| encode_system_text_json(event), ""),
        ("masstransit", encode_masstransit, "masstransit"),
        ("cloudevents", encode_cloudevent, "cloudevents"),
        ("prefixed-topics", |event, _| event.payload.clone(), "binary"),
    ];
    let mut session = stack.open_session();
    for (version, (example, encode, message_id)) in (1..).zip(encoders) {
        set_mappings(&stack, example);
        let (new, before) =
            (history.generate_mixed(100), session.query_scalar("SELECT last_seq FROM wallet.ledger_state"));
        let stream =
            [to_events(&new), vec![build_user_display(AGENT, &format!("Ёж {example}"), None, version)]].concat();
        // The last is a CloudEvent in binary mode.
        let binary: [(&str, Option<&[u8]>); 2] =
            [("ce_id", Some(b"binary")), ("ce_time", Some(b"2026-03-05T07:00:00.123Z"))];
        let encoded: Vec<Event> =
            stream.iter().map(|event| Event::new(&get_prefixed_topic(event), encode(event, example))).collect();
        let headers = if message_id == "binary" { &binary[..] } else { &[] };
        stack.kafka.send(encoded.iter().map(|event| Record { headers, ..Record::from_event(event) }));
        stack.wait_until_consumed();

        facts.extend(new);
        assert_eq!(
            (session.get_balances(), session.count_open_dead_letters()),
            (Model::from_facts(&facts).balances, 0),
            "{example}"
        );
        let posted = session.query_scalar(&format!(
            "SELECT message_id, floor(extract(epoch FROM occurred_at) * 1000), count(DISTINCT topic)
             FROM wallet.ledger_transactions WHERE seq > {before} GROUP BY 1, 2"
        ));
        assert_eq!(posted, format!("{message_id}|{EVENT_TIME_MS}|4"));
        assert_eq!(session.query_scalar("SELECT display_name FROM wallet.roster"), format!("Ёж {example}"));
    }
    session.assert_invariants();
    assert!(
        stack
            .kafka
            .consume_notifications_from(OUTPUT)
            .receive()
            .get_field("/OccurredAt")
            .starts_with("2026-03-05T07:00:00.123")
    );

    assert_optional_headers_add_no_commits(&stack, &history.generate_credits(1_000));
    assert_sink_check_follows_heartbeats(&stack, &mut session);
    assert_read_events_parses_both_consumers(&stack, &mut session);
}

fn get_prefixed_topic(event: &Event) -> String {
    format!("prod.{}", event.topic)
}

fn set_mappings(stack: &Stack, example: &str) {
    let mappings = read_file(&format!("connect/mappings/{example}.json")).replace("\"pin.", "\"prod.pin.");
    stack.walletctl.with("WALLET_MAPPINGS", &mappings).run(&["setup", "--only", "ledger"]);
}

/// The topics hold a month of history, a fact an hour, before the sink first starts.
fn import_history(stack: &Stack, facts: &[Fact], start_connectors: impl Fn()) {
    let stream: Vec<Event> =
        to_events(facts).iter().map(|event| Event::new(&get_prefixed_topic(event), &event.payload)).collect();
    let time = |index: usize| HISTORY_START_MS + index as i64 * HOUR_MS;
    let records = stream.iter().enumerate().map(|(index, event)| Record {
        timestamp: Some(time(index)),
        partition: index as i32 % 3,
        ..Record::from_event(event)
    });
    stack.kafka.send(records);

    let mut session = stack.open_session();
    set_mappings(stack, "prefixed-topics");
    stack.walletctl.run(&["import", "--stage-only"]);
    start_connectors();
    stack.wait_until_consumed();
    assert_eq!(session.count_rows("wallet.ledger_transactions"), 0);
    stack.walletctl.run(&["import", "--finish"]);

    let assert_history_is_imported = |session: &mut Session| {
        assert_eq!((session.get_balances(), session.count_open_dead_letters()), (Model::from_facts(facts).balances, 0));
        for fact_count in [100, 300, 500] {
            let closing = session.query_rows(&format!(
                "SELECT account_kind, holder_id, (closing * 100)::bigint
                 FROM wallet.trial_balance(NULL, to_timestamp({} / 1000)) WHERE closing <> 0
                 ORDER BY account_kind COLLATE \"C\", holder_id",
                time(fact_count)
            ));
            let model =
                Model::from_facts(&facts[..fact_count]).balances.into_iter().filter(|(_, balance)| *balance != 0);
            let line = |((kind, holder), balance): ((String, Option<uuid::Uuid>), i64)| {
                format!("{kind}|{}|{balance}", holder.map(|id| id.to_string()).unwrap_or_default())
            };
            assert_eq!(closing, model.map(line).collect::<Vec<_>>(), "after {fact_count} facts");
        }
        session.assert_invariants();
    };
    assert_history_is_imported(&mut session);
    stack.connect.stop(SINK);
    stack.connect.reset_offsets(SINK);
    assert_eq!(stack.connect.sum_sink_offsets(), Some(0));
    stack.connect.resume(SINK);
    stack.wait_until_consumed();
    assert_history_is_imported(&mut session);
}

/// The sink commits whenever a record's schema differs from the last one's.
fn assert_optional_headers_add_no_commits(stack: &Stack, credits: &[Fact]) {
    let all: [(&str, Option<&[u8]>); 4] =
        [("ce_id", Some(b"mixed")), ("ContractVersion", Some(b"1")), ("ce_time", None), ("traceparent", Some(b"x"))];
    let subsets: Vec<Vec<_>> =
        (0..16).map(|set| (0..4).filter(|bit| set >> bit & 1 == 1).map(|bit| all[bit]).collect()).collect();
    let stream: Vec<Event> =
        to_events(credits).iter().map(|event| Event::new(&get_prefixed_topic(event), &event.payload)).collect();
    let mut session = stack.open_session();
    let before = session.query_scalar("SELECT last_seq FROM wallet.ledger_state");
    stack.connect.pause(SINK);
    stack.kafka.send(
        stream
            .iter()
            .zip(subsets.iter().cycle())
            .map(|(event, headers)| Record { headers, ..Record::from_event(event) }),
    );
    stack.connect.resume(SINK);
    stack.wait_until_consumed();
    let posted = format!("wallet.ledger_transactions WHERE seq > {before}");
    assert_eq!(session.query_scalar(&format!("SELECT count(*), count(message_id) FROM {posted}")), "1000|500");
    let commits = session.count_rows(&format!("(SELECT DISTINCT xmin::text FROM {posted}) commits"));
    assert!(commits <= 10, "{commits} commits");
}

fn assert_sink_check_follows_heartbeats(stack: &Stack, session: &mut Session) {
    let status = "SELECT status FROM wallet.health() WHERE check_name = 'sink'";
    assert_eq!(session.query_scalar(status), "ok");
    stack.connect.stop(SINK);
    session.execute(
        "BEGIN; SET LOCAL session_replication_role = replica;
         UPDATE wallet.ledger_state SET sink_heard_at = sink_heard_at - interval '121 seconds'; COMMIT",
    );
    let beat = session.query_scalar("SELECT beat_at FROM wallet_cdc.delivery");
    wait_until("the source sends another heartbeat", || {
        session.count_rows(&format!("wallet_cdc.delivery WHERE beat_at > '{beat}'")) == 1
    });
    assert_eq!(session.query_scalar(status), "critical");
    stack.connect.resume(SINK);
    wait_until("a heartbeat alone clears it", || session.query_scalar(status) == "ok");
}

/// That topic now holds every format, the indented one too.
fn assert_read_events_parses_both_consumers(stack: &Stack, session: &mut Session) {
    let (topic, broker) = (format!("prod.{USER_DISPLAY}"), stack.get_variable("KAFKA_BOOTSTRAP"));
    let framed = [b"\0\0\0\x0a\xff", build_user_display(PARTNER, "Framed", None, 1).payload.as_bytes()].concat();
    let records = [Some(&framed[..]), None].map(|payload| Record {
        topic: &topic,
        key: Some(b"key"),
        payload,
        ..Record::default()
    });
    stack.kafka.send(records);

    run_command(Command::new(resolve_path("scripts/build/dependencies")).arg("kcat"));
    let kcat = Command::new("kcat").args(["-b", &broker, "-t", &topic, "-C", "-e", "-J"]).output().unwrap().stdout;
    let mut console = Command::new(resolve_path("scripts/pipeline/kafka"));
    console.args(["tool", "consumer.ConsoleConsumer", "--bootstrap-server", &broker, "--topic", &topic]);
    console.args(["--partition", "0", "--offset", "earliest", "--max-messages", "6", "--timeout-ms", "60000"]);
    for column in ["timestamp", "partition", "offset", "headers", "key"] {
        console.args(["--formatter-property", &format!("print.{column}=true")]);
    }
    let query =
        "SELECT payload_bytes, (topic, kafka_partition, kafka_offset, kafka_key, kafka_timestamp_ms, headers)::text
                 FROM wallet.read_events($1, $2)";
    let [by_kcat, by_console] = [kcat, console.output().unwrap().stdout].map(|file| {
        let rows = session.client.query(query, &[&file, &topic]).unwrap();
        rows.iter().map(|row| (row.get(0), row.get(1))).collect::<Vec<(Option<Vec<u8>>, String)>>()
    });
    assert_eq!(by_kcat, by_console);
    assert_eq!((by_kcat.len(), &by_kcat[4].0, &by_kcat[5].0), (6, &Some(framed), &None));
    assert!(by_kcat[3].1.contains("ce_time"), "{}", by_kcat[3].1);
}
