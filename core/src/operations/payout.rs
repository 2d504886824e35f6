//! A payout order's status: a paid one debits each item's recipient. It waits until all of them have the funds.

use super::ledger_view::{LedgerView, PlanContext};
use super::operation::Operation;
use super::rules::{
    Resolution, Step, find_duplicate, parse_reference, plan_drafts, remove_repeats, require_valid_reference,
    resolve_to_draft,
};
use super::summary::{PayloadSummary, SummaryCollector, get_parsed_value};
use crate::model::{
    AccountKey, Draft, ErrorCode, Hasher, LedgerError, Leg, Money, Named, OperationKind, PrefetchKey, SourceKind,
    TransactionMetadata,
};
use crate::payload::Fields;
use strum::{IntoStaticStr, VariantArray, VariantNames};
use uuid::Uuid;

const MAX_ITEMS: usize = 10_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, IntoStaticStr, VariantArray, VariantNames)]
enum Status {
    Draft,
    PendingPayment,
    Paid,
    Rejected,
    Cancelled,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, IntoStaticStr, VariantArray, VariantNames)]
enum OrderKind {
    AgentCommission,
    ReferralCommission,
}

impl OrderKind {
    fn to_account(self, user_id: Uuid) -> AccountKey {
        match self {
            Self::AgentCommission => AccountKey::for_agent(user_id),
            Self::ReferralCommission => AccountKey::for_partner(user_id),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Order {
    pub(super) items: Vec<Draft>,
    /// It left the status `Paid`.
    pub is_returned: bool,
}

impl Order {
    pub const NOTHING: Self = Self { items: Vec::new(), is_returned: false };
}

struct ItemRow {
    id: Result<Uuid, LedgerError>,
    recipient: Result<Uuid, LedgerError>,
    amount: Result<Money, LedgerError>,
    accrual_id: Option<Uuid>,
}

fn parse_item_row(row: &Fields) -> ItemRow {
    ItemRow {
        id: row.get_id("ItemId"),
        recipient: row.get_holder("RecipientUserId"),
        amount: row.get_money("Amount"),
        // Only reports read it, so an unreadable one must not block the payout.
        accrual_id: row.get_optional_id("AccrualId").ok().flatten(),
    }
}

fn summarize_item(item: &ItemRow, kind: Option<OrderKind>, is_returned: bool) -> PayloadSummary {
    let (amount, recipient) = (get_parsed_value(&item.amount), get_parsed_value(&item.recipient));
    let change = amount.filter(|_| kind.is_some()).map(|amount| if is_returned { amount } else { -amount });
    let kinds = OrderKind::ALL.iter().filter(|candidate| kind.is_none_or(|kind| kind == **candidate));
    PayloadSummary {
        amount,
        changes: kinds.filter_map(|kind| Some((kind.to_account(recipient?), change))).collect(),
        voids_source: is_returned,
        ..PayloadSummary::new(SourceKind::Payout, get_parsed_value(&item.id))
    }
}

fn make_return_error(remedy: &str) -> LedgerError {
    ErrorCode::IdempotencyConflict.with_detail(format!("the order has left the status Paid; {remedy}"))
}

fn parse_items(
    event: &Fields,
    kind: OrderKind,
    rows: Vec<Result<ItemRow, LedgerError>>,
) -> Result<Vec<Draft>, LedgerError> {
    let (payout_order_id, reference) = (Some(event.get_id("PayoutOrderId")?), parse_reference(event));
    if !(1..=MAX_ITEMS).contains(&rows.len()) {
        let problem = "of a paid order must hold from 1 to 10,000 items";
        return Err(event.get_required("Items")?.make_error(ErrorCode::PayloadInvalid, problem));
    }
    let to_draft = |row: Result<ItemRow, LedgerError>| {
        let ItemRow { id, recipient, amount, accrual_id } = row?;
        let reference = reference.clone();
        let metadata = TransactionMetadata { payout_order_id, accrual_id, reference, ..TransactionMetadata::default() };
        Ok(Draft::new(
            OperationKind::PayoutDebit.to_key(id?),
            metadata,
            [Leg::new(kind.to_account(recipient?), -amount?)],
        ))
    };
    rows.into_iter().map(to_draft).collect()
}

impl Operation for Order {
    const FIELDS: &[(&str, &[&str])] = &[
        ("PayoutOrderId", &[]),
        ("Kind", OrderKind::NAMES),
        ("FromStatus", Status::NAMES),
        ("ToStatus", Status::NAMES),
        ("Reference", &[]),
        ("Items", &[]),
        ("Items.ItemId", &[]),
        ("Items.RecipientUserId", &[]),
        ("Items.Amount", &[]),
        ("Items.AccrualId", &[]),
    ];

    fn parse(event: &Fields, summaries: &mut SummaryCollector) -> Result<Self, LedgerError> {
        let status = event.get_variant::<Status>("ToStatus");
        let is_returned = get_parsed_value(&status).is_some_and(|status| status != Status::Paid);
        if is_returned && event.get_variant::<Status>("FromStatus").ok() != Some(Status::Paid) {
            return Ok(Self::NOTHING);
        }
        let (kind, rows) = (event.get_variant::<OrderKind>("Kind"), event.parse_rows("Items", parse_item_row));
        for row in rows.iter().flatten().flatten() {
            summaries.push_summary(|| summarize_item(row, get_parsed_value(&kind), is_returned));
        }
        match status.and_then(|_| parse_items(event, kind?, rows?)) {
            Ok(items) => Ok(Self { items, is_returned }),
            Err(error) if is_returned => {
                Err(make_return_error(&format!("void its items with wallet.restate_source, since {}", error.detail)))
            }
            Err(error) => Err(error),
        }
    }

    fn list_prefetch_keys(&self, prefetch: &mut dyn FnMut(PrefetchKey)) {
        self.items.iter().for_each(|item| item.list_prefetch_keys(prefetch));
    }

    fn plan(&self, context: &PlanContext) -> Result<Vec<Step>, LedgerError> {
        if self.is_returned {
            return Err(make_return_error("wallet.accept_dead_letter voids its items"));
        }
        plan_drafts(&self.items, context.ledger, require_valid_reference(&self.items))
    }

    fn resolve_conflict(&self, ledger: &dyn LedgerView) -> Result<Vec<Resolution>, LedgerError> {
        require_valid_reference(&self.items)?;
        let mut resolutions = Vec::new();
        for item in remove_repeats(&self.items)? {
            match find_duplicate(item, ledger) {
                _ if self.is_returned => {
                    let void = Draft::new(item.key, item.metadata.clone(), []);
                    resolutions.push(resolve_to_draft(&void, ledger)?);
                }
                Ok(None) => resolutions.push(Resolution::Post(item.clone())),
                _ => resolutions.push(resolve_to_draft(item, ledger)?),
            }
        }
        Ok(resolutions)
    }

    fn hash_content(&self, hasher: &mut Hasher) {
        if self.is_returned {
            hasher.write_field("returned");
        }
        let mut items: Vec<&Draft> = self.items.iter().collect();
        items.sort_by_key(|item| item.key.source_id);
        items.iter().for_each(|item| item.hash_content(hasher));
    }
}
