//! Amending, paying partly, writing off and reversing.

use std::sync::mpsc;
use wallet_tests::cluster::Cluster;
use wallet_tests::events::*;
use wallet_tests::operator::*;
use wallet_tests::session::Session;
use wallet_tests::wait_until;
use wallet_tests::wallet::Wallet;

fn build_unbalanced_credit(number: u32) -> Event {
    build_credit(number, [1_00, 2_00, 3_00]).with_field("/CommissionAmount/Value", "7")
}

/// Dead letter 1 is an order for which the agent lacks 3.00, and another agent all of 4.00. Dead letter 2 is a rejected credit.
fn build_history() -> Vec<Event> {
    vec![
        build_credit(1, [1_00, 2_00, 10_00]),
        build_payout(2, &[(3, AGENT, 9_00), (4, AGENT, 1_00), (5, AGENT, 3_00), (6, OTHER_AGENT, 4_00)]),
        build_unbalanced_credit(7),
    ]
}

fn create_ledger() -> (Wallet, Session) {
    let mut wallet = Wallet::install();
    wallet.insert_events(&build_history());
    let operator = wallet.connect_as("wallet_operator");
    (wallet, operator)
}

#[test]
fn an_amendment_posts_under_the_events_key_and_keeps_both_texts() {
    let mut wallet = Wallet::install();
    let (original, corrected) = (build_unbalanced_credit(7), build_credit(7, [1_00, 2_00, 3_00]));
    wallet.insert_event_at(&original, "'2026-03-01 10:00Z'");
    wallet.insert_events(&[build_adjustment(7, 2, [2_00, 3_00], 1_00)]);
    let result =
        format!("SELECT a -> 'status', a -> 'released_letters' FROM wallet.{} a", format_amend_call(1, &corrected));
    assert_eq!(wallet.connect_as("wallet_operator").query_scalar(&result), "\"posted\"|[2]");
    assert_eq!(
        wallet
            .query_scalar("SELECT state, resolved_by, payload, amended_payload FROM wallet.dead_letters WHERE id = 1"),
        format!("resolved|wallet_operator|{}|{}", original.payload, corrected.payload)
    );
    assert_eq!(
        wallet.query_scalar(
            "SELECT source_id, occurred_at = '2026-03-01 10:00Z' FROM wallet.ledger_transactions WHERE seq = 1"
        ),
        format!("{}|t", build_id(7))
    );
    assert_eq!(wallet.post_event(&corrected), "duplicate");
    wallet.assert_replay_is_idempotent(&[original, corrected]);
    assert_eq!(wallet.query_scalar("SELECT duplicates FROM wallet.ledger_state"), "5");
    assert_eq!(wallet.get_agent_balance(), 4_00);
}

#[test]
fn an_amendment_may_not_change_a_readable_key() {
    let mut wallet = Wallet::install();
    let (order, change) =
        (build_payout(2, &[(3, AGENT, 9_00), (4, AGENT, 9_00)]), build_adjustment(1, 2, [5_00, 5_00], 1));
    let approval = build_referral(5, 1, "Pending", "Approved");
    wallet.insert_events(&[build_credit(1, [0, 5_00, 5_00]), build_unbalanced_credit(7), order]);
    wallet.insert_events(&[change, approval].map(|event| event.replace(":643", ":840")));
    for (letter, amended) in [
        (1, build_credit(8, [1, 1, 1])),
        (2, build_payout(2, &[(3, AGENT, 1)])),
        (2, build_payout(2, &[(3, AGENT, 1), (3, AGENT, 1)])),
        (2, build_payout(2, &[(3, AGENT, 1), (9, AGENT, 1)])),
        (2, build_payout(2, &[(3, AGENT, 1), (4, AGENT, 1), (9, AGENT, 1)])),
        (3, build_adjustment(1, 3, [5_00, 5_00], 1)),
        (4, build_referral(6, 1, "Pending", "Approved")),
        (4, build_referral(5, 1, "Pending", "Cancelled")),
        (4, build_referral(5, 1, "Approved", "Paid")),
    ] {
        wallet.assert_action_fails(
            &format_amend_call(letter, &amended),
            "WALLET_PAYLOAD_INVALID: an amendment cannot change",
        );
    }
}

#[test]
fn an_amendment_may_fill_in_a_key_drop_an_item_or_agree_with_what_posted() {
    let mut wallet = Wallet::install();
    let originals = [
        build_credit(1, [0, 0, 5_00]),
        build_credit(2, [0, 0, 1_00]).with_field("/Id", "\"oops\""),
        Event::new(MONEY_RECEIVED, "{\"Id\":"),
        build_payout(4, &[(5, AGENT, 2_00), (6, AGENT, 90_00)]),
        build_credit(1, [0, 0, 6_00]),
    ];
    let amended = [
        build_credit(2, [0, 0, 1_00]),
        build_credit(3, [0, 0, 10]),
        build_payout(4, &[(5, AGENT, 2_00), (6, AGENT, 0)]),
        build_credit(1, [0, 0, 5_00]),
    ];
    wallet.insert_events(&originals);
    let statuses: Vec<String> =
        (1..).zip(&amended).map(|(letter, event)| wallet.call_action(&format_amend_call(letter, event))).collect();
    assert_eq!(statuses, ["posted", "posted", "posted", "duplicate"]);
    wallet.insert_events(&[build_credit(9, [0, 0, 100_00])]);
    wallet.assert_replay_is_idempotent(&[&originals[..], &amended[..]].concat());
    assert_eq!(
        (wallet.get_agent_balance(), wallet.count_open_dead_letters(), wallet.list_logged_actions().len()),
        (104_10, 0, 4)
    );
}

#[test]
fn shortfalls_show_every_short_account_as_it_stands_now() {
    let (mut wallet, _) = create_ledger();
    wallet.insert_events(&[build_adjustment(99, 2, [5, 5], 1)]);
    wallet.post_event(
        &build_holder_adjustment("k", "AgencyCommission", AGENCY, -1_00).with_field("/DespiteLetters", "true"),
    );
    wallet.insert_events(&[build_adjustment(1, 2, [2_00, 10_00], 1_50)]);
    let shortfalls = "SELECT dead_letter_id, account_kind, holder_id, needed, balance, short_by FROM wallet.shortfalls
         WHERE account_id = wallet.account_id(account_kind, holder_id) AND waiting_since <= now() ORDER BY 1, 3";
    let mut analyst = wallet.connect_as("wallet_analyst");
    assert_eq!(
        analyst.query_rows(shortfalls),
        [
            format!("1|AgentCommission|{AGENT}|13.00|10.00|3.00"),
            format!("1|AgentCommission|{OTHER_AGENT}|4.00|0.00|4.00"),
            format!("4|AgencyCommission|{AGENCY}|1.50|1.00|0.50"),
        ]
    );
    wallet.insert_events(&[build_credit(8, [0, 50, 1_50])]);
    assert_eq!(analyst.query_rows(shortfalls), [format!("1|AgentCommission|{OTHER_AGENT}|4.00|0.00|4.00")]);
}

#[test]
fn the_funded_items_of_an_order_post_and_the_rest_waits() {
    let (mut wallet, mut operator) = create_ledger();
    assert_eq!(
        [operator.call_action(&format_partial_post_call(1)), operator.call_action(&format_partial_post_call(1))],
        ["posted", "ignored"]
    );
    assert_eq!((wallet.get_agent_balance(), &wallet.list_dead_letters()[0][..7]), (6_00, "waiting"));
    assert_eq!(
        wallet.query_rows("SELECT needed, short_by FROM wallet.shortfalls ORDER BY 1"),
        ["4.00|4.00", "9.00|3.00"]
    );
    wallet.assert_replay_is_idempotent(&build_history());

    let other = build_credit(9, [0, 0, 4_00]).replace(&AGENT.to_string(), &OTHER_AGENT.to_string());
    wallet.insert_events(&[build_credit(8, [0, 0, 3_00]), other]);
    assert_eq!((wallet.get_agent_balance(), &wallet.list_dead_letters()[0][..8]), (0, "resolved"));
    assert_eq!(wallet.count_rows("wallet.ledger_transactions WHERE operation_kind = 'PayoutDebit'"), 4);
    assert_eq!(wallet.list_logged_actions(), ["post_dead_letter_partly"]);
    wallet.assert_replay_is_idempotent(&build_history());
}

#[test]
fn a_write_off_posts_with_its_dead_letter_and_no_other_takes_it() {
    let (mut wallet, mut operator) = create_ledger();
    wallet.insert_events(&[build_payout(8, &[(9, OTHER_AGENT, 1_00)])]);
    assert_eq!(operator.call_action(&format_cover_call(1)), "posted");
    assert_eq!(
        wallet.query_rows(
            "SELECT holder_id, change, login, actor_user_id, comment FROM wallet.journal
             WHERE adjustment_kind = 'WriteOff' AND dead_letter_id = 1 AND holder_id IS NOT NULL ORDER BY 1"
        ),
        [(AGENT, "3.00"), (OTHER_AGENT, "4.00")]
            .map(|(holder, change)| format!("{holder}|{change}|wallet_operator|{ADMIN}|Written off"))
    );
    assert_eq!(
        wallet.query_rows("SELECT state FROM wallet.dead_letters ORDER BY id"),
        ["resolved", "rejected", "waiting"]
    );
    assert_eq!((wallet.get_agent_balance(), wallet.get_balance("AgentCommission", OTHER_AGENT)), (0, 0));
    wallet.assert_replay_is_idempotent(&build_history());
}

#[test]
fn a_short_share_adjustment_or_cancellation_can_be_written_off() {
    let mut wallet = Wallet::install();
    let spent = Fact::Payout {
        id: build_id(6),
        kind: "ReferralCommission",
        status: "Paid",
        items: vec![(build_id(7), PARTNER, 4)],
    };
    let events = [
        build_credit(1, [0, 5, 5]),
        build_payout(2, &[(3, AGENT, 4)]),
        build_adjustment(1, 2, [5, 5], -3),
        build_referral(5, 5, "Pending", "Approved"),
        spent.to_event(),
        build_referral(5, 5, "Approved", "Cancelled"),
    ];
    wallet.insert_events(&events);
    assert_eq!(
        [wallet.call_action(&format_cover_call(1)), wallet.call_action(&format_cover_call(2))],
        ["posted", "posted"]
    );
    assert_eq!(
        wallet.get_balances_by_kind(),
        ["AgencyCommission|0.08", "AgentCommission|0.00", "PlatformSettlement|-0.08", "ReferralCommission|0.00"]
    );
    wallet.assert_replay_is_idempotent(&events);
}

#[test]
fn an_adjustment_is_reversed_once_by_a_linked_transaction() {
    let mut wallet = Wallet::install();
    let mut operator = wallet.connect_as("wallet_operator");
    let mistake = build_agent_adjustment("ticket-7", 5_00);
    assert_eq!(operator.post_event(&mistake), "posted", "and opens the account");
    let original = wallet.find_transaction_id("true");
    wallet.insert_events(&[build_payout(2, &[(3, AGENT, 1_00)])]);
    operator.assert_action_fails(&format_reverse_call(&original), "WALLET_BALANCE_NEGATIVE_FORBIDDEN");
    wallet.insert_events(&[build_credit(1, [0, 1_00, 50]), build_adjustment(1, 2, [1_00, 50], 50)]);
    assert_eq!(
        [operator.call_action(&format_reverse_call(&original)), operator.call_action(&format_reverse_call(&original))],
        ["posted", "duplicate"]
    );
    assert_eq!(operator.post_event(&mistake), "duplicate");
    assert_eq!(
        wallet.query_rows(
            "SELECT adjustment_kind, change, idempotency_key, login, reverses_id FROM wallet.journal
             WHERE account_kind = 'AgentCommission' AND operation_kind = 'Adjustment' ORDER BY seq"
        ),
        [
            "Manual|5.00|ticket-7|wallet_operator|".to_owned(),
            "Distribution|0.50|||".to_owned(),
            format!("Reversal|-5.00||wallet_operator|{original}")
        ]
    );
    for other in ["reverses_id IS NOT NULL", "accrual_version = 2", "operation_kind = 'PayoutDebit'"] {
        let call = format_reverse_call(&wallet.find_transaction_id(other));
        operator.assert_action_fails(&call, "WALLET_PAYLOAD_INVALID: only a manual adjustment");
    }
    assert_eq!(wallet.list_logged_actions(), ["post_manual_adjustment", "reverse_adjustment"]);
    wallet.assert_invariants();
}

#[test]
fn an_adjustment_of_the_first_release_can_be_reversed() {
    let mut wallet = Wallet::install_release("0.1.0");
    wallet.insert_events(&[build_credit(1, [0, 0, 5_00])]);
    let account = wallet.get_account_id("AgentCommission", AGENT);
    wallet.post_event(&build_manual_adjustment("old", &account, -2_00));
    wallet.upgrade();
    let original = wallet.find_transaction_id("true");
    assert_eq!(
        (wallet.call_action(&format_reverse_call(&original)), wallet.get_agent_balance()),
        ("posted".to_owned(), 5_00)
    );
    wallet.assert_invariants();
}

/// Every way to close dead letter 1.
fn list_closing_calls() -> [String; 3] {
    [
        format_cover_call(1),
        format_amend_call(
            1,
            &build_payout(2, &[(3, AGENT, 1_00), (4, AGENT, 1_00), (5, AGENT, 1_00), (6, OTHER_AGENT, 0)]),
        ),
        "dismiss_dead_letters('{1}', 'A test event')".to_owned(),
    ]
}

#[test]
fn of_two_operators_on_one_dead_letter_the_second_is_told_of_the_first() {
    for first_call in list_closing_calls() {
        for second_call in list_closing_calls().into_iter().take(2).chain([format_partial_post_call(1)]) {
            let (mut wallet, mut first) = create_ledger();
            first.execute(&format!("BEGIN; SELECT wallet.{first_call}"));
            let (expected, mut second) = (first.get_balances(), wallet.connect());
            let racer = std::thread::spawn(move || second.call_action(&second_call));
            wait_until("the second waits", || {
                wallet.count_rows("pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'")
                    > 0
            });
            first.execute("COMMIT");
            let message = racer.join().unwrap();
            assert!(message.starts_with("WALLET_LETTER_CLOSED: dead letter 1"), "{first_call}: {message}");
            assert!(message.contains("by login \"wallet_operator\" at 20"), "{message}");
            assert_eq!((wallet.get_balances(), wallet.list_logged_actions().len()), (expected, 1));
            wallet.assert_replay_is_idempotent(&build_history());
        }
    }
}

#[test]
fn a_repeated_dismissal_or_retry_says_who_closed_the_dead_letter() {
    let (wallet, mut operator) = create_ledger();
    operator.execute(&format!("SELECT wallet.dismiss_dead_letter(2, 'First'), wallet.{}", format_cover_call(1)));
    let (notices, message) = mpsc::channel();
    let mut config: postgres::Config = wallet.url().parse().unwrap();
    config.notice_callback(move |notice| notices.send(notice.message().to_owned()).unwrap());
    let mut second = Session { client: config.connect(postgres::NoTls).unwrap() };
    second.execute("SELECT wallet.dismiss_dead_letter(2, 'Second'); SELECT wallet.retry_dead_letters(1)");
    let message: Vec<String> =
        message.try_iter().map(|notice| notice.split(" at 20").next().unwrap().to_owned()).collect();
    assert_eq!(
        message,
        ["2 was dismissed", "1 has already posted: it was resolved"]
            .map(|what| format!("WALLET_LETTER_CLOSED: dead letter {what} by login \"wallet_operator\""))
    );
    assert_eq!(second.query_scalar("SELECT dismiss_reason FROM wallet.dead_letters WHERE id = 2"), "First");
}

#[test]
fn each_action_adds_one_row_to_a_log_that_nobody_can_change() {
    let (mut wallet, mut operator) = create_ledger();
    wallet.insert_events(&[build_unbalanced_credit(8), build_unbalanced_credit(9)]);
    operator.call_action(&format_partial_post_call(1));
    operator.call_action(&format_cover_call(1));
    operator.call_action(&format_amend_call(2, &build_credit(7, [1_00, 2_00, 3_00])));
    operator.call_action(&format!("retry_dead_letters(3, 'Once more', '{ADMIN}')"));
    operator.call_action("dismiss_dead_letters('{3, 4}', 'Test events')");
    operator.post_event(&build_agent_adjustment(" ticket-7 ", 1));
    let mistake = wallet.find_transaction_id("true");
    operator.call_action(&format_reverse_call(&mistake));
    assert_eq!(
        wallet.query_rows(
            "SELECT action, subject, reason, actor_user_id FROM wallet.operator_log
             WHERE login = 'wallet_operator' AND at <= now() ORDER BY id"
        ),
        [
            "post_dead_letter_partly|1|The rest is in dispute|".to_owned(),
            format!("cover_shortfall|1|Written off|{ADMIN}"),
            format!("amend_dead_letter|2|Corrected|{ADMIN}"),
            format!("retry_dead_letters|3|Once more|{ADMIN}"),
            "dismiss_dead_letters|3, 4|Test events|".to_owned(),
            format!("post_manual_adjustment|ticket-7|By hand|{ADMIN}"),
            format!("reverse_adjustment|{mistake}|A mistake|{ADMIN}"),
        ]
    );
    for change in ["UPDATE wallet.operator_log SET reason = ''", "DELETE FROM wallet.operator_log"] {
        assert!(wallet.expect_error(change).message().starts_with("WALLET_PROTECTED"));
    }
}

#[test]
fn bad_input_is_refused_and_changes_nothing() {
    let (mut wallet, mut operator) = create_ledger();
    wallet.post_event(
        &build_holder_adjustment("fee", "AgencyCommission", AGENCY, -1_00).with_field("/DespiteLetters", "true"),
    );
    wallet.insert_events(&[build_adjustment(99, 2, [5, 5], 1), build_adjustment(1, 2, [2_00, 10_00], 1_50)]);
    wallet.post_event(&build_holder_adjustment("k", "ReferralCommission", PARTNER, 1));
    let (mistake, good) = (wallet.find_transaction_id("true"), build_credit(7, [1, 1, 1]).payload);
    let mut assert_refused = |call: &str, code: &str| operator.assert_action_fails(call, &format!("WALLET_{code}"));
    for call in [
        format!("amend_dead_letter(2, '{good}', REASON)"),
        "dismiss_dead_letters('{1}', REASON)".to_owned(),
        "dismiss_dead_letter(1, REASON)".to_owned(),
        "post_dead_letter_partly(1, REASON)".to_owned(),
        format!("cover_shortfall(1, REASON, '{ADMIN}')"),
        format!("reverse_adjustment('{mistake}', REASON, '{ADMIN}')"),
        "reset_clock(REASON)".to_owned(),
    ] {
        for reason in ["NULL", "''", "E' \\t\\n'", "repeat('я', 2001)"] {
            assert_refused(&call.replace("REASON", reason), "PAYLOAD_INVALID: reason");
        }
    }
    for unknown in [
        format_amend_call(9, &build_unbalanced_credit(7)),
        format_partial_post_call(9),
        format_cover_call(-1),
        format_reverse_call(&build_id(1).to_string()),
    ] {
        assert_refused(&unknown, "NOT_FOUND");
    }
    assert_refused("dismiss_dead_letters('{1, 2, 9}', 'r')", "NOT_FOUND");
    assert_refused(&format!("reverse_adjustment(NULL, 'r', '{ADMIN}')"), "PAYLOAD_INVALID: argument transaction_id of");
    for call in [
        "amend_dead_letter(NULL, '{}', 'r')",
        "amend_dead_letter(2, NULL, 'r')",
        "amend_dead_letter(2, '', 'r')",
        "amend_dead_letter(2, 'junk', 'r')",
        "dismiss_dead_letters(NULL, 'r')",
        "dismiss_dead_letters('{1, NULL}', 'r')",
        "post_dead_letter_partly(NULL, 'r')",
        "post_dead_letter_partly(4, 'r')",
        "cover_shortfall(1, 'r', NULL)",
        "cover_shortfall(1, 'r', '00000000-0000-0000-0000-000000000000')",
        &format!("reverse_adjustment('{mistake}', 'r', NULL)"),
        "post_manual_adjustment(NULL)",
        &format_adjust_call(
            &build_agent_adjustment("t", 1).with_field("/DespiteLetters", "true").with_field("/OccurredAt", "\"soon\""),
        ),
        &format_adjust_call(&build_agent_adjustment("t", 1).with_field("/SettlesLetter", "\"one\"")),
    ] {
        assert_refused(call, "PAYLOAD_INVALID");
    }
    assert_refused(&format_amend_call(2, &build_unbalanced_credit(7)), "DISTRIBUTION_SUM_MISMATCH");
    assert_refused(&format_amend_call(4, &build_adjustment(1, 2, [2_00, 10_00], 1_01)), "BALANCE_NEGATIVE_FORBIDDEN");
    assert_refused(&format_cover_call(2), "DISTRIBUTION_SUM_MISMATCH");
    assert_refused(&format_cover_call(3), "ACCOUNT_NOT_FOUND: no CommissionCredit");
    assert_refused(
        &format_adjust_call(&build_holder_adjustment("t", "PlatformRevenue", AGENT, 1)),
        "ACCOUNT_HOLDER_INVALID",
    );
}

#[test]
fn only_operators_repair() {
    let (wallet, _) = create_ledger();
    let settings = ["set_approval_threshold(1)", "reset_clock('r')", "export_operator_log()"].map(str::to_owned);
    let rest = [
        format_partial_post_call(1),
        format_reverse_call(&build_id(1).to_string()),
        format_approve_call("k"),
        format_reject_call("k"),
        format_accept_call(1),
        format_restate_call("Commission", 1, &[]),
    ];
    for role in ["wallet_ingest", "wallet_analyst", "wallet_monitor"] {
        let mut session = wallet.connect_as(role);
        for call in list_closing_calls().iter().chain(&settings).chain(&rest) {
            assert!(session.call_action(call).starts_with("permission denied for function"), "{role}: {call}");
        }
    }
    let apply = wallet.connect_as("wallet_operator").call_action("apply_operator_log('wallet.roster')");
    assert!(apply.starts_with("permission denied for function"));
}

#[test]
fn no_refusal_brings_a_reason_or_an_amount_to_the_servers_log() {
    let mut wallet = Wallet::install_on(Cluster::create(&["log_min_messages=notice"]));
    wallet.insert_events(&build_history());
    wallet.execute("SELECT wallet.dismiss_dead_letter(2, 'SECRET'), wallet.set_approval_threshold(1)");
    let request =
        build_agent_adjustment("k", 7777_77).with_field("/Reason", "\"SECRET\"").with_field("/DespiteLetters", "true");
    assert_eq!(wallet.post_event(&request), "pending");
    let calls = [
        format_adjust_call(&request.with_field("/IdempotencyKey", "\"other\"").with_field("/DespiteLetters", "")),
        format_adjust_call(&request.replace("7777.77", "7777.78")),
        format_amend_call(1, &build_payout(2, &[(3, AGENT, 7777_77)])),
        "dismiss_dead_letter(2, 'SECRET')".to_owned(),
        "post_dead_letter_partly(2, 'SECRET')".to_owned(),
        "cover_shortfall(1, 'SECRET', NULL)".to_owned(),
        "reverse_adjustment(NULL, 'SECRET', NULL)".to_owned(),
        "approve_adjustment('k', 'SECRET')".to_owned(),
        format!("approve_adjustment('k', 'SECRET', '{ADMIN}')"),
        "reject_adjustment('k', 'SECRET')".to_owned(),
        format_restate_call("Commission", 1, &[("Agent", AGENT, -7777_77)]),
        "restate_source(NULL, NULL, '[7777.77]', 'SECRET', NULL)".to_owned(),
        "set_approval_threshold(-7777.77, 'SECRET')".to_owned(),
        "reset_clock(repeat('SECRET', 999))".to_owned(),
    ];
    for call in &calls {
        // Each in a session that has yet to load the library.
        wallet.connect_as("wallet_operator").call_action(call);
    }
    let log = wallet.cluster.read_log();
    let refusals = log.matches("ERROR:  WALLET_").count() + log.matches("NOTICE:  WALLET_").count();
    assert_eq!(refusals, calls.len(), "{log}");
    assert!(!log.contains("SECRET") && !log.contains("7777.7"), "{log}");
}
