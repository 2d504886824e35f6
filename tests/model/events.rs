//! Facts of the rewards service, and the payloads that it would send. Amounts are kopecks.

use serde_json::Value;
use uuid::Uuid;

pub const MONEY_RECEIVED: &str = "pin.rewards.commission-money-received.v1";
pub const DISTRIBUTION_ADJUSTED: &str = "pin.rewards.commission-distribution-adjusted.v1";
pub const REFERRAL_ACCRUALS: &str = "pin.rewards.referral-accruals.v1";
pub const PAYOUT_ORDERS: &str = "pin.rewards.payout-order-status-changed.v1";
pub const USER_DISPLAY: &str = "pin.identity.user-display.v1";
/// A manual adjustment has no topic.
const MANUAL: &str = "manual";

#[derive(Clone, Debug)]
pub struct Event {
    pub topic: String,
    pub payload: String,
}

impl Event {
    pub fn new(topic: &str, payload: impl Into<String>) -> Self {
        Self { topic: topic.to_owned(), payload: payload.into() }
    }

    pub fn get_function_name(&self) -> &'static str {
        match self.topic.as_str() {
            MONEY_RECEIVED => "post_commission_credit",
            DISTRIBUTION_ADJUSTED => "post_distribution_adjustment",
            REFERRAL_ACCRUALS => "post_referral_accrual",
            PAYOUT_ORDERS => "post_payout_order",
            MANUAL => "post_manual_adjustment",
            other => panic!("{other} has no function"),
        }
    }

    /// With the value at a JSON pointer set to `json`, or removed if that is empty.
    #[track_caller]
    pub fn with_field(&self, pointer: &str, json: &str) -> Self {
        let mut payload: Value = serde_json::from_str(&self.payload).expect("JSON");
        let (parent, name) = pointer.rsplit_once('/').expect("a pointer");
        match (payload.pointer_mut(parent).expect(pointer), json) {
            (Value::Object(object), "") => drop(object.shift_remove(name).expect(pointer)),
            (Value::Array(array), "") => drop(array.remove(name.parse().expect("an index"))),
            (object, _) => object[name] = serde_json::from_str(json).expect(json),
        }
        Self::new(&self.topic, payload.to_string())
    }

    #[track_caller]
    pub fn replace(&self, from: &str, to: &str) -> Self {
        assert!(self.payload.contains(from), "{from} is not in {}", self.payload);
        Self::new(&self.topic, self.payload.replace(from, to))
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Accrual {
    pub id: Uuid,
    pub agency: Uuid,
    pub agent: Uuid,
}

#[derive(Clone, Debug)]
pub enum Fact {
    /// The shares of the platform, the agency and the agent.
    Credit(Accrual, [i64; 3]),
    /// `old` is the agency's share and the agent's.
    Adjustment { accrual: Accrual, version: i64, old: [i64; 2], to_agent: i64 },
    /// `from` is empty on a created event.
    Referral { id: Uuid, partner: Uuid, amount: i64, from: &'static str, to: &'static str },
    /// Items are an id, a recipient and an amount.
    Payout { id: Uuid, kind: &'static str, status: &'static str, items: Vec<(Uuid, Uuid, i64)> },
}

impl Fact {
    pub fn to_event(&self) -> Event {
        match self {
            Self::Credit(Accrual { id, agency, agent }, shares) => {
                let format_row = |kind: &str, user: &str, share: i64| {
                    format!(r#"{{"RecipientType":"{kind}","RecipientUserId":{user},"Amount":{}}}"#, format_money(share))
                };
                let rows = [
                    format_row("Platform", "null", shares[0]),
                    format_row("Agency", "null", shares[1]),
                    format_row("Agent", &format!("\"{agent}\""), shares[2]),
                ]
                .join(",");
                let total = format_money(shares.iter().sum());
                Event::new(
                    MONEY_RECEIVED,
                    format!(
                        r#"{{"Id":"{id}","TenantId":"{agency}","CommissionAmount":{total},"Distributions":[{rows}]}}"#
                    ),
                )
            }
            Self::Adjustment { accrual: Accrual { id, agency, agent }, version, old, to_agent } => {
                let parties = format!(r#""AccrualId":"{id}","TenantId":"{agency}","AgentUserId":"{agent}""#);
                let agency = format!(
                    r#""OldAgencyAmount":{},"NewAgencyAmount":{}"#,
                    format_money(old[0]),
                    format_money(old[0] - to_agent)
                );
                let agent = format!(
                    r#""OldAgentAmount":{},"NewAgentAmount":{}"#,
                    format_money(old[1]),
                    format_money(old[1] + to_agent)
                );
                Event::new(
                    DISTRIBUTION_ADJUSTED,
                    format!(r#"{{{parties},{agency},{agent},"Reason":"Пересмотр долей","Version":{version}}}"#),
                )
            }
            Self::Referral { id, partner, amount, from, to } => {
                let status = if from.is_empty() {
                    format!(r#""Status":"{to}""#)
                } else {
                    format!(r#""FromStatus":"{from}","ToStatus":"{to}""#)
                };
                Event::new(
                    REFERRAL_ACCRUALS,
                    format!(
                        r#"{{"ReferralAccrualId":"{id}","PartnerUserId":"{partner}","Amount":{},{status}}}"#,
                        format_money(*amount)
                    ),
                )
            }
            Self::Payout { id, kind, status, items } => {
                let format_item = |(id, user, amount): &(Uuid, Uuid, i64)| {
                    format!(r#"{{"ItemId":"{id}","RecipientUserId":"{user}","Amount":{}}}"#, format_money(*amount))
                };
                let items = items.iter().map(format_item).collect::<Vec<_>>().join(",");
                Event::new(
                    PAYOUT_ORDERS,
                    format!(r#"{{"PayoutOrderId":"{id}","Kind":"{kind}","ToStatus":"{status}","Items":[{items}]}}"#),
                )
            }
        }
    }
}

pub fn to_events(facts: &[Fact]) -> Vec<Event> {
    facts.iter().map(Fact::to_event).collect()
}

pub fn format_roubles(kopecks: i64) -> String {
    format!("{}{}.{:02}", if kopecks < 0 { "-" } else { "" }, kopecks.abs() / 100, kopecks.abs() % 100)
}

fn format_money(kopecks: i64) -> String {
    format!(
        r#"{{"Value":{},"CurrencyId":643,"CurrencySnapshot":{{"Code":"RUB","Symbol":"₽"}}}}"#,
        format_roubles(kopecks)
    )
}

pub fn build_manual_adjustment(key: &str, account: &str, kopecks: i64) -> Event {
    let amount = format_money(kopecks);
    Event::new(
        MANUAL,
        format!(
            r#"{{"IdempotencyKey":"{key}","AccountId":"{account}","Amount":{amount},"Reason":"By hand","ActorUserId":"{ADMIN}"}}"#
        ),
    )
}

pub fn build_user_display(user: Uuid, name: &str, company: Option<Uuid>, version: i64) -> Event {
    let company = company.map_or("null".to_owned(), |company| format!("\"{company}\""));
    Event::new(
        USER_DISPLAY,
        format!(r#"{{"UserId":"{user}","DisplayName":"{name}","CompanyId":{company},"Version":{version}}}"#),
    )
}

/// The sample stream in tests/data.
pub fn load_sample_events() -> Vec<Event> {
    load_events("tests/data/rewards.jsonl")
}

pub fn load_events(file: &str) -> Vec<Event> {
    let parse_line = |line: &str| {
        let record: Value = serde_json::from_str(line).expect("JSON");
        Event::new(record["topic"].as_str().expect("a topic"), record["value"].as_str().expect("a value"))
    };
    crate::read_file(file).lines().map(parse_line).collect()
}

// Fixed parties for examples, whose ids derive from small numbers.

pub const AGENT: Uuid = build_id(0xa1);
pub const OTHER_AGENT: Uuid = build_id(0xa2);
pub const PARTNER: Uuid = build_id(0xb1);
pub const AGENCY: Uuid = build_id(0xc1);
pub const OTHER_AGENCY: Uuid = build_id(0xc2);
pub const ADMIN: Uuid = build_id(0xd1);

pub const fn build_id(number: u32) -> Uuid {
    Uuid::from_u128(0xabcdefab_0000_4000_8000_000000000000 + number as u128)
}

pub fn build_accrual(number: u32) -> Accrual {
    Accrual { id: build_id(number), agency: AGENCY, agent: AGENT }
}

pub fn build_credit(number: u32, shares: [i64; 3]) -> Event {
    Fact::Credit(build_accrual(number), shares).to_event()
}

pub fn build_adjustment(number: u32, version: i64, old: [i64; 2], to_agent: i64) -> Event {
    Fact::Adjustment { accrual: build_accrual(number), version, old, to_agent }.to_event()
}

pub fn build_referral(number: u32, amount: i64, from: &'static str, to: &'static str) -> Event {
    Fact::Referral { id: build_id(number), partner: PARTNER, amount, from, to }.to_event()
}

/// A paid order of agents' commissions.
pub fn build_payout(number: u32, items: &[(u32, Uuid, i64)]) -> Event {
    let items = items.iter().map(|&(item, user, amount)| (build_id(item), user, amount)).collect();
    Fact::Payout { id: build_id(number), kind: "AgentCommission", status: "Paid", items }.to_event()
}
