//! A user's name and agency, and how two versions of them merge.

use super::time::Timestamp;
use uuid::Uuid;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RosterRow {
    pub user_id: Uuid,
    /// Empty once it is erased.
    pub display_name: String,
    pub company_id: Option<Uuid>,
    pub version: i64,
    pub occurred_at: Option<Timestamp>,
}

#[derive(Clone, Debug)]
pub struct UserDisplay {
    pub line: RosterRow,
    /// True if the event has `CompanyId`, as an id or as null.
    pub has_company: bool,
    pub is_tombstone: bool,
}

impl UserDisplay {
    pub fn from_tombstone(user_id: Uuid) -> Self {
        let line = RosterRow { user_id, display_name: String::new(), company_id: None, version: 0, occurred_at: None };
        Self { line, has_company: false, is_tombstone: true }
    }

    /// The row to store in place of `stored`, or None if nothing changes.
    ///
    /// The highest version wins. A version that comes again corrects itself, unless it is the older of the two.
    /// A tombstone counts as a correction of the stored version, which only a later time can correct again.
    pub fn merged_into(self, stored: &RosterRow) -> Option<RosterRow> {
        let mut row = self.line;
        if self.is_tombstone {
            row.version = stored.version;
        }
        if row.version == stored.version {
            let is_older = row.occurred_at.is_some() && row.occurred_at < stored.occurred_at;
            if is_older || (stored.display_name.is_empty() && row.occurred_at <= stored.occurred_at) {
                return None;
            }
            row.occurred_at = row.occurred_at.or(stored.occurred_at);
            if !self.has_company {
                row.company_id = stored.company_id;
            }
        }
        (row.version >= stored.version && row != *stored).then_some(row)
    }
}
