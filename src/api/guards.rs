//! The native parts of sql/security/guards.sql and ddl_guards.sql.

use crate::pg::{drop_hook, session};
use pgrx::pg_sys::panic::ErrorReport;
use pgrx::prelude::*;
use pgrx::{GucContext, GucFlags, GucRegistry, GucSetting};
use std::convert::Infallible;

static INTERNAL_WRITE: GucSetting<bool> = GucSetting::<bool>::new(false);

/// For `_PG_init`.
pub fn install() {
    GucRegistry::define_bool_guc(
        c"wallet.internal_write",
        c"Lets a function of wallet_ext write the guarded tables in SQL.",
        c"Those functions set it for their own duration. Foreign keys and all other triggers still apply.",
        &INTERNAL_WRITE,
        GucContext::Suset,
        GucFlags::NO_SHOW_ALL | GucFlags::DISALLOW_IN_FILE,
    );
    drop_hook::install(refuse_guarded_drop);
}

/// The trigger's one argument is the hint.
#[pg_trigger(sql = false)]
fn refuse_change<'a>(trigger: &'a PgTrigger<'a>) -> Result<Option<PgHeapTuple<'a, AllocatedByPostgres>>, Infallible> {
    if !INTERNAL_WRITE.get() {
        let operation = trigger.op().map(|operation| operation.to_string()).unwrap_or_default();
        let (schema, table) = (trigger.table_schema().unwrap_or_default(), trigger.table_name().unwrap_or_default());
        let hint = trigger.extra_args().unwrap_or_default().concat();
        raise_protected(&format!("{operation} of {schema}.{table} is refused"), &hint);
    }
    Ok(trigger.old())
}

/// `wallet.guarded_objects` lists `catalog/oid` pairs. It is set locally, so it ends with a command that fails.
fn refuse_guarded_drop(catalog: pg_sys::Oid, object: pg_sys::Oid) {
    let Some(guarded) = session::get_setting(c"wallet.guarded_objects") else { return };
    let dropped = format!("{}/{}", catalog.to_u32(), object.to_u32());
    if guarded.split(|byte| *byte == b' ').any(|pair| pair == dropped.as_bytes()) {
        raise_protected(
            "this would drop wallet_ext, or an index that it needs, and the ledger is in use",
            "To remove the ledger permanently, take a backup, run ALTER EVENT TRIGGER wallet_drop_guard DISABLE, \
             and drop again.",
        );
    }
}

/// A call loads the library, and so runs `_PG_init`.
#[pg_extern(sql = false)]
fn load_library() {}

#[pg_extern(sql = false)]
fn refuse_silent_inbox() {
    raise_protected(
        "wallet.inbox cannot post while session_replication_role is replica",
        "RESET session_replication_role.",
    );
}

fn raise_protected(cause: &str, hint: &str) {
    let message = format!("WALLET_PROTECTED: {cause}");
    let report = ErrorReport::new(PgSqlErrorCode::ERRCODE_RESTRICT_VIOLATION, message, "raise_protected");
    session::with_statement_log_suppressed(|| report.set_hint(hint.to_owned()).report(PgLogLevel::ERROR));
}
