//! `wallet.log_events`.

use serde_json::{Value, json};
use wallet_tests::events::*;
use wallet_tests::wallet::Wallet;

#[test]
fn each_event_gets_one_line_without_its_amount_or_reason() {
    let mut wallet = Wallet::install();
    // The cluster is shared, so the message id marks this test's lines.
    let message_id = format!("{}\n\"x", wallet.name);
    let credit = build_credit(1, [0, 0, 5432198_76]);
    let events = [
        credit.clone(),
        credit,
        build_adjustment(2, 7, [0, 5432198_76], -1).with_field("/Reason", "\"Reason 5432198\""),
        Event::new(MONEY_RECEIVED, "5432198"),
    ];
    let mut insert_and_read_log = |setting: &str| {
        wallet.execute(&format!("BEGIN; SET wallet.log_events = {setting}"));
        let start = wallet.cluster.read_log().len();
        for Event { topic, payload } in &events {
            wallet.execute(&format!(
                "INSERT INTO wallet.inbox (topic, payload, message_id) VALUES ('{topic}', '{payload}', '{message_id}')"
            ));
        }
        wallet.execute("ROLLBACK");
        let log = wallet.cluster.read_log().split_off(start);
        assert!(!log.contains("5432198"), "{log}");
        let lines = log.lines().filter(|line| line.contains(&wallet.name));
        lines.filter_map(|line| line.split_once("WALLET_EVENT: ")).map(|(_, json)| json.parse().unwrap()).collect()
    };
    let lines: Vec<Value> = insert_and_read_log("'all'");
    let outcomes: Value = lines.iter().map(|line| line["outcome"].clone()).collect();
    assert_eq!(outcomes, json!(["posted", "duplicate", "waiting", "rejected"]));
    assert!(lines[0]["transaction_id"].is_string() && lines[0]["Id"] == build_id(1).to_string());
    let expected = json!({
        "outcome": "waiting", "error_code": "WALLET_ACCOUNT_NOT_FOUND", "event": "distribution_adjustment",
        "AccrualId": build_id(2).to_string(), "Version": 7, "topic": DISTRIBUTION_ADJUSTED, "message_id": message_id});
    assert_eq!(lines[2], expected);
    assert_eq!(insert_and_read_log("DEFAULT"), lines[2..]);
    assert_eq!(insert_and_read_log("'none'").len(), 0);
    assert!(wallet.expect_error("SET wallet.log_events = 'some'").message().contains("invalid value"));
}
