//! The optional columns that tie a source to its contract, deal, receipt, accrual and payout order.

use super::cell::{Cell, CellType, InputRow};
use super::header::{Column, Header};
use super::row::References;
use crate::limits::{MAX_REFERENCE_CHARS, check_count};
use uuid::Uuid;

/// A spreadsheet's number has lost digits from here on.
const FIRST_INEXACT_NUMBER: f64 = 1e15;

/// None if the row has none of them.
pub fn read_references(header: &Header, row: InputRow) -> Result<Option<Box<References>>, String> {
    let read_id = |column: Column| match header.read_text(row, column)? {
        "" => Ok(None),
        text => match Uuid::try_parse(text) {
            Ok(id) => Ok((!id.is_nil()).then_some(id)),
            Err(_) => Err(format!("{} is not a GUID; correct it, or rename the column to skip it", column.name())),
        },
    };
    let reference = header.read_cell(row, Column::Reference)?.map(read_reference).transpose();
    let references = References {
        reference: reference.map_err(|error| format!("reference {error}"))?,
        deal_id: read_id(Column::DealId)?,
        receipt_id: read_id(Column::ReceiptId)?,
        accrual_id: read_id(Column::AccrualId)?,
        payout_order_id: read_id(Column::PayoutOrderId)?,
    };
    Ok((references != References::default()).then(|| Box::new(references)))
}

fn read_reference(cell: &Cell) -> Result<String, String> {
    check_count(cell.text.chars().count(), MAX_REFERENCE_CHARS, "characters")?;
    let is_unreadable = |character: char| {
        character == char::REPLACEMENT_CHARACTER || (character.is_control() && !character.is_whitespace())
    };
    match cell.cell_type {
        CellType::Date => Err("was converted to a date; format the column as text, and enter it again".to_owned()),
        CellType::Number { value, .. } if value.abs() >= FIRST_INEXACT_NUMBER => {
            Err("was rounded as a number; format the column as text, and enter it again".to_owned())
        }
        _ if cell.text.contains(is_unreadable) => Err("has an unreadable character".to_owned()),
        // A search for a reference is typed with plain spaces.
        _ => Ok(cell.text.replace(char::is_whitespace, " ")),
    }
}

/// Fills the empty members of `merged` from `other`. The error is the column on which they disagree.
pub fn merge_references(merged: &mut References, other: &References) -> Result<(), Column> {
    merge_value(&mut merged.reference, other.reference.as_ref(), Column::Reference)?;
    merge_value(&mut merged.deal_id, other.deal_id.as_ref(), Column::DealId)?;
    merge_value(&mut merged.receipt_id, other.receipt_id.as_ref(), Column::ReceiptId)?;
    merge_value(&mut merged.accrual_id, other.accrual_id.as_ref(), Column::AccrualId)?;
    merge_value(&mut merged.payout_order_id, other.payout_order_id.as_ref(), Column::PayoutOrderId)
}

/// The error is `column`, if both have a value and the values differ.
pub fn merge_value<T: Clone + PartialEq>(
    merged: &mut Option<T>,
    other: Option<&T>,
    column: Column,
) -> Result<(), Column> {
    match other {
        Some(value) if merged.get_or_insert_with(|| value.clone()) != value => Err(column),
        _ => Ok(()),
    }
}
