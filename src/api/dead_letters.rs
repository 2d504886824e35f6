//! What the reports on dead letters need from the parser and the rules.

use super::uuids::to_pg_uuid;
use crate::ledger::Ledger;
use crate::pg::Amount;
use pgrx::prelude::*;
use wallet_core::engine::PendingChange;
use wallet_core::model::Named;
use wallet_core::operations::{PayloadSummary, Settlement};

type Id = Option<pgrx::Uuid>;

#[pg_extern(sql = false)]
fn list_dead_letter_claims(
    dead_letter_id: i64,
) -> TableIterator<'static, (name!(kind, &'static str), name!(source_id, Id), name!(amount, Option<Amount>))> {
    let summaries = Ledger::with_snapshot(|engine| engine.list_dead_letter_summaries(dead_letter_id));
    let to_row =
        |summary: PayloadSummary| (summary.kind.name(), summary.source_id.map(to_pg_uuid), summary.amount.map(Amount));
    TableIterator::new(summaries.into_iter().map(to_row))
}

#[pg_extern(sql = false)]
fn list_dead_letter_changes(
    dead_letter_id: i64,
) -> TableIterator<
    'static,
    (
        name!(kind, &'static str),
        name!(source_id, Id),
        name!(account_id, pgrx::Uuid),
        name!(account_kind, &'static str),
        name!(holder_id, Id),
        name!(change, Option<Amount>),
        name!(posted, bool),
        name!(operation_kind, Option<&'static str>),
        name!(key_source_id, Id),
    ),
> {
    let changes = Ledger::with_snapshot(|engine| engine.list_pending_changes(dead_letter_id));
    TableIterator::new(changes.into_iter().flat_map(|PendingChange { summary, is_posted }| {
        let key = summary.get_key();
        summary.changes.into_iter().map(move |(account, change)| {
            (
                summary.kind.name(),
                summary.source_id.map(to_pg_uuid),
                to_pg_uuid(account.id),
                account.kind.name(),
                account.holder.map(to_pg_uuid),
                change.map(Amount),
                is_posted,
                key.map(|key| key.kind.name()),
                key.map(|key| to_pg_uuid(key.source_id)),
            )
        })
    }))
}

#[pg_extern(sql = false)]
fn list_dead_letter_settlements(
    dead_letter_id: i64,
) -> TableIterator<
    'static,
    (
        name!(kind, &'static str),
        name!(source_id, pgrx::Uuid),
        name!(account_id, pgrx::Uuid),
        name!(change, Amount),
        name!(transaction_id, pgrx::Uuid),
    ),
> {
    let settlements = Ledger::with_snapshot(|engine| engine.list_dead_letter_settlements(dead_letter_id));
    TableIterator::new(settlements.into_iter().map(|Settlement { source, leg, transaction_id, .. }| {
        (
            source.kind.name(),
            to_pg_uuid(source.id),
            to_pg_uuid(leg.account.id),
            Amount(leg.change),
            to_pg_uuid(transaction_id),
        )
    }))
}

#[pg_extern(sql = false)]
fn list_dead_letter_shortfalls(
    dead_letter_id: i64,
) -> TableIterator<
    'static,
    (
        name!(account_id, pgrx::Uuid),
        name!(account_kind, &'static str),
        name!(holder_id, Id),
        name!(needed, Amount),
        name!(balance, Amount),
    ),
> {
    let shortfalls = Ledger::with_snapshot(|engine| engine.list_dead_letter_shortfalls(dead_letter_id));
    TableIterator::new(shortfalls.into_iter().map(|(debit, balance)| {
        let account = debit.account;
        (
            to_pg_uuid(account.id),
            account.kind.name(),
            account.holder.map(to_pg_uuid),
            Amount(-debit.change),
            Amount(balance),
        )
    }))
}
