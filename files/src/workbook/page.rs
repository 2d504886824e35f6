//! One printable sheet: its heading, its kinds of cell, and its signatures.

use super::scope::Scope;
use super::terms::{Language, LocalizedText};
use rust_xlsxwriter::{Color, ExcelDateTime, Format, FormatAlign, FormatBorder, Workbook, Worksheet, XlsxError};
use std::io::{self, Write};
use std::sync::mpsc;
use wallet_core::model::Money;

/// A cell holds 32,767 characters.
const CELL_BYTES: usize = 32_767;
const A4: u8 = 9;
/// Both are in points.
const LINE_HEIGHT: usize = 15;
const MAX_ROW_HEIGHT: usize = 409;

pub type WriteResult = Result<(), XlsxError>;

pub enum Cell<'a> {
    /// Always a string, never a formula.
    Text(&'a str),
    Id(&'a str),
    Time(&'a str),
    Amount(Money),
    Blank,
}

impl Cell<'_> {
    /// A debit and a credit, of which the side that is not in use stays empty.
    pub fn from_sides([debit, credit]: [Money; 2]) -> [Self; 2] {
        [debit, credit].map(|side| if side == Money::ZERO { Self::Blank } else { Self::Amount(side) })
    }
}

/// A change or a balance as a debit and a credit.
pub fn split_sides(signed: Money) -> [Money; 2] {
    [(-signed).max(Money::ZERO), signed.max(Money::ZERO)]
}

#[derive(Clone, Copy)]
pub enum Style {
    Line,
    Total,
}

struct Formats {
    text: Format,
    id: Format,
    time: Format,
    amount: Format,
}

impl Formats {
    fn new(base: Format, language: Language) -> Self {
        let base = base.set_border(FormatBorder::Thin).set_border_color(Color::RGB(0xA6_A6_A6));
        let base = base.set_align(FormatAlign::VerticalCenter);
        let time = language.localize(["dd\\.mm\\.yyyy hh:mm", "yyyy\\-mm\\-dd hh:mm"]);
        Self {
            text: base.clone().set_text_wrap(),
            id: base.clone().set_font_size(8).set_indent(1),
            time: base.clone().set_num_format(time).set_align(FormatAlign::Left),
            amount: base.set_num_format("#,##0.00").set_align(FormatAlign::Right).set_shrink(),
        }
    }
}

pub struct Page<'a> {
    sheet: &'a mut Worksheet,
    language: Language,
    formats: [Formats; 2],
    widths: &'a [u8],
    row: u32,
}

/// `Workbook` must own its writer, so the bytes come back through a channel.
struct ChannelWriter(mpsc::Sender<Vec<u8>>);

impl Write for ChannelWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.send(bytes.to_vec()).map_err(io::Error::other).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub struct Layout<'a> {
    pub sheet_name: LocalizedText,
    pub title: LocalizedText,
    pub widths: &'a [u8],
    /// Labelled lines of this kind of document, beside those of the `Scope`.
    pub heading_fields: &'a [(LocalizedText, &'a str)],
    /// Rows of titles, each with the number of columns that it spans.
    pub header: &'a [&'a [(LocalizedText, u16)]],
    pub signatories: [LocalizedText; 2],
}

/// The rows that `body` writes, between the heading and the signatures.
pub fn write_document(
    scope: &Scope,
    layout: &Layout,
    body: impl FnOnce(&mut Page) -> WriteResult,
) -> Result<Vec<u8>, XlsxError> {
    let (sender, written) = mpsc::channel();
    let mut workbook = Workbook::new();
    // Streaming also keeps the library from starting a thread, which a backend must not have.
    workbook.save_to_writer_start(io::BufWriter::new(ChannelWriter(sender)))?;
    let language = scope.language;
    let total = Format::new().set_bold().set_background_color(Color::RGB(0xF2_F2_F2));
    let formats = [Format::new(), total].map(|base| Formats::new(base, language));
    let mut page =
        Page { sheet: workbook.add_worksheet_with_streaming()?, language, formats, widths: layout.widths, row: 0 };
    let fields = scope.list_heading_fields(layout.heading_fields);
    page.configure_sheet(layout, fields.len() as u32)?;
    page.write_heading(scope, layout.title, &fields)?;
    page.write_header(layout)?;
    body(&mut page)?;
    page.write_signatures(layout)?;
    workbook.save_to_writer_finish()?;
    drop(workbook);
    Ok(written.try_iter().collect::<Vec<_>>().concat())
}

impl Page<'_> {
    pub fn localize(&self, text: LocalizedText) -> &'static str {
        self.language.localize(text)
    }

    /// A streamed sheet takes its settings before its first row.
    fn configure_sheet(&mut self, layout: &Layout, field_count: u32) -> WriteResult {
        let (name, footer) =
            (self.localize(layout.sheet_name), self.localize(["&RСтраница &P из &N", "&RPage &P of &N"]));
        // The title, the two days of the period and a blank row come before the header too.
        let first = field_count + 4;
        let last = first + layout.header.len() as u32 - 1;
        self.sheet.set_name(name)?.set_freeze_panes(last + 1, 0)?.set_repeat_rows(first, last)?;
        self.sheet.set_landscape().set_paper_size(A4).set_print_fit_to_pages(1, 0).set_screen_gridlines(false);
        self.sheet.set_margins(0.4, 0.4, 0.6, 0.6, 0.3, 0.3).set_footer(footer);
        for (column, width) in (0..).zip(layout.widths) {
            self.sheet.set_column_width(column, *width)?;
        }
        Ok(())
    }

    fn write_heading(
        &mut self,
        scope: &Scope,
        title: LocalizedText,
        fields: &[(LocalizedText, String)],
    ) -> WriteResult {
        let title_format = Format::new().set_bold().set_font_size(14);
        self.sheet.write_string_with_format(0, 0, self.language.localize(title), &title_format)?;
        for (label, value) in fields {
            let row = self.write_label(*label)?;
            self.sheet.write_string(row, 1, &value[..value.floor_char_boundary(CELL_BYTES)])?;
        }
        let day = Format::new().set_num_format(self.localize(["dd\\.mm\\.yyyy", "yyyy\\-mm\\-dd"]));
        let day = day.set_align(FormatAlign::Left);
        for (label, date) in [(["Период с", "Period from"], &scope.date_from), (["по", "to"], &scope.date_to)]
        {
            let row = self.write_label(label)?;
            self.sheet.write_with_format(row, 1, &ExcelDateTime::parse_from_str(date)?, &day)?;
        }
        let note =
            format!("{} {}", self.localize(["включительно, по времени", "inclusive, in the time of"]), scope.time_zone);
        self.sheet.write_string(self.row, 2, note)?;
        self.row += 2;
        Ok(())
    }

    /// Starts the next row of the heading.
    fn write_label(&mut self, label: LocalizedText) -> Result<u32, XlsxError> {
        self.row += 1;
        self.sheet.write_string_with_format(self.row, 0, self.language.localize(label), &Format::new().set_bold())?;
        Ok(self.row)
    }

    fn write_header(&mut self, layout: &Layout) -> WriteResult {
        let format = self.formats[Style::Total as usize].text.clone().set_align(FormatAlign::Center);
        let format = format.set_background_color(Color::RGB(0xDD_E3_EA));
        for titles in layout.header {
            let mut column = 0;
            for &(title, span) in *titles {
                let title = self.localize(title);
                match span {
                    1 => self.sheet.write_string_with_format(self.row, column, title, &format)?,
                    _ => self.sheet.merge_range(self.row, column, self.row, column + span - 1, title, &format)?,
                };
                column += span;
            }
            self.row += 1;
        }
        Ok(())
    }

    pub fn write_line<'a>(&mut self, style: Style, cells: impl IntoIterator<Item = Cell<'a>>) -> WriteResult {
        let (sheet, formats, row) = (&mut *self.sheet, &self.formats[style as usize], self.row);
        let (mut cells, mut line_count) = ((0..).zip(cells).peekable(), 1);
        while let Some((column, cell)) = cells.next() {
            match cell {
                Cell::Blank => drop(sheet.write_blank(row, column, &formats.text)?),
                Cell::Id(id) => drop(sheet.write_string_with_format(row, column, id, &formats.id)?),
                Cell::Time(time) => {
                    sheet.write_with_format(row, column, &ExcelDateTime::parse_from_str(time)?, &formats.time)?;
                }
                Cell::Amount(amount) => write_amount(sheet, (row, column), amount, &formats.amount)?,
                // What the last cell of a row cannot hold goes on beyond it.
                Cell::Text(mut text) => {
                    line_count = line_count.max(count_wrapped_lines(text, self.widths[usize::from(column)].into()));
                    for column in column.. {
                        let (part, rest) = text.split_at(text.floor_char_boundary(CELL_BYTES));
                        sheet.write_string_with_format(row, column, part, &formats.text)?;
                        text = rest;
                        if text.is_empty() || cells.peek().is_some() {
                            break;
                        }
                    }
                }
            }
        }
        // LibreOffice does not fit a row to its wrapped text.
        if line_count > 1 {
            sheet.set_row_height(row, (line_count * LINE_HEIGHT).min(MAX_ROW_HEIGHT) as f64)?;
        }
        self.row += 1;
        Ok(())
    }

    fn write_signatures(&mut self, layout: &Layout) -> WriteResult {
        for signatory in layout.signatories {
            let row = self.write_label(signatory)?;
            let blanks = self.localize([
                "подпись ______________   расшифровка ______________________   дата ____________",
                "signature ______________   name ______________________   date ____________",
            ]);
            self.sheet.write_string(row, 1, blanks)?;
            self.row += 1;
        }
        Ok(())
    }
}

/// An estimate, for a column that holds `width` digits.
fn count_wrapped_lines(text: &str, width: usize) -> usize {
    let count_paragraph_lines = |paragraph: &str| {
        let (mut line_count, mut used) = (1, 0);
        for length in paragraph.split_inclusive(' ').map(|word| word.chars().count()) {
            if used > 0 && used + length > width {
                (line_count, used) = (line_count + 1, 0);
            }
            let overflow_count = (used + length - 1) / width;
            (line_count, used) = (line_count + overflow_count, used + length - overflow_count * width);
        }
        line_count
    };
    text.lines().map(count_paragraph_lines).sum()
}

/// A spreadsheet's number keeps 15 digits exactly. A longer amount goes as text, so that none is rounded.
fn write_amount(sheet: &mut Worksheet, (row, column): (u32, u16), amount: Money, format: &Format) -> WriteResult {
    let text = amount.to_string();
    match text.parse::<f64>() {
        Ok(number) if amount.abs() < Money(10_i128.pow(15)) => {
            sheet.write_number_with_format(row, column, number, format)?
        }
        _ => sheet.write_string_with_format(row, column, text, format)?,
    };
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::count_wrapped_lines;

    #[test]
    fn text_wraps_at_spaces_at_line_breaks_and_inside_a_long_word() {
        let texts = ["один два", "один два три", "один\nдва", "abcdefghijklmnopqrstu"];
        assert_eq!(texts.map(|text| count_wrapped_lines(text, 10)), [1, 2, 2, 3]);
    }
}
