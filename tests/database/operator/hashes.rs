//! The hash chain as docs/reference.md gives it, computed again in plain SQL.

use wallet_tests::events::*;
use wallet_tests::operator::*;
use wallet_tests::wallet::Wallet;

/// With every version of the hash, and covered keys between transactions.
fn create_ledger() -> Wallet {
    let mut wallet = Wallet::install();
    wallet.execute("SET timezone = 'Asia/Tokyo'; SET datestyle = 'German'; SET lc_monetary = 'C'");
    wallet.execute(&format!(
        "INSERT INTO wallet.inbox (topic, payload, kafka_partition, kafka_offset, message_id, contract_version, event_time)
         VALUES ('{MONEY_RECEIVED}', '{}', 1, 2, 'сообщение', 1, now())",
        build_credit(1, [1, 2, 3]).with_field("/DealId", &format!("\"{}\"", build_id(5))).payload
    ));
    wallet.insert_events(&[
        build_referral(2, 5, "Pending", "Cancelled"),
        build_adjustment(1, 2, [2, 3], 1),
        build_credit(3, [1, 2, 3]).with_field("/Reference", "\"Д-7\""),
        build_credit(4, [1, 2, 3]),
    ]);
    assert_eq!(wallet.post_event(&build_agent_adjustment("k", 5)), "posted");
    assert_eq!(wallet.call_action(&format_restate_call("Commission", 3, &[])), "posted");
    wallet
}

#[test]
fn an_auditor_can_compute_every_hash() {
    assert_eq!(
        create_ledger().connect().query_rows(include_str!("hashes.sql")),
        ["1|1|t", "2|1|t", "3|3|t", "4|1|t", "5|2|t", "6|3|t", "1|t", "2|t"]
    );
}

#[test]
fn verify_detects_a_lost_row_or_a_wrong_state() {
    let mut wallet = create_ledger();
    for (tampering, expected) in [
        ("DELETE FROM wallet.covered_keys WHERE id = 1", "hash_chain"),
        ("DELETE FROM wallet.covered_keys WHERE id = 3", "head"),
        ("UPDATE wallet.ledger_state SET covered_kinds = 0", "head"),
        ("DELETE FROM wallet.operator_log WHERE id = 1", "log_chain"),
        ("DELETE FROM wallet.operator_log WHERE id = 2", "log_chain"),
        ("UPDATE wallet.operator_log SET hash = NULL, reason = ''", "log_chain"),
    ] {
        wallet.execute("BEGIN");
        wallet.execute_without_guards(tampering);
        assert_eq!(wallet.query_rows("SELECT DISTINCT invariant FROM wallet.verify()"), [expected], "{tampering}");
        wallet.execute("ROLLBACK");
    }
}

#[test]
fn no_column_can_change_unnoticed() {
    let mut wallet = create_ledger();
    let changes = wallet.query_rows(
        "SELECT format('UPDATE %s SET %I = %s WHERE %s', attrelid::regclass, attname, CASE
             WHEN attname = 'operation_kind' THEN '''Correction''' WHEN attname = 'cause' THEN '''Extract'''
             WHEN atttypid = 'uuid'::regtype THEN 'gen_random_uuid()' WHEN atttypid = 'timestamptz'::regtype THEN '''2001-01-01'''
             ELSE '''77''' END, condition)
         FROM (VALUES ('wallet.ledger_transactions', 'seq = 4'), ('wallet.ledger_transactions', 'seq = 5'),
                      ('wallet.ledger_transactions', 'seq = 6'), ('wallet.covered_keys', 'id = 2'),
                      ('wallet.operator_log', 'id = 1')) target (name, condition)
         JOIN pg_attribute ON attrelid = name::regclass AND attnum > 0",
    );
    assert!(changes.len() > 60);
    for change in changes {
        wallet.execute("BEGIN");
        wallet.execute_without_guards(&change);
        assert!(wallet.count_rows("wallet.verify()") > 0, "{change}");
        wallet.execute("ROLLBACK");
    }
}
