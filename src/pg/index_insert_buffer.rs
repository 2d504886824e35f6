//! The pending entries of one index of a `BufferedWriter`.

use super::datum::{DecodeDatum, IndexKey};
use pgrx::pg_sys::{self, Datum, INT8OID, IndexUniqueCheck, ItemPointerData, UUIDOID};
use uuid::Uuid;

const MAX_ENTRIES: usize = 500_000;

pub(super) struct IndexInsertBuffer {
    table: pg_sys::Relation,
    index: pg_sys::Relation,
    info: *mut pg_sys::IndexInfo,
    has_second_uuid: bool,
    /// The key columns as `IndexKey::to_bits` gives them, and the row.
    entries: Vec<(u128, u128, ItemPointerData)>,
}

// SAFETY, for this file: the table and its indexes stay open for as long as this is used, and the key's types are checked.

/// A B-tree on plain columns that starts with a `uuid`, and is partial or has a `uuid` or a `bigint` after it.
/// The definition decides and not the name, so that a user's index of this form is buffered too.
unsafe fn has_random_keys(index: &pg_sys::RelationData, info: &pg_sys::IndexInfo) -> bool {
    let is_plain = info.ii_ReadyForInserts
        && info.ii_Am == pg_sys::BTREE_AM_OID
        && info.ii_Expressions.is_null()
        && info.ii_ExclusionOps.is_null()
        && info.ii_NumIndexAttrs == info.ii_NumIndexKeyAttrs;
    is_plain
        && match unsafe { std::slice::from_raw_parts(index.rd_opcintype, info.ii_NumIndexKeyAttrs as usize) } {
            [UUIDOID] => !info.ii_Predicate.is_null(),
            types => matches!(types, [UUIDOID, UUIDOID | INT8OID]),
        }
}

impl IndexInsertBuffer {
    /// Removes the indexes with random keys from those that the executor maintains.
    pub unsafe fn take_indexes(target: &pg_sys::ResultRelInfo) -> Vec<Self> {
        let take = |position: usize| unsafe {
            let (index, info) =
                (*target.ri_IndexRelationDescs.add(position), *target.ri_IndexRelationInfo.add(position));
            has_random_keys(&*index, &*info).then(|| {
                (*info).ii_ReadyForInserts = false;
                let has_second_uuid = (*info).ii_NumIndexAttrs == 2 && *(*index).rd_opcintype.add(1) == UUIDOID;
                Self { table: target.ri_RelationDesc, index, info, has_second_uuid, entries: Vec::new() }
            })
        };
        (0..target.ri_NumIndices as usize).filter_map(take).collect()
    }

    /// The scan tuple of `context` is deformed, and has just been inserted. A key with a null is inserted at once.
    pub unsafe fn buffer_entry(&mut self, context: *mut pg_sys::ExprContext) {
        unsafe {
            let (info, row) = (&*self.info, &*(*context).ecxt_scantuple);
            if !info.ii_PredicateState.is_null() && !pg_sys::ExecQual(info.ii_PredicateState, context) {
                return;
            }
            let (mut values, mut nulls) = ([Datum::null(); 2], [false; 2]);
            for (key, number) in info.ii_IndexAttrNumbers[..info.ii_NumIndexAttrs as usize].iter().enumerate() {
                let column = *number as usize - 1;
                (values[key], nulls[key]) = (*row.tts_values.add(column), *row.tts_isnull.add(column));
            }
            if nulls.contains(&true) {
                return self.insert_entry(values, nulls, row.tts_tid);
            }
            let second = match self.has_second_uuid {
                true => Uuid::decode_datum(values[1]).to_bits(),
                false => i64::decode_datum(values[1]).to_bits(),
            };
            self.entries.push((Uuid::decode_datum(values[0]).to_bits(), second, row.tts_tid));
            if self.entries.len() >= MAX_ENTRIES {
                self.flush();
            }
        }
    }

    pub unsafe fn flush(&mut self) {
        let mut entries = std::mem::take(&mut self.entries);
        // Stable, since the second column rises in the order of insertion.
        entries.sort_by_key(|(id, ..)| *id);
        for (id, second, row) in entries {
            pgrx::check_for_interrupts!();
            let (id, second_bytes) = (id.to_be_bytes(), second.to_be_bytes());
            let second = if self.has_second_uuid { second_bytes.as_ptr().into() } else { (second as u64).into() };
            unsafe { self.insert_entry([id.as_ptr().into(), second], [false; 2], row) };
        }
    }

    unsafe fn insert_entry(&self, mut values: [Datum; 2], mut nulls: [bool; 2], mut row: ItemPointerData) {
        let (values, nulls, info) = (values.as_mut_ptr(), nulls.as_mut_ptr(), self.info);
        unsafe {
            let check =
                if (*info).ii_Unique { IndexUniqueCheck::UNIQUE_CHECK_YES } else { IndexUniqueCheck::UNIQUE_CHECK_NO };
            pg_sys::index_insert(self.index, values, nulls, &raw mut row, self.table, check, false, info);
        }
    }
}
