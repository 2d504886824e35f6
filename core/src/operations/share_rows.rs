//! A source's shares as the rows of an extract give them: a recipient and an amount that is not negative.

use crate::model::{
    AccountKey, AccountKind, ErrorCode, LedgerError, Leg, Money, Named, REVENUE, Source, SourceKey, SourceKind,
    TransactionMetadata, find_repeated_recipient,
};
use crate::payload::Fields;
use strum::{IntoStaticStr, VariantArray, VariantNames};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, IntoStaticStr, VariantArray, VariantNames)]
enum Recipient {
    Platform,
    Agency,
    Agent,
    Partner,
}

/// A payout's row is a debit.
pub(super) fn to_signed_shares(kind: SourceKind, rows: Vec<Leg>) -> impl Iterator<Item = Leg> {
    rows.into_iter().map(move |row| if kind == SourceKind::Payout { row.negate() } else { row })
}

/// The accrual and the parties that `rows` name, even with a zero share.
pub(super) fn build_source_metadata(source: SourceKey, rows: &[Leg]) -> TransactionMetadata {
    let find_party = |kind| {
        let row = rows.iter().find(|row| row.account.kind == kind && source.kind == SourceKind::Commission);
        row.and_then(|row| row.account.holder)
    };
    TransactionMetadata {
        accrual_id: matches!(source.kind, SourceKind::Commission | SourceKind::Referral).then_some(source.id),
        agency_id: find_party(AccountKind::AgencyCommission),
        agent_user_id: find_party(AccountKind::AgentCommission),
        ..TransactionMetadata::default()
    }
}

/// Parses the member `shares` of `arguments`, for `wallet.restate_source`.
pub fn parse_shares(source: SourceKey, arguments: &Fields) -> Result<Source, LedgerError> {
    let rows = arguments.parse_rows("shares", |row| parse_share(source.kind, row))?;
    let rows = rows.into_iter().flatten().collect::<Result<Vec<_>, _>>()?;
    if let Some(index) = find_repeated_recipient(source.kind, rows.iter().map(|row| row.account.kind)) {
        let detail = format!("shares[{index}] is a second recipient of its type in one {}", source.kind.name());
        return Err(ErrorCode::PayloadInvalid.with_detail(detail));
    }
    let parties = build_source_metadata(source, &rows);
    Ok(Source::new(source, to_signed_shares(source.kind, rows), &parties))
}

fn parse_share(kind: SourceKind, row: &Fields) -> Result<Leg, LedgerError> {
    let recipient = row.get_required("recipient_type")?;
    let account = match (kind, recipient.parse_variant()?) {
        (SourceKind::Commission, Recipient::Platform) => *REVENUE,
        (SourceKind::Commission, Recipient::Agency) => AccountKey::for_agency(row.get_holder("recipient_id")?),
        (SourceKind::Commission | SourceKind::Payout, Recipient::Agent) => {
            AccountKey::for_agent(row.get_holder("recipient_id")?)
        }
        (SourceKind::Referral | SourceKind::Payout, Recipient::Partner) => {
            AccountKey::for_partner(row.get_holder("recipient_id")?)
        }
        (_, other) => {
            let problem = format!("is {}, which a {} cannot have", other.name(), kind.name());
            return Err(recipient.make_error(ErrorCode::AccountHolderInvalid, &problem));
        }
    };
    let amount = row.get_required("amount")?;
    match amount.parse_decimal()? {
        share if share < Money::ZERO => Err(amount.make_error(ErrorCode::AmountInvalid, "is negative")),
        share => Ok(Leg::new(account, share)),
    }
}
