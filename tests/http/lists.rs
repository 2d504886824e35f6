//! What the lists hold, and how they filter, sort and page.

use crate::serve;
use wallet_tests::cluster::Cluster;
use wallet_tests::events::*;
use wallet_tests::http::*;
use wallet_tests::wallet::Wallet;

#[test]
fn a_wallet_has_both_accounts_even_before_they_open() {
    let (mut wallet, api) = serve();
    let partner = api.with_user(PARTNER, build_id(0xcc), &[VIEW_OWN, TEAM_VIEW]);
    assert_eq!(
        partner.get_rows("/my_wallet?select=account_kind,balance"),
        [r#""AgentCommission"|"0.00""#, r#""ReferralCommission"|"0.00""#]
    );
    assert_eq!(
        (partner.get_rows("/agency_wallet?select=balance"), partner.get_rows("/my_transactions").len()),
        (vec!["\"0.00\"".to_owned()], 0)
    );
    let ids = partner.get_rows("/my_wallet?select=account_id");
    wallet.post_event(&build_referral(9, 1234567890123456_78, "Pending", "Approved"));
    assert_eq!(
        partner.get_rows("/my_wallet?select=account_id,balance")[1],
        format!("{}|\"1234567890123456.78\"", ids[1])
    );
    assert_eq!(api.with_user(ADMIN, AGENCY, &[TEAM_VIEW]).get_rows("/agency_wallet?select=balance"), ["\"269999.50\""]);
}

#[test]
fn history_filters_by_kind_operation_and_date_and_pages_by_keyset() {
    let (mut wallet, api) = serve();
    let own = wallet.get_account_id("AgentCommission", AGENT);
    let time = wallet.query_scalar(r#"SELECT to_char(created_at AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.US"Z"') FROM wallet.ledger_transactions WHERE seq = 4"#);
    let caller = api.with_user(AGENT, AGENCY, &[VIEW_OWN, VIEW_ALL]);
    for list in ["/my_transactions", "/platform_ledger"] {
        let page = |more: &str| {
            caller.get_rows(&format!("{list}?select=account_version,operation_kind,direction,amount,balance_after&account_id=eq.{own}&order=account_version.desc{more}"))
        };
        assert_eq!(
            page("&limit=2"),
            [r#"5|"PayoutDebit"|"Debit"|"30000.00"|"600008.50""#, r#"4|"Adjustment"|"Debit"|"1.00"|"630008.50""#]
        );
        assert_eq!(page("&limit=2&account_version=lt.2"), [r#"1|"CommissionCredit"|"Credit"|"630000.00"|"630000.00""#]);
        assert_eq!(
            [
                page("&operation_kind=eq.Adjustment").len(),
                page(&format!("&created_at=lt.{time}")).len(),
                page("&amount=gt.8.5").len()
            ],
            [2, 3, 3]
        );
        assert_eq!(
            caller.get_rows(&format!("{list}?select=amount&account_kind=eq.ReferralCommission")),
            ["\"50000.00\""]
        );
    }
    assert_eq!(
        [caller.get_rows("/my_transactions").len(), caller.get_rows("/platform_ledger").len()],
        [6, wallet.count_rows("wallet.ledger_entries")]
    );
}

#[test]
fn the_registry_sorts_and_filters_balances_as_numbers() {
    let (_wallet, api) = serve();
    let caller = api.with_user(ADMIN, AGENCY, &[VIEW_ALL]);
    let sorted = ["600008.50", "269999.50", "100001.00", "50000.00", "77.77", "3.00", "-1020089.77"]
        .map(|amount| format!("\"{amount}\""));
    assert_eq!(caller.get_rows("/platform_accounts?select=balance&order=balance.desc"), sorted);
    assert_eq!(
        caller.get_rows("/platform_accounts?select=balance&order=balance.desc&balance=gt.9&balance=lte.50000"),
        sorted[3..5]
    );
    assert_eq!(caller.get_rows("/platform_accounts?select=display_name&balance=in.(77.770,5)"), ["\"Agent Two\""]);
}

#[test]
fn lists_carry_names_and_the_events_time() {
    let (mut wallet, api) = serve();
    wallet.insert_event_at(&build_credit(9, [1_00, 2_00, 3_00]), "'2020-02-03 04:05+00'");
    let caller = api.with_user(AGENT, AGENCY, &[VIEW_OWN, TEAM_VIEW, VIEW_ALL]).with_header("Prefer", "timezone=UTC");
    for (list, name, amount) in [
        ("my_transactions", "display_name", 3),
        ("agency_transactions", "agent_name", 2),
        ("platform_ledger", "display_name", 3),
    ] {
        assert_eq!(
            caller.get_rows(&format!(
                "/{list}?select={name},occurred_at&amount=eq.{amount}&accrual_id=eq.{}",
                build_id(9)
            )),
            [r#""Агент Один"|"2020-02-03T04:05:00+00:00""#]
        );
    }
    wallet.execute(&format!("SELECT wallet.set_agency_name('{AGENCY}', 'Агентство')"));
    for list in ["agency_wallet", "agency_transactions", "platform_accounts", "platform_ledger"] {
        let named = caller.get_rows(&format!("/{list}?select=display_name&account_kind=eq.AgencyCommission"));
        assert!(named.contains(&r#""Агентство""#.to_owned()), "{list}");
    }
    assert_eq!(caller.get_rows("/my_wallet?select=display_name"), [r#""Агент Один""#; 2]);
}

#[test]
fn a_roster_is_searched_in_any_case_with_e_and_yo_alike() {
    for options in ["LOCALE 'C'", "LOCALE 'C.utf8'", "LOCALE 'C' ENCODING 'SQL_ASCII'"] {
        let mut wallet = Wallet::create_database(Cluster::get_shared(), options);
        wallet.execute("CREATE EXTENSION wallet_ext");
        let names = ["Пётр Ёлкин", "ПЕТР Иванов", "Андрей Пе\u{308}тров", "Émile Peters"];
        wallet.insert_events(
            &(1..)
                .zip(names)
                .map(|(number, name)| build_user_display(build_id(number), name, Some(AGENCY), 1))
                .collect::<Vec<_>>(),
        );
        wallet.insert_events(&[build_user_display(OTHER_AGENT, "Пётр", Some(OTHER_AGENCY), 1)]);
        let api = Postgrest::start(&wallet);
        let caller = api.with_user(ADMIN, AGENCY, &[TEAM_VIEW]);
        let three = &names[..3];
        for (part, found) in [
            ("петр", three),
            ("ПЁТР", three),
            ("елкин", &names[..1]),
            ("РЕИ\u{306}", &names[2..3]),
            ("éMILE p", &names[3..]),
            ("я", &[]),
        ] {
            let part: String = part.bytes().map(|byte| format!("%{byte:02X}")).collect();
            let rows = caller.get_rows(&format!(
                "/agency_agent_balances?select=display_name&order=user_id&display_name=ilike.*{part}*"
            ));
            assert_eq!(rows, found.iter().map(|name| format!("\"{name}\"")).collect::<Vec<_>>(), "{options}");
        }
    }
}

#[test]
fn an_oversized_list_is_refused_and_never_cut() {
    let mut wallet = Wallet::install();
    wallet.insert_events(&(1..=10_001).map(|number| build_credit(number, [0, 0, 1])).collect::<Vec<_>>());
    let api = Postgrest::start(&wallet);
    let caller = api.with_user(AGENT, AGENCY, &[VIEW_OWN, VIEW_ALL]);
    for accept in ["*/*", "application/json", "text/csv", "application/vnd.pgrst.array+json;nulls=stripped"] {
        for path in ["/my_transactions", "/platform_ledger?select=seq", "/platform_ledger?select=seq&limit=10001"] {
            let response = caller.with_header("Accept", accept).get(path);
            assert_eq!(response.get_error_code(), "400 WALLET_LIST_TOO_LONG", "{accept} {path}");
            assert!(response.json()["hint"].as_str().unwrap().contains("limit="));
        }
    }
    assert_eq!(caller.get_rows("/my_transactions?select=amount&account_version=gt.1").len(), 10_000);
    let csv = caller.with_header("Accept", "text/csv").get("/platform_ledger?select=seq,amount&limit=10000");
    assert_eq!(csv.text().lines().count(), 10_001);
    // Only the answer counts, not what is sorted or counted on the way.
    let page = caller.with_header("Prefer", "count=exact").get("/platform_ledger?order=amount&limit=1");
    assert_eq!(page.headers["Content-Range"], "0-0/20002");
}
