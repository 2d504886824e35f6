//! Sorts arrays of integers with PostgreSQL's tuplesort: in `work_mem`, and past that in temporary files.

use super::datum::get_varlena_bytes;
use super::memory::{create_scratch_context, with_scratch_context};
use pgrx::{IntoDatum, pg_sys};
use std::ptr::null_mut;

/// With the sign bit flipped, big-endian bytes sort as the integers do.
const SIGN_BIT: i64 = i64::MIN;

pub struct ExternalSort<const N: usize> {
    state: *mut pg_sys::Tuplesortstate,
    scratch: pg_sys::MemoryContext,
}

impl<const N: usize> ExternalSort<N> {
    pub fn new() -> Self {
        let (less_than, collation) = (pg_sys::ByteaLessOperator.into(), pg_sys::InvalidOid);
        // SAFETY: the operator belongs to the type, and the state lasts until drop.
        let state = unsafe {
            pg_sys::tuplesort_begin_datum(
                pg_sys::BYTEAOID,
                less_than,
                collation,
                false,
                pg_sys::work_mem,
                null_mut(),
                0,
            )
        };
        Self { state, scratch: create_scratch_context() }
    }

    pub fn push(&mut self, item: [i64; N]) {
        let bytes = item.map(|number| (number ^ SIGN_BIT).to_be_bytes());
        // SAFETY: the datum is a bytea, which the sort copies.
        unsafe {
            with_scratch_context(self.scratch, || {
                pg_sys::tuplesort_putdatum(self.state, bytes.as_flattened().into_datum().expect("a bytea"), false);
            });
        }
    }

    /// The items in lexicographic order.
    pub fn into_sorted(self) -> impl Iterator<Item = [i64; N]> {
        // SAFETY: taking `self` ends the input.
        unsafe { pg_sys::tuplesort_performsort(self.state) };
        std::iter::from_fn(move || self.pop_first()).fuse()
    }

    fn pop_first(&self) -> Option<[i64; N]> {
        let (mut datum, mut is_null) = (pg_sys::Datum::null(), false);
        // SAFETY: the sort was performed, and its datums are those of `push`.
        unsafe {
            with_scratch_context(self.scratch, || {
                #[cfg(feature = "pg15")]
                let found = pg_sys::tuplesort_getdatum(self.state, true, &mut datum, &mut is_null, null_mut());
                #[cfg(not(feature = "pg15"))]
                let found = pg_sys::tuplesort_getdatum(self.state, true, false, &mut datum, &mut is_null, null_mut());
                let numbers = found.then(|| get_varlena_bytes(datum).as_chunks().0)?;
                Some(std::array::from_fn(|index| i64::from_be_bytes(numbers[index]) ^ SIGN_BIT))
            })
        }
    }
}

impl<const N: usize> Drop for ExternalSort<N> {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            // SAFETY: both were created by `new`, and are freed once.
            unsafe {
                pg_sys::tuplesort_end(self.state);
                pg_sys::MemoryContextDelete(self.scratch);
            }
        }
    }
}
