//! Seeded properties: no input panics, takes memory out of proportion, or goes long without an interrupt check.

use crate::common::*;
use fastrand::Rng;
use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use wallet_files::CheckInterrupts;
use wallet_files::extract::read_file;
use wallet_files::topic_dump::RecordReader;
use wallet_model::workbooks::*;

#[track_caller]
fn assert_peak_memory(max_bytes: usize, case_name: &str, callback: impl FnOnce()) {
    let peak_bytes = allocation_counter::measure(callback).bytes_max as usize;
    assert!(peak_bytes <= max_bytes, "{case_name}: allocated {peak_bytes} bytes, expected at most {max_bytes}");
}

/// Replaces up to three random slices of `text` with runs of a token.
fn mutate_text(rng: &mut Rng, text: &str, tokens: &[&str], max_run_length: usize) -> String {
    let mut text = text.to_owned();
    for _ in 0..rng.usize(1..=3) {
        let start = text.floor_char_boundary(rng.usize(..=text.len()));
        let end = text.floor_char_boundary(start + rng.usize(..3));
        let run_length = if rng.u8(..4) == 0 { rng.usize(..=max_run_length) } else { 1 };
        text.replace_range(start..end, &rng.choice(tokens).unwrap().repeat(run_length));
    }
    text
}

#[test]
fn an_oversized_workbook_is_rejected_before_it_takes_the_memory() {
    for (expected, file) in build_oversized_workbooks() {
        assert_peak_memory(8 * MEGABYTE, expected, || assert_rejected(&file, expected));
    }
}

#[test]
fn an_oversized_line_is_rejected_before_it_takes_the_memory() {
    for (byte, expected) in [
        (b',', "line 1 of the extract has more than the limit of 16384 cells"),
        (b'\xff', "line 1 of the extract has more than the limit of 1 MB of text"),
    ] {
        let file = vec![byte; 70 * MEGABYTE];
        assert_peak_memory(2 * MEGABYTE, expected, || assert_rejected(&file, expected));
    }
    let file = vec![0; 512 * MEGABYTE + 1];
    assert_peak_memory(1000, "a large file", || {
        assert_rejected(&file, "the limit of 512 MB in one file");
        assert!(read_dump(&file, None).unwrap_err().contains("the limit of 512 MB in one file"));
    });
}

#[test]
fn a_mutated_row_of_text_is_read_or_rejected_but_never_dropped() {
    let row = format_payout(1, "\"1 234,50 руб.\",5 марта 2026 10:00:00+03:00");
    let (fixed_cells, last_cells) = row.split_at(row.find('"').unwrap());
    let tokens =
        ["\"", ",", ";", "\n", "\r", ".", ":", "-", "+", "0", " ", "9", "я", "Z", "½", "\u{a0}", "=", "(", "\0"];
    let (mut rng, mut accepted_count) = (Rng::with_seed(1), 0);
    for _ in 0..400 {
        let file = format!("{HEADER},date\n{fixed_cells}{}", mutate_text(&mut rng, last_cells, &tokens, 3000));
        assert_peak_memory(3 * MEGABYTE, &file, || {
            if let Ok(rows) = read_extract(&file) {
                assert_eq!(rows.len(), 1, "{file}");
                accepted_count += 1;
            }
        });
    }
    assert!(accepted_count > 0);
}

#[test]
fn a_mutated_workbook_takes_bounded_memory() {
    let row =
        r#"<c r="A2" t="s"><v>0</v></c>||Platform||<c r="E2" s="0"><f>1</f><v>1.5</v></c>|<c s="1"><v>46086</v></c>"#;
    let original = RawWorkbook {
        merge_cells: r#"<mergeCell ref="A2:A9"/>"#.into(),
        shared_strings: "<si><t>Opening</t></si>".into(),
        style_sheet: r#"<cellXfs><xf numFmtId="4"/><xf numFmtId="14"/></cellXfs>"#.into(),
        ..RawWorkbook::from_rows(&[&format!("{HEADER_CELLS}|date"), row])
    };
    assert_eq!(read_lines_and_kopecks(original.build()), [(2, 150)]);
    let tokens = ["9", "Z", "-", "e9", "<c/>", "<row/>", "<a>", "&#0;", "_x", "\"", "я", r#"<c t="s"><v>0</v></c>"#];
    let (mut rng, mut accepted_count) = (Rng::with_seed(2), 0);
    for _ in 0..300 {
        let mut workbook = original.clone();
        let RawWorkbook { sheet_data, merge_cells, shared_strings, style_sheet, .. } = &mut workbook;
        let part = rng.choice([sheet_data, merge_cells, shared_strings, style_sheet]).unwrap();
        *part = mutate_text(&mut rng, part, &tokens, 2000);
        let case_name = part.clone();
        let mut file = workbook.build();
        if rng.u8(..3) == 0 {
            let index = rng.usize(4..file.len());
            file[index] = rng.u8(..);
        }
        assert_peak_memory(2 * MEGABYTE, &case_name, || accepted_count += usize::from(read_extract(&file).is_ok()));
    }
    assert!(accepted_count > 0);
}

#[test]
fn a_mutated_dump_takes_memory_in_proportion_to_its_size() {
    let original =
        "[{\"topic\":\"t\",\"headers\":{\"a\":[]},\"value\":\"x\"}]\nOffset:1\ta:b,c\t\0\0\0\0\x01{\"a\":1}\r\n";
    let tokens = ["{", "[", "]", "}", "\"", "\\", "\t", "\n", "1,", "a\n", "\"a\":1,", "{\"a\":", ",a:b", "\0"];
    let mut rng = Rng::with_seed(3);
    for _ in 0..2000 {
        let start = rng.usize(..2);
        let file = mutate_text(&mut rng, &original[start..], &tokens, 500);
        assert_peak_memory(6 * file.len() + 20_000, &file, || {
            let records = RecordReader::new(file.as_bytes(), Some("t"), &|| {}).unwrap();
            assert!(records.map_while(Result::ok).map(|record| record.line).is_sorted());
        });
    }
}

/// Runs `read` with a callback that unwinds at its thousandth call.
#[track_caller]
fn assert_cancellable(read: impl FnOnce(CheckInterrupts)) {
    struct Cancelled;
    let call_count = Cell::new(0);
    let check_interrupts = || {
        if call_count.replace(call_count.get() + 1) == 1000 {
            resume_unwind(Box::new(Cancelled));
        }
    };
    assert!(catch_unwind(AssertUnwindSafe(|| read(&check_interrupts))).unwrap_err().is::<Cancelled>());
}

#[test]
fn input_that_yields_no_row_is_still_cancellable() {
    let empty_strings = RawWorkbook { shared_strings: "<si/>".repeat(5000), ..RawWorkbook::default() };
    let many_parts = RawWorkbook { unused_part_count: 900, ..RawWorkbook::default() };
    for file in [build_slow_workbook(), empty_strings.build(), many_parts.build(), vec![b'\n'; 9 * MEGABYTE]] {
        assert_cancellable(|check_interrupts| drop(read_file(&file, &build_options(check_interrupts))));
    }
    assert_cancellable(|check_interrupts| {
        drop(RecordReader::new(&[b'\n'; 2000], None, check_interrupts).unwrap().next());
    });
}
