//! Delimited text, and the rules for headers, currencies and dates that every format shares.

use crate::common::*;

/// A payout for each of `rows`, which hold the cells under `titles`.
fn format_file(titles: &str, rows: &[&str]) -> String {
    let lines = (1..).zip(rows).map(|(number, cells)| format_payout(number, &format!("1.00,{cells}")));
    format!("{HEADER},{titles}\n{}", lines.collect::<String>())
}

#[test]
fn layout_rows_are_skipped_and_lines_keep_their_numbers() {
    let file = format!(
        "Выгрузка {}\n\n{HEADER},note\n-----,---\n{}Payout Total,,,,1\nИтого,{},,,1\n\n\
         \u{feff}amount,recipient_id,recipient_type,source_id,kind\n2.00,{USER_ID},Агент,{},Выплата\n(2 rows)",
        format_id(9),
        format_payout(1, "1.00,\"one\ntwo\""),
        format_id(1),
        format_id(2)
    );
    for line_ending in ["\n", "\r\n", "\r"] {
        let file = format!("\u{feff}{}", file.replace('\n', line_ending));
        let utf16: Vec<u8> = file.encode_utf16().flat_map(u16::to_be_bytes).collect();
        assert_eq!([read_lines_and_kopecks(file), read_lines_and_kopecks(utf16)], [[(5, 100), (11, 200)]; 2]);
    }
}

#[test]
fn a_row_that_may_be_data_is_never_skipped() {
    let with_note = |rows: &[String]| format!("{HEADER},note\n{}", rows.concat());
    let payout = format_payout;
    for (file, expected) in [
        (with_note(&[payout(1, "1,\"a"), payout(2, "1,"), payout(3, "1,\"b")]), "line 2 of the extract: a quote"),
        (with_note(&[payout(1, "1,"), payout(2, "1,\"cut")]), "line 3 of the extract: a quote"),
        (with_note(&[payout(1, "1,40"), payout(2, "1.00")]), "line 2 of the extract: it has more cells"),
        (with_note(&[payout(1, "1,40,"), payout(2, "1,50,")]), "line 2 of the extract: it has more cells"),
        (with_note(&[payout(1, "1").replace(',', ";")]), "line 2 of the extract: kind is none"),
        (with_note(&[payout(1, "1").replace("Payout", "Total")]), "line 2 of the extract: kind is none"),
        (with_note(&["Payuot,17,Agent,18,1".into()]), "line 2 of the extract: kind is none"),
        (with_note(&[format!("{USER_ID},500.00")]), "line 2 of the extract: kind is none"),
        (payout(1, "1") + &with_note(&[]), "above the data on line 1"),
        (format!("{HEADER},Сумма\n"), "line 1 of the extract: columns 5 and 6 could both be amount"),
        (format!("{HEADER} (коп.)\n"), "line 1 lacks amount"),
        (format_file("version", &["4.5"]), "line 2 of the extract: version"),
    ] {
        assert_rejected(file, expected);
    }
}

#[test]
fn another_encoding_is_named_wherever_it_could_change_the_result() {
    // "Валюта" in Windows-1251.
    let word = b"\xc2\xe0\xeb\xfe\xf2\xe0";
    let replace_word = |file: String| file.split('?').map(str::as_bytes).collect::<Vec<_>>().join(&word[..]);
    for file in ["?;?;?".to_owned(), format_file("?", &["USD"]), format_file("reference", &["?"])] {
        assert_rejected(replace_word(file), "The file is not UTF-8");
    }
    assert_eq!(read_lines_and_kopecks(replace_word(format_file("note", &["?"]))), [(2, 100)]);
}

#[test]
fn another_currency_is_named_wherever_it_is_stated() {
    for title in ["currency", "Код валюты", "Валюта выплаты", "CurrencyCode", "payout_currency", "CCY"]
    {
        assert_rejected(format_file(title, &["RUB", "USD"]), "line 3 of the extract: currency is \"USD\", but");
    }
    assert_rejected(format_file("Код валюты,Наименование валюты", &["643,Евро"]), "currency is \"Евро\"");
    assert_rejected(format!("{HEADER} (USD)\n{}", format_payout(1, "1")), "column 5 adds \"USD\"");
    assert_rejected(format!("{HEADER}\n{}", format_payout(1, "$5")), "amount is in \"$\"");
    let file = format_file("Код валюты,Наименование валюты,Курс валюты", &["643,Российский рубль,1.00"]);
    assert_eq!(read_lines_and_kopecks(file), [(2, 100)]);
}

#[test]
fn a_date_column_proves_its_own_order_of_day_and_month() {
    let read_dates = |dates: &[&str]| read_times(format_file("date", dates));
    assert_eq!(read_dates(&["03/02/2026", "19/01/2026"]), ["2026-02-02T21:00", "2026-01-18T21:00"]);
    assert_eq!(read_dates(&["1/19/2026", "3/2/2026 15:00"]), ["2026-01-18T21:00", "2026-03-02T12:00"]);
    for dates in [&["03/02/2026", "04/04/2026", "19.01.2026"][..], &["03/02/2026", "19/01/2026", "01/19/2026"]] {
        assert_rejected(format_file("date", dates), "line 2 of the extract: date is ambiguous");
    }
    let other_file = format!("{HEADER},note,date\n{}", format_payout(2, "1.00,,03/02/2026"));
    assert_rejected(format_file("date", &["19/01/2026"]) + &other_file, "line 4 of the extract: date is ambiguous");
}

#[test]
fn a_date_time_or_zone_is_used_or_rejected_but_never_ignored() {
    for (titles, cells) in [
        ("Дата,Время,Часовой пояс", "31.03.2022,23:30,UTC"),
        ("date,time (UTC+1)", "2022-04-01,00:30"),
        ("date_utc", "2022-03-31 23:30"),
        ("Дата начисления,Дата выплаты", "01.01.2020,01.04.2022 02:30"),
        ("date,exported", "2022-04-01 02:30,12:00"),
    ] {
        assert_eq!(read_times(format_file(titles, &[cells])), ["2022-03-31T23:30"], "{titles}");
    }
    assert_eq!(read_times(format_file("reference,paid", &["10/12/25,20000101"])), [""]);
    assert_rejected(format_file("На дату", &["31.12.2021"]), "column 6 holds a date under another title");
    assert_rejected(format_file("Дата остатка", &["31.12.2021"]), "column 6 holds a date under another title");
    assert_rejected(format_file("date,clock", &["31.12.2021,23:30"]), "column 7 holds a time under another title");
    assert_rejected(format_file("date,time,tz", &["31.12.2021,23:30,EST"]), "timezone is not an offset");
}
