//! Reads every sheet of a workbook, each under its own header.

use super::archive::Archive;
use super::cell_value::CellContext;
use super::manifest::read_manifest;
use super::shared_strings::SharedStrings;
use super::sheet::read_sheet;
use super::styles::Styles;
use crate::extract::options::ReadOptions;
use crate::extract::row::ExtractRow;
use crate::extract::table::Table;

pub fn read_workbook(file: &[u8], options: &ReadOptions) -> Result<Vec<ExtractRow>, String> {
    let mut archive = Archive::open(file, options.check_interrupts)?;
    let manifest = read_manifest(&mut archive)?;
    // All parts are found first, so that their total size is checked before any is unpacked.
    let shared_strings = archive.find_part(&manifest.shared_strings_part_name)?;
    let styles = archive.find_part(&manifest.styles_part_name)?;
    let sheet_parts: Vec<_> =
        manifest.sheets.iter().map(|sheet| archive.get_part(&sheet.part_name)).collect::<Result<_, _>>()?;

    let context = CellContext {
        shared_strings: shared_strings.as_ref().map(SharedStrings::read).transpose()?.unwrap_or_default(),
        styles: styles.as_ref().map(Styles::read).transpose()?.unwrap_or_default(),
        manifest,
    };
    let mut table = Table::new(options);
    for (sheet, part) in context.manifest.sheets.iter().zip(&sheet_parts) {
        table.start_sheet(&sheet.name, sheet.is_hidden)?;
        read_sheet(part, sheet.number, &context, &mut table)?;
    }
    table.into_rows()
}
