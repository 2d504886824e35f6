//! Through Kafka: from topic to commit, and from an event to its notification.

use crate::measurement::{ROUNDS, SEED, measure_medians, measure_seconds, print_metric, print_with_minimum};
use crate::posting::USERS;
use std::time::{Duration, Instant};
use wallet_kafka_tests::connect::{SINK, SOURCE, load_connector_config};
use wallet_kafka_tests::stack::Stack;
use wallet_tests::events::{Fact, to_events};
use wallet_tests::history::HistoryGenerator;
use wallet_tests::model::Model;
use wallet_tests::session::Session;
use wallet_tests::wait_until;

const PLAIN_SINK: &str = "plain-sink";
const PER_ROUND: usize = 60_000;
const SINGLE_EVENTS: usize = 300;

pub fn measure_pipeline() {
    let stack = Stack::start("servers", &[("KAFKA_JVM_FLAGS", "-Xmx1g -XX:+UseParallelGC")]);
    let mut session = stack.open_session();
    let mut history = HistoryGenerator::new(*SEED, USERS);
    // Its sequence tells the table's progress as cheaply as the ledger's head row does.
    session.execute("CREATE TABLE plain (LIKE wallet.inbox, n bigint GENERATED ALWAYS AS IDENTITY); GRANT INSERT, SELECT ON plain TO kafka_sink");
    stack.connect.configure(SINK, &load_connector_config(SINK, &[]));
    stack.connect.configure(PLAIN_SINK, &load_connector_config(SINK, &[("collection.name.format", "public.plain")]));
    for name in [SINK, PLAIN_SINK] {
        stack.connect.wait_until_running(name);
        stack.connect.pause(name);
    }

    let mut facts = Vec::new();
    let mut round = |new: Vec<Fact>| {
        stack.kafka.produce(&to_events(&new));
        facts.extend(new);
        [
            (SINK, "SELECT last_seq FROM wallet.ledger_state"),
            (PLAIN_SINK, "SELECT coalesce(pg_sequence_last_value('plain_n_seq'), 0)"),
        ]
        .map(|(sink, progress)| measure_drain_rate(&stack, &mut session, sink, progress))
    };
    // Opens the accounts and warms the JVMs.
    round(history.generate_opening_credits());
    round(history.generate_credits(PER_ROUND));
    let [ledger, plain] = measure_medians(ROUNDS, || round(history.generate_credits(PER_ROUND)));
    assert_eq!(session.get_balances(), Model::from_facts(&facts).balances);
    assert_eq!(session.count_rows("plain"), facts.len());
    print_metric("topic to commit, into the ledger", ledger, "events/s");
    print_metric("topic to commit, the same sink into a plain table", plain, "events/s");
    print_with_minimum("ledger against plain table", ledger / plain, "x", 0.5);

    // The backlog of notifications is no part of the delay.
    session.execute("TRUNCATE wallet_cdc.outbox");
    stack.connect.configure(SOURCE, &load_connector_config(SOURCE, &[]));
    stack.connect.resume(SINK);
    let mut delays = measure_latencies(&stack, &history.generate_credits(2 * SINGLE_EVENTS)).split_off(SINGLE_EVENTS);
    delays.sort_by(f64::total_cmp);
    print_metric("produce to notification, one event at a time, median", delays[SINGLE_EVENTS / 2] * 1e3, "ms");
    print_metric("produce to notification, 99th percentile", delays[SINGLE_EVENTS * 99 / 100] * 1e3, "ms");
}

/// Events a second at which a sink works off its backlog, from its first batch on.
fn measure_drain_rate(stack: &Stack, session: &mut Session, sink: &str, progress: &str) -> f64 {
    session.execute("CHECKPOINT");
    let mut done = || session.query_scalar(progress).parse::<u64>().expect("a number");
    let before = done();
    stack.connect.call("PUT", &format!("/{sink}/resume"), None);
    wait_until("the sink has begun", || done() > before);
    let (start, first) = (Instant::now(), done());
    wait_until("the sink has finished", || done() == stack.kafka.get_produced_count());
    let rate = (stack.kafka.get_produced_count() - first) as f64 / start.elapsed().as_secs_f64();
    stack.connect.pause(sink);
    rate
}

/// Seconds from producing each credit until both its holders have been told.
fn measure_latencies(stack: &Stack, credits: &[Fact]) -> Vec<f64> {
    let mut notifications = stack.kafka.consume_notifications();
    let delay = |credit: &Fact| {
        let Fact::Credit(accrual, _) = credit else { panic!("not a credit") };
        // Keeps the events out of step with the connectors' polling.
        std::thread::sleep(Duration::from_millis(fastrand::u64(..20)));
        measure_seconds(|| {
            stack.kafka.produce(&[credit.to_event()]);
            let ours = std::iter::repeat_with(|| notifications.receive())
                .filter(|notification| notification.get_field("/SourceId") == accrual.id.to_string());
            ours.take(2).for_each(drop);
        })
    };
    credits.iter().map(delay).collect()
}
