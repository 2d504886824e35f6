//! Clients that stop, and maintenance, beside posting.

use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use wallet_tests::SetOnDrop;
use wallet_tests::events::*;
use wallet_tests::wallet::Wallet;

const IDLE_TIMEOUT_SQL: &str = "SHOW idle_in_transaction_session_timeout";

#[test]
fn the_idle_timeout_lasts_exactly_as_long_as_the_lock() {
    let mut wallet = Wallet::install();
    let format_post = |number| format!("wallet.post_commission_credit('{}')", build_credit(number, [1, 1, 1]).payload);
    let format_caught_call =
        |call: &str| format!("DO $$ BEGIN PERFORM {call}; RAISE 'x'; EXCEPTION WHEN OTHERS THEN NULL; END $$");
    wallet.execute(&format!("BEGIN; {}", format_caught_call(&format_post(1))));
    assert_eq!(wallet.query_scalar(IDLE_TIMEOUT_SQL), "0");
    assert_eq!(wallet.connect().post_event(&build_credit(9, [1, 1, 1])), "posted");

    wallet.execute(&format!(
        "SELECT {}; {}; {}",
        format_post(2),
        format_caught_call(&format_post(3)),
        format_caught_call("1 / 0")
    ));
    assert_eq!(wallet.query_scalar(IDLE_TIMEOUT_SQL), "1min");
    wallet.execute("COMMIT");
    assert_eq!(wallet.query_scalar(IDLE_TIMEOUT_SQL), "0");
}

#[test]
fn an_idle_writer_is_terminated_and_the_next_one_posts() {
    let mut wallet = Wallet::install();
    let mut stalled = wallet.connect_as("wallet_ingest");
    stalled.execute("SET idle_in_transaction_session_timeout = '2s'; BEGIN");
    stalled.insert_events(&[build_credit(1, [1, 1, 1])]);
    wallet.execute("SET lock_timeout = '1min'");
    assert_eq!(wallet.post_event(&build_credit(1, [1, 1, 1])), "posted");
    assert!(stalled.try_query_rows("COMMIT").is_err());
}

#[test]
fn a_client_that_stops_inside_a_long_copy_blocks_no_other_writer() {
    let mut wallet = Wallet::install();
    let mut stalled = wallet.connect_as("wallet_ingest");
    let mut copy = stalled.client.copy_in("COPY wallet.inbox (topic, payload) FROM STDIN").unwrap();
    // Several batches, and more than the sockets can hold unread.
    for number in 1..=50_000 {
        writeln!(copy, "{MONEY_RECEIVED}\t{}", build_credit(number, [1, 1, 1]).payload).unwrap();
    }
    copy.flush().unwrap();
    wallet.execute("SET lock_timeout = '10s'");
    assert_eq!(wallet.post_event(&build_credit(1, [1, 1, 1])), "posted");
    assert_eq!(copy.finish().unwrap(), 50_000);
    assert_eq!(wallet.count_rows("wallet.ledger_transactions"), 50_000);
}

#[test]
fn a_plain_reindex_and_posting_wait_for_each_other() {
    let mut wallet = Wallet::install();
    wallet.insert_events(&[build_credit(1, [1, 1, 1])]);
    let (mut dba, done) = (wallet.connect(), AtomicBool::new(false));
    std::thread::scope(|scope| {
        scope.spawn(|| {
            let _stop = SetOnDrop(&done);
            for _ in 0..10 {
                for schema in ["wallet", "wallet_internal", "wallet_cdc"] {
                    dba.execute(&format!("REINDEX SCHEMA {schema}"));
                }
            }
        });
        for number in (2..).take_while(|_| !done.load(Ordering::SeqCst)) {
            wallet.insert_events(&[
                build_payout(number, &[(number, AGENT, 2)]),
                build_user_display(AGENT, "A", None, number.into()),
            ]);
            assert_eq!(wallet.post_event(&build_credit(number, [1, 1, 2])), "posted");
            wallet.execute("SELECT wallet.retry_dead_letters()");
        }
    });
    wallet.assert_invariants();
}

#[test]
fn a_session_that_is_busy_or_has_finished_is_not_terminated() {
    let wallet = Wallet::install();
    let mut session = wallet.connect();
    session.execute("SET idle_in_transaction_session_timeout = '1s'");
    let format_post =
        |number| format!("SELECT wallet.post_commission_credit('{}')", build_credit(number, [1, 1, 1]).payload);
    for script in [
        format!("BEGIN; {}; SELECT pg_sleep(2.2); COMMIT", format_post(1)),
        format!("BEGIN; {}; ROLLBACK", format_post(2)),
    ] {
        session.execute(&script);
        std::thread::sleep(Duration::from_millis(2200));
    }
    assert_eq!(session.count_rows("wallet.ledger_transactions"), 1);
}
