//! The schema after an upgrade from each release.

use super::support::assert_schema_equals_fresh;
use wallet_tests::events::build_credit;
use wallet_tests::wallet::{DumpFormat, Wallet};

const RELEASES: [&str; 2] = ["0.2.0", "0.1.0"];

#[test]
fn an_upgraded_schema_equals_a_fresh_one() {
    for version in RELEASES {
        println!("from {version}");
        let mut wallet = Wallet::install_release(version);
        wallet.upgrade();
        assert_schema_equals_fresh(&mut wallet);
    }
}

#[test]
fn user_objects_and_grants_survive_the_upgrade_and_the_next_restore() {
    for version in RELEASES {
        let mut wallet = Wallet::install_release(version);
        let relations = wallet.query_rows(
            "SELECT oid::regclass FROM pg_class
         WHERE relnamespace::regnamespace::text IN ('wallet', 'wallet_cdc') AND relkind IN ('r', 'v')",
        );
        for (index, relation) in relations.iter().enumerate() {
            wallet.execute(&format!("CREATE VIEW own_{index} AS SELECT * FROM {relation}"));
        }
        wallet.execute(
            "CREATE INDEX own_index ON wallet.ledger_transactions (occurred_at);
         ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO pg_monitor;
         GRANT USAGE ON SCHEMA wallet, wallet_cdc TO pg_monitor;
         GRANT SELECT ON wallet.journal TO pg_monitor WITH GRANT OPTION;
         GRANT SELECT ON wallet.roster TO PUBLIC;
         GRANT DELETE ON wallet.dead_letters TO wallet_operator;
         GRANT EXECUTE ON ALL FUNCTIONS IN SCHEMA wallet TO pg_signal_backend;
         REVOKE EXECUTE ON FUNCTION wallet.post_manual_adjustment FROM wallet_operator",
        );
        let functions =
            wallet.query_scalar("SELECT array_agg(proname) FROM pg_proc WHERE pronamespace = 'wallet'::regnamespace");
        let privileges_sql = format!(
            "SELECT has_schema_privilege('pg_monitor', 'wallet_cdc', 'USAGE'),
                has_table_privilege('pg_monitor', 'wallet.journal', 'SELECT WITH GRANT OPTION'),
                has_table_privilege('public', 'wallet.roster', 'SELECT'),
                has_table_privilege('wallet_operator', 'wallet.dead_letters', 'DELETE'),
                has_table_privilege('wallet_operator', 'wallet.dead_letters', 'SELECT'),
                bool_and(has_function_privilege('pg_signal_backend', oid, 'EXECUTE')),
                NOT has_function_privilege('wallet_operator', 'wallet.post_manual_adjustment'::regproc, 'EXECUTE'),
                NOT has_table_privilege('pg_monitor', 'wallet.operator_log', 'SELECT'),
                to_regclass('wallet.own_index') IS NOT NULL
         FROM pg_proc WHERE pronamespace = 'wallet'::regnamespace AND proname = ANY ('{functions}')"
        );
        wallet.upgrade();
        for wallet in [&mut wallet.dump_and_restore(DumpFormat::Plain), &mut wallet] {
            assert_eq!(wallet.query_scalar(&privileges_sql), "t|t|t|t|t|t|t|t|t");
            (0..relations.len()).for_each(|index| wallet.execute(&format!("TABLE own_{index}")));
            wallet.execute("DROP INDEX wallet.own_index");
        }
    }
}

#[test]
fn nothing_posts_while_the_library_and_schema_versions_differ() {
    for version in RELEASES {
        let mut wallet = Wallet::install_release(version);
        wallet.insert_events(&[build_credit(1, [1, 2, 3])]);
        let event = build_credit(20, [1, 2, 3]);
        wallet.swap_library("wallet_ext");
        let inbox_error = wallet.try_insert_events(std::slice::from_ref(&event)).unwrap_err();
        for message in [inbox_error, wallet.try_post_event(&event).unwrap_err()].map(|error| format!("{error:?}")) {
            assert!(message.contains("ALTER EXTENSION wallet_ext UPDATE"), "{message}");
        }
        wallet.execute("ALTER EXTENSION wallet_ext UPDATE");
        assert_eq!(wallet.post_event(&event), "posted");

        // A session that was open before the new package was installed still has the old library.
        wallet.swap_library(&format!("wallet_ext-{version}"));
        assert!(wallet.try_insert_events(&[build_credit(21, [1, 2, 3])]).is_err());
        assert_eq!(wallet.count_rows("wallet.ledger_transactions"), 2);
    }
}
