//! `wallet.post_*` and `wallet.preview`: a batch of one.

use super::event_log::log_event;
use crate::ledger::{Ledger, raise_error};
use crate::pg::{jsonb_to_text, session};
use pgrx::{AnyElement, JsonB, pg_extern};
use serde_json::{Value, json};
use wallet_core::engine::{Mode, Outcome};
use wallet_core::ingest::{EventParser, Record};
use wallet_core::model::{ErrorCode, Leg, MessageMetadata, Named};
use wallet_core::operations::EventType;

#[pg_extern(sql = false)]
fn post_commission_credit(event: Option<AnyElement>) -> JsonB {
    post(EventType::CommissionCredit, event)
}

#[pg_extern(sql = false)]
fn post_distribution_adjustment(event: Option<AnyElement>) -> JsonB {
    post(EventType::DistributionAdjustment, event)
}

#[pg_extern(sql = false)]
fn post_referral_accrual(event: Option<AnyElement>) -> JsonB {
    post(EventType::ReferralAccrual, event)
}

#[pg_extern(sql = false)]
fn post_payout_order(event: Option<AnyElement>) -> JsonB {
    post(EventType::PayoutOrder, event)
}

fn post(event_type: EventType, event: Option<AnyElement>) -> JsonB {
    let Some(payload) = event.as_ref().map(jsonb_to_text) else {
        raise_error(&ErrorCode::PayloadInvalid.with_detail("argument event must not be null"))
    };
    let record = Record { payload: Some(payload.into()), received_at: session::now(), ..Record::default() };
    let parse = |parser: &EventParser| parser.parse_as(event_type, record.clone());
    let preparsed = Ledger::preparse(parse);
    let outcome = Ledger::with_write_lock(|ledger| {
        let event = ledger.reuse_or_parse(preparsed, parse);
        ledger.require_ready_to_post();
        let result = ledger.run(Mode::Live, |engine| engine.post(&event));
        log_event(&ledger.parser, Some(event_type), &event, &result);
        result.unwrap_or_else(|error| raise_error(&error))
    });
    let status = match outcome {
        Outcome::Posted(_) => "posted",
        Outcome::Duplicate(_) => "duplicate",
        Outcome::Ignored => "ignored",
    };
    JsonB(json!({ "status": status, "transaction_ids": outcome.into_transaction_ids() }))
}

/// Each change is a string, so that it never passes through a float.
pub fn serialize_entries(legs: &[Leg]) -> Value {
    let serialize = |Leg { account, change }: &Leg| json!({ "account_kind": account.kind.name(), "holder_id": account.holder, "change": change });
    legs.iter().map(serialize).collect()
}

/// Returns JSON text.
#[pg_extern(sql = false)]
fn preview(topic: Option<String>, payload: Option<Vec<u8>>, message_type: Option<String>) -> String {
    let record = Record {
        payload: payload.map(Into::into),
        message_type: message_type.map(Into::into),
        origin: MessageMetadata { topic: topic.map(Into::into), ..MessageMetadata::default() },
        received_at: session::now(),
        ..Record::default()
    };
    let (preview, event) = Ledger::with_snapshot(|engine| {
        let event = engine.parser.parse(record);
        (engine.preview(&event), event)
    });
    let status = match &preview.outcome {
        Ok(Outcome::Posted(_)) => "postable",
        Ok(Outcome::Duplicate(_)) => "duplicate",
        Ok(Outcome::Ignored) => "ignored",
        Err(error) if error.wait_condition.is_some() => "waiting",
        Err(_) => "rejected",
    };
    let error = preview.outcome.err();
    json!({
        "status": status,
        "error_code": error.as_ref().map(|error| error.code.name()),
        "detail": error.map(|error| error.detail),
        "entries": serialize_entries(&preview.legs),
        "occurred_at": event.occurred_at.map(|time| time.to_string()),
        "time_fault": event.time_error,
    })
    .to_string()
}
