//! `wallet.import_stage`.

use super::records;
use crate::pg::{Index, ScanKey, Snapshot, TableName, Writer};
use wallet_core::ingest::Record;

const TABLE: TableName = TableName::in_wallet(c"import_stage");

pub fn append(records: impl Iterator<Item = Record>, last_id: &mut i64) {
    let numbered = records.map(|record| {
        *last_id += 1;
        (*last_id, record)
    });
    Writer::open(TABLE).insert(numbered, |row, (id, record)| {
        row.set("id", id);
        records::write(row, &record);
    });
}

pub struct Stage(Index);

impl Stage {
    pub fn open() -> Self {
        Self(Index::open(TABLE, c"import_stage_pkey", Snapshot::Latest))
    }

    pub fn get(&mut self, id: i64) -> Record {
        self.0.seek([ScanKey::equal(id)]).next(records::read).expect("a staged record")
    }

    pub fn scan(&mut self) -> impl Iterator<Item = (i64, Record)> {
        self.0.seek([ScanKey::at_least(1_i64)]).read_remaining(|row| (row.get("id"), records::read(row)))
    }
}
