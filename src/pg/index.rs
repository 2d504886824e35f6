//! Reads a table through one of its B-tree indexes.

use super::columns::Columns;
use super::datum::IndexKey;
use super::memory::{create_scratch_context, with_scratch_context};
use super::row::{Row, RowId};
use super::table::{NO_LOCK, Snapshot, TableName};
use pgrx::pg_sys;
use std::ffi::CStr;
use std::ptr::null_mut;
use std::rc::Rc;

const PRUNE_BELOW_BYTES: usize = 800;

/// A condition on one column of an index.
pub struct ScanKey {
    type_oid: pg_sys::Oid,
    strategy: u32,
    function: u32,
    /// A scan keeps a pointer to its key, so the key is held here and not in PostgreSQL's memory.
    bits: u128,
}

impl ScanKey {
    pub fn equal<K: IndexKey>(key: K) -> Self {
        Self {
            type_oid: K::TYPE,
            strategy: pg_sys::BTEqualStrategyNumber,
            function: K::COMPARISONS.0,
            bits: key.to_bits(),
        }
    }

    pub fn at_least<K: IndexKey>(key: K) -> Self {
        Self { strategy: pg_sys::BTGreaterEqualStrategyNumber, function: K::COMPARISONS.1, ..Self::equal(key) }
    }
}

/// Searches by the first `N` columns of an index.
pub struct Index<const N: usize = 1> {
    table: TableName,
    name: &'static CStr,
    heap: pg_sys::Relation,
    snapshot: pg_sys::Snapshot,
    /// Null until the first search, since a row that is fetched by its location needs no index.
    scan: pg_sys::IndexScanDesc,
    slot: *mut pg_sys::TupleTableSlot,
    scratch: pg_sys::MemoryContext,
    columns: Rc<Columns>,
    keys: Box<[[u8; 16]; N]>,
    is_positioned: bool,
    block_count: u32,
}

/// `REINDEX CONCURRENTLY` gives the name to a new index and invalidates the old one, with no lock that conflicts with
/// ours. If that commits between the lookup and the open, the lookup is repeated.
///
/// # Safety
/// `table` is locked, which keeps the old index from being dropped. The caller closes the result.
unsafe fn open_valid_index(table: TableName, name: &'static CStr) -> pg_sys::Relation {
    let lock_mode = pg_sys::AccessShareLock.cast_signed();
    loop {
        unsafe {
            let oid = table.get_relation_oid(name);
            let index = pg_sys::index_open(oid, lock_mode);
            if (*(*index).rd_index).indisvalid {
                return index;
            }
            let was_renamed = CStr::from_ptr((*(*index).rd_rel).relname.data.as_ptr()) != name;
            pg_sys::index_close(index, lock_mode);
            pg_sys::AcceptInvalidationMessages();
            assert!(was_renamed || table.get_relation_oid(name) != oid, "index {name:?} is invalid: run REINDEX on it");
        }
        pgrx::check_for_interrupts!();
    }
}

impl<const N: usize> Index<N> {
    pub fn open(table: TableName, name: &'static CStr, snapshot: Snapshot) -> Self {
        // The table is locked before the index, and as a later write will need, so that a REINDEX waits and cannot deadlock.
        let heap =
            table.open(if snapshot == Snapshot::Latest { pg_sys::RowExclusiveLock } else { pg_sys::AccessShareLock });
        // SAFETY: the relation, the snapshot and what is allocated here last until drop.
        unsafe {
            Self {
                table,
                name,
                heap,
                snapshot: match snapshot {
                    Snapshot::Latest => &raw mut pg_sys::SnapshotSelfData,
                    Snapshot::Statement => pg_sys::GetActiveSnapshot(),
                },
                scan: null_mut(),
                slot: pg_sys::table_slot_create(heap, null_mut()),
                scratch: create_scratch_context(),
                columns: Columns::from_relation(heap),
                keys: Box::new([[0; 16]; N]),
                is_positioned: false,
                block_count: 0,
            }
        }
    }

    fn begin_scan(&self) -> pg_sys::IndexScanDesc {
        let Self { table, name, heap, snapshot, .. } = *self;
        // SAFETY: the scan is allocated in the context that was current in `open`, and is ended on drop.
        unsafe {
            let index = open_valid_index(table, name);
            let form = &*(*index).rd_index;
            let is_btree_of_table = form.indrelid == (*heap).rd_id && (*(*index).rd_rel).relam == pg_sys::BTREE_AM_OID;
            assert!(
                is_btree_of_table && N <= form.indnkeyatts as usize,
                "index {name:?} must be a B-tree on {:?} with at least {N} key column(s)",
                table.name
            );
            let outer = pg_sys::MemoryContextSwitchTo((*self.scratch).parent);
            #[cfg(not(feature = "pg18"))]
            let scan = pg_sys::index_beginscan(heap, index, snapshot, N as i32, 0);
            #[cfg(feature = "pg18")]
            let scan = pg_sys::index_beginscan(heap, index, snapshot, null_mut(), N as i32, 0);
            pg_sys::MemoryContextSwitchTo(outer);
            scan
        }
    }

    /// Restarts the scan, at the first row that satisfies `conditions`.
    pub fn seek(&mut self, conditions: [ScanKey; N]) -> &mut Self {
        if self.scan.is_null() {
            self.scan = self.begin_scan();
        }
        let mut keys = [pg_sys::ScanKeyData::default(); N];
        // SAFETY: each key has its column's type, and what it points to stays in `self.keys`.
        unsafe {
            let index = &*(*self.scan).indexRelation;
            for (column, ScanKey { type_oid, strategy, function, bits }) in conditions.into_iter().enumerate() {
                let (number, actual) = (column as i16 + 1, *index.rd_opcintype.add(column));
                assert!(
                    actual == type_oid,
                    "index {:?}: key column {number} has type {actual:?}, expected {type_oid:?}",
                    CStr::from_ptr((*index.rd_rel).relname.data.as_ptr())
                );
                self.keys[column] = bits.to_be_bytes();
                let is_by_reference = type_oid == pg_sys::UUIDOID;
                let datum = if is_by_reference { self.keys[column].as_ptr().into() } else { (bits as u64).into() };
                pg_sys::ScanKeyInit(&mut keys[column], number, strategy as u16, function.into(), datum);
            }
            pg_sys::index_rescan(self.scan, keys.as_mut_ptr(), N as i32, null_mut(), 0);
        }
        self.is_positioned = true;
        self
    }

    pub fn next<T>(&mut self, read: impl FnOnce(&Row) -> T) -> Option<T> {
        self.advance(pg_sys::ScanDirection::ForwardScanDirection, read)
    }

    /// Straight after [`Self::seek`], the last matching row. Each further call gives the row before it.
    pub fn last<T>(&mut self, read: impl FnOnce(&Row) -> T) -> Option<T> {
        self.advance(pg_sys::ScanDirection::BackwardScanDirection, read)
    }

    fn advance<T>(&mut self, direction: pg_sys::ScanDirection::Type, read: impl FnOnce(&Row) -> T) -> Option<T> {
        pgrx::check_for_interrupts!();
        // SAFETY: the scan has its keys. Once it ends it is not asked again, or it would start over.
        self.is_positioned =
            self.is_positioned && unsafe { pg_sys::index_getnext_slot(self.scan, direction, self.slot) };
        self.is_positioned.then(|| self.read_slot(read))
    }

    pub fn read_remaining<T>(&mut self, read: impl Fn(&Row) -> T) -> impl Iterator<Item = T> {
        std::iter::from_fn(move || self.next(&read))
    }

    /// The row at `id`, if one is live there.
    pub(super) fn fetch_row<T>(&mut self, mut id: RowId, read: impl FnOnce(&Row) -> T) -> Option<T> {
        let block = id.get_block();
        // SAFETY: the relation is open, and the block is checked to exist.
        let found = unsafe {
            let heap = self.heap;
            if block >= self.block_count {
                self.block_count = pg_sys::RelationGetNumberOfBlocksInFork(heap, pg_sys::ForkNumber::MAIN_FORKNUM);
            }
            if block >= self.block_count {
                return None;
            }
            // The row's next version should fit on its page. An index search would prune far more often than that needs.
            pg_sys::ExecClearTuple(self.slot);
            let page = pg_sys::ReadBuffer(heap, block);
            if pg_sys::PageGetFreeSpace(pg_sys::BufferGetPage(page)) < PRUNE_BELOW_BYTES {
                pg_sys::heap_page_prune_opt(heap, page);
            }
            pg_sys::ReleaseBuffer(page);
            pg_sys::table_tuple_fetch_row_version(heap, &mut id.0, &raw mut pg_sys::SnapshotSelfData, self.slot)
        };
        found.then(|| self.read_slot(read))
    }

    /// Whether the transaction's own snapshot sees the row that was read last.
    pub(super) fn is_visible_to_transaction(&mut self, mut id: RowId) -> bool {
        // SAFETY: the row was just read from this relation.
        unsafe {
            pg_sys::table_tuple_fetch_row_version(self.heap, &mut id.0, pg_sys::GetTransactionSnapshot(), self.slot)
        }
    }

    fn read_slot<T>(&mut self, read: impl FnOnce(&Row) -> T) -> T {
        // SAFETY: the slot was just filled, and columns are read into values that own their memory.
        unsafe { with_scratch_context(self.scratch, || read(&Row::new(&self.columns, self.slot))) }
    }
}

impl<const N: usize> Drop for Index<N> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            return;
        }
        // SAFETY: each is open, and is closed once. Locks stay until the transaction ends.
        unsafe {
            pg_sys::ExecDropSingleTupleTableSlot(self.slot);
            if let Some(index) = self.scan.as_ref().map(|scan| scan.indexRelation) {
                pg_sys::index_endscan(self.scan);
                pg_sys::index_close(index, NO_LOCK);
            }
            pg_sys::table_close(self.heap, NO_LOCK);
            pg_sys::MemoryContextDelete(self.scratch);
        }
    }
}
