//! Values that a backend derives from the catalog, and keeps until that changes.

use foldhash::HashMap;
use pgrx::pg_guard;
use pgrx::pg_sys::SysCacheIdentifier::{CONSTROID, NAMESPACEOID, PROCOID, TYPEOID};
use pgrx::pg_sys::{self, Datum, Oid};
use std::cell::{Cell, RefCell};
use std::ffi::c_int;
use std::hash::Hash;

thread_local! {
    /// The relations that any cached value depends on.
    static RELATIONS: RefCell<Vec<Oid>> = const { RefCell::new(Vec::new()) };
    /// PostgreSQL may call an invalidation callback at any catalog access, so the callbacks only increment this.
    static GENERATION: Cell<u64> = const { Cell::new(0) };
}

/// For `_PG_init`.
pub fn register_invalidation_callbacks() {
    // SAFETY: the callbacks can run at any time.
    unsafe {
        pg_sys::CacheRegisterRelcacheCallback(Some(invalidate_relation), Datum::null());
        for cache in [CONSTROID, NAMESPACEOID, PROCOID, TYPEOID] {
            pg_sys::CacheRegisterSyscacheCallback(cache as c_int, Some(invalidate_all), Datum::null());
        }
    }
}

#[pg_guard]
extern "C-unwind" fn invalidate_relation(_argument: Datum, relation: Oid) {
    if relation == pg_sys::InvalidOid || RELATIONS.with_borrow(|relations| relations.contains(&relation)) {
        invalidate();
    }
}

#[pg_guard]
extern "C-unwind" fn invalidate_all(_argument: Datum, _cache: c_int, _hash: u32) {
    invalidate();
}

fn invalidate() {
    GENERATION.set(GENERATION.get() + 1);
    RELATIONS.with_borrow_mut(Vec::clear);
}

/// Each value is stored with the generation in which its load began.
pub(super) struct CatalogCache<K, V>(RefCell<HashMap<K, (u64, V)>>);

impl<K: Eq + Hash, V: Clone> CatalogCache<K, V> {
    pub fn new() -> Self {
        Self(RefCell::default())
    }

    /// `load` gives the value and the relation that it depends on. A value with `InvalidOid` is not cached.
    pub fn get_or_load(&self, key: K, load: impl FnOnce() -> (V, Oid)) -> V {
        let generation = GENERATION.get();
        if let Some((_, value)) = self.0.borrow().get(&key).filter(|(loaded_in, _)| *loaded_in == generation) {
            return value.clone();
        }
        let (value, relation) = load();
        if relation != pg_sys::InvalidOid {
            RELATIONS.with_borrow_mut(|relations| relations.push(relation));
            let mut values = self.0.borrow_mut();
            values.retain(|_, (loaded_in, _)| *loaded_in == generation);
            values.insert(key, (generation, value.clone()));
        }
        value
    }
}
