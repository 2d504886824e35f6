//! Reads whose cost must not follow the length of the history, measured in pages.

use wallet_tests::events::*;
use wallet_tests::http::{TEAM_VIEW, VIEW_ALL, VIEW_OWN};
use wallet_tests::wallet::Wallet;

/// Posts 50 credits a day through the inbox, with an adjustment for each fifth. `AGENT` is paid a day late.
fn build_ledger(day_count: u32) -> Wallet {
    let mut wallet = Wallet::install();
    let (first, second) = (build_id(1), build_id(2));
    let template = |event: Event| format!("'{}', '{}'", event.topic, event.payload);
    let (credit, adjustment) = (template(build_credit(1, [1, 2, 3])), template(build_adjustment(1, 2, [2, 3], 1)));
    let payout = template(build_payout(2, &[(1, AGENT, 160)]));
    wallet.execute(&format!(
        "INSERT INTO wallet.inbox (topic, payload, event_time)
         SELECT topic, replace(replace(payload, '{first}', md5(key)::uuid::text), '{second}', md5(key)::uuid::text),
                '2025-01-01Z'::timestamptz + n * interval '1 day' / 50
         FROM generate_series(1, {day_count} * 50) n, LATERAL (VALUES
             (1, n::text, true, {credit}), (2, n::text, n % 5 = 0, {adjustment}),
             (3, 'payout' || n, n % 50 = 0 AND n > 50, {payout})) event (position, key, is_sent, topic, payload)
         WHERE is_sent ORDER BY n, position;
         SELECT wallet_internal.update_report_checkpoint(), wallet.close_period('2025-02-01Z')"
    ));
    wallet.execute("VACUUM ANALYZE");
    let claims = serde_json::json!({"sub": AGENT.to_string(), "company_id": AGENCY.to_string(),
                                    "permissions": [VIEW_OWN, TEAM_VIEW, VIEW_ALL]});
    wallet.execute(&format!("SET request.jwt.claims = '{claims}'"));
    wallet
}

fn count_pages_read(wallet: &mut Wallet, query: &str) -> u64 {
    let explain = format!("EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON) SELECT * FROM {query}");
    wallet.execute(&explain);
    let plan: serde_json::Value = serde_json::from_str(&wallet.query_scalar(&explain)).unwrap();
    ["Shared Hit Blocks", "Shared Read Blocks"].iter().map(|name| plan[0]["Plan"][name].as_u64().unwrap()).sum()
}

#[test]
fn ten_times_the_history_at_most_doubles_the_pages_read() {
    let period = "'2025-01-20Z', '2025-01-25Z'";
    let queries = [
        "wallet.accruals WHERE accrual_id = md5('5')::uuid".to_owned(),
        "wallet.anomalies LIMIT 20".to_owned(),
        format!("wallet.statement(wallet.account_id('AgentCommission', '{AGENT}'), {period}, 'booked')"),
        format!("wallet.trial_balance({period}, 'booked')"),
        format!("wallet.general_ledger({period})"),
        format!("wallet.turnover({period})"),
        "wallet_api.my_accruals ORDER BY transaction_id DESC LIMIT 20".to_owned(),
        "wallet_api.agency_accruals ORDER BY transaction_id DESC LIMIT 20".to_owned(),
        "wallet_api.platform_accruals ORDER BY transaction_id DESC LIMIT 20".to_owned(),
        "wallet_api.ageing(page_size => 20)".to_owned(),
        "wallet_api.ageing() LIMIT 20".to_owned(),
        "wallet_api.ageing(page_size => 20, moment => (SELECT max(occurred_at) - interval '2 days' FROM wallet.ledger_transactions))".to_owned(),
        format!("wallet_api.ageing(holder => '{AGENT}', page_size => 20)"),
        "wallet_api.platform_summary".to_owned(),
        "wallet_api.my_earnings WHERE month = '2025-01'".to_owned(),
        "wallet_api.agency_earnings WHERE month = '2025-01'".to_owned(),
        format!("wallet_api.platform_ledger WHERE agency_id = '{AGENCY}' ORDER BY transaction_id DESC LIMIT 20"),
        "wallet_api.platform_ledger ORDER BY occurred_at DESC LIMIT 20".to_owned(),
    ];
    let mut ledgers = [40, 400].map(build_ledger);
    let pages = ledgers.each_mut().map(|wallet| queries.iter().map(|query| count_pages_read(wallet, query)).collect());
    assert_at_most_doubled(&queries, pages);
}

#[track_caller]
fn assert_at_most_doubled(queries: &[String], [short, long]: [Vec<u64>; 2]) {
    let results: Vec<_> = queries.iter().zip(short.into_iter().zip(long)).collect();
    assert!(results.iter().all(|(_, (short, long))| *long <= 2 * short), "{results:#?}");
}

/// User 0 has a third of the credits, user 1 only the first three, and one user in five has the common name.
#[test]
fn a_page_by_name_or_by_reference_reads_no_more_of_a_long_history() {
    let mut wallet = Wallet::install();
    let build_user = |number: u32| {
        let name = if number % 5 == 2 { "Иванов Пётр".to_owned() } else { format!("Агент {number}") };
        build_user_display(build_id(number), &name, None, 1)
    };
    wallet.insert_events(&(0..500).map(build_user).collect::<Vec<_>>());
    wallet.execute(&format!(
        "SET request.jwt.claims = '{}'; SET search_path = wallet_api, pg_catalog; SET jit = off;
         SET enable_mergejoin = off; SET max_parallel_workers_per_gather = 0",
        serde_json::json!({"permissions": [VIEW_ALL]})
    ));
    let filters =
        ["= 'Агент 1'", "= 'Иванов Пётр'", "= 'Никто'", "ILIKE '%агент 1'", "ILIKE '%петр%'", "ILIKE '%никто%'"];
    let filters = filters.map(|filter| format!("display_name {filter}")).into_iter();
    let pages = filters.chain(["reference ILIKE 'д-1/%'".to_owned()]);
    let searches = ["Агент 0", "Агент 1", "*петр*", "*никто*"].map(|name| format!("search_ledger('{name}')"));
    let queries: Vec<String> = pages
        .map(|filter| format!("platform_ledger WHERE {filter} ORDER BY seq DESC LIMIT 20"))
        .chain(searches)
        .collect();
    let build_event = |number: u32| {
        let user = if number <= 3 {
            1
        } else if number.is_multiple_of(3) {
            0
        } else {
            2 + number % 499
        };
        let credit = Fact::Credit(Accrual { agent: build_id(user), ..build_accrual(number) }, [0, 0, 1]).to_event();
        credit.replace(r#""TenantId""#, &format!(r#""Reference":"Д-{number}/1","TenantId""#))
    };
    let pages = [1..2_000, 2_000..20_000].map(|numbers| {
        wallet.insert_events(&numbers.map(build_event).collect::<Vec<_>>());
        wallet.execute("ANALYZE");
        queries.iter().map(|query| count_pages_read(&mut wallet, query)).collect()
    });
    assert_at_most_doubled(&queries, pages);
}

#[test]
fn the_booked_time_of_a_correction_reads_no_other_correction() {
    let mut wallet = Wallet::install();
    (1..=200).for_each(|number| wallet.insert_event_at(&build_credit(number, [0, 0, 1]), "'2025-01-01Z'"));
    wallet.execute("SELECT wallet.close_period('2025-02-01Z'); SET enable_seqscan = off");
    let queries = ["wallet.booked_times WHERE seq = 201".to_owned()];
    let pages = ["1 AND 20", "21 AND 200"].map(|seqs| {
        wallet.execute(&format!(
            "SELECT wallet.restate_source('Commission', accrual_id, '[]', 'Duplicate', '{ADMIN}')
             FROM wallet.ledger_transactions WHERE seq BETWEEN {seqs}"
        ));
        vec![count_pages_read(&mut wallet, &queries[0])]
    });
    assert_at_most_doubled(&queries, pages);

    // The tables have no statistics yet. Above jit_above_cost, the query would be compiled.
    let explain = "RESET enable_seqscan; EXPLAIN (FORMAT JSON) SELECT booked_at FROM wallet.booked_times";
    let plan: serde_json::Value = serde_json::from_str(&wallet.query_scalar(explain)).unwrap();
    let [startup, total, row_count] =
        ["Startup Cost", "Total Cost", "Plan Rows"].map(|name| plan[0]["Plan"][name].as_f64().unwrap());
    assert!(startup < 1000.0 && (total - startup) / row_count < 1.0, "{startup}..{total} for {row_count} rows");
}
