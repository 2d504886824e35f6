//! A database connection with query, posting and assertion helpers.

use crate::events::Event;
use crate::model::{Balances, Model, remove_zeros};
use postgres::error::DbError;
use postgres::{Client, NoTls, SimpleQueryMessage};
use serde_json::Value;
use uuid::Uuid;

pub const INSERT_EVENTS_SQL: &str =
    "INSERT INTO wallet.inbox (topic, payload) SELECT * FROM unnest($1::text[], $2::text[])";

pub struct Session {
    pub client: Client,
}

impl Session {
    pub fn try_connect(url: &str) -> Result<Self, postgres::Error> {
        Client::connect(url, NoTls).map(|client| Self { client })
    }

    #[track_caller]
    pub fn connect(url: &str) -> Self {
        Self::try_connect(url).expect("a connection")
    }

    /// Each row as `psql -At` prints it.
    pub fn try_query_rows(&mut self, sql: &str) -> Result<Vec<String>, postgres::Error> {
        let format_row = |message: SimpleQueryMessage| match message {
            SimpleQueryMessage::Row(row) => {
                Some((0..row.len()).map(|index| row.get(index).unwrap_or("")).collect::<Vec<_>>().join("|"))
            }
            _ => None,
        };
        Ok(self.client.simple_query(sql)?.into_iter().filter_map(format_row).collect())
    }

    #[track_caller]
    pub fn query_rows(&mut self, sql: &str) -> Vec<String> {
        match self.try_query_rows(sql) {
            Ok(rows) => rows,
            Err(error) => panic!("{sql}\n{error:?}"),
        }
    }

    #[track_caller]
    pub fn execute(&mut self, sql: &str) {
        self.query_rows(sql);
    }

    #[track_caller]
    pub fn query_scalar(&mut self, sql: &str) -> String {
        let mut rows = self.query_rows(sql);
        assert_eq!(rows.len(), 1, "{sql} gave {rows:?}");
        rows.remove(0)
    }

    /// The number of rows in `from`, which may have a WHERE clause.
    #[track_caller]
    pub fn count_rows(&mut self, from: &str) -> usize {
        self.query_scalar(&format!("SELECT count(*) FROM {from}")).parse().expect("a count")
    }

    /// The error of a statement that must fail.
    #[track_caller]
    pub fn expect_error(&mut self, sql: &str) -> DbError {
        self.try_query_rows(sql).expect_err(sql).as_db_error().expect("an error from the server").clone()
    }

    pub fn try_post_event(&mut self, event: &Event) -> Result<Value, postgres::Error> {
        let sql = format!("SELECT wallet.{}($1::text::jsonb)::text", event.get_function_name());
        Ok(serde_json::from_str(self.client.query_one(&sql, &[&event.payload])?.get(0)).expect("JSON"))
    }

    /// Calls the event's `wallet.post_*` function, and returns the status or the error message.
    #[track_caller]
    pub fn post_event(&mut self, event: &Event) -> String {
        match self.try_post_event(event) {
            Ok(result) => result["status"].as_str().expect("a status").to_owned(),
            Err(error) => error.as_db_error().expect("an error from the server").message().to_owned(),
        }
    }

    pub fn try_insert_events(&mut self, events: &[Event]) -> Result<u64, postgres::Error> {
        let (topics, payloads) = to_insert_parameters(events);
        self.client.execute(INSERT_EVENTS_SQL, &[&topics, &payloads])
    }

    /// Inserts events into the inbox, in one statement.
    #[track_caller]
    pub fn insert_events(&mut self, events: &[Event]) {
        assert_eq!(self.try_insert_events(events).expect("the inbox never raises"), events.len() as u64);
    }

    /// Inserts one event with the event time `time`, which is an SQL expression.
    #[track_caller]
    pub fn insert_event_at(&mut self, event: &Event, time: &str) {
        let Event { topic, payload } = event;
        self.execute(&format!(
            "INSERT INTO wallet.inbox (topic, payload, event_time) VALUES ('{topic}', '{payload}', {time})"
        ));
    }

    pub fn get_account_id(&mut self, kind: &str, holder: Uuid) -> String {
        self.query_scalar(&format!("SELECT wallet.account_id('{kind}', '{holder}')"))
    }

    pub fn get_balances(&mut self) -> Balances {
        let sql = "SELECT account_kind, coalesce(holder_user_id, holder_company_id), (balance_value * 100)::bigint FROM wallet.wallet_accounts";
        let rows = self.client.query(sql, &[]).expect("balances");
        rows.iter().map(|row| ((row.get(0), row.get(1)), row.get(2))).collect()
    }

    /// As `kind|balance`, in order.
    pub fn get_balances_by_kind(&mut self) -> Vec<String> {
        self.query_rows("SELECT account_kind, balance_value FROM wallet.wallet_accounts ORDER BY 1, 2")
    }

    /// As `state|error_code`, oldest first.
    pub fn list_dead_letters(&mut self) -> Vec<String> {
        self.query_rows("SELECT state, error_code FROM wallet.dead_letters ORDER BY id")
    }

    pub fn count_open_dead_letters(&mut self) -> usize {
        self.count_rows("wallet.dead_letters WHERE state IN ('waiting', 'rejected')")
    }

    /// Asserts the invariants, the model's balances, one outgoing event per holder entry, and no open dead letter.
    #[track_caller]
    pub fn assert_matches_model(&mut self, model: &Model) {
        // Which share adjustments post depends on their order, and so does whether an account that ends at zero exists.
        assert_eq!(
            (remove_zeros(self.get_balances()), self.count_open_dead_letters()),
            (remove_zeros(model.balances.clone()), 0)
        );
        assert_eq!(
            self.count_rows(
                "wallet.ledger_transactions WHERE operation_kind <> 'Adjustment' OR accrual_version IS NULL"
            ),
            model.transactions - model.share_adjustments
        );
        self.assert_outbox_is_complete();
        self.assert_invariants();
    }

    /// Asserts that the outbox has one row per holder entry. Not for a ledger that was imported or pruned.
    #[track_caller]
    pub fn assert_outbox_is_complete(&mut self) {
        assert_eq!(
            self.count_rows("wallet_cdc.outbox"),
            self.count_rows("wallet.journal WHERE account_kind NOT LIKE 'Platform%'")
        );
    }

    /// Checks each B-tree index against its table with amcheck.
    #[track_caller]
    pub fn assert_indexes_valid(&mut self) {
        self.execute(
            "CREATE EXTENSION amcheck;
             SELECT bt_index_parent_check(indexrelid, true) FROM pg_index
             WHERE indrelid::regclass::text LIKE 'wallet%' AND indisvalid AND pg_get_indexdef(indexrelid) LIKE '%USING btree%'",
        );
    }

    /// Checks the invariants in plain SQL, and then by the extension's own check.
    #[track_caller]
    pub fn assert_invariants(&mut self) {
        assert_eq!(self.query_rows(include_str!("invariants.sql")), [""; 0]);
        assert_eq!(self.query_rows("SELECT * FROM wallet.verify()"), [""; 0]);
    }
}

/// The parameters of [`INSERT_EVENTS_SQL`].
pub fn to_insert_parameters(events: &[Event]) -> (Vec<&str>, Vec<&str>) {
    events.iter().map(|event| (event.topic.as_str(), event.payload.as_str())).unzip()
}
