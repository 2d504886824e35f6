//! `wallet.restate_source`, and when corrections are booked.

use wallet_tests::events::*;
use wallet_tests::operator::*;
use wallet_tests::wallet::Wallet;

const SHARES: [i64; 3] = [100_00, 270_00, 630_00];

fn create_ledger() -> Wallet {
    let mut wallet = Wallet::install();
    wallet.insert_event_at(&build_credit(1, SHARES), "'2026-10-05Z'");
    wallet
}

fn format_move_to_other_agent() -> String {
    let shares = [("Platform", AGENCY, 100_00), ("Agency", AGENCY, 270_00), ("Agent", OTHER_AGENT, 630_00)];
    format_restate_call("Commission", 1, &shares)
}

#[test]
fn later_events_follow_the_restated_agent() {
    let mut wallet = create_ledger();
    let for_other_agent = |event: Event| event.replace(&AGENT.to_string(), &OTHER_AGENT.to_string());
    let early = for_other_agent(build_adjustment(1, 2, [270_00, 630_00], 45_00));
    wallet.insert_events(std::slice::from_ref(&early));
    assert_eq!(wallet.list_dead_letters(), ["rejected|WALLET_ACCOUNT_NOT_FOUND"]);
    assert_eq!(wallet.connect_as("wallet_operator").call_action(&format_move_to_other_agent()), "posted");
    assert_eq!(wallet.post_event(&for_other_agent(build_adjustment(1, 3, [225_00, 675_00], 5_00))), "posted");
    assert_eq!(wallet.post_event(&build_credit(1, SHARES)), "duplicate");
    assert_eq!((wallet.get_agent_balance(), wallet.get_balance("AgentCommission", OTHER_AGENT)), (0, 680_00));
    assert_eq!(
        wallet.query_rows(
            "SELECT holder_id, credited FROM wallet.accruals WHERE account_kind = 'AgentCommission' AND credited <> 0"
        ),
        [format!("{OTHER_AGENT}|680.00")]
    );
    assert_eq!(wallet.count_open_dead_letters(), 0);
    wallet.assert_replay_is_idempotent(&[early]);
}

#[test]
fn a_restatement_is_one_linked_transaction_and_a_dry_run_shows_it() {
    let mut wallet = create_ledger();
    let call = format_move_to_other_agent();
    let query_entries = |wallet: &mut Wallet, call: &str| {
        wallet.query_rows(&format!(
            "SELECT result ->> 'status', e ->> 'holder_id', e -> 'change'
             FROM wallet.{call} result, jsonb_array_elements(result -> 'entries') e ORDER BY 2"
        ))
    };
    for (call, status) in [(call.replace(')', ", dry_run => true)"), "postable"), (call.clone(), "posted")] {
        assert_eq!(wallet.count_rows("wallet.operator_log"), 0);
        let expected = [format!("{status}|{AGENT}|-630.00"), format!("{status}|{OTHER_AGENT}|630.00")];
        assert_eq!(query_entries(&mut wallet, &call), expected);
    }
    assert_eq!(wallet.call_action(&call), "duplicate");
    assert_eq!(
        wallet.query_scalar("SELECT operation_kind, adjustment_kind, restated_kind, restated_id FROM wallet.ledger_transactions WHERE seq > 1"),
        format!("Adjustment|Restatement|Commission|{}", build_id(1))
    );
    assert_eq!(wallet.count_rows(r#"wallet_cdc.outbox WHERE payload::text LIKE '%"Manual"%'"#), 2);
    assert_eq!(wallet.list_logged_actions(), ["restate_source"]);
    wallet.assert_invariants();
}

#[test]
fn a_duplicate_accrual_is_voided_with_its_revenue() {
    let mut wallet = create_ledger();
    let expected = wallet.get_balances();
    wallet.insert_events(&[build_credit(2, SHARES)]);
    assert_eq!(wallet.call_action(&format_restate_call("commission", 2, &[])), "posted");
    wallet.assert_replay_is_idempotent(&[build_credit(2, SHARES)]);
    assert_eq!((wallet.get_balances(), wallet.count_open_dead_letters()), (expected, 0));
}

#[test]
fn a_source_that_never_posted_is_created_and_covers_its_event() {
    let mut wallet = Wallet::install();
    wallet.insert_events(&[build_adjustment(1, 2, [270_00, 630_00], 5_00)]);
    let shares = [("Platform", AGENCY, 100_00), ("Agency", AGENCY, 270_00), ("Agent", AGENT, 630_00)];
    for call in [
        format_restate_call("Commission", 1, &shares),
        format_restate_call("Referral", 2, &[("Partner", PARTNER, 7_00)]),
        format_restate_call("Payout", 4, &[("Agent", AGENT, 35_00)]),
    ] {
        assert_eq!([wallet.call_action(&call), wallet.call_action(&call)], ["posted", "duplicate"], "{call}");
    }
    let events = [
        build_credit(1, SHARES),
        build_referral(2, 7_00, "Pending", "Approved"),
        build_payout(3, &[(4, AGENT, 35_00)]),
    ];
    wallet.assert_replay_is_idempotent(&events);
    assert_eq!((wallet.get_agent_balance(), wallet.count_open_dead_letters()), (600_00, 0));
    assert!(wallet.post_event(&build_credit(1, [1, 2, 3])).starts_with("WALLET_IDEMPOTENCY_CONFLICT"));
    assert_eq!(wallet.post_event(&build_referral(2, 7_00, "Approved", "Cancelled")), "posted");
    assert_eq!(wallet.get_balance("ReferralCommission", PARTNER), 0);
}

#[test]
fn bad_input_is_named_and_changes_nothing() {
    let mut wallet = create_ledger();
    wallet.insert_events(&[build_payout(2, &[(3, AGENT, 1_00)])]);
    let restate = |shares: &[_]| format_restate_call("Commission", 1, shares);
    let with_json = |json: &str| format!("restate_source('Commission', '{}', {json}, 'r', '{ADMIN}')", build_id(1));
    let valid = restate(&[("Agent", AGENT, 700_00)]);
    for (call, code, cause) in [
        (format_restate_call("Bonus", 1, &[]), "UNKNOWN_ENUM", "kind"),
        (format_restate_call("Commission", 9, &[]), "NOT_FOUND", "has not posted"),
        (restate(&[("Agent", AGENT, -1)]), "AMOUNT_INVALID", "amount"),
        (restate(&[("Agent", AGENT, 1), ("Agent", AGENT, 2)]), "PAYLOAD_INVALID", "shares[1]"),
        (restate(&[("Agent", AGENT, 1), ("Agent", OTHER_AGENT, 2)]), "PAYLOAD_INVALID", "shares[1]"),
        (restate(&[("Partner", PARTNER, 1)]), "", "recipient_type"),
        (restate(&[]), "BALANCE_NEGATIVE_FORBIDDEN", "AgentCommission"),
        (with_json(r#"'[{"recipient_type": "Agent", "amount": "1"}]'"#), "", "recipient_id"),
        (with_json(r#"'[{"recipient_type": "Platform", "amount": 0.001}]'"#), "AMOUNT_INVALID", "amount"),
        (with_json("'{}'"), "PAYLOAD_INVALID", "shares"),
        (with_json("NULL"), "PAYLOAD_INVALID", "argument shares"),
        (valid.replace("'Restated'", "' '"), "PAYLOAD_INVALID", "reason"),
        (valid.replace(&format!("'{ADMIN}'"), "NULL"), "PAYLOAD_INVALID", "actor_user_id"),
        (valid.replace(')', ", 'infinity')"), "PAYLOAD_INVALID", "occurred_at"),
        (valid.replace(')', ", dry_run => NULL)"), "PAYLOAD_INVALID", "argument dry_run"),
        (valid.replace(')', ", note => repeat('x', 2001))"), "PAYLOAD_INVALID", "note"),
    ] {
        wallet.assert_action_fails(&call, &format!("WALLET_{code}"));
        let message = wallet.call_action(&call);
        assert!(message.contains(cause), "{call} gave {message}");
    }
}

#[test]
fn a_correction_is_booked_with_what_it_corrects_while_that_period_is_open() {
    let mut wallet = create_ledger();
    wallet.insert_event_at(&build_payout(2, &[(3, AGENT, 700_00)]), "'2026-10-20Z'");
    wallet.call_action(&format_cover_call(1));
    wallet.post_event(&build_agent_adjustment("k", 5_00).with_field("/OccurredAt", "\"2026-10-21T00:00:00Z\""));
    let adjustment_id = wallet.find_transaction_id("true");
    wallet.call_action(&format_reverse_call(&adjustment_id));
    let restate = |agent_share| format_restate_call("Commission", 1, &[("Agent", AGENT, agent_share)]);
    wallet.call_action(&restate(631_00));
    wallet.call_action(&restate(632_00).replace(')', ", '2026-12-01Z')"));
    wallet.execute("SELECT wallet.close_period('2026-11-01Z')");
    wallet.call_action(&restate(633_00));
    assert_eq!(
        wallet.query_rows(&format!(
            "SELECT adjustment_kind, CASE WHEN booked_at < '2026-11-01Z' THEN (booked_at AT TIME ZONE 'UTC')::date END
             FROM wallet.journal WHERE holder_id = '{AGENT}' AND seq > 1 ORDER BY seq"
        )),
        [
            "WriteOff|2026-10-20",
            "|2026-10-20",
            "Manual|2026-10-21",
            "Reversal|2026-10-21",
            "Restatement|2026-10-05",
            "Restatement|",
            "Restatement|",
        ]
    );
    wallet.assert_invariants();
}
