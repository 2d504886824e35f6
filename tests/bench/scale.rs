//! What posting costs as its input, or the ledger, grows.

use crate::measurement::{
    ROUNDS, measure_medians, measure_seconds, print_metric, print_with_maximum, print_with_minimum, scale_size,
};
use crate::posting::{BenchLedger, POST_CREDIT, USERS, create_configured_ledger, post_each};
use wallet_tests::events::{Accrual, Event, Fact, to_events};
use wallet_tests::history::HistoryGenerator;
use wallet_tests::memory::PeakMemorySampler;
use wallet_tests::model::Model;
use wallet_tests::session::to_insert_parameters;

/// `callback` returns the seconds that it took for that many events.
fn measure_per_event(name: &str, size: usize, mut callback: impl FnMut(usize) -> f64) {
    let [small, large] = measure_medians(3, || [size / 10, size].map(|size| callback(size) / size as f64 * 1e6));
    print_metric(&format!("{name}, {size} events"), large, "µs each");
    print_with_maximum("  against a tenth of the size", large / small, "x", 2.0);
}

/// `costs` are each release's microseconds an event, in the easy case and in the hard one.
fn print_growth_comparison(easy: &str, hard: &str, costs: [f64; 4]) {
    let [old_easy, old_hard, new_easy, new_hard] = costs;
    print_metric(&format!("0.2.0, {easy}"), old_easy, "µs each");
    print_metric(&format!("0.2.0, {hard}"), old_hard, "µs each");
    print_metric("  growth", old_hard / old_easy, "x");
    print_metric(easy, new_easy, "µs each");
    print_metric(hard, new_hard, "µs each");
    print_with_maximum("  growth", new_hard / new_easy, "x", 2.0);
}

/// Measures both cases on each release in turn.
fn measure_in_turns(
    ledgers: &mut [BenchLedger; 2],
    rounds: usize,
    mut costs: impl FnMut(&mut BenchLedger) -> [f64; 2],
) -> [f64; 4] {
    let medians = measure_medians(rounds, || {
        let [old, new] = ledgers.each_mut().map(&mut costs);
        [old[0], old[1], new[0], new[1]]
    });
    ledgers.iter_mut().for_each(BenchLedger::assert_balances);
    medians
}

/// A report or a dump keeps every version of the hot rows.
pub fn measure_open_snapshot() {
    let sample = scale_size(500);
    let cost = |ledger: &mut BenchLedger| measure_medians(3, || [1e6 / ledger.measure_call_rate(sample)])[0];
    let [old, new] = BenchLedger::create_on_both_releases(scale_size(USERS));
    for (release, mut ledger) in [("0.2.0, ", old), ("", new)] {
        let alone = cost(&mut ledger);
        print_metric(&format!("{release}one credit a commit"), alone, "µs each");
        let mut reader = ledger.wallet.connect();
        reader.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT FROM wallet.ledger_state");
        let start = ledger.facts.len();
        for mark in [12_000, 34_000].map(scale_size) {
            ledger.measure_call_rate(start + mark - ledger.facts.len());
            let beside = cost(&mut ledger);
            print_metric(&format!("{release}the same after {mark} beside an open snapshot"), beside, "µs each");
            match release {
                "" => print_with_maximum("  growth", beside / alone, "x", 2.0),
                _ => print_metric("  growth", beside / alone, "x"),
            }
        }
        ledger.assert_balances();
    }
}

pub fn measure_waiting_dead_letters() {
    let mut ledgers = BenchLedger::create_on_both_releases(400);
    let letters = scale_size(20_000);
    for BenchLedger { wallet, history, .. } in &mut ledgers {
        // Each wants more than the agent will ever have.
        let order = |_| {
            let items = vec![(history.generate_id(), history.users[1], 1_000_000_000_000)];
            Fact::Payout { id: history.generate_id(), kind: "AgentCommission", status: "Paid", items }.to_event()
        };
        wallet.insert_events(&(0..letters).map(order).collect::<Vec<_>>());
        assert_eq!(wallet.count_rows("wallet.dead_letters WHERE state = 'waiting'"), letters);
        wallet.execute("VACUUM ANALYZE");
    }
    let costs = measure_in_turns(&mut ledgers, ROUNDS, |ledger| {
        [0, 1].map(|user| {
            let (agent, agency) = (ledger.history.users[user], ledger.history.agencies[0]);
            let credit = |_| Fact::Credit(Accrual { id: ledger.history.generate_id(), agency, agent }, [1, 1, 1]);
            let facts = (0..100).map(credit).collect();
            let credits = ledger.add_facts(facts);
            measure_seconds(|| post_each(&mut ledger.wallet, POST_CREDIT, &credits)) * 1e6 / credits.len() as f64
        })
    });
    print_growth_comparison("a credit to an agent", &format!("to one with {letters} waiting dead letters"), costs);
}

pub fn measure_calls_in_one_statement() {
    let size = scale_size(20_000);
    let sql = format!("SELECT count({POST_CREDIT}(payload::jsonb)) FROM unnest($1::text[]) payload");
    let costs = measure_in_turns(&mut BenchLedger::create_on_both_releases(400), 3, |ledger| {
        [size / 10, size].map(|size| {
            let credits = ledger.generate_credits(size);
            ledger.vacuum_and_checkpoint();
            let payloads = to_insert_parameters(&credits).1;
            measure_seconds(|| _ = ledger.wallet.client.execute(&sql, &[&payloads]).expect("postings")) * 1e6
                / size as f64
        })
    });
    print_growth_comparison(&format!("{} post_* calls in one statement", size / 10), &format!("{size} of them"), costs);
}

/// Every other posting is rolled back to its savepoint.
pub fn measure_savepoints() {
    let size = scale_size(10_000);
    let mut ledgers = BenchLedger::create_on_both_releases(400);
    let mut peaks = Vec::new();
    let costs = measure_in_turns(&mut ledgers, 1, |ledger| {
        [size / 10, size].map(|size| {
            let (kept, undone) = (ledger.generate_credits(size), to_events(&ledger.history.generate_credits(size)));
            ledger.vacuum_and_checkpoint();
            let mut session = ledger.wallet.connect();
            let memory = PeakMemorySampler::start(&session.query_scalar("SELECT pg_backend_pid()"));
            let time = measure_seconds(|| {
                session.execute("BEGIN");
                for (kept, undone) in kept.iter().zip(&undone) {
                    let [kept, undone] =
                        [kept, undone].map(|event| format!("SELECT {POST_CREDIT}('{}')", event.payload));
                    session.execute(&format!("SAVEPOINT s; {undone}; ROLLBACK TO s; RELEASE s; {kept}"));
                }
                session.execute("COMMIT");
            });
            peaks.push(memory.finish_in_megabytes() as f64);
            time * 1e6 / size as f64
        })
    });
    print_growth_comparison(
        &format!("{} rolled-back savepoints in a transaction", size / 10),
        &format!("{size} of them"),
        costs,
    );
    print_metric("0.2.0, peak memory", peaks[1], "MB");
    print_metric("peak memory", peaks[3], "MB");
    print_with_maximum("  against a tenth of the size", peaks[3] / peaks[2], "x", 2.0);
}

pub fn measure_long_transactions() {
    let mut ledger = BenchLedger::new();
    measure_per_event("post_* calls in one transaction", scale_size(20_000), |size| {
        let credits = ledger.generate_credits(size);
        ledger.vacuum_and_checkpoint();
        ledger.wallet.execute("BEGIN");
        measure_seconds(|| {
            post_each(&mut ledger.wallet, POST_CREDIT, &credits);
            ledger.wallet.execute("COMMIT");
        })
    });
    ledger.assert_balances();
    for (name, backwards) in [("mixed stream in one statement", false), ("the same backwards", true)] {
        measure_per_event(name, scale_size(50_000), |size| {
            // Few holders, so that each has a long queue of waiting dead letters.
            let facts = HistoryGenerator::new(fastrand::u64(..), 100).generate_mixed(size);
            let mut stream: Vec<Event> = to_events(&facts);
            if backwards {
                stream.reverse();
            }
            let mut wallet = create_configured_ledger();
            let time = measure_seconds(|| wallet.insert_events(&stream));
            assert!(wallet.get_balances() == Model::from_facts(&facts).balances, "the balances are wrong");
            time
        });
    }
}

pub fn measure_large_ledger() {
    let [mut old, mut large] = BenchLedger::create_on_both_releases(scale_size(USERS));
    [&mut old, &mut large].into_iter().for_each(|ledger| ledger.grow_to(scale_size(2_000_000)));
    let [fresh_rate, old_rate, large_rate] = measure_medians(ROUNDS, || {
        let mut fresh = BenchLedger::new();
        // Long enough for each to pay its share of the full-page writes that follow a checkpoint.
        let rates = [&mut fresh, &mut old, &mut large].map(|ledger| {
            let credits = ledger.generate_credits(scale_size(100_000));
            ledger.wallet.execute("CHECKPOINT");
            ledger.measure_inbox_rate(&credits)
        });
        fresh.assert_balances();
        rates
    });
    old.assert_balances();
    large.assert_balances();
    print_metric("into a ledger that has only opened its accounts", fresh_rate, "events/s");
    print_metric("into a ledger of 2 million transactions", large_rate, "events/s");
    print_with_minimum("  against the former", large_rate / fresh_rate, "x", 0.7);
    print_metric("0.2.0, into a ledger of 2 million transactions", old_rate, "events/s");
    print_with_minimum("  this release against it", large_rate / old_rate, "x", 1.0);
}
