//! Keeps the statement behind one of the wallet's errors out of the server's log, since it may quote amounts.

use pgrx::{pg_guard, pg_sys};
use std::cell::Cell;
use std::ffi::CStr;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::OnceLock;

static PREVIOUS_HOOK: OnceLock<pg_sys::emit_log_hook_type> = OnceLock::new();

thread_local! {
    /// The start time of the last statement in which [`with_statement_log_suppressed`] failed.
    static FAILED_STATEMENT: Cell<Option<pg_sys::TimestampTz>> = const { Cell::new(None) };
}

// SAFETY, for this file: the statics belong to the backend's one thread, and the hook gets a live report.

/// For `_PG_init`.
pub fn install() {
    PREVIOUS_HOOK.get_or_init(|| unsafe { (&raw mut pg_sys::emit_log_hook).replace(Some(hide_statement)) });
}

/// Runs `callback` so that its errors and warnings reach the log without the caller's statement or COPY line.
pub fn with_statement_log_suppressed<T>(callback: impl FnOnce() -> T) -> T {
    let context = unsafe { (&raw mut pg_sys::error_context_stack).replace(std::ptr::null_mut()) };
    match catch_unwind(AssertUnwindSafe(callback)) {
        Ok(result) => {
            unsafe { pg_sys::error_context_stack = context };
            result
        }
        Err(error) => {
            // Whoever catches the error restores the context.
            FAILED_STATEMENT.set(Some(unsafe { pg_sys::GetCurrentStatementStartTimestamp() }));
            resume_unwind(error)
        }
    }
}

#[pg_guard]
unsafe extern "C-unwind" fn hide_statement(report: *mut pg_sys::ErrorData) {
    unsafe {
        let message = (*report).message;
        let is_wallet_error = !message.is_null() && CStr::from_ptr(message).to_bytes().starts_with(b"WALLET_");
        let is_current = |start| start == pg_sys::GetCurrentStatementStartTimestamp();
        (*report).hide_stmt |= is_wallet_error || FAILED_STATEMENT.get().is_some_and(is_current);
        if let Some(Some(previous_hook)) = PREVIOUS_HOOK.get() {
            pg_sys::ffi::pg_guard_ffi_boundary(|| previous_hook(report));
        }
    }
}
