//! The real engine on a store in memory, and the invariants of its tables.

use crate::memory::{NOW, Tables};
use serde_json::{Value, json};
use std::collections::HashMap;
use std::rc::Rc;
use wallet_core::engine::*;
use wallet_core::ingest::{EventParser, Record};
use wallet_core::model::*;
use wallet_model::events::{ADMIN, Event};
use wallet_model::model::Balances;

#[derive(Clone)]
pub struct Ledger {
    pub tables: Tables,
    pub state: LedgerState,
    pub parser: Rc<EventParser>,
}

pub fn to_record(event: &Event) -> Record {
    let origin = MessageMetadata { topic: Some(event.topic.as_str().into()), ..MessageMetadata::default() };
    Record { payload: Some(event.payload.as_bytes().into()), origin, received_at: NOW, ..Record::default() }
}

pub fn build_operator(login: &str, actor_user_id: uuid::Uuid) -> Operator {
    let fields =
        json!({ "login": login, "actor_user_id": actor_user_id, "reason": "why", "is_superuser": login == "dba" });
    serde_json::from_value(fields).unwrap()
}

impl Ledger {
    pub fn new() -> Self {
        let currency = Currency { id: 643, code: "RUB".into(), symbol: "₽".into() };
        let parser = Rc::new(EventParser { currency: currency.clone(), mappings: Default::default() });
        Self { tables: Tables::default(), state: LedgerState::new(currency), parser }
    }

    pub fn with_engine<T>(&mut self, callback: impl FnOnce(&mut Engine) -> T) -> T {
        let store: &mut dyn Store = &mut self.tables;
        callback(&mut Engine::new(store, &mut self.state, self.parser.clone(), Mode::Live, 0))
    }

    pub fn insert_events(&mut self, events: &[Event]) {
        let events: Vec<_> = events.iter().map(|event| self.parser.parse(to_record(event))).collect();
        self.with_engine(|engine| engine.receive(&events));
    }

    /// Asserts that an action that fails or is pending changes no balance and no dead letter.
    pub fn run_action_as(&mut self, request: &Value, operator: Operator) -> Result<ActionResult, ErrorCode> {
        let summarize = |ledger: &Self| {
            (ledger.state.get_last_link(), ledger.state.retained_dead_letters, ledger.list_open_dead_letters().len())
        };
        let (before, action) = (summarize(self), serde_json::from_value(request.clone()).unwrap());
        let result = self.with_engine(|engine| engine.run_action(action, operator));
        if result.as_ref().map_or(true, |result| result.status == ActionStatus::Pending) {
            assert_eq!(summarize(self), before, "{request}");
        }
        result.map_err(|error| error.code)
    }

    pub fn run_action(&mut self, request: &Value) -> Result<ActionResult, ErrorCode> {
        self.run_action_as(request, build_operator("author", ADMIN))
    }

    /// As `wallet.export_operator_log` gives it.
    pub fn export_log(&self) -> Vec<ExportedAction> {
        let export = |entry: &LogEntry| {
            let details: Value = serde_json::from_str(entry.details.as_deref().unwrap_or("null")).unwrap();
            let ids = details["redo"]["letter_ids"].as_array().into_iter().flatten();
            let dead_letters = ids.map(|id| self.tables.dead_letters[&id.as_i64().unwrap()].clone().into()).collect();
            ExportedAction { entry: entry.clone(), dead_letters }
        };
        self.tables.log.iter().map(export).collect()
    }

    pub fn replay_log(&mut self, actions: &[ExportedAction]) -> Vec<ReplayStatus> {
        self.with_engine(|engine| engine.replay_log(|| actions.iter().cloned())).unwrap()
    }

    /// Those that are not zero.
    pub fn get_balances(&self) -> Balances {
        let nonzero = self.tables.accounts.values().filter(|account| account.balance != Money::ZERO);
        nonzero
            .map(|account| ((account.key.kind.name().to_owned(), account.key.holder), account.balance.0 as i64))
            .collect()
    }

    pub fn list_open_dead_letters(&self) -> Vec<DeadLetter> {
        self.tables.dead_letters.values().filter(|dead_letter| dead_letter.is_open()).cloned().collect()
    }

    pub fn audit_journal(&self) -> Vec<&'static str> {
        let mut audit = Audit::new(&self.state, ChainHead::EMPTY, Vec::new());
        self.tables.accounts.values().for_each(|account| audit.add_account(*account, self.state.currency.id, None));
        let mut covers = self.tables.covers.iter().peekable();
        for transaction in &self.tables.journal {
            while let Some(row) = covers.next_if(|row| row.after_seq < transaction.seq) {
                audit.check_covered_key(row);
            }
            audit.check_transaction(transaction);
        }
        covers.for_each(|row| audit.check_covered_key(row));
        audit.finish().iter().map(|finding| finding.invariant).collect()
    }

    pub fn assert_invariants(&self) {
        let Tables { accounts, journal, dead_letters, published, lookup_keys, log, .. } = &self.tables;
        assert_eq!(self.audit_journal(), [""; 0]);
        assert_eq!(audit_log(log.iter().cloned(), self.state.last_log_id, self.state.last_log_hash), [""; 0]);
        let entries =
            journal.iter().flat_map(|posted| posted.entries.iter().map(|entry| (posted.seq, entry.account_id)));
        assert!(entries.filter(|(_, id)| accounts[id].key.holder.is_some()).eq(published.iter().copied()));
        let retained = dead_letters.values().filter(|dead_letter| dead_letter.is_retained());
        assert_eq!(self.state.retained_dead_letters, retained.count() as i64);
        for (id, keys) in lookup_keys {
            let dead_letter = &dead_letters[id];
            assert!(keys.iter().all(|key| if key.is_only_while_open {
                dead_letter.is_open()
            } else {
                dead_letter.is_retained()
            }));
        }
    }

    /// The newest revision of each source has the sum of the entries that were posted under it.
    pub fn assert_revisions_match_journal(&self) {
        let revisions = self.tables.covers.iter().filter_map(|row| row.cover.parse_source_state());
        for (key, source) in revisions.map(|source| (source.key, source)).collect::<HashMap<_, _>>() {
            let is_under_source = |Transaction { key: own_key, metadata, .. }: &Transaction| {
                own_key.to_source_key().or(metadata.get_restated_source()) == Some(key)
                    || (metadata.accrual_version.is_some() && metadata.accrual_id == Some(key.id))
            };
            let changes = self
                .tables
                .journal
                .iter()
                .filter(|posted| is_under_source(posted))
                .flat_map(|posted| posted.list_changes());
            let legs = changes
                .filter(|(id, _)| *id != SETTLEMENT.id)
                .map(|(id, change)| Leg::new(self.tables.accounts[&id].key, change));
            assert_eq!(source.shares, sum_by_account(legs), "{key}");
        }
    }
}
