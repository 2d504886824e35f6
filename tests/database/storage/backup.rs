//! pg_dump and restore.

use wallet_tests::events::*;
use wallet_tests::model::load_sample_balances;
use wallet_tests::session::Session;
use wallet_tests::wallet::{DumpFormat, Wallet};

const TABLES: &str = "pg_class WHERE relnamespace::regnamespace::text LIKE 'wallet%' AND relkind IN ('r', 'S')";

fn read_all_tables(session: &mut Session) -> Vec<Vec<String>> {
    let tables = session.query_rows(&format!(
        "SELECT oid::regclass::text FROM {TABLES} AND relname NOT IN ('known_parts', 'letter_names') ORDER BY 1"
    ));
    tables
        .iter()
        .map(|table| session.query_rows(&format!("SELECT to_jsonb(t) - 'sealed' FROM {table} t ORDER BY 1")))
        .collect()
}

#[test]
fn a_restored_ledger_is_the_same_deduplicates_a_replay_and_keeps_posting() {
    let stream: Vec<Event> = load_sample_events()
        .iter()
        .rev()
        .map(|event| Event::new(&event.topic, event.payload.replace("Id\":643", "Id\":398")))
        .collect();
    let mut original = Wallet::install();
    original.execute("SELECT wallet.set_currency(398, 'KZT', '₸')");
    original.insert_events(&[Event::new("other", "junk"), build_user_display(AGENT, "Agent", Some(AGENCY), 1)]);
    original.execute("SELECT wallet.dismiss_dead_letter(1, 'junk')");
    original.insert_events(&stream[..500]);
    assert!(original.count_open_dead_letters() > 0);
    for format in DumpFormat::ALL {
        let mut restored = original.dump_and_restore(format);
        assert!(read_all_tables(&mut restored) == read_all_tables(&mut original));
        restored.connect_as("wallet_ingest").insert_events(&stream[..500]);
        assert_eq!(restored.count_rows("wallet_cdc.outbox"), original.count_rows("wallet_cdc.outbox"));
        restored.insert_events(&stream[500..]);
        assert_eq!((restored.get_balances(), restored.count_open_dead_letters()), (load_sample_balances(), 0));
        restored.assert_invariants();
        assert!(restored.expect_error("DROP EXTENSION wallet_ext").message().starts_with("WALLET_PROTECTED"));
    }
}

#[test]
fn every_table_and_sequence_is_in_a_backup() {
    let mut wallet = Wallet::install();
    assert!(wallet.count_rows(TABLES) > 5);
    assert_eq!(
        wallet.count_rows(&format!(
            "{TABLES} AND oid NOT IN (SELECT unnest(extconfig) FROM pg_extension WHERE extname = 'wallet_ext')"
        )),
        0
    );
}

const ADDED_PARTS_SQL: &str = "
    SELECT pg_get_indexdef(indexrelid) FROM pg_index WHERE indexrelid::regclass::text ~ '\\mown'
    UNION SELECT conname || ' ' || pg_get_constraintdef(oid) FROM pg_constraint WHERE conname LIKE 'own%' ORDER BY 1";

#[test]
fn added_indexes_and_constraints_are_restored_from_every_dump_format() {
    let mut original = Wallet::install();
    original.insert_events(&load_sample_events());
    for change in [
        "CREATE INDEX own_time ON wallet.ledger_transactions (occurred_at DESC) INCLUDE (seq) WHERE seq > 1",
        "CREATE INDEX CONCURRENTLY \"Old name\" ON wallet.roster (lower(display_name))",
        "ALTER INDEX wallet.\"Old name\" RENAME TO \"Its own name\"",
        "REINDEX TABLE CONCURRENTLY wallet.roster",
        "CREATE INDEX own_dropped ON wallet_cdc.outbox (account_id)",
        "DROP INDEX CONCURRENTLY wallet_cdc.own_dropped",
        "ALTER TABLE wallet.ledger_entries ADD CONSTRAINT own_limit CHECK (amount_value < 1e12) NOT VALID",
        "ALTER TABLE wallet.ledger_entries VALIDATE CONSTRAINT own_limit",
        "ALTER TABLE wallet.ledger_transactions ADD CONSTRAINT own_hash UNIQUE (hash)",
        "ALTER DOMAIN wallet.direction ADD CONSTRAINT own_short CHECK (length(VALUE) < 7)",
    ] {
        original.execute(change);
    }
    let added = original.query_rows(ADDED_PARTS_SQL);
    assert_eq!(added.len(), 6, "{added:?}");
    for format in DumpFormat::ALL {
        let mut restored = original.dump_and_restore(format);
        assert_eq!(restored.query_rows(ADDED_PARTS_SQL), added);
        assert_eq!(restored.dump_and_restore(format).query_rows(ADDED_PARTS_SQL), added);
        assert_eq!(restored.post_event(&build_credit(1, [1, 2, 3])), "posted");
        restored.execute("CREATE EXTENSION amcheck; SELECT bt_index_parent_check('wallet.own_time', true)");
        restored.execute("DROP INDEX wallet.own_time");
    }
}

#[test]
fn an_added_index_is_restored_with_the_function_that_it_calls() {
    let mut original = Wallet::install();
    original.execute(
        "CREATE FUNCTION twice(bigint) RETURNS bigint IMMUTABLE RETURN $1 * 2;
         CREATE INDEX own_twice ON wallet.ledger_transactions (twice(seq));
         ALTER FUNCTION twice RENAME TO doubled",
    );
    assert_eq!(
        original.dump_and_restore(DumpFormat::Parallel).query_rows(ADDED_PARTS_SQL),
        original.query_rows(ADDED_PARTS_SQL)
    );
    original.execute("DROP FUNCTION doubled CASCADE");
    assert_eq!(original.dump_and_restore(DumpFormat::Parallel).query_rows(ADDED_PARTS_SQL), [""; 0]);
}

#[test]
fn a_user_index_with_one_of_our_names_is_kept_under_another_by_an_upgrade_and_by_a_restore() {
    const NAME: &str = "ledger_transactions_accrual_id_idx";
    let query = format!("SELECT indexdef FROM pg_indexes WHERE indexname LIKE '{NAME}%' ORDER BY indexname");
    let create_sql = |name: &str| format!("CREATE INDEX {name} ON wallet.ledger_transactions USING hash (accrual_id)");
    let mut expected = Wallet::install().query_rows(&query);
    expected.push(create_sql(&format!("{NAME}_user1")));

    let mut from_first_release = Wallet::install_release("0.1.0");
    from_first_release.execute(&create_sql(NAME));
    from_first_release.upgrade();
    // The state in which an upgrade from 0.1.0 to 0.2.0 left such an index.
    let mut from_second_release = Wallet::install_release("0.2.0");
    from_second_release.execute_without_guards(&format!("DROP INDEX wallet.{NAME}; {}", create_sql(NAME)));
    let from_old_dump = from_second_release.dump_and_restore(DumpFormat::Plain);
    from_second_release.upgrade();

    for mut wallet in [from_first_release, from_second_release, from_old_dump] {
        assert_eq!(wallet.query_rows(&query), expected);
        assert_eq!(wallet.dump_and_restore(DumpFormat::Plain).query_rows(&query), expected);
        assert_eq!(wallet.post_event(&build_credit(1, [1, 2, 3])), "posted");
        assert!(wallet.expect_error(&format!("DROP INDEX wallet.{NAME}")).message().starts_with("WALLET_PROTECTED"));
        wallet.execute(&format!("DROP INDEX wallet.{NAME}_user1"));
    }
}
