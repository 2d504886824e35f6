//! Transition functions that count the rows of PostgreSQL's own aggregates. sql/http/postgrest.sql gives the reason.

use pgrx::pg_sys::panic::ErrorReport;
use pgrx::pg_sys::{self, Datum, FunctionCallInfo};
use pgrx::{Internal, PgLogLevel, PgSqlErrorCode, pg_extern};

const MAX_ROWS: usize = 10_000;

/// # Safety
/// SQL declares it with the arguments of `json_agg_transfn`.
#[pg_extern(sql = false)]
unsafe fn add_json_row(fcinfo: pg_sys::FunctionCallInfo) -> Internal {
    unsafe { add_row(fcinfo, pg_sys::json_agg_transfn) }
}

/// # Safety
/// SQL declares it with the arguments of `string_agg_transfn`.
#[pg_extern(sql = false)]
unsafe fn add_csv_row(fcinfo: pg_sys::FunctionCallInfo) -> Internal {
    unsafe { add_row(fcinfo, pg_sys::string_agg_transfn) }
}

/// Returns the aggregate's next state.
///
/// # Safety
/// `call` is the running call and has the arguments of `transition`, which does not use `fn_extra`.
unsafe fn add_row(call: FunctionCallInfo, transition: unsafe fn(FunctionCallInfo) -> Datum) -> Internal {
    let mut row_count = unsafe { pgrx::pg_func_extra(call, || 0_usize) };
    *row_count += 1;
    if *row_count > MAX_ROWS {
        let message =
            format!("WALLET_LIST_TOO_LONG: an answer holds at most {MAX_ROWS} rows: page with order and limit");
        ErrorReport::new(PgSqlErrorCode::ERRCODE_INVALID_PARAMETER_VALUE, message, "add_row")
            .set_detail("WALLET_LIST_TOO_LONG")
            .set_hint("Ask for order=KEY&limit=1000, then add KEY=gt.LAST. GET / names the key of each list.")
            .report(PgLogLevel::ERROR);
    }
    Some(unsafe { transition(call) }).filter(|state| !state.is_null()).into()
}
