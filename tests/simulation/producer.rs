//! Delivers a true history with a producer's mistakes, and lists the corrections that they need.

use serde_json::{Value, json};
use uuid::Uuid;
use wallet_model::events::*;
use wallet_model::history::HistoryGenerator;

#[derive(Default)]
pub struct Delivery {
    /// In any order.
    pub events: Vec<Event>,
    /// After `events`, as in the same partition.
    pub resent: Vec<Event>,
    /// Each must succeed once.
    pub restatements: Vec<Value>,
    /// The payload of a rejected event, and what it should have been.
    pub amendments: Vec<(String, String)>,
    /// The payloads of conflicts that are right.
    pub acceptable: Vec<String>,
    /// Orders that the bank returned.
    pub returned_items: Vec<Uuid>,
}

pub fn build_restatement(accrual: Accrual, shares: Option<[i64; 3]>) -> Value {
    let recipients = [("Platform", None), ("Agency", Some(accrual.agency)), ("Agent", Some(accrual.agent))];
    let to_row =
        |((kind, id), amount)| json!({ "recipient_type": kind, "recipient_id": id, "amount": format_roubles(amount) });
    let rows: Value = recipients.into_iter().zip(shares.into_iter().flatten()).map(to_row).collect();
    json!({ "action": "restate_source", "kind": "Commission", "source_id": accrual.id, "payload": rows.to_string(), "dry_run": false })
}

/// With `needs_operator`, some of the mistakes need a correction.
pub fn deliver_history(generator: &mut HistoryGenerator, facts: &[Fact], needs_operator: bool) -> Delivery {
    let mut delivery = Delivery::default();
    let mut has_wrong_agent = false;
    for (index, fact) in facts.iter().enumerate() {
        let mistake = generator.rng.u8(..if needs_operator { 24 } else { 12 });
        let is_adjusted_later = matches!(facts.get(index + 1), Some(Fact::Adjustment { .. }));
        match fact.clone() {
            Fact::Adjustment { accrual, version, old, to_agent } => {
                let new = [old[0] - to_agent, old[1] + to_agent];
                // Versions are spread out, to leave room for mistakes between them.
                let build = |offset, old: [i64; 2], new: [i64; 2]| {
                    Fact::Adjustment { accrual, version: version * 4 + offset, old, to_agent: new[1] - old[1] }
                        .to_event()
                };
                let event = build(0, old, new);
                match mistake {
                    0 if is_adjusted_later => {}
                    1 => delivery.events.push(build(0, [old[0] + old[1], 0], new)),
                    2 => delivery.events.extend([event, build(1, old, new)]),
                    3 if old != [0, 0] => {
                        delivery.events.extend([event, build(-1, old.map(|n| n * 10), new.map(|n| n * 10))])
                    }
                    12 if old != [0, 0] => {
                        delivery.events.extend([event, build(2, old.map(|n| n * 10), new.map(|n| n * 10))])
                    }
                    13 if !is_adjusted_later => {
                        let Some(Fact::Credit(_, [platform, ..])) =
                            facts[..index].iter().rfind(|fact| matches!(fact, Fact::Credit(..)))
                        else {
                            unreachable!("an adjustment follows its credit")
                        };
                        if old != [0, 0] {
                            // An earlier restatement of this accrual, if it were approved last, would state stale shares.
                            delivery.restatements.retain(|earlier| earlier["source_id"] != json!(accrual.id));
                            delivery.restatements.push(build_restatement(accrual, Some([*platform, new[0], new[1]])));
                        }
                        delivery.events.push(event);
                    }
                    _ => delivery.events.push(event),
                }
            }
            Fact::Credit(accrual, shares) if shares != [0; 3] && mistake >= 12 => {
                let event = fact.to_event();
                match mistake {
                    12 => {
                        let duplicate = Accrual { id: generator.generate_id(), ..accrual };
                        delivery.events.extend([event, Fact::Credit(duplicate, shares).to_event()]);
                        delivery.restatements.push(build_restatement(duplicate, None));
                    }
                    // Two agents who were credited each other's accruals, and paid, need a manual adjustment.
                    13 | 14 if !has_wrong_agent => {
                        has_wrong_agent = true;
                        let agent = *generator.rng.choice(&generator.users).unwrap();
                        delivery.events.push(Fact::Credit(Accrual { agent, ..accrual }, shares).to_event());
                        delivery
                            .restatements
                            .extend((agent != accrual.agent).then(|| build_restatement(accrual, Some(shares))));
                    }
                    15 => {
                        let invalid = event.with_field("/CommissionAmount/Value", "99");
                        delivery.amendments.push((invalid.payload.clone(), event.payload.clone()));
                        delivery.events.push(invalid);
                        delivery.events.extend(generator.rng.bool().then_some(event));
                    }
                    16 if !is_adjusted_later => {
                        delivery
                            .events
                            .push(Fact::Credit(accrual, [shares[0] + 1, shares[1], shares[2] + 2]).to_event());
                        delivery.acceptable.push(event.payload.clone());
                        delivery.resent.push(event);
                    }
                    _ => delivery.events.push(event),
                }
            }
            Fact::Payout { kind, status: "Paid", items, .. } if mistake >= 20 => {
                let items: Vec<_> =
                    items.into_iter().map(|(_, user, amount)| (generator.generate_id(), user, amount)).collect();
                delivery.returned_items.extend(items.iter().map(|(id, ..)| id));
                let paid = Fact::Payout { id: generator.generate_id(), kind, status: "Paid", items }.to_event();
                let returned = paid.with_field("/FromStatus", "\"Paid\"").with_field("/ToStatus", "\"Rejected\"");
                delivery.acceptable.push(returned.payload.clone());
                delivery.events.extend([paid, returned, fact.to_event()]);
            }
            _ => delivery.events.push(fact.to_event()),
        }
    }
    delivery
}
