//! The backend's transaction, locks, clock and settings.

use super::datum::EPOCH_OFFSET_MICROS;
use super::table::{NO_LOCK, TableName};
use pgrx::pg_sys;
use std::ffi::CStr;
use std::sync::LazyLock;
use uuid::Uuid;
use wallet_core::model::{ClockReading, SECOND, Timestamp};

// SAFETY, for this file: the calls take plain values or C strings that outlive them, and the statics
// belong to the backend's one thread.

pub fn now() -> Timestamp {
    Timestamp(unsafe { pg_sys::GetCurrentTimestamp() } + EPOCH_OFFSET_MICROS)
}

pub fn read_clock() -> ClockReading {
    // A hardened service may not see /proc/sys. The server's start time then identifies the boot.
    static BOOT_ID: LazyLock<Uuid> = LazyLock::new(|| {
        let text = std::fs::read_to_string("/proc/sys/kernel/random/boot_id").unwrap_or_default();
        text.trim().parse().unwrap_or(Uuid::from_u64_pair(0, unsafe { pg_sys::PgStartTime }.cast_unsigned()))
    });
    let mut uptime = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    unsafe { libc::clock_gettime(libc::CLOCK_BOOTTIME, &raw mut uptime) };
    let wall = now();
    ClockReading {
        wall,
        boot_id: *BOOT_ID,
        booted_at: wall.add_micros(-uptime.tv_sec * SECOND - uptime.tv_nsec / 1000),
    }
}

/// Waits for the posting lock, which is then held until the transaction ends.
///
/// It is a lock on `table` as a catalog object. No SQL command takes that lock, so unlike an advisory
/// lock no other role can hold it, and unlike a table lock it does not conflict with autovacuum.
pub fn acquire_posting_lock(table: TableName) {
    unsafe {
        pg_sys::PreventCommandIfReadOnly(c"a wallet posting".as_ptr());
        pg_sys::PreventCommandIfParallelMode(c"a wallet posting".as_ptr());
        let exclusive = pg_sys::ExclusiveLock.cast_signed();
        pg_sys::LockDatabaseObject(pg_sys::RelationRelationId, table.get_relation_oid(table.name), 0, exclusive);
        // The setting lasts as long as the lock: a rollback to a savepoint undoes both or neither.
        if pg_sys::IdleInTransactionSessionTimeout == 0 {
            set_local_setting(c"idle_in_transaction_session_timeout", c"1min");
        }
    }
}

/// Waits until no other transaction holds the posting lock, and does not keep it.
pub fn wait_for_posting_lock(table: TableName) {
    let (oid, share) = (table.get_relation_oid(table.name), pg_sys::ShareLock.cast_signed());
    unsafe {
        pg_sys::LockDatabaseObject(pg_sys::RelationRelationId, oid, 0, share);
        pg_sys::UnlockDatabaseObject(pg_sys::RelationRelationId, oid, 0, share);
    }
}

/// As `SET LOCAL`.
pub fn set_local_setting(name: &CStr, value: &CStr) {
    set_setting(name, value, pg_sys::GucAction::GUC_ACTION_LOCAL);
}

fn set_setting(name: &CStr, value: &CStr, action: pg_sys::GucAction::Type) {
    let (context, source) = (pg_sys::GucContext::PGC_SUSET, pg_sys::GucSource::PGC_S_SESSION);
    unsafe { pg_sys::set_config_option(name.as_ptr(), value.as_ptr(), context, source, action, true, 0, false) };
}

/// As `session_user`.
pub fn get_session_user() -> String {
    unsafe { CStr::from_ptr(pg_sys::GetUserNameFromId(pg_sys::GetSessionUserId(), false)) }
        .to_string_lossy()
        .into_owned()
}

/// As `gen_random_uuid()`.
pub fn generate_random_uuid() -> Uuid {
    let mut bytes = [0_u8; 16];
    assert!(unsafe { pg_sys::pg_strong_random(bytes.as_mut_ptr().cast(), bytes.len()) }, "pg_strong_random failed");
    uuid::Builder::from_random_bytes(bytes).into_uuid()
}

/// Ends the current command, so that the rows it wrote can be updated.
pub fn increment_command_counter() {
    unsafe { pg_sys::CommandCounterIncrement() }
}

/// The WAL writer then writes this transaction's WAL so far, and flushes it if that is `wal_writer_flush_after` or more.
pub fn wake_wal_writer() {
    unsafe { pg_sys::XLogSetAsyncXactLSN(pg_sys::XactLastRecEnd) }
}

pub(super) fn uses_transaction_snapshot() -> bool {
    unsafe { pg_sys::XactIsoLevel >= pg_sys::XACT_REPEATABLE_READ.cast_signed() }
}

fn get_top_transaction_id() -> u64 {
    unsafe { pg_sys::GetTopFullTransactionId().value }
}

/// The innermost (sub)transaction. No other ever has the same id.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Subtransaction {
    top: u64,
    own: pg_sys::TransactionId,
}

impl Subtransaction {
    pub fn current() -> Self {
        Self { top: get_top_transaction_id(), own: unsafe { pg_sys::GetCurrentTransactionId() } }
    }

    /// False once it has been rolled back, or its whole transaction has ended.
    pub fn is_live(self) -> bool {
        self.top == get_top_transaction_id() && unsafe { pg_sys::TransactionIdIsCurrentTransactionId(self.own) }
    }
}

/// Runs `callback` as the table's owner, with a `search_path` that the caller cannot choose and without JIT.
/// After an error, the abort restores the user and the settings.
pub fn with_table_owner<T>(table: TableName, callback: impl FnOnce() -> T) -> T {
    let (mut caller, mut context) = (pg_sys::InvalidOid, 0);
    unsafe {
        let relation = table.open(pg_sys::AccessShareLock);
        pg_sys::GetUserIdAndSecContext(&raw mut caller, &raw mut context);
        let inner_context = context | pg_sys::SECURITY_LOCAL_USERID_CHANGE.cast_signed();
        pg_sys::SetUserIdAndSecContext((*(*relation).rd_rel).relowner, inner_context);
        pg_sys::table_close(relation, NO_LOCK);
        let nest_level = pg_sys::NewGUCNestLevel();
        set_setting(c"search_path", c"pg_catalog, pg_temp", pg_sys::GucAction::GUC_ACTION_SAVE);
        set_setting(c"jit", c"off", pg_sys::GucAction::GUC_ACTION_SAVE);
        let result = callback();
        pg_sys::AtEOXact_GUC(false, nest_level);
        pg_sys::SetUserIdAndSecContext(caller, context);
        result
    }
}

pub fn get_setting(name: &CStr) -> Option<Vec<u8>> {
    unsafe {
        pg_sys::GetConfigOption(name.as_ptr(), true, false)
            .as_ref()
            .map(|text| CStr::from_ptr(text).to_bytes().to_vec())
    }
}

pub use super::log_filter::with_statement_log_suppressed;
