//! The ZIP container of a workbook.

use super::error::describe_unreadable;
use super::xml::{Node, walk_xml};
use crate::extract::location::format_extract_error;
use crate::interrupt::CheckInterrupts;
use crate::limits::{MAX_UNPACKED_BYTES, MAX_ZIP_DIRECTORY_BYTES, check_size, describe_size_limit};
use foldhash::HashMap;
use std::cell::Cell;
use std::io::{self, Cursor, Read, Seek, SeekFrom};
use zip::ZipReadOptions;
use zip::read::Config;
use zip::result::ZipError;
use zip::unstable::read::ZipIterable;

pub struct Archive<'a> {
    /// By normalized name.
    parts: HashMap<String, Part<'a>>,
    /// The total size of the parts that were handed out.
    unpacked_bytes: usize,
}

#[derive(Clone, Copy)]
pub struct Part<'a> {
    file: &'a [u8],
    entry_index: usize,
    declared_size: u64,
    check_interrupts: CheckInterrupts<'a>,
}

/// Part names ignore case, and some writers use backslashes.
fn normalize_part_name(name: &str) -> String {
    name.replace('\\', "/").trim_start_matches('/').to_lowercase()
}

impl<'a> Archive<'a> {
    pub fn open(file: &'a [u8], check_interrupts: CheckInterrupts<'a>) -> Result<Self, String> {
        let remaining_bytes = Cell::new(MAX_ZIP_DIRECTORY_BYTES);
        let reader = MeteredReader { input: Cursor::new(file), remaining_bytes: &remaining_bytes, check_interrupts };
        // ZipArchive would allocate for the declared number of entries at once.
        let parts = ZipIterable::try_new(reader, Config::default()).and_then(|mut directory| {
            let mut parts = HashMap::default();
            for (entry_index, entry) in directory.files()?.enumerate() {
                let entry = entry?;
                if entry.encrypted() {
                    return Err(io::Error::other("it is password-protected").into());
                }
                let part = Part { file, entry_index, declared_size: entry.size(), check_interrupts };
                if parts.insert(normalize_part_name(&entry.name()?), part).is_some() {
                    return Err(io::Error::other("two parts have the same name").into());
                }
            }
            Ok(parts)
        });
        match parts {
            Ok(parts) => Ok(Self { parts, unpacked_bytes: 0 }),
            Err(_) if remaining_bytes.get() == 0 => Err(describe_unreadable(format_args!(
                "it is truncated, or {}",
                describe_size_limit(MAX_ZIP_DIRECTORY_BYTES, "of ZIP directory")
            ))),
            Err(error) => Err(describe_unreadable(error)),
        }
    }

    /// Counts the part's size against [`MAX_UNPACKED_BYTES`], each time that it is asked for.
    pub fn find_part(&mut self, name: &str) -> Result<Option<Part<'a>>, String> {
        let Some(part) = self.parts.get(&normalize_part_name(name)) else { return Ok(None) };
        self.unpacked_bytes = self.unpacked_bytes.saturating_add(part.declared_size.try_into().unwrap_or(usize::MAX));
        check_size(self.unpacked_bytes, MAX_UNPACKED_BYTES, "once unpacked").map_err(format_extract_error)?;
        Ok(Some(*part))
    }

    pub fn get_part(&mut self, name: &str) -> Result<Part<'a>, String> {
        self.find_part(name)?.ok_or_else(|| describe_unreadable(format_args!("it has no part {name}; save it as XLSX")))
    }
}

impl Part<'_> {
    /// See [`walk_xml`].
    pub fn walk(&self, visit: impl FnMut(&str, Node) -> Result<(), String>) -> Result<(), String> {
        let Self { file, entry_index, declared_size, check_interrupts } = *self;
        let remaining_bytes = Cell::new(usize::MAX);
        let mut reader =
            MeteredReader { input: Cursor::new(file), remaining_bytes: &remaining_bytes, check_interrupts };
        let entry = ZipIterable::try_new(&mut reader, Config::default())
            .and_then(|mut directory| directory.files()?.nth(entry_index).unwrap_or(Err(ZipError::FileNotFound)));
        let content = entry
            .and_then(|entry| entry.with_reader(&mut reader, ZipReadOptions::new()))
            .map_err(describe_unreadable)?;
        // The declared size may be false. The extra byte lets the reader reach the end, where it checks the CRC.
        walk_xml(content.take(declared_size + 1), check_interrupts, visit)
    }
}

/// Makes the loops inside the `zip` crate cancellable, and bounds what they can read.
struct MeteredReader<'a> {
    input: Cursor<&'a [u8]>,
    remaining_bytes: &'a Cell<usize>,
    check_interrupts: CheckInterrupts<'a>,
}

impl Read for MeteredReader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        (self.check_interrupts)();
        if self.remaining_bytes.get() == 0 {
            return Err(io::ErrorKind::QuotaExceeded.into());
        }
        let byte_count = self.input.read(buffer)?;
        self.remaining_bytes.update(|remaining| remaining.saturating_sub(byte_count));
        Ok(byte_count)
    }
}

impl Seek for MeteredReader<'_> {
    fn seek(&mut self, position: SeekFrom) -> io::Result<u64> {
        self.input.seek(position)
    }
}
