//! The ledger by name, and the timeout of a list that no index serves.

use wallet_tests::events::*;
use wallet_tests::http::*;
use wallet_tests::wallet::Wallet;

/// Users 1 to 12 with uneven histories. Each credit also goes to `AGENCY`, whose name the pattern `*ов*` matches too.
fn serve_named_holders() -> (Wallet, Postgrest) {
    let (mut wallet, mut random) = (Wallet::install(), fastrand::Rng::with_seed(1));
    let names = ["Пётр Иванов", "Анна Петрова", "Émile", ""].into_iter().cycle();
    let roster = (1..=12).zip(names).map(|(number, name)| build_user_display(build_id(number), name, None, 1));
    let credits = (100..300).map(|number| {
        let agent = build_id(random.u32(1..=12).min(random.u32(1..=12)));
        Fact::Credit(Accrual { agent, ..build_accrual(number) }, [1, random.i64(0..2), 3]).to_event()
    });
    wallet.insert_events(&roster.chain(credits).collect::<Vec<_>>());
    wallet.execute(&format!("SELECT wallet.set_agency_name('{AGENCY}', 'Новый дом')"));
    let api = Postgrest::start(&wallet);
    (wallet, api)
}

fn encode_text(text: &str) -> String {
    text.bytes().map(|byte| format!("%{byte:02X}")).collect()
}

#[test]
fn the_pages_of_a_search_add_up_to_the_filtered_ledger() {
    let (_wallet, api) = serve_named_holders();
    let staff = api.with_user(ADMIN, AGENCY, &[VIEW_ALL]);
    let by_name = |pattern| ["name=", "display_name=ilike."].map(|key| key.to_owned() + &encode_text(pattern));
    let by_holder = |holder| ["holder=", "holder_id=eq."].map(|key| format!("{key}{holder}"));
    for [argument, filter] in [by_name("*ОВ*"), by_name("петр иванов"), by_holder(AGENCY), by_holder(build_id(4))]
    {
        let expected = staff.get(&format!("/platform_ledger?{filter}&order=transaction_id.desc,account_id")).json();
        assert!(expected.as_array().unwrap().len() > 15, "{filter}");
        for page_size in [3, 7, 200] {
            let (mut rows, mut cursor) = (Vec::new(), String::new());
            loop {
                let page = staff.get(&format!("/rpc/search_ledger?{argument}&page_size={page_size}{cursor}")).json();
                let page = page.as_array().unwrap_or_else(|| panic!("{page}"));
                assert!(page.len() <= page_size + 1, "{argument}");
                rows.extend(page.iter().cloned());
                if page.len() < page_size {
                    break;
                }
                cursor = format!("&before={}", page[page.len() - 1]["transaction_id"].as_str().unwrap());
            }
            assert_eq!(&rows, expected.as_array().unwrap(), "{argument}, {page_size} a page");
        }
    }
    assert_eq!(staff.get_rows("/rpc/search_ledger?name=nobody"), [""; 0]);
    for arguments in ["page_size=1", "name=a&page_size=0", "name=a&page_size=201", &format!("name=a&holder={AGENCY}")] {
        assert_eq!(
            staff.get(&format!("/rpc/search_ledger?{arguments}")).get_error_code(),
            "400 WALLET_PAYLOAD_INVALID"
        );
    }
    let other_caller = api.with_user(AGENT, AGENCY, &[VIEW_OWN, TEAM_VIEW, ADJUST, MANAGE]);
    assert_eq!(other_caller.get("/rpc/search_ledger?name=nobody").get_error_code(), "403 WALLET_FORBIDDEN");
}

#[test]
fn each_entry_has_its_holders_current_name_once() {
    let (mut wallet, api) = serve_named_holders();
    let staff = api.with_user(ADMIN, AGENCY, &[VIEW_ALL]);
    // A user with the agency's id, and an agency with a user's id.
    wallet.insert_events(&[build_user_display(AGENCY, "User", None, 1)]);
    wallet.execute(&format!("SELECT wallet.set_agency_name('{}', 'Agency')", build_id(1)));
    for name in ["'Renamed'", "NULL", "'Named again'"] {
        wallet.execute(&format!("SELECT wallet.set_agency_name('{AGENCY}', {name})"));
        let expected = wallet.query_rows(
            "SELECT coalesce(to_json(nullif(holder_name, '')), 'null') FROM wallet.journal ORDER BY seq, account_id",
        );
        assert_eq!(staff.get_rows("/platform_ledger?select=display_name&order=seq,account_id"), expected, "{name}");
    }
}

#[test]
fn a_slow_scan_fails_before_the_statement_timeout_and_names_the_indexed_filters() {
    let mut wallet = Wallet::install();
    wallet.insert_events(&[build_credit(1, [1, 2, 3]), Event::new("other", "{}")]);
    // Each of these sleeps for a sixth of the login's 30 s before its scan.
    for list in ["ledger", "accruals", "dead_letters"] {
        wallet.execute(&format!(
            "CREATE VIEW wallet_api.slow_{list} AS
             SELECT * FROM wallet_api.platform_{list} WHERE (SELECT pg_sleep(5) IS NOT NULL);
             GRANT SELECT ON wallet_api.slow_{list} TO wallet_web"
        ));
    }
    let api = Postgrest::start(&wallet);
    let staff = api.with_user(ADMIN, AGENCY, &[VIEW_ALL, MANAGE]);
    std::thread::scope(|scope| {
        for (query, expected_hint) in [
            (format!("ledger?receipt_id=eq.{ADMIN}"), "/rpc/search_ledger"),
            ("ledger?message_id=eq.absent&order=seq.desc&limit=20".to_owned(), "deal_id"),
            ("ledger?amount=eq.77".to_owned(), "created_at"),
            ("accruals?outstanding=gt.77".to_owned(), "accrual_id"),
            (format!("dead_letters?holder_ids=cs.%7B{ADMIN}%7D"), "state=in."),
        ] {
            let staff = &staff;
            scope.spawn(move || {
                assert_eq!(staff.get_rows(&format!("/platform_{query}")), [""; 0]);
                let response = staff.get(&format!("/slow_{query}"));
                assert_eq!(response.get_error_code(), "400 WALLET_SCAN_TIMEOUT", "{query}");
                assert!(response.json()["hint"].as_str().unwrap().contains(expected_hint), "{query}");
            });
        }
    });
}

#[test]
fn ageing_gives_the_same_rows_with_limit_with_page_size_and_whole() {
    let mut wallet = Wallet::install();
    let build_event = |number: u32| {
        Fact::Credit(Accrual { agent: build_id(number % 9), ..build_accrual(number) }, [1, 2, number.into()]).to_event()
    };
    wallet.insert_events(&(1..=550).map(build_event).collect::<Vec<_>>());
    let api = Postgrest::start(&wallet);
    let staff = api.with_user(ADMIN, AGENCY, &[VIEW_ALL]);
    let get_rows =
        |arguments: &str| staff.get_rows(&format!("/rpc/ageing?select=holder_id,accrual_id,owed&{arguments}"));
    let expected = get_rows("page_size=10000");
    assert_eq!(expected.len(), wallet.count_rows("wallet.ageing()"));
    assert_eq!(get_rows("page=1"), expected);
    for offset in [0, 20, 980, 1000] {
        assert_eq!(get_rows(&format!("limit=20&offset={offset}")), expected[offset..offset + 20]);
        assert_eq!(get_rows(&format!("page_size=20&page={}", offset / 20 + 1)), expected[offset..offset + 20]);
    }
}

/// The planner would report the malformed pattern as soon as it tried it on a name in the statistics.
#[test]
fn a_caller_without_the_permission_cannot_probe_the_statistics_of_names() {
    let (mut wallet, api) = serve_named_holders();
    wallet.execute("ANALYZE");
    let path = "/platform_ledger?display_name=match.(&limit=0";
    let get_response = |permission| api.with_user(AGENT, AGENCY, &[permission]).get(path);
    assert_eq!(get_response(VIEW_ALL).json()["code"], "2201B");
    assert_eq!(get_response(VIEW_OWN).get_error_code(), "403 WALLET_FORBIDDEN");
}
