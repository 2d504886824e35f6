//! How the time to store and release waiting events grows with their number.

use crate::measurement::{SEED, measure_medians, measure_seconds, print_metric, print_with_maximum, scale_size};
use fastrand::Rng;
use wallet_tests::backlog::*;
use wallet_tests::events::to_events;
use wallet_tests::session::{INSERT_EVENTS_SQL, to_insert_parameters};
use wallet_tests::wallet::Wallet;

fn measure_growth(name: &str, size: usize, batch_size: usize, generate: impl Fn(&mut Rng, usize) -> Backlog) {
    let size = scale_size(size);
    let [small, large] = measure_medians(3, || {
        [size / 10, size].map(|size| {
            let (mut wallet, events) =
                (Wallet::install(), to_events(&generate(&mut Rng::with_seed(*SEED), size).concat()));
            let statement = wallet.client.prepare(INSERT_EVENTS_SQL).expect("a statement");
            let seconds = measure_seconds(|| {
                for (topics, payloads) in events.chunks(batch_size).map(to_insert_parameters) {
                    wallet.client.execute(&statement, &[&topics, &payloads]).expect("a batch");
                }
            });
            assert_eq!(wallet.count_open_dead_letters(), 0);
            seconds
        })
    });
    print_metric(&format!("{size} {name}, {batch_size} a commit"), large * 1e3, "ms");
    print_with_maximum("  against a tenth of them", large / small, "x", 15.0);
}

pub fn measure_backlogs() {
    // Batches of 490 end within a period, which leaves funds on some accounts and retries more orders.
    for (order_count, batch_size) in [(600, 500), (600, 490), (60, 1)] {
        for (amounts, max_amount) in [("equal", 1), ("random", 100_000)] {
            measure_growth(&format!("orders to 50 agents, {amounts} amounts"), order_count, batch_size, |rng, size| {
                generate_periodic_orders(rng, size, 50, max_amount)
            });
        }
    }
    for batch_size in [500, 1] {
        measure_growth("agents with a payout and two adjustments", 500, batch_size, generate_waiting_adjustments);
        measure_growth("orders that share an item", 3000, batch_size, generate_orders_sharing_an_item);
    }
}
