//! Resolves, locks and opens a table by name.

use super::catalog_cache::CatalogCache;
use pgrx::pg_sys;
use std::ffi::CStr;

pub(super) const NO_LOCK: pg_sys::LOCKMODE = pg_sys::NoLock.cast_signed();

thread_local! {
    /// By the names of the schema and the relation.
    static OIDS: CatalogCache<(&'static CStr, &'static CStr), pg_sys::Oid> = CatalogCache::new();
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Snapshot {
    /// All that is committed, and this transaction's own writes. Stable only under the posting lock.
    Latest,
    /// The snapshot of the calling statement.
    Statement,
}

#[derive(Clone, Copy)]
pub struct TableName {
    pub schema: &'static CStr,
    pub name: &'static CStr,
}

impl TableName {
    pub const fn in_wallet(name: &'static CStr) -> Self {
        Self { schema: c"wallet", name }
    }

    fn find_relation_oid(self, relation: &'static CStr) -> pg_sys::Oid {
        // SAFETY: both names are C strings that outlive the calls.
        let load = || unsafe {
            let oid =
                pg_sys::get_relname_relid(relation.as_ptr(), pg_sys::get_namespace_oid(self.schema.as_ptr(), false));
            (oid, oid)
        };
        OIDS.with(|oids| oids.get_or_load((self.schema, relation), load))
    }

    pub fn has_index(self, index: &'static CStr) -> bool {
        self.find_relation_oid(index) != pg_sys::InvalidOid
    }

    /// `relation` names the table itself, or an index on it.
    pub(super) fn get_relation_oid(self, relation: &'static CStr) -> pg_sys::Oid {
        let oid = self.find_relation_oid(relation);
        assert!(
            oid != pg_sys::InvalidOid,
            "wallet_ext needs {relation:?} in schema {:?}, which was dropped or renamed",
            self.schema
        );
        oid
    }

    /// Takes the lock that a write needs. Taken before any index's, it lets a REINDEX wait and not deadlock.
    pub fn lock_for_writing(self) {
        // SAFETY: it takes plain values.
        unsafe { pg_sys::LockRelationOid(self.get_relation_oid(self.name), pg_sys::RowExclusiveLock.cast_signed()) }
    }

    pub(super) fn open(self, lock_mode: u32) -> pg_sys::Relation {
        // SAFETY: table_open raises an error unless it returns an open relation.
        unsafe {
            let relation = pg_sys::table_open(self.get_relation_oid(self.name), lock_mode.cast_signed());
            assert!((*(*relation).rd_rel).relam == pg_sys::HEAP_TABLE_AM_OID, "{:?} is not a heap table", self.name);
            relation
        }
    }
}
