//! XLSX workbooks written as raw XML, for content that no spreadsheet library would write.

use std::io::{Cursor, Write};
use zip::write::{SimpleFileOptions, ZipWriter};

pub const MEGABYTE: usize = 1 << 20;
pub const HEADER_CELLS: &str = "kind|source_id|recipient_type|recipient_id|amount";
pub const OPENING_CELLS: &str = "Opening||Agent|a0000000-0000-4000-8000-000000000001|1.50";

/// Each member is the XML inside the element of that name.
#[derive(Clone, Default)]
pub struct RawWorkbook {
    pub sheet_data: String,
    pub merge_cells: String,
    pub shared_strings: String,
    pub style_sheet: String,
    /// Further children of `workbook`.
    pub settings: String,
    /// Further sheets, all stored in the first one's part.
    pub repeated_sheet_count: usize,
    pub unused_part_count: usize,
}

/// `cells` are separated by bars. One that starts with `<` is XML, and any other becomes an inline string.
pub fn format_row(cells: &str) -> String {
    let format_cell = |cell: &str| match cell.starts_with('<') {
        true => cell.to_owned(),
        false => format!(r#"<c t="inlineStr"><is><t>{cell}</t></is></c>"#),
    };
    format!("<row>{}</row>", cells.split('|').map(format_cell).collect::<String>())
}

impl RawWorkbook {
    pub fn from_rows(rows: &[&str]) -> Self {
        Self { sheet_data: rows.iter().map(|cells| format_row(cells)).collect(), ..Self::default() }
    }

    pub fn build(&self) -> Vec<u8> {
        let Self { sheet_data, merge_cells, shared_strings, style_sheet, settings, .. } = self;
        let sheets = r#"<sheet name="Data" r:id="s"/>"#.repeat(1 + self.repeated_sheet_count);
        let relationship = r#"<Relationship Id="s" Type="http://example.com/worksheet" Target="sheet.xml"/>"#;
        let parts = [
            ("xl/workbook.xml", format!("<workbook><sheets>{sheets}</sheets>{settings}</workbook>")),
            ("xl/_rels/workbook.xml.rels", format!("<Relationships>{relationship}</Relationships>")),
            ("xl/sharedStrings.xml", format!("<sst>{shared_strings}</sst>")),
            ("xl/styles.xml", format!("<styleSheet>{style_sheet}</styleSheet>")),
            (
                "xl/sheet.xml",
                format!(
                    r#"<worksheet><dimension ref="A1:XFD1048576"/><sheetData>{sheet_data}</sheetData><mergeCells>{merge_cells}</mergeCells></worksheet>"#
                ),
            ),
        ];
        let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
        for index in 0..self.unused_part_count {
            let options = SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
            archive.start_file(format!("{index:01000}"), options).unwrap();
        }
        for (name, content) in parts {
            archive.start_file(name, SimpleFileOptions::default().compression_level(Some(1))).unwrap();
            archive.write_all(content.as_bytes()).unwrap();
        }
        archive.finish().unwrap().into_inner()
    }

    /// With a false unpacked size for the sheet, in the ZIP directory.
    pub fn build_with_declared_size(&self, declared_size: u32) -> Vec<u8> {
        const SIZE_OFFSET: usize = 24;
        let mut file = self.build();
        let last_entry = file.windows(4).rposition(|bytes| bytes == b"PK\x01\x02").unwrap();
        file[last_entry + SIZE_OFFSET..][..4].copy_from_slice(&declared_size.to_le_bytes());
        file
    }
}

/// A few kilobytes, within every limit, that unpack to a gigabyte of empty rows.
pub fn build_slow_workbook() -> Vec<u8> {
    RawWorkbook { sheet_data: "<row/>".repeat(170_000), repeated_sheet_count: 999, ..RawWorkbook::default() }.build()
}

/// Small files that would take gigabytes or hours, each with the error that it must get.
pub fn build_oversized_workbooks() -> Vec<(&'static str, Vec<u8>)> {
    let base = RawWorkbook::from_rows(&[HEADER_CELLS, OPENING_CELLS]);
    let with_sheet_data = |sheet_data: String| RawWorkbook { sheet_data, ..base.clone() };
    let long_string = format!("<si><t>{}</t></si>", "x".repeat(MEGABYTE - 1000));
    let with_long_string =
        |sheet_data| RawWorkbook { shared_strings: long_string.clone(), ..with_sheet_data(sheet_data) };
    let shared_cell = r#"<c t="s"><v>0</v></c>"#;
    let noted_row = |number| format_row(&format!("Opening|{number:032}|Platform||1|{shared_cell}"));
    let noted_rows = format_row(&format!("{HEADER_CELLS}|note")) + &(1..1100).map(noted_row).collect::<String>();
    let text_runs = format!("<si>{}</si>", format!("<r><t>{}</t></r>", "x".repeat(100_000)).repeat(11));
    let styles = format!("<cellXfs>{}</cellXfs>", "<xf/>".repeat(65_537));
    let overlapping_ranges = r#"<mergeCell ref="G1:XFD1048576"/>"#.repeat(2);
    let workbooks = [
        (
            "line 1 of the extract has more than the limit of 1 MB",
            with_long_string(format_row(&shared_cell.repeat(16_384))),
        ),
        ("the limit of 1024 MB of text in its cells", with_long_string(noted_rows)),
        ("the limit of 1 MB in one cell", RawWorkbook { shared_strings: text_runs, ..base.clone() }),
        ("the limit of 1 MB in one XML tag or text", with_sheet_data(" ".repeat(2 * MEGABYTE))),
        ("the limit of 1024 bytes of nested XML names", with_sheet_data("<a>".repeat(100_000))),
        ("the limit of 16384 cells", with_sheet_data(format_row(&"<c/>".repeat(16_385)))),
        ("beyond the last column", with_sheet_data(format_row(r#"<c r="ZZZZZZZZ1"/>"#))),
        ("the limit of 65536 cell styles", RawWorkbook { style_sheet: styles, ..base.clone() }),
        ("the limit of 1000 sheets", RawWorkbook { repeated_sheet_count: 1000, ..base.clone() }),
        ("the limit of 1 MB of ZIP directory", RawWorkbook { unused_part_count: 1100, ..base.clone() }),
        ("merged ranges overlap", RawWorkbook { merge_cells: overlapping_ranges, ..base.clone() }),
        (
            "the limit of 1024 MB once unpacked",
            RawWorkbook { repeated_sheet_count: 999, ..with_sheet_data("<row/>".repeat(200_000)) },
        ),
    ];
    let false_sizes = [
        ("the limit of 1024 MB once unpacked", base.build_with_declared_size(2_000_000_000)),
        ("not a readable XLSX workbook", base.build_with_declared_size(100)),
    ];
    workbooks.into_iter().map(|(error, workbook)| (error, workbook.build())).chain(false_sizes).collect()
}
