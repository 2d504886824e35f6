//! A table whose rows are read and updated by primary key.

use super::datum::IndexKey;
use super::index::{Index, ScanKey};
use super::row::{NewRow, Row, RowId};
use super::session;
use super::table::{Snapshot, TableName};
use super::writer::Writer;
use foldhash::HashMap;
use foldhash::fast::FixedState;
use std::cell::RefCell;
use std::ffi::CStr;
use std::hash::BuildHasher;

const MAX_HINTS: usize = 200_000;

thread_local! {
    /// The location of the version of each row that this backend last wrote, and of the one before, for a rollback.
    /// It saves an index search. A hint is only a guess: the row there must be live and have the key.
    static HINTS: RefCell<HashMap<u64, (RowId, Option<RowId>)>> = RefCell::default();
}

pub struct KeyedTable {
    table: TableName,
    key_column: &'static str,
    snapshot: Snapshot,
    index: Index,
    writer: Option<Writer>,
}

impl KeyedTable {
    pub fn open(table: TableName, primary_key: &'static CStr, key_column: &'static str, snapshot: Snapshot) -> Self {
        Self { table, key_column, snapshot, index: Index::open(table, primary_key, snapshot), writer: None }
    }

    /// A hash, which halves the map. A collision only makes a hint wrong.
    fn get_hint_key(&self, key: impl IndexKey) -> u64 {
        FixedState::default().hash_one((self.table.name.as_ptr(), key.to_bits()))
    }

    pub fn get<K: IndexKey, T>(&mut self, key: K, read: impl Fn(&Row) -> T) -> Option<T> {
        let hints = HINTS.with_borrow(|hints| hints.get(&self.get_hint_key(key)).copied());
        let read_if_key_matches = |row: &Row| (row.get::<K>(self.key_column) == key).then(|| read(row));
        let hints = hints.filter(|_| self.snapshot == Snapshot::Latest);
        let hinted = hints.into_iter().flat_map(|(last, previous)| std::iter::once(last).chain(previous));
        // While an old snapshot keeps a row's versions, the table only grows, so the newest is the index's last.
        hinted
            .filter_map(|id| self.index.fetch_row(id, read_if_key_matches)?)
            .next()
            .or_else(|| self.index.seek([ScanKey::equal(key)]).last(&read))
    }

    pub fn count<K: IndexKey>(&mut self, min_key: K) -> usize {
        self.index.seek([ScanKey::at_least(min_key)]).read_remaining(|_| ()).count()
    }

    /// False if the caller keeps one snapshot for its whole transaction, and the row is newer than that.
    pub fn is_visible_to_caller(&mut self, id: RowId) -> bool {
        !session::uses_transaction_snapshot() || self.index.is_visible_to_transaction(id)
    }

    pub fn insert<K: IndexKey, T>(&mut self, items: &[T], get_key: impl Fn(&T) -> K, fill: impl Fn(&mut NewRow, &T)) {
        let ids = self.get_writer().insert_returning_ids(items, fill);
        items.iter().zip(ids).for_each(|(item, id)| self.store_hint(get_key(item), (id, None)));
    }

    pub fn update<K: IndexKey>(&mut self, key: K, id: RowId, change: impl FnOnce(&mut NewRow)) {
        let new_id = self.get_writer().update(id, change);
        self.store_hint(key, (new_id, Some(id)));
    }

    fn store_hint(&self, key: impl IndexKey, ids: (RowId, Option<RowId>)) {
        HINTS.with_borrow_mut(|hints| {
            if hints.len() >= MAX_HINTS {
                hints.clear();
            }
            hints.insert(self.get_hint_key(key), ids);
        });
    }

    fn get_writer(&mut self) -> &mut Writer {
        self.writer.get_or_insert_with(|| Writer::open(self.table))
    }
}
