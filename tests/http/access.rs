//! Every endpoint, by every kind of caller.

use crate::{format_statement_path, populate, serve};
use serde_json::json;
use wallet_tests::events::*;
use wallet_tests::http::*;
use wallet_tests::wallet::Wallet;

pub const LISTS: &[(&str, &str)] = &[
    ("/my_wallet", VIEW_OWN),
    ("/my_transactions", VIEW_OWN),
    ("/my_earnings", VIEW_OWN),
    ("/my_accruals", VIEW_OWN),
    ("/agency_transactions", TEAM_VIEW),
    ("/agency_wallet", TEAM_VIEW),
    ("/agency_agent_balances", TEAM_VIEW),
    ("/agency_earnings", TEAM_VIEW),
    ("/agency_accruals", TEAM_VIEW),
    ("/platform_accruals", VIEW_ALL),
    ("/platform_anomalies", VIEW_ALL),
    ("/platform_summary", VIEW_ALL),
    ("/platform_accounts", VIEW_ALL),
    ("/platform_ledger", VIEW_ALL),
    ("/platform_periods", VIEW_ALL),
    ("/platform_dead_letters", MANAGE),
    ("/platform_shortfalls", MANAGE),
    ("/platform_health", MANAGE),
    ("/platform_operator_log", MANAGE),
    ("/platform_pending_adjustments", ADJUST),
];

const ACTIONS: &[(&str, &str)] = &[
    ("create_adjustment", ADJUST),
    ("reverse_adjustment", ADJUST),
    ("cover_shortfall", ADJUST),
    ("restate_source", ADJUST),
    ("accept_dead_letter", ADJUST),
    ("approve_adjustment", ADJUST),
    ("reject_adjustment", ADJUST),
    ("retry_dead_letters", MANAGE),
    ("amend_dead_letter", MANAGE),
    ("post_dead_letter_partly", MANAGE),
    ("dismiss_dead_letter", MANAGE),
    ("dismiss_dead_letters", MANAGE),
    ("close_period", MANAGE),
    ("set_agency_name", MANAGE),
    ("acknowledge_anomaly", MANAGE),
];

#[test]
fn each_action_needs_its_permission_and_a_user_and_no_route_is_left_untested() {
    let (_wallet, api) = serve();
    let all = [VIEW_OWN, TEAM_VIEW, VIEW_ALL, ADJUST, MANAGE];
    for &(action, needed) in ACTIONS {
        let others: Vec<&str> = all.into_iter().filter(|permission| *permission != needed).collect();
        for caller in [api.with_user(ADMIN, AGENCY, &others), api.with_claims(&json!({"permissions": all}))] {
            assert_eq!(caller.call(action, &json!({})).get_error_code(), "403 WALLET_FORBIDDEN", "{action}");
        }
        // With the permission, what is missing is an argument.
        let response = api.with_user(ADMIN, AGENCY, &[needed]).call(action, &json!({}));
        assert!(
            action == "retry_dead_letters" && response.status == 200 || response.get_error_code().starts_with("400 "),
            "{action}"
        );
    }
    let document = api.with_user(ADMIN, AGENCY, &[]).get("/").json();
    for (path, methods) in document["paths"].as_object().unwrap() {
        let is_list = LISTS.iter().any(|(list, _)| list == path);
        let is_action = ACTIONS.iter().any(|(action, _)| path.strip_prefix("/rpc/") == Some(action));
        let has_own_test =
            path.starts_with("/rpc/") && methods["get"].is_object() || path.starts_with("/rpc/reconcile");
        assert!(is_list || is_action || has_own_test, "{path}");
    }
}

fn post_adjustment(caller: &HttpClient, account: &str) -> u16 {
    let body = json!({"account_id": account, "amount": "1", "reason": "r", "idempotency_key": "k"});
    caller.send("POST", "/rpc/create_adjustment", Some(&body.to_string())).status
}

#[test]
fn each_permission_opens_its_own_endpoints_and_no_others() {
    let (mut wallet, api) = serve();
    let own = wallet.get_account_id("AgentCommission", AGENT);
    let statements = [
        (own.clone(), &[VIEW_OWN, TEAM_VIEW, VIEW_ALL][..]),
        (wallet.get_account_id("ReferralCommission", AGENT), &[VIEW_OWN, VIEW_ALL]),
        (wallet.get_account_id("AgencyCommission", AGENCY), &[TEAM_VIEW, VIEW_ALL]),
        (wallet.get_account_id("AgentCommission", OTHER_AGENT), &[VIEW_ALL]),
        (wallet.get_account_id("AgencyCommission", OTHER_AGENCY), &[VIEW_ALL]),
        (wallet.query_scalar("SELECT wallet.account_id('PlatformSettlement')"), &[VIEW_ALL]),
    ];
    let status = |allowed| if allowed { 200 } else { 403 };
    for permission in [VIEW_OWN, TEAM_VIEW, VIEW_ALL, ADJUST, MANAGE, "other"] {
        let caller = api.with_user(AGENT, AGENCY, &[permission]);
        for &(path, needed) in LISTS {
            assert_eq!(caller.get(path).status, status(permission == needed), "{permission} {path}");
            for method in ["POST", "PATCH", "DELETE"] {
                assert!(caller.send(method, path, Some(r#"{"account_id": null}"#)).status >= 400, "{method} {path}");
            }
        }
        for (account, allowed) in &statements {
            assert_eq!(
                caller.get(&format_statement_path(account)).status,
                status(allowed.contains(&permission)),
                "{permission} {account}"
            );
        }
        assert_eq!(post_adjustment(&caller, &statements[3].0), status(permission == ADJUST));
        assert_eq!(caller.get("/rpc/metrics").status, 403);
    }
    assert_eq!(wallet.count_rows("wallet.ledger_transactions WHERE actor_user_id IS NOT NULL"), 1);
    wallet.assert_invariants();
}

#[test]
fn missing_empty_and_malformed_claims_show_nothing_and_are_never_a_500() {
    let (mut wallet, api) = serve();
    let own = wallet.get_account_id("AgentCommission", AGENT);
    let (sub, company, some) = (AGENT.to_string(), AGENCY.to_string(), json!([VIEW_OWN, TEAM_VIEW]));
    let nil = uuid::Uuid::nil().to_string();
    let mut callers =
        vec![api.with_token(None), api.with_token(Some(String::new())), api.with_token(Some("a.b.c".into()))];
    callers.extend(
        [
            json!({}),
            json!({"wallet_role": "wallet_web"}),
            json!({"permissions": some}),
            json!({"permissions": some, "sub": "", "company_id": ""}),
            json!({"permissions": some, "sub": "x' OR true --", "company_id": [company]}),
            json!({"permissions": some, "sub": nil, "company_id": nil}),
            json!({"permissions": some, "sub": "\0", "company_id": null}),
            json!({"permissions": format!("x{VIEW_ALL} {VIEW_OWN}x"), "sub": sub, "company_id": company}),
            json!({"permissions": [format!("{VIEW_ALL} {VIEW_OWN}"), "\0"], "sub": sub, "company_id": company}),
            json!({"permissions": [[VIEW_ALL], null, 1], "sub": sub}),
            json!({"permissions": [VIEW_ALL], "exp": 1}),
            json!({"wallet_role": "wallet_monitor", "permissions": [VIEW_ALL, ADJUST], "sub": sub}),
            json!({"wallet_role": "wallet_operator", "permissions": [VIEW_ALL]}),
            json!({"wallet_role": "postgres", "permissions": [VIEW_ALL]}),
        ]
        .iter()
        .map(|claims| api.with_claims(claims)),
    );
    for (number, caller) in callers.iter().enumerate() {
        let reads = LISTS.iter().map(|(path, _)| path.to_string()).chain([format_statement_path(&own)]);
        let statuses: Vec<u16> =
            reads.map(|path| caller.get(&path).status).chain([post_adjustment(caller, &own)]).collect();
        assert!(statuses.iter().all(|status| [401, 403].contains(status)), "caller {number}: {statuses:?}");
    }
    let mut web = wallet.connect_as("wallet_web");
    for claims in ["", "not json", "[]"] {
        web.execute(&format!("SET request.jwt.claims = '{claims}'"));
        assert!(web.expect_error("TABLE wallet_api.my_wallet").message().starts_with("WALLET_FORBIDDEN"));
    }
}

#[test]
fn filters_and_embedding_do_not_reach_another_holder() {
    let (mut wallet, api) = serve();
    let theirs = wallet.get_account_id("AgentCommission", AGENT);
    let caller = api.with_user(OTHER_AGENT, OTHER_AGENCY, &[VIEW_OWN, TEAM_VIEW]);
    for (path, _) in &LISTS[..7] {
        assert_eq!(caller.get_rows(&format!("{path}?account_id=eq.{theirs}")), [""; 0], "{path}");
        assert!(
            !caller.get(&format!("{path}?or=(account_id.eq.{theirs},account_id.not.is.null)")).text().contains(&theirs)
        );
        for other in ["platform_ledger", "platform_accounts", "ledger_entries", "wallet_accounts"] {
            assert!((400..500).contains(&caller.get(&format!("{path}?select=*,{other}(*)")).status), "{path} {other}");
        }
    }
    // A pattern that ends in its escape raises an error only on text that matches up to there.
    wallet.execute("ANALYZE");
    assert_eq!(caller.get_rows("/my_transactions?comment=like.priv%5C"), [""; 0]);
    assert_eq!(api.with_user(AGENT, AGENCY, &[VIEW_OWN]).get("/my_transactions?comment=like.priv%5C").status, 400);
}

#[test]
fn no_plan_shows_a_filter_anothers_money() {
    let mut wallet = Wallet::install();
    populate(&mut wallet);
    let mut web = wallet.connect_as("wallet_web");
    let claims = json!({"sub": OTHER_AGENT.to_string(), "company_id": OTHER_AGENCY.to_string(), "permissions": [VIEW_OWN, TEAM_VIEW]});
    web.execute(&format!(
        "SET request.jwt.claims = '{claims}'; SET enable_indexscan = off; SET enable_bitmapscan = off;
         CREATE FUNCTION pg_temp.spy(amount numeric) RETURNS boolean COST 0.00001 LANGUAGE plpgsql
         AS $$ BEGIN IF amount NOT IN (0, 1, 2, 3, 77.77) THEN RAISE 'saw %', amount; END IF; RETURN true; END $$"
    ));
    for (view, column) in [
        ("my_wallet", "balance"),
        ("my_transactions", "amount"),
        ("my_earnings", "earned"),
        ("agency_transactions", "amount"),
        ("agency_earnings", "agency_earned"),
        ("my_accruals", "credited"),
        ("agency_wallet", "balance"),
        ("agency_agent_balances", "balance"),
    ] {
        assert!(web.count_rows(&format!("wallet_api.{view} WHERE pg_temp.spy({column})")) > 0);
    }
    for from in ["platform_accounts WHERE pg_temp.spy(balance)", "platform_ledger WHERE pg_temp.spy(amount)"] {
        assert!(web.expect_error(&format!("SELECT FROM wallet_api.{from}")).message().starts_with("WALLET_FORBIDDEN"));
    }
}

#[test]
fn an_agent_who_leaves_keeps_their_accounts_and_the_agency_stops_seeing_them() {
    let (mut wallet, api) = serve();
    let statement = format_statement_path(&wallet.get_account_id("AgentCommission", AGENT));
    let (former, next) = (api.with_user(ADMIN, AGENCY, &[TEAM_VIEW]), api.with_user(ADMIN, OTHER_AGENCY, &[TEAM_VIEW]));
    let names = "/agency_agent_balances?select=display_name,balance&order=user_id";
    assert_eq!(former.get_rows(names), [r#""Агент Один"|"600008.50""#]);
    wallet.insert_events(&[
        build_user_display(AGENT, "Агент Один", Some(OTHER_AGENCY), 2),
        build_user_display(PARTNER, "New", Some(OTHER_AGENCY), 1),
    ]);
    assert_eq!((former.get_rows(names).len(), former.get(&statement).status), (0, 403));
    assert_eq!(next.get_rows(names), [r#""Агент Один"|"600008.50""#, r#""Agent Two"|"77.77""#, r#""New"|"0.00""#]);
    assert_eq!(
        api.with_user(AGENT, OTHER_AGENCY, &[VIEW_OWN]).get_rows("/my_wallet?select=balance&order=account_kind"),
        ["\"600008.50\"", "\"50000.00\""]
    );
}

#[test]
fn no_estimate_hints_at_another_holder() {
    let (mut wallet, api) = serve();
    let theirs = wallet.get_account_id("AgentCommission", AGENT);
    let caller = api.with_user(OTHER_AGENT, OTHER_AGENCY, &[VIEW_OWN, TEAM_VIEW]);
    let answers = || {
        let mut answers = Vec::new();
        for count in ["count=planned", "count=estimated"] {
            // The database is shown only one of two such headers.
            let caller = caller.with_header("Prefer", count).with_header("Prefer", "handling=lenient");
            for (path, _) in LISTS {
                let filters = [
                    "limit=0".to_owned(),
                    "limit=1".to_owned(),
                    format!("limit=0&account_id=eq.{theirs}"),
                    format!("limit=0&user_id=lte.{AGENT}"),
                    "limit=0&updated_at=gt.2020-01-01".to_owned(),
                    format!("limit=0&or=(account_version.gt.100,deal_id.eq.{})", build_id(0x73)),
                ];
                answers.extend(filters.map(|filter| {
                    let response = caller.get(&format!("{path}?{filter}"));
                    assert!(!path.starts_with("/platform") || response.status >= 400, "{path}?{filter}");
                    format!("{count} {path}?{filter}: {} {:?}", response.status, response.headers.get("Content-Range"))
                }));
            }
        }
        answers
    };
    wallet.execute("ANALYZE");
    let before = answers();
    let deal = format!("\"{}\"", build_id(0x73));
    let busy = (1000..3000).map(|number| build_credit(number, [1, 1, 1]).with_field("/DealId", &deal));
    wallet.insert_events(
        &busy
            .chain((1000..3000).map(|number| build_user_display(build_id(number), "Busy", Some(AGENCY), 1)))
            .collect::<Vec<_>>(),
    );
    wallet.execute("ANALYZE");
    answers().iter().zip(&before).for_each(|(actual, expected)| assert_eq!(actual, expected));
    assert!(before.iter().any(|answer| answer.contains("*/1")), "{before:?}");
}
