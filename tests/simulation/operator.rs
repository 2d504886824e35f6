//! An operator who acts at random, and tracks what that should do to the balances.

use crate::ledger::{Ledger, build_operator};
use crate::producer::Delivery;
use fastrand::Rng;
use serde_json::{Value, json};
use std::collections::HashSet;
use uuid::Uuid;
use wallet_core::engine::{ActionStatus, DeadLetter, DeadLetterState, StoreReader};
use wallet_core::model::{ErrorCode, Named, OperationKind};
use wallet_model::events::{ADMIN, build_id, format_roubles};
use wallet_model::model::Balances;

const APPROVER: Uuid = build_id(0xd2);

pub struct OperatorModel {
    rng: Rng,
    users: Vec<Uuid>,
    pub pending_restatements: Vec<Value>,
    /// Payout items that must never post.
    pub dismissed_items: HashSet<Uuid>,
    /// What manual adjustments and write-offs have moved.
    pub adjusted: Balances,
    reversible: Vec<(Uuid, Uuid, i64)>,
}

pub fn build_manual_adjustment(key: &str, kind: &str, holder: Uuid, change: i64) -> Value {
    let payload = json!({
        "IdempotencyKey": key, "AccountKind": kind, "HolderId": holder, "Amount": format_roubles(change),
        "Reason": "why", "ActorUserId": ADMIN, "DespiteLetters": true,
    });
    json!({ "action": "post_manual_adjustment", "payload": payload.to_string() })
}

pub fn set_threshold(ledger: &mut Ledger, kopecks: Option<i64>) {
    let request = json!({ "action": "set_approval_threshold", "amount": kopecks.map(format_roubles) });
    ledger.run_action_as(&request, build_operator("dba", ADMIN)).unwrap();
}

impl OperatorModel {
    pub fn new(seed: u64, users: &[Uuid], delivery: &Delivery) -> Self {
        Self {
            rng: Rng::with_seed(seed),
            users: users.to_vec(),
            pending_restatements: delivery.restatements.clone(),
            dismissed_items: HashSet::new(),
            adjusted: Balances::new(),
            reversible: Vec::new(),
        }
    }

    /// A second person approves or rejects what is pending. Returns the final status.
    fn request(&mut self, ledger: &mut Ledger, request: &Value) -> Result<ActionStatus, ErrorCode> {
        let result = ledger.run_action(request)?;
        let Some(key) = result.idempotency_key else { return Ok(result.status) };
        assert_eq!(ledger.run_action(request)?.status, ActionStatus::Pending, "a repeat");
        let [approve, reject] = ["approve_adjustment", "reject_adjustment"]
            .map(|action| json!({ "action": action, "idempotency_key": key }));
        for same_person in [build_operator("author", APPROVER), build_operator("approver", ADMIN)] {
            assert_eq!(ledger.run_action_as(&approve, same_person).unwrap_err(), ErrorCode::Forbidden);
        }
        if self.rng.u8(..4) > 0
            && let Ok(approved) = ledger.run_action_as(&approve, build_operator("approver", APPROVER))
        {
            assert_eq!(ledger.run_action(&reject).unwrap_err(), ErrorCode::IdempotencyConflict);
            return Ok(approved.status);
        }
        ledger.run_action(&reject).map(|result| result.status)
    }

    fn record_adjustment(&mut self, kind: &str, holder: Uuid, change: i64) {
        *self.adjusted.entry((kind.to_owned(), Some(holder))).or_default() += change;
        *self.adjusted.entry(("PlatformSettlement".to_owned(), None)).or_default() -= change;
    }

    pub fn act_at_random(&mut self, ledger: &mut Ledger, delivery: &Delivery) {
        let dead_letter = self.rng.choice(ledger.tables.dead_letters.values()).cloned();
        match (self.rng.u8(..12), dead_letter) {
            (0, _) => self.credit_user(ledger),
            (1, _) => {
                if let Some((transaction_id, user, change)) = self.rng.choice(&self.reversible).copied() {
                    let request = json!({ "action": "reverse_adjustment", "transaction_id": transaction_id });
                    if self.request(ledger, &request) == Ok(ActionStatus::Posted) {
                        self.record_adjustment("AgentCommission", user, -change);
                    }
                }
            }
            (2, _) => {
                let ids: Vec<i64> = ledger.list_open_dead_letters().iter().map(|dead_letter| dead_letter.id).collect();
                ledger.run_action(&json!({ "action": "retry_dead_letters", "ids": ids, "by_id": false })).unwrap();
            }
            (3, _) => set_threshold(ledger, self.rng.bool().then(|| self.rng.i64(0..10))),
            (4 | 5, _) => self.try_restatements(ledger),
            (6, Some(DeadLetter { id, .. })) => {
                drop(ledger.run_action(&json!({ "action": "post_dead_letter_partly", "id": id })))
            }
            (7, Some(dead_letter)) => self.write_off(ledger, dead_letter.id),
            (8, Some(dead_letter)) => self.dismiss_or_retry_order(ledger, &dead_letter, delivery),
            (_, Some(dead_letter)) => self.repair_dead_letter(ledger, &dead_letter, delivery),
            (_, None) => {}
        }
    }

    fn credit_user(&mut self, ledger: &mut Ledger) {
        let (user, change, index) =
            (*self.rng.choice(&self.users).unwrap(), self.rng.i64(1..10), ledger.tables.journal.len());
        let request = build_manual_adjustment(&ledger.state.last_log_id.to_string(), "AgentCommission", user, change);
        if self.request(ledger, &request).unwrap() == ActionStatus::Posted {
            assert_eq!(self.request(ledger, &request), Ok(ActionStatus::Duplicate));
            self.record_adjustment("AgentCommission", user, change);
            self.reversible.push((ledger.tables.journal[index].id, user, change));
        }
    }

    /// One fails while its source has not posted, or while a holder lacks the funds.
    pub fn try_restatements(&mut self, ledger: &mut Ledger) {
        for request in std::mem::take(&mut self.pending_restatements) {
            match self.request(ledger, &request) {
                Ok(ActionStatus::Posted | ActionStatus::Duplicate) => {}
                _ => self.pending_restatements.push(request),
            }
        }
    }

    fn write_off(&mut self, ledger: &mut Ledger, id: i64) {
        let shortfalls = ledger.with_engine(|engine| engine.list_dead_letter_shortfalls(id));
        if self.request(ledger, &json!({ "action": "cover_shortfall", "id": id })) == Ok(ActionStatus::Posted) {
            assert_eq!(ledger.tables.dead_letters[&id].state, DeadLetterState::Resolved);
            for (debit, balance) in shortfalls {
                self.record_adjustment(
                    debit.account.kind.name(),
                    debit.account.holder.unwrap(),
                    (-debit.change - balance).0 as i64,
                );
            }
        }
    }

    fn dismiss_or_retry_order(&mut self, ledger: &mut Ledger, dead_letter: &DeadLetter, delivery: &Delivery) {
        let keys =
            ledger.parser.list_summaries(&dead_letter.record).into_iter().filter_map(|summary| summary.get_key());
        let unposted =
            keys.filter(|key| key.kind == OperationKind::PayoutDebit && ledger.tables.get_transaction(*key).is_none());
        let items: Vec<Uuid> =
            unposted.map(|key| key.source_id).filter(|id| !delivery.returned_items.contains(id)).collect();
        if items.is_empty() {
        } else if !dead_letter.is_open() {
            self.request(ledger, &json!({ "action": "retry_dead_letters", "ids": [dead_letter.id], "by_id": true }))
                .unwrap();
            if ledger.tables.dead_letters[&dead_letter.id].state == DeadLetterState::Resolved {
                self.dismissed_items.retain(|item| !items.contains(item));
            }
        } else if self.request(ledger, &json!({ "action": "dismiss_dead_letter", "id": dead_letter.id }))
            == Ok(ActionStatus::Dismissed)
        {
            self.dismissed_items.extend(items);
        }
    }

    /// Amends or accepts it, if it is one of those mistakes.
    pub fn repair_dead_letter(&mut self, ledger: &mut Ledger, dead_letter: &DeadLetter, delivery: &Delivery) {
        let (id, payload) = (dead_letter.id, str::from_utf8(dead_letter.record.payload.as_ref().unwrap()).unwrap());
        if let Some((_, corrected)) = delivery.amendments.iter().find(|(invalid, _)| invalid == payload) {
            let _ = self.request(ledger, &json!({ "action": "amend_dead_letter", "id": id, "payload": corrected }));
        } else if delivery.acceptable.iter().any(|conflict| conflict == payload) {
            let _ = self.request(ledger, &json!({ "action": "accept_dead_letter", "id": id }));
        }
    }
}
