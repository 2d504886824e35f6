//! Operators' actions, carried to a ledger that was restored from before them.

use wallet_tests::events::*;
use wallet_tests::operator::*;
use wallet_tests::wallet::{DumpFormat, Wallet};

/// A ledger that will be lost, with what the topics hold and the backups that were made.
struct RecoveryScenario {
    wallet: Wallet,
    topics: Vec<Event>,
    /// Each with the number of events that it has seen.
    backups: Vec<(Wallet, usize)>,
    exports: Vec<String>,
}

impl RecoveryScenario {
    fn new() -> Self {
        Self { wallet: Wallet::install(), topics: Vec::new(), backups: Vec::new(), exports: Vec::new() }
    }

    fn insert_events(&mut self, events: &[Event]) {
        self.wallet.insert_events(events);
        self.topics.extend_from_slice(events);
    }

    fn back_up(&mut self) {
        self.backups.push((self.wallet.dump_and_restore(DumpFormat::Plain), self.topics.len()));
    }

    /// Exports the whole log after each action, so the exports overlap.
    #[track_caller]
    fn call_action(&mut self, call: &str) {
        let status = self.wallet.call_action(call);
        assert!(!status.starts_with("WALLET_") && !status.contains(' '), "{call}: {status}");
        self.exports.extend(export_log(&mut self.wallet));
    }

    fn approve_request(&mut self, key: &str) {
        assert_eq!(self.wallet.connect_as("wallet_operator").call_action(&format_approve_call(key)), "posted");
        self.exports.extend(export_log(&mut self.wallet));
    }

    /// Each backup, with the exports and the events that it has not seen, ends as the lost ledger did.
    #[track_caller]
    fn assert_recovers(mut self) -> Vec<Wallet> {
        let mut recovered = Vec::new();
        for (mut restored, seen) in self.backups {
            let mut unseen = self.topics[seen..].to_vec();
            unseen.sort_by(|one, other| other.topic.cmp(&one.topic));
            apply_log_export(&mut restored, &self.exports).unwrap();
            let again = apply_log_export(&mut restored, &export_log(&mut self.wallet)).unwrap();
            assert!(!again.iter().any(|row| row.ends_with("applied")), "{again:?}");
            restored.insert_events(&unseen);
            apply_log_export(&mut restored, &self.exports).unwrap();
            assert_eq!(restored.get_balances(), self.wallet.get_balances(), "from the backup after {seen} events");
            assert_eq!(
                query_durable_state(&mut restored),
                query_durable_state(&mut self.wallet),
                "from the backup after {seen} events"
            );
            restored.assert_replay_is_idempotent(&self.topics);
            recovered.push(restored);
        }
        recovered
    }
}

/// What must survive, without the ids that need not.
fn query_durable_state(wallet: &mut Wallet) -> Vec<String> {
    wallet.query_rows(
        "SELECT t.source_id, t.adjustment_kind, t.idempotency_key, t.login, t.actor_user_id, t.approver_user_id,
                t.comment, l.payload, r.source_id
         FROM wallet.ledger_transactions t LEFT JOIN wallet.dead_letters l ON l.id = t.dead_letter_id
         LEFT JOIN wallet.ledger_transactions r ON r.id = t.reverses_id ORDER BY 1, t.operation_kind;
         SELECT payload, state, dismiss_reason, amended_payload FROM wallet.dead_letters
         WHERE state <> 'resolved' OR amended_payload IS NOT NULL ORDER BY 1;
         SELECT idempotency_key, amount FROM wallet.pending_adjustments ORDER BY 1;
         SELECT topic, mapping FROM wallet.mappings ORDER BY 1",
    )
}

fn export_log(wallet: &mut Wallet) -> Vec<String> {
    wallet.connect_as("wallet_operator").query_rows("BEGIN READ ONLY; SELECT * FROM wallet.export_operator_log()")
}

fn convert_to_dollars(event: &Event) -> Event {
    event.replace(":643", ":840")
}

fn build_agent_id(number: u32) -> uuid::Uuid {
    build_id(0xa00 + number)
}

fn build_agent_credit(number: u32, amount: i64) -> Event {
    Fact::Credit(Accrual { agent: build_agent_id(number), ..build_accrual(number) }, [0, 0, amount]).to_event()
}

fn build_agent_order(number: u32, amounts: &[i64]) -> Event {
    let items: Vec<_> =
        (0..).zip(amounts).map(|(item, &amount)| (number * 16 + item, build_agent_id(number), amount)).collect();
    build_payout(number, &items)
}

#[test]
fn every_kind_of_action_survives_from_any_backup() {
    let mut scenario = RecoveryScenario::new();
    let build_adjustment_for =
        |key: &str, number, amount| build_holder_adjustment(key, "AgentCommission", build_agent_id(number), amount);
    scenario.back_up();
    scenario.insert_events(&[1, 2, 3, 4, 5].map(|number| build_agent_credit(number, 10_00)));
    scenario.insert_events(&[1, 2, 3, 4, 5].map(|number| build_agent_order(number, &[4_00, 20_00])));
    scenario.insert_events(&[6, 7, 8, 9].map(|number| convert_to_dollars(&build_agent_credit(number, 5_00))));
    scenario.back_up();

    scenario.call_action(&format_cover_call(1));
    scenario.call_action(&format_partial_post_call(2));
    scenario.call_action(&format_partial_post_call(3));
    scenario.call_action("dismiss_dead_letters('{3, 4, 8}', 'In dispute')");
    scenario.call_action(&format_amend_call(5, &build_agent_order(5, &[4_00, 2_00])));
    scenario.call_action(&format_amend_call(6, &build_agent_credit(6, 5_00)));
    scenario.call_action("dismiss_dead_letter(7, 'Paid manually')");
    scenario.call_action(&format_adjust_call(&build_adjustment_for("in place of 7", 7, 5_00)));
    scenario.back_up();

    scenario.insert_events(&[build_agent_credit(7, 5_00), build_agent_credit(8, 5_00), build_agent_credit(9, 5_00)]);
    scenario.call_action("retry_dead_letters(11)");
    scenario.call_action(&format_adjust_call(&build_adjustment_for("top-up", 4, 30_00)));
    scenario.call_action("retry_dead_letters(4)");
    scenario.call_action(&format_adjust_call(&build_adjustment_for("mistake", 9, -2_00)));
    let mistake = scenario.wallet.find_transaction_id("true");
    scenario.call_action(&format_reverse_call(&mistake));
    scenario.call_action("set_approval_threshold(1)");
    for key in ["approved", "rejected", "pending"] {
        scenario.call_action(&format_adjust_call(&build_adjustment_for(key, 9, -1_50)));
    }
    scenario.approve_request("approved");
    scenario.call_action(&format_reject_call("rejected"));
    scenario.call_action(&format_cover_call(2));
    scenario.back_up();
    scenario.approve_request("cover_shortfall:2");

    for mut restored in scenario.assert_recovers() {
        assert_eq!(restored.post_event(&build_adjustment_for("new", 9, 1_50)), "pending");
        restored.assert_action_fails(
            &format_adjust_call(&build_adjustment_for("rejected", 9, -1_50)),
            "WALLET_IDEMPOTENCY_CONFLICT",
        );
        assert_eq!(
            [
                restored.post_event(&build_adjustment_for("mistake", 9, -2_00)),
                restored.connect_as("wallet_operator").call_action(&format_approve_call("pending"))
            ],
            ["duplicate", "posted"]
        );
    }
}

#[test]
fn restatements_and_accepted_conflicts_survive_from_any_backup() {
    let mut scenario = RecoveryScenario::new();
    let payout = build_payout(3, &[(4, AGENT, 100_00)]);
    scenario.back_up();
    scenario.insert_events(&[1, 2].map(|number| build_credit(number, [100_00, 270_00, 630_00])));
    scenario.insert_events(&[build_adjustment(1, 2, [270_00, 630_00], 10_00), payout.clone()]);
    scenario.back_up();
    scenario.insert_events(&[build_credit(2, [100_00, 270_00, 631_00]), build_payout_return(&payout)]);
    let shares = [("Agency", AGENCY, 260_00), ("Agent", OTHER_AGENT, 640_00)];
    scenario.call_action(&format_restate_call("Commission", 1, &shares));
    scenario.call_action(&format_accept_call(1));
    scenario.back_up();
    scenario.call_action(&format_accept_call(2));
    scenario.call_action(&format_restate_call("Referral", 5, &[("Partner", PARTNER, 7_00)]));
    let later = build_adjustment(1, 3, [260_00, 640_00], 5_00).replace(&AGENT.to_string(), &OTHER_AGENT.to_string());
    scenario.insert_events(&[later, build_referral(5, 7_00, "Pending", "Approved")]);
    assert_eq!(scenario.wallet.get_balance("AgentCommission", OTHER_AGENT), 645_00);
    scenario.assert_recovers();
}

#[test]
fn a_retry_under_a_new_mapping_posts_dead_letters_that_no_replay_brings_again() {
    let mut scenario = RecoveryScenario::new();
    let build_unmapped_credit = |number| Event::new("prod.credits", build_credit(number, [1, 1, 1]).payload);
    scenario.back_up();
    scenario.insert_events(&[build_unmapped_credit(1), build_unmapped_credit(2)]);
    scenario.back_up();
    scenario.call_action(r#"set_mapping('prod.credits', '{"event": "commission_credit"}')"#);
    scenario.call_action("dismiss_dead_letter(2, 'A test event')");
    scenario.call_action("retry_dead_letters()");
    assert_eq!(scenario.wallet.get_agent_balance(), 1);
    scenario.assert_recovers();
}

#[test]
fn a_manual_credit_does_not_release_a_dead_letter_that_was_dismissed_later() {
    let mut scenario = RecoveryScenario::new();
    scenario.insert_events(&[build_credit(1, [0, 0, 5_00]), build_payout(2, &[(3, AGENT, 6_00)])]);
    scenario.back_up();
    scenario.insert_events(&[build_payout(4, &[(5, AGENT, 5_00)])]);
    scenario.call_action(&format_adjust_call(&build_agent_adjustment("k", 1_00).with_field("/DespiteLetters", "true")));
    scenario.call_action("dismiss_dead_letter(1, 'Never paid')");
    scenario.assert_recovers();
}

#[test]
fn a_write_off_goes_to_its_own_dead_letter_again() {
    let mut scenario = RecoveryScenario::new();
    scenario.insert_events(&[build_payout(1, &[(2, AGENT, 9_00)]), build_payout(3, &[(4, AGENT, 1_00)])]);
    scenario.back_up();
    scenario.call_action(&format_cover_call(1));
    scenario.assert_recovers();
}

#[test]
fn a_dead_letter_that_is_short_again_after_a_restore_can_be_written_off_again() {
    let mut scenario = RecoveryScenario::new();
    scenario.back_up();
    scenario.insert_events(&[build_credit(1, [0, 0, 5_00]), build_payout(2, &[(3, AGENT, 10_00)])]);
    scenario.call_action(&format_cover_call(1));
    let restored = &mut scenario.backups[0].0;
    apply_log_export(restored, &scenario.exports).unwrap();
    assert_eq!((restored.call_action(&format_cover_call(1)), restored.get_agent_balance()), ("posted".to_owned(), 0));
    restored.assert_invariants();
}

#[test]
fn a_recovered_ledgers_own_export_recovers_it_again() {
    let mut scenario = RecoveryScenario::new();
    scenario.back_up();
    scenario.insert_events(&[
        convert_to_dollars(&build_credit(9, [0, 0, 1])),
        build_credit(1, [0, 0, 5_00]),
        build_payout(2, &[(3, AGENT, 6_00)]),
    ]);
    scenario.call_action(&format_cover_call(2));
    scenario.call_action(&format_amend_call(1, &build_credit(9, [0, 0, 1])));
    let mut second = RecoveryScenario::new();
    second.back_up();
    second.topics = scenario.topics.clone();
    second.wallet = scenario.assert_recovers().remove(0);
    second.call_action(&format_adjust_call(&build_agent_adjustment("k", -1)));
    second.assert_recovers();
}

#[test]
fn a_log_that_comes_after_the_replay_is_refused_rather_than_paid_twice() {
    for has_backup_the_letter in [false, true] {
        let mut scenario = RecoveryScenario::new();
        scenario.back_up();
        scenario.insert_events(&[convert_to_dollars(&build_credit(1, [0, 0, 5_00]))]);
        scenario.back_up();
        scenario.call_action("dismiss_dead_letter(1, 'Paid manually')");
        scenario.call_action(&format_adjust_call(&build_agent_adjustment("k", 5_00)));
        scenario.insert_events(&[build_credit(1, [0, 0, 5_00])]);
        let (restored, seen) = &mut scenario.backups[usize::from(has_backup_the_letter)];
        restored.insert_events(&scenario.topics[*seen..]);
        assert!(apply_log_export(restored, &scenario.exports).unwrap_err().starts_with("WALLET_LETTER_CLOSED"));
        assert_eq!(restored.get_agent_balance(), 5_00);
    }
}

#[test]
fn a_damaged_export_is_refused_whole() {
    let mut scenario = RecoveryScenario::new();
    scenario.back_up();
    scenario.insert_events(
        &(1..=200).map(|number| convert_to_dollars(&build_credit(number, [1, 1, 1]))).collect::<Vec<_>>(),
    );
    scenario.call_action("dismiss_dead_letters(ARRAY(SELECT id FROM wallet.dead_letters), 'Test events')");
    let (lines, restored) = (scenario.exports.clone(), &mut scenario.backups[0].0);
    assert_eq!(lines.len(), 3);
    let cut = [&lines[..2], &[lines[2][..99].to_owned()]].concat();
    for damaged in [&lines[..1], &lines[..2], &lines[1..], &cut, &["{}".to_owned()], &["7".to_owned()]] {
        assert!(apply_log_export(restored, damaged).unwrap_err().starts_with("WALLET_PAYLOAD_INVALID"));
    }
    for other in ["'wallet.roster'", "NULL"] {
        restored.assert_action_fails(&format!("apply_operator_log({other})"), "WALLET_PAYLOAD_INVALID");
    }
    assert_eq!(restored.count_rows("wallet.dead_letters"), 0);
    scenario.assert_recovers();
}

#[test]
fn what_belongs_to_the_lost_journal_is_skipped() {
    let mut scenario = RecoveryScenario::new();
    scenario.back_up();
    scenario.insert_events(&[build_payout(1, &[(2, AGENT, 9_00)])]);
    scenario.wallet.execute("SELECT wallet.close_period('2026-01-01Z'); SELECT wallet.set_approval_threshold(1)");
    scenario.call_action(&format_cover_call(1));
    assert_eq!(scenario.wallet.count_rows("wallet.export_operator_log(after_id => 2)"), 1);
    scenario.backups[0].0.execute("SELECT wallet.close_period('2026-02-01Z')");
    assert_eq!(
        apply_log_export(&mut scenario.backups[0].0, &scenario.exports).unwrap(),
        ["close_period|skipped", "set_approval_threshold|applied", "request_approval|skipped"]
    );
}

/// Events of three months keep coming, many of them late, while the months are closed one by one.
#[test]
fn closed_months_come_back_with_their_figures_from_a_backup_that_is_older_than_the_closes() {
    const CLOSES: &str = "SELECT until, closed_at, closed_by, reason, debit, owed, digest FROM wallet.closed_periods";
    let query_figures = |wallet: &mut Wallet| {
        wallet.query_rows(
            "SELECT c.until, b.* FROM wallet.closed_periods c, wallet.trial_balance(c.starts, c.until, 'booked') b;
             SELECT holder_id, accrual_id, owed FROM wallet.ageing((SELECT max(until) FROM wallet.closed_periods))",
        )
    };
    let deliver = |wallet: &mut Wallet, events: &[(Event, String)]| {
        events.iter().for_each(|(event, at)| wallet.insert_event_at(event, at))
    };
    let mut random = fastrand::Rng::with_seed(1);
    let (mut scenario, mut topics) = (RecoveryScenario::new(), Vec::new());
    scenario.back_up();
    // The periods end as the test runs, so that what is late for one is booked in the next.
    let mut moments = vec![scenario.wallet.query_scalar("SELECT quote_literal(clock_timestamp())")];
    for month in 0..4 {
        for step in 0..12 {
            if step == 6 && month < 3 {
                moments.push(scenario.wallet.query_scalar("SELECT quote_literal(clock_timestamp())"));
            } else if step == 9 && month < 3 {
                scenario
                    .wallet
                    .execute(&format!("SELECT wallet.close_period({}, reason => 'month {month}')", moments[month + 1]));
            }
            let number = topics.len() as u32 + 1;
            topics.push((build_credit(number, [0, 0, 1 << number]), random.choice(&moments).unwrap().clone()));
            deliver(&mut scenario.wallet, &topics[topics.len() - 1..]);
        }
        scenario.backups.push((scenario.wallet.dump_and_restore(DumpFormat::Plain), topics.len()));
    }
    let exports = export_log(&mut scenario.wallet);
    let mut spare = scenario.backups[0].0.dump_and_restore(DumpFormat::Plain);
    for (index, (restored, seen)) in scenario.backups.iter_mut().enumerate().take(3) {
        let results = |then: &str| {
            (0..3)
                .map(|close| format!("close_period|{}", if close < index { "known" } else { then }))
                .collect::<Vec<_>>()
        };
        assert_eq!(apply_log_export(restored, &exports).unwrap(), results("deferred"));
        let mut unseen = topics[*seen..].to_vec();
        random.shuffle(&mut unseen);
        deliver(restored, &unseen);
        assert_eq!(apply_log_export(restored, &exports).unwrap(), results("applied"));
        deliver(restored, &[(build_credit(99, [0, 0, 1]), moments[0].clone())]);
        assert_eq!(query_figures(restored), query_figures(&mut scenario.wallet), "from the backup after {seen} events");
        assert_eq!(restored.query_rows(CLOSES), scenario.wallet.query_rows(CLOSES));
        restored.dump_and_restore(DumpFormat::Plain).assert_invariants();
    }

    let moved = "SELECT count(moved_in) > 0, count(moved_out) > 0 FROM wallet_internal.closes";
    assert_eq!(
        scenario.backups[0].0.query_scalar(moved),
        "t|t",
        "the replay would have booked some too late, and some too early"
    );

    deliver(&mut spare, &topics[1..]);
    let again = export_log(&mut scenario.backups[0].0);
    assert_eq!(apply_log_export(&mut spare, &again).unwrap(), ["close_period|deferred"; 3], "one event is missing");
    deliver(&mut spare, &topics);
    apply_log_export(&mut spare, &again).unwrap();
    assert_eq!(
        query_figures(&mut spare),
        query_figures(&mut scenario.wallet),
        "from the recovered ledger's own export"
    );
}
