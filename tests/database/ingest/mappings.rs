//! Producers' own shapes, and the preview.

use fastrand::Rng;
use serde_json::{Map, Value, json};
use wallet_tests::cluster::Cluster;
use wallet_tests::events::*;
use wallet_tests::history::HistoryGenerator;
use wallet_tests::model::Model;
use wallet_tests::session::Session;
use wallet_tests::wallet::{DumpFormat, Wallet};

const TOPIC: &str = "prod.money";
const TYPES: [(&str, &str); 4] = [
    (MONEY_RECEIVED, "commission_credit"),
    (DISTRIBUTION_ADJUSTED, "distribution_adjustment"),
    (REFERRAL_ACCRUALS, "referral_accrual"),
    (PAYOUT_ORDERS, "payout_order"),
];

fn set_mapping(session: &mut Session, topic: &str, mapping: &Value) {
    session.execute(&format!("SELECT wallet.set_mapping('{topic}', '{mapping}')"));
}

fn map_credits(session: &mut Session, topic: &str, mut mapping: Value) {
    mapping["event"] = json!("commission_credit");
    set_mapping(session, topic, &mapping);
}

fn call_preview(session: &mut Session, event: &Event) -> Value {
    let row = session.client.query_one("SELECT wallet.preview($1, $2)::text", &[&event.topic, &event.payload]);
    serde_json::from_str(row.unwrap().get(0)).unwrap()
}

/// The status, or the error.
fn preview_status(session: &mut Session, event: &Event) -> String {
    let result = call_preview(session, event);
    let text = |name: &str| result[name].as_str().map(str::to_owned);
    text("error_code").map_or_else(|| text("status").unwrap(), |code| format!("{code}: {}", text("detail").unwrap()))
}

fn wrap_in_envelope(event: &Event) -> Event {
    Event::new(TOPIC, format!(r#"{{"message":{}}}"#, event.payload))
}

/// A credit that is all the agent's, with that amount written in place of each `Money`.
fn build_bare_credit(amount: &str) -> Event {
    let event = Event::new(TOPIC, build_credit(1, [0, 0, 1]).payload);
    let zeros = event.with_field("/Distributions/0/Amount", "0").with_field("/Distributions/1/Amount", "0");
    zeros
        .with_field("/CommissionAmount", "\"?\"")
        .with_field("/Distributions/2/Amount", "\"?\"")
        .replace("\"?\"", amount)
}

#[test]
fn each_of_the_producers_shapes_posts_and_says_beforehand_what_it_needs() {
    let mut wallet = Wallet::install();
    let lines = load_events("tests/data/cases/events/producer-shapes.jsonl");
    let mappings = [
        json!({"enums": {"Distributions.RecipientType": {"0": "Platform", "1": "Agency", "2": "Agent"}}}),
        json!({"root": "/message", "envelope": {"MessageId": "/messageId", "OccurredAt": "/sentTime"}}),
        json!({}),
        json!({"fields": {"Id": "/AccrualId", "TenantId": "/CompanyId"}}),
        json!({"amounts": "roubles"}),
        json!({"fields": {"Money.Currency": "/Currency"}}),
    ];
    wallet.insert_events(&lines[..1]);
    for (line, mapping) in lines[1..].iter().zip(mappings) {
        let error = preview_status(&mut wallet, line);
        assert!(error.contains("wallet.set_mapping"), "{error}");
        map_credits(&mut wallet, &line.topic, mapping);
        wallet.insert_events(std::slice::from_ref(line));
        set_mapping(&mut wallet, &line.topic, &Value::Null);
    }
    assert_eq!(
        wallet.get_balances_by_kind(),
        ["AgencyCommission|189.00", "AgentCommission|441.00", "PlatformRevenue|70.00", "PlatformSettlement|-700.00"]
    );
    assert_eq!(
        wallet.query_scalar(
            "SELECT message_id, occurred_at = '2026-03-05 07:00Z' FROM wallet.ledger_transactions WHERE seq = 3"
        ),
        "f0000000-0000-4000-8000-000000000003|t"
    );
    assert_eq!((wallet.count_rows("wallet.mappings"), wallet.count_rows("wallet.operator_log")), (0, 12));
    wallet.assert_invariants();
}

#[test]
fn bare_amounts_are_exact_and_in_the_ledgers_currency() {
    let mut wallet = Wallet::install();
    for (unit, amount, expected) in [
        ("roubles", "9999999999999999.99", "9999999999999999.99"),
        ("roubles", "\"0.10\"", "0.10"),
        ("roubles", "1.15e2", "115.00"),
        ("kopecks", "999999999999999999", "9999999999999999.99"),
        ("kopecks", "\"115\"", "1.15"),
        ("kopecks", "115.0", "1.15"),
        ("kopecks", r#"{"Value":115,"Currency":"rub"}"#, "1.15"),
    ] {
        map_credits(&mut wallet, TOPIC, json!({"amounts": unit}));
        let sql = "SELECT max((entry ->> 'change')::numeric)::text
                   FROM jsonb_array_elements(wallet.preview($1, $2) -> 'entries') entry";
        let row = wallet.client.query_one(sql, &[&TOPIC, &build_bare_credit(amount).payload]).unwrap();
        assert_eq!(row.get::<_, Option<&str>>(0), Some(expected), "{amount} {unit}");
    }
    let own = build_bare_credit("115");
    for (event, expected) in [
        (own.with_field("/currency", "\"RUB\""), "postable"),
        (own.with_field("/currency_id", "643"), "postable"),
        (build_bare_credit("115.5"), "WALLET_AMOUNT_INVALID: CommissionAmount has a fraction of a kopeck"),
        (build_bare_credit("-115"), "WALLET_AMOUNT_INVALID: CommissionAmount is negative"),
        (own.with_field("/currency", "\"USD\""), "WALLET_CURRENCY_MISMATCH: currency is not"),
        (own.with_field("/currency_code", "840"), "WALLET_CURRENCY_MISMATCH: currency_code is not"),
        (own.with_field("/Distributions/2/Currency", "\"EUR\""), "WALLET_CURRENCY_MISMATCH: Distributions[2].Currency"),
        (build_bare_credit(r#"{"Value":1,"Currency":"USD"}"#), "WALLET_CURRENCY_MISMATCH: CommissionAmount.Currency"),
    ] {
        let actual = preview_status(&mut wallet, &event);
        assert!(actual.starts_with(expected), "{actual} should be {expected}");
    }
    map_credits(&mut wallet, TOPIC, json!({"amounts": "kopecks", "fields": {"Currency": "/deal/ccy"}}));
    assert_eq!(preview_status(&mut wallet, &own.with_field("/deal", r#"{"ccy":"RUB"}"#)), "postable");
    assert!(preview_status(&mut wallet, &own.with_field("/deal", r#"{"ccy":"KZT"}"#)).contains("MISMATCH: /deal/ccy"));
    assert!(preview_status(&mut wallet, &own).contains("/deal/ccy is missing"));
}

#[test]
fn an_error_names_the_field_as_its_producer_spells_it() {
    let mut wallet = Wallet::install();
    let canonical = build_credit(1, [1, 1, 1]);
    let snake = canonical.replace("CommissionAmount", "commission_amount").replace("Value", "value");
    let actual = preview_status(&mut wallet, &snake.with_field("/commission_amount/value", "0.001"));
    assert_eq!(actual, "WALLET_AMOUNT_INVALID: commission_amount.value has a fraction of a kopeck");

    let fields = json!({"Distributions": "/shares", "Distributions.RecipientType": "/role"});
    map_credits(&mut wallet, TOPIC, json!({"root": "/message", "fields": fields}));
    let mapped = wrap_in_envelope(&canonical.replace("Distributions", "shares").replace("RecipientType", "role"));
    for (event, expected) in [
        (mapped.clone(), "postable"),
        (
            mapped.with_field("/message/shares/1/role", "1"),
            "/message/shares[1]/role must be a string; if it is a number",
        ),
        (
            mapped.with_field("/message/shares", ""),
            "/message/shares is missing; the topic's mapping reads Distributions",
        ),
        (
            mapped.with_field("/message/TenantId", ""),
            "TenantId is missing; if it has another name or path, a mapping helps",
        ),
        (mapped.with_field("/message", "null"), "/message, the mapping's root, is missing"),
    ] {
        let actual = preview_status(&mut wallet, &event);
        assert!(actual.contains(expected), "{actual} should have {expected}");
    }
}

#[test]
fn a_mapping_that_is_not_understood_is_refused_whole() {
    let wallet = Wallet::install();
    let mut operator = wallet.connect_as("wallet_operator");
    let credit = |rest: &str| format!(r#"{{"event": "commission_credit", {rest}}}"#);
    let role = |values: &str| credit(&format!(r#""enums": {{"Distributions.RecipientType": {values}}}"#));
    for (mapping, expected_cause) in [
        ("{}".to_owned(), "missing field `event`"),
        (r#"["commission_credit", null, null, null]"#.to_owned(), "must be a JSON object"),
        (r#"{"event": "manual_adjustment"}"#.to_owned(), "it takes commission_credit, distribution_adjustment"),
        (credit(r#""feilds": {}"#), "unknown field `feilds`"),
        (credit(r#""fields": {"Items": "/items"}"#), "fields cannot be \"Items\"; it takes Id, TenantId"),
        (credit(r#""fields": {"Id": "/a", "id": "/b"}"#), "twice"),
        (credit(r#""fields": {"Id": "$.accrual.id"}"#), "is not a JSON Pointer"),
        (credit(r#""fields": {"Id": "/a~2"}"#), "is not a JSON Pointer"),
        (credit(r#""root": "message""#), "is not a JSON Pointer"),
        (credit(r#""envelope": {"Id": "/id"}"#), "envelope cannot be"),
        (credit(r#""enums": {"Id": {"0": "Agent"}}"#), "enums cannot be"),
        (role(r#"{"0": "Broker"}"#), "it takes Platform, Agency, Agent"),
        (role(r#"{"0": "Agent"}, "distributions.recipient_type": {"0": "Agency"}"#), "twice"),
        ("[]".to_owned(), "the array is empty"),
        (r#"[{"event": "ignore"}]"#.to_owned(), "element 0: an element of an array needs message_types"),
        (format!("[{0}, {0}]", credit(r#""message_types": ["a"]"#)), "message_types has \"a\" twice"),
        (credit(r#""message_types": []"#), "at least one type"),
        (credit(r#""envelope": {"MessageType": "/type"}"#), "without message_types"),
        (credit(r#""defaults": {"Id": "00000000-0000-4000-8000-000000000001"}"#), "identifies the event"),
        (credit(r#""defaults": {"Total": 0}"#), "defaults cannot be"),
        (credit(r#""amounts": "kopecks", "fields": {"Money.Scale": "/scale"}"#), "exclude each other"),
        (credit(r#""amounts": "cents""#), "kopecks"),
        (credit(r#""time_zone": "Moscow""#), "time_zone must be"),
        (credit(&format!(r#""root": "/{}""#, "x".repeat(70_000))), "over the limit"),
    ] {
        let error = operator.expect_error(&format!("SELECT wallet.set_mapping('{TOPIC}', '{mapping}')"));
        assert!(
            error.message().starts_with("WALLET_PAYLOAD_INVALID") && error.message().contains(expected_cause),
            "{error}"
        );
    }
    for topic in ["NULL", "''", "'prod.*'", "'a,b'", "'a '", "'wallet:extracted'"] {
        let error =
            operator.expect_error(&format!(r#"SELECT wallet.set_mapping({topic}, '{{"event": "payout_order"}}')"#));
        assert!(error.message().contains("name of one topic"), "{error}");
    }
    assert_eq!(operator.count_rows("wallet.operator_log"), 0);
}

#[test]
fn a_dead_letter_is_read_with_the_current_mapping_and_is_one_event_in_any_shape() {
    let mut wallet = Wallet::install();
    let (retried, dismissed) = (build_credit(1, [0, 0, 1_00]), build_credit(2, [0, 0, 20_00]));
    wallet.insert_events(&[wrap_in_envelope(&retried), wrap_in_envelope(&dismissed)]);
    wallet.execute("SELECT wallet.dismiss_dead_letter(2, 'settled by hand')");
    map_credits(&mut wallet, TOPIC, json!({"root": "/message"}));
    wallet.execute("SELECT wallet.retry_dead_letters()");
    let replay = [wrap_in_envelope(&retried), wrap_in_envelope(&dismissed), retried, dismissed.clone()];
    let mut restored = wallet.dump_and_restore(DumpFormat::Plain);
    for wallet in [&mut wallet, &mut restored] {
        wallet.insert_events(&replay);
        assert_eq!(wallet.query_rows("SELECT state FROM wallet.dead_letters ORDER BY id"), ["resolved", "dismissed"]);
        set_mapping(wallet, TOPIC, &Value::Null);
        wallet.insert_events(std::slice::from_ref(&dismissed));
        assert_eq!(wallet.get_balances_by_kind(), ["AgentCommission|1.00", "PlatformSettlement|-1.00"]);
        wallet.assert_invariants();
    }
    for format in DumpFormat::ALL {
        let actual = wallet.dump_and_restore(format).post_event(&dismissed);
        assert!(actual.starts_with("WALLET_SOURCE_DISMISSED"), "the mapping is gone, and the event is {actual}");
    }
}

#[test]
fn every_session_reads_under_the_committed_mapping() {
    let mut wallet = Wallet::install();
    let mut sink = wallet.connect_as("wallet_ingest");
    let insert_credit = |session: &mut Session, number| {
        session.insert_events(&[Event::new(
            TOPIC,
            build_bare_credit("100").replace(&build_id(1).to_string(), &build_id(number).to_string()).payload,
        )])
    };
    map_credits(&mut wallet, TOPIC, json!({"amounts": "roubles"}));
    insert_credit(&mut sink, 1);
    wallet.execute("BEGIN");
    map_credits(&mut wallet, TOPIC, json!({"amounts": "kopecks"}));
    insert_credit(&mut wallet, 9);
    wallet.execute("ROLLBACK");
    insert_credit(&mut wallet, 2);

    // The sink has read its batch under the old mapping by the time that it gets the lock.
    wallet.execute("BEGIN");
    map_credits(&mut wallet, TOPIC, json!({"amounts": "kopecks"}));
    let pid = sink.query_scalar("SELECT pg_backend_pid()");
    std::thread::scope(|scope| {
        scope.spawn(|| insert_credit(&mut sink, 3));
        wallet_tests::wait_until("the sink waits", || {
            wallet.count_rows(&format!("pg_locks WHERE pid = {pid} AND NOT granted")) > 0
        });
        wallet.execute("COMMIT");
    });
    assert_eq!(wallet.get_balances_by_kind(), ["AgentCommission|201.00", "PlatformSettlement|-201.00"]);
}

#[test]
fn framed_json_posts_and_other_encodings_are_refused_by_name() {
    let mut wallet = Wallet::install();
    let (json, guid) = (build_credit(1, [1, 1, 1]).payload, build_id(1).to_string());
    let frame = |body: &[&[u8]]| [b"\0\0\0\x01\x7b", &body.concat()[..]].concat();
    let payloads = [
        frame(&[json.as_bytes()]),
        frame(&[b"\x48", guid.as_bytes()]),
        frame(&[b"\0\x0a\x24", guid.as_bytes()]),
        b"Obj\x01\x04\x14avro.codec".to_vec(),
        [b"\x0a\x24", guid.as_bytes(), b"\x10\x05"].concat(),
        json.encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ];
    let sql = "INSERT INTO wallet.inbox (topic, payload_bytes) SELECT $1, unnest($2::bytea[])";
    wallet.client.execute(sql, &[&MONEY_RECEIVED, &&payloads[..]]).unwrap();
    assert_eq!(wallet.count_rows("wallet.ledger_transactions"), 1);
    assert_eq!(
        wallet.query_rows(
            "SELECT substring(detail FROM 'Avro or Protobuf|Avro|UTF-16') FROM wallet.dead_letters ORDER BY id"
        ),
        ["Avro or Protobuf", "Avro or Protobuf", "Avro", "Avro or Protobuf", "UTF-16"]
    );
}

#[test]
fn a_preview_reports_every_status_while_the_lock_is_held_and_on_a_standby() {
    let mut primary = Wallet::install_on(Cluster::create(&[]));
    map_credits(&mut primary, TOPIC, json!({"root": "/message"}));
    primary.insert_events(&[build_credit(1, [0, 0, 5_00]), build_payout(7, &[(8, AGENT, 9_00)])]);
    primary.execute("SELECT wallet.dismiss_dead_letter(1, 'never paid')");
    let standby = primary.cluster.create_standby();
    primary.execute("BEGIN; SELECT wallet.retry_dead_letters()");

    for mut reader in [primary.connect_as("wallet_analyst"), Session::connect(&standby.url(&primary.name))] {
        reader.execute("SET lock_timeout = '1s'; BEGIN READ ONLY");
        for (event, status, code, entries) in [
            (wrap_in_envelope(&build_credit(2, [1, 1, 1])), "postable", None, 4),
            (build_user_display(AGENT, "Агент", None, 1), "postable", None, 0),
            (wrap_in_envelope(&build_credit(1, [0, 0, 5_00])), "duplicate", None, 0),
            (build_referral(3, 1, "", "Pending"), "ignored", None, 0),
            (build_referral(3, 1, "Pending", "Cancelled"), "ignored", None, 0),
            (build_payout(7, &[(8, AGENT, 9_00)]), "ignored", None, 0),
            (build_payout(4, &[(5, AGENT, 5_01)]), "waiting", Some("WALLET_BALANCE_NEGATIVE_FORBIDDEN"), 2),
            (build_adjustment(6, 2, [1, 1], 1), "waiting", Some("WALLET_ACCOUNT_NOT_FOUND"), 0),
            (build_credit(1, [0, 0, 6_00]), "rejected", Some("WALLET_IDEMPOTENCY_CONFLICT"), 0),
            (build_payout(7, &[(8, AGENT, 1_00)]), "rejected", Some("WALLET_SOURCE_DISMISSED"), 0),
            (Event::new("other", "{}"), "rejected", Some("WALLET_PAYLOAD_INVALID"), 0),
        ] {
            let result = call_preview(&mut reader, &event);
            let actual =
                (result["status"].as_str(), result["error_code"].as_str(), result["entries"].as_array().unwrap().len());
            assert_eq!(actual, (Some(status), code, entries), "{}", event.payload);
        }
        let entries = call_preview(&mut reader, &build_payout(4, &[(5, AGENT, 1_50)]))["entries"].to_string();
        assert!(
            entries.contains(&format!(r#"{{"change":-1.50,"holder_id":"{AGENT}","account_kind":"AgentCommission"}}"#)),
            "{entries}"
        );
        assert_eq!(reader.query_scalar("SELECT pg_current_xact_id_if_assigned()"), "");
    }
}

#[test]
fn an_outgoing_event_says_what_changed_and_for_which_deal_but_not_why() {
    let mut wallet = Wallet::install();
    wallet.insert_event_at(
        &build_credit(1, [0, 0, 5_00]).with_field("/DealId", &format!("\"{}\"", build_id(9))),
        "'2026-03-05 07:00Z'",
    );
    wallet.insert_events(&[build_adjustment(1, 2, [0, 5_00], -1_00), build_payout(3, &[(4, AGENT, 1)])]);
    let account = wallet.get_account_id("AgentCommission", AGENT);
    assert_eq!(wallet.post_event(&build_manual_adjustment("bonus", &account, 1)), "posted");
    wallet.execute(&format!(
        "SELECT wallet.reverse_adjustment(id, 'By hand', '{ADMIN}') FROM wallet.ledger_transactions WHERE seq = 4"
    ));
    let actual = wallet.query_rows(&format!(
        r#"SELECT "ContractVersion", "OccurredAt" = '2026-03-05T07:00:00.000000Z', "AdjustmentKind",
                  right("AccrualId", 1), right("DealId", 1), right("PayoutOrderId", 1)
           FROM wallet_cdc.outbox, jsonb_to_record(payload::jsonb) event ("ContractVersion" int, "OccurredAt" text,
                "AdjustmentKind" text, "AccrualId" text, "DealId" text, "PayoutOrderId" text)
           WHERE account_id = '{account}' ORDER BY seq"#
    ));
    assert_eq!(actual, ["1|t||1|9|", "1|f|Distribution|1|9|", "1|f||||3", "1|f|Manual|||", "1|f|Reversal|||"]);
    assert_eq!(wallet.count_rows("wallet_cdc.outbox WHERE payload::text ~ 'Reason|Пересмотр|By hand'"), 0);
}

/// One producer's conventions. It writes the mapping for them as it reshapes events.
struct Producer {
    topic: String,
    separator: &'static str,
    renames: bool,
    renames_enums: bool,
    mapping: Value,
}

impl Producer {
    fn generate(rng: &mut Rng, event: &str) -> Self {
        let root = ["", "/data"][rng.usize(..2)];
        let amounts = [None, Some("roubles"), Some("kopecks")][rng.usize(..3)];
        Self {
            topic: format!("prod.{}", rng.u64(..)),
            separator: ["", "_", "-"][rng.usize(..3)],
            renames: rng.bool(),
            renames_enums: rng.bool(),
            mapping: json!({"event": event, "root": root, "amounts": amounts}),
        }
    }

    fn spell(&self, name: &str) -> String {
        let letter = |(index, letter): (usize, char)| {
            format!("{}{}", if index > 0 && letter.is_uppercase() { self.separator } else { "" }, letter.to_lowercase())
        };
        name.char_indices().map(letter).collect()
    }

    fn encode(&mut self, event: &Event) -> Event {
        let body = self.reshape("", &serde_json::from_str(&event.payload).unwrap());
        Event::new(&self.topic, if self.mapping["root"] == "" { body } else { json!({"data": body}) }.to_string())
    }

    fn reshape(&mut self, field: &str, value: &Value) -> Value {
        match value {
            Value::Object(money) if money.contains_key("Value") => match self.mapping["amounts"].as_str() {
                None => json!({"value": money["Value"], "currency": "RUB"}),
                Some("roubles") => money["Value"].clone(),
                Some(_) => json!(money["Value"].to_string().replace('.', "").parse::<i64>().unwrap()),
            },
            Value::Object(members) => {
                let mut reshaped = Map::new();
                for (name, value) in members {
                    let field = if field.is_empty() { name.clone() } else { format!("{field}.{name}") };
                    let value = self.reshape(&field, value);
                    if self.renames {
                        self.mapping["fields"][&field] = json!(format!("/our~1{name}/0"));
                        reshaped.insert(format!("our/{name}"), json!([value]));
                    } else {
                        reshaped.insert(self.spell(name), value);
                    }
                }
                reshaped.into()
            }
            Value::Array(rows) => rows.iter().map(|row| self.reshape(field, row)).collect(),
            Value::String(name) if ["Status", "Kind", "Type"].iter().any(|end| field.ends_with(end)) => {
                if !self.renames_enums {
                    return json!(self.spell(name).to_uppercase());
                }
                let number: u32 = name.bytes().map(u32::from).sum();
                self.mapping["enums"][field][number.to_string()] = json!(name);
                json!(number)
            }
            other => other.clone(),
        }
    }
}

#[test]
fn random_histories_in_random_shapes_end_in_the_models_balances() {
    let mut wallet = Wallet::install();
    for seed in 0..16 {
        println!("seed {seed}");
        let mut history = HistoryGenerator::new(seed, [2, 5, 40][seed as usize % 3]);
        let facts = history.generate_mixed(200);
        let canonical = to_events(&history.shuffle_with_duplicates(&facts));
        let rng = &mut history.rng;
        let mut producers = TYPES.map(|(_, event)| [(); 3].map(|()| Producer::generate(rng, event)));
        let encode = |event: &Event| {
            let of_type = &mut producers[TYPES.iter().position(|(topic, _)| *topic == event.topic).unwrap()];
            of_type.get_mut(rng.usize(..4)).map_or_else(|| event.clone(), |producer| producer.encode(event))
        };
        let encoded: Vec<Event> = canonical.iter().map(encode).collect();
        // Some events come before their mappings do.
        let (early, late) = encoded.split_at(rng.usize(..50));
        wallet.execute("BEGIN");
        wallet.insert_events(early);
        producers.iter().flatten().for_each(|producer| set_mapping(&mut wallet, &producer.topic, &producer.mapping));
        wallet.insert_events(late);
        wallet.execute("SELECT wallet.retry_dead_letters()");
        wallet.assert_matches_model(&Model::from_facts(&facts));
        wallet.execute("ROLLBACK");
    }
}
