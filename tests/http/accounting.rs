//! The accountants' routes.

use crate::serve;
use crate::statements::{get_heading_field, read_body};
use serde_json::{Value, json};
use std::process::Command;
use wallet_tests::docs::extract_code_blocks;
use wallet_tests::events::*;
use wallet_tests::http::*;
use wallet_tests::wallet::Wallet;
use wallet_tests::{resolve_path, run_command};

/// The status and the answer, by curl, as the manual does it.
fn upload_extract(api: &Postgrest, route: &str, permission: &str, file: &str, headers: &[&str]) -> (String, Value) {
    let token = api.sign_token(&json!({"permissions": [permission]}));
    let printed = run_command(
        Command::new("curl")
            .args(["--silent", "--write-out", "\n%{http_code}", "--oauth2-bearer", &token, "--data-binary"])
            .arg(format!("@{}", resolve_path(file).display()))
            .args(
                headers
                    .iter()
                    .chain(&["Content-Type: application/octet-stream"])
                    .flat_map(|header| ["--header", header]),
            )
            .arg(format!("{}/rpc/{route}", api.url)),
    );
    let (answer, status) = printed.rsplit_once('\n').unwrap();
    (status.to_owned(), serde_json::from_str(answer).unwrap())
}

#[test]
fn the_trial_balance_has_both_sides_subtotals_and_its_close() {
    let mut wallet = Wallet::install();
    wallet.insert_events(&[build_user_display(AGENT, "=Агент", Some(AGENCY), 1)]);
    wallet.execute(&format!("SELECT wallet.set_agency_name('{AGENCY}', 'Агентство')"));
    wallet.insert_event_at(&build_credit(1, [1_00, 2_00, 7_00]), "'2026-02-10'");
    let other = Accrual { id: build_id(2), agency: AGENCY, agent: OTHER_AGENT };
    wallet.insert_event_at(&Fact::Credit(other, [0, 0, 50]).to_event(), "'2026-03-10'");
    wallet.insert_event_at(&build_payout(3, &[(4, AGENT, 7_00)]), "'2026-03-31 23:59+03'");
    let api = Postgrest::start(&wallet);
    let accountant = api.with_user(ADMIN, AGENCY, &[VIEW_ALL]);
    let get = |arguments: &str| accountant.get(&format!("/rpc/trial_balance_xlsx?{arguments}"));
    // The header has a second row.
    let read_accounts = |arguments| read_body(get(arguments)).split_off(1);
    let march = read_accounts("period=03.2026");
    let mut agents = march[4..6].to_vec();
    agents.sort();
    assert_eq!(
        [&march[..4], &agents, &march[6..]].concat(),
        [
            "'Комиссии агентств'",
            "'Агентство'|'c1'||2||||2",
            "'Итого: Комиссии агентств'||0|2|0|0|0|2",
            "'Комиссии агентов'",
            "'=Агент'|'a1'||7|7",
            "'Имя не указано'|'a2'||||0.5||0.5",
            "'Итого: Комиссии агентов'||0|7|7|0.5|0|0.5",
            "'Выручка платформы'",
            "'Платформа'|||1||||1",
            "'Итого: Выручка платформы'||0|1|0|0|0|1",
            "'Расчёты платформы'",
            "'Платформа'||10||0.5|7|3.5",
            "'Итого: Расчёты платформы'||10|0|0.5|7|3.5|0",
            "'Всего'||10|10|7.5|7.5|3.5|3.5",
        ]
    );
    assert_eq!(read_accounts("date_from=01.03.2026&date_to=2026-03-31"), march);
    assert_eq!(read_accounts("period=2026-03&basis=recorded&language=en"), ["'Total'||0|0|0|0|0|0"]);
    for bad in ["", "period=2026-13", "period=2026&date_to=2026-03-01", "date_from=2026-03-01", "period=2026&basis=x"] {
        assert!(get(bad).status == 400 && get(bad).text().contains("WALLET_PAYLOAD_INVALID"), "{bad}");
    }

    let get_field = |label| get_heading_field(get("period=2026-03&language=en"), label);
    assert_eq!(get_field("Basis"), "by booked time; not closed");
    wallet.execute(r#"SELECT wallet.set_organization('{"name": "=ПИН", "tax_id": "0701"}')"#);
    wallet.insert_event_at(&build_payout(5, &[(6, AGENT, 1)]), "'2026-03-20'");
    let operator = api.with_user(ADMIN, AGENCY, &[MANAGE]);
    let refused = operator.call("close_period", &json!({"period": "2026-03"}));
    assert_eq!(refused.get_error_code(), "409 WALLET_OPEN_LETTERS");
    let closed = operator.call("close_period", &json!({"period": "2026-03", "despite_letters": true})).json();
    assert_eq!(closed[0]["actor_user_id"], ADMIN.to_string());
    let hash = closed[0]["hash"].as_str().unwrap();
    assert_eq!(
        ["Organization", "Basis", "Close hash"].map(get_field),
        [
            "=ПИН, tax id 0701",
            "by booked time; closed despite open dead letters",
            &format!("{hash} (transaction no. 3)")
        ]
    );
    assert_eq!(
        read_body(accountant.get("/rpc/general_ledger_xlsx?period=2026-03&language=en")),
        [
            "@|'2'|'Commission'||'PlatformSettlement'|||'AgentCommission'||'a2'|0.5",
            "@|'3'|'Payout'||'AgentCommission'|'=Агент'|'a1'|'PlatformSettlement'|||7",
            "'Total'||||||||||7.5"
        ]
    );
    assert_eq!(
        accountant.get_rows(&format!(
            "/rpc/trial_balance?period=2026-03&holder_id=eq.{AGENT}&select=holder_id,opening,closing"
        )),
        [format!(r#""{AGENT}"|"7.00"|"0.00""#)]
    );
    assert_eq!(
        accountant
            .get_rows(&format!("/rpc/ageing?period=2026-02&holder={AGENT}&page_size=5&page=1&select=holder_name,owed")),
        [r#""=Агент"|"7.00""#]
    );
    assert_eq!(accountant.get_rows("/platform_summary?line=eq.paid_out&select=amount"), [r#""7.00""#]);
    for (holder, count) in [(AGENT, 1), (OTHER_AGENT, 0)] {
        assert_eq!(operator.get_rows(&format!("/platform_dead_letters?holder_ids=cs.%7B{holder}%7D")).len(), count);
    }
    assert_eq!(operator.call("set_agency_name", &json!({"agency_id": AGENCY.to_string(), "name": "Б"})).status, 204);
    assert_eq!(wallet.query_scalar("SELECT name FROM wallet.agency_names"), "Б");
    assert_eq!(accountant.get_rows("/platform_periods?select=seq,hash,owed"), [format!("3|\"{hash}\"|\"2.50\"")]);
    assert_eq!(
        accountant.get("/rpc/trial_balance_file?period=2026-Q1").json()["filename"],
        "trial_balance_2026-01-01_2026-03-31.xlsx"
    );
}

#[test]
fn an_uploaded_extract_is_reconciled() {
    let mut wallet = Wallet::install();
    wallet.insert_events(&load_events("demo/sample.jsonl"));
    wallet.insert_event_at(&build_referral(9, 1_00, "Pending", "Approved"), "'2025-05-10'");
    let api = Postgrest::start(&wallet);
    let findings = |file: &str, headers: &[&str]| {
        let (status, rows) = upload_extract(&api, "reconcile", VIEW_ALL, file, headers);
        assert_eq!(status, "200", "{rows}");
        let line =
            |row: &Value| format!("{} {}", row["finding"].as_str().unwrap(), row["difference"].as_str().unwrap());
        rows.as_array().unwrap().iter().map(line).collect::<Vec<_>>()
    };
    let all = ["missing -54000.00", "missing -126000.00", "missing -20000.00", "extra 1.00"];
    assert_eq!(findings("demo/rewards.csv", &[]), all);
    assert_eq!(findings("tests/data/cases/extracts/workbook.xlsx", &["Wallet-Period: 2025-05"]), all);
    assert_eq!(findings("demo/rewards.csv", &["Wallet-Period: 2025-06"]), all[..3]);
    assert_eq!(findings("demo/rewards.csv", &["Wallet-Kinds: commission, payout"]), all[..3]);
    assert_eq!(findings("demo/rewards.csv", &["Wallet-As-Of: 2025-05-01T00:00+03:00"]).len(), 8);
    assert_eq!(
        upload_extract(&api, "reconcile", VIEW_ALL, "demo/rewards.csv", &["Wallet-As-Of: 2025-05-01 10:00"]).0,
        "400"
    );
    assert_eq!(
        upload_extract(&api, "reconcile_totals", VIEW_ALL, "demo/rewards.csv", &[]).1[0],
        json!({"kind": "Commission", "extract_count": 2, "extract_amount": "1200000.00",
               "ledger_count": 1, "ledger_amount": "1000000.00"})
    );
    let (status, error) =
        upload_extract(&api, "reconcile", VIEW_ALL, "tests/data/cases/extracts/misread-bare-comma.csv", &[]);
    assert_eq!((status.as_str(), error["details"].as_str()), ("400", Some("WALLET_PAYLOAD_INVALID")));
    assert!(error["message"].as_str().unwrap().contains("line 4 of the extract"));
}

#[test]
fn only_those_who_see_all_accounts_get_the_accountants_reports() {
    let (_wallet, api) = serve();
    for permission in [VIEW_OWN, TEAM_VIEW, ADJUST, "wallet.operations.manage", VIEW_ALL] {
        let status = if permission == VIEW_ALL { 200 } else { 403 };
        for route in [
            "trial_balance",
            "trial_balance_xlsx",
            "trial_balance_file",
            "ageing",
            "general_ledger_xlsx",
            "general_ledger_file",
        ] {
            let route = &format!("/rpc/{route}?period=2026");
            assert_eq!(api.with_user(AGENT, AGENCY, &[permission]).get(route).status, status, "{permission} {route}");
        }
        for route in ["reconcile", "reconcile_totals"] {
            assert_eq!(upload_extract(&api, route, permission, "demo/rewards.csv", &[]).0, status.to_string());
        }
    }
}

#[test]
fn the_requests_of_close_a_month_run() {
    let mut wallet = Wallet::install();
    wallet.insert_events(&load_events("demo/sample.jsonl"));
    wallet.execute("SELECT wallet.close_period(ends, reason => 'March') FROM wallet.period('2026-03')");
    let api = Postgrest::start(&wallet);
    let dir = wallet.cluster.directory.join(&wallet.name);
    std::fs::create_dir(&dir).unwrap();
    std::os::unix::fs::symlink(resolve_path("demo"), dir.join("demo")).unwrap();
    let printed = run_command(
        Command::new("bash")
            .args(["-euc", &extract_code_blocks("docs/accounting.md", "sh").concat()])
            .current_dir(&dir)
            .env("POSTGREST_URL", &api.url)
            .env("TOKEN", api.sign_token(&json!({"permissions": [VIEW_ALL]}))),
    );
    assert!(printed.contains(r#""owed":"450000.00""#) && printed.matches("missing").count() == 3, "{printed}");
    assert!(dir.join("trial_balance_2026-03-01_2026-03-31.xlsx").exists());
}
