//! SQL statements on the tables, run as their owner: a caller needs only the privilege to call the entry point.

use super::state;
use crate::pg::{Row, Snapshot, query_rows, session};
use pgrx::Spi;
use pgrx::datum::DatumWithOid;
use std::ffi::CStr;

pub fn execute_as_owner(statement: &str, arguments: &[DatumWithOid]) {
    session::with_table_owner(state::TABLE, || Spi::run_with_args(statement, arguments)).expect(statement);
}

pub fn query_as_owner<T>(snapshot: Snapshot, query: &CStr, arguments: &[&str], read: impl Fn(&Row) -> T) -> Vec<T> {
    session::with_table_owner(state::TABLE, || query_rows(snapshot, query, arguments, read))
}
