//! Several writers at once.

use postgres::error::SqlState;
use wallet_tests::events::*;
use wallet_tests::history::HistoryGenerator;
use wallet_tests::model::Model;
use wallet_tests::wait_until;
use wallet_tests::wallet::Wallet;

#[test]
fn sixteen_sessions_post_overlapping_events_once_and_without_deadlock() {
    let mut wallet = Wallet::install();
    let mut history = HistoryGenerator::new(16, 10);
    let facts = history.generate_mixed(400);
    let posted_by_call = std::sync::Mutex::new(Vec::new());
    std::thread::scope(|scope| {
        for _ in 0..16 {
            let (mut session, stream, posted) = (
                wallet.connect_as("wallet_ingest"),
                to_events(&history.shuffle_with_duplicates(&facts)),
                &posted_by_call,
            );
            scope.spawn(move || {
                for transaction in stream.chunks(12) {
                    session.execute("BEGIN");
                    for statement in transaction.chunks(3) {
                        if statement[0].topic != MONEY_RECEIVED {
                            session.insert_events(statement);
                            continue;
                        }
                        let result = session.try_post_event(&statement[0]).unwrap();
                        if result["status"] == "posted" {
                            posted.lock().unwrap().push(statement[0].payload.clone());
                        }
                        session.insert_events(&statement[1..]);
                    }
                    session.execute("COMMIT");
                }
            });
        }
    });
    let posted = posted_by_call.into_inner().unwrap();
    assert_eq!(posted.iter().collect::<std::collections::HashSet<_>>().len(), posted.len());
    wallet.assert_matches_model(&Model::from_facts(&facts));
}

#[test]
fn a_second_writer_waits_and_sees_the_first_while_readers_are_not_blocked() {
    let mut wallet = Wallet::install();
    wallet.post_event(&build_credit(1, [0, 0, 10]));
    let (mut first, mut second) = (wallet.connect(), wallet.connect());
    first.execute("BEGIN");
    assert_eq!(first.post_event(&build_payout(2, &[(3, AGENT, 10)])), "posted");
    let second_writer = std::thread::spawn(move || second.post_event(&build_payout(4, &[(5, AGENT, 10)])));
    wait_until("the second writer waits", || {
        wallet.count_rows("pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'") == 1
    });
    assert_eq!(wallet.get_balances_by_kind()[0], "AgentCommission|0.10");
    first.execute("COMMIT");
    assert!(second_writer.join().unwrap().starts_with("WALLET_BALANCE_NEGATIVE_FORBIDDEN"));
}

#[test]
fn a_writer_with_a_stale_snapshot_gets_a_serialization_failure() {
    for level in ["REPEATABLE READ", "SERIALIZABLE"] {
        let mut wallet = Wallet::install();
        let mut stale = wallet.connect();
        stale.execute(&format!("BEGIN ISOLATION LEVEL {level}; SELECT 1"));
        // Not even a posting: only a dead letter that the stale writer would fail to release.
        wallet.insert_events(&[build_payout(2, &[(3, AGENT, 10)])]);
        assert_eq!(
            stale.try_post_event(&build_credit(1, [0, 0, 10])).unwrap_err().code(),
            Some(&SqlState::T_R_SERIALIZATION_FAILURE)
        );
        stale.execute(&format!("ROLLBACK; BEGIN ISOLATION LEVEL {level}"));
        assert_eq!(
            [stale.post_event(&build_credit(1, [0, 0, 10])), stale.post_event(&build_credit(4, [0, 0, 1]))],
            ["posted"; 2]
        );
        stale.execute("COMMIT");
        assert_eq!(wallet.get_balances_by_kind()[0], "AgentCommission|0.01");
    }
}

#[test]
fn a_session_caches_nothing_stale_across_savepoints_and_table_rewrites() {
    let mut wallet = Wallet::install();
    let post = |wallet: &mut Wallet, numbers: std::ops::Range<u32>| {
        numbers.for_each(|number| assert_eq!(wallet.post_event(&build_credit(number, [0, 0, 1])), "posted"))
    };
    wallet.execute("BEGIN");
    post(&mut wallet, 1..201);
    wallet.execute("SAVEPOINT before");
    post(&mut wallet, 201..401);
    wallet.execute("ROLLBACK TO before");
    post(&mut wallet, 201..301);
    wallet.execute("CLUSTER wallet.wallet_accounts USING wallet_accounts_pkey; CLUSTER wallet.ledger_state USING ledger_state_0_3_0_pkey");
    post(&mut wallet, 301..311);
    wallet.execute("COMMIT");
    wallet.execute("VACUUM FULL");
    post(&mut wallet, 311..321);
    assert_eq!(wallet.get_balances_by_kind()[0], "AgentCommission|3.20");
    wallet.assert_invariants();
}

#[test]
fn the_first_posting_does_not_deadlock_with_reindex_concurrently() {
    let mut wallet = Wallet::install();
    let (mut writer, mut administrator) = (wallet.connect(), wallet.connect());
    // REINDEX CONCURRENTLY waits for every older snapshot, while it holds its lock on the table.
    writer.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1");
    let reindex = std::thread::spawn(move || administrator.execute("REINDEX TABLE CONCURRENTLY wallet.ledger_entries"));
    wait_until("REINDEX waits", || {
        wallet.count_rows("pg_stat_activity WHERE datname = current_database() AND wait_event = 'virtualxid'") == 1
    });
    assert_eq!(writer.post_event(&build_credit(1, [1, 2, 3])), "posted");
    writer.execute("COMMIT");
    reindex.join().unwrap();
    wallet.assert_indexes_valid();
}

#[test]
fn a_statement_posts_while_reindex_concurrently_swaps_an_index_that_it_has_yet_to_open() {
    let mut wallet = Wallet::install();
    let (mut writer, mut reader, mut administrator) = (wallet.connect(), wallet.connect(), wallet.connect());
    let wait_for = |wallet: &mut Wallet, rows: &str| {
        let rows = format!("{rows} AND datname = current_database()");
        wait_until(&rows, || wallet.count_rows(&rows) == 1);
    };
    // With this, an advisory lock pauses the writer while it writes its first batch.
    wallet.execute("ALTER TABLE wallet.ledger_entries ADD CHECK (pg_advisory_xact_lock_shared(1) IS NOT NULL)");
    let duplicate = build_credit(1, [0, 0, 1]);
    writer.post_event(&duplicate);
    reader.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1");
    let reindex = std::thread::spawn(move || {
        administrator.execute("REINDEX INDEX CONCURRENTLY wallet.ledger_entries_transaction_id_idx");
    });
    wait_for(&mut wallet, "pg_stat_progress_create_index WHERE phase = 'waiting for old snapshots'");

    // Only a duplicate reads that index. This one makes the writer cache the old index under the name.
    assert_eq!(writer.post_event(&duplicate), "duplicate");
    wallet.execute("SELECT pg_advisory_lock(1)");
    let pad = |Event { topic, payload }| Event::new(&topic, payload + &" ".repeat(500_000));
    let events: Vec<Event> = (2..=20).map(|number| pad(build_credit(number, [0, 0, 1]))).chain([duplicate]).collect();
    let posting = std::thread::spawn(move || writer.insert_events(&events));
    wait_for(&mut wallet, "pg_stat_activity WHERE wait_event = 'advisory'");
    reader.execute("COMMIT");
    wait_for(&mut wallet, "pg_stat_progress_create_index WHERE phase = 'waiting for readers before marking dead'");
    wallet.execute("SELECT pg_advisory_unlock(1)");

    posting.join().unwrap();
    reindex.join().unwrap();
    assert_eq!(wallet.get_balances_by_kind()[0], "AgentCommission|0.20");
    wallet.assert_indexes_valid();
}
