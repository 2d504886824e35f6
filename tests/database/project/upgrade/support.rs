//! Assertions and loaders that the upgrade tests share.

use std::collections::BTreeSet;
use wallet_tests::cluster::Cluster;
use wallet_tests::session::Session;
use wallet_tests::wallet::Wallet;
use wallet_tests::{read_file, run_command};

pub const HASHES_SQL: &str = "SELECT encode(hash, 'hex') FROM wallet.ledger_transactions ORDER BY seq";

/// Restores the plain dump at `path` with psql, into the current schema.
pub fn restore_dump(path: &str) -> Wallet {
    let wallet = Wallet::create_database(Cluster::get_shared(), "");
    // The cluster's owner may be unable to read the repository.
    let copy = wallet.cluster.directory.join(&wallet.name);
    std::fs::write(&copy, read_file(path)).unwrap();
    let mut psql = wallet.cluster.build_command("psql");
    run_command(psql.args(["--no-psqlrc", "--set=ON_ERROR_STOP=1", &wallet.url(), "--file"]).arg(copy));
    wallet
}

/// Returns the transactions' hashes in the plain dump at `path`, as [`HASHES_SQL`] does.
pub fn read_dumped_hashes(path: &str) -> Vec<String> {
    let dump = read_file(path);
    let mut lines = dump.lines().skip_while(|line| !line.starts_with("COPY wallet.ledger_transactions "));
    let index = lines.next().unwrap().split([',', ')']).position(|column| column == " hash").unwrap();
    lines.map_while(|row| Some(row.split('\t').nth(index)?.trim_start_matches("\\\\x").to_owned())).collect()
}

#[track_caller]
pub fn assert_schema_equals_fresh(session: &mut Session) {
    let describe = |session: &mut Session| BTreeSet::from_iter(session.query_rows(include_str!("schema.sql")));
    let (fresh, upgraded) = (describe(&mut Wallet::install()), describe(session));
    assert!(fresh.len() > 500);
    let missing = fresh.difference(&upgraded).map(|line| format!("only when fresh: {line}\n"));
    let extra = upgraded.difference(&fresh).map(|line| format!("only when upgraded: {line}\n"));
    let differences: String = missing.chain(extra).collect();
    assert!(differences.is_empty(), "sql/upgrades is out of date:\n{differences}");
}
