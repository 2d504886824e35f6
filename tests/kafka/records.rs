//! No record stops the sink, and headers arrive when they are there.

use crate::checks::{assert_journal_is_published, configure_source};
use wallet_kafka_tests::client::Record;
use wallet_kafka_tests::connect::{SINK, load_connector_config};
use wallet_kafka_tests::stack::Stack;
use wallet_tests::events::*;

const TRACEPARENT: &str = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01";
const KAFKA_TIME: i64 = 1_700_000_000_123;

type Headers<'a> = &'a [(&'a str, Option<&'a [u8]>)];

#[test]
fn unusual_records_post_or_become_dead_letters() {
    // The worker's time zone must not shift any time.
    let stack = Stack::start("servers", &[("TZ", "Asia/Vladivostok")]);
    stack.connect.configure(SINK, &load_connector_config(SINK, &[]));
    configure_source(&stack, &[]);
    assert_headers_are_propagated(&stack);
    send_logical_messages(&stack);
    assert_unusual_keys_and_times_post(&stack);
    assert_invalid_payloads_are_stored(&stack);
    assert_largest_payout_order_posts(&stack);

    assert_message_type_header_selects_the_mapping(&stack);

    stack.kafka.produce(&[build_user_display(AGENT, "Agent", Some(AGENCY), 1)]);
    stack.wait_until_consumed();
    assert_eq!(stack.open_session().query_scalar("SELECT display_name FROM wallet.roster"), "Agent");
    assert!(!stack.read_worker_log().contains("unrecoverable exception"), "a task failed");
}

fn assert_headers_are_propagated(stack: &Stack) {
    let names = ["MessageId", "ContractVersion", "EventTime", "traceparent"];
    let all = |value: Option<&'static [u8]>| names.map(|name| (name, value));
    let values = ["message-1", "1", "2024-05-06T07:08:09+03:00", TRACEPARENT];
    let all_valid: Vec<_> = names.into_iter().zip(values.map(|value| Some(value.as_bytes()))).collect();
    let repeated =
        [&all(Some(b"first"))[..], &all_valid, &[("baggage", Some(b"a")), ("baggage", Some(b"b")), ("", None)]]
            .concat();
    let (present, absent) = (format!("message-1|1|1714968489000|{TRACEPARENT}"), format!("||{KAFKA_TIME}|"));
    let cases: [(Headers, &str); 7] = [
        (&all_valid, &present),
        (&[], &absent),
        (&all_valid[3..], &format!("{absent}{TRACEPARENT}")),
        (&repeated, &present),
        (&all(None), &absent),
        (&all(Some(b"")), &absent),
        (&all(Some(b"\xff\0\xfe")), &absent),
    ];
    let credits: Vec<Event> = (1..=cases.len()).map(|number| build_credit(number as u32, [1, 2, 3])).collect();
    let records = credits.iter().zip(&cases).map(|(credit, (headers, _))| Record {
        headers,
        timestamp: Some(KAFKA_TIME),
        ..Record::from_event(credit)
    });
    stack.kafka.send(records);
    stack.wait_until_consumed();

    let journal = stack.open_session().query_rows(
        "SELECT message_id, contract_version, (extract(epoch FROM occurred_at) * 1000)::bigint, traceparent
         FROM wallet.ledger_transactions ORDER BY kafka_offset",
    );
    assert_eq!(journal, cases.map(|(_, expected)| expected));
    for notification in assert_journal_is_published(stack) {
        let traced =
            [1, 3, 4].iter().any(|&number| build_id(number).to_string() == notification.get_field("/SourceId"));
        let names: Vec<&str> = notification.headers.keys().map(String::as_str).collect();
        assert_eq!(names, ["MessageId", "id", "traceparent"][..2 + usize::from(traced)]);
        assert!(!traced || notification.headers["traceparent"].as_deref() == Some(TRACEPARENT));
        assert_eq!(notification.headers["id"], notification.headers["MessageId"]);
        assert_eq!(notification.headers["MessageId"], Some(notification.get_field("/EventId")));
    }
}

fn assert_message_type_header_selects_the_mapping(stack: &Stack) {
    let mut session = stack.open_session();
    let mapping = r#"[{"event": "referral_accrual", "message_types": ["Approved"]},
                      {"event": "ignore", "message_types": ["Created"]}]"#;
    session.execute(&format!("SELECT wallet.set_mapping('{REFERRAL_ACCRUALS}', '{mapping}')"));
    for (number, message_type) in [(401, "Created"), (402, "Approved")] {
        let event = build_referral(number, 1_00, "Pending", "Approved");
        let headers = [("MessageType", Some(message_type.as_bytes()))];
        stack.kafka.send([Record { headers: &headers, ..Record::from_event(&event) }]);
    }
    stack.wait_until_consumed();
    let posted = "SELECT source_id FROM wallet.ledger_transactions WHERE operation_kind = 'ReferralCredit'";
    assert_eq!(session.query_scalar(posted), build_id(402).to_string());
    assert_eq!(session.count_rows(&format!("wallet.dead_letters WHERE topic = '{REFERRAL_ACCRUALS}'")), 0);
}

/// These are too large for Kafka. The source must skip them, and publish what follows.
fn send_logical_messages(stack: &Stack) {
    stack.open_session().execute(
        "SELECT pg_logical_emit_message(transactional, repeat(prefix, 500000), 'x')
         FROM unnest('{t, f}'::boolean[]) transactional, unnest(ARRAY['outbox', '', E'two\\nlines']) prefix",
    );
}

fn assert_unusual_keys_and_times_post(stack: &Stack) {
    let cases: [(&[u8], i64); 4] =
        [(b"", -1), (b"\0\xff", i64::MAX), (br#"{"op":"d"}"#, KAFKA_TIME), (&[b'k'; 100_000], KAFKA_TIME)];
    let credits: Vec<Event> = (101..=104).map(|number| build_credit(number, [1, 2, 3])).collect();
    stack.kafka.send(credits.iter().zip(cases).map(|(credit, (key, time))| Record {
        key: Some(key),
        timestamp: Some(time),
        partition: 1,
        ..Record::from_event(credit)
    }));
    stack.wait_until_consumed();
    assert_eq!(stack.open_session().count_rows("wallet.ledger_transactions WHERE kafka_partition = 1"), 4);

    let year_one = Record { timestamp: Some(-62_135_596_800_000), partition: 1, ..Record::from_event(&credits[0]) };
    let errors = stack.kafka.try_send([year_one]);
    assert!(errors.concat().contains("InvalidTimestamp"), "{errors:?}");
}

fn assert_invalid_payloads_are_stored(stack: &Stack) {
    let oversized = build_credit(201, [1, 2, 3]).with_field("/Padding", &format!("\"{}\"", "x".repeat(9 << 20)));
    let invalid_payloads: [&[u8]; 6] =
        [b"{\"Id\":\"\0\"}", b"\xc3\x28\xff", b"not JSON", b"", br#"{"op":"d"}"#, oversized.payload.as_bytes()];
    let next_credit = build_credit(202, [1, 2, 3]);
    let payloads = invalid_payloads.map(Some).into_iter().chain([None, Some(next_credit.payload.as_bytes())]);
    stack.kafka.send(payloads.map(|payload| Record {
        topic: MONEY_RECEIVED,
        partition: 2,
        key: Some(b"\0key"),
        payload,
        ..Record::default()
    }));
    stack.wait_until_consumed();

    let mut session = stack.open_session();
    let dead_letters = "SELECT concat_ws('|', topic, kafka_partition, kafka_offset, kafka_key, state, error_code),
                          coalesce(payload_bytes, convert_to(payload, 'UTF8')) FROM wallet.dead_letters ORDER BY id";
    let dead_letters = session.client.query(dead_letters, &[]).unwrap();
    assert_eq!(dead_letters.len(), invalid_payloads.len());
    for (offset, dead_letter) in dead_letters.iter().enumerate() {
        assert_eq!(
            dead_letter.get::<_, &str>(0),
            format!(r"{MONEY_RECEIVED}|2|{offset}|\x006b6579|rejected|WALLET_PAYLOAD_INVALID")
        );
        assert!(
            dead_letter.get::<_, &[u8]>(1) == invalid_payloads[offset],
            "the payload at offset {offset} has changed"
        );
    }
    assert_eq!(
        session.query_scalar("SELECT kafka_offset FROM wallet.ledger_transactions WHERE kafka_partition = 2"),
        "7"
    );
}

fn assert_largest_payout_order_posts(stack: &Stack) {
    let items: Vec<_> = (0..10_000).map(|item| (1_000 + item, AGENT, 1)).collect();
    let order = build_payout(302, &items);
    assert!(order.payload.len() > 1 << 20, "more than a broker takes by default");
    stack.kafka.produce(&[build_credit(301, [0, 0, 10_000]), order]);
    stack.wait_until_consumed();
    assert_eq!(
        stack.open_session().count_rows("wallet.ledger_transactions WHERE operation_kind = 'PayoutDebit'"),
        10_000
    );
    assert_journal_is_published(stack);
}
