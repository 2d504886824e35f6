//! Where an event's time comes from, and what happens to a bad one.

use wallet_tests::events::*;
use wallet_tests::wallet::Wallet;

const KAFKA_TIME: &str = "2020-01-01 00:00:00";
const EVENT_TIME: &str = "2026-03-05 07:00:00";
const HEALTH: &str = "SELECT status, detail FROM wallet.health() WHERE check_name = 'event_times'";

/// Posts a new credit, and returns its time in UTC.
fn post_and_get_time(wallet: &mut Wallet, header: Option<&[u8]>, payload_time: Option<&str>) -> String {
    let seq = wallet.count_rows("wallet.ledger_transactions") + 1;
    let event = build_credit(seq as u32, [1, 1, 1]).with_field("/OccurredAt", payload_time.unwrap_or("null"));
    let sql = "INSERT INTO wallet.inbox (topic, payload, header_event_time, kafka_timestamp)
               VALUES ($1, $2, $3, '2020-01-01Z')";
    wallet.client.execute(sql, &[&event.topic, &event.payload, &header]).unwrap();
    wallet.query_scalar(&format!(
        "SELECT occurred_at AT TIME ZONE 'UTC' FROM wallet.ledger_transactions WHERE seq = {seq}"
    ))
}

#[test]
fn every_usual_spelling_reads_alike_in_the_header_and_in_the_payload() {
    let mut wallet = Wallet::install();
    for text in [
        "2026-03-05T07:00:00Z",
        "2026-03-05 10:00:00+03",
        "2026-03-05T10:00:00.0000000+03:00",
        "2026-03-05 07:00:00 UTC",
        "Thu, 05 Mar 2026 07:00:00 GMT",
        "05.03.2026 10:00:00 +03:00",
        "1772694000",
        "1772694000000",
        "1772694000000000",
    ] {
        assert_eq!(post_and_get_time(&mut wallet, Some(text.as_bytes()), None), EVENT_TIME, "{text}");
        assert_eq!(post_and_get_time(&mut wallet, None, Some(&format!("\"{text}\""))), EVENT_TIME, "{text}");
    }
    assert_eq!(post_and_get_time(&mut wallet, None, Some("1772694000.000000000")), EVENT_TIME);
    assert_eq!(post_and_get_time(&mut wallet, Some(&1_772_694_000_000_i64.to_be_bytes()), None), EVENT_TIME);
    assert_eq!(
        post_and_get_time(&mut wallet, Some(b"1772694000"), Some("1700000000")),
        EVENT_TIME,
        "the header comes first"
    );
    assert_eq!(
        post_and_get_time(&mut wallet, Some(b""), Some("\"0001-01-01T00:00:00\"")),
        KAFKA_TIME,
        "both are unset"
    );
    assert!(wallet.query_scalar(HEALTH).starts_with("ok|"));
}

#[test]
fn a_bad_time_falls_back_to_the_next_source_and_health_names_its_topic_and_cause() {
    let mut wallet = Wallet::install();
    let unreadable: [&[u8]; 6] =
        [b"20260101", b"20260101000000", b"639028224000000000", b"-1767225600", b"\xff\0", &[b'9'; 100_000]];
    for header in unreadable {
        assert_eq!(post_and_get_time(&mut wallet, Some(header), None), KAFKA_TIME);
    }
    assert_eq!(post_and_get_time(&mut wallet, Some(b"2126-03-05T07:00:00Z"), Some("1772694000")), EVENT_TIME);
    assert_eq!(post_and_get_time(&mut wallet, Some(b"2026-03-05T10:00:00"), None), KAFKA_TIME);
    assert_eq!(post_and_get_time(&mut wallet, None, Some(r#"{"seconds": 1}"#)), KAFKA_TIME);
    let causes = [
        "EventTime has no offset from UTC in 1",
        "EventTime is not a time in 6",
        "EventTime is over a day ahead in 1",
        "OccurredAt is not a time in 1",
    ];
    let expected = causes.map(|cause| format!("{MONEY_RECEIVED}: {cause} event(s)")).join("; ");
    assert_eq!(wallet.query_scalar(HEALTH), format!("warning|{expected}"));

    wallet.insert_event_at(&build_credit(99, [1, 1, 1]), "'2126-03-05Z'");
    assert_eq!(wallet.count_rows("wallet.ledger_transactions WHERE occurred_at > now()"), 0);
}

#[test]
fn a_mapping_gives_the_zone_and_the_path_of_a_time() {
    let mut wallet = Wallet::install();
    let local = "2026-03-05T10:00:00";
    assert_eq!(post_and_get_time(&mut wallet, Some(local.as_bytes()), None), KAFKA_TIME);
    wallet.execute(&format!(
        r#"SELECT wallet.set_mapping('{MONEY_RECEIVED}',
           '{{"event": "commission_credit", "time_zone": "Europe/Moscow", "envelope": {{"OccurredAt": "/time"}}}}')"#
    ));
    assert_eq!(post_and_get_time(&mut wallet, Some(local.as_bytes()), None), EVENT_TIME);
    assert_eq!(
        post_and_get_time(&mut wallet, None, Some(&format!("\"{local}\""))),
        EVENT_TIME,
        "this envelope has no time"
    );
    assert!(wallet.query_scalar(HEALTH).starts_with("ok|"));
}
