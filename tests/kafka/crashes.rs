//! Nothing is lost or posted twice, and no task stays failed.

use crate::checks::{assert_journal_is_published, assert_sample_is_posted, configure_source, wait_until_pruned};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use wallet_kafka_tests::connect::{SINK, load_connector_config};
use wallet_kafka_tests::stack::Stack;
use wallet_tests::events::{Event, load_sample_events};
use wallet_tests::session::Session;
use wallet_tests::{SetOnDrop, wait_until};

#[test]
fn the_sample_stream_survives_crashes_outages_and_a_replay() {
    let stack = Stack::start_servers();
    // Fewer attempts to connect, so that a short outage outlasts them.
    let few_retries = [("hibernate.c3p0.acquireRetryAttempts", "2"), ("flush.max.retries", "1")];
    stack.connect.configure(SINK, &load_connector_config(SINK, &few_retries));
    configure_source(&stack, &[]);
    let stream = load_sample_events();
    let parts: Vec<&[Event]> = stream.chunks(stream.len().div_ceil(6)).collect();

    run_while_pruning(&stack, || {
        stack.kafka.produce(parts[0]);
        stack.wait_until_consumed();
        wait_until_pruned(&stack);
        // The first crash should find events that are not yet known to be delivered.
        stack.kafka.produce(parts[1]);
        stack.wait_until_consumed();

        let lock = block_sink_in_batch(&stack, parts[2]);
        stack.run_kafka_script("kill-connect");
        drop(lock);
        stack.run_kafka_script("start-connect");
        stack.wait_until_consumed();

        let _lock = block_sink_in_batch(&stack, parts[3]);
        stack.cluster.stop();
        stack.cluster.start();
        stack.wait_until_consumed();

        stack.cluster.stop();
        let before = stack.read_worker_log().len();
        stack.kafka.produce(parts[4]);
        wait_until("a sink task has failed", || {
            let log = stack.read_worker_log();
            log[before..]
                .lines()
                .any(|line| line.contains("WorkerSinkTask") && line.contains("unrecoverable exception"))
        });
        stack.cluster.start();
        stack.kafka.produce(parts[5]);
        assert_sample_is_posted(&stack);
        wait_until_pruned(&stack);
    });
    assert_journal_is_published(&stack);

    let mut session = stack.open_session();
    let head = "SELECT last_seq, last_hash, last_outbox_seq FROM wallet.ledger_state";
    let duplicates = |session: &mut Session| {
        session.query_scalar("SELECT duplicates FROM wallet.ledger_state").parse::<u64>().unwrap()
    };
    let before = (session.query_scalar(head), duplicates(&mut session));
    stack.connect.stop(SINK);
    stack.connect.reset_offsets(SINK);
    assert_eq!(stack.connect.sum_sink_offsets(), Some(0));
    resume_sink_into_statement_timeout(&stack);
    assert_sample_is_posted(&stack);
    assert_eq!(session.query_scalar(head), before.0);
    assert!(duplicates(&mut session) > before.1 + 400, "every commission came again");
}

fn resume_sink_into_statement_timeout(stack: &Stack) {
    stack.open_session().execute("ALTER ROLE kafka_sink SET statement_timeout = '2s'");
    let _lock = lock_ledger(stack);
    stack.connect.resume(SINK);
    wait_until("a statement has timed out", || stack.cluster.read_log().contains("due to statement timeout"));
}

fn lock_ledger(stack: &Stack) -> Session {
    let mut holder = stack.open_session();
    holder
        .execute("BEGIN; SET LOCAL idle_in_transaction_session_timeout = '5min'; SELECT wallet_internal.lock_ledger()");
    holder
}

/// Returns the session whose lock keeps the sink waiting. The other task may be blocked in a rebalance.
fn block_sink_in_batch(stack: &Stack, events: &[Event]) -> Session {
    let (holder, mut observer) = (lock_ledger(stack), stack.open_session());
    stack.kafka.produce(events);
    wait_until("a sink task is inside a batch", || {
        observer.count_rows("pg_stat_activity WHERE application_name = 'wallet-sink' AND wait_event_type = 'Lock'") > 0
    });
    holder
}

/// Calls `wallet.prune_outbox()` twice a second while `callback` runs.
fn run_while_pruning(stack: &Stack, callback: impl FnOnce()) {
    let (done, url) = (AtomicBool::new(false), stack.cluster.url("postgres"));
    std::thread::scope(|threads| {
        threads.spawn(|| {
            while !done.load(Ordering::SeqCst) {
                // It fails while the server is down.
                let _ = Session::try_connect(&url)
                    .and_then(|mut session| session.try_query_rows("SELECT wallet.prune_outbox()"));
                std::thread::sleep(Duration::from_millis(500));
            }
        });
        let _done = SetOnDrop(&done);
        callback();
    });
}
