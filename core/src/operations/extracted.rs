//! One source of an imported extract: a commission, a referral, a payout item or an opening balance.

use super::ledger_view::PlanContext;
use super::operation::Operation;
use super::rules::{Step, make_conflict_error, parse_reference};
use super::share_rows::{build_source_metadata, to_signed_shares};
use super::summary::{PayloadSummary, SummaryCollector};
use crate::model::{
    AccountKey, CoverCause, CoveredKey, Draft, ErrorCode, Hasher, LedgerError, Leg, PrefetchKey, SETTLEMENT, SourceKey,
    SourceKind, Timestamp, TransactionMetadata, find_repeated_recipient,
};
use crate::payload::Fields;
use serde_json::json;
use serde_json::value::{RawValue, to_raw_value};
use std::collections::BTreeMap;
use std::rc::Rc;

#[derive(Clone, Debug)]
pub struct Extracted {
    pub(super) draft: Draft,
    /// An import adds it before anything posts, since an event that it stands for may be dated earlier than its row.
    pub cover: Box<CoveredKey>,
}

fn parse_row(row: &Fields) -> Result<Leg, LedgerError> {
    let account = AccountKey::try_new(row.get_variant("AccountKind")?, row.get_optional_id("HolderId")?)
        .filter(|account| account.id != SETTLEMENT.id)
        .ok_or_else(|| {
            ErrorCode::AccountHolderInvalid.with_detail("a row's holder does not fit its kind of account")
        })?;
    Ok(Leg::new(account, row.get_required("Amount")?.parse_decimal()?))
}

impl Extracted {
    /// Fills the absent ids and reference from the one of `drafts` that this source covers. They are written to its
    /// `payload` too, which is all that a dead letter keeps.
    pub(crate) fn inherit_metadata(&mut self, drafts: &[Draft], payload: &mut Rc<[u8]>) {
        let is_covered = |draft: &&Draft| draft.key == self.draft.key && self.cover.matches(draft);
        let Some(covered) = drafts.iter().find(is_covered) else { return };
        let Ok(mut members) = serde_json::from_slice::<BTreeMap<String, Box<RawValue>>>(payload) else { return };
        let metadata = &mut self.draft.metadata;
        metadata.inherit_ids(&covered.metadata);
        let inherited = [
            ("AccrualId", json!(metadata.accrual_id)),
            ("DealId", json!(metadata.deal_id)),
            ("ReceiptId", json!(metadata.receipt_id)),
            ("PayoutOrderId", json!(metadata.payout_order_id)),
            ("Reference", json!(metadata.reference)),
        ];
        for (name, value) in inherited.into_iter().filter(|(_, value)| !value.is_null()) {
            members.insert(name.to_owned(), to_raw_value(&value).expect("a JSON value"));
        }
        *payload = serde_json::to_vec(&members).expect("a JSON object").into();
    }
}

impl Operation for Extracted {
    fn parse(event: &Fields, summaries: &mut SummaryCollector) -> Result<Self, LedgerError> {
        let (kind, id) = (event.get_variant("Kind")?, event.get_id("SourceId")?);
        let rows = event.parse_rows("Rows", parse_row)?.into_iter().flatten().collect::<Result<Vec<_>, _>>()?;
        if find_repeated_recipient(kind, rows.iter().map(|row| row.account.kind)).is_some() {
            let detail = format!("source {id} has more than one recipient of a type");
            return Err(ErrorCode::PayloadInvalid.with_detail(detail));
        }
        let source = SourceKey { kind, id };
        let mut metadata = TransactionMetadata {
            deal_id: event.get_optional_id("DealId")?,
            receipt_id: event.get_optional_id("ReceiptId")?,
            reference: parse_reference(event),
            ..build_source_metadata(source, &rows)
        };
        if kind == SourceKind::Payout {
            metadata.accrual_id = event.get_optional_id("AccrualId")?;
            metadata.payout_order_id = event.get_optional_id("PayoutOrderId")?;
        }
        let draft = Draft::new(source.to_original_key(), metadata, to_signed_shares(kind, rows));
        summaries.push_summary(|| PayloadSummary::from_draft(&draft));
        let cover = CoveredKey {
            accrual_version: event.get_optional("Version")?.map(|field| field.parse_integer()).transpose()?,
            as_of: Some(Timestamp(event.get_required("AsOf")?.parse_integer()?)),
            ..CoveredKey::from_draft(&draft, CoverCause::Extract)
        };
        Ok(Self { draft, cover: Box::new(cover) })
    }

    fn list_prefetch_keys(&self, prefetch: &mut dyn FnMut(PrefetchKey)) {
        self.draft.list_prefetch_keys(prefetch);
    }

    /// It ignores the covered key, which is its own.
    fn plan(&self, context: &PlanContext) -> Result<Vec<Step>, LedgerError> {
        match context.ledger.get_transaction(self.draft.key) {
            Some(posted) if posted.list_changes().eq(self.draft.list_changes()) => {
                Ok(vec![Step::AlreadyPosted(Some(posted.id))])
            }
            Some(_) => Err(make_conflict_error(&self.draft, "is already posted")),
            None if self.draft.list_legs().is_empty() => Ok(Vec::new()),
            None => Ok(vec![Step::Post(self.draft.clone())]),
        }
    }

    fn hash_content(&self, hasher: &mut Hasher) {
        self.draft.hash_content(hasher.write_field("extracted"));
    }
}
