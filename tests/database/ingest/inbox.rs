//! The inbox as a relation: COPY, metadata, failed and nested statements, and size.

use std::collections::BTreeSet;
use std::io::Write;
use wallet_tests::events::*;
use wallet_tests::memory::PeakMemorySampler;
use wallet_tests::wallet::Wallet;

const TRACE: &str = "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01";

fn format_values(number: u32) -> String {
    format!("'{MONEY_RECEIVED}', '{}'", build_credit(number, [1, 1, 1]).payload)
}

#[test]
fn copy_posts_and_a_bad_record_blocks_no_other() {
    let wallet = Wallet::install();
    let mut ingest = wallet.connect_as("wallet_ingest");
    let mut copy = ingest.client.copy_in("COPY wallet.inbox (topic, payload) FROM STDIN").unwrap();
    let good = |number| format!("{MONEY_RECEIVED}\t{}\n", build_credit(number, [1, 1, 1]).payload);
    let bad = format!(
        "{MONEY_RECEIVED}\tnot json\n{MONEY_RECEIVED}\t\n{MONEY_RECEIVED}\t\\N\nother\t{{}}\n\\N\t{{}}\nother\t\\N\n"
    );
    copy.write_all([good(1), bad, good(2)].concat().as_bytes()).unwrap();
    assert_eq!(copy.finish().unwrap(), 8);
    let mut reader = wallet.connect();
    assert_eq!((reader.count_rows("wallet.ledger_transactions"), reader.count_rows("wallet.inbox")), (2, 0));
    assert_eq!(reader.list_dead_letters(), ["rejected|WALLET_PAYLOAD_INVALID"; 4], "tombstones are ignored");
}

#[test]
fn bytes_that_are_not_text_are_stored_unchanged() {
    let mut wallet = Wallet::install();
    wallet.execute(&format!("INSERT INTO wallet.inbox (topic, payload_bytes, kafka_partition, kafka_offset, kafka_key) VALUES ('{MONEY_RECEIVED}', '\\x7b00ff7d', 2, 9, '\\x00')"));
    wallet.execute("SELECT wallet.retry_dead_letters()");
    assert_eq!(
        wallet.query_scalar(
            "SELECT payload, payload_bytes, kafka_partition, kafka_offset, kafka_key, detail FROM wallet.dead_letters"
        ),
        "{\u{fffd}\u{fffd}}|\\x7b00ff7d|2|9|\\x00|the payload is not UTF-8 after byte 2"
    );
}

#[test]
fn a_messages_metadata_reaches_the_journal_even_after_waiting() {
    let mut wallet = Wallet::install();
    wallet.execute(&format!(
        "SET TIME ZONE 'UTC';
         INSERT INTO wallet.inbox (topic, payload, kafka_partition, kafka_offset, message_id, event_time, traceparent)
         VALUES ('{PAYOUT_ORDERS}', '{}', 3, 41, 'm-1', '2026-03-01 10:00+03', '{TRACE}');
         INSERT INTO wallet.inbox (topic, payload, kafka_timestamp, header_message_id, header_contract_version, header_event_time, header_traceparent)
         VALUES ({}, '2020-01-01Z', 'm-2', '1', '2026-02-01T00:00:00.1234567+03:00', '{TRACE}'),
                ({}, '2020-01-01Z', '\\x00', 'one', '0001-01-01T00:00:00Z', '00-junk'),
                ({}, 'infinity', NULL, NULL, '1767225600000', NULL)",
        build_payout(8, &[(9, AGENT, 1)]).payload,
        format_values(1),
        format_values(2),
        format_values(3)
    ));
    assert_eq!(
        wallet.query_rows("SELECT kafka_partition, kafka_offset, message_id, contract_version, occurred_at, traceparent FROM wallet.ledger_transactions ORDER BY seq"),
        [
            format!("||m-2|1|2026-01-31 21:00:00.123456+00|{TRACE}"),
            format!("3|41|m-1||2026-03-01 07:00:00+00|{TRACE}"),
            "||||2020-01-01 00:00:00+00|".to_owned(),
            "||||2026-01-01 00:00:00+00|".to_owned(),
        ]
    );
    assert_eq!(wallet.count_rows(&format!("wallet_cdc.outbox WHERE traceparent = '{TRACE}'")), 3);
}

#[test]
fn oversized_headers_block_no_posting_and_are_not_stored() {
    let mut wallet = Wallet::install();
    let items: Vec<_> = (1..=10_000).map(|item| (item, AGENT, 1)).collect();
    let sql = "INSERT INTO wallet.inbox (topic, payload, header_message_id, header_contract_version, header_event_time,
                                         header_traceparent, kafka_key)
               SELECT $1, $2, big, big, big, big, big FROM convert_to(repeat('я', 2000000), 'UTF8') big";
    for event in [build_payout(1, &items), build_credit(1, [0, 0, 100_00]), Event::new(&"я".repeat(100_000), "{}")] {
        wallet.client.execute(sql, &[&event.topic, &event.payload]).unwrap();
    }
    assert_eq!(
        wallet.count_rows("wallet.ledger_transactions WHERE message_id IS NULL AND traceparent IS NULL"),
        10_001
    );
    assert_eq!(
        wallet.query_scalar(
            "SELECT max(octet_length(topic)), count(kafka_key), count(message_id) FROM wallet.dead_letters"
        ),
        "254|0|0"
    );
    wallet.assert_invariants();
}

#[test]
fn rows_of_a_failed_statement_never_post_later() {
    let mut wallet = Wallet::install();
    let failing = format!(
        "INSERT INTO wallet.inbox (topic, payload, kafka_offset) SELECT {}, 1 / n FROM generate_series(1, 0, -1) n",
        format_values(1)
    );
    wallet.expect_error(&failing);
    wallet.insert_events(&[build_credit(2, [1, 1, 1])]);
    wallet.execute("BEGIN; SAVEPOINT before");
    wallet.expect_error(&failing);
    wallet.execute("ROLLBACK TO before");
    wallet.insert_events(&[build_credit(3, [1, 1, 1])]);
    wallet.execute("COMMIT");
    assert_eq!(
        wallet.query_rows("SELECT right(source_id::text, 1) FROM wallet.ledger_transactions ORDER BY seq"),
        ["2", "3"]
    );
}

#[test]
fn an_insert_nested_in_another_loses_nothing_when_it_is_rolled_back() {
    let mut wallet = Wallet::install();
    wallet.execute(&format!(
        "CREATE FUNCTION nested(keep boolean) RETURNS bigint LANGUAGE plpgsql AS $$ BEGIN
             IF keep THEN INSERT INTO wallet.inbox (topic, payload) VALUES ({}); RETURN 0; END IF;
             INSERT INTO wallet.inbox (topic, payload) VALUES ({});
             RAISE division_by_zero;
         EXCEPTION WHEN division_by_zero THEN RETURN 0; END $$;
         INSERT INTO wallet.inbox (topic, payload, kafka_offset) VALUES ({}, 0), ({}, nested(false)), ({}, nested(true))",
        format_values(4),
        format_values(9),
        format_values(1),
        format_values(2),
        format_values(3)
    ));
    assert_eq!(
        wallet.query_rows("SELECT right(source_id::text, 1) FROM wallet.ledger_transactions ORDER BY 1"),
        ["1", "2", "3", "4"]
    );
    wallet.assert_invariants();
}

#[test]
fn a_read_only_transaction_cannot_post() {
    let mut wallet = Wallet::install();
    wallet.execute("SET default_transaction_read_only = on");
    assert!(wallet.post_event(&build_credit(1, [1, 1, 1])).contains("read-only transaction"));
}

#[test]
fn a_session_without_triggers_is_refused_and_does_not_lose_its_records() {
    let mut wallet = Wallet::install();
    wallet.execute("SET session_replication_role = replica");
    let insert = wallet.try_insert_events(&[build_credit(1, [1, 1, 1])]).unwrap_err();
    let mut copy = wallet.client.copy_in("COPY wallet.inbox (topic, payload) FROM STDIN").unwrap();
    copy.write_all(b"topic\tpayload\n").unwrap();
    let copy = copy.finish().unwrap_err();
    let traced = ["traceparent", "header_traceparent"].map(|column| {
        wallet
            .try_query_rows(&format!("INSERT INTO wallet.inbox (topic, payload, {column}) VALUES ('t', 'p', 'x')"))
            .unwrap_err()
    });
    for error in [insert, copy].into_iter().chain(traced) {
        assert!(error.as_db_error().unwrap().message().starts_with("WALLET_PROTECTED"), "{error:?}");
    }
}

#[test]
fn the_roster_keeps_the_highest_version() {
    let mut wallet = Wallet::install();
    wallet.insert_events(&[
        build_user_display(AGENT, "First", Some(AGENCY), 1),
        build_user_display(AGENT, "Третья", None, 3),
        build_user_display(AGENT, "Second", Some(OTHER_AGENCY), 2),
    ]);
    wallet.insert_events(&[build_user_display(AGENT, "First", Some(AGENCY), 1)]);
    assert_eq!(wallet.query_scalar("SELECT display_name, company_id, version FROM wallet.roster"), "Третья||3");
}

/// Inserts the events in each order, and then again, and gives what `query` finds after each pass.
fn collect_outcomes_in_every_order(events: &[Event], query: &str) -> BTreeSet<String> {
    let mut orders = vec![Vec::new()];
    for event in events {
        let list_insertions = |order: &Vec<Event>| {
            (0..=order.len())
                .map(|index| [&order[..index], std::slice::from_ref(event), &order[index..]].concat())
                .collect::<Vec<_>>()
        };
        orders = orders.iter().flat_map(list_insertions).collect();
    }
    let (mut wallet, mut outcomes) = (Wallet::install(), BTreeSet::new());
    for order in orders {
        wallet.execute("BEGIN");
        for _ in 0..2 {
            order.iter().for_each(|event| wallet.insert_event_at(event, "clock_timestamp()"));
            outcomes.insert(wallet.query_scalar(query));
        }
        assert_eq!(wallet.count_open_dead_letters(), 0);
        wallet.assert_invariants();
        wallet.execute("ROLLBACK");
    }
    outcomes
}

#[test]
fn a_resend_of_a_version_corrects_the_roster_in_every_order() {
    let events = load_events("tests/data/cases/events/roster-resend.jsonl");
    let outcomes = collect_outcomes_in_every_order(&events, "SELECT company_id, version FROM wallet.roster");
    assert_eq!(Vec::from_iter(outcomes), ["c0000000-0000-4000-8000-000000000001|2"]);
}

#[test]
fn a_replay_does_not_undo_the_correction_of_a_version() {
    let mut wallet = Wallet::install();
    let wrong = build_user_display(AGENT, "Wrong", Some(AGENCY), 2);
    wallet.insert_event_at(&wrong, "'2026-03-01Z'");
    wallet.insert_event_at(&build_user_display(AGENT, "Right", None, 2), "'2026-03-02Z'");
    wallet.insert_event_at(&wrong, "'2026-03-01Z'");
    assert_eq!(wallet.query_scalar("SELECT display_name, company_id FROM wallet.roster"), "Right|");
}

#[test]
fn a_cancelled_referral_leaves_nothing_in_every_order() {
    let approval = build_referral(1, 500_00, "Pending", "Approved");
    for events in [
        load_events("tests/data/cases/events/zero-cancellation.jsonl"),
        vec![approval.clone(), build_referral(1, 500_00, "Pending", "Cancelled")],
        vec![
            approval,
            build_referral(1, 0, "Pending", "Cancelled"),
            build_referral(1, 500_00, "Approved", "Cancelled"),
        ],
    ] {
        let query = "SELECT sum(abs(balance_value)), sum(version) FROM wallet.wallet_accounts";
        assert_eq!(Vec::from_iter(collect_outcomes_in_every_order(&events, query)), ["0.00|4"]);
    }
}

#[test]
#[ignore = "make soak runs it"]
fn a_million_events_in_one_statement_take_bounded_memory() {
    let mut wallet = Wallet::install();
    let memory = PeakMemorySampler::start(&wallet.query_scalar("SELECT pg_backend_pid()"));
    // A fifth are payouts that wait, and are all released by the last event.
    let (credit, payout) = (build_credit(1, [1, 1, 0]).payload, build_payout(1, &[(1, AGENT, 1)]).payload);
    let sql = format!(
        "INSERT INTO wallet.inbox (topic, payload)
         SELECT CASE WHEN n % 5 = 1 THEN '{PAYOUT_ORDERS}' ELSE '{MONEY_RECEIVED}' END,
                CASE WHEN n = 1000000 THEN '{}' ELSE replace(CASE WHEN n % 5 = 1 THEN '{payout}' ELSE '{credit}' END, '{}', md5(n::text)) END
         FROM generate_series(1, 1000000) n",
        wallet_tests::events::build_credit(2, [0, 0, 200_000]).payload,
        build_id(1)
    );
    wallet.execute(&sql);
    let peak = memory.finish_in_megabytes();
    println!("peak private memory: {peak} MB");
    assert!((1..256).contains(&peak), "{peak} MB");
    assert_eq!((wallet.count_rows("wallet.ledger_transactions"), wallet.count_open_dead_letters()), (1_000_000, 0));
}
