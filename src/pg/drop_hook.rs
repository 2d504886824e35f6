//! An `object_access_hook` on `OAT_DROP`. An event trigger learns of cascaded drops only afterwards, when a trigger
//! that belongs to the extension has itself been dropped.

use pgrx::{pg_guard, pg_sys};
use std::ffi::{c_int, c_void};
use std::sync::OnceLock;

/// Gets the OIDs of the object's catalog and of the object, and refuses the drop by raising an error.
type DropCallback = fn(pg_sys::Oid, pg_sys::Oid);

static HOOKS: OnceLock<(DropCallback, pg_sys::object_access_hook_type)> = OnceLock::new();

/// For `_PG_init`: calls `callback` before each drop, including cascaded drops.
pub fn install(callback: DropCallback) {
    // SAFETY: the backend has one thread, and the previous hook is kept and still called.
    HOOKS.get_or_init(|| (callback, unsafe { (&raw mut pg_sys::object_access_hook).replace(Some(handle_access)) }));
}

#[pg_guard]
unsafe extern "C-unwind" fn handle_access(
    access: pg_sys::ObjectAccessType::Type,
    catalog: pg_sys::Oid,
    object: pg_sys::Oid,
    column: c_int,
    argument: *mut c_void,
) {
    let Some(&(callback, previous_hook)) = HOOKS.get() else { return };
    if let Some(previous_hook) = previous_hook {
        // SAFETY: it gets the arguments that PostgreSQL would have given it.
        unsafe { pg_sys::ffi::pg_guard_ffi_boundary(|| previous_hook(access, catalog, object, column, argument)) };
    }
    if access == pg_sys::ObjectAccessType::OAT_DROP {
        callback(catalog, object);
    }
}
