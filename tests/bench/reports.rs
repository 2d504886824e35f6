//! The SQL functions and views, as the history grows.

use crate::cases::{assert_covers_schemas, measure_cases};
use crate::ledgers::lock_ledgers;
use crate::measurement::{measure_seconds, print_metric, print_with_minimum};
use wallet_tests::memory::PeakMemorySampler;

const CASES: &str = include_str!("cases/functions.txt");

pub fn measure_reports() {
    let mut ledgers = lock_ledgers();
    assert_covers_schemas(CASES, &mut ledgers[0].wallet, "wallet, wallet_cdc");
    measure_cases(CASES, |index, case| {
        let ledger = &mut ledgers[index];
        let case = ledger.expand_placeholders(case);
        let (setup, from) = case.rsplit_once("; ").unwrap_or(("", &case));
        let sql = format!("BEGIN; {setup}; SELECT count(line) FROM (SELECT * FROM {from}) line; ROLLBACK");
        ledger.wallet.try_query_rows(&sql).map(drop).map_err(|error| {
            ledger.wallet.execute("ROLLBACK");
            format!("{:?}", error.as_db_error().map(|error| error.message()))
        })
    });

    let mut session = ledgers[1].wallet.connect();
    let memory = PeakMemorySampler::start(&session.query_scalar("SELECT pg_backend_pid()"));
    let seconds = measure_seconds(|| assert_eq!(session.count_rows("wallet.verify()"), 0));
    print_with_minimum("verify", session.count_rows("wallet.ledger_entries") as f64 / seconds, "entries/s", 500_000.0);
    print_metric("  the backend's peak private memory", memory.finish_in_megabytes() as f64, "MB");
}
