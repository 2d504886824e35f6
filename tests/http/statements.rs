//! XLSX statements, read back with another library.

use crate::access::LISTS;
use crate::{format_statement_path, serve};
use calamine::{Data, Reader, Xlsx};
use std::io::Cursor;
use wallet_tests::events::*;
use wallet_tests::http::*;

fn format_english_path(account: &str) -> String {
    format_statement_path(account) + "&language=en-GB"
}

pub fn read_sheet(response: Response) -> Vec<Vec<Data>> {
    assert_eq!(response.status, 200, "{}", response.text());
    let mut workbook = Xlsx::new(Cursor::new(response.body)).unwrap();
    let name = workbook.sheet_names().remove(0);
    assert!(workbook.worksheet_formula(&name).unwrap().used_cells().next().is_none());
    workbook.worksheet_range(&name).unwrap().rows().map(<[Data]>::to_vec).collect()
}

pub fn get_heading_field(response: Response, label: &str) -> String {
    read_sheet(response).into_iter().find(|row| row[0] == *label).expect(label)[1].to_string()
}

/// The rows after the first row of the header.
fn read_lines(response: Response) -> Vec<Vec<Data>> {
    read_sheet(response).into_iter().skip_while(|row| row.iter().any(|cell| *cell != Data::Empty)).skip(2).collect()
}

/// From the row after the header to the signatures. Text is in quotes, numbers are bare, and a date is a `@`.
pub fn read_body(response: Response) -> Vec<String> {
    let cell = |cell: &Data| match cell {
        Data::String(text) => format!("'{}'", text.trim_start_matches("abcdefab-0000-4000-8000-0000000000")),
        Data::DateTime(_) => "@".to_owned(),
        other => other.to_string(),
    };
    let line = |row: &Vec<Data>| row.iter().map(cell).collect::<Vec<_>>().join("|").trim_matches('|').to_owned();
    read_lines(response).iter().map(line).take_while(|line| !line.is_empty()).collect()
}

#[test]
fn a_statement_has_typed_cells_totals_and_a_name() {
    let (mut wallet, api) = serve();
    let account = wallet.get_account_id("AgentCommission", AGENT);
    let holder = api.with_user(AGENT, AGENCY, &[VIEW_OWN, TEAM_VIEW]);
    let response = holder.get(&format_statement_path(&account));
    assert_eq!(response.headers["content-type"], "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet");
    assert_eq!(
        response.headers["content-disposition"],
        format!("attachment; filename=\"statement_AgentCommission_{}_2020-01-01_2099-12-31.xlsx\"", &account[..8])
    );
    assert_eq!(
        read_body(response),
        [
            "'Остаток на начало'|||0",
            "@|@|'Комиссия по сделке'||630000|630000|'01'|'71'",
            "@|@|'Пересмотр долей'||0.5|630000.5|'01'|'71'|'=1+1'",
            "@|@|'Комиссия по сделке'||9|630009.5|'02'|'72'",
            "@|@|'Пересмотр долей'|1||630008.5|'02'|'72'|'private'",
            "@|@|'Выплата'|30000||600008.5|'05'",
            "'Итого за период'|30001|630009.5",
            "'Остаток на конец'|||600008.5",
        ]
    );
    let heading = read_sheet(holder.get(&format_english_path(&account).replace("2020-01-01", "01.01.2020")));
    assert_eq!(
        [heading[2][1].to_string(), heading[3][1].to_string()],
        [format!("Агент Один ({AGENT})"), format!("Agents' commissions ({account})")]
    );
    assert!(matches!(&heading[6][1], Data::DateTime(date) if date.as_f64() == 43831.0));

    wallet.execute(&format!("SELECT wallet.set_agency_name('{AGENCY}', '=Агентство')"));
    let heading = read_sheet(holder.get(&format_statement_path(&wallet.get_account_id("AgencyCommission", AGENCY))));
    assert_eq!(heading[2][1].to_string(), format!("=Агентство ({AGENCY})"));
}

#[test]
fn the_same_file_comes_inside_json() {
    let (mut wallet, api) = serve();
    let path = format_statement_path(&wallet.get_account_id("AgentCommission", AGENT));
    let holder = api.with_user(AGENT, AGENCY, &[VIEW_OWN]);
    let mut response = holder.get(&path.replace("_xlsx", "_file"));
    let file = response.json();
    assert!(file["filename"].as_str().unwrap().ends_with("_2099-12-31.xlsx"), "{file}");
    response.body = wallet.client.query_one("SELECT decode($1, 'base64')", &[&file["base64"].as_str()]).unwrap().get(0);
    assert_eq!(read_body(response), read_body(holder.get(&path)));
    assert_eq!(api.with_user(OTHER_AGENT, AGENCY, &[VIEW_OWN]).get(&path.replace("_xlsx", "_file")).status, 403);
}

#[test]
fn an_agency_sees_no_details_of_what_its_agent_earned_elsewhere() {
    let (mut wallet, api) = serve();
    let lines = read_body(
        api.with_user(ADMIN, AGENCY, &[TEAM_VIEW])
            .get(&format_english_path(&wallet.get_account_id("AgentCommission", AGENT))),
    );
    assert_eq!(
        lines[2..6],
        [
            "@|@|'Share adjustment'||0.5|630000.5|'01'|'71'|'=1+1'",
            "@|@|'Commission'||9|630009.5",
            "@|@|'Adjustment'|1||630008.5",
            "@|@|'Payout'|30000||600008.5"
        ]
    );
}

#[test]
fn days_are_inclusive_and_in_the_given_zone() {
    let (mut wallet, api) = serve();
    // Half past eleven at night in Moscow, on 1 March 2026, then 2 March, and so on.
    wallet.execute_without_guards(
        "UPDATE wallet.ledger_transactions SET created_at = '2026-02-28 20:30Z'::timestamptz + seq * interval '1 day'",
    );
    let account = wallet.get_account_id("AgentCommission", AGENT);
    let holder = api.with_user(AGENT, AGENCY, &[VIEW_OWN]);
    let get = |more: &str| holder.get(&format!("/rpc/statement_xlsx?account_id={account}&{more}"));
    let moscow = read_lines(get("date_from=2026-03-02&date_to=2026-03-03"));
    assert_eq!(
        moscow[..5].iter().map(|row| row[5].to_string()).collect::<Vec<_>>(),
        ["630000", "630000.5", "630009.5", "", "630009.5"]
    );
    assert!(matches!(&moscow[1][1], Data::DateTime(time) if time.to_ymd_hms_milli() == (2026, 3, 2, 23, 30, 0, 0)));
    assert_eq!(
        read_body(get("date_from=2026-03-02&date_to=2026-03-02&time_zone=Asia/Yekaterinburg"))[1],
        "@|@|'Комиссия по сделке'||630000|630000|'01'|'71'"
    );
    assert_eq!(
        read_body(get("date_from=2027-01-01&date_to=2027-01-01")),
        ["'Остаток на начало'|||600008.5", "'Итого за период'|0|0", "'Остаток на конец'|||600008.5"]
    );
    for bad in [
        "date_from=2026-03-02",
        "date_from=2026-03-02&date_to=2026-03-01",
        "date_from=02/03/2026&date_to=2026-03-03",
        "date_from=2026-02-30&date_to=2026-03-03",
        "date_from=2026-03-02&date_to=infinity",
        "date_from=2026-03-02&date_to=2026-03-03&time_zone=UTC%2B3",
        "date_from=2026-03-02&date_to=2026-03-03&time_zone=Mars",
        "date_from=2026-03-02&date_to=2026-03-03&language=fr",
        "date_from=2026-03-02&date_to=2026-03-03&basis=cash",
    ] {
        let error = get(bad);
        assert_eq!((error.status, error.json()["details"].as_str()), (400, Some("WALLET_PAYLOAD_INVALID")), "{bad}");
    }
    assert_eq!(
        read_body(
            api.with_user(PARTNER, AGENCY, &[VIEW_OWN])
                .get(&format_statement_path(&wallet.get_account_id("AgentCommission", PARTNER)))
        )
        .len(),
        3
    );
    assert_eq!(
        api.with_user(ADMIN, AGENCY, &[VIEW_ALL]).get(&format_statement_path(&build_id(9).to_string())).status,
        404
    );
}

#[test]
fn nothing_is_rounded_or_cut_short() {
    let (mut wallet, api) = serve();
    let account = wallet.get_account_id("AgentCommission", OTHER_AGENT);
    let reason = "я".repeat(40_000);
    wallet.post_event(&build_manual_adjustment("1", &account, 9999999999900_01));
    wallet.post_event(&build_manual_adjustment("2", &account, 1234567890123456_78));
    // As long as a reason of release 0.1.0, which had no limit.
    wallet.execute_without_guards(&format!(
        "UPDATE wallet.ledger_transactions SET note = '{reason}' WHERE actor_user_id IS NOT NULL"
    ));
    let holder = api.with_user(OTHER_AGENT, AGENCY, &[VIEW_OWN]);
    let rows = read_lines(holder.get(&format_statement_path(&account)));
    assert_eq!(
        (rows[2][4].to_string(), &rows[3][4]),
        ("9999999999900.01".to_owned(), &Data::String("1234567890123456.78".into()))
    );
    assert_eq!(rows[3][8..].iter().map(Data::to_string).collect::<String>(), reason);

    for order in 0..20 {
        let items: Vec<_> = (0..10_000).map(|item| (1000 + order * 10_000 + item, OTHER_AGENT, 1)).collect();
        wallet.insert_events(&[build_payout(order + 100, &items)]);
    }
    let error = holder.get(&format_statement_path(&account));
    assert!(
        error.status == 400 && error.text().contains("has 200003 lines, and a statement holds at most 200000"),
        "{}",
        error.text()
    );
}

#[test]
fn a_statement_tells_the_kinds_of_adjustment_apart() {
    let (mut wallet, api) = serve();
    let account = wallet.get_account_id("AgentCommission", OTHER_AGENT);
    wallet.post_event(&build_manual_adjustment("k", &account, 1).with_field("/OccurredAt", "\"2026-03-05T07:00:00Z\""));
    wallet.execute(&format!(
        "SELECT wallet.reverse_adjustment(id, 'A slip', '{ADMIN}') FROM wallet.ledger_transactions
         WHERE idempotency_key = 'k'"
    ));
    wallet.insert_events(&[build_payout(20, &[(21, OTHER_AGENT, 100_00)])]);
    wallet.execute(&format!("SELECT wallet.cover_shortfall(1, 'Overpaid', '{ADMIN}')"));
    let rows = read_lines(
        api.with_user(OTHER_AGENT, AGENCY, &[VIEW_OWN]).get(&(format_english_path(&account) + "&basis=recorded")),
    );
    let lines = &rows[2..][..4];
    let names: Vec<String> = lines.iter().map(|line| line[2].to_string()).collect();
    assert_eq!(names, ["Manual adjustment", "Reversal", "Shortfall written off", "Payout"]);
    assert!(matches!(&lines[0][0], Data::DateTime(time) if time.to_ymd_hms_milli() == (2026, 3, 5, 10, 0, 0, 0)));
}

#[test]
fn a_late_event_is_in_the_statement_of_the_month_that_it_is_booked_in() {
    let (mut wallet, api) = serve();
    wallet.insert_event_at(&build_credit(9, [0, 0, 5_00]), "'2020-03-31 12:00Z'");
    let account = wallet.get_account_id("AgentCommission", AGENT);
    let path = format!("/rpc/statement_xlsx?account_id={account}&date_from=2020-03-01&date_to=2020-03-31&language=en");
    let holder = api.with_user(AGENT, AGENCY, &[VIEW_OWN]);
    assert_eq!(
        read_body(holder.get(&path))[1..],
        ["@|@|'Commission'||5|5|'09'", "'Totals'|0|5", "'Closing balance'|||5"]
    );
    assert_eq!(read_body(holder.get(&(path + "&basis=recorded")))[2], "'Closing balance'|||0");
    assert_eq!(holder.get_rows("/my_earnings?select=earned&month=eq.2020-03"), [r#""5.00""#]);
}

#[test]
fn no_holder_or_agency_sees_or_filters_on_an_operators_reason() {
    let (mut wallet, api) = serve();
    let accounts =
        [("AgentCommission", AGENT), ("AgencyCommission", AGENCY)].map(|(kind, id)| wallet.get_account_id(kind, id));
    for account in &accounts {
        let adjustment = build_manual_adjustment(account, account, -1).with_field("/Reason", "\"Suspected fraud\"");
        assert_eq!(wallet.post_event(&adjustment.with_field("/Note", "\"=Ticket 17\"")), "posted");
    }
    wallet.execute(&format!(
        "SELECT wallet.reverse_adjustment(id, 'No fraud', '{ADMIN}') FROM wallet.ledger_transactions
         WHERE idempotency_key IS NOT NULL"
    ));
    wallet.insert_events(&[build_payout(20, &[(21, AGENT, 700_000_00)])]);
    wallet.execute(&format!("SELECT wallet.cover_shortfall(1, 'Lost to fraud', '{ADMIN}')"));
    wallet.execute(&format!(
        r#"SELECT wallet.restate_source('Payout', '{}', '[]', 'Returned for fraud', '{ADMIN}')"#,
        build_id(6)
    ));
    let caller = api.with_user(AGENT, AGENCY, &[VIEW_OWN, TEAM_VIEW]);
    assert_eq!(caller.get_rows("/my_transactions?select=note&note=not.is.null"), [r#""=Ticket 17""#]);
    for (path, _) in LISTS.iter().filter(|(_, permission)| [VIEW_OWN, TEAM_VIEW].contains(permission)) {
        assert!(!caller.get_rows(path).concat().contains("fraud"), "{path}");
    }
    for list in ["my_transactions", "agency_transactions"] {
        assert_eq!(caller.get_rows(&format!("/{list}?comment=like.*fraud*")), [""; 0]);
    }
    let staff = api.with_user(ADMIN, AGENCY, &[VIEW_ALL]);
    for (client, account) in
        [&caller, &staff].into_iter().flat_map(|client| accounts.iter().map(move |id| (client, id)))
    {
        let lines = read_body(client.get(&format_english_path(account))).concat();
        assert!(lines.contains("'=Ticket 17'") && !lines.contains("fraud"), "{lines}");
    }
    assert_eq!(staff.get_rows("/platform_ledger?comment=like.*fraud*").len(), 12);
}
