//! The error for a damaged workbook.

pub fn describe_unreadable(cause: impl std::fmt::Display) -> String {
    format!("the extract is not a readable XLSX workbook: {cause}")
}
