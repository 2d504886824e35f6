//! A topic's mapping as an array that the message type selects from.

use wallet_tests::events::*;
use wallet_tests::session::Session;
use wallet_tests::wallet::{DumpFormat, Wallet};

const SET_MAPPING: &str = r#"SELECT wallet.set_mapping('t', '[
    {"event": "commission_credit", "message_types": ["Received"], "envelope": {"MessageType": "/meta/type"}},
    {"event": "referral_accrual", "message_types": ["ReferralCreated"], "fields": {"ReferralAccrualId": "/Id"}},
    {"event": "referral_accrual", "message_types": ["ReferralChanged"]},
    {"event": "ignore", "message_types": ["Created"]}]')"#;

/// `value` is an SQL expression for the inbox's `column`.
fn insert_typed(session: &mut Session, event: &Event, column: &str, value: &str) {
    session.execute(&format!(
        "INSERT INTO wallet.inbox (topic, payload, {column}) VALUES ('t', '{}', {value})",
        event.payload
    ));
}

#[test]
fn the_type_comes_from_a_header_or_the_envelope_as_a_string_or_an_array() {
    let mut wallet = Wallet::install();
    wallet.execute(SET_MAPPING);
    let sources = [
        ("message_type", "'Received'", "null"),
        ("message_type", r#"'["IEvent", "Received"]'"#, "null"),
        ("header_message_type", "'Received;IEvent'", "null"),
        ("header_message_type_base64", r#"encode('"Received"', 'base64')"#, "null"),
        ("header_message_type_base64", "'-'", r#"{"type": "Received"}"#),
        ("message_type", "NULL", r#"{"type": ["IEvent", "Received"]}"#),
    ];
    for (number, (column, value, envelope)) in (1..).zip(sources) {
        insert_typed(&mut wallet, &build_credit(number, [1, 1, 1]).with_field("/meta", envelope), column, value);
        assert_eq!(wallet.count_rows("wallet.ledger_transactions"), number as usize, "{value} {envelope}");
    }
    insert_typed(&mut wallet, &build_credit(9, [1, 1, 1]), "message_type", "'Created'");
    insert_typed(&mut wallet, &Event::new("t", "not JSON"), "message_type", "'Created'");
    let created = build_referral(10, 5, "", "Approved").replace("ReferralAccrualId", "Id");
    insert_typed(&mut wallet, &created, "message_type", "'ReferralCreated'");
    insert_typed(&mut wallet, &build_referral(10, 5, "Approved", "Cancelled"), "message_type", "'ReferralChanged'");
    assert_eq!((wallet.count_rows("wallet.ledger_transactions"), wallet.count_rows("wallet.dead_letters")), (8, 0));
    let preview =
        format!("SELECT wallet.preview_record('t', '{}', 'Received') ->> 'status'", build_credit(9, [1, 1, 1]).payload);
    assert_eq!(wallet.query_scalar(&preview), "postable");
}

#[test]
fn an_unlisted_absent_or_ambiguous_type_is_rejected() {
    let mut wallet = Wallet::install();
    wallet.execute(SET_MAPPING);
    for (value, expected_detail) in [
        ("'Cancelled'", "the message type \"Cancelled\" is not in"),
        ("E'received\\nx'", "the message type \"received\\nx\" is not in"),
        ("NULL", "the record has no message type"),
        ("'Created;Received'", "the message types \"Received\" and \"Created\" select two"),
    ] {
        insert_typed(&mut wallet, &build_credit(1, [1, 1, 1]), "message_type", value);
        let detail = wallet.query_scalar("SELECT detail FROM wallet.dead_letters ORDER BY id DESC LIMIT 1");
        assert!(detail.starts_with(expected_detail), "{detail}");
    }
    assert_eq!(wallet.list_dead_letters(), ["rejected|WALLET_PAYLOAD_INVALID"; 4]);
}

#[test]
fn a_dead_letter_keeps_its_type_for_a_retry_a_dump_and_the_log_export() {
    let mut wallet = Wallet::install();
    for message_type in ["'Received'", "'Created'", "'Other'"] {
        insert_typed(&mut wallet, &build_credit(1, [0, 0, 1_00]), "message_type", message_type);
    }
    wallet.execute("SELECT wallet.dismiss_dead_letter(3, 'Not ours')");
    assert_eq!(wallet.count_rows(r#"wallet.export_operator_log() WHERE entry::text ~ '"message_type": "Other"'"#), 1);
    let mut restored = wallet.dump_and_restore(DumpFormat::Plain);
    restored.execute(&format!("{SET_MAPPING}; SELECT wallet.retry_dead_letters()"));
    assert_eq!(restored.get_balances_by_kind(), ["AgentCommission|1.00", "PlatformSettlement|-1.00"]);
    assert_eq!(restored.count_open_dead_letters(), 0);
}

#[test]
fn an_import_stages_the_type() {
    let mut wallet = Wallet::install();
    wallet.execute(&format!("{SET_MAPPING}; SELECT wallet.begin_import()"));
    for (number, message_type) in [(1, "'Received', '2026-01-01Z'"), (2, "'Created', '2026-01-01Z'")] {
        insert_typed(&mut wallet, &build_credit(number, [0, 0, 1_00]), "message_type, event_time", message_type);
    }
    wallet.execute("SELECT wallet.finish_import()");
    assert_eq!((wallet.count_rows("wallet.ledger_transactions"), wallet.count_rows("wallet.dead_letters")), (1, 0));
}
