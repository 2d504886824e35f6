//! Memory contexts for allocations that last for one row.

use pgrx::pg_sys;

/// For [`with_scratch_context`]. It is a child of the current context.
pub(super) fn create_scratch_context() -> pg_sys::MemoryContext {
    // SAFETY: the name is static. These are the default sizes, for which PostgreSQL keeps a free list.
    unsafe {
        pg_sys::AllocSetContextCreateInternal(
            pg_sys::CurrentMemoryContext,
            c"wallet_ext row".as_ptr(),
            0,
            8 << 10,
            8 << 20,
        )
    }
}

/// Runs `callback` with `context` as the current memory context, and then resets `context`.
///
/// # Safety
/// `context` is live, and nothing allocated in it is used afterwards.
pub(super) unsafe fn with_scratch_context<T>(context: pg_sys::MemoryContext, callback: impl FnOnce() -> T) -> T {
    unsafe {
        let outer = pg_sys::MemoryContextSwitchTo(context);
        let result = callback();
        pg_sys::MemoryContextSwitchTo(outer);
        pg_sys::MemoryContextReset(context);
        result
    }
}
