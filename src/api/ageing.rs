//! The allocation of payouts, for `wallet.ageing` and `wallet.accruals`.

use super::uuids::{from_pg_uuid, to_pg_uuid};
use crate::pg::Amount;
use foldhash::HashMap;
use pgrx::prelude::*;
use pgrx::{PgXactCallbackEvent, register_xact_callback};
use std::cell::RefCell;
use uuid::Uuid;
use wallet_core::model::{Allocation, Money, Movement, OpeningBalance};

type Time = TimestampWithTimeZone;

/// The inverse of `wallet_internal.encode_movement`, for a concatenation of its results.
fn decode_movements(bytes: &[u8]) -> Vec<Movement> {
    let decode_movement = |record: &[u8; 57]| {
        let (ids, numbers) = (record[..32].as_chunks().0, record[32..].as_chunks().0);
        let [since, since_seq, kopecks] = [0, 1, 2].map(|index| i64::from_be_bytes(numbers[index]));
        Movement {
            lot: Uuid::from_bytes(ids[0]),
            debit_key: Uuid::from_bytes(ids[1]),
            age: (since, since_seq),
            change: Money(kopecks.into()),
            is_refund: record[56] != 0,
        }
    };
    bytes.as_chunks().0.iter().map(decode_movement).collect()
}

fn compute_allocation(movements: &[u8], opening_kopecks: Option<i64>, earned_by: Option<Time>) -> Allocation {
    let to_opening =
        |(kopecks, time): (i64, Time)| OpeningBalance { amount: Money(kopecks.into()), earned_by: time.into() };
    Allocation::from_movements(opening_kopecks.zip(earned_by).map(to_opening), decode_movements(movements))
}

/// `movements` are one account's, in order.
#[pg_extern(sql = false)]
fn allocate_payouts(
    movements: &[u8],
    opening_kopecks: Option<i64>,
    earned_by: Option<Time>,
) -> TableIterator<'static, (name!(lot, Option<pgrx::Uuid>), name!(since, Option<Time>), name!(owed, Amount))> {
    let allocation = compute_allocation(movements, opening_kopecks, earned_by);
    let rows = allocation.list_owed().map(|(lot, owed)| {
        let since = lot.map(|(_, (since, _))| Time::try_from(since).expect("a timestamp from the journal"));
        (lot.map(|(id, _)| to_pg_uuid(id)), since, Amount(owed))
    });
    TableIterator::new(rows.collect::<Vec<_>>())
}

/// The allocation over an account's newest `entry_count` entries.
struct CachedAllocation {
    allocation: Allocation,
    entry_count: i64,
    has_spill: Option<bool>,
}

thread_local! {
    /// Lets a scan of many accruals read each account once. It lasts until the transaction ends.
    static ALLOCATIONS: RefCell<Option<HashMap<Vec<u8>, CachedAllocation>>> = const { RefCell::new(None) };
}

#[pg_extern(sql = false)]
fn cache_allocation(
    cache_key: Vec<u8>,
    entry_count: i64,
    has_spill: Option<bool>,
    movements: Option<&[u8]>,
    opening_kopecks: Option<i64>,
    earned_by: Option<Time>,
) {
    let allocation = compute_allocation(movements.unwrap_or_default(), opening_kopecks, earned_by);
    let create_cache = || {
        for event in [PgXactCallbackEvent::Commit, PgXactCallbackEvent::Abort, PgXactCallbackEvent::Prepare] {
            register_xact_callback(event, || ALLOCATIONS.set(None));
        }
        HashMap::default()
    };
    let cached = CachedAllocation { allocation, entry_count, has_spill };
    ALLOCATIONS.with_borrow_mut(|cache| cache.get_or_insert_with(create_cache).insert(cache_key, cached));
}

/// `outstanding` is null if the cached entries do not determine the accrual.
#[pg_extern(sql = false)]
fn find_cached_allocation(
    cache_key: &[u8],
    accrual_id: pgrx::Uuid,
) -> TableIterator<'static, (name!(outstanding, Option<Amount>), name!(entry_count, i64), name!(has_spill, Option<bool>))>
{
    let to_row = |cached: &CachedAllocation| {
        (cached.allocation.get_owed(from_pg_uuid(accrual_id)).map(Amount), cached.entry_count, cached.has_spill)
    };
    TableIterator::new(ALLOCATIONS.with_borrow(|cache| cache.as_ref()?.get(cache_key).map(to_row)))
}
