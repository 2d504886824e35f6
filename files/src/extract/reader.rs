//! The entry points: a file of any supported format, or a relation.

use super::cell::{InputRow, collect_text_cells};
use super::delimited::read_delimited;
use super::location::{RowLocation, format_extract_error};
use super::options::ReadOptions;
use super::row::ExtractRow;
use super::table::Table;
use super::xlsx::read_workbook;
use crate::limits::{MAX_FILE_BYTES, MAX_ROW_BYTES, check_size, describe_size_limit};

const ZIP_SIGNATURE: &[u8] = b"PK\x03\x04";
/// The container of Excel 97-2003 workbooks, and of encrypted ones of any version.
const COMPOUND_FILE_SIGNATURE: &[u8] = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1";
const COMPOUND_FILE_ENTRY_BYTES: usize = 128;

/// Reads an XLSX workbook, or delimited text in UTF-8 or UTF-16.
pub fn read_file(file: &[u8], options: &ReadOptions) -> Result<Vec<ExtractRow>, String> {
    check_size(file.len(), MAX_FILE_BYTES, "in one file").map_err(format_extract_error)?;
    if file.starts_with(ZIP_SIGNATURE) {
        read_workbook(file, options)
    } else if file.starts_with(COMPOUND_FILE_SIGNATURE) {
        Err(describe_compound_file(file).to_owned())
    } else {
        read_delimited(file, options)
    }
}

fn describe_compound_file(file: &[u8]) -> &'static str {
    let stream_name: Vec<u8> = "EncryptedPackage".encode_utf16().flat_map(u16::to_le_bytes).collect();
    if file.chunks(COMPOUND_FILE_ENTRY_BYTES).any(|entry| entry.starts_with(&stream_name)) {
        "the extract is an encrypted, password-protected workbook; remove the password, and save it as XLSX"
    } else {
        "the extract is in the old Excel 97-2003 format (.xls); save it as XLSX, without a password"
    }
}

/// Reads the rows of a relation, which count from 1. A row is None if it exceeded [`MAX_ROW_BYTES`].
pub fn read_relation(
    column_names: &[String],
    rows: impl Iterator<Item = Option<Vec<String>>>,
    options: &ReadOptions,
) -> Result<Vec<ExtractRow>, String> {
    let mut table = Table::new(options);
    for (line, texts) in (0..).zip(std::iter::once(Some(column_names.to_vec())).chain(rows)) {
        let location = RowLocation { sheet: 1, line };
        let texts = texts.ok_or_else(|| location.format_limit_error(describe_size_limit(MAX_ROW_BYTES, "of text")))?;
        table.add_row(InputRow { location, cells: &collect_text_cells(texts.iter()), is_hidden: false })?;
        if table.get_header().is_none() {
            break;
        }
    }
    table.into_rows()
}
