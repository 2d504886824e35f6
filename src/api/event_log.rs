//! `wallet.log_events`: one line in the server's log for each event, with no amount and no reason.

use pgrx::guc::{GucContext, GucFlags, GucRegistry, GucSetting, PostgresGucEnum};
use serde_json::{Value, json};
use wallet_core::engine::Outcome;
use wallet_core::ingest::{Event, EventParser, RecordOutcome};
use wallet_core::model::LedgerError;
use wallet_core::operations::EventType;

#[derive(Clone, Copy, PartialEq, PostgresGucEnum)]
enum LogEvents {
    #[name = c"none"]
    Nothing,
    #[name = c"failed"]
    Failed,
    #[name = c"all"]
    All,
}

static LOG_EVENTS: GucSetting<LogEvents> = GucSetting::<LogEvents>::new(LogEvents::Failed);

pub fn define_setting() {
    GucRegistry::define_enum_guc(
        c"wallet.log_events",
        c"Which events get a line in the server's log.",
        c"none, failed (those that wait or are rejected) or all.",
        &LOG_EVENTS,
        GucContext::Suset,
        GucFlags::default(),
    );
}

pub fn classify_result(result: &Result<Outcome, LedgerError>) -> RecordOutcome {
    match result {
        Ok(Outcome::Posted(_)) => RecordOutcome::Posted,
        Ok(Outcome::Duplicate(_)) => RecordOutcome::Duplicate,
        Ok(Outcome::Ignored) => RecordOutcome::Ignored,
        Err(error) if error.wait_condition.is_some() => RecordOutcome::Waiting,
        Err(_) => RecordOutcome::Rejected,
    }
}

/// `event_type` is that of a function's argument, or None for a record of the inbox.
pub fn log_event(
    parser: &EventParser,
    event_type: Option<EventType>,
    event: &Event,
    result: &Result<Outcome, LedgerError>,
) {
    if !matches!((LOG_EVENTS.get(), result), (LogEvents::All, _) | (LogEvents::Failed, Err(_))) {
        return;
    }
    let (identity, origin) = (parser.parse_identity(event_type, &event.record), &event.record.origin);
    let transaction_ids = match result {
        Ok(Outcome::Posted(ids) | Outcome::Duplicate(ids)) => &ids[..],
        _ => &[],
    };
    let (key_name, key) = identity.key.unzip();
    // As JSON, so that a producer's text cannot end the line or forge a field.
    let fields = [
        ("outcome", json!(classify_result(result))),
        ("error_code", json!(result.as_ref().err().map(|error| error.code.name()))),
        ("event", json!(identity.event_type.map(EventType::name))),
        (key_name.unwrap_or_default(), json!(key)),
        ("Version", json!(identity.version)),
        ("transaction_id", json!(transaction_ids.first())),
        ("transaction_count", json!(Some(transaction_ids.len()).filter(|count| *count > 1))),
        ("topic", json!(origin.topic)),
        ("partition", json!(origin.kafka_partition)),
        ("offset", json!(origin.kafka_offset)),
        ("message_id", json!(origin.message_id)),
        ("traceparent", json!(origin.traceparent)),
    ];
    let format_field = |(name, value): &(&str, Value)| (!value.is_null()).then(|| format!("\"{name}\": {value}"));
    let members: Vec<String> = fields.iter().filter_map(format_field).collect();
    pgrx::log!("WALLET_EVENT: {{{}}}", members.join(", "));
}
