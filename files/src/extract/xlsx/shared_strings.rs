//! The table of strings that cells refer to by index.

use super::archive::Part;
use super::xml::{Node, decode_escapes};
use crate::extract::cell::trim_invisible;
use crate::extract::location::format_extract_error;
use crate::limits::{MAX_ROW_BYTES, MAX_SHARED_STRING_BYTES, check_size};

#[derive(Default)]
pub struct SharedStrings {
    text: String,
    /// Where each string ends in `text`.
    ends: Vec<u32>,
}

impl SharedStrings {
    pub fn read(part: &Part) -> Result<Self, String> {
        let (mut strings, mut current) = (Self::default(), String::new());
        part.walk(|path, node| {
            match (path, node) {
                ("/sst/si/t" | "/sst/si/r/t", Node::Text(text)) => {
                    check_size(current.len() + text.len(), MAX_ROW_BYTES, "in one cell")
                        .map_err(format_extract_error)?;
                    current += text;
                }
                ("/sst/si", Node::End) => {
                    let byte_count = strings.text.len() + size_of_val(&strings.ends[..]) + current.len();
                    check_size(byte_count, MAX_SHARED_STRING_BYTES, "of shared strings")
                        .map_err(format_extract_error)?;
                    // Trimmed here, or each use of a string of spaces would scan it without counting against a limit.
                    strings.text += trim_invisible(&decode_escapes(&current));
                    strings.ends.push(strings.text.len() as u32);
                    current.clear();
                }
                _ => {}
            }
            Ok(())
        })?;
        Ok(strings)
    }

    pub fn get(&self, index: usize) -> Option<&str> {
        let end = *self.ends.get(index)?;
        let start = index.checked_sub(1).map_or(0, |previous| self.ends[previous]);
        Some(&self.text[start as usize..end as usize])
    }
}
