//! `wallet.dead_letters`, and `wallet_internal.letter_names`, by which they are found.

use super::lazy::Lazy;
use super::records;
use crate::pg::{Index, KeyedTable, NewRow, Row, ScanKey, Snapshot, TableName, Writer, session};
use foldhash::HashSet;
use uuid::Uuid;
use wallet_core::engine::{DeadLetter, DeadLetterState, LookupKey};
use wallet_core::model::{Money, Named, WaitCondition};

pub const TABLE: TableName = TableName::in_wallet(c"dead_letters");
const LOOKUP_KEYS: TableName = TableName { schema: c"wallet_internal", name: c"letter_names" };

pub struct DeadLetters {
    table: Lazy<KeyedTable>,
    by_fingerprint: Lazy<Index>,
    by_awaited_id: Lazy<Index>,
    keys_by_lookup_id: Lazy<Index>,
    keys_by_dead_letter: Lazy<Index>,
    key_writer: Lazy<Writer>,
}

impl DeadLetters {
    pub fn open(snapshot: Snapshot) -> Self {
        Self {
            table: Lazy::new(snapshot, |snapshot| KeyedTable::open(TABLE, c"dead_letters_pkey", "id", snapshot)),
            by_fingerprint: Lazy::new(snapshot, |snapshot| {
                Index::open(TABLE, c"dead_letters_fingerprint_idx", snapshot)
            }),
            by_awaited_id: Lazy::new(snapshot, |snapshot| Index::open(TABLE, c"dead_letters_awaits_idx", snapshot)),
            keys_by_lookup_id: Lazy::new(snapshot, |snapshot| Index::open(LOOKUP_KEYS, c"letter_names_pkey", snapshot)),
            keys_by_dead_letter: Lazy::new(snapshot, |snapshot| {
                Index::open(LOOKUP_KEYS, c"letter_names_letter_id_idx", snapshot)
            }),
            key_writer: Lazy::new(snapshot, |_| Writer::open(LOOKUP_KEYS)),
        }
    }

    pub fn get(&mut self, id: i64) -> Option<DeadLetter> {
        self.table.get().get(id, read)
    }

    /// Of a dead letter's record, only `is_operator_record` changes.
    pub fn put(&mut self, dead_letter: &DeadLetter) {
        let table = self.table.get();
        match table.get(dead_letter.id, |row: &Row| row.id()) {
            Some(row) => {
                session::increment_command_counter();
                table.update(dead_letter.id, row, |row| write_status(row, dead_letter));
            }
            None => table.insert(
                std::slice::from_ref(dead_letter),
                |dead_letter| dead_letter.id,
                |row, dead_letter| {
                    row.set("id", dead_letter.id);
                    records::write(row, &dead_letter.record);
                    write_status(row, dead_letter);
                },
            ),
        }
    }

    pub fn list_retained(&mut self, topic: Option<&str>) -> Vec<i64> {
        let has_topic = |row: &Row| topic.is_none() || row.get_optional::<String>("topic").as_deref() == topic;
        let retained = self.by_fingerprint.get().seek([ScanKey::at_least(Uuid::nil())]);
        let mut ids: Vec<i64> = retained.read_remaining(|row| has_topic(row).then(|| read_id(row))).flatten().collect();
        ids.sort_unstable();
        ids
    }

    pub fn list_by_fingerprint(&mut self, fingerprint: Uuid) -> Vec<i64> {
        self.by_fingerprint.get().seek([ScanKey::equal(fingerprint)]).read_remaining(read_id).collect()
    }

    pub fn has_waiting(&mut self) -> bool {
        self.by_awaited_id.get().seek([ScanKey::at_least(Uuid::nil())]).next(read_id).is_some()
    }

    pub fn list_waiting(&mut self, awaited_id: Uuid, limit: usize) -> Vec<(Money, i64)> {
        let waiting = self.by_awaited_id.get().seek([ScanKey::equal(awaited_id)]);
        waiting.read_remaining(|row| (row.get("awaited_balance"), read_id(row))).take(limit).collect()
    }

    pub fn list_by_lookup_id(&mut self, lookup_id: Uuid, limit: usize) -> Vec<i64> {
        let keys = self.keys_by_lookup_id.get().seek([ScanKey::equal(lookup_id)]);
        keys.read_remaining(|row| row.get("letter_id")).take(limit).collect()
    }

    pub fn list_lookup_keys(&mut self, id: i64) -> Vec<LookupKey> {
        self.keys_by_dead_letter.get().seek([ScanKey::equal(id)]).read_remaining(read_lookup_key).collect()
    }

    pub fn update_lookup_keys(&mut self, id: i64, added: &[LookupKey], removed: &[LookupKey]) {
        if !removed.is_empty() {
            session::increment_command_counter();
            let removed: HashSet<&LookupKey> = removed.iter().collect();
            let get_id_if_removed = |row: &Row| removed.contains(&read_lookup_key(row)).then(|| row.id());
            let keys = self.keys_by_dead_letter.get().seek([ScanKey::equal(id)]);
            let rows: Vec<_> = keys.read_remaining(get_id_if_removed).flatten().collect();
            rows.into_iter().for_each(|row| self.key_writer.get().delete(row));
        }
        self.key_writer.get().insert(added, |row, key| {
            row.set("name", key.id);
            row.set("letter_id", id);
            row.set("is_account", key.is_only_while_open);
        });
    }
}

fn read_id(row: &Row) -> i64 {
    row.get("id")
}

fn read_lookup_key(row: &Row) -> LookupKey {
    LookupKey { id: row.get("name"), is_only_while_open: row.get("is_account") }
}

fn read(row: &Row) -> DeadLetter {
    let dismissal = row.get_optional("dismissed_by").zip(row.get_optional("dismiss_reason"));
    let state = row.get_variant("state");
    let is_dismissed = state == DeadLetterState::Dismissed;
    DeadLetter {
        id: read_id(row),
        record: records::read(row),
        fingerprint: row.get("fingerprint"),
        state,
        error_code: row.get("error_code"),
        detail: row.get("detail"),
        wait_condition: row
            .get_optional("awaits")
            .map(|id| WaitCondition::from_columns(id, row.get("awaited_balance"))),
        superseded: row.get("superseded"),
        amended_payload: row.get_optional("amended_payload"),
        closed_at: row.get_optional("closed_at"),
        closed_by: row.get_optional(if is_dismissed { "dismissed_by" } else { "resolved_by" }),
        dismissal,
    }
}

fn write_status(row: &mut NewRow, dead_letter: &DeadLetter) {
    let (awaited_id, awaited_balance) = dead_letter.wait_condition.map(WaitCondition::to_columns).unzip();
    row.set("error_code", dead_letter.error_code.as_str());
    row.set("detail", dead_letter.detail.as_str());
    row.set("state", dead_letter.state.name().to_lowercase().as_str());
    row.set("closed_at", dead_letter.closed_at);
    row.set("dismissed_by", dead_letter.dismissal.as_ref().map(|(login, _)| login.as_str()));
    row.set("dismiss_reason", dead_letter.dismissal.as_ref().map(|(_, reason)| reason.as_str()));
    row.set("fingerprint", dead_letter.fingerprint);
    row.set("awaits", awaited_id);
    row.set("awaited_balance", awaited_balance);
    row.set("supplies", None::<Uuid>);
    row.set("superseded", dead_letter.superseded);
    row.set("amended_payload", dead_letter.amended_payload.as_deref());
    row.set("resolved_by", dead_letter.closed_by.as_deref().filter(|_| dead_letter.state == DeadLetterState::Resolved));
    row.set("by_hand", dead_letter.record.is_operator_record);
}
