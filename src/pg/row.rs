//! Columns by name. Every access checks the column's type, so an altered table gives an error and no crash.

use super::columns::Columns;
use super::datum::{DecodeDatum, EncodeDatum, Variant};
use bumpalo::Bump;
use pgrx::pg_sys::{self, TupleTableSlot};
use wallet_core::model::Named;

/// The physical location of one row version: its `ctid`.
#[derive(Clone, Copy)]
pub struct RowId(pub(super) pg_sys::ItemPointerData);

impl RowId {
    pub fn get_block(self) -> u32 {
        pgrx::itemptr::item_pointer_get_both(self.0).0
    }
}

pub struct Row<'a> {
    columns: &'a Columns,
    slot: &'a TupleTableSlot,
}

impl<'a> Row<'a> {
    /// # Safety
    /// `slot` holds a row of the relation that `columns` describes, for as long as the result is used.
    pub(super) unsafe fn new(columns: &'a Columns, slot: *mut TupleTableSlot) -> Self {
        unsafe {
            pg_sys::slot_getallattrs(slot);
            Self { columns, slot: &*slot }
        }
    }

    pub fn id(&self) -> RowId {
        RowId(self.slot.tts_tid)
    }

    pub fn get_optional<T: DecodeDatum>(&self, column: &'static str) -> Option<T> {
        let index = self.columns.get_index(column, T::TYPES);
        // SAFETY: the slot is deformed, and the column exists with a type that T reads.
        unsafe { (!*self.slot.tts_isnull.add(index)).then(|| T::decode_datum(*self.slot.tts_values.add(index))) }
    }

    pub fn get<T: DecodeDatum>(&self, column: &'static str) -> T {
        self.get_optional(column).unwrap_or_else(|| panic!("the column {column} is null"))
    }

    pub fn get_variant<T: Named>(&self, column: &'static str) -> T {
        self.get::<Variant<T>>(column).0.unwrap_or_else(|| panic!("the column {column} holds an unknown value"))
    }
}

pub struct NewRow<'a> {
    pub(super) columns: &'a Columns,
    pub(super) arena: &'a Bump,
    pub(super) values: &'a mut [pg_sys::Datum],
    pub(super) nulls: &'a mut [bool],
}

impl NewRow<'_> {
    pub fn set<T: EncodeDatum>(&mut self, column: &'static str, value: T) {
        let index = self.columns.get_index(column, &[T::TYPE]);
        let datum = value.encode_datum(self.arena);
        self.nulls[index] = datum.is_none();
        self.values[index] = datum.unwrap_or(pg_sys::Datum::null());
    }
}
