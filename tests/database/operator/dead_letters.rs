//! Waiting, redelivery, retry and dismissal.

use wallet_tests::events::*;
use wallet_tests::wallet::Wallet;

#[test]
fn a_waiting_dead_letter_posts_in_the_transaction_that_supplies_it() {
    let mut wallet = Wallet::install();
    wallet.insert_events(&[
        build_payout(2, &[(3, AGENT, 70_00)]),
        build_adjustment(1, 2, [30_00, 60_00], 10_00),
        build_referral(4, 5_00, "Approved", "Cancelled"),
    ]);
    assert_eq!(wallet.list_dead_letters(), ["waiting|WALLET_ACCOUNT_NOT_FOUND"; 3]);

    wallet.execute("BEGIN");
    let result = wallet.try_post_event(&build_credit(1, [10_00, 30_00, 60_00])).unwrap();
    assert_eq!(result["transaction_ids"].as_array().unwrap().len(), 1, "only the caller's own");
    assert_eq!(
        wallet.query_rows("SELECT operation_kind FROM wallet.ledger_transactions ORDER BY seq"),
        ["CommissionCredit", "Adjustment", "PayoutDebit"]
    );
    wallet.execute("ROLLBACK");
    assert_eq!(wallet.count_open_dead_letters(), 3);

    wallet.insert_events(&[build_credit(1, [10_00, 30_00, 60_00]), build_referral(4, 5_00, "Pending", "Approved")]);
    assert_eq!(wallet.count_rows("wallet.dead_letters WHERE state = 'resolved' AND closed_at IS NOT NULL"), 3);
    assert_eq!(
        wallet.get_balances_by_kind(),
        [
            "AgencyCommission|20.00",
            "AgentCommission|0.00",
            "PlatformRevenue|10.00",
            "PlatformSettlement|-30.00",
            "ReferralCommission|0.00"
        ]
    );
    wallet.assert_invariants();
}

#[test]
fn an_order_waits_until_every_recipient_has_enough() {
    let mut wallet = Wallet::install();
    let other =
        |number, share| build_credit(number, [0, 0, share]).replace(&AGENT.to_string(), &OTHER_AGENT.to_string());
    for event in [
        build_payout(9, &[(1, AGENT, 5), (2, OTHER_AGENT, 5), (3, AGENT, 5)]),
        build_credit(1, [0, 0, 9]),
        other(2, 4),
        other(3, 1),
    ] {
        wallet.insert_events(&[event]);
        assert_eq!(wallet.count_open_dead_letters(), 1);
    }
    assert_eq!(wallet.list_dead_letters(), ["waiting|WALLET_BALANCE_NEGATIVE_FORBIDDEN"]);
    let account = wallet.get_account_id("AgentCommission", AGENT);
    wallet.post_event(&build_manual_adjustment("top-up", &account, 1).with_field("/DespiteLetters", "true"));
    assert_eq!(
        (
            wallet.count_open_dead_letters(),
            wallet.count_rows("wallet.ledger_transactions WHERE operation_kind = 'PayoutDebit'")
        ),
        (0, 3)
    );
}

#[test]
fn redelivery_in_any_spelling_adds_no_second_dead_letter() {
    let mut wallet = Wallet::install();
    let (waiting, junk) = (build_payout(2, &[(3, AGENT, 1_50), (4, AGENT, 2)]), Event::new(MONEY_RECEIVED, "junk"));
    wallet.insert_events(&[waiting.clone(), junk.clone(), waiting.clone(), junk.clone()]);
    wallet.insert_events(&[
        waiting.replace("1.50", "\"1.5\""),
        build_payout(2, &[(4, AGENT, 2), (3, AGENT, 1_50)]),
        junk,
    ]);
    assert_eq!(wallet.list_dead_letters(), ["waiting|WALLET_ACCOUNT_NOT_FOUND", "rejected|WALLET_PAYLOAD_INVALID"]);
}

#[test]
fn a_cancellation_from_pending_does_not_close_one_that_waits() {
    let mut wallet = Wallet::install();
    wallet.insert_events(&[
        build_referral(1, 5, "Approved", "Cancelled"),
        build_referral(1, 5, "Pending", "Cancelled"),
        build_referral(1, 5, "Pending", "Approved"),
    ]);
    assert_eq!(wallet.get_balances_by_kind(), ["PlatformSettlement|0.00", "ReferralCommission|0.00"]);
}

#[test]
fn a_waiting_dead_letter_is_rejected_if_the_credit_names_other_parties() {
    let mut wallet = Wallet::install();
    wallet.insert_events(&[
        build_adjustment(1, 2, [5, 5], 1).replace(&AGENT.to_string(), &OTHER_AGENT.to_string()),
        build_credit(1, [0, 5, 5]),
    ]);
    assert_eq!(wallet.list_dead_letters(), ["rejected|WALLET_ACCOUNT_NOT_FOUND"]);
}

#[test]
fn a_dismissed_event_stays_dismissed_until_it_is_retried_by_id() {
    let mut wallet = Wallet::install();
    let mut operator = wallet.connect_as("wallet_operator");
    let order = build_payout(2, &[(3, AGENT, 1_50)]);
    wallet.insert_events(std::slice::from_ref(&order));
    operator.execute("SELECT wallet.dismiss_dead_letter(1, 'settled by hand')");
    assert_eq!(
        operator.query_scalar("SELECT state, error_code FROM wallet.retry_dead_letters(1)"),
        "dismissed|WALLET_ACCOUNT_NOT_FOUND"
    );

    wallet.insert_events(&[
        build_credit(1, [0, 0, 5_00]),
        order.clone(),
        order.replace("1.50", "1.5000").with_field("/SentAt", "1"),
    ]);
    wallet.insert_events(&vec![order.clone(); 100]);
    assert_eq!(wallet.post_event(&order), "ignored");
    assert_eq!(operator.count_rows("wallet.retry_dead_letters()"), 0);
    assert_eq!(
        wallet.query_scalar("SELECT state, dismissed_by, dismiss_reason FROM wallet.dead_letters"),
        "dismissed|wallet_operator|settled by hand"
    );
    assert_eq!(wallet.get_balances_by_kind()[0], "AgentCommission|5.00");

    assert_eq!(operator.query_scalar("SELECT * FROM wallet.retry_dead_letters(ARRAY[1, 1])"), "1|resolved||");
    assert_eq!(wallet.get_balances_by_kind()[0], "AgentCommission|3.50");
    assert_eq!(wallet.post_event(&order), "duplicate");
}

#[test]
fn a_rejected_dead_letter_posts_on_retry_or_redelivery_once_its_cause_is_gone() {
    let mut wallet = Wallet::install();
    let in_tenge: Vec<Event> = (1..=3).map(|number| build_credit(number, [1, 1, 1]).replace("643", "398")).collect();
    wallet.insert_events(&in_tenge);
    wallet.execute("SELECT wallet.dismiss_dead_letter(3, 'a test event'), wallet.set_currency(398, 'KZT', '₸')");
    wallet.insert_events(&in_tenge[1..]);
    assert_eq!(wallet.query_rows("SELECT id, state FROM wallet.retry_dead_letters()"), ["1|resolved"]);
    assert_eq!(
        wallet.query_rows("SELECT state FROM wallet.dead_letters ORDER BY id"),
        ["resolved", "resolved", "dismissed"]
    );
    assert_eq!(wallet.count_rows("wallet.ledger_transactions"), 2);
}

#[test]
fn retry_and_dismiss_refuse_what_makes_no_sense() {
    let mut wallet = Wallet::install();
    wallet.insert_events(&[build_payout(2, &[(3, AGENT, 1)]), build_credit(1, [0, 0, 1])]);
    assert_eq!(
        wallet.expect_error("SELECT wallet.retry_dead_letters(7)").message(),
        "WALLET_NOT_FOUND: there is no dead letter 7"
    );
    assert_eq!(
        wallet.expect_error("SELECT wallet.dismiss_dead_letter(7, 'x')").message(),
        "WALLET_NOT_FOUND: there is no dead letter 7"
    );
    let closed = wallet.expect_error("SELECT wallet.dismiss_dead_letter(1, 'x')");
    assert!(
        closed
            .message()
            .starts_with("WALLET_LETTER_CLOSED: dead letter 1 has already posted: it was resolved by the ledger at 20")
    );
    assert!(wallet.expect_error("SELECT wallet.dismiss_dead_letter(1, ' ')").message().contains("reason is required"));
}
