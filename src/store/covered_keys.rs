//! `wallet.covered_keys`.

use super::lazy::Lazy;
use crate::pg::{BufferedWriter, Index, Row, ScanKey, Snapshot, TableName};
use std::rc::Rc;
use uuid::Uuid;
use wallet_core::model::{BusinessKey, CoveredKey, CoveredKeyRow, Named};

const TABLE: TableName = TableName::in_wallet(c"covered_keys");

pub struct CoveredKeys {
    by_key: Lazy<Index>,
    by_seq: Lazy<Index>,
    by_accrual: Lazy<Index>,
}

impl CoveredKeys {
    pub fn open(snapshot: Snapshot) -> Self {
        Self {
            by_key: Lazy::new(snapshot, |snapshot| Index::open(TABLE, c"covered_keys_business_key", snapshot)),
            by_seq: Lazy::new(snapshot, open_chain_index),
            by_accrual: Lazy::new(snapshot, |snapshot| Index::open(TABLE, c"covered_keys_accrual_id_idx", snapshot)),
        }
    }

    /// `by_key` omits a revision that moved money. That is the first row after its transaction, `posted_seq`.
    pub fn find(&mut self, key: BusinessKey, posted_seq: Option<i64>) -> Option<Rc<CoveredKey>> {
        let (read_cover, has_key) = (|row: &Row| read(row).cover, |cover: &Rc<CoveredKey>| cover.key == key);
        let found = self.by_key.get().seek([ScanKey::equal(key.source_id)]).read_remaining(read_cover).find(has_key);
        found.or_else(|| {
            let seq = posted_seq?;
            self.by_seq.get().seek([ScanKey::equal(seq)]).next(read_cover).filter(has_key)
        })
    }

    pub fn scan_backward(&mut self, accrual_id: Uuid, visit: &mut dyn FnMut(CoveredKeyRow) -> bool) {
        let found = self.by_accrual.get().seek([ScanKey::equal(accrual_id)]);
        while found.last(read).is_some_and(&mut *visit) {}
    }
}

/// By `after_seq`.
pub fn open_chain_index(snapshot: Snapshot) -> Index {
    Index::open(TABLE, c"covered_keys_pkey", snapshot)
}

pub fn append(covers: &[CoveredKeyRow]) {
    if covers.is_empty() {
        return;
    }
    BufferedWriter::open(TABLE).insert(covers, |row, CoveredKeyRow { id, after_seq, cover }| {
        row.set("id", id);
        row.set("after_seq", after_seq);
        row.set("operation_kind", cover.key.kind.name());
        row.set("source_id", cover.key.source_id);
        row.set("cause", cover.cause.name());
        row.set("accrual_id", cover.accrual_id);
        row.set("accrual_version", cover.accrual_version);
        row.set("agency_id", cover.agency_id);
        row.set("agent_user_id", cover.agent_user_id);
        row.set("amount", cover.amount);
        row.set("unposted", cover.unposted);
        row.set("as_of", cover.as_of);
        row.set("content_digest", cover.content_digest);
        row.set("source_state", cover.source_state.as_deref());
    });
}

pub fn read(row: &Row) -> CoveredKeyRow {
    CoveredKeyRow {
        id: row.get("id"),
        after_seq: row.get("after_seq"),
        cover: Rc::new(CoveredKey {
            key: BusinessKey { kind: row.get_variant("operation_kind"), source_id: row.get("source_id") },
            cause: row.get_variant("cause"),
            accrual_id: row.get_optional("accrual_id"),
            accrual_version: row.get_optional("accrual_version"),
            agency_id: row.get_optional("agency_id"),
            agent_user_id: row.get_optional("agent_user_id"),
            amount: row.get("amount"),
            unposted: row.get("unposted"),
            as_of: row.get_optional("as_of"),
            content_digest: row.get_optional("content_digest"),
            source_state: row.get_optional("source_state"),
        }),
    }
}
