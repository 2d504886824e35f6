//! Many waiting events: all post in the end, and the work, counted in rows, stays in proportion.

use fastrand::Rng;
use wallet_tests::backlog::*;
use wallet_tests::events::*;
use wallet_tests::wallet::Wallet;

/// Inserts the events `batch_size` at a time. Returns `counter` of `wallet.dead_letters` per waiting event.
fn count_work(backlog: &Backlog, batch_size: usize, counter: &str) -> usize {
    let mut wallet = Wallet::install();
    wallet.execute("BEGIN");
    for facts in backlog {
        to_events(facts).chunks(batch_size).for_each(|batch| wallet.insert_events(batch));
    }
    let query = format!("SELECT {counter} FROM pg_stat_xact_user_tables WHERE relname = 'dead_letters'");
    let count: usize = wallet.query_scalar(&query).parse().unwrap();
    let funded_count = wallet.count_rows("wallet.wallet_accounts WHERE balance_value <> 0");
    assert_eq!((funded_count, wallet.count_open_dead_letters()), (0, 0), "the orders pay out every credit");
    count / backlog[0].len()
}

#[test]
fn periodic_orders_are_retried_a_few_times_each() {
    for max_amount in [1, 1000] {
        let backlog = generate_periodic_orders(&mut Rng::with_seed(24), 150, 6, max_amount);
        let update_count = count_work(&backlog, 200, "n_tup_upd");
        assert!(update_count <= 5, "{update_count} updates per order, with amounts up to {max_amount}");
    }
}

#[test]
fn credits_that_come_one_at_a_time_retry_few_orders() {
    for (agent_count, max_amount, max_update_count) in [(1, 1, 1), (1, 100_000, 1), (30, 100_000, 10)] {
        let backlog = generate_periodic_orders(&mut Rng::with_seed(24), 90, agent_count, max_amount);
        let update_count = count_work(&backlog, 1, "n_tup_upd");
        assert!(update_count <= max_update_count, "{update_count} updates per order to {agent_count} agents");
    }
}

/// Equal orders are the worst case: every period's credits reach the balance that each one waits for.
#[test]
fn a_batch_retries_an_order_about_once() {
    let backlog = generate_periodic_orders(&mut Rng::with_seed(24), 40, 20, 1);
    // A batch ends within a period, so some accounts are left with funds.
    let (update_count, batch_count) = (count_work(&backlog, 50, "n_tup_upd"), backlog[1].len() / 50);
    assert!(update_count <= batch_count, "{update_count} updates per order in {batch_count} batches");
}

#[test]
fn a_long_order_is_not_retried_after_each_of_its_credits() {
    let update_count = count_work(&generate_descending_credits(&mut Rng::with_seed(24), 600), 1, "n_tup_upd");
    assert!(update_count <= 200, "{update_count} updates");
}

#[test]
fn orders_that_share_an_item_do_not_read_each_other() {
    let backlog = generate_orders_sharing_an_item(&mut Rng::with_seed(24), 300);
    let read_count = count_work(&backlog, 1, "idx_tup_fetch");
    assert!(read_count <= 20, "{read_count} reads per order");
}

/// Part of the credits is missing, so some orders stay. None of those may have its funds.
#[test]
fn deferred_retries_leave_nothing_waiting_that_could_post() {
    let mut wallet = Wallet::install();
    for seed in 0..8 {
        let rng = &mut Rng::with_seed(seed);
        let [orders, credits] = generate_periodic_orders(rng, 40, 4, 20);
        let [adjustments, other_credits] = generate_waiting_adjustments(rng, 10);
        let mut credits = to_events(&[credits, other_credits].concat());
        rng.shuffle(&mut credits);
        wallet.execute("BEGIN");
        wallet.insert_events(&to_events(&[orders, adjustments].concat()));
        for batch in credits[..150].chunks(rng.usize(10..80)) {
            wallet.insert_events(batch);
            let postable = "wallet.dead_letters WHERE state = 'waiting' AND wallet.preview(topic, payload) ->> 'status' <> 'waiting'";
            assert_eq!(wallet.count_rows(postable), 0, "seed {seed}");
        }
        assert!(wallet.count_open_dead_letters() > 0);
        wallet.assert_invariants();
        wallet.execute("ROLLBACK");
    }
}
