//! `wallet.operator_log`.

use super::journal::read_optional_hash;
use super::owner_query::query_as_owner;
use crate::pg::{Index, JsonbText, Row, ScanKey, Snapshot, TableName, Writer, session};
use uuid::Uuid;
use wallet_core::model::LogEntry;

pub const TABLE: TableName = TableName::in_wallet(c"operator_log");

pub fn append(entry: &LogEntry) {
    Writer::open(TABLE).insert([entry], |row, entry| {
        row.set("id", entry.id);
        row.set("action_id", entry.action_id);
        row.set("at", entry.at);
        row.set("login", entry.login.as_str());
        row.set("actor_user_id", entry.actor_user_id);
        row.set("action", entry.action.as_str());
        row.set("subject", entry.subject.as_str());
        row.set("reason", entry.reason.as_deref());
        row.set("details", entry.details.clone().map(JsonbText));
        row.set("hash", entry.hash.as_ref().map(|hash| &hash[..]));
    });
    session::increment_command_counter();
}

pub fn contains_action(action_id: Uuid) -> bool {
    let mut index: Index = Index::open(TABLE, c"operator_log_action_id_key", Snapshot::Latest);
    index.seek([ScanKey::equal(action_id)]).next(|_| ()).is_some()
}

pub fn find_last_entry(action: &str, subject: &str) -> Option<LogEntry> {
    let query = c"SELECT * FROM wallet.operator_log WHERE action = $1 AND left(subject, 300) = $2
                  ORDER BY id DESC LIMIT 1";
    query_as_owner(Snapshot::Latest, query, &[action, subject], read_entry).pop()
}

/// Streams the whole log, sorted by id.
pub fn with_entries<T>(snapshot: Snapshot, callback: impl FnOnce(&mut dyn Iterator<Item = LogEntry>) -> T) -> T {
    let mut index: Index = Index::open(TABLE, c"operator_log_pkey", snapshot);
    callback(&mut index.seek([ScanKey::at_least(i64::MIN)]).read_remaining(read_entry))
}

fn read_entry(row: &Row) -> LogEntry {
    LogEntry {
        id: row.get("id"),
        action_id: row.get("action_id"),
        at: row.get("at"),
        login: row.get("login"),
        actor_user_id: row.get_optional("actor_user_id"),
        action: row.get("action"),
        subject: row.get("subject"),
        reason: row.get_optional("reason"),
        details: row.get_optional("details").map(|JsonbText(json)| json),
        hash: read_optional_hash(row, "hash"),
    }
}
