//! `wallet_internal.holder_history`: one holder's entries, from any point and in either direction.
//!
//! Along an account, versions, transaction ids and recorded times rise together. So the index by version serves
//! all three: a binary search finds where a page starts, and a user's two accounts merge. Only after
//! `wallet.reset_clock` are there times out of order, which the query says with `times_rise`.

use super::history;
use crate::pg::TableName;
use crate::pg::foreign_scan::{RowSource, ScanRequest};
use crate::pg::{Index, NewRow, Row, ScanKey, Snapshot};
use std::ops::{Bound, Range};
use uuid::Uuid;
use wallet_core::model::{AccountKey, AccountKind, Money, Named, Timestamp};

/// How many entries are read at a time. The indexes are not kept open between two calls of the executor.
const BATCH_SIZE: i64 = 32;

pub struct HolderHistory;

pub struct Line {
    account: AccountKey,
    version: i64,
    transaction_id: Uuid,
    created_at: Timestamp,
    direction: String,
    amount: Money,
    balance_after: Money,
}

type Lines = Box<dyn Iterator<Item = Line>>;

impl RowSource for HolderHistory {
    /// With `times_rise`, which Postgres checks like any other column.
    type Row = (Line, bool);
    /// No transaction touches two accounts of one holder.
    const ORDERS: &[(&str, bool)] = &[("transaction_id", true), ("created_at", true), ("account_version", false)];

    fn scan(request: &ScanRequest) -> Box<dyn Iterator<Item = Self::Row>> {
        let key: fn(&Line) -> (i64, Uuid) = match request.order {
            "account_version" => |line| (line.version, line.transaction_id),
            "created_at" => |line| (line.created_at.0, line.transaction_id),
            _ => |line| (0, line.transaction_id),
        };
        let (descending, times_rise) = (request.descending, request.get_values::<bool>("times_rise") == [true]);
        let read_sorted = |account| {
            let versions = find_version_range(account, request, times_rise);
            if request.order == "created_at" && !times_rise {
                let mut lines = Journal::open().read_lines(account, versions);
                lines.sort_by(|a, b| if descending { key(b).cmp(&key(a)) } else { key(a).cmp(&key(b)) });
                Box::new(lines.into_iter())
            } else {
                read_in_batches(account, versions, descending)
            }
        };
        let mut account_lines: Vec<_> = list_accounts(request).map(read_sorted).map(Iterator::peekable).collect();
        Box::new(std::iter::from_fn(move || {
            let heads =
                account_lines.iter_mut().enumerate().filter_map(|(index, lines)| Some((key(lines.peek()?), index)));
            let (_, index) = if descending { heads.max() } else { heads.min() }?;
            Some((account_lines[index].next()?, times_rise))
        }))
    }

    fn write((line, times_rise): &Self::Row, row: &mut NewRow) {
        row.set("holder_user_id", line.account.get_holder_user_id());
        row.set("holder_company_id", line.account.get_holder_company_id());
        row.set("account_id", line.account.id);
        row.set("account_kind", line.account.kind.name());
        row.set("account_version", line.version);
        row.set("transaction_id", line.transaction_id);
        row.set("created_at", line.created_at);
        row.set("direction", line.direction.as_str());
        row.set("amount", line.amount);
        row.set("balance_after", line.balance_after);
        row.set("times_rise", *times_rise);
    }
}

/// With no holder named, there are none.
fn list_accounts(request: &ScanRequest) -> impl Iterator<Item = AccountKey> {
    let kinds = [
        ("holder_user_id", AccountKind::AgentCommission),
        ("holder_user_id", AccountKind::ReferralCommission),
        ("holder_company_id", AccountKind::AgencyCommission),
    ];
    let build_key = |(column, kind)| Some(AccountKey::new(kind, Some(request.get_values(column).pop()?)));
    kinds.into_iter().filter_map(build_key).filter(|account| {
        request.get_values::<Uuid>("account_id").iter().all(|id| *id == account.id)
            && request.get_values::<String>("account_kind").iter().all(|kind| kind == account.kind.name())
    })
}

/// The versions of the account that the request's conditions leave.
fn find_version_range(account: AccountKey, request: &ScanRequest, times_rise: bool) -> Range<i64> {
    let newest = history::find_account(account.id).map(|account| account.version);
    let mut versions = 1..newest.unwrap_or(0) + 1;
    for range in request.get_ranges("account_version") {
        narrow_range(&mut versions, range, Some);
    }
    let mut journal = Journal::open();
    for range in request.get_ranges("transaction_id") {
        narrow_range(&mut versions, range, |index| {
            Some(journal.read_lines(account, index..index + 1).pop()?.transaction_id)
        });
    }
    for range in request.get_ranges("created_at").into_iter().filter(|_| times_rise) {
        narrow_range(&mut versions, range, |index| {
            Some(journal.read_lines(account, index..index + 1).pop()?.created_at)
        });
    }
    versions
}

/// Keeps the versions whose value is in the range. Values rise with versions.
fn narrow_range<T: Ord>(
    versions: &mut Range<i64>,
    range: (Bound<T>, Bound<T>),
    mut value: impl FnMut(i64) -> Option<T>,
) {
    let mut find_first_above = |Range { mut start, mut end }: Range<i64>, limit: T, is_inclusive: bool| {
        while start < end {
            let middle = start.midpoint(end);
            let is_above = value(middle).is_none_or(|value| value > limit || is_inclusive && value == limit);
            if is_above { end = middle } else { start = middle + 1 }
        }
        start
    };
    versions.start = match range.0 {
        Bound::Included(limit) => find_first_above(versions.clone(), limit, true),
        Bound::Excluded(limit) => find_first_above(versions.clone(), limit, false),
        Bound::Unbounded => versions.start,
    };
    versions.end = match range.1 {
        Bound::Included(limit) => find_first_above(versions.clone(), limit, false),
        Bound::Excluded(limit) => find_first_above(versions.clone(), limit, true),
        Bound::Unbounded => versions.end,
    };
}

fn read_in_batches(account: AccountKey, Range { start, end }: Range<i64>, descending: bool) -> Lines {
    let offsets = (0..end - start).step_by(BATCH_SIZE as usize);
    let batch = move |versions| Journal::open().read_lines(account, versions).into_iter();
    if descending {
        Box::new(offsets.flat_map(move |offset| batch(start.max(end - offset - BATCH_SIZE)..end - offset).rev()))
    } else {
        Box::new(offsets.flat_map(move |offset| batch(start + offset..end.min(start + offset + BATCH_SIZE))))
    }
}

struct Journal {
    entries: Index<2>,
    transactions: Index,
}

impl Journal {
    fn open() -> Self {
        let transactions =
            Index::open(TableName::in_wallet(c"ledger_transactions"), c"ledger_transactions_pkey", Snapshot::Statement);
        Self {
            entries: Index::open(TableName::in_wallet(c"ledger_entries"), c"ledger_entries_pkey", Snapshot::Statement),
            transactions,
        }
    }

    fn read_lines(&mut self, account: AccountKey, versions: Range<i64>) -> Vec<Line> {
        let entry = |row: &Row| Line {
            account,
            transaction_id: row.get("transaction_id"),
            version: row.get("account_version"),
            direction: row.get("direction"),
            amount: row.get("amount_value"),
            balance_after: row.get("balance_after_value"),
            created_at: Timestamp(0),
        };
        let with_created_at = |line: Line| {
            let transaction = self.transactions.seek([ScanKey::equal(line.transaction_id)]);
            Some(Line { created_at: transaction.next(|row| row.get("created_at"))?, ..line })
        };
        let entries =
            self.entries.seek([ScanKey::equal(account.id), ScanKey::at_least(versions.start)]).read_remaining(entry);
        entries.take_while(|line| line.version < versions.end).filter_map(with_created_at).collect()
    }
}
