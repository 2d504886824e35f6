//! The mappings of connect/mappings on their producers' formats, and the inputs of tests/data/cases/sql.

use serde_json::{Map, Value, json};
use wallet_tests::events::*;
use wallet_tests::history::HistoryGenerator;
use wallet_tests::model::Model;
use wallet_tests::producers::{encode_masstransit, get_message_type};
use wallet_tests::read_file;
use wallet_tests::wallet::Wallet;

fn install_with_example(name: &str) -> Wallet {
    let mut wallet = Wallet::install();
    let mappings = read_file(&format!("connect/mappings/{name}.json"));
    wallet.execute(&format!("SELECT wallet.set_mapping(key, value) FROM jsonb_each('{mappings}')"));
    wallet
}

/// Posts a random history as `encode` writes it, with each event's type in a header if `has_type_header`.
fn assert_history_posts(wallet: &mut Wallet, has_type_header: bool, encode: impl Fn(&Event) -> Event) {
    let facts = HistoryGenerator::new(22, 5).generate_mixed(200);
    let events = to_events(&facts);
    let types: Vec<_> = events.iter().map(|event| has_type_header.then(|| get_message_type(event))).collect();
    let (topics, payloads): (Vec<_>, Vec<_>) = events.iter().map(encode).map(|it| (it.topic, it.payload)).unzip();
    let sql = "INSERT INTO wallet.inbox (topic, payload, message_type)
               SELECT * FROM unnest($1::text[], $2::text[], $3::text[])";
    wallet.client.execute(sql, &[&topics, &payloads, &types]).unwrap();
    wallet.assert_matches_model(&Model::from_facts(&facts));
}

#[test]
fn masstransit_credits_only_the_listed_type_and_at_the_events_own_time() {
    for (example, topic, dead_letter_count) in
        [("masstransit", None, 1), ("masstransit-shared-topic", Some("rewards.events"), 0)]
    {
        let mut wallet = install_with_example(example);
        let encode = |event: &Event| Event::new(topic.unwrap_or(&event.topic), encode_masstransit(event, "id"));
        assert_history_posts(&mut wallet, false, encode);
        let credit = encode(&build_credit(1, [1, 1, 1]).with_field("/OccurredAt", "\"2026-02-28T20:00:00Z\""));
        let query = format!(
            "SELECT occurred_at AT TIME ZONE 'UTC' FROM wallet.ledger_transactions WHERE source_id = '{}'",
            build_id(1)
        );
        wallet.insert_events(&[credit.replace("MoneyReceived", "AccrualCancelled")]);
        assert_eq!((wallet.query_rows(&query).len(), wallet.count_open_dead_letters()), (0, dead_letter_count));
        wallet.insert_events(&[credit]);
        assert_eq!(wallet.query_scalar(&query), "2026-02-28 20:00:00");
    }
}

/// The outbox event router passes a `jsonb` column on as a string, which `JsonConverter` quotes.
#[test]
fn a_debezium_outbox_posts_by_its_type_header() {
    let encode = |event: &Event| Event::new("outbox.event.rewards", json!(event.payload).to_string());
    assert_history_posts(&mut install_with_example("debezium-outbox"), true, encode);
}

/// ProtoJSON: lowerCamelCase names, int64 as a string, enums by name, and no field that has its default value.
fn encode_proto3(name: &str, value: &Value, status_prefix: &str) -> Value {
    let to_object = |members: Vec<(String, Value)>| {
        let is_default = |value: &Value| value.is_null() || [json!(0), json!("0"), json!("")].contains(value);
        Value::from(members.into_iter().filter(|(_, value)| !is_default(value)).collect::<Map<_, _>>())
    };
    let to_enum = |prefix: &str, variant: &str| {
        let spell = |letter: char| format!("{}{}", if letter.is_uppercase() { "_" } else { "" }, letter.to_uppercase());
        json!(prefix.to_owned() + &variant.chars().map(spell).collect::<String>())
    };
    match (name, value) {
        (_, Value::Object(money)) if money.contains_key("Value") => {
            let kopecks: i64 = money["Value"].to_string().replace('.', "").parse().unwrap();
            let members = [
                ("currencyCode", json!("RUB")),
                ("units", json!((kopecks / 100).to_string())),
                ("nanos", json!(kopecks % 100 * 10_000_000)),
            ];
            to_object(members.map(|(name, value)| (name.to_owned(), value)).into())
        }
        (_, Value::Object(members)) => {
            let encode = |(name, value): (&String, _)| {
                (name[..1].to_lowercase() + &name[1..], encode_proto3(name, value, status_prefix))
            };
            to_object(members.iter().map(encode).collect())
        }
        (_, Value::Array(rows)) => rows.iter().map(|row| encode_proto3(name, row, status_prefix)).collect(),
        ("RecipientType", Value::String(variant)) => to_enum("RECIPIENT_TYPE", variant),
        ("Kind", Value::String(variant)) => to_enum("PAYOUT_KIND", variant),
        ("Status" | "FromStatus" | "ToStatus", Value::String(variant)) => to_enum(status_prefix, variant),
        ("Version", version) => json!(version.to_string()),
        _ => value.clone(),
    }
}

#[test]
fn proto3_json_posts_with_its_defaults_omitted() {
    let encode = |event: &Event| {
        let status_prefix = if event.topic == PAYOUT_ORDERS { "PAYOUT_STATUS" } else { "REFERRAL_STATUS" };
        Event::new(&event.topic, encode_proto3("", &event.payload.parse().unwrap(), status_prefix).to_string())
    };
    let mut wallet = install_with_example("proto3-json");
    assert_history_posts(&mut wallet, false, encode);
    let credit = encode(&build_credit(1, [0, 0, 50])).with_field("/distributions/0/amount", "");
    wallet.insert_events(&[credit, encode(&build_user_display(AGENT, "", None, 0))]);
    assert_eq!((wallet.count_open_dead_letters(), wallet.count_rows("wallet.roster")), (0, 1));
}

/// Runs a case with `edits` made to its text. Returns the holders' changes, then the dead letters and other rows.
fn run_case(name: &str, edits: &[(&str, &str)]) -> Vec<String> {
    let script = read_file(&format!("tests/data/cases/sql/{name}.sql"));
    let script = edits.iter().fold(script, |script, (from, to)| script.replace(from, to));
    let rows = Wallet::install().query_rows(&script.replace(", occurred_at::date", ""));
    rows.into_iter().filter(|row| !row.is_empty()).collect()
}

#[track_caller]
fn assert_case(name: &str, edits: &[(&str, &str)], expected_prefixes: &[&str]) {
    let rows = run_case(name, edits);
    let is_match = rows.iter().zip(expected_prefixes).all(|(row, prefix)| row.starts_with(prefix));
    assert!(is_match && rows.len() == expected_prefixes.len(), "{name} gave {rows:?}");
}

const REFERRAL_CREDIT: &str = "ReferralCredit|ReferralCommission|1500.50";

#[test]
fn the_amount_cases_are_rejected_until_they_are_mapped() {
    assert_case("nested-currency", &[], &["rejected|WALLET_CURRENCY_MISMATCH|/reward.currency"]);
    assert_case("value-and-scale", &[], &["rejected|WALLET_PAYLOAD_INVALID|Amount.scale could change"]);
    assert_case("units-and-nanos", &[], &["rejected|WALLET_PAYLOAD_INVALID|Amount.nanos could change"]);
    let map_scale = (r#"accrual"}"#, r#"accrual", "fields": {"Money.Scale": "/scale"}}"#);
    assert_case("value-and-scale", &[map_scale], &[REFERRAL_CREDIT]);
    assert_case("units-and-nanos", &[(r#""/units""#, r#""/units", "Money.Nanos": "/nanos""#)], &[REFERRAL_CREDIT]);
}

#[test]
fn the_shape_cases_post_once() {
    assert_case("embedded-json", &[], &[REFERRAL_CREDIT]);
    assert_case("mapped-time-absent", &[], &[REFERRAL_CREDIT, "warning|t: OccurredAt is missing at /approvedOn in 1"]);
    let map_default = (r#""kopecks""#, r#""kopecks", "defaults": {"Distributions.Amount": 0}"#);
    assert_case("omitted-defaults", &[map_default], &["CommissionCredit|AgentCommission|90.00", REFERRAL_CREDIT]);
    let other_elements = r#""Agent"}}},
        {"event": "ignore", "message_types": ["urn:message:Rewards:CommissionAccrualCreated"]},
        {"event": "referral_accrual", "root": "/message", "message_types": ["urn:message:Rewards:ReferralApproved"]}]'"#;
    let edits = [(r#"'{"event""#, r#"'[{"message_types": ["Received"], "event""#), (r#""Agent"}}}'"#, other_elements)];
    assert_case("message-types", &edits, &[REFERRAL_CREDIT]);
}
