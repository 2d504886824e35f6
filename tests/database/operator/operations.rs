//! The six operations, and the acceptance criteria of the customer's documents.

use wallet_tests::events::*;
use wallet_tests::wallet::Wallet;

const SAGA: [i64; 3] = [100_000_00, 270_000_00, 630_000_00];

fn get_agent_account_id(wallet: &mut Wallet) -> String {
    wallet.query_scalar("SELECT id FROM wallet.wallet_accounts WHERE account_kind = 'AgentCommission'")
}

fn list_last_entries(wallet: &mut Wallet) -> Vec<String> {
    wallet.query_rows(
        "SELECT a.account_kind, e.direction, e.amount_value, e.balance_after_value, e.account_version
         FROM wallet.ledger_entries e JOIN wallet.wallet_accounts a ON a.id = e.account_id
         WHERE e.transaction_id = (SELECT id FROM wallet.ledger_transactions ORDER BY seq DESC LIMIT 1) ORDER BY 1",
    )
}

#[test]
fn the_sagas_worked_example() {
    let mut wallet = Wallet::install();
    assert_eq!(wallet.post_event(&build_credit(1, SAGA)), "posted");
    assert_eq!(
        list_last_entries(&mut wallet),
        [
            "AgencyCommission|Credit|270000.00|270000.00|1",
            "AgentCommission|Credit|630000.00|630000.00|1",
            "PlatformRevenue|Credit|100000.00|100000.00|1",
            "PlatformSettlement|Debit|1000000.00|-1000000.00|1",
        ]
    );
    assert_eq!(wallet.post_event(&build_referral(2, 50_000_00, "Pending", "Approved")), "posted");
    assert_eq!(
        list_last_entries(&mut wallet),
        ["PlatformSettlement|Debit|50000.00|-1050000.00|2", "ReferralCommission|Credit|50000.00|50000.00|1"]
    );
    assert_eq!(wallet.post_event(&build_payout(3, &[(4, AGENT, 630_000_00)])), "posted");
    assert_eq!(
        wallet
            .post_event(&build_payout(5, &[(6, PARTNER, 50_000_00)]).replace("AgentCommission", "ReferralCommission")),
        "posted"
    );
    assert_eq!(
        wallet.get_balances_by_kind(),
        [
            "AgencyCommission|270000.00",
            "AgentCommission|0.00",
            "PlatformRevenue|100000.00",
            "PlatformSettlement|-370000.00",
            "ReferralCommission|0.00"
        ]
    );
    assert_eq!(
        wallet.query_rows(
            "SELECT seq, operation_kind, right(source_id::text, 1) FROM wallet.ledger_transactions ORDER BY seq"
        ),
        ["1|CommissionCredit|1", "2|ReferralCredit|2", "3|PayoutDebit|4", "4|PayoutDebit|6"]
    );
    wallet.assert_invariants();
}

#[test]
fn a_compensating_accrual_is_a_credit_of_its_own_even_for_an_agent_who_left() {
    let mut wallet = Wallet::install();
    wallet.post_event(&build_credit(1, SAGA));
    let original = wallet.query_scalar("SELECT t::text FROM wallet.ledger_transactions t");
    wallet.insert_events(&[build_user_display(AGENT, "Agent", None, 2)]);
    assert_eq!(wallet.post_event(&build_credit(2, [10_00, 20_00, 70_00])), "posted");
    assert_eq!(wallet.post_event(&build_credit(2, [10_00, 20_00, 70_00])), "duplicate");
    assert_eq!(wallet.query_scalar("SELECT t::text FROM wallet.ledger_transactions t WHERE seq = 1"), original);
    assert_eq!(wallet.get_balances_by_kind()[..2], ["AgencyCommission|270020.00", "AgentCommission|630070.00"]);
    assert!(
        wallet.post_event(&build_credit(3, [0, 70_00, -70_00])).starts_with("WALLET_AMOUNT_INVALID"),
        "a credit cannot take money back"
    );
    wallet.assert_invariants();
}

#[test]
fn a_user_has_separate_agent_and_referral_accounts() {
    let mut wallet = Wallet::install();
    wallet.post_event(&build_credit(1, [0, 0, 5_00]));
    wallet.post_event(&build_referral(1, 7_00, "", "Approved").replace(&PARTNER.to_string(), &AGENT.to_string()));
    assert_eq!(
        wallet.get_balances_by_kind(),
        ["AgentCommission|5.00", "PlatformSettlement|-12.00", "ReferralCommission|7.00"]
    );
    assert!(wallet.post_event(&build_payout(2, &[(3, AGENT, 6_00)])).starts_with("WALLET_BALANCE_NEGATIVE_FORBIDDEN"));
    assert_eq!(
        wallet.count_rows("wallet.wallet_accounts WHERE id = wallet.account_id(account_kind, holder_user_id)"),
        3
    );
}

#[test]
fn a_zero_share_makes_no_entry_and_no_account_until_an_adjustment_does() {
    let mut wallet = Wallet::install();
    assert_eq!(wallet.post_event(&build_credit(9, [0, 0, 0])), "ignored");
    wallet.post_event(&build_credit(1, [0, 90_00, 0]));
    assert_eq!(wallet.get_balances_by_kind(), ["AgencyCommission|90.00", "PlatformSettlement|-90.00"]);
    assert_eq!(wallet.post_event(&build_adjustment(1, 2, [90_00, 0], 30_00)), "posted");
    assert_eq!(
        list_last_entries(&mut wallet),
        ["AgencyCommission|Debit|30.00|60.00|2", "AgentCommission|Credit|30.00|30.00|1"]
    );
}

#[test]
fn a_duplicate_returns_the_first_ids_and_other_content_conflicts() {
    let mut wallet = Wallet::install();
    let first = wallet.try_post_event(&build_credit(1, SAGA)).unwrap();
    assert_eq!(first["transaction_ids"][0], wallet.query_scalar("SELECT id FROM wallet.ledger_transactions"));
    let again =
        wallet.try_post_event(&build_credit(1, SAGA).with_field("/DealId", &format!("\"{}\"", build_id(7)))).unwrap();
    assert_eq!((&again["status"], &again["transaction_ids"]), (&"duplicate".into(), &first["transaction_ids"]));
    let other_agent = build_credit(1, SAGA).replace(&AGENT.to_string(), &OTHER_AGENT.to_string());
    for other in [build_credit(1, [100_000_00, 270_000_01, 629_999_99]), other_agent, build_credit(1, [0, 0, 0])] {
        assert!(wallet.post_event(&other).starts_with("WALLET_IDEMPOTENCY_CONFLICT: CommissionCredit"));
    }
    assert_eq!(wallet.count_rows("wallet.ledger_transactions"), 1);
}

#[test]
fn a_rejected_event_does_not_consume_its_key() {
    let mut wallet = Wallet::install();
    wallet.insert_events(&[build_credit(1, SAGA).with_field("/CommissionAmount/Value", "1")]);
    assert_eq!(wallet.count_rows("wallet.wallet_accounts"), 0);
    assert_eq!(wallet.post_event(&build_credit(1, SAGA)), "posted");
}

#[test]
fn an_adjustment_posts_the_difference_in_either_direction() {
    let mut wallet = Wallet::install();
    wallet.post_event(&build_credit(1, [10_00, 30_00, 60_00]));
    let first = build_adjustment(1, 4, [30_00, 60_00], 10_00);
    assert_eq!(wallet.post_event(&first), "posted");
    assert_eq!(wallet.post_event(&build_adjustment(1, 5, [20_00, 70_00], -25_00)), "posted");
    assert_eq!(
        list_last_entries(&mut wallet),
        ["AgencyCommission|Credit|25.00|45.00|3", "AgentCommission|Debit|25.00|45.00|3"]
    );
    assert_eq!(wallet.post_event(&first.with_field("/Reason", "\"reworded\"")), "duplicate");
    let conflict = wallet.post_event(&build_adjustment(1, 4, [30_00, 60_00], 11_00));
    assert!(conflict.starts_with("WALLET_IDEMPOTENCY_CONFLICT: Version 4"), "{conflict}");
    assert_eq!(wallet.post_event(&build_adjustment(1, 6, [45_00, 45_00], 0)), "ignored");
    assert_eq!(
        wallet.query_scalar("SELECT operation_kind, comment, actor_user_id, accrual_id, accrual_version, substr(source_id::text, 15, 1) FROM wallet.ledger_transactions WHERE seq = 2"),
        format!("Adjustment|Пересмотр долей||{}|4|5", build_id(1))
    );
}

#[test]
fn an_adjustment_needs_its_own_credit_its_parties_and_funds() {
    let mut wallet = Wallet::install();
    wallet.post_event(&build_credit(1, [10_00, 30_00, 60_00]));
    let change = build_adjustment(1, 2, [30_00, 60_00], -50_00);
    assert!(
        wallet
            .post_event(&build_adjustment(2, 2, [30_00, 60_00], 1))
            .starts_with("WALLET_ACCOUNT_NOT_FOUND: no CommissionCredit")
    );
    assert!(
        wallet
            .post_event(&change.replace(&AGENT.to_string(), &OTHER_AGENT.to_string()))
            .starts_with("WALLET_ACCOUNT_NOT_FOUND: AgentUserId")
    );
    assert!(
        wallet
            .post_event(&change.replace(&AGENCY.to_string(), &OTHER_AGENCY.to_string()))
            .starts_with("WALLET_ACCOUNT_NOT_FOUND: TenantId")
    );
    wallet.post_event(&build_payout(3, &[(4, AGENT, 10_01)]));
    assert!(wallet.post_event(&change).starts_with("WALLET_BALANCE_NEGATIVE_FORBIDDEN: the AgentCommission account"));
}

#[test]
fn a_cancelled_referral_reverses_exactly_what_was_credited() {
    let mut wallet = Wallet::install();
    for (from, to) in [("", "Pending"), ("Approved", "Paid"), ("Pending", "Cancelled")] {
        assert_eq!(wallet.post_event(&build_referral(3, 50_00, from, to)), "ignored");
    }
    assert!(
        wallet.post_event(&build_referral(1, 50_00, "Approved", "Cancelled")).starts_with("WALLET_ACCOUNT_NOT_FOUND")
    );
    wallet.insert_events(&[
        build_referral(1, 50_00, "Pending", "Approved"),
        build_referral(2, 8_00, "Pending", "Approved"),
    ]);
    let cancel = build_referral(1, 49_00, "Approved", "Cancelled");
    assert!(
        wallet
            .post_event(&cancel.replace(&PARTNER.to_string(), &AGENT.to_string()))
            .starts_with("WALLET_ACCOUNT_NOT_FOUND: PartnerUserId")
    );
    assert_eq!(wallet.post_event(&cancel), "posted");
    assert_eq!(
        list_last_entries(&mut wallet),
        ["PlatformSettlement|Credit|50.00|-8.00|3", "ReferralCommission|Debit|50.00|8.00|3"]
    );
    assert_eq!(wallet.post_event(&cancel), "duplicate");
    assert_eq!(wallet.post_event(&build_referral(1, 50_00, "Pending", "Approved")), "duplicate");
    assert_eq!(
        wallet.post_event(&build_referral(2, 8_00, "Pending", "Cancelled")),
        "posted",
        "it was credited, whatever FromStatus says"
    );
}

#[test]
fn a_payout_order_posts_whole_or_not_at_all() {
    let mut wallet = Wallet::install();
    wallet.post_event(&build_credit(1, [0, 0, 100_00]));
    for status in ["Draft", "PendingPayment", "Rejected", "Cancelled"] {
        assert_eq!(wallet.post_event(&build_payout(2, &[(3, AGENT, 1)]).replace("Paid", status)), "ignored");
    }
    assert!(
        wallet
            .post_event(&build_payout(2, &[(3, AGENT, 60_00), (4, AGENT, 40_01)]))
            .starts_with("WALLET_BALANCE_NEGATIVE_FORBIDDEN")
    );
    assert!(
        wallet
            .post_event(&build_payout(2, &[(3, AGENT, 60_00), (4, OTHER_AGENT, 1)]))
            .contains(&OTHER_AGENT.to_string())
    );
    assert!(
        wallet
            .post_event(&build_payout(2, &[(3, AGENT, 60_00), (3, AGENT, 1)]))
            .starts_with("WALLET_IDEMPOTENCY_CONFLICT")
    );
    assert_eq!(wallet.count_rows("wallet.ledger_transactions"), 1);

    assert_eq!(wallet.post_event(&build_payout(2, &[(3, AGENT, 60_00), (3, AGENT, 60_00)])), "posted");
    let whole = build_payout(2, &[(3, AGENT, 60_00), (4, AGENT, 40_00), (5, OTHER_AGENT, 0)]);
    assert_eq!(wallet.try_post_event(&whole).unwrap()["transaction_ids"].as_array().unwrap().len(), 2);
    assert_eq!(wallet.post_event(&whole), "duplicate", "a replay needs no funds");
    assert_eq!(wallet.get_balances_by_kind(), ["AgentCommission|0.00", "PlatformSettlement|0.00"]);
    assert_eq!(wallet.count_rows(&format!("wallet.ledger_transactions WHERE payout_order_id = '{}'", build_id(2))), 2);
}

#[test]
fn a_manual_adjustment_goes_either_way_once() {
    let mut wallet = Wallet::install();
    wallet.post_event(&build_credit(1, [1_00, 0, 10_00]));
    let account = get_agent_account_id(&mut wallet);
    assert_eq!(wallet.post_event(&build_manual_adjustment("up", &account, 5_00)), "posted");
    assert_eq!(
        wallet.post_event(&build_manual_adjustment("up", &account, 5_00).with_field("/Amount", "\"5\"")),
        "duplicate"
    );
    assert!(
        wallet.post_event(&build_manual_adjustment("up", &account, -5_00)).starts_with("WALLET_IDEMPOTENCY_CONFLICT")
    );
    assert!(
        wallet
            .post_event(&build_manual_adjustment("down", &account, -15_01))
            .starts_with("WALLET_BALANCE_NEGATIVE_FORBIDDEN")
    );
    assert_eq!(wallet.post_event(&build_manual_adjustment(&build_id(8).to_string(), &account, -15_00)), "posted");
    assert_eq!(
        wallet.post_event(&build_manual_adjustment(&build_id(8).to_string().to_uppercase(), &account, -15_00)),
        "duplicate"
    );
    assert_eq!(
        list_last_entries(&mut wallet),
        ["AgentCommission|Debit|15.00|0.00|3", "PlatformSettlement|Credit|15.00|-1.00|3"]
    );
    assert_eq!(
        wallet.query_scalar(
            "SELECT operation_kind, comment, actor_user_id FROM wallet.ledger_transactions WHERE seq = 3"
        ),
        format!("Adjustment|By hand|{ADMIN}")
    );

    let revenue = wallet.query_scalar("SELECT wallet.account_id('PlatformRevenue')");
    assert!(
        wallet
            .post_event(&build_manual_adjustment("k", &revenue, 1))
            .starts_with("WALLET_ACCOUNT_HOLDER_INVALID: AccountId")
    );
    assert!(
        wallet
            .post_event(&build_manual_adjustment("k", &build_id(9).to_string(), 1))
            .starts_with("WALLET_ACCOUNT_NOT_FOUND: AccountId")
    );
    assert_eq!(wallet.post_event(&build_manual_adjustment("k", &account, 0)), "WALLET_AMOUNT_INVALID: Amount is zero");
    assert_eq!(
        wallet.post_event(&build_manual_adjustment("k", &account, 1).with_field("/Reason", "\" \"")),
        "WALLET_PAYLOAD_INVALID: Reason is blank"
    );
}

#[test]
fn amounts_are_exact_to_the_end_of_the_range_and_no_further() {
    let mut wallet = Wallet::install();
    assert_eq!(wallet.post_event(&build_credit(1, [0, 0, 1234567890123456_78])), "posted");
    wallet.insert_events(&[build_credit(2, [0, 0, 8765432109876543_21])]);
    assert_eq!(
        wallet.get_balances_by_kind(),
        ["AgentCommission|9999999999999999.99", "PlatformSettlement|-9999999999999999.99"]
    );
    assert!(
        wallet
            .post_event(&build_credit(3, [1, 0, 0]))
            .starts_with("WALLET_AMOUNT_INVALID: the balance of the PlatformSettlement")
    );
    wallet.insert_events(&[build_payout(4, &[(5, AGENT, 9999999999999999_99), (6, AGENT, 9999999999999999_99)])]);
    assert_eq!(wallet.list_dead_letters(), ["rejected|WALLET_AMOUNT_INVALID"]);
    assert_eq!(wallet.count_rows("wallet_cdc.outbox WHERE payload LIKE '%\"Value\":1234567890123456.78,%'"), 1);
}

#[test]
fn the_currency_can_be_set_until_the_first_posting() {
    let mut wallet = Wallet::install();
    wallet.connect_as("wallet_operator").execute("SELECT wallet.set_currency(398, 'KZT', '₸')");
    assert!(wallet.post_event(&build_credit(1, SAGA)).starts_with("WALLET_CURRENCY_MISMATCH"));
    assert_eq!(wallet.post_event(&build_credit(1, SAGA).replace("643", "398")), "posted");
    assert_eq!(wallet.query_scalar("SELECT DISTINCT balance_currency_id FROM wallet.wallet_accounts"), "398");
    assert_eq!(
        wallet
            .query_scalar("SELECT DISTINCT payload::jsonb #>> '{Amount,CurrencySnapshot,Code}' FROM wallet_cdc.outbox"),
        "KZT"
    );
    assert!(wallet.expect_error("SELECT wallet.set_currency(643, 'RUB', '₽')").message().contains("frozen"));
}

#[test]
fn derived_ids_never_change() {
    let mut wallet = Wallet::install();
    wallet.insert_events(&[build_credit(1, [0, 1, 1]), build_adjustment(1, 4, [1, 1], 1)]);
    let account = get_agent_account_id(&mut wallet);
    wallet.post_event(&build_manual_adjustment("ticket-1", &account, 1));
    let mut ids = wallet.query_rows("SELECT source_id FROM wallet.ledger_transactions WHERE seq > 1 ORDER BY seq");
    ids.push(wallet.query_scalar(&format!(
        "SELECT id FROM wallet_cdc.outbox WHERE account_id = '{account}' ORDER BY seq LIMIT 1"
    )));
    ids.push(account);
    assert_eq!(
        ids,
        [
            "bb602a4f-5339-51bc-86e0-389e8c94e28b",
            "661e3255-d080-5ba3-b9e0-a0ff81dda50d",
            "c6841d84-c45e-54e7-bee0-3a17d14221ab",
            "83ff78a3-500e-513a-ad3a-b28ede0d323e"
        ]
    );
}
