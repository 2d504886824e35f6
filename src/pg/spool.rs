//! The rows of one statement on a view, buffered until the statement ends. What exceeds `work_mem` goes to disk.

use super::columns::Columns;
use super::memory::{create_scratch_context, with_scratch_context};
use super::row::Row;
use super::session::Subtransaction;
use pgrx::{PgTrigger, pg_sys};

pub struct Spool {
    store: *mut pg_sys::Tuplestorestate,
    /// Its abort frees the store.
    owner: Subtransaction,
    /// The view of the rows, once there are any.
    view: Option<pg_sys::Oid>,
}

impl Spool {
    pub fn new() -> Self {
        // SAFETY: the store keeps the context and the owner that are current now, and both outlive the statement.
        unsafe {
            let outer = pg_sys::MemoryContextSwitchTo(pg_sys::CurTransactionContext);
            let owner = (&raw mut pg_sys::CurrentResourceOwner).replace(pg_sys::CurTransactionResourceOwner);
            let store = pg_sys::tuplestore_begin_heap(false, false, pg_sys::work_mem);
            pg_sys::CurrentResourceOwner = owner;
            pg_sys::MemoryContextSwitchTo(outer);
            Self { store, owner: Subtransaction::current(), view: None }
        }
    }

    fn check_trigger(&mut self, trigger: &PgTrigger) {
        let view = trigger.trigger_data().tg_relation;
        // SAFETY: a trigger's relation is open during its call.
        let view = unsafe { (*view).rd_id };
        assert!(self.owner == Subtransaction::current(), "the spool belongs to another subtransaction");
        assert!(*self.view.get_or_insert(view) == view, "the spool holds rows of another view");
    }

    /// Adds `NEW` of a row trigger on INSERT.
    pub fn push(&mut self, trigger: &PgTrigger) {
        self.check_trigger(trigger);
        let row = trigger.trigger_data().tg_trigtuple;
        assert!(!row.is_null(), "this must be a row trigger");
        // SAFETY: the row is the executor's, and is copied.
        unsafe { pg_sys::tuplestore_puttuple(self.store, row) }
    }

    /// Passes the rows to `callback`, each as `read` converts it.
    pub fn drain<T>(
        mut self,
        trigger: &PgTrigger,
        read: impl Fn(&Row) -> T,
        callback: impl FnOnce(&mut dyn Iterator<Item = T>),
    ) {
        self.check_trigger(trigger);
        // SAFETY: the view stays open for the trigger's call, and the slot has its descriptor.
        unsafe {
            let view = trigger.trigger_data().tg_relation;
            let (columns, scratch) = (Columns::from_relation(view), create_scratch_context());
            let slot = pg_sys::MakeSingleTupleTableSlot((*view).rd_att, &raw const pg_sys::TTSOpsMinimalTuple);
            callback(
                &mut std::iter::from_fn(|| {
                    pg_sys::tuplestore_gettupleslot(self.store, true, false, slot)
                        .then(|| with_scratch_context(scratch, || read(&Row::new(&columns, slot))))
                })
                .fuse(),
            );
            pg_sys::ExecDropSingleTupleTableSlot(slot);
            pg_sys::MemoryContextDelete(scratch);
            pg_sys::tuplestore_end(self.store);
        }
    }
}
