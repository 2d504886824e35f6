//! `wallet_cdc.outbox`.

use crate::pg::{TableName, Writer, session};
use wallet_core::engine::{OUTBOX_TOPIC, OutboxEvent, OutboxSerializer};
use wallet_core::model::Currency;

const TABLE: TableName = TableName { schema: c"wallet_cdc", name: c"outbox" };

pub fn append(outbox_events: &[OutboxEvent], currency: &Currency) {
    if outbox_events.is_empty() {
        return;
    }
    let (now, mut serializer) = (session::now(), OutboxSerializer::new(currency));
    Writer::open(TABLE).insert(outbox_events, |row, outbox_event @ OutboxEvent { seq, transaction, account, .. }| {
        let (event_id, json) = serializer.serialize(outbox_event);
        row.set("seq", seq);
        row.set("id", event_id);
        row.set("topic", OUTBOX_TOPIC);
        row.set("account_id", account.id);
        row.set("payload", json);
        row.set("traceparent", transaction.origin.traceparent.as_deref());
        row.set("created_at", now);
    });
}
