//! Extract formats, read through reconciliation and import.

use super::common::*;
use wallet_tests::events::*;
use wallet_tests::resolve_path;
use wallet_tests::session::Session;
use wallet_tests::wallet::Wallet;

fn query_differences(analyst: &mut Session, arguments: &str) -> Vec<String> {
    analyst.query_rows(&format!("SELECT {COLUMNS} FROM wallet.reconcile('rewards', {arguments})"))
}

#[test]
fn a_file_reads_alike_however_it_was_saved() {
    let mut wallet = Wallet::install();
    wallet.insert_events(&build_events());
    let clean = format_extract().replace("1000.00", "1000.01");
    let russian = format!(
        "\u{feff}{}",
        clean
            .replace(',', ";")
            .replace('.', ",")
            .replace("000,", "\u{a0}000,")
            .replace("999,", " 999,")
            .replace('\n', "\r\n")
    );
    let reordered: String =
        clean.lines().map(|line| format!("\"a, b\",{}\n", line.rsplit(',').collect::<Vec<_>>().join(","))).collect();
    for file in [
        russian.clone(),
        format!("Выгрузка за март;;;;\r\n\r\n{}\r\n;;;;\r\n", russian.trim_start_matches('\u{feff}')),
        clean.to_uppercase().replace(',', "\t"),
        clean.replace("source_id", "Source Id").replace(',', " , ").replace('\n', "\n\n"),
        reordered,
    ] {
        assert_eq!(
            query_differences(&mut connect_analyst(&wallet, &file), "NULL, NULL"),
            ["differs|Payout|5|AgentCommission|1000.01|1000.00|-0.01|"],
            "{file}"
        );
    }
    wallet.execute(&format!("CREATE VIEW rewards (kind, source_id, recipient_type, recipient_id, amount) AS VALUES ('Payout', '{}'::uuid, 'Agent', '{AGENT}'::uuid, 999.500)", build_id(5)));
    assert_eq!(
        query_differences(&mut wallet, "NULL, NULL, '{Payout}'"),
        ["differs|Payout|5|AgentCommission|999.50|1000.00|0.50|"]
    );
}

#[test]
fn an_ambiguous_file_gets_an_error_that_names_the_line() {
    let wallet = Wallet::install();
    for (file, expected) in [
        (String::new(), "no line of the extract is a header"),
        (format_extract().replace("recipient_id", "who"), "no line of the extract is a header"),
        (format_extract().replace("260000.50", "260000,50"), "line 3 of the extract: it has more cells"),
        (format_extract().replace("1000.00", "1.000"), "line 6 of the extract: amount is ambiguous"),
        (format!("title\n{}\n\nBonus,,Agent,,1", format_extract()), "line 10 of the extract: kind is none"),
        (format_extract().replace("Partner", "Agency"), "line 5 of the extract: recipient_type"),
        (
            format_extract() + format_extract().lines().last().unwrap(),
            "line 7 of the extract repeats the source and recipient of line 6",
        ),
    ] {
        let error = connect_analyst(&wallet, &file).expect_error("SELECT wallet.reconcile('rewards', NULL, NULL)");
        assert!(error.message().contains(expected), "expected: {expected}\nactual: {error}");
    }
}

#[test]
fn ordinary_files_read_as_the_clean_one_and_two_ambiguous_ones_are_rejected() {
    let mut wallet = Wallet::install();
    wallet.insert_events(&load_events("demo/sample.jsonl"));
    let load = |file: &std::path::Path| connect_analyst(&wallet, std::fs::read(file).unwrap());
    let clean = query_differences(&mut load(&resolve_path("demo/rewards.csv")), "NULL, NULL");
    assert!(clean.len() == 3 && clean.iter().all(|row| row.starts_with("missing|Commission|5|")), "{clean:?}");
    let files = std::fs::read_dir(resolve_path("tests/data/cases/extracts")).unwrap().map(|file| file.unwrap().path());
    let checked = files.map(|file| {
        let expected = match file.file_name().unwrap().to_str().unwrap() {
            "misread-unclosed-quote.csv" => "line 6 of the extract: a quote",
            "misread-bare-comma.csv" => "line 4 of the extract: it has more cells",
            name => return assert_eq!(query_differences(&mut load(&file), "NULL, NULL"), clean, "{name}"),
        };
        let error = load(&file).expect_error("SELECT wallet.reconcile('rewards', NULL, NULL)");
        assert!(error.message().contains(expected), "{error}");
    });
    assert_eq!(checked.count(), 12);
}

/// Each source's amount, whether it is dated 5 March in Moscow, and its version. It leaves the ledger as it was.
fn import_sources(session: &mut Session) -> Result<Vec<String>, String> {
    import_and_query(
        session,
        "SELECT k.amount, t.occurred_at = '2026-03-04 21:00Z', k.accrual_version
         FROM wallet.covered_keys k JOIN wallet.ledger_transactions t USING (source_id) ORDER BY 1",
    )
}

#[test]
fn dates_and_versions_are_read_for_an_import_and_do_not_stop_a_reconciliation() {
    let wallet = Wallet::install();
    let file = |date: &str| {
        format!(
            "Вид;Источник;Тип получателя;Получатель;Сумма, руб.;Дата;Версия
Commission;{};Agent;{AGENT};1,50;{date};4
Opening;;Partner;{PARTNER};2;;",
            build_id(1)
        )
    };
    let import = |date| {
        let mut operator = wallet.connect_as("wallet_operator");
        operator.execute(&format!("CREATE TEMP TABLE rewards AS SELECT convert_to('{}', 'UTF8')", file(date)));
        import_sources(&mut operator)
    };
    assert_eq!(import("05.03.2026").unwrap(), ["1.50|t|4", "2.00|t|"]);
    assert!(import("05/03/2026").unwrap_err().contains("line 2 of the extract: date is ambiguous"));
    let mut analyst = connect_analyst(&wallet, file("05/03/2026").as_bytes());
    assert_eq!(query_differences(&mut analyst, "NULL, NULL").len(), 2);
}

#[test]
fn a_relation_is_read_by_its_types_and_its_text_stays_in_its_cell() {
    let mut wallet = Wallet::install();
    let create = |amount: &str| {
        format!(
            r#"DROP TABLE IF EXISTS rewards; SET DateStyle = 'SQL, MDY';
               CREATE TABLE rewards AS SELECT E'a;"b\n' AS note, 'Commission' AS "Kind", '{}'::uuid AS source_id,
                   'Agent' AS recipient_type, '{AGENT}' AS recipient_id, {amount} AS amount,
                   '2026-03-05'::date AS date, 4.00 AS version"#,
            build_id(5)
        )
    };
    for amount in ["999.500", "999.5::float8", "999.5000000001::float8", "999.5::money", "'999,50'"] {
        wallet.execute(&create(amount));
        assert_eq!(import_sources(&mut wallet).unwrap(), ["999.50|t|4"], "{amount}");
    }
    for (change, expected) in [
        (create("1.234"), "line 1 of the extract: amount has a fraction of a kopeck"),
        (create("NULL::numeric"), "line 1 of the extract: amount is not a number"),
        (create("1.2345::float8"), "line 1 of the extract: amount has a fraction of a kopeck"),
        ("ALTER TABLE rewards DROP amount".to_owned(), "the header lacks amount"),
        ("DROP TABLE rewards; CREATE TABLE rewards (file bytea)".to_owned(), "must hold one file"),
    ] {
        wallet.execute(&change);
        let error = import_sources(&mut wallet).unwrap_err();
        assert!(error.contains(expected), "expected: {expected}\nactual: {error}");
    }
}

#[test]
fn sql_parses_dates_with_the_cores_grammar() {
    let mut wallet = Wallet::install();
    let format_call = |value: &str| format!("SELECT wallet_internal.parse_date('date_from', {value})");
    for value in ["'2026-03-05'", "'5.3.2026'", "'5 марта 2026'"] {
        assert_eq!(wallet.query_scalar(&format_call(value)), "2026-03-05");
    }
    for value in ["NULL", "'19/01/2026'", "'05.03.26'", "'2026-02-30'", "'1899-12-31'"] {
        assert!(wallet.expect_error(&format_call(value)).message().contains("date_from must be a date"), "{value}");
    }
}

#[test]
fn an_import_keeps_references_and_ids_and_allocates_a_payout_to_its_accrual() {
    let mut wallet = Wallet::install();
    let [older_id, accrual_id, item_id, deal_id, receipt_id, order_id] = [1, 2, 3, 4, 5, 6].map(build_id);
    let file = format!(
        "kind;source_id;recipient_type;recipient_id;amount;date;reference;deal_id;receipt_id;accrual_id;payout_order_id
Commission;{older_id};Agent;{AGENT};50;01.02.2026
Commission;{accrual_id};Platform;;30;01.03.2026;Д-17/2026;{deal_id}
Commission;{accrual_id};Agent;{AGENT};70;01.03.2026;;{deal_id};{receipt_id};{accrual_id}
Payout;{item_id};Agent;{AGENT};70;05.03.2026;Заявка 5;;;{accrual_id};{order_id}"
    );
    load_file(&mut wallet, &file);
    let journal_sql = "SELECT reference, deal_id, receipt_id, accrual_id, payout_order_id FROM wallet.ledger_transactions ORDER BY seq";
    assert_eq!(
        import_and_query(&mut wallet, journal_sql).unwrap(),
        [
            format!("|||{older_id}|"),
            format!("Д-17/2026|{deal_id}|{receipt_id}|{accrual_id}|"),
            format!("Заявка 5|||{accrual_id}|{order_id}"),
        ]
    );
    let accruals_sql =
        "SELECT reference, outstanding FROM wallet.accruals WHERE account_kind = 'AgentCommission' ORDER BY booked_at";
    assert_eq!(import_and_query(&mut wallet, accruals_sql).unwrap(), ["|50.00", "Д-17/2026|0.00"]);

    load_file(&mut wallet, file.replace("01.03.2026;;", "01.03.2026;Д-18/2026;"));
    let error = import_and_query(&mut wallet, "").unwrap_err();
    assert!(error.ends_with("line 4 of the extract: its source, which starts on line 3, has more than one reference"));
    assert_eq!(query_differences(&mut wallet, "NULL, NULL").len(), 4, "a reconciliation ignores the column");
}
