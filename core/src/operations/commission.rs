//! Money received: settlement pays the agent, the agency and the platform their shares.

use super::ledger_view::{LedgerView, PlanContext};
use super::operation::Operation;
use super::rules::{Resolution, Step, parse_reference, plan_drafts, require_valid_reference, resolve_to_draft};
use super::summary::{PayloadSummary, SummaryCollector, get_parsed_value};
use crate::model::{
    AccountKey, Draft, ErrorCode, Hasher, LedgerError, Leg, Money, Named, OperationKind, PrefetchKey, REVENUE,
    SourceKind, TransactionMetadata,
};
use crate::payload::Fields;
use strum::{IntoStaticStr, VariantArray, VariantNames};
use uuid::Uuid;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, IntoStaticStr, VariantArray, VariantNames)]
enum RecipientType {
    Platform,
    Agency,
    Agent,
}

#[derive(Clone, Debug)]
pub struct Credit {
    pub(super) draft: Draft,
}

struct ShareRow {
    recipient: Result<RecipientType, LedgerError>,
    amount: Result<Money, LedgerError>,
    agent_user_id: Option<Result<Uuid, LedgerError>>,
}

fn parse_share_row(row: &Fields) -> ShareRow {
    let recipient = row.get_variant("RecipientType");
    let agent_user_id = matches!(recipient, Ok(RecipientType::Agent)).then(|| {
        let field = row.get_optional("RecipientUserId")?;
        field.ok_or_else(|| row.make_missing_error(ErrorCode::UnknownEnum, "RecipientUserId"))?.parse_holder()
    });
    ShareRow { recipient, amount: row.get_money("Amount"), agent_user_id }
}

impl Operation for Credit {
    const FIELDS: &[(&str, &[&str])] = &[
        ("Id", &[]),
        ("TenantId", &[]),
        ("CommissionAmount", &[]),
        ("DealId", &[]),
        ("ReceiptId", &[]),
        ("Reference", &[]),
        ("Distributions", &[]),
        ("Distributions.RecipientType", RecipientType::NAMES),
        ("Distributions.RecipientUserId", &[]),
        ("Distributions.Amount", &[]),
    ];

    fn parse(event: &Fields, summaries: &mut SummaryCollector) -> Result<Self, LedgerError> {
        let (id, agency_id) = (event.get_id("Id"), event.get_holder("TenantId"));
        let (total, rows) = (event.get_money("CommissionAmount"), event.parse_rows("Distributions", parse_share_row));
        summaries.push_summary(|| {
            let (mut agency_share, mut changes) = (None, Vec::new());
            for row in rows.iter().flatten().flatten() {
                let amount = get_parsed_value(&row.amount);
                if matches!(row.recipient, Ok(RecipientType::Agency)) {
                    agency_share = amount;
                }
                let agent_user_id = row.agent_user_id.as_ref().and_then(get_parsed_value);
                changes.extend(agent_user_id.map(|id| (AccountKey::for_agent(id), amount)));
            }
            changes.extend(get_parsed_value(&agency_id).map(|id| (AccountKey::for_agency(id), agency_share)));
            let summary = PayloadSummary::new(SourceKind::Commission, get_parsed_value(&id));
            PayloadSummary { amount: get_parsed_value(&total), changes, ..summary }
        });

        let (id, agency_id, total) = (id?, agency_id?, total?);
        let make_rows_error = || {
            ErrorCode::UnknownEnum.with_detail(
                "Distributions must have exactly one row of each RecipientType: Platform, Agency and Agent",
            )
        };
        let (mut amounts, mut agent_user_id) = ([None; 3], None);
        for row in rows? {
            let row = row?;
            let (recipient, amount) = (row.recipient?, row.amount?);
            agent_user_id = row.agent_user_id.transpose()?.or(agent_user_id);
            if amounts[recipient as usize].replace(amount).is_some() {
                return Err(make_rows_error());
            }
        }
        let ([Some(platform), Some(agency), Some(agent)], Some(agent_user_id)) = (amounts, agent_user_id) else {
            return Err(make_rows_error());
        };
        let metadata = TransactionMetadata {
            accrual_id: Some(id),
            agency_id: Some(agency_id),
            agent_user_id: Some(agent_user_id),
            deal_id: event.get_optional_id("DealId")?,
            receipt_id: event.get_optional_id("ReceiptId")?,
            reference: parse_reference(event),
            ..TransactionMetadata::default()
        };
        if platform + agency + agent != total {
            return Err(
                ErrorCode::DistributionSumMismatch.with_detail("Distributions do not add up to CommissionAmount")
            );
        }
        let shares = [
            Leg::new(*REVENUE, platform),
            Leg::new(AccountKey::for_agency(agency_id), agency),
            Leg::new(AccountKey::for_agent(agent_user_id), agent),
        ];
        Ok(Self { draft: Draft::new(OperationKind::CommissionCredit.to_key(id), metadata, shares) })
    }

    fn list_prefetch_keys(&self, prefetch: &mut dyn FnMut(PrefetchKey)) {
        self.draft.list_prefetch_keys(prefetch);
    }

    fn plan(&self, context: &PlanContext) -> Result<Vec<Step>, LedgerError> {
        let drafts = std::slice::from_ref(&self.draft);
        plan_drafts(drafts, context.ledger, require_valid_reference(drafts))
    }

    fn resolve_conflict(&self, ledger: &dyn LedgerView) -> Result<Vec<Resolution>, LedgerError> {
        Ok(vec![resolve_to_draft(&self.draft, ledger)?])
    }

    fn hash_content(&self, hasher: &mut Hasher) {
        self.draft.hash_content(hasher);
    }
}
