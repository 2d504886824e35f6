//! Small cases, in every order.

use crate::ledger::{Ledger, to_record};
use serde_json::json;
use wallet_core::engine::ExportedAction;
use wallet_model::events::*;

fn list_permutations(events: &[Event]) -> Vec<Vec<Event>> {
    let list_starting_with = |index: usize| {
        let mut rest = events.to_vec();
        let first = rest.remove(index);
        list_permutations(&rest).into_iter().map(move |order| [vec![first.clone()], order].concat())
    };
    if events.is_empty() { vec![Vec::new()] } else { (0..events.len()).flat_map(list_starting_with).collect() }
}

/// The agency's and the agent's.
fn get_holder_balances(ledger: &Ledger) -> [i64; 2] {
    let balances = ledger.get_balances();
    [("AgencyCommission", AGENCY), ("AgentCommission", AGENT)]
        .map(|(kind, holder)| balances.get(&(kind.to_owned(), Some(holder))).copied().unwrap_or(0))
}

#[track_caller]
fn assert_every_order_gives(start: &Ledger, events: &[Event], expected: [i64; 2]) {
    for order in list_permutations(events) {
        let mut ledger = start.clone();
        order.chunks(1).for_each(|event| ledger.insert_events(event));
        assert_eq!((get_holder_balances(&ledger), ledger.list_open_dead_letters().len()), (expected, 0), "{order:?}");
        ledger.assert_invariants();
    }
}

#[test]
fn adjustments_that_swing_both_ways_after_a_payout_need_no_netting() {
    let events = [
        build_credit(1, [0, 0, 10]),
        build_credit(2, [0, 10, 0]),
        build_adjustment(1, 3, [10, 0], 10),
        build_payout(3, &[(4, AGENT, 20)]),
        build_adjustment(1, 2, [0, 10], -10),
        build_adjustment(2, 2, [10, 0], 10),
    ];
    assert_every_order_gives(&Ledger::new(), &events, [0, 0]);
}

/// Applies the log entry that release 0.2.0 wrote for a `SettlesLetter` adjustment to the agent.
fn settle_as_release_0_2(ledger: &mut Ledger, rejected: &Event, change: i64) {
    let key = json!({ "kind": "Adjustment", "source_id": build_id(0x5e) });
    let subject = json!({ "actor_user_id": ADMIN, "by_hand": { "kind": "Manual", "dead_letter_id": 1 } });
    let transfer = json!({ "key": key, "subject": subject, "account_kind": "AgentCommission", "holder_id": AGENT, "change": format_roubles(change) });
    let record = to_record(&Event::new("wallet:prepared", json!({ "moves": [transfer] }).to_string()));
    let details = json!({ "redo": { "letter_ids": [1], "posts": [record] } }).to_string();
    let action: ExportedAction = serde_json::from_value(json!({
        "entry": { "action_id": build_id(0x5e), "at": 1, "login": "dba", "action": "post_manual_adjustment", "subject": "k", "details": details },
        "dead_letters": [{ "record": to_record(rejected), "dismissal": ["dba", "Settled"] }],
    }))
    .unwrap();
    ledger.replay_log(&[action]);
}

fn retry_by_id(ledger: &mut Ledger, id: i64) {
    ledger.run_action(&json!({ "action": "retry_dead_letters", "ids": [id], "by_id": true })).unwrap();
}

#[test]
fn a_retry_after_an_old_settlement_posts_only_the_difference() {
    let funding = [build_credit(1, [0, 50, 50])];
    for (event, settled, expected) in [
        (build_credit(2, [5, 10, 30]), 30, [60, 80]),
        (build_credit(2, [5, 10, 30]), 25, [60, 80]),
        (build_credit(2, [0, 0, 30]), 30, [50, 80]),
        (build_adjustment(1, 2, [50, 50], 7), 7, [43, 57]),
        (build_payout(3, &[(4, AGENT, 8), (5, AGENT, 9)]), -8, [50, 33]),
        (build_payout(3, &[(4, AGENT, 8), (5, AGENT, 9)]), -17, [50, 33]),
    ] {
        let mut ledger = Ledger::new();
        ledger.insert_events(&funding);
        settle_as_release_0_2(&mut ledger, &event.replace(":643", ":840"), settled);
        ledger.insert_events(std::slice::from_ref(&event));
        assert_eq!(get_holder_balances(&ledger), [50, 50 + settled]);
        retry_by_id(&mut ledger, 2);
        assert_every_order_gives(&ledger, &[event, funding[0].clone()], expected);
    }
}

#[test]
fn versions_around_a_settled_one_end_right() {
    let mut ledger = Ledger::new();
    ledger.insert_events(&[build_credit(1, [0, 50, 50])]);
    settle_as_release_0_2(&mut ledger, &build_adjustment(1, 3, [40, 60], 7).replace(":643", ":840"), 7);
    let earlier = build_adjustment(1, 2, [50, 50], 10);
    assert_every_order_gives(&ledger, std::slice::from_ref(&earlier), [33, 67]);
    assert_every_order_gives(&ledger, &[earlier, build_adjustment(1, 4, [33, 67], 1)], [32, 68]);
}

#[test]
fn the_hash_chain_covers_a_revision() {
    let mut ledger = Ledger::new();
    ledger.insert_events(&[build_credit(1, [0, 5, 5]), build_adjustment(1, 2, [5, 5], 0)]);
    let mut forged = ledger.clone();
    let state = std::rc::Rc::make_mut(&mut forged.tables.covers[0].cover).source_state.as_mut().unwrap();
    *state = state.replace(r#""pool":"0.10""#, r#""pool":"0.11""#);
    assert_eq!(forged.audit_journal(), ["head"]);
    ledger.insert_events(&[build_credit(5, [1, 1, 1])]);
    ledger.tables.covers.pop();
    assert_eq!(ledger.audit_journal(), ["hash_chain"]);
}
