//! Raises `WALLET_FORBIDDEN` as `wallet_internal.raise_forbidden` does.

use super::{log_filter, session};
use pgrx::pg_sys::{self, panic::ErrorReport};
use pgrx::{PgLogLevel, PgSqlErrorCode};
use serde_json::json;
use std::ffi::{c_int, c_void};
use std::ptr::null_mut;

const CODE: &str = "WALLET_FORBIDDEN";

/// pgrx can raise only the SQLSTATEs that it lists, and maps any other to XX000. So `PGRST` is set by an error
/// context callback, which PostgreSQL calls while it finishes the report.
static mut SQLSTATE_OVERRIDE: pg_sys::ErrorContextCallback =
    pg_sys::ErrorContextCallback { previous: null_mut(), callback: Some(set_postgrest_sqlstate), arg: null_mut() };

unsafe extern "C-unwind" fn set_postgrest_sqlstate(_argument: *mut c_void) {
    unsafe extern "C-unwind" {
        fn errcode(sqlstate: c_int) -> c_int;
    }
    // MAKE_SQLSTATE: six bits a character, the first one lowest.
    let sqlstate = b"PGRST".iter().rfold(0, |sqlstate, character| sqlstate << 6 | c_int::from(character - b'0'));
    // SAFETY: a report is in progress whenever a context callback runs.
    unsafe { errcode(sqlstate) };
}

/// SQLSTATE 42501. PostgREST would answer that with 401, so in an HTTP request the error names the status 403.
pub fn raise_forbidden(cause: &str) -> ! {
    let message = format!("{CODE}: {cause}");
    let is_http_request = session::get_setting(c"request.method").is_some_and(|method| !method.is_empty());
    let (message, detail) = if is_http_request {
        let body = json!({ "code": "42501", "message": message, "details": CODE });
        (body.to_string(), json!({ "status": 403, "headers": {} }).to_string())
    } else {
        (message, CODE.to_owned())
    };
    let report = ErrorReport::new(PgSqlErrorCode::ERRCODE_INSUFFICIENT_PRIVILEGE, message, "raise_forbidden");
    log_filter::with_statement_log_suppressed(|| {
        if is_http_request {
            // SAFETY: the entry is static, and whoever catches the error restores the stack.
            unsafe { pg_sys::error_context_stack = &raw mut SQLSTATE_OVERRIDE };
        }
        report.set_detail(detail).report(PgLogLevel::ERROR);
    });
    unreachable!("a report at level ERROR does not return")
}
