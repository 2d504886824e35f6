//! What is done in place of a dead letter is never paid a second time.

use serde_json::json;
use uuid::Uuid;
use wallet_tests::events::*;
use wallet_tests::operator::*;
use wallet_tests::wallet::Wallet;

const DEMO_AGENT: Uuid = Uuid::from_u128(0xa0000000_0000_4000_8000_000000000001);

/// With the corrected text of its rejected credit, and the adjustment that pays the agent's share of that.
fn load_demo() -> (Wallet, Event, Event) {
    let (mut wallet, stream) = (Wallet::install(), load_events("demo/sample.jsonl"));
    wallet.insert_events(&stream);
    let corrected = stream.iter().find(|event| event.payload.contains("126000.01")).unwrap();
    (
        wallet,
        corrected.replace("126000.01", "126000.00"),
        build_holder_adjustment("4711", "AgentCommission", DEMO_AGENT, 126_000_00),
    )
}

#[test]
fn the_demos_rejected_credit_is_paid_once_if_it_is_dismissed_first() {
    let (mut wallet, corrected, share) = load_demo();
    let before = wallet.get_balance("AgentCommission", DEMO_AGENT);
    wallet.execute("SELECT wallet.dismiss_dead_letter(2, 'Paid manually')");
    assert_eq!(wallet.post_event(&share), "posted");
    wallet.insert_events(std::slice::from_ref(&corrected));
    assert_eq!(wallet.get_balance("AgentCommission", DEMO_AGENT) - before, 126_000_00);
    assert_eq!(wallet.list_dead_letters()[2], "rejected|WALLET_SOURCE_DISMISSED");
    assert_eq!(wallet.query_rows("SELECT id, state FROM wallet.retry_dead_letters()"), ["3|rejected"]);
    wallet.assert_replay_is_idempotent(&[load_events("demo/sample.jsonl"), vec![corrected]].concat());
}

#[test]
fn the_demos_rejected_credit_is_paid_once_if_it_is_not_dismissed_first() {
    let (mut wallet, corrected, share) = load_demo();
    let before = wallet.get_balance("AgentCommission", DEMO_AGENT);
    wallet.assert_action_fails(
        &format_adjust_call(&share),
        "WALLET_OPEN_LETTERS: open dead letters name this account: 2;",
    );
    wallet.assert_action_fails(
        &format_adjust_call(&share.with_field("/SettlesLetter", "2")),
        "WALLET_PAYLOAD_INVALID: SettlesLetter is not supported: use amend_dead_letter, accept_dead_letter or restate_source",
    );
    assert_eq!(wallet.call_action(&format_amend_call(2, &corrected)), "posted");
    assert_eq!(wallet.post_event(&corrected), "duplicate");
    assert_eq!(wallet.get_balance("AgentCommission", DEMO_AGENT) - before, 126_000_00);
}

/// For each kind of key: an event that is rejected, and its correction, which can post after `build_funding_events()`.
fn build_corrections() -> Vec<(Event, Event)> {
    let right = [
        build_credit(10, [1_00, 2_00, 3_00]),
        build_adjustment(1, 2, [50_00, 50_00], 1_00),
        build_referral(11, 4_00, "Pending", "Approved"),
        build_referral(2, 9_00, "Approved", "Cancelled"),
        build_payout(12, &[(13, AGENT, 1_00), (14, AGENT, 2_00)]),
    ];
    right.into_iter().map(|event| (event.replace(":643", ":840"), event)).collect()
}

fn build_funding_events() -> Vec<Event> {
    vec![build_credit(1, [0, 50_00, 50_00]), build_referral(2, 9_00, "Pending", "Approved")]
}

fn respell_event(event: &Event) -> Event {
    let payload = event.payload.replace("abcdefab", "ABCDEFAB").replace(".00,", ".0000, ");
    let payload = payload.replace("\"Amount\"", "\"amount\"").replace("AccrualId", "_accrual_id");
    Event::new(&event.topic, payload.replace("\"_", "\""))
}

#[test]
fn no_kind_of_key_posts_after_its_dismissal_but_by_a_retry_by_id() {
    for (wrong, right) in build_corrections() {
        let mut wallet = Wallet::install();
        wallet.insert_events(&[build_funding_events(), vec![wrong.clone()]].concat());
        let before = wallet.get_balances();
        wallet.execute("SELECT wallet.dismiss_dead_letter(1, 'Paid manually')");
        for spelling in [right.clone(), respell_event(&right)] {
            assert!(wallet.post_event(&spelling).starts_with("WALLET_SOURCE_DISMISSED"), "{spelling:?}");
            wallet.insert_events(&[spelling]);
        }
        wallet.execute("SELECT wallet.retry_dead_letters()");
        assert_eq!(
            wallet.list_dead_letters(),
            ["dismissed|WALLET_CURRENCY_MISMATCH", "rejected|WALLET_SOURCE_DISMISSED"]
        );
        assert_eq!(wallet.get_balances(), before);

        assert_eq!(wallet.query_scalar("SELECT state FROM wallet.retry_dead_letters(2)"), "resolved");
        assert_ne!(wallet.get_balances(), before);
        assert_eq!(wallet.post_event(&right), "duplicate");
        wallet
            .assert_replay_is_idempotent(&[build_funding_events(), vec![wrong, respell_event(&right), right]].concat());
    }
}

#[test]
fn a_dismissed_item_does_not_post_in_another_order_or_from_a_dead_letter_that_waited() {
    let mut wallet = Wallet::install();
    wallet.insert_events(&[build_payout(2, &[(3, AGENT, 5_00)]), build_payout(2, &[(3, AGENT, 4_00)])]);
    wallet.execute("SELECT wallet.dismiss_dead_letter(1, 'Paid manually')");
    wallet.insert_events(&[build_credit(1, [0, 0, 20_00]), build_payout(4, &[(5, AGENT, 1_00), (3, AGENT, 5_00)])]);
    assert_eq!(wallet.list_dead_letters()[1..], ["rejected|WALLET_SOURCE_DISMISSED"; 2]);
    assert_eq!(wallet.get_agent_balance(), 20_00);
}

#[test]
fn a_corrected_event_resolves_the_rejected_dead_letters_with_its_key() {
    for (through_inbox, (wrong, right)) in [true, false].into_iter().cycle().zip(build_corrections()) {
        let mut wallet = Wallet::install();
        let wrong = [wrong.clone(), wrong.replace(":840", ":978")];
        wallet.insert_events(&[build_funding_events(), wrong.to_vec()].concat());
        assert_eq!(wallet.count_open_dead_letters(), 2);
        if through_inbox {
            wallet.insert_events(&[respell_event(&right)]);
        } else {
            assert_eq!(wallet.post_event(&right), "posted");
        }
        assert_eq!(wallet.list_dead_letters(), ["resolved|WALLET_CURRENCY_MISMATCH"; 2]);
        wallet.assert_replay_is_idempotent(&[&wrong[..], &[right]].concat());
    }
}

#[test]
fn a_dead_letter_that_conflicts_or_has_an_unposted_item_stays_open() {
    let mut wallet = Wallet::install();
    let wrong_order = build_payout(2, &[(3, AGENT, 1), (4, AGENT, 1)]).replace(":643", ":840");
    wallet.insert_events(&[
        build_credit(1, [0, 0, 5]),
        build_credit(1, [0, 0, 6]),
        wrong_order,
        build_payout(2, &[(3, AGENT, 1)]),
    ]);
    wallet.insert_events(&[build_credit(1, [0, 0, 5])]);
    assert_eq!(
        wallet.list_dead_letters(),
        ["rejected|WALLET_IDEMPOTENCY_CONFLICT", "rejected|WALLET_CURRENCY_MISMATCH"]
    );
}

#[test]
fn every_account_that_an_open_dead_letter_names_is_guarded() {
    let mut wallet = Wallet::install();
    let wrong: Vec<Event> = build_corrections().into_iter().map(|(wrong, _)| wrong).collect();
    wallet.insert_events(&[wrong, vec![build_payout(20, &[(21, AGENT, 1)])]].concat());
    for (kind, holder, ids) in [
        ("AgentCommission", AGENT, "1, 2, 5, 6"),
        ("AgencyCommission", AGENCY, "1, 2"),
        ("ReferralCommission", PARTNER, "3, 4"),
    ] {
        let refusal = format!("WALLET_OPEN_LETTERS: open dead letters name this account: {ids};");
        wallet.assert_action_fails(
            &format_adjust_call(&build_holder_adjustment("k", kind, holder, 1).with_field("/DespiteLetters", "false")),
            &refusal,
        );
    }
    assert_eq!(wallet.post_event(&build_holder_adjustment("other", "AgentCommission", OTHER_AGENT, 1)), "posted");
    wallet.execute("SELECT wallet.dismiss_dead_letters('{3, 4}', 'Test events')");
    assert_eq!(wallet.post_event(&build_holder_adjustment("k", "ReferralCommission", PARTNER, 1)), "posted");
}

#[test]
fn an_adjustment_lists_the_dead_letters_that_it_released() {
    let mut wallet = Wallet::install();
    wallet.insert_events(
        &[(2, 1_00), (3, 2_00), (4, 3_00), (5, 9_00)].map(|(n, amount)| build_payout(n, &[(n, AGENT, amount)])),
    );
    let first = build_agent_adjustment("a", 3_00).with_field("/DespiteLetters", "true");
    assert_eq!(wallet.try_post_event(&first).unwrap()["released_letters"], json!([1, 2]));
    let despite = build_agent_adjustment("b", 3_00).with_field("/DespiteLetters", "true");
    assert_eq!(wallet.try_post_event(&despite).unwrap()["released_letters"], json!([3]));
    assert_eq!(wallet.post_event(&despite.with_field("/DespiteLetters", "")), "duplicate", "though letter 4 is open");
    assert_eq!(wallet.get_agent_balance(), 0);
}

#[test]
fn an_administrator_cannot_change_their_own_account() {
    let mut wallet = Wallet::install();
    wallet.insert_events(&[build_credit(1, [0, 0, 5_00])]);
    let account = wallet.get_account_id("AgentCommission", AGENT);
    let partner = build_holder_adjustment("k", "ReferralCommission", AGENT, 1);
    for own in [
        build_manual_adjustment("k", &account, 1_00),
        build_manual_adjustment("k", &account, -1_00),
        build_agent_adjustment("k", 1),
        partner,
    ] {
        let actor = format!("\"{}\"", AGENT.to_string().to_uppercase());
        wallet.assert_action_fails(&format_adjust_call(&own.with_field("/ActorUserId", &actor)), "WALLET_FORBIDDEN");
    }
    wallet.post_event(&build_agent_adjustment("k", -1_00));
    wallet.insert_events(&[build_payout(2, &[(3, AGENT, 9_00)]), build_credit(4, [0, 0, 1]).replace(":643", ":840")]);
    for call in [
        format_reverse_call(&wallet.find_transaction_id("true")),
        format_cover_call(1),
        format_amend_call(2, &build_credit(4, [0, 0, 1])),
        format_restate_call("Commission", 1, &[("Agent", AGENT, 6_00)]),
    ] {
        wallet.assert_action_fails(&call.replace(&ADMIN.to_string(), &AGENT.to_string()), "WALLET_FORBIDDEN");
    }
}

#[test]
fn the_summary_tells_what_the_open_dead_letters_would_do_to_what_is_owed() {
    const OWED: &str = "SELECT sum(amount) FROM wallet.platform_summary WHERE line LIKE 'owed%'";
    const OPEN: &str = "SELECT amount FROM wallet.platform_summary WHERE line = 'in_open_dead_letters'";
    let mut wallet = Wallet::install();
    let build_unbalanced_credit =
        |total| build_credit(4, [10_00, 20_00, 70_00]).with_field("/CommissionAmount/Value", total);
    wallet.insert_events(&[build_credit(1, [1_00, 2_00, 7_00]), build_referral(2, 3_00, "Pending", "Approved")]);
    for (event, expected) in [
        (build_credit(1, [1_00, 2_00, 8_00]), "0.00"),
        (build_unbalanced_credit("1"), "90.00"),
        (build_unbalanced_credit("2"), "90.00"),
        (build_adjustment(4, 2, [20_00, 70_00], 5_00), "90.00"),
        (build_payout(5, &[(6, AGENT, 2_00), (7, AGENT, 30_00)]), "58.00"),
        (build_referral(2, 999_00, "Approved", "Cancelled").replace(":643", ":840"), "55.00"),
        (Event::new(MONEY_RECEIVED, "junk"), "55.00"),
        (build_payout(8, &[(9, OTHER_AGENT, 1_00)]), "54.00"),
    ] {
        wallet.insert_events(std::slice::from_ref(&event));
        assert_eq!(wallet.query_scalar(OPEN), expected, "{event:?}");
    }
    wallet.execute("SELECT wallet.dismiss_dead_letter(8, 'A test event')");
    assert_eq!([wallet.query_scalar(OWED), wallet.query_scalar(OPEN)], ["12.00", "55.00"]);
    wallet.call_action(&format_partial_post_call(5));
    assert_eq!([wallet.query_scalar(OWED), wallet.query_scalar(OPEN)], ["10.00", "57.00"]);
    wallet.insert_events(&[build_credit(4, [10_00, 20_00, 70_00]), build_referral(2, 3_00, "Approved", "Cancelled")]);
    assert_eq!([wallet.query_scalar(OWED), wallet.query_scalar(OPEN)], ["67.00", "0.00"]);
}
