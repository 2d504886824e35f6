//! Merged cells. The value of a range applies to each of its rows, in its first column.

use super::archive::Part;
use super::error::describe_unreadable;
use super::xml::Node;
use crate::extract::cell::Cell;
use crate::extract::location::format_extract_error;
use crate::limits::{MAX_COLUMNS, MAX_MERGED_RANGES, check_count};
use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

/// The line and the column index of a name such as `E2`.
pub fn parse_cell_name(name: &str) -> Result<(u32, usize), String> {
    let (letters, digits) = name.split_at(name.bytes().take_while(u8::is_ascii_alphabetic).count().min(3));
    let add_letter = |number, letter: u8| number * 26 + usize::from(letter.to_ascii_uppercase() - b'A') + 1;
    match (digits.parse(), letters.bytes().fold(0, add_letter)) {
        (Ok(line @ 1..), column_number @ 1..=MAX_COLUMNS) => Ok((line, column_number - 1)),
        _ => Err(describe_unreadable("a cell's name is invalid, or beyond the last column")),
    }
}

/// Ordered by `first_line`.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct MergedRange {
    first_line: u32,
    last_line: u32,
    first_column: usize,
    last_column: usize,
}

pub struct MergedRanges<'a> {
    pending: BinaryHeap<Reverse<MergedRange>>,
    /// Those that cover the current line, by first column, each with its value.
    active: BTreeMap<usize, (MergedRange, Option<Cell<'a>>)>,
}

impl<'a> MergedRanges<'a> {
    /// A pass of its own, since a sheet lists its ranges after its cells.
    pub fn read(sheet: &Part) -> Result<Self, String> {
        let mut pending = BinaryHeap::new();
        sheet.walk(|path, node| {
            if let ("/worksheet/mergeCells/mergeCell", Node::Start(element)) = (path, node)
                && let Some((first, last)) = element.get_text("ref")?.split_once(':')
            {
                check_count(pending.len() + 1, MAX_MERGED_RANGES, "merged ranges in a sheet")
                    .map_err(format_extract_error)?;
                let ((first_line, first_column), (last_line, last_column)) =
                    (parse_cell_name(first)?, parse_cell_name(last)?);
                if last_line < first_line || last_column < first_column {
                    return Err(describe_unreadable("a merged range ends before it starts"));
                }
                pending.push(Reverse(MergedRange { first_line, last_line, first_column, last_column }));
            }
            Ok(())
        })?;
        Ok(Self { pending, active: BTreeMap::new() })
    }

    /// Makes `cells`, which are sorted by column, what a spreadsheet displays on `line`. Lines must ascend.
    pub fn apply(&mut self, line: u32, cells: &mut Vec<Cell<'a>>) -> Result<(), String> {
        self.active.retain(|_, (range, _)| range.last_line >= line);
        while self.pending.peek().is_some_and(|Reverse(range)| range.first_line <= line)
            && let Some(Reverse(range)) = self.pending.pop()
        {
            if range.last_line >= line {
                self.activate(range, line, cells)?;
            }
        }
        // A covered cell may keep a value from before the merge, which nobody sees.
        cells.retain(|cell| {
            self.find_covering_range(cell.column_index, cell.column_index)
                .is_none_or(|range| (range.first_line, range.first_column) == (line, cell.column_index))
        });
        if !cells.is_empty() {
            let earlier_ranges = self.active.values().filter(|(range, _)| range.first_line < line);
            cells.extend(earlier_ranges.filter_map(|(_, value)| value.clone()));
            cells.sort_by_key(|cell| cell.column_index);
        }
        Ok(())
    }

    fn activate(&mut self, range: MergedRange, line: u32, cells: &[Cell<'a>]) -> Result<(), String> {
        if self.find_covering_range(range.first_column, range.last_column).is_some() {
            return Err(describe_unreadable(format_args!("merged ranges overlap on line {line}")));
        }
        let index = cells.binary_search_by_key(&range.first_column, |cell| cell.column_index).ok();
        let value = index.filter(|_| range.first_line == line).map(|index| cells[index].clone());
        self.active.insert(range.first_column, (range, value.map(|cell| Cell { is_merged_copy: true, ..cell })));
        Ok(())
    }

    fn find_covering_range(&self, first_column: usize, last_column: usize) -> Option<&MergedRange> {
        let (_, (range, _)) = self.active.range(..=last_column).next_back()?;
        (range.last_column >= first_column).then_some(range)
    }
}
