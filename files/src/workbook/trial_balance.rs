//! The trial balance, as an «оборотно-сальдовая ведомость».

use super::page::{Cell, Layout, Page, Style, WriteResult, split_sides, write_document};
use super::scope::Scope;
use super::terms::{LocalizedText, get_account_name};
use rust_xlsxwriter::XlsxError;
use serde::Deserialize;
use wallet_core::model::{AccountKind, Money};

#[derive(Deserialize)]
pub struct Line {
    account_kind: AccountKind,
    holder_id: Option<String>,
    holder_name: Option<String>,
    opening: Money,
    debit: Money,
    credit: Money,
}

/// The opening balance, the turnover and the closing balance, each as a debit and a credit.
#[derive(Clone, Copy, Default)]
struct Amounts([[Money; 2]; 3]);

impl Amounts {
    fn from_line(line: &Line) -> Self {
        Self([
            split_sides(line.opening),
            [line.debit, line.credit],
            split_sides(line.opening + line.credit - line.debit),
        ])
    }

    fn add(&mut self, other: Self) {
        for (sum, figure) in self.0.as_flattened_mut().iter_mut().zip(other.0.as_flattened()) {
            *sum += *figure;
        }
    }

    fn write(self, page: &mut Page, style: Style, name: &str, id: &str) -> WriteResult {
        let figures = self.0.into_iter().flat_map(|pair| match style {
            Style::Line => Cell::from_sides(pair),
            Style::Total => pair.map(Cell::Amount),
        });
        page.write_line(style, [Cell::Text(name), Cell::Id(id)].into_iter().chain(figures))
    }
}

const DEBIT: (LocalizedText, u16) = (["Дебет", "Debit"], 1);
const CREDIT: (LocalizedText, u16) = (["Кредит", "Credit"], 1);
const HEADER: [&[(LocalizedText, u16)]; 2] = [
    &[
        (["Счёт", "Account"], 2),
        (["Сальдо на начало периода", "Opening balance"], 2),
        (["Обороты за период", "Turnover"], 2),
        (["Сальдо на конец периода", "Closing balance"], 2),
    ],
    &[(["Владелец", "Holder"], 1), (["Идентификатор", "Id"], 1), DEBIT, CREDIT, DEBIT, CREDIT, DEBIT, CREDIT],
];

/// The lines come grouped by kind of account.
pub fn write_workbook(scope: &Scope, lines: impl Iterator<Item = Line>) -> Result<Vec<u8>, XlsxError> {
    let localize = |text| scope.localize(text);
    let layout = Layout {
        sheet_name: ["ОСВ", "Trial balance"],
        title: ["Оборотно-сальдовая ведомость", "Trial balance"],
        widths: &[38, 31, 18, 18, 18, 18, 18, 18],
        heading_fields: &[],
        header: &HEADER,
        signatories: [["Составил", "Prepared by"], ["Главный бухгалтер", "Chief accountant"]],
    };
    write_document(scope, &layout, |page| {
        let (mut lines, mut total) = (lines.peekable(), Amounts::default());
        while let Some(kind) = lines.peek().map(|line| line.account_kind) {
            let (name, mut subtotal) = (localize(get_account_name(kind)), Amounts::default());
            page.write_line(Style::Total, [Cell::Text(name)].into_iter().chain([(); 7].map(|()| Cell::Blank)))?;
            while let Some(line) = lines.next_if(|line| line.account_kind == kind) {
                let unnamed = if line.holder_id.is_some() {
                    ["Имя не указано", "No name"]
                } else {
                    ["Платформа", "Platform"]
                };
                let holder = line.holder_name.as_deref().unwrap_or(localize(unnamed));
                Amounts::from_line(&line).write(
                    page,
                    Style::Line,
                    holder,
                    line.holder_id.as_deref().unwrap_or_default(),
                )?;
                subtotal.add(Amounts::from_line(&line));
            }
            subtotal.write(page, Style::Total, &format!("{}: {name}", localize(["Итого", "Subtotal"])), "")?;
            total.add(subtotal);
        }
        total.write(page, Style::Total, localize(["Всего", "Total"]), "")
    })
}
