//! `wallet.roster`.

use crate::pg::{KeyedTable, NewRow, Row, Snapshot, TableName, session};
use uuid::Uuid;
use wallet_core::model::RosterRow;

pub struct Roster(KeyedTable);

impl Roster {
    pub fn open(snapshot: Snapshot) -> Self {
        Self(KeyedTable::open(TableName::in_wallet(c"roster"), c"roster_pkey", "user_id", snapshot))
    }

    pub fn count(&mut self) -> usize {
        self.0.count(Uuid::nil())
    }

    pub fn get(&mut self, user_id: Uuid) -> Option<RosterRow> {
        self.0.get(user_id, |row| RosterRow {
            user_id,
            display_name: row.get("display_name"),
            company_id: row.get_optional("company_id"),
            version: row.get("version"),
            occurred_at: row.get_optional("occurred_at"),
        })
    }

    pub fn put(&mut self, line: &RosterRow) {
        let write = |row: &mut NewRow, line: &RosterRow| {
            row.set("user_id", line.user_id);
            row.set("display_name", line.display_name.as_str());
            row.set("company_id", line.company_id);
            row.set("version", line.version);
            row.set("occurred_at", line.occurred_at);
        };
        match self.0.get(line.user_id, |row: &Row| row.id()) {
            None => self.0.insert(std::slice::from_ref(line), |line| line.user_id, write),
            Some(row) => {
                session::increment_command_counter();
                self.0.update(line.user_id, row, |row| write(row, line));
            }
        }
    }
}
