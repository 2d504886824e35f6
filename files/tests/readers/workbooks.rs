//! XLSX workbooks: as a library writes them, and as raw XML.

use crate::common::*;
use rust_xlsxwriter::{ExcelDateTime, Format, Formula, Workbook, Worksheet};
use wallet_model::workbooks::{HEADER_CELLS, OPENING_CELLS, RawWorkbook};

/// One opening balance of 1.50 in cells A2:E2, after `edit`. Columns F to H are `date`, `time` and `reference`.
fn build_workbook(edit: impl FnOnce(&mut Worksheet)) -> Workbook {
    let mut workbook = Workbook::new();
    let sheet = workbook.add_worksheet();
    sheet.write_row(0, 0, HEADER.split(',').chain(["date", "time", "reference"])).unwrap();
    sheet.write_row(1, 0, ["Opening", "", "Agent", USER_ID]).unwrap().write(1, 4, 1.5).unwrap();
    edit(sheet);
    workbook
}

fn build_file(edit: impl FnOnce(&mut Worksheet)) -> Vec<u8> {
    build_workbook(edit).save_to_buffer().unwrap()
}

/// With a second sheet named Other. `rows` hold cells separated by bars.
fn build_with_second_sheet(is_hidden: bool, rows: &[&str]) -> Vec<u8> {
    let mut workbook = build_workbook(|_| {});
    let sheet = workbook.add_worksheet().set_name("Other").unwrap().set_hidden(is_hidden);
    for (row, cells) in (0..).zip(rows) {
        for (column, cell) in (0..).zip(cells.replace("GUID", USER_ID).split('|')) {
            match cell.parse::<f64>() {
                Ok(number) => sheet.write(row, column, number).unwrap(),
                Err(_) => sheet.write(row, column, cell).unwrap(),
            };
        }
    }
    workbook.save_to_buffer().unwrap()
}

#[test]
fn numbers_dates_and_times_read_as_displayed() {
    let file = build_file(|sheet| {
        sheet.write(1, 4, 0.1 + 0.2).unwrap().write(1, 7, 12.125).unwrap();
        for (column, text, format) in [(5, "2026-03-05", "mm/dd/yy"), (6, "10:30:00", "h:mm")] {
            let value = ExcelDateTime::parse_from_str(text).unwrap();
            sheet.write_with_format(1, column, &value, &Format::new().set_num_format(format)).unwrap();
        }
    });
    assert_eq!(read_lines_and_kopecks(&file), [(2, 30)]);
    assert_eq!(read_times(&file), ["2026-03-05T07:30"]);
    assert_eq!(read_extract(&file).unwrap()[0].references.as_ref().unwrap().reference.as_deref(), Some("12.125"));

    let with_number = |column, value: f64, format: &str| {
        build_file(|sheet| {
            _ = sheet.write_with_format(1, column, value, &Format::new().set_num_format(format)).unwrap()
        })
    };
    assert_eq!(read_lines_and_kopecks(with_number(4, 2.0, r#"#,##0.00\ "₽""#)), [(2, 200)]);
    assert_rejected(with_number(4, 1.234, "0.00"), "line 2 of the extract: amount has a fraction of a kopeck");
    assert_rejected(with_number(4, 2.0, r"#,##0.00\ [$€-407]"), "amount is formatted as \"€\", but the ledger's");
    assert_rejected(with_number(4, 0.1, "0%"), "amount is formatted as \"%\"");
    assert_rejected(with_number(4, 46_086.0, "d.mmm"), "amount is formatted as a date");
    assert_rejected(with_number(5, 46_086.0, "0"), "date is a bare number");
    assert_rejected(with_number(7, 46_086.0, "d.mmm"), "reference was converted to a date");
    assert_rejected(with_number(7, 1e17, "0"), "reference was rounded");
}

#[test]
fn the_1904_epoch_rich_text_and_escapes_are_decoded() {
    let header = format!("{HEADER_CELLS}|date|reference");
    let row = format!(r#"{OPENING_CELLS}|<c s="0"><v>44624</v></c>|<c t="s"><v>0</v></c>"#);
    let workbook = RawWorkbook {
        shared_strings: "<si><r><t>A&amp;&#66;</t></r><r><t>_x005F_x0043_ _x0044_</t></r><rPh><t>no</t></rPh></si>"
            .into(),
        style_sheet: r#"<cellXfs><xf numFmtId="14"/></cellXfs>"#.into(),
        settings: r#"<workbookPr date1904="true"/>"#.into(),
        ..RawWorkbook::from_rows(&[&header, &row])
    };
    assert_eq!(read_times(workbook.build()), ["2026-03-04T21:00"]);
    let rows = read_extract(workbook.build()).unwrap();
    assert_eq!(rows[0].references.as_ref().unwrap().reference.as_deref(), Some("A&B_x0043_ D"));
}

#[test]
fn a_formula_needs_a_calculated_result() {
    let with_formula = |row, column, result: &str| {
        build_file(|sheet| _ = sheet.write(row, column, Formula::new("=Z1").set_result(result)).unwrap())
    };
    assert_eq!(read_lines_and_kopecks(with_formula(1, 4, "7.25")), [(2, 725)]);
    assert_eq!(read_lines_and_kopecks(with_formula(2, 4, "")), [(2, 150)], "an unlabelled total");
    assert_rejected(with_formula(1, 4, ""), "cell E2 holds a formula that was not calculated");
    assert_rejected(with_formula(1, 5, ""), "cell F2 holds a formula that was not calculated");
    assert_rejected(with_formula(2, 0, ""), "cell A3 holds a formula that was not calculated");

    let build_raw = |settings: &str, amount_cell: &str| {
        let rows = [HEADER_CELLS, &format!("Opening||Platform||{amount_cell}")];
        RawWorkbook { settings: settings.into(), ..RawWorkbook::from_rows(&rows) }.build()
    };
    assert_eq!(read_lines_and_kopecks(build_raw("", "<c><f>Z1</f><v>0</v></c>")), [(2, 0)]);
    assert_rejected(build_raw("", "<c><f>Z1</f><v/></c>"), "cell E2 holds a formula that was not calculated");
    assert_rejected(build_raw(r#"<calcPr calcCompleted="0"/>"#, "<c><f>Z1</f><v>5</v></c>"), "was not calculated");
    assert_rejected(build_raw("", r#"<c t="e"><f>Z1</f><v>#N/A</v></c>"#), "cell E2 holds a formula error");
}

#[test]
fn hidden_data_is_rejected_and_anything_else_may_be_hidden() {
    let hide_row = |row| build_file(|sheet| _ = sheet.write(2, 0, "Total").unwrap().set_row_hidden(row).unwrap());
    assert_rejected(hide_row(1), "line 2 of the extract: it is hidden");
    assert_eq!(read_lines_and_kopecks(hide_row(2)), [(2, 150)]);
    for row in ["Opening||Partner|GUID|999", "Opening||Partner|GUID|unknown"] {
        assert_rejected(
            build_with_second_sheet(true, &[HEADER_CELLS, row]),
            "sheet \"Other\" of the extract is hidden",
        );
    }
    assert_eq!(read_lines_and_kopecks(build_with_second_sheet(true, &["Agent", "Partner"])), [(2, 150)]);
}

#[test]
fn a_sheet_without_a_header_is_skipped_only_if_it_has_no_amounts() {
    for rows in [
        &["id|name|role", "GUID|User 1|Partner"][..],
        &[
            "№|Получатель|Тип получателя|Телефон|ИНН|Ставка, %|С",
            "1|GUID|Агент|+7 999 123-45-67|7701234567|0.7|01.02.2020",
        ],
        &["Вид|Сумма", "Выплата|500", "Итого|500"],
    ] {
        assert_eq!(read_lines_and_kopecks(build_with_second_sheet(false, rows)), [(2, 150)], "{rows:?}");
    }
    for (rows, expected) in [
        (&["Источник|Получатель|Сумма", "GUID|GUID|500"][..], "line 1 of sheet 2 lacks kind, recipient_type"),
        (&["Получатель|К выплате", "GUID|1 500,00 руб."], "lacks kind, source_id, recipient_type, amount"),
        (&["source_id|recipient|amount", "17|Test User|500"], "sheet \"Other\" of the extract has data on line 2"),
        (&["GUID|500"], "sheet \"Other\" of the extract has data on line 1"),
    ] {
        assert_rejected(build_with_second_sheet(false, rows), expected);
    }
}

#[test]
fn a_merged_cell_applies_to_each_of_its_rows_but_an_amount_is_never_repeated() {
    let build_merged = |ranges: &[&str], last_row: &str| {
        let header = format!("{HEADER_CELLS}|note");
        let first_row = format!("Commission|{}|Platform||1", format_id(1));
        let merge_cells = ranges.iter().map(|range| format!(r#"<mergeCell ref="{range}"/>"#)).collect();
        RawWorkbook { merge_cells, ..RawWorkbook::from_rows(&[&header, &first_row, last_row]) }.build()
    };
    let agent_row = format!("stale||Agent|{USER_ID}|2");
    let file = build_merged(&["A2:A1048576", "B2:B3", "G1:XFD1048576"], &agent_row);
    assert_eq!(read_lines_and_kopecks(file), [(2, 100), (3, 200)]);
    assert_rejected(build_merged(&["A2:A3", "B2:B3", "E2:E3"], &agent_row), "line 3 of the extract: amount is merged");
    assert_eq!(read_lines_and_kopecks(build_merged(&["A2:A3", "B2:B3", "C2:C3", "E2:E3"], "|||||note")), [(2, 100)]);
}

#[test]
fn a_truncated_or_corrupt_workbook_is_rejected() {
    let file = build_file(|_| {});
    assert_rejected(&file[..file.len() / 2], "not a readable XLSX");
    let unclosed = RawWorkbook { sheet_data: "<row><c>".into(), ..RawWorkbook::default() };
    assert_rejected(unclosed.build(), "not a readable XLSX");
    let unordered = RawWorkbook { sheet_data: r#"<row r="2"/><row r="1"/>"#.into(), ..RawWorkbook::default() };
    assert_rejected(unordered.build(), "its rows are out of order");
}

#[test]
fn date_cells_that_a_spreadsheet_may_have_swapped_are_rejected() {
    let build_mixed = |date_cell: &str| {
        build_file(|sheet| {
            let date = ExcelDateTime::parse_from_str(date_cell).unwrap();
            sheet.write_with_format(1, 5, &date, &Format::new().set_num_format("mm/dd/yyyy")).unwrap();
            sheet.write_row(2, 0, ["Opening", "", "Platform", "", "1", "19/01/2026"]).unwrap();
        })
    };
    assert_rejected(build_mixed("2026-03-02"), "may have swapped day and month");
    assert_eq!(read_times(build_mixed("2026-03-20")), ["2026-03-19T21:00", "2026-01-18T21:00"]);
}
