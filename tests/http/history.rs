//! A holder's history, which the extension reads by itself, against the same query on the plain journal.

use serde_json::json;
use wallet_tests::events::*;
use wallet_tests::http::*;
use wallet_tests::session::Session;
use wallet_tests::wallet::Wallet;

/// Entries on both of the agent's accounts, and on the agency's, among those of other holders.
fn build_mixed_events(numbers: std::ops::Range<u32>) -> Vec<Event> {
    let event = |number| match number % 7 {
        0 => Fact::Referral { id: build_id(number), partner: AGENT, amount: number.into(), from: "", to: "Approved" }
            .to_event(),
        1 | 2 => build_referral(number, 5, "", "Approved"),
        _ => build_credit(number, [1, 2, number.into()]),
    };
    numbers.map(event).collect()
}

fn connect_as_agent(wallet: &Wallet) -> Session {
    let claims =
        json!({"sub": AGENT.to_string(), "company_id": AGENCY.to_string(), "permissions": [VIEW_OWN, TEAM_VIEW]});
    let mut web = wallet.connect_as("wallet_web");
    web.execute(&format!("SET request.jwt.claims = '{claims}'"));
    web
}

fn assert_pages_match_the_journal(wallet: &mut Wallet) {
    let (mut web, mut random) = (connect_as_agent(wallet), fastrand::Rng::with_seed(1));
    let columns = ["account_version", "transaction_id", "created_at", "account_kind", "account_id", "amount"];
    let selected = format!("{}, direction, balance_after", columns.join(", "));
    let samples = wallet.query_rows(&format!("SELECT {selected} FROM wallet.journal WHERE holder_id IS NOT NULL"));
    let mut shown = 0;
    for _ in 0..400 {
        let mut conditions = "true".to_owned();
        for _ in 0..random.usize(..3) {
            let index = random.usize(..columns.len());
            let value = random.choice(&samples).unwrap().split('|').nth(index).unwrap();
            let (column, operator) = (columns[index], random.choice(["<", "<=", "=", ">=", ">", "<>"]).unwrap());
            conditions += &match random.bool() {
                true => format!(" AND {column} {operator} '{value}'"),
                false => format!(" AND '{value}' {operator} {column}"),
            };
        }
        let [first, second] = [(); 2].map(|()| random.choice(["ASC", "DESC", "DESC NULLS LAST"]).unwrap());
        let order = format!("{} {first}, transaction_id {second}", random.choice(columns).unwrap());
        let rest = format!("{conditions} ORDER BY {order} LIMIT {}", random.choice([1, 32, 33, 1000]).unwrap());
        let (view, holder) = random.choice([("my_transactions", AGENT), ("agency_transactions", AGENCY)]).unwrap();
        let page = web.query_rows(&format!("SELECT {selected} FROM wallet_api.{view} WHERE {rest}"));
        let expected = wallet
            .query_rows(&format!("SELECT {selected} FROM wallet.journal WHERE holder_id = '{holder}' AND {rest}"));
        assert_eq!(page, expected, "{view} WHERE {rest}");
        shown += page.len();
    }
    assert!(shown > 2000, "{shown}");
}

#[test]
fn any_filter_and_order_gives_the_journals_rows() {
    let mut wallet = Wallet::install();
    wallet.insert_events(&build_mixed_events(1..300));
    assert_pages_match_the_journal(&mut wallet);
}

#[test]
fn times_that_a_wrong_clock_left_out_of_order_lose_no_row() {
    let mut wallet = Wallet::install();
    wallet.insert_events(&build_mixed_events(1..100));
    wallet.execute_without_guards("UPDATE wallet.ledger_state SET last_created_at = now() + interval '30 years'");
    wallet.insert_events(&build_mixed_events(100..200));
    assert_eq!(wallet.query_scalar("SELECT wallet.reset_clock('the clock was wrong')"), "100");
    wallet.insert_events(&build_mixed_events(200..300));
    assert_pages_match_the_journal(&mut wallet);

    let mut web = connect_as_agent(&wallet);
    for (totals, balances) in [
        ("earned) FROM wallet_api.my_earnings", "my_wallet"),
        ("agency_earned) FROM wallet_api.agency_earnings", "agency_wallet"),
    ] {
        assert_eq!(
            web.query_scalar(&format!("SELECT sum({totals}")),
            web.query_scalar(&format!("SELECT sum(balance) FROM wallet_api.{balances}"))
        );
    }
}

#[test]
fn a_page_reads_no_more_of_a_long_history() {
    let mut wallet = Wallet::install();
    let blocks = [1..1000, 1000..10_000].map(|numbers| {
        wallet.insert_events(&build_mixed_events(numbers));
        let middle = wallet.query_scalar("SELECT id, created_at FROM wallet.ledger_transactions WHERE seq = 500");
        let (id, time) = middle.split_once('|').unwrap();
        let mut web = connect_as_agent(&wallet);
        [
            "my_transactions ORDER BY transaction_id DESC".to_owned(),
            "my_transactions ORDER BY created_at DESC, account_version DESC".to_owned(),
            "my_transactions WHERE account_kind = 'ReferralCommission' ORDER BY account_version DESC".to_owned(),
            format!("my_transactions WHERE transaction_id < '{id}' ORDER BY transaction_id DESC"),
            format!("agency_transactions WHERE created_at < '{time}' ORDER BY account_version DESC"),
        ]
        .map(|page| crate::count_page_blocks(&mut web, &page))
    });
    assert!(blocks[0].iter().zip(blocks[1]).all(|(short, long)| long < short * 2), "{blocks:?}");
}

#[test]
fn a_kept_plan_does_not_read_the_settlement_account_for_an_early_page() {
    let mut wallet = Wallet::install();
    wallet.insert_events(
        &(1..5000)
            .map(|number| {
                Fact::Credit(Accrual { agent: build_id(number), ..build_accrual(number) }, [1, 1, 1]).to_event()
            })
            .collect::<Vec<_>>(),
    );
    wallet.execute("ANALYZE");
    let arguments = wallet.query_scalar(
        "SELECT format('%L, %L', wallet.account_id('PlatformSettlement'), created_at) FROM wallet.ledger_transactions WHERE seq = 50",
    );
    let mut web = wallet.connect_as("wallet_web");
    web.execute(&format!(
        "SET request.jwt.claims = '{}'; SET request.path = '/platform_ledger'; SET plan_cache_mode = force_generic_plan;
         PREPARE page AS SELECT * FROM wallet_api.platform_ledger WHERE account_id = $1 AND created_at < $2
                         ORDER BY created_at DESC LIMIT 20",
        json!({"permissions": [VIEW_ALL]})
    ));
    let page = format!("EXECUTE page({arguments})");
    let kept = crate::count_blocks(&mut web, &page);
    web.execute("BEGIN; SELECT wallet_api.before_request()");
    let served = crate::count_blocks(&mut web, &page);
    assert!(served * 10 < kept, "{served} blocks, against {kept}");
}
