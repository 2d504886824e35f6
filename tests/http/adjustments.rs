//! Manual adjustments.

use crate::serve;
use serde_json::json;
use wallet_tests::events::*;
use wallet_tests::http::*;

#[test]
fn a_double_click_posts_once_in_the_name_of_the_token() {
    let (mut wallet, api) = serve();
    let account = wallet.get_account_id("AgentCommission", OTHER_AGENT);
    let body = format!(
        r#"{{"account_id": "{account}", "amount": 1234567890123456.78, "reason": "'); --", "idempotency_key": "k"}}"#
    );
    let admin = api.with_user(ADMIN, AGENCY, &[ADJUST]);
    let mut replies = std::thread::scope(|scope| {
        [(); 4]
            .map(|()| scope.spawn(|| admin.send("POST", "/rpc/create_adjustment", Some(&body)).json()))
            .map(|click| click.join().unwrap())
    });
    replies.sort_by_key(|response| response["status"].to_string());
    assert_eq!(
        replies.each_ref().map(|response| response["status"].as_str().unwrap()),
        ["duplicate", "duplicate", "duplicate", "posted"]
    );
    assert_eq!(replies[0]["transaction_ids"], replies[3]["transaction_ids"]);
    assert_eq!(
        wallet.query_scalar(&format!("SELECT actor_user_id, comment, amount FROM wallet.journal WHERE account_id = '{account}' AND account_version > 1")),
        format!("{ADMIN}|'); --|1234567890123456.78")
    );
}

#[test]
fn an_adjustment_keeps_a_valid_traceparent() {
    let (mut wallet, api) = serve();
    let account_id = wallet.get_account_id("AgentCommission", OTHER_AGENT);
    let valid = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01";
    for (key, header, expected) in [("a", valid, valid), ("b", "not a trace", "")] {
        let body = json!({"account_id": account_id, "amount": "1", "reason": "r", "idempotency_key": key});
        let admin = api.with_user(ADMIN, AGENCY, &[ADJUST]).with_header("traceparent", header);
        assert_eq!(admin.call("create_adjustment", &body).status, 200);
        assert_eq!(
            wallet.query_scalar("SELECT traceparent FROM wallet_cdc.outbox ORDER BY seq DESC LIMIT 1"),
            expected
        );
    }
}

#[test]
fn an_error_is_a_4xx_with_its_code() {
    let (mut wallet, api) = serve();
    let account = wallet.get_account_id("AgentCommission", OTHER_AGENT);
    let valid = Event::new(
        "",
        format!(r#"{{"account_id": "{account}", "amount": "-1.00", "reason": "r", "idempotency_key": "k"}}"#),
    );
    let admin = api.with_user(ADMIN, AGENCY, &[ADJUST]);
    let send = |body: &Event| admin.send("POST", "/rpc/create_adjustment", Some(&body.payload));
    let refused = |body: Event, status: u16, message: &str| {
        let response = send(&body);
        assert!(
            response.get_error_code().starts_with(&status.to_string())
                && response.json()["message"].as_str().unwrap().starts_with(message),
            "{} {}",
            response.status,
            response.text()
        );
    };
    refused(valid.with_field("/amount", "\"-77.78\""), 400, "WALLET_BALANCE_NEGATIVE_FORBIDDEN");
    refused(valid.with_field("/amount", "0.001"), 400, "WALLET_AMOUNT_INVALID");
    refused(valid.with_field("/amount", "\"1,5\""), 400, "WALLET_PAYLOAD_INVALID: amount");
    refused(valid.with_field("/reason", ""), 400, "WALLET_PAYLOAD_INVALID: reason");
    refused(valid.with_field("/reason", "\"  \""), 400, "WALLET_PAYLOAD_INVALID: reason");
    refused(valid.with_field("/idempotency_key", "null"), 400, "WALLET_PAYLOAD_INVALID: idempotency_key");
    refused(valid.with_field("/account_id", &format!("\"{}\"", build_id(9))), 409, "WALLET_ACCOUNT_NOT_FOUND");
    assert_eq!(send(&valid.with_field("/actor_user_id", "\"me\"")).status, 404);
    assert_eq!(send(&valid).status, 200);
    refused(valid.with_field("/amount", "2"), 409, "WALLET_IDEMPOTENCY_CONFLICT");
}

#[test]
fn an_administrator_cannot_adjust_their_own_account() {
    let (mut wallet, api) = serve();
    let admin = api.with_user(AGENT, AGENCY, &[ADJUST]);
    let by_id = json!({"account_id": wallet.get_account_id("AgentCommission", AGENT)});
    let by_holder = json!({"account_kind": "ReferralCommission", "holder_id": AGENT.to_string()});
    let before = wallet.get_balances();
    for mut body in [by_id, by_holder] {
        (body["amount"], body["reason"], body["idempotency_key"]) = (json!("1000000"), json!("Bonus"), json!("k"));
        let response = admin.call("create_adjustment", &body);
        assert_eq!(
            (response.get_error_code(), &response.json()["code"]),
            ("403 WALLET_FORBIDDEN".to_owned(), &json!("42501"))
        );
    }
    assert_eq!(wallet.get_balances(), before);
}
