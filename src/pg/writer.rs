//! Writes rows the way COPY does: constraints, domains, indexes and WAL apply. Triggers and defaults do not.

use super::columns::Columns;
use super::compiled_expressions::CompiledExpressions;
use super::memory::with_scratch_context;
use super::row::{NewRow, RowId};
use super::session;
use super::table::{NO_LOCK, TableName};
use bumpalo::Bump;
use pgrx::pg_sys::{self, TupleTableSlot};
use std::cell::RefCell;
use std::ptr::null_mut;
use std::rc::Rc;
use std::slice::from_raw_parts_mut;

/// Each row in flight needs a slot, which is created anew for every statement.
const ROWS_PER_INSERT: usize = 64;
/// Otherwise a long statement would fill the WAL buffers, and write them itself.
const INSERTS_PER_WAL_WAKEUP: usize = 32;
const MAX_INDEX_KEYS: usize = pg_sys::INDEX_MAX_KEYS as usize;

/// # Safety
/// The slot is deformed, and has this column.
unsafe fn get_value(slot: *mut TupleTableSlot, position: usize) -> (pg_sys::Datum, bool) {
    unsafe { (*(*slot).tts_values.add(position), *(*slot).tts_isnull.add(position)) }
}

pub struct Writer {
    relation: pg_sys::Relation,
    executor: *mut pg_sys::EState,
    pub(super) result_relation: *mut pg_sys::ResultRelInfo,
    /// The executor's per-tuple memory.
    pub(super) scratch: pg_sys::MemoryContext,
    /// The values of the rows in `new_rows`.
    arena: Bump,
    columns: Rc<Columns>,
    /// Those that `result_relation` points to.
    compiled: RefCell<Vec<Rc<CompiledExpressions>>>,
    new_rows: Vec<*mut TupleTableSlot>,
    old_row: *mut TupleTableSlot,
}

impl Writer {
    pub fn open(table: TableName) -> Self {
        let relation = table.open(pg_sys::RowExclusiveLock);
        // SAFETY: all of it is allocated in the executor's memory, which lasts until drop.
        unsafe {
            let executor = pg_sys::CreateExecutorState();
            let outer = pg_sys::MemoryContextSwitchTo((*executor).es_query_cxt);
            let result_relation = pg_sys::palloc0(size_of::<pg_sys::ResultRelInfo>()).cast::<pg_sys::ResultRelInfo>();
            // As in `CatalogOpenIndexes`. `InitResultRelInfo` would copy the triggers, which do not fire.
            (*result_relation).type_ = pg_sys::NodeTag::T_ResultRelInfo;
            (*result_relation).ri_RelationDesc = relation;
            let columns = Columns::from_relation(relation);
            let compiled = RefCell::new(Vec::from_iter(CompiledExpressions::prepare_checks(&mut *result_relation)));
            let scratch = (*pg_sys::MakePerTupleExprContext(executor)).ecxt_per_tuple_memory;
            let old_row = pg_sys::table_slot_create(relation, &raw mut (*executor).es_tupleTable);
            pg_sys::MemoryContextSwitchTo(outer);
            let arena = Bump::new();
            Self {
                relation,
                executor,
                result_relation,
                scratch,
                arena,
                columns,
                compiled,
                new_rows: Vec::new(),
                old_row,
            }
        }
    }

    /// On first use, since a heap-only update needs no index.
    pub(super) fn open_indexes(&self) {
        // SAFETY: the relation is open. The indexes are closed on drop.
        unsafe {
            if (*self.result_relation).ri_IndexRelationDescs.is_null() {
                let outer = pg_sys::MemoryContextSwitchTo((*self.executor).es_query_cxt);
                pg_sys::ExecOpenIndices(self.result_relation, false);
                let target = &*self.result_relation;
                for position in 0..target.ri_NumIndices as usize {
                    let (index, info) =
                        (*target.ri_IndexRelationDescs.add(position), *target.ri_IndexRelationInfo.add(position));
                    let compiled = CompiledExpressions::prepare_predicate(index, &mut *info);
                    self.compiled.borrow_mut().extend(compiled);
                }
                pg_sys::MemoryContextSwitchTo(outer);
            }
        }
    }

    /// One row for each item. Columns that `fill` leaves are null.
    pub fn insert<T>(&mut self, items: impl IntoIterator<Item = T>, fill: impl FnMut(&mut NewRow, T)) {
        self.insert_and_inspect(items, fill, |_| ());
    }

    pub(super) fn insert_returning_ids<T>(&mut self, items: &[T], fill: impl FnMut(&mut NewRow, &T)) -> Vec<RowId> {
        let mut ids = Vec::with_capacity(items.len());
        // SAFETY: the context holds the row that was just inserted.
        self.insert_and_inspect(items, fill, |context| {
            ids.push(RowId(unsafe { (*(*context).ecxt_scantuple).tts_tid }))
        });
        ids
    }

    /// Calls `inspect` after each row is inserted, with a context whose scan tuple is that row.
    pub(super) fn insert_and_inspect<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut fill: impl FnMut(&mut NewRow, T),
        mut inspect: impl FnMut(*mut pg_sys::ExprContext),
    ) {
        let mut items = items.into_iter().peekable();
        let mut insert_count = 0;
        while items.peek().is_some() {
            pgrx::check_for_interrupts!();
            self.open_indexes();
            insert_count += 1;
            // SAFETY: the slots belong to this relation, and are written out before their values are freed.
            unsafe {
                with_scratch_context(self.scratch, || {
                    let mut count = 0;
                    for item in items.by_ref().take(ROWS_PER_INSERT) {
                        let slot = self.fill_slot(count, |row| fill(row, item));
                        self.check_constraints(slot);
                        count += 1;
                    }
                    let command = pg_sys::GetCurrentCommandId(true);
                    pg_sys::table_multi_insert(
                        self.relation,
                        self.new_rows.as_mut_ptr(),
                        count as i32,
                        command,
                        0,
                        null_mut(),
                    );
                    for &slot in &self.new_rows[..count] {
                        // The insertion formed a tuple. The slot's values are still live, so it need not be deformed.
                        (*slot).tts_nvalid = self.columns.len() as i16;
                        self.insert_index_entries(slot, false);
                        let context = (*self.executor).es_per_tuple_exprcontext;
                        (*context).ecxt_scantuple = slot;
                        inspect(context);
                    }
                });
            }
            if insert_count % INSERTS_PER_WAL_WAKEUP == 0 {
                session::wake_wal_writer();
            }
        }
    }

    /// Changes the columns that `change` sets, and returns the location of the new version.
    /// A row that was written since the last [`session::increment_command_counter`] cannot be updated.
    pub(super) fn update(&mut self, mut id: RowId, change: impl FnOnce(&mut NewRow)) -> RowId {
        // SAFETY: the old row stays pinned in its slot while the new one borrows its values.
        unsafe {
            with_scratch_context(self.scratch, || {
                let old = self.old_row;
                let found = pg_sys::table_tuple_fetch_row_version(
                    self.relation,
                    &mut id.0,
                    &raw mut pg_sys::SnapshotSelfData,
                    old,
                );
                assert!(found, "a ledger row was changed without the posting lock");
                pg_sys::slot_getallattrs(old);
                let new = self.fill_slot(0, |row| {
                    row.values.copy_from_slice(from_raw_parts_mut((*old).tts_values, row.values.len()));
                    row.nulls.copy_from_slice(from_raw_parts_mut((*old).tts_isnull, row.nulls.len()));
                    change(row);
                });
                self.check_constraints(new);
                // The update materializes `new`, after which its pointers differ from those of `old`.
                let is_same = |column| get_value(old, column) == get_value(new, column);
                let is_same = self.arena.alloc_slice_fill_with(self.columns.len(), is_same);
                let mut needed = Default::default();
                pg_sys::simple_table_tuple_update(self.relation, &mut id.0, new, null_mut(), &raw mut needed);
                #[cfg(feature = "pg15")]
                let (all, summarizing) = (needed, false);
                #[cfg(not(feature = "pg15"))]
                let (all, summarizing) =
                    (needed == pg_sys::TU_UpdateIndexes::TU_All, needed == pg_sys::TU_UpdateIndexes::TU_Summarizing);
                if all {
                    self.open_indexes();
                    self.insert_entries_of_new_version(new, &self.list_unchanged_unique_indexes(is_same));
                } else if summarizing {
                    self.open_indexes();
                    self.insert_index_entries(new, true);
                }
                pg_sys::ExecClearTuple(old);
                RowId((*new).tts_tid)
            })
        }
    }

    /// Removes the row. It must be older than the last [`session::increment_command_counter`].
    pub fn delete(&mut self, mut id: RowId) {
        // SAFETY: the row was read from this relation under the posting lock.
        unsafe { pg_sys::simple_table_tuple_delete(self.relation, &mut id.0, null_mut()) }
    }

    unsafe fn check_constraints(&self, new: *mut TupleTableSlot) {
        unsafe {
            self.columns.check_domains(|position| get_value(new, position));
            if !(*(*self.relation).rd_att).constr.is_null() {
                pg_sys::ExecConstraints(self.result_relation, new, self.executor);
            }
        }
    }

    #[cfg_attr(feature = "pg15", allow(unused_variables))]
    unsafe fn insert_index_entries(&self, row: *mut TupleTableSlot, only_summarizing: bool) {
        let (result_relation, executor) = (self.result_relation, self.executor);
        unsafe {
            if (*result_relation).ri_NumIndices > 0 {
                #[cfg(feature = "pg15")]
                pg_sys::ExecInsertIndexTuples(result_relation, row, executor, false, false, null_mut(), null_mut());
                #[cfg(not(feature = "pg15"))]
                pg_sys::ExecInsertIndexTuples(
                    result_relation,
                    row,
                    executor,
                    false,
                    false,
                    null_mut(),
                    null_mut(),
                    only_summarizing,
                );
            }
        }
    }

    /// The valid unique indexes on plain columns that the update does not change. One that is still being built has not
    /// established that the key is unique.
    unsafe fn list_unchanged_unique_indexes(&self, is_same: &[bool]) -> Vec<usize> {
        let is_unchanged = |position: &usize| unsafe {
            let info = &**(*self.result_relation).ri_IndexRelationInfo.add(*position);
            let is_same = |number: &i16| *number > 0 && is_same[*number as usize - 1];
            info.ii_Unique
                && info.ii_ReadyForInserts
                && (*(**(*self.result_relation).ri_IndexRelationDescs.add(*position)).rd_index).indisvalid
                && info.ii_Predicate.is_null()
                && info.ii_IndexAttrNumbers[..info.ii_NumIndexAttrs as usize].iter().all(is_same)
        };
        (0..unsafe { (*self.result_relation).ri_NumIndices } as usize).filter(is_unchanged).collect()
    }

    /// An unchanged key is still unique, so it is inserted with `UNIQUE_CHECK_NO`. The check would visit every version
    /// that an old snapshot keeps, and each posting during a backup would be slower than the last: see the
    /// benchmark's part `snapshot`.
    unsafe fn insert_entries_of_new_version(&self, row: *mut TupleTableSlot, unchanged: &[usize]) {
        unsafe {
            let infos = (*self.result_relation).ri_IndexRelationInfo;
            for &position in unchanged {
                let (index, info) =
                    (*(*self.result_relation).ri_IndexRelationDescs.add(position), *infos.add(position));
                let (mut values, mut nulls) = ([pg_sys::Datum::null(); MAX_INDEX_KEYS], [false; MAX_INDEX_KEYS]);
                let (values, nulls, check) =
                    (values.as_mut_ptr(), nulls.as_mut_ptr(), pg_sys::IndexUniqueCheck::UNIQUE_CHECK_NO);
                pg_sys::FormIndexDatum(info, row, self.executor, values, nulls);
                pg_sys::index_insert(index, values, nulls, &raw mut (*row).tts_tid, self.relation, check, true, info);
                (*info).ii_ReadyForInserts = false;
            }
            self.insert_index_entries(row, false);
            unchanged.iter().for_each(|position| (**infos.add(*position)).ii_ReadyForInserts = true);
        }
    }

    /// Fills the slot at `position`, which is at most one past the last. Position 0 frees the values of all slots.
    unsafe fn fill_slot(&mut self, position: usize, fill: impl FnOnce(&mut NewRow)) -> *mut TupleTableSlot {
        unsafe {
            if position == 0 {
                self.arena.reset();
            }
            if position == self.new_rows.len() {
                let outer = pg_sys::MemoryContextSwitchTo((*self.executor).es_query_cxt);
                self.new_rows.push(pg_sys::table_slot_create(self.relation, &raw mut (*self.executor).es_tupleTable));
                pg_sys::MemoryContextSwitchTo(outer);
            }
            let slot = pg_sys::ExecClearTuple(self.new_rows[position]);
            let values = from_raw_parts_mut((*slot).tts_values, self.columns.len());
            let nulls = from_raw_parts_mut((*slot).tts_isnull, self.columns.len());
            nulls.fill(true);
            fill(&mut NewRow { columns: &self.columns, arena: &self.arena, values, nulls });
            pg_sys::ExecStoreVirtualTuple(slot)
        }
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        if std::thread::panicking() {
            return;
        }
        // SAFETY: each was opened by `open` and is closed once. Locks stay until the transaction ends.
        unsafe {
            pg_sys::ExecResetTupleTable((*self.executor).es_tupleTable, false);
            pg_sys::ExecCloseIndices(self.result_relation);
            pg_sys::FreeExecutorState(self.executor);
            pg_sys::table_close(self.relation, NO_LOCK);
        }
    }
}
