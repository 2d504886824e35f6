//! Accounts and their identity.

use super::hasher::derive_uuid;
use super::money::Money;
use super::time::Timestamp;
use super::variant::Named;
use serde::{Deserialize, Serialize};
use std::fmt;
use std::sync::LazyLock;
use strum::{IntoStaticStr, VariantArray, VariantNames};
use uuid::{Uuid, uuid};

const ACCOUNT_NAMESPACE: Uuid = uuid!("5d1c2f0e-7b0a-4c56-9d53-6f1b8a3e0a01");

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, IntoStaticStr, VariantArray, VariantNames, Serialize, Deserialize,
)]
pub enum AccountKind {
    AgentCommission,
    ReferralCommission,
    AgencyCommission,
    PlatformSettlement,
    PlatformRevenue,
}

/// A kind and a holder, with the account id that is derived from them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "(AccountKind, Option<Uuid>)", into = "(AccountKind, Option<Uuid>)")]
pub struct AccountKey {
    pub id: Uuid,
    pub kind: AccountKind,
    pub holder: Option<Uuid>,
}

pub static SETTLEMENT: LazyLock<AccountKey> = LazyLock::new(|| AccountKey::new(AccountKind::PlatformSettlement, None));
pub static REVENUE: LazyLock<AccountKey> = LazyLock::new(|| AccountKey::new(AccountKind::PlatformRevenue, None));

impl AccountKey {
    /// The id is derived, so it is known before the account opens and is the same in a rebuilt ledger.
    pub fn new(kind: AccountKind, holder: Option<Uuid>) -> Self {
        let id = derive_uuid(ACCOUNT_NAMESPACE, &[kind.name().as_bytes(), holder.unwrap_or_default().as_bytes()]);
        Self { id, kind, holder }
    }

    pub fn for_agent(user_id: Uuid) -> Self {
        Self::new(AccountKind::AgentCommission, Some(user_id))
    }

    pub fn for_partner(user_id: Uuid) -> Self {
        Self::new(AccountKind::ReferralCommission, Some(user_id))
    }

    pub fn for_agency(company_id: Uuid) -> Self {
        Self::new(AccountKind::AgencyCommission, Some(company_id))
    }

    /// None if no such account can exist.
    pub fn try_new(kind: AccountKind, holder: Option<Uuid>) -> Option<Self> {
        let is_platform = matches!(kind, AccountKind::PlatformSettlement | AccountKind::PlatformRevenue);
        (is_platform == holder.is_none()).then(|| Self::new(kind, holder))
    }

    pub fn get_holder_user_id(&self) -> Option<Uuid> {
        self.holder.filter(|_| self.kind != AccountKind::AgencyCommission)
    }

    pub fn get_holder_company_id(&self) -> Option<Uuid> {
        self.holder.filter(|_| self.kind == AccountKind::AgencyCommission)
    }
}

impl From<(AccountKind, Option<Uuid>)> for AccountKey {
    fn from((kind, holder): (AccountKind, Option<Uuid>)) -> Self {
        Self::new(kind, holder)
    }
}

impl From<AccountKey> for (AccountKind, Option<Uuid>) {
    fn from(key: AccountKey) -> Self {
        (key.kind, key.holder)
    }
}

impl fmt::Display for AccountKey {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} account {}", self.kind.name(), self.id)?;
        self.holder.map_or(Ok(()), |holder| write!(out, " of holder {holder}"))
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Account {
    pub key: AccountKey,
    pub balance: Money,
    pub version: i64,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
}
