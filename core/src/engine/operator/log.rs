//! Appends to the operators' log. A setting is its newest entry, so appending one also applies it.

use super::action::Operator;
use crate::engine::context::Engine;
use crate::ingest::TopicMapping;
use crate::model::{Currency, ErrorCode, LedgerError, LogEntry};
use crate::operations::{MAX_REASON_CHARS, require_max_chars};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use std::rc::Rc;

#[derive(Deserialize)]
struct CurrencySetting {
    currency_id: i16,
    code: String,
    symbol: String,
}

impl Engine<'_> {
    /// `details` is JSON text.
    pub fn log_action(
        &mut self,
        action: &str,
        subject: &str,
        operator: &Operator,
        details: Option<String>,
    ) -> Result<(), LedgerError> {
        let entry = LogEntry {
            id: 0,
            action_id: self.store.generate_uuid(),
            at: self.get_time(),
            login: operator.login.clone(),
            actor_user_id: operator.actor_user_id,
            action: action.to_owned(),
            subject: subject.to_owned(),
            reason: operator.reason.clone(),
            details,
            hash: None,
        };
        self.append_log_entry(entry)
    }

    /// Sets the entry's id and hash.
    pub fn append_log_entry(&mut self, mut entry: LogEntry) -> Result<(), LedgerError> {
        require_max_chars("reason", entry.reason.as_deref().unwrap_or_default(), MAX_REASON_CHARS)?;
        match entry.action.as_str() {
            "set_mapping" => self.apply_mapping(&entry.subject, entry.details.as_deref())?,
            "set_currency" => self.apply_currency(parse_details(&entry)?)?,
            _ => {}
        }
        self.state.last_log_id += 1;
        entry.id = self.state.last_log_id;
        entry.details = entry.details.map(|details| self.store.canonicalize_json(&details));
        entry.hash = Some(entry.compute_hash(&self.state.last_log_hash.unwrap_or_default()));
        self.state.last_log_hash = entry.hash;
        self.store.append_log_entry(&entry);
        Ok(())
    }

    fn apply_mapping(&mut self, topic: &str, json: Option<&str>) -> Result<(), LedgerError> {
        let mapping = json.map(|json| TopicMapping::parse(topic, json.as_bytes())).transpose()?;
        let mappings = &mut Rc::make_mut(&mut self.parser).mappings;
        mappings.remove(topic);
        mappings.extend(mapping.map(|mapping| (topic.to_owned(), mapping)));
        self.state.mappings_stamp = Some(self.store.generate_uuid());
        let ids = self.store.list_retained_dead_letters(Some(topic));
        self.reindex_dead_letters(&ids);
        Ok(())
    }

    fn apply_currency(
        &mut self,
        CurrencySetting { currency_id, code, symbol }: CurrencySetting,
    ) -> Result<(), LedgerError> {
        let currency = Currency { id: currency_id, code, symbol };
        if currency != self.state.currency && self.state.head.seq > 0 {
            return Err(ErrorCode::CurrencyMismatch.with_detail("the currency was frozen by the first posting"));
        }
        Rc::make_mut(&mut self.parser).currency = currency.clone();
        self.state.currency = currency;
        let ids = self.store.list_retained_dead_letters(None);
        self.reindex_dead_letters(&ids);
        Ok(())
    }
}

pub(super) fn parse_details<T: DeserializeOwned>(entry: &LogEntry) -> Result<T, LedgerError> {
    serde_json::from_str(entry.details.as_deref().unwrap_or("null")).map_err(|_| {
        ErrorCode::PayloadInvalid.with_detail(format!("the details of log entry {} are invalid", entry.action_id))
    })
}
