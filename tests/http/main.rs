//! The wallet over HTTP, against a real PostgREST and a real Prometheus.

mod access;
mod accounting;
mod accruals;
mod adjustments;
mod connect_your_platform;
mod earnings;
mod history;
mod lists;
mod manual;
mod openapi;
mod prometheus;
mod provider;
mod repair;
mod search;
mod standby;
mod statements;
mod tokens;

use wallet_tests::events::*;
use wallet_tests::http::Postgrest;
use wallet_tests::session::Session;
use wallet_tests::wallet::Wallet;

/// Two agencies with an agent each. The first agent once earned at the other agency, and is also a partner.
fn populate(wallet: &mut Wallet) {
    let elsewhere = Accrual { id: build_id(2), agency: OTHER_AGENCY, agent: AGENT };
    let deal = |event: Event, number: u32| event.with_field("/DealId", &format!("\"{}\"", build_id(number)));
    wallet.insert_events(&[
        build_user_display(AGENT, "Агент Один", Some(AGENCY), 1),
        build_user_display(OTHER_AGENT, "Agent Two", Some(OTHER_AGENCY), 1),
        deal(build_credit(1, [100_000_00, 270_000_00, 630_000_00]), 0x71),
        build_adjustment(1, 2, [270_000_00, 630_000_00], 50).with_field("/Reason", "\"=1+1\""),
        deal(Fact::Credit(elsewhere, [1_00, 2_00, 9_00]).to_event(), 0x72),
        Fact::Adjustment { accrual: elsewhere, version: 2, old: [2_00, 9_00], to_agent: -1_00 }
            .to_event()
            .with_field("/Reason", "\"private\""),
        Fact::Credit(Accrual { id: build_id(3), agency: OTHER_AGENCY, agent: OTHER_AGENT }, [0, 0, 77_77]).to_event(),
        Fact::Referral { id: build_id(4), partner: AGENT, amount: 50_000_00, from: "Pending", to: "Approved" }
            .to_event(),
        build_payout(5, &[(6, AGENT, 30_000_00)]),
    ]);
}

fn serve() -> (Wallet, Postgrest) {
    let mut wallet = Wallet::install();
    populate(&mut wallet);
    let api = Postgrest::start(&wallet);
    (wallet, api)
}

fn format_statement_path(account: &str) -> String {
    format!("/rpc/statement_xlsx?account_id={account}&date_from=2020-01-01&date_to=2099-12-31")
}

/// How many blocks the first 20 rows of a list take to read.
fn count_page_blocks(web: &mut Session, list: &str) -> u64 {
    count_blocks(web, &format!("SELECT * FROM wallet_api.{list} LIMIT 20"))
}

fn count_blocks(web: &mut Session, page: &str) -> u64 {
    let explain = format!("EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON) {page}");
    web.execute(&explain);
    let plan: serde_json::Value = serde_json::from_str(&web.query_scalar(&explain)).unwrap();
    assert_eq!(plan[0]["Plan"]["Actual Rows"].as_f64(), Some(20.0), "{page}");
    plan[0]["Plan"]["Shared Hit Blocks"].as_u64().unwrap()
}
