//! The general ledger, as a «журнал проводок»: one row per debit and credit pair.

use super::page::{Cell::*, Layout, Style, write_document};
use super::scope::Scope;
use super::terms::{LocalizedText, Operation};
use rust_xlsxwriter::XlsxError;
use serde::Deserialize;
use wallet_core::model::Money;

#[derive(Deserialize)]
pub struct Line {
    booked_at: String,
    seq: String,
    #[serde(flatten)]
    operation: Operation,
    reference: Option<String>,
    debit_code: String,
    debit_holder_name: Option<String>,
    debit_holder_id: Option<String>,
    credit_code: String,
    credit_holder_name: Option<String>,
    credit_holder_id: Option<String>,
    amount: Money,
}

/// One row of titles, so that an accounting system can map the columns by name.
const HEADER: [LocalizedText; 11] = [
    ["Дата", "Date"],
    ["№ записи", "No."],
    ["Содержание", "Operation"],
    ["Документ", "Document"],
    ["Счёт Дт", "Debit code"],
    ["Контрагент Дт", "Debit holder"],
    ["Код контрагента Дт", "Debit holder id"],
    ["Счёт Кт", "Credit code"],
    ["Контрагент Кт", "Credit holder"],
    ["Код контрагента Кт", "Credit holder id"],
    ["Сумма", "Amount"],
];

pub fn write_workbook(scope: &Scope, lines: impl Iterator<Item = Line>) -> Result<Vec<u8>, XlsxError> {
    let layout = Layout {
        sheet_name: ["Проводки", "General ledger"],
        title: ["Журнал проводок", "General ledger"],
        widths: &[19, 11, 28, 22, 20, 24, 31, 20, 24, 31, 18],
        heading_fields: &[],
        header: &[&HEADER.map(|title| (title, 1))],
        signatories: [["Составил", "Prepared by"], ["Главный бухгалтер", "Chief accountant"]],
    };
    write_document(scope, &layout, |page| {
        let mut total = Money::ZERO;
        for line in lines {
            total += line.amount;
            let [reference, debit_name, debit_id, credit_name, credit_id] = [
                &line.reference,
                &line.debit_holder_name,
                &line.debit_holder_id,
                &line.credit_holder_name,
                &line.credit_holder_id,
            ]
            .map(|text| text.as_deref().unwrap_or_default());
            let operation = scope.localize(line.operation.get_name());
            let cells = [Time(&line.booked_at), Text(&line.seq), Text(operation), Text(reference)]
                .into_iter()
                .chain([Text(&line.debit_code), Text(debit_name), Id(debit_id)])
                .chain([Text(&line.credit_code), Text(credit_name), Id(credit_id), Amount(line.amount)]);
            page.write_line(Style::Line, cells)?;
        }
        let label = Text(scope.localize(["Итого", "Total"]));
        page.write_line(Style::Total, [label].into_iter().chain([(); 9].map(|()| Blank)).chain([Amount(total)]))
    })
}
