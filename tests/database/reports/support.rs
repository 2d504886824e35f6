//! Builders and queries that the tests of the reports share.

use uuid::Uuid;
use wallet_tests::events::*;
use wallet_tests::history::HistoryGenerator;
use wallet_tests::session::Session;

/// A paid order with the id `number` and one item, `number + 1`, that names the accrual `accrual`.
pub fn build_named_payout(number: u32, accrual: u32, kopecks: i64) -> Event {
    with_id(&build_payout(number, &[(number + 1, AGENT, kopecks)]), "/Items/0/AccrualId", build_id(accrual))
}

pub fn with_id(event: &Event, pointer: &str, id: Uuid) -> Event {
    event.with_field(pointer, &format!("\"{id}\""))
}

pub fn reverse_adjustment(session: &mut Session, condition: &str) {
    let id = session.find_transaction_id(condition);
    assert_eq!(session.call_action(&format!("reverse_adjustment('{id}', 'A mistake', '{ADMIN}')")), "posted");
}

/// The agents' rows, as the accrual's last digit, the age and the amount.
pub fn list_ageing(session: &mut Session, moment: &str) -> Vec<String> {
    session.query_rows(&format!(
        "SELECT right(accrual_id::text, 1), age_days, owed FROM wallet.ageing({moment})
         WHERE account_kind = 'AgentCommission'"
    ))
}

/// The agents' rows, as the accrual's last digit and the three amounts.
pub fn list_accruals(session: &mut Session) -> Vec<String> {
    session.query_rows(
        "SELECT right(accrual_id::text, 1), credited, paid, outstanding FROM wallet.accruals
         WHERE account_kind = 'AgentCommission' ORDER BY accrual_id",
    )
}

#[track_caller]
pub fn assert_accruals_match_ageing(session: &mut Session) {
    assert_eq!(
        session.query_rows(
            "SELECT account_id, accrual_id, outstanding FROM wallet.accruals WHERE outstanding <> 0 ORDER BY 1, 2"
        ),
        session.query_rows(
            "SELECT account_id, accrual_id, owed FROM wallet.ageing() WHERE accrual_id IS NOT NULL ORDER BY 1, 2"
        )
    );
}

pub fn list_anomalies(session: &mut Session) -> Vec<String> {
    session.query_rows(
        "SELECT kind, right(source_id::text, 1), right(holder_id::text, 2), amount FROM wallet.anomalies ORDER BY 1, 2",
    )
}

pub fn build_receipt_credit(number: u32, receipt: u32) -> Event {
    let credit = with_id(&build_credit(number, [1_00, 2_00, 7_00]), "/DealId", build_id(0x70));
    with_id(&credit, "/ReceiptId", build_id(receipt))
}

/// `shares` are a recipient type, a recipient and kopecks. Returns the status or the error.
pub fn restate_source(session: &mut Session, kind: &str, id: Uuid, shares: &[(&str, Option<Uuid>, i64)]) -> String {
    let encode_share = |&(recipient_type, recipient, kopecks): &(&str, Option<Uuid>, i64)| {
        serde_json::json!({"recipient_type": recipient_type, "recipient_id": recipient.map(|id| id.to_string()),
                           "amount": format_roubles(kopecks)})
    };
    let shares: serde_json::Value = shares.iter().map(encode_share).collect();
    session.call_action(&format!("restate_source('{kind}', '{id}', '{shares}', 'Suspected fraud', '{ADMIN}')"))
}

/// Restates a random credit or payout item of `facts`: it is voided, halved or given to other parties.
/// Returns false if the ledger refuses, as it does for lack of funds.
pub fn restate_random_source(session: &mut Session, history: &mut HistoryGenerator, facts: &[Fact]) -> bool {
    let rng = &mut history.rng;
    let [agent, agency] = [&history.users, &history.agencies].map(|ids| rng.choice(ids).copied());
    let (kind, id, shares) = match rng.choice(facts).expect("a fact") {
        Fact::Credit(accrual, [platform, to_agency, to_agent]) => {
            let shares =
                [("Platform", None, platform / 2), ("Agency", agency, *to_agency), ("Agent", agent, *to_agent)];
            ("Commission", accrual.id, shares.to_vec())
        }
        Fact::Payout { kind: "AgentCommission", status: "Paid", items, .. } => {
            ("Payout", items[0].0, vec![("Agent", Some(items[0].1), items[0].2 / 2)])
        }
        _ => return false,
    };
    restate_source(session, kind, id, if rng.u8(..3) == 0 { &[] } else { &shares }) == "posted"
}
