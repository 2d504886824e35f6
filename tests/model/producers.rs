//! Events as the producers of connect/mappings write them.

use crate::events::*;
use serde_json::{Value, json};

/// In the order of their declaration, which gives their numbers.
const ENUMS: [&[&str]; 4] = [
    &["Platform", "Agency", "Agent"],
    &["Pending", "Approved", "Paid", "Cancelled"],
    &["Draft", "PendingPayment", "Paid", "Rejected", "Cancelled"],
    &["AgentCommission", "ReferralCommission"],
];

fn find_enum_number(field: &str, name: &str, is_payout: bool) -> Option<usize> {
    let names = match field {
        "RecipientType" => ENUMS[0],
        "Status" | "FromStatus" | "ToStatus" => ENUMS[if is_payout { 2 } else { 1 }],
        "Kind" => ENUMS[3],
        _ => return None,
    };
    names.iter().position(|each| *each == name)
}

/// Calls `change` on every field, with its name.
fn map_fields(json: &Value, change: &impl Fn(&str, Value) -> (String, Value)) -> Value {
    match json {
        Value::Object(fields) => fields.iter().map(|(name, value)| change(name, map_fields(value, change))).collect(),
        Value::Array(rows) => rows.iter().map(|row| map_fields(row, change)).collect(),
        other => other.clone(),
    }
}

fn parse_payload(event: &Event) -> Value {
    serde_json::from_str(&event.payload).expect("JSON")
}

fn encode_enums_as_numbers(event: &Event) -> Value {
    map_fields(&parse_payload(event), &|name, value| {
        let number = value.as_str().and_then(|text| find_enum_number(name, text, event.topic.contains("payout")));
        (name.to_owned(), number.map_or(value, Value::from))
    })
}

/// Enums are numbers, non-ASCII characters are escaped, and a DateTime of no kind has no offset.
pub fn encode_system_text_json(event: &Event) -> String {
    let mut payload = encode_enums_as_numbers(event);
    payload["OccurredAt"] = json!("2026-03-05T10:00:00.1234567");
    let escape = |unit: u16| if unit < 128 { char::from(unit as u8).to_string() } else { format!("\\u{unit:04X}") };
    payload.to_string().encode_utf16().map(escape).collect()
}

/// The name of the producer's class for the event.
pub fn get_message_type(event: &Event) -> &'static str {
    match event.topic.as_str() {
        MONEY_RECEIVED => "CommissionMoneyReceived",
        DISTRIBUTION_ADJUSTED => "CommissionDistributionAdjusted",
        REFERRAL_ACCRUALS if event.payload.contains("ToStatus") => "ReferralAccrualStatusChanged",
        REFERRAL_ACCRUALS => "ReferralAccrualCreated",
        PAYOUT_ORDERS => "PayoutOrderStatusChanged",
        _ => "UserDisplayChanged",
    }
}

/// Indented and in camelCase, with enums as numbers and decimals as strings.
pub fn encode_masstransit(event: &Event, id: &str) -> String {
    let message = map_fields(&encode_enums_as_numbers(event), &|name, value| {
        (name[..1].to_lowercase() + &name[1..], if name == "Value" { value.to_string().into() } else { value })
    });
    let namespace = if event.topic == USER_DISPLAY { "Identity" } else { "Rewards" };
    let message_types =
        [format!("urn:message:{namespace}:{}", get_message_type(event)), "urn:message:Shared:IEvent".into()];
    let envelope = json!({
        "messageId": id, "requestId": null, "conversationId": id, "messageType": message_types,
        "message": message, "expirationTime": null, "sentTime": "2026-03-05T07:00:00.1234567Z", "headers": {},
    });
    format!("{envelope:#}")
}

/// In structured mode.
pub fn encode_cloudevent(event: &Event, id: &str) -> String {
    let envelope = json!({
        "specversion": "1.0", "type": event.topic, "source": "/rewards", "id": id,
        "time": "2026-03-05T07:00:00.123456Z", "datacontenttype": "application/json", "data": parse_payload(event),
    });
    envelope.to_string()
}
