//! What an operator does to many dead letters.

use crate::measurement::{
    ROUNDS, measure_mean_millis, measure_medians, measure_seconds, print_metric, print_with_maximum, scale_size,
};
use crate::posting::{BenchLedger, create_configured_ledger};
use wallet_tests::events::{Event, Fact};
use wallet_tests::history::HistoryGenerator;
use wallet_tests::wallet::Wallet;

/// Payout orders that wait for funds, one dead letter each.
fn insert_waiting_payouts(wallet: &mut Wallet, history: &mut HistoryGenerator, count: usize) {
    let order = |number: usize| {
        let items = vec![(history.generate_id(), history.users[number % history.users.len()], 1_000_000_000_000)];
        Fact::Payout { id: history.generate_id(), kind: "AgentCommission", status: "Paid", items }.to_event()
    };
    wallet.insert_events(&(0..count).map(order).collect::<Vec<Event>>());
}

const DISMISS_OPEN: &str = "SELECT wallet.set_approval_threshold(NULL);
     SELECT wallet.dismiss_dead_letters(array_agg(id), 'never paid') FROM wallet.dead_letters WHERE state = 'waiting'";

pub fn measure_dead_letter_actions() {
    let size = scale_size(100_000);
    let [small, large] = [size / 10, size].map(|size| {
        measure_medians(3, || {
            let BenchLedger { mut wallet, mut history, .. } = BenchLedger::with_users(size / 10);
            insert_waiting_payouts(&mut wallet, &mut history, size);
            wallet.execute("VACUUM ANALYZE");
            let retry = measure_seconds(|| {
                assert_eq!(wallet.count_rows("wallet.retry_dead_letters() WHERE state = 'waiting'"), size)
            });
            let dismiss = measure_seconds(|| wallet.execute(DISMISS_OPEN));
            assert_eq!(wallet.count_open_dead_letters(), 0);
            [retry, dismiss]
        })
    });
    for (job, (small, large)) in ["retry", "dismissal"].iter().zip(small.into_iter().zip(large)) {
        print_metric(&format!("{job} of {size} dead letters"), large * 1e3, "ms");
        print_with_maximum("  against a tenth of the size", large / small, "x", 12.0);
    }
}

/// The queries that PostgREST makes of a first page.
pub fn measure_dead_letter_pages() {
    const PAGES: [&str; 3] = [
        "platform_dead_letters ORDER BY created_at DESC",
        "platform_dead_letters WHERE state IN ('waiting', 'rejected') ORDER BY id",
        "platform_shortfalls ORDER BY dead_letter_id, account_id",
    ];
    let size = scale_size(100_000);
    let mut ledgers = [size / 10, size].map(|closed| {
        let (mut wallet, mut history) = (create_configured_ledger(), HistoryGenerator::new(1, 1000));
        insert_waiting_payouts(&mut wallet, &mut history, closed);
        wallet.execute(DISMISS_OPEN);
        insert_waiting_payouts(&mut wallet, &mut history, 100);
        wallet.execute("VACUUM ANALYZE");
        wallet.execute(
            r#"SET request.jwt.claims = '{"aud": "wallet", "permissions": ["wallet.operations.manage"]}';
               SET ROLE wallet_web"#,
        );
        wallet
    });
    for page in PAGES {
        let sql = format!("SELECT * FROM wallet_api.{page} LIMIT 20");
        let [small, large] = measure_medians(ROUNDS, || {
            ledgers.each_mut().map(|wallet| measure_mean_millis(50, || assert_eq!(wallet.query_rows(&sql).len(), 20)))
        });
        print_metric(page, large, "ms");
        print_with_maximum(&format!("  beside {size} closed dead letters, against a tenth"), large / small, "x", 2.0);
    }
}
