//! Transactions that an operator's action posted, as the log stores them, so that they can post again after a restore.

use super::ledger_view::PlanContext;
use super::operation::Operation;
use super::rules::{Step, make_not_posted_error, plan_drafts};
use super::summary::{PayloadSummary, SummaryCollector};
use crate::model::{
    AccountKey, AccountKind, BusinessKey, Draft, Hasher, LedgerError, Leg, Money, PrefetchKey, TransactionMetadata,
};
use crate::payload::Fields;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

/// As JSON, a stored format.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ReplayedPosting {
    #[serde(rename = "moves")]
    transfers: Vec<Transfer>,
    /// By key, since a transaction that posts again gets another id.
    reverses: Option<BusinessKey>,
}

/// Between a holder and settlement.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Transfer {
    key: BusinessKey,
    #[serde(rename = "subject")]
    metadata: TransactionMetadata,
    account_kind: AccountKind,
    holder_id: Uuid,
    change: Money,
}

impl ReplayedPosting {
    pub fn from_drafts<'a>(drafts: impl Iterator<Item = &'a Draft>, reverses: Option<BusinessKey>) -> Self {
        let to_transfer = |draft: &Draft| {
            let Leg { account, change } = draft.list_holder_legs().next()?;
            let (key, metadata) = (draft.key, draft.metadata.clone());
            Some(Transfer { key, metadata, account_kind: account.kind, holder_id: account.holder?, change })
        };
        Self { transfers: drafts.filter_map(to_transfer).collect(), reverses }
    }

    /// A dead letter that is created again gets another id.
    pub fn link_to_dead_letter(&mut self, id: Option<i64>) {
        for manual in self.transfers.iter_mut().filter_map(|transfer| transfer.metadata.manual.as_mut()) {
            manual.dead_letter_id = manual.dead_letter_id.and(id);
        }
    }

    fn to_drafts(&self) -> impl Iterator<Item = Draft> {
        self.transfers.iter().map(|transfer| {
            let account = AccountKey::new(transfer.account_kind, Some(transfer.holder_id));
            Draft::new(transfer.key, transfer.metadata.clone(), [Leg::new(account, transfer.change)])
        })
    }
}

impl Operation for ReplayedPosting {
    fn parse(event: &Fields, summaries: &mut SummaryCollector) -> Result<Self, LedgerError> {
        let posting: Self = event.deserialize()?;
        posting.to_drafts().for_each(|draft| summaries.push_summary(|| PayloadSummary::from_draft(&draft)));
        Ok(posting)
    }

    fn list_prefetch_keys(&self, prefetch: &mut dyn FnMut(PrefetchKey)) {
        self.to_drafts().for_each(|draft| draft.list_prefetch_keys(prefetch));
        self.reverses.into_iter().for_each(|key| prefetch(PrefetchKey::Read(key)));
    }

    fn plan(&self, context: &PlanContext) -> Result<Vec<Step>, LedgerError> {
        let mut drafts: Vec<Draft> = self.to_drafts().collect();
        if let Some(key) = self.reverses {
            let reversed =
                context.ledger.get_transaction(key).ok_or_else(|| make_not_posted_error(key, "the reversed key"))?;
            let dead_letter_id = reversed.metadata.manual.as_ref().and_then(|manual| manual.dead_letter_id);
            for manual in drafts.iter_mut().filter_map(|draft| draft.metadata.manual.as_mut()) {
                (manual.reverses_id, manual.dead_letter_id) = (Some(reversed.id), dead_letter_id);
            }
        }
        plan_drafts(&drafts, context.ledger, Ok(()))
    }

    fn hash_content(&self, hasher: &mut Hasher) {
        hasher.write_field("prepared");
        self.to_drafts().for_each(|draft| draft.hash_content(hasher));
    }
}
