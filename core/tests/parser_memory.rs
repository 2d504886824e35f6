//! The event parser's peak memory is bounded by a small multiple of the payload, whatever its structure.

use fastrand::Rng;
use wallet_core::ingest::{EventParser, Record, TopicMapping};
use wallet_core::model::{Currency, MessageMetadata};

/// For 10,000 rows, each with an error for every field, and their summaries.
const FIXED_BYTES: usize = 16 << 20;
/// A string is copied when it is unescaped: at the top, at the root and as a field.
const BYTES_PER_PAYLOAD_BYTE: usize = 6;
const PAYLOADS: [(&str, &str); 3] = [
    ("payout_order", r#"{"PayoutOrderId":@,"Kind":"AgentCommission","ToStatus":"Paid","Items":@,"OccurredAt":@}"#),
    ("commission_credit", r#"{"Id":@,"CommissionAmount":@,"Distributions":@,"ContractVersion":@}"#),
    ("user_display", r#"{"UserId":"a0000000-0000-4000-8000-000000000001","Version":1,"DisplayName":@}"#),
];

fn generate_value(rng: &mut Rng) -> String {
    let count = [1, 10_000, 10_001, 100_000][rng.usize(..4)];
    match rng.u8(..8) {
        0 | 1 => format!("[{}]", vec!["{}"; count].join(",")),
        2 => format!("[{}]", vec!["0"; count].join(",")),
        3 => format!("{{{}}}", vec![r#""\n":0"#; count].join(",")),
        4 => format!("{}{}", "[".repeat(count), "]".repeat(count)),
        5 => format!("{}0{}", r#"{"Value":"#.repeat(count), "}".repeat(count)),
        6 => format!("\"{}\"", r"1\t".repeat(count)),
        _ => "9".repeat(count),
    }
}

#[test]
fn peak_memory_is_bounded_for_any_structure() {
    let mut rng = Rng::with_seed(19);
    for case_index in 0..60 {
        let (event_type, template) = PAYLOADS[rng.usize(..PAYLOADS.len())];
        let mut parts = template.split('@');
        let first_part = parts.next().unwrap().to_owned();
        let mut message = parts.fold(first_part, |text, part| text + &generate_value(&mut rng) + part);
        if rng.u8(..4) == 0 {
            message = serde_json::to_string(&message).unwrap();
        }
        let message_type = if rng.u8(..8) == 0 { generate_value(&mut rng) } else { "\"a\"".into() };
        let payload = format!(r#"{{"messageType":{message_type},"data":[{message}]}}"#);
        let mapping = format!(r#"{{"event":"{event_type}","root":"/data/0","message_types":["a"]}}"#);
        let parser = EventParser {
            currency: Currency { id: 643, code: "RUB".into(), symbol: "₽".into() },
            mappings: [("t".to_owned(), TopicMapping::parse("t", mapping.as_bytes()).unwrap())].into_iter().collect(),
        };
        let max_bytes = FIXED_BYTES + BYTES_PER_PAYLOAD_BYTE * payload.len();
        let origin = MessageMetadata { topic: Some("t".into()), ..MessageMetadata::default() };
        let record = Record { payload: Some(payload.into_bytes().into()), origin, ..Record::default() };
        let allocations = allocation_counter::measure(|| drop(parser.list_summaries(&parser.parse(record).record)));
        let peak_bytes = allocations.bytes_max as usize;
        assert!(
            peak_bytes <= max_bytes,
            "case {case_index}: allocated {peak_bytes} bytes, expected at most {max_bytes}"
        );
    }
}
