//! Read-only queries under a chosen snapshot. pgrx's `Spi` always uses the transaction's once that has written.

use super::columns::Columns;
use super::row::Row;
use super::table::Snapshot;
use pgrx::{IntoDatum, Spi, pg_sys};
use std::ffi::CStr;

/// The rows of a `SELECT`, each as `read` converts it. Its parameters are of type `text`.
pub fn query_rows<T>(snapshot: Snapshot, query: &CStr, arguments: &[&str], read: impl Fn(&Row) -> T) -> Vec<T> {
    // SAFETY: the result lasts until SPI is disconnected. After an error, the abort pops the snapshot.
    Spi::connect(|_| unsafe {
        pg_sys::PushActiveSnapshot(match snapshot {
            Snapshot::Latest => pg_sys::GetLatestSnapshot(),
            Snapshot::Statement => pg_sys::GetActiveSnapshot(),
        });
        let mut types = vec![pg_sys::TEXTOID; arguments.len()];
        let mut values: Vec<pg_sys::Datum> = arguments.iter().filter_map(|text| text.into_datum()).collect();
        let (count, types, values) = (arguments.len() as i32, types.as_mut_ptr(), values.as_mut_ptr());
        let status = pg_sys::SPI_execute_with_args(query.as_ptr(), count, types, values, std::ptr::null(), true, 0);
        assert_eq!(status, pg_sys::SPI_OK_SELECT.cast_signed(), "the query must be a SELECT");
        let result = &*pg_sys::SPI_tuptable;
        let columns = Columns::from_descriptor(result.tupdesc);
        let slot = pg_sys::MakeSingleTupleTableSlot(result.tupdesc, &raw const pg_sys::TTSOpsHeapTuple);
        let read_row =
            |index| read(&Row::new(&columns, pg_sys::ExecStoreHeapTuple(*result.vals.add(index), slot, false)));
        let rows = (0..result.numvals as usize).map(read_row).collect();
        pg_sys::ExecDropSingleTupleTableSlot(slot);
        pg_sys::PopActiveSnapshot();
        rows
    })
}
