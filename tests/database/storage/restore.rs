//! A ledger whose tables are incomplete.

use std::io::Write;
use wallet_tests::events::*;
use wallet_tests::session::Session;
use wallet_tests::wallet::{DumpFormat, Wallet};
use wallet_tests::{run_command, wait_until};

const TABLES: [&str; 9] = [
    "wallet.ledger_transactions",
    "wallet.ledger_entries",
    "wallet.wallet_accounts",
    "wallet.ledger_state",
    "wallet.covered_keys",
    "wallet.operator_log",
    "wallet.dead_letters",
    "wallet.roster",
    "wallet_cdc.outbox",
];

/// They write rows to every table: an adjustment covers its key.
fn list_events() -> Vec<Event> {
    vec![
        build_credit(1, [1, 10, 10]),
        build_payout(2, &[(20, AGENT, 10)]),
        build_adjustment(1, 2, [10, 10], -10),
        build_adjustment(1, 3, [20, 0], 15),
        build_credit(3, [1, 2, 3]),
        build_user_display(AGENT, "Agent", Some(AGENCY), 1),
        Event::new("other", "junk"),
        build_payout(4, &[(40, OTHER_AGENT, 5)]),
    ]
}

fn create_used_ledger() -> Wallet {
    let mut wallet = Wallet::install();
    list_events().chunks(1).for_each(|event| wallet.insert_events(event));
    wallet.execute("SELECT wallet.dismiss_dead_letter(id, 'junk') FROM wallet.dead_letters WHERE topic = 'other'");
    assert!(TABLES.iter().all(|table| wallet.count_rows(table) > 0));
    wallet
}

fn get_completeness(session: &mut Session) -> String {
    session.query_scalar("SELECT status, detail FROM wallet.health() WHERE check_name = 'completeness'")
}

#[track_caller]
fn assert_posts_nothing(wallet: &Wallet, expected_text: &str) {
    let mut sink = wallet.connect_as("wallet_ingest");
    for error in [
        sink.try_insert_events(&list_events()).unwrap_err(),
        sink.try_post_event(&build_credit(9, [1, 1, 1])).unwrap_err(),
    ] {
        let error = error.as_db_error().unwrap();
        assert!(error.message().starts_with("WALLET_INCOMPLETE") && error.message().contains(expected_text), "{error}");
        assert!(error.hint().unwrap().contains("wallet.accept_lost_rows"));
    }
}

#[track_caller]
fn assert_replays_as(copy: &mut Wallet, original: &mut Wallet) {
    copy.insert_events(&list_events());
    assert_eq!(
        (copy.get_balances(), copy.list_dead_letters()),
        (original.get_balances(), original.list_dead_letters())
    );
    assert!(get_completeness(copy).starts_with("ok"));
    copy.assert_invariants();
}

fn load_data(copy: &Wallet, original: &Wallet, selection: &str) {
    let file = format!("{}.rest", copy.name);
    run_command(original.cluster.build_command("pg_dump").args([
        "--data-only",
        selection,
        "--file",
        &file,
        &original.url(),
    ]));
    run_command(copy.cluster.build_command("psql").args(["-X", "--set=ON_ERROR_STOP=1", "--file", &file, &copy.url()]));
}

#[test]
fn nothing_posts_until_each_table_has_its_rows() {
    let mut original = create_used_ledger();
    for (table, format) in TABLES.into_iter().zip(DumpFormat::ALL.into_iter().cycle()) {
        let mut copy = original.dump_selection_and_restore(format, &["--exclude-table-data", table]);
        assert_posts_nothing(&copy, table);
        let health = get_completeness(&mut copy.connect_as("wallet_monitor"));
        assert!(health.starts_with("critical") && health.contains(table), "{health}");
        assert!(copy.expect_error("DROP EXTENSION wallet_ext").message().starts_with("WALLET_PROTECTED"));
        load_data(&copy, &original, &format!("--table={table}"));
        assert!(get_completeness(&mut copy).starts_with("ok"));
        assert_replays_as(&mut copy, &mut original);
    }
}

#[test]
fn one_table_alone_is_incomplete() {
    let original = create_used_ledger();
    for table in TABLES.into_iter().filter(|table| *table != "wallet.roster") {
        let copy = Wallet::install();
        load_data(&copy, &original, &format!("--table={table}"));
        assert_posts_nothing(&copy, "wallet");
    }
}

#[test]
fn an_old_dump_without_its_dead_letters_is_incomplete() {
    let mut original = Wallet::install_release("0.1.0");
    original.insert_events(&list_events());
    let copy = original.dump_selection_and_restore(DumpFormat::Plain, &["--exclude-table-data=wallet.dead_letters"]);
    assert_posts_nothing(&copy, "wallet.dead_letters");
}

#[test]
fn a_stage_that_lacks_its_records_is_incomplete() {
    let mut original = Wallet::install();
    original.execute("SELECT wallet.begin_import()");
    original.insert_events(&list_events());
    let copy = original.dump_selection_and_restore(DumpFormat::Plain, &["--exclude-table-data=wallet.import_stage"]);
    assert_posts_nothing(&copy, "wallet.import_stage");
    assert!(original.expect_error("DROP EXTENSION wallet_ext").message().starts_with("WALLET_PROTECTED"));
}

#[test]
fn a_ledger_that_looks_empty_while_a_table_loads_posts_nothing() {
    let wallet = Wallet::install();
    let mut loader = wallet.connect();
    let mut copy = loader.client.copy_in("COPY wallet.roster FROM STDIN").unwrap();
    writeln!(copy, "{AGENT}\tAgent\t\\N\t1").unwrap();
    assert_posts_nothing(&wallet, "loading wallet.roster");
}

#[test]
fn a_loader_that_starts_during_the_first_posting_is_refused() {
    let mut wallet = Wallet::install();
    wallet.execute("BEGIN");
    wallet.insert_events(&[build_credit(1, [1, 1, 1])]);
    let (mut loader, mut observer) = (wallet.connect(), wallet.connect());
    let loading = std::thread::spawn(move || {
        loader.expect_error(&format!("INSERT INTO wallet.roster VALUES ('{AGENT}', '', NULL, 1)"))
    });
    wait_until("the loader waits", || {
        observer.count_rows("pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'") > 0
    });
    wallet.execute("COMMIT");
    assert!(loading.join().unwrap().message().starts_with("WALLET_PROTECTED"));
}

#[test]
fn a_snapshot_from_before_the_rows_were_loaded_does_not_hide_them() {
    let (original, mut copy) = (create_used_ledger(), Wallet::install());
    copy.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT FROM wallet.ledger_state");
    load_data(&copy, &original, "--table=wallet.wallet_accounts");
    assert!(copy.post_event(&build_credit(1, [1, 10, 10])).starts_with("WALLET_INCOMPLETE"));
}

#[test]
fn rows_deleted_with_the_guards_off_are_detected() {
    for table in TABLES {
        for loss in [
            format!("SET session_replication_role = replica; TRUNCATE {table}"),
            format!(
                "SET session_replication_role = replica; DELETE FROM {table} WHERE ctid = (SELECT max(ctid) FROM {table})"
            ),
        ] {
            let mut wallet = create_used_ledger();
            wallet.execute("DELETE FROM wallet.dead_letters WHERE state = 'resolved' AND NOT superseded");
            wallet.execute(&loss);
            assert_posts_nothing(&wallet, table);
        }
    }
    let mut wallet = create_used_ledger();
    wallet.execute("ALTER TABLE wallet.ledger_entries DISABLE TRIGGER ALL; DELETE FROM wallet.ledger_entries");
    assert_posts_nothing(&wallet, "wallet.ledger_entries");
}

#[test]
fn permitted_deletes_keep_the_ledger_sealed_and_restorable() {
    let mut wallet = create_used_ledger();
    wallet.insert_events(&[build_adjustment(5, 2, [1, 1], 1)]);
    wallet.insert_events(&[build_credit(5, [1, 1, 1])]);
    let dead_letter_count = wallet.count_rows("wallet.dead_letters");
    wallet.execute(
        "DELETE FROM wallet.dead_letters WHERE state = 'resolved' AND NOT superseded; DELETE FROM wallet.roster;
         INSERT INTO wallet_cdc.delivery (delivered_seq, beat_at) VALUES (3, now()); SELECT wallet.prune_outbox()",
    );
    assert!(wallet.count_rows("wallet.dead_letters") < dead_letter_count);
    assert_eq!(
        wallet.query_scalar("SELECT sealed, (SELECT min(seq) FROM wallet_cdc.outbox) FROM wallet.ledger_state"),
        "t|4"
    );
    assert_eq!(wallet.dump_and_restore(DumpFormat::Plain).post_event(&build_credit(6, [1, 1, 1])), "posted");
}

#[test]
fn unsent_events_that_a_dump_of_one_schema_lost_are_written_again() {
    let mut original = create_used_ledger();
    let mut copy = Wallet::install();
    load_data(&copy, &original, "--schema=wallet");
    assert_posts_nothing(&copy, "wallet_cdc.outbox");
    let lost =
        copy.connect_as("wallet_operator").query_rows("SELECT relation FROM wallet.accept_lost_rows('one schema')");
    assert_eq!(lost, ["wallet_cdc.outbox"]);
    let unsent = "SELECT id, payload FROM wallet_internal.undelivered_outbox ORDER BY seq";
    assert_eq!(copy.query_rows(unsent), original.query_rows(unsent));
    assert_replays_as(&mut copy.dump_and_restore(DumpFormat::Plain), &mut original);
    assert_eq!(
        copy.query_scalar("SELECT reason FROM wallet.operator_log WHERE action = 'accept_lost_rows'"),
        "one schema"
    );
}

#[test]
fn only_the_loss_of_dead_letters_the_roster_and_events_can_be_accepted() {
    let mut wallet = create_used_ledger();
    let accept = "SELECT relation FROM wallet.accept_lost_rows('lost for good') ORDER BY 1";
    assert_eq!(wallet.query_rows(accept), [""; 0]);
    wallet.execute(
        "INSERT INTO wallet_cdc.delivery (delivered_seq, beat_at) SELECT max(seq) - 2, now() FROM wallet_cdc.outbox",
    );
    let unsent = "SELECT id FROM wallet_internal.undelivered_outbox ORDER BY seq";
    let events = wallet.query_rows(unsent);
    wallet.execute_without_guards("TRUNCATE wallet.dead_letters, wallet.roster, wallet_cdc.outbox");
    assert!(wallet.expect_error("SELECT wallet.accept_lost_rows(' ')").message().starts_with("WALLET_PAYLOAD_INVALID"));
    assert_eq!(wallet.query_rows(accept), ["wallet.dead_letters", "wallet.roster", "wallet_cdc.outbox"]);
    assert_eq!(wallet.query_rows(unsent), events);
    let balances = wallet.get_balances();
    wallet.insert_events(&list_events());
    assert_eq!(
        (wallet.get_balances(), wallet.count_open_dead_letters(), wallet.count_rows("wallet.roster")),
        (balances, 2, 1)
    );

    wallet.execute_without_guards("TRUNCATE wallet.roster, wallet.covered_keys");
    assert!(wallet.expect_error(accept).message().starts_with("WALLET_INCOMPLETE: wallet.covered_keys"));
}

#[test]
fn balances_can_be_rebuilt_on_a_journal_that_lacks_entries() {
    let mut wallet = create_used_ledger();
    wallet
        .execute_without_guards("DELETE FROM wallet.ledger_entries WHERE account_version = 1 AND amount_value = 0.01");
    assert_eq!(wallet.query_rows("SELECT new_balance FROM wallet.rebuild_balances(despite_damage => true)"), ["0.01"]);
    assert_posts_nothing(&wallet, "wallet.ledger_entries");
}
