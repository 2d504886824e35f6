//! Outgoing events, and the hash chain.

use serde_json::{Value, json};
use wallet_tests::events::*;
use wallet_tests::wallet::Wallet;

#[test]
fn each_holder_entry_is_published_once_with_exact_amounts() {
    let mut wallet = Wallet::install();
    wallet.insert_events(&[
        build_credit(1, [1_00, 2_00, 3_00]),
        build_credit(1, [1_00, 2_00, 3_00]),
        build_payout(2, &[(3, AGENT, 10)]),
    ]);
    assert_eq!(
        wallet.query_rows("SELECT seq, topic FROM wallet_cdc.outbox ORDER BY seq"),
        [1, 2, 3].map(|seq| format!("{seq}|pin.wallet.transaction-recorded.v1"))
    );
    let payload: Value =
        serde_json::from_str(&wallet.query_scalar("SELECT payload FROM wallet_cdc.outbox WHERE seq = 3")).unwrap();
    let money = |value: &str| json!({"Value": serde_json::from_str::<Value>(value).unwrap(), "CurrencyId": 643, "CurrencySnapshot": {"Code": "RUB", "Symbol": "₽"}});
    let expected = json!({
        "EventId": wallet.query_scalar("SELECT id FROM wallet_cdc.outbox WHERE seq = 3"),
        "TransactionId": wallet.query_scalar("SELECT id FROM wallet.ledger_transactions WHERE seq = 2"),
        "AccountId": wallet.query_scalar("SELECT id FROM wallet.wallet_accounts WHERE holder_user_id IS NOT NULL"),
        "AccountKind": "AgentCommission",
        "HolderUserId": AGENT.to_string(),
        "HolderCompanyId": null,
        "OperationKind": "PayoutDebit",
        "SourceId": build_id(3).to_string(),
        "Direction": "Debit",
        "Amount": money("0.10"),
        "BalanceAfter": money("2.90"),
        "Version": 2,
        "RecordedAt": wallet.query_scalar(r#"SELECT to_char(created_at AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.US"Z"') FROM wallet.ledger_transactions WHERE seq = 2"#),
        "OccurredAt": payload["RecordedAt"],
        "ContractVersion": 1,
        "PayoutOrderId": build_id(2).to_string(),
    });
    assert_eq!(payload, expected);
}

#[test]
fn event_ids_survive_a_rebuild_in_another_order() {
    let ids = |stream: &[Event]| {
        let mut wallet = Wallet::install();
        wallet.insert_events(stream);
        wallet.query_rows(
            "SELECT DISTINCT id, account_id, payload::jsonb ->> 'SourceId' FROM wallet_cdc.outbox ORDER BY 1",
        )
    };
    let mut stream = load_sample_events();
    let first = ids(&stream);
    stream.reverse();
    assert_eq!((first.len(), &first), (1483, &ids(&stream)));
}

#[test]
fn republish_writes_the_same_events_again() {
    let mut wallet = Wallet::install();
    wallet.insert_events(&load_sample_events());
    let events = "SELECT id, account_id, payload FROM wallet_cdc.outbox ORDER BY seq";
    let original = wallet.query_rows(events);
    let mut operator = wallet.connect_as("wallet_operator");
    wallet.execute("DELETE FROM wallet_cdc.outbox");
    assert_eq!(
        operator.query_scalar("SELECT wallet.republish(to_seq => 300) + wallet.republish(301)"),
        original.len().to_string()
    );
    assert_eq!(wallet.query_rows(events), original);

    let account = wallet.query_scalar("SELECT account_id FROM wallet_cdc.outbox ORDER BY seq LIMIT 1");
    wallet.execute("DELETE FROM wallet_cdc.outbox");
    operator.execute(&format!("SELECT wallet.republish(account_id => '{account}')"));
    assert_eq!(
        wallet.query_rows(events),
        original.into_iter().filter(|event| event.contains(&account)).collect::<Vec<_>>()
    );
    assert_eq!(operator.query_scalar("SELECT wallet.republish(5000)"), "0");
}
