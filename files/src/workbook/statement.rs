//! A holder's statement, which both parties sign as an «акт сверки».

use super::page::{Cell, Cell::*, Layout, Style, split_sides, write_document};
use super::scope::Scope;
use super::terms::{Operation, get_account_name};
use rust_xlsxwriter::XlsxError;
use serde::Deserialize;
use wallet_core::model::{AccountKind, Money};

#[derive(Deserialize)]
pub struct Heading {
    scope: Scope,
    account_id: String,
    account_kind: AccountKind,
    holder_id: Option<String>,
    holder_name: Option<String>,
    opening: Money,
}

#[derive(Deserialize)]
pub struct Line {
    occurred_at: String,
    /// The booked or the recorded time, as the scope says.
    counted_at: String,
    #[serde(flatten)]
    operation: Operation,
    change: Money,
    reference: Option<String>,
    /// The payout order or the accrual, shown if there is no `reference`.
    source_id: Option<String>,
    deal_id: Option<String>,
    comment: Option<String>,
}

pub fn write_workbook(heading: &Heading, lines: impl Iterator<Item = Line>) -> Result<Vec<u8>, XlsxError> {
    let localize = |text| heading.scope.localize(text);
    let holder = match (&heading.holder_name, &heading.holder_id) {
        (Some(name), Some(id)) => format!("{name} ({id})"),
        (None, Some(id)) => id.clone(),
        (_, None) => localize(["Платформа", "Platform"]).to_owned(),
    };
    let account = format!("{} ({})", localize(get_account_name(heading.account_kind)), heading.account_id);
    let header = [
        ["Дата события", "Event date"],
        if heading.scope.is_booked { ["Дата учёта", "Booked"] } else { ["Дата записи", "Recorded"] },
        ["Операция", "Operation"],
        ["Списано", "Debit"],
        ["Начислено", "Credit"],
        ["Остаток", "Balance"],
        ["Основание", "Reference"],
        ["Сделка", "Deal"],
        ["Комментарий", "Comment"],
    ];
    let layout = Layout {
        sheet_name: ["Выписка", "Statement"],
        title: ["Выписка по счёту (акт сверки взаимных расчётов)", "Account statement"],
        widths: &[17, 17, 30, 16, 16, 16, 31, 31, 30],
        heading_fields: &[(["Владелец", "Holder"], &holder), (["Счёт", "Account"], &account)],
        header: &[&header.map(|title| (title, 1))],
        signatories: [["От организации", "Organization"], ["Владелец счёта", "Holder"]],
    };
    let build_total = |label, [debit, credit, balance]: [Cell<'static>; 3]| {
        [Blank, Blank, Text(localize(label)), debit, credit, balance, Blank, Blank, Blank]
    };
    write_document(&heading.scope, &layout, |page| {
        let opening = [Blank, Blank, Amount(heading.opening)];
        page.write_line(Style::Total, build_total(["Остаток на начало", "Opening balance"], opening))?;
        let (mut debits, mut credits) = (Money::ZERO, Money::ZERO);
        for line in lines {
            let [debit, credit] = split_sides(line.change);
            (debits, credits) = (debits + debit, credits + credit);
            let [debit, credit] = Cell::from_sides([debit, credit]);
            let [source_id, deal_id, comment] =
                [&line.source_id, &line.deal_id, &line.comment].map(|text| text.as_deref().unwrap_or_default());
            let reference = line.reference.as_deref().map_or(Id(source_id), Text);
            let (occurred, counted) = (Time(&line.occurred_at), Time(&line.counted_at));
            let operation = Text(localize(line.operation.get_name()));
            let balance = Amount(heading.opening + credits - debits);
            page.write_line(
                Style::Line,
                [occurred, counted, operation, debit, credit, balance, reference, Id(deal_id), Text(comment)],
            )?;
        }
        let totals = [Amount(debits), Amount(credits), Blank];
        page.write_line(Style::Total, build_total(["Итого за период", "Totals"], totals))?;
        let closing = [Blank, Blank, Amount(heading.opening + credits - debits)];
        page.write_line(Style::Total, build_total(["Остаток на конец", "Closing balance"], closing))
    })
}
