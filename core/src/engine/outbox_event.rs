//! The outgoing `transaction-recorded` event.
//!
//! It is written from a template, which is several times faster than a serializer. That is safe because its only
//! free text is the currency's, which is escaped.

use crate::model::{AccountKey, AdjustmentKind, Currency, Entry, Named, Transaction};
use serde_json::Value;
use std::fmt::{self, Write};
use uuid::Uuid;

pub const OUTBOX_TOPIC: &str = "pin.wallet.transaction-recorded.v1";

pub struct OutboxEvent<'a> {
    pub seq: i64,
    pub transaction: &'a Transaction,
    pub entry: &'a Entry,
    pub account: AccountKey,
}

pub struct OutboxSerializer {
    currency: String,
    /// The members after `Version`, which a transaction's events share, and that transaction's `seq`.
    suffix: (Option<i64>, String),
    json: String,
}

impl OutboxSerializer {
    pub fn new(Currency { id, code, symbol }: &Currency) -> Self {
        let [code, symbol] = [code, symbol].map(|text| Value::from(text.as_str()));
        let currency = format!(r#""CurrencyId":{id},"CurrencySnapshot":{{"Code":{code},"Symbol":{symbol}}}"#);
        Self { currency, suffix: (None, String::with_capacity(256)), json: String::with_capacity(1024) }
    }

    /// The `EventId` and the JSON.
    pub fn serialize(&mut self, outbox_event: &OutboxEvent) -> (Uuid, &str) {
        let event_id = outbox_event.transaction.key.derive_uuid(Some(outbox_event.account.id));
        self.write(event_id, outbox_event).expect("writing to memory cannot fail");
        (event_id, &self.json)
    }

    fn write(&mut self, event_id: Uuid, OutboxEvent { transaction, entry, account, .. }: &OutboxEvent) -> fmt::Result {
        let Self { currency, suffix: (suffix_seq, suffix), json } = self;
        if suffix_seq.replace(transaction.seq) != Some(transaction.seq) {
            write_suffix(suffix, transaction)?;
        }
        json.clear();
        push_id(json, r#"{"EventId":"#, Some(event_id));
        push_id(json, r#","TransactionId":"#, Some(transaction.id));
        push_id(json, r#","AccountId":"#, Some(account.id));
        json.extend([r#","AccountKind":""#, account.kind.name(), "\""]);
        push_id(json, r#","HolderUserId":"#, account.get_holder_user_id());
        push_id(json, r#","HolderCompanyId":"#, account.get_holder_company_id());
        json.extend([r#","OperationKind":""#, transaction.key.kind.name(), "\""]);
        push_id(json, r#","SourceId":"#, Some(transaction.key.source_id));
        json.extend([r#","Direction":""#, entry.get_direction().name(), "\""]);
        for (name, amount) in [("Amount", entry.change.abs()), ("BalanceAfter", entry.balance_after)] {
            json.extend([",\"", name, r#"":{"Value":"#]);
            amount.write_decimal(json)?;
            json.extend([",", currency, "}"]);
        }
        json.extend([r#","Version":"#, itoa::Buffer::new().format(entry.account_version), suffix]);
        Ok(())
    }
}

fn push_id(json: &mut String, prefix: &str, id: Option<Uuid>) {
    match id {
        Some(id) => json.extend([prefix, "\"", id.hyphenated().encode_lower(&mut Uuid::encode_buffer()), "\""]),
        None => json.extend([prefix, "null"]),
    }
}

fn write_suffix(json: &mut String, transaction: &Transaction) -> fmt::Result {
    json.clear();
    write!(json, r#","RecordedAt":"{}""#, transaction.created_at)?;
    write!(json, r#","OccurredAt":"{}","ContractVersion":1"#, transaction.occurred_at)?;
    if let Some(kind) = transaction.get_adjustment_kind() {
        let published = match kind {
            AdjustmentKind::Distribution | AdjustmentKind::Reversal => kind,
            AdjustmentKind::Manual | AdjustmentKind::WriteOff | AdjustmentKind::Restatement => AdjustmentKind::Manual,
        };
        write!(json, r#","AdjustmentKind":"{}""#, published.name())?;
    }
    let metadata = &transaction.metadata;
    let ids = [
        (r#","AccrualId":"#, metadata.accrual_id),
        (r#","DealId":"#, metadata.deal_id),
        (r#","PayoutOrderId":"#, metadata.payout_order_id),
    ];
    ids.into_iter().filter(|(_, id)| id.is_some()).for_each(|(prefix, id)| push_id(json, prefix, id));
    json.write_char('}')
}
