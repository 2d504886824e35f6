//! The JSON Schemas in connect/schemas say what the ledger does.

use serde_json::Value;
use std::collections::BTreeSet;
use wallet_kafka_tests::connect::{HEARTBEAT, SINK, load_connector_config};
use wallet_tests::events::{Event, build_manual_adjustment, load_sample_events};
use wallet_tests::wallet::Wallet;
use wallet_tests::{read_file, resolve_path};

/// An invalid value in these fields does not stop an event from posting.
const UNVALIDATED_FIELDS: [&str; 2] = ["/OccurredAt", "/Items/0/AccrualId"];

pub struct Schema {
    compiled: (boon::Schemas, boon::SchemaIndex),
    json: Value,
}

impl Schema {
    pub fn load(name: &str) -> Self {
        let file = format!("connect/schemas/{name}.json");
        let (mut schemas, mut compiler) = (boon::Schemas::new(), boon::Compiler::new());
        compiler.enable_format_assertions();
        let index = compiler.compile(resolve_path(&file).to_str().unwrap(), &mut schemas).unwrap();
        Self { compiled: (schemas, index), json: serde_json::from_str(&read_file(&file)).unwrap() }
    }

    pub fn accepts(&self, payload: &Value) -> bool {
        self.compiled.0.validate(payload, self.compiled.1).is_ok()
    }

    fn accepts_event(&self, event: &Event) -> bool {
        self.accepts(&serde_json::from_str(&event.payload).unwrap())
    }

    fn list_examples(&self, topic: &str) -> Vec<Event> {
        self.json["examples"].as_array().unwrap().iter().map(|example| Event::new(topic, example.to_string())).collect()
    }
}

/// Every value inside `json`, with its pointer.
fn list_descendants<'a>(json: &'a Value, pointer: &str) -> Vec<(String, &'a Value)> {
    let children: Vec<(String, &Value)> = match json {
        Value::Object(object) => object.iter().map(|(name, child)| (format!("{pointer}/{name}"), child)).collect(),
        Value::Array(array) => {
            array.iter().enumerate().map(|(index, child)| (format!("{pointer}/{index}"), child)).collect()
        }
        _ => Vec::new(),
    };
    children.iter().flat_map(|(pointer, child)| list_descendants(child, pointer)).chain(children.clone()).collect()
}

/// The ledger's error for the event's format, if any. A missing account is not a schema violation.
fn find_validation_error(wallet: &mut Wallet, event: &Event) -> Option<String> {
    let error = if event.topic.starts_with("pin.") {
        wallet.execute("BEGIN");
        wallet.insert_events(std::slice::from_ref(event));
        wallet.query_rows("SELECT error_code || ': ' || detail FROM wallet.dead_letters; ROLLBACK").pop()?
    } else {
        wallet.execute("BEGIN");
        let outcome = wallet.post_event(event);
        wallet.execute("ROLLBACK");
        Some(outcome).filter(|outcome| outcome != "posted")?
    };
    (!error.starts_with("WALLET_ACCOUNT_NOT_FOUND")).then_some(error)
}

#[test]
fn the_ledger_and_the_schemas_agree_on_every_field() {
    let mut wallet = Wallet::install();
    let (sink, manual) = (load_connector_config(SINK, &[]), build_manual_adjustment("", "", 0).topic);
    let topics =
        sink["topics"].as_str().unwrap().split(',').filter(|topic| *topic != HEARTBEAT).map(|topic| (topic, topic));
    for (name, topic) in topics.chain([("manual-adjustment", manual.as_str())]) {
        let schema = Schema::load(name);
        let mut covered_pointers = BTreeSet::new();
        let enums: Vec<String> = list_descendants(&schema.json, "")
            .into_iter()
            .filter(|(pointer, _)| pointer.ends_with("/enum"))
            .map(|(_, names)| {
                names.as_array().unwrap().iter().map(|name| name.as_str().unwrap()).collect::<Vec<_>>().join(", ")
            })
            .collect();
        for example in schema.list_examples(topic) {
            assert!(schema.accepts_event(&example), "{example:?}");
            assert_eq!(find_validation_error(&mut wallet, &example), None);
            for (pointer, _) in list_descendants(&serde_json::from_str(&example.payload).unwrap(), "") {
                let is_element = pointer.ends_with(|last: char| last.is_ascii_digit());
                for invalid_value in ["", "null", "true", r#""nonsense""#, "[]", "{}"].into_iter().take(if is_element {
                    1
                } else {
                    usize::MAX
                }) {
                    let event = example.with_field(&pointer, invalid_value);
                    let validation_error = find_validation_error(&mut wallet, &event);
                    let is_unvalidated = UNVALIDATED_FIELDS.contains(&pointer.as_str()) && topic.starts_with("pin.");
                    assert_eq!(
                        schema.accepts_event(&event) || is_unvalidated,
                        validation_error.is_none(),
                        "{name}{pointer} as {invalid_value:?}: {validation_error:?}"
                    );
                    if let Some((_, names)) = validation_error.as_ref().and_then(|text| text.split_once(" is none of "))
                    {
                        // The platform's accounts are named here, and refused later.
                        let names =
                            names.split(';').next().unwrap().trim_end_matches(", PlatformSettlement, PlatformRevenue");
                        assert!(enums.iter().any(|listed| listed == names), "{name}{pointer} takes {names}");
                    }
                }
                covered_pointers.insert(pointer);
            }
        }
        for field in schema.json["properties"].as_object().unwrap().keys() {
            assert!(covered_pointers.contains(&format!("/{field}")), "no example of {name} has {field}");
        }
    }
}

#[test]
fn the_sample_stream_matches_the_schemas() {
    let mut stream = load_sample_events();
    stream.sort_by(|a, b| a.topic.cmp(&b.topic));
    for events in stream.chunk_by(|a, b| a.topic == b.topic) {
        let schema = Schema::load(&events[0].topic);
        events.iter().for_each(|event| assert!(schema.accepts_event(event), "{event:?}"));
    }
}
