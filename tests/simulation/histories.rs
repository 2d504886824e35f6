//! Random histories, mistakes, orders, operators and restores, against the model.

use crate::ledger::Ledger;
use crate::operator::{OperatorModel, build_manual_adjustment, set_threshold};
use crate::producer::{Delivery, deliver_history};
use fastrand::Rng;
use serde_json::json;
use std::collections::BTreeMap;
use wallet_core::engine::{DeadLetterState, ReplayStatus};
use wallet_core::model::{AdjustmentKind, ErrorCode, Named};
use wallet_model::events::Fact;
use wallet_model::history::HistoryGenerator;
use wallet_model::model::{Balances, Model, remove_zeros};

fn compute_expected_balances(facts: &[Fact], operator: &OperatorModel) -> Balances {
    let mut facts = facts.to_vec();
    for fact in &mut facts {
        if let Fact::Payout { items, .. } = fact {
            items.retain(|(id, _, _)| !operator.dismissed_items.contains(id));
        }
    }
    let mut balances = Model::from_facts(&facts).balances;
    operator.adjusted.iter().for_each(|(account, change)| *balances.entry(account.clone()).or_default() += change);
    remove_zeros(balances)
}

/// In a random order and in random batches, about a third of them twice.
fn insert_delivery(ledger: &mut Ledger, delivery: &Delivery, rng: &mut Rng, mut after_batch: impl FnMut(&mut Ledger)) {
    let mut events = delivery.events.clone();
    events.extend((0..events.len() / 2).map(|_| rng.choice(&delivery.events).unwrap().clone()));
    rng.shuffle(&mut events);
    events.extend_from_slice(&delivery.resent);
    let mut remaining = &events[..];
    while !remaining.is_empty() {
        ledger.insert_events(remaining.split_off(..rng.usize(1..=remaining.len().min(8))).unwrap());
        after_batch(ledger);
    }
}

/// Lends every holder funds while `callback` runs. Corrections can need each other's money once payouts have left.
fn with_lent_funds(ledger: &mut Ledger, callback: impl FnOnce(&mut Ledger)) {
    set_threshold(ledger, None);
    let accounts: Vec<_> = ledger.tables.accounts.values().map(|account| account.key).collect();
    let adjust_all = |ledger: &mut Ledger, change: i64| {
        for (kind, holder) in accounts.iter().filter_map(|account| Some((account.kind.name(), account.holder?))) {
            let key = format!("loan {}", ledger.state.last_log_id);
            ledger.run_action(&build_manual_adjustment(&key, kind, holder, change)).unwrap();
        }
    };
    adjust_all(ledger, 10_000);
    callback(ledger);
    adjust_all(ledger, -10_000);
}

/// Returns true if corrections needed lent funds.
fn finish_corrections(ledger: &mut Ledger, operator: &mut OperatorModel, delivery: &Delivery) -> bool {
    let mut correct = |ledger: &mut Ledger| {
        for _ in 0..3 {
            operator.try_restatements(ledger);
            for dead_letter in ledger.list_open_dead_letters() {
                operator.repair_dead_letter(ledger, &dead_letter, delivery);
            }
        }
        let is_accepted = |payload: &[u8]| delivery.acceptable.iter().any(|conflict| conflict.as_bytes() == payload);
        operator.pending_restatements.is_empty()
            && !ledger.list_open_dead_letters().iter().any(|open| is_accepted(open.record.payload.as_ref().unwrap()))
    };
    set_threshold(ledger, None);
    let needs_funds = !correct(ledger);
    if needs_funds {
        with_lent_funds(ledger, |ledger| assert!(correct(ledger)));
    }
    // What is left is wrong, and has no correction: oversized amounts, and events that a restatement has replaced.
    for dead_letter in ledger.list_open_dead_letters() {
        let codes = [ErrorCode::DistributionSumMismatch, ErrorCode::IdempotencyConflict];
        assert!(codes.into_iter().any(|code| dead_letter.has_error_code(code)), "{}", dead_letter.detail);
        ledger.run_action(&json!({ "action": "dismiss_dead_letter", "id": dead_letter.id })).unwrap();
    }
    needs_funds
}

/// Adds to `counts` what the history has exercised.
fn simulate_history(seed: u64, counts: &mut BTreeMap<&str, usize>) {
    let mut generator = HistoryGenerator::with_low_balances(seed, 1 + seed as usize % 3);
    let (facts, has_operator) = (generator.generate_mixed(6 + seed as usize % 30), seed % 2 == 1);
    let delivery = deliver_history(&mut generator, &facts, has_operator);
    let (mut operator, rng) = (OperatorModel::new(seed, &generator.users, &delivery), &mut generator.rng);
    let mut count = |name, is_exercised: bool| *counts.entry(name).or_default() += usize::from(is_exercised);

    let (mut ledger, mut backup, mut backup_rng) = (Ledger::new(), Ledger::new(), rng.fork());
    insert_delivery(&mut ledger, &delivery, rng, |ledger| {
        if has_operator {
            operator.act_at_random(ledger, &delivery);
            if backup_rng.u8(..10) == 0 {
                backup = ledger.clone();
            }
        }
    });
    count("lent funds", has_operator && finish_corrections(&mut ledger, &mut operator, &delivery));
    let expected = compute_expected_balances(&facts, &operator);
    assert_eq!((ledger.get_balances(), ledger.list_open_dead_letters().len()), (expected.clone(), 0));
    ledger.assert_invariants();
    ledger.assert_revisions_match_journal();

    let before = (ledger.state.head, ledger.state.last_dead_letter_id);
    insert_delivery(&mut ledger, &delivery, rng, |_| ());
    assert_eq!((ledger.state.head, ledger.state.last_dead_letter_id), before, "a replay posts and rejects nothing");

    let kinds: Vec<_> = ledger.tables.journal.iter().filter_map(|posted| posted.get_adjustment_kind()).collect();
    count("restatement", kinds.contains(&AdjustmentKind::Restatement));
    count("gap", ledger.state.adjustment_gaps > 0);
    count("superseded", ledger.tables.dead_letters.values().any(|dead_letter| dead_letter.superseded));
    for action in ["approve_adjustment", "reject_adjustment", "accept_dead_letter"] {
        count(action, ledger.tables.log.iter().any(|entry| entry.action == action));
    }
    if !has_operator {
        return;
    }

    let exported = ledger.export_log();
    backup.replay_log(&exported);
    insert_delivery(&mut backup, &delivery, rng, |_| ());
    assert!(!backup.replay_log(&exported).contains(&ReplayStatus::Applied), "a log applies once");
    let is_blocked = backup.list_open_dead_letters().iter().any(|open| open.state == DeadLetterState::Waiting);
    if is_blocked {
        with_lent_funds(&mut backup, |_| ());
    }
    count("lent funds after a restore", is_blocked);
    assert_eq!(backup.get_balances(), expected, "after a restore, the log and a replay");
    backup.assert_invariants();
    backup.assert_revisions_match_journal();
}

#[test]
fn any_history_in_any_order_ends_as_the_model() {
    let get_number = |name| std::env::var(name).ok().map(|text: String| text.parse::<u64>().expect(name));
    let seeds = get_number("SEED").map_or(0..get_number("HISTORIES").unwrap_or(2000), |seed| seed..seed + 1);
    let mut counts = BTreeMap::new();
    for seed in seeds.clone() {
        std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| simulate_history(seed, &mut counts)))
            .unwrap_or_else(|_| panic!("the history of SEED={seed} failed"));
    }
    println!("histories by what they exercised: {counts:?}");
    let history_count = seeds.count();
    for (name, count) in counts.into_iter().filter(|_| history_count >= 1000) {
        let is_rare = count * 50 < history_count;
        assert_eq!(is_rare, name.starts_with("lent funds"), "{name}: {count} of {history_count}");
    }
}
