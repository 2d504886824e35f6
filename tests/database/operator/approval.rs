//! The threshold above which an operator's action needs a second administrator.

use wallet_tests::events::*;
use wallet_tests::operator::*;
use wallet_tests::session::Session;
use wallet_tests::wallet::Wallet;

/// The agent holds 500.00, and the threshold is 100.00.
fn create_ledger() -> Wallet {
    let mut wallet = Wallet::install();
    wallet.insert_events(&[build_credit(1, [0, 0, 500_00])]);
    wallet.connect_as("wallet_operator").execute("SELECT wallet.set_approval_threshold(100)");
    wallet
}

/// Approves from another login than the superuser's.
fn approve(wallet: &Wallet, key: &str) -> String {
    connect_approver(wallet).call_action(&format_approve_call(key))
}

fn connect_approver(wallet: &Wallet) -> Session {
    wallet.connect_as("wallet_operator")
}

#[test]
fn only_what_is_above_the_threshold_waits_and_it_is_in_no_balance() {
    let mut wallet = create_ledger();
    let statuses = [100_00, -100_00, 100_01, -100_01]
        .map(|amount| wallet.post_event(&build_agent_adjustment(&amount.to_string(), amount)));
    assert_eq!(statuses, ["posted", "posted", "pending", "pending"]);
    assert_eq!(wallet.post_event(&build_agent_adjustment("10001", 100_01)), "pending");
    assert_eq!(
        wallet.query_rows("SELECT idempotency_key, amount, actor_user_id FROM wallet.pending_adjustments ORDER BY 2"),
        [format!("-10001|-100.01|{ADMIN}"), format!("10001|100.01|{ADMIN}")]
    );
    assert_eq!((wallet.get_agent_balance(), wallet.count_rows("wallet_cdc.outbox")), (500_00, 3));
    for other_amount in [1, 200_00] {
        wallet.assert_action_fails(
            &format_adjust_call(&build_agent_adjustment("10001", other_amount)),
            "WALLET_IDEMPOTENCY_CONFLICT",
        );
    }

    wallet.execute("SELECT wallet.set_approval_threshold(0)");
    assert_eq!(
        [
            wallet.post_event(&build_agent_adjustment("a", 1)),
            wallet.post_event(&build_agent_adjustment("10000", 100_00))
        ],
        ["pending", "duplicate"]
    );
    wallet.execute("SELECT wallet.set_approval_threshold(NULL)");
    assert_eq!(wallet.post_event(&build_agent_adjustment("b", 1_000_000_00)), "posted");
    wallet.assert_action_fails(&format_adjust_call(&build_agent_adjustment("a", 1)), "WALLET_IDEMPOTENCY_CONFLICT");
    for bad in ["-1", "0.001", "'NaN'", "'Infinity'"] {
        wallet.assert_action_fails(&format!("set_approval_threshold({bad})"), "WALLET_AMOUNT_INVALID");
    }
}

#[test]
fn a_second_administrator_approves_once() {
    let mut wallet = create_ledger();
    let (key, mut operator) = (build_id(7).to_string(), wallet.connect_as("wallet_operator"));
    let request = build_agent_adjustment(&key, 200_00).with_field("/OccurredAt", "\"2026-03-01T10:00:00Z\"");
    assert_eq!(operator.post_event(&request), "pending");
    for (approver, code) in [(format!("'{ADMIN}'"), "FORBIDDEN"), (format!("'{AGENT}'"), "FORBIDDEN")] {
        wallet.assert_action_fails(&format!("approve_adjustment('{key}', 'r', {approver})"), &format!("WALLET_{code}"));
    }
    wallet.assert_action_fails(&format!("approve_adjustment('{key}')"), "WALLET_PAYLOAD_INVALID: actor_user_id");
    wallet.assert_action_fails(&format_approve_call("unknown"), "WALLET_NOT_FOUND");

    let statuses = [
        wallet.call_action(&format_approve_call(&key.to_uppercase())),
        wallet.call_action(&format_approve_call(&key)),
        wallet.post_event(&request),
    ];
    assert_eq!(statuses, ["posted", "duplicate", "duplicate"]);
    wallet.assert_action_fails(
        &format_reject_call(&key),
        &format!("WALLET_IDEMPOTENCY_CONFLICT: it was approved by {SECOND_ADMIN} at"),
    );
    assert_eq!(
        wallet.query_scalar(
            "SELECT login, actor_user_id, approver_user_id, comment, occurred_at = '2026-03-01 10:00Z'
             FROM wallet.ledger_transactions WHERE seq > 1"
        ),
        format!("wallet_operator|{ADMIN}|{SECOND_ADMIN}|By hand|t")
    );
    assert_eq!((wallet.get_agent_balance(), wallet.count_rows("wallet.pending_adjustments")), (700_00, 0));
    assert_eq!(wallet.list_logged_actions(), ["set_approval_threshold", "request_approval", "approve_adjustment"]);
    wallet.assert_invariants();
}

#[test]
fn a_rejected_adjustment_never_posts() {
    let mut wallet = create_ledger();
    wallet.post_event(&build_agent_adjustment("k", 200_00));
    assert_eq!(
        [wallet.call_action(&format_reject_call("k")), wallet.call_action(&format_reject_call("k"))],
        ["rejected"; 2]
    );
    wallet.execute("SELECT wallet.set_approval_threshold(NULL)");
    for call in [format_approve_call("k"), format_adjust_call(&build_agent_adjustment("k", 200_00))] {
        wallet.assert_action_fails(&call, "WALLET_IDEMPOTENCY_CONFLICT");
    }
    assert_eq!(wallet.count_rows("wallet.operator_log WHERE action = 'reject_adjustment'"), 1);
}

#[test]
fn funds_and_dead_letters_are_checked_when_it_posts() {
    let mut wallet = create_ledger();
    assert_eq!(wallet.post_event(&build_agent_adjustment("k", -600_00)), "pending");
    assert!(approve(&wallet, "k").starts_with("WALLET_BALANCE_NEGATIVE_FORBIDDEN"));
    wallet.insert_events(&[build_credit(2, [0, 0, 100_00]), build_payout(3, &[(4, AGENT, 900_00)])]);
    assert!(approve(&wallet, "k").starts_with("WALLET_OPEN_LETTERS"));
    wallet.insert_events(&[build_credit(5, [0, 0, 900_00])]);
    assert_eq!((approve(&wallet, "k"), wallet.get_agent_balance()), ("posted".to_owned(), 0));
}

#[test]
fn one_login_cannot_pass_the_threshold_alone() {
    let mut wallet = create_ledger();
    let mut operator = wallet.connect_as("wallet_operator");
    assert_eq!(operator.post_event(&build_agent_adjustment("k", 5_000_000_00)), "pending");
    operator.assert_action_fails(&format_approve_call("k"), "WALLET_FORBIDDEN: an approval needs another login");
    // Any session can set these, so they prove no token.
    operator.execute(&format!(
        r#"BEGIN; SET LOCAL request.jwt.claims = '{{"sub": "{SECOND_ADMIN}"}}'; SET LOCAL request.headers = '{{}}'"#
    ));
    assert!(operator.call_action(&format_approve_call("k")).starts_with("WALLET_FORBIDDEN"));
    operator.execute("ROLLBACK");
    for amount in ["NULL", "100.01"] {
        operator
            .assert_action_fails(&format!("set_approval_threshold({amount})"), "WALLET_FORBIDDEN: only a superuser");
    }
    operator.execute("SELECT wallet.set_approval_threshold(100), wallet.set_approval_threshold(99)");

    wallet.insert_events(&[build_payout(2, &[(3, AGENT, 700_00)]), build_payout(4, &[(5, OTHER_AGENT, 99_00)])]);
    assert_eq!(operator.call_action("dismiss_dead_letter(2, 'Never paid')"), "dismissed");
    assert_eq!(operator.call_action("dismiss_dead_letter(1, 'Never paid')"), "pending");
    // An amendment to nothing would dismiss it too.
    assert_eq!(operator.call_action(&format_amend_call(1, &build_payout(2, &[(3, AGENT, 0)]))), "pending");
    assert_eq!(wallet.count_open_dead_letters(), 1);
    let key = wallet.query_scalar("SELECT idempotency_key FROM wallet.pending_adjustments WHERE action LIKE 'dismiss%' AND dead_letter_id = 1 AND amount = -700");
    assert_eq!(wallet.call_action(&format_approve_call(&key)), "dismissed");

    wallet.insert_events(&[build_credit(6, [0, 0, 200_00])]);
    let retried = operator.query_scalar("SELECT state, detail FROM wallet.retry_dead_letters(1)");
    let key = retried.strip_prefix("dismissed|the retry is pending approval, with idempotency_key ").unwrap();
    assert_eq!(wallet.get_agent_balance(), 700_00);
    assert_eq!((wallet.call_action(&format_approve_call(key)), wallet.get_agent_balance()), ("posted".to_owned(), 0));
    wallet.assert_invariants();
}

#[test]
fn the_threshold_holds_on_every_route() {
    let mut wallet = create_ledger();
    wallet.post_event(&build_agent_adjustment("k", 200_00));
    approve(&wallet, "k");
    let large = wallet.find_transaction_id("true");
    // No one of the two shortfalls is above the threshold.
    let order = build_payout(3, &[(4, build_id(0xa3), 60_00), (5, OTHER_AGENT, 60_00)]);
    wallet.insert_events(&[
        order,
        build_credit(2, [0, 0, 300_00]).replace(":643", ":840"),
        build_credit(1, [0, 0, 350_00]),
    ]);
    for (call, amount) in [
        (format_reverse_call(&large), "-200.00"),
        (format_cover_call(1), "120.00"),
        (format_amend_call(2, &build_credit(2, [0, 0, 300_00])), "300.00"),
        (format_restate_call("Commission", 2, &[("Agent", AGENT, 500_00)]), "200.00"),
        (format_accept_call(3), "-150.00"),
    ] {
        let (before, logged) = (wallet.get_balances(), wallet.list_logged_actions().len());
        let key = wallet.query_scalar(&format!("SELECT wallet.{call} ->> 'idempotency_key'"));
        assert_eq!(wallet.call_action(&call), "pending");
        assert_eq!(
            wallet.query_scalar("SELECT idempotency_key, amount FROM wallet.pending_adjustments"),
            format!("{key}|{amount}")
        );
        wallet.assert_action_fails(&format!("approve_adjustment('{key}', 'r', '{ADMIN}')"), "WALLET_FORBIDDEN");
        assert_eq!(wallet.get_balances(), before);
        assert_eq!([wallet.call_action(&format_reject_call(&key)), wallet.call_action(&call)], ["rejected", "pending"]);
        assert_eq!([approve(&wallet, &key), approve(&wallet, &key)], ["posted", "duplicate"]);
        assert_eq!(wallet.list_logged_actions().len(), logged + 4);
    }
    assert_eq!((wallet.get_agent_balance(), wallet.count_open_dead_letters()), (850_00, 0));
    wallet.assert_invariants();
}

#[test]
fn an_approval_never_moves_more_than_was_asked_for() {
    let mut wallet = create_ledger();
    wallet.insert_events(&[build_payout(2, &[(3, AGENT, 700_00)])]);
    assert_eq!(wallet.call_action(&format_cover_call(1)), "pending");
    wallet.insert_events(&[build_payout(4, &[(5, AGENT, 1)])]);
    connect_approver(&wallet).assert_action_fails(
        &format_approve_call("cover_shortfall:1"),
        "WALLET_IDEMPOTENCY_CONFLICT: it would now move more",
    );
    wallet.insert_events(&[build_credit(6, [0, 0, 50_01])]);
    assert_eq!(approve(&wallet, "cover_shortfall:1"), "posted");
    assert_eq!(
        wallet.query_scalar("SELECT max(change) FROM wallet.journal WHERE adjustment_kind = 'WriteOff'"),
        "150.00"
    );
}

#[test]
fn an_amendment_with_no_named_author_is_approved_from_another_login() {
    let mut wallet = create_ledger();
    let (corrected, mut author) = (build_credit(2, [0, 0, 300_00]), wallet.connect_as("wallet_operator"));
    wallet.insert_events(&[corrected.replace(":643", ":840")]);
    assert_eq!(author.call_action(&format!("amend_dead_letter(1, '{}', 'Corrected')", corrected.payload)), "pending");
    author.assert_action_fails(&format_approve_call("amend_dead_letter:1"), "WALLET_FORBIDDEN");
    assert_eq!(wallet.call_action(&format_approve_call("amend_dead_letter:1")), "posted");
}

#[test]
fn health_warns_of_one_that_is_a_day_old() {
    let mut wallet = create_ledger();
    wallet.post_event(&build_agent_adjustment("k", 200_00));
    for (age, status) in [("23 hours", "ok"), ("25 hours", "warning")] {
        wallet.execute_without_guards(&format!("UPDATE wallet.operator_log SET at = now() - interval '{age}'"));
        assert_eq!(wallet.get_health_status("pending_adjustments"), status);
    }
    wallet.call_action(&format_reject_call("k"));
    assert_eq!(wallet.get_health_status("pending_adjustments"), "ok");
}
