//! `cargo pgrx package`, and an upgrade of PostgreSQL. `make test-release` runs these.

mod pgrx;

use std::process::Command;
use wallet_tests::cluster::{Cluster, build_postgres_command};
use wallet_tests::events::*;
use wallet_tests::model::load_sample_balances;
use wallet_tests::session::Session;
use wallet_tests::wallet::Wallet;
use wallet_tests::{build_make_command, resolve_path, run_command};

#[test]
fn pg_upgrade_from_15_to_18_preserves_the_ledger() {
    // Both come from one source: pg_upgrade needs a target whose minor release is no older than the origin's.
    let [old, new] = ["15", "18"].map(|major| {
        let pg_config =
            run_command(Command::new(resolve_path("scripts/servers/find-pg-config")).args([major, "conda"]));
        run_command(build_make_command("build").env("PG_CONFIG", &pg_config).env("PROFILE", "dev"));
        Cluster::create_with(build_postgres_command().arg("create").env("PG_CONFIG", &pg_config))
    });
    let stream: Vec<Event> = load_sample_events().into_iter().rev().collect();
    let mut before = Wallet::install_on(old.clone());
    before.insert_events(&stream[..500]);
    before.execute("CREATE TABLE user_table (id integer); CREATE INDEX user_index ON user_table (id)");
    let (hash, dead_letters) =
        (before.query_scalar("SELECT last_hash FROM wallet.ledger_state"), before.list_dead_letters());

    old.stop();
    new.stop();
    // New clusters have checksums from 18 on, and both sides must agree.
    run_command(old.build_command("pg_checksums").args(["--enable", "--no-sync"]));
    let read_bin_path = |cluster: &Cluster| std::fs::read_link(cluster.directory.join("bin")).unwrap();
    run_command(
        new.build_command("pg_upgrade")
            .args(["--no-sync", "--username=postgres", "-b"])
            .arg(read_bin_path(&old))
            .arg("-B")
            .arg(read_bin_path(&new))
            .arg("-d")
            .arg(old.directory.join("data"))
            .args(["-D", "data"]),
    );
    new.start();

    // The superuser's password came along with the roles.
    let mut after = Session::connect(&new.url(&before.name).replace(&new.read_password(), &old.read_password()));
    assert!(after.query_scalar("SHOW server_version").starts_with("18"));
    // This must be the first DDL: it fails if an event trigger has written in its transaction.
    after.execute("DROP INDEX CONCURRENTLY user_index");
    assert_eq!(
        (after.count_rows(&format!("wallet.verify(noted_hash => '{hash}')")), after.list_dead_letters()),
        (0, dead_letters)
    );
    assert!(after.expect_error("DROP EXTENSION wallet_ext").message().starts_with("WALLET_PROTECTED"));
    after.execute("SET ROLE wallet_ingest");
    after.insert_events(&stream);
    after.execute("RESET ROLE");
    assert_eq!((after.get_balances(), after.count_open_dead_letters()), (load_sample_balances(), 0));
    after.assert_invariants();
}
