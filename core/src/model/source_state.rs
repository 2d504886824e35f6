//! `wallet.covered_keys.source_state`, a stored format: see docs/reference.md.
//!
//! Every share adjustment stores one, so it omits the ids that the other columns of its row hold.

use super::account::{AccountKey, AccountKind};
use super::draft::Leg;
use super::journal::{SourceKey, SourceKind};
use super::money::Money;
use super::source::Source;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

#[derive(Serialize, Deserialize)]
struct SourceState {
    kind: SourceKind,
    shares: Vec<Share>,
    pool: Money,
    version: Option<i64>,
    stated_version: Option<i64>,
    restatement_count: u32,
}

/// The holder is present only if it is not the source's party for that kind of account.
#[derive(Serialize, Deserialize)]
struct Share(AccountKind, Money, #[serde(default, skip_serializing_if = "Option::is_none")] Option<Uuid>);

fn find_party(kind: AccountKind, agency_id: Option<Uuid>, agent_user_id: Option<Uuid>) -> Option<Uuid> {
    match kind {
        AccountKind::AgencyCommission => agency_id,
        AccountKind::AgentCommission | AccountKind::ReferralCommission => agent_user_id,
        AccountKind::PlatformSettlement | AccountKind::PlatformRevenue => None,
    }
}

pub(super) fn encode_source_state(source: &Source) -> String {
    let Source { key, ref shares, pool, agency_id, agent_user_id, version, stated_version, restatement_count } =
        *source;
    let to_share = |&Leg { account, change }: &Leg| {
        let is_party = account.holder == find_party(account.kind, agency_id, agent_user_id);
        Share(account.kind, change, account.holder.filter(|_| !is_party))
    };
    let shares = shares.iter().map(to_share).collect();
    let state = SourceState { kind: key.kind, shares, pool, version, stated_version, restatement_count };
    serde_json::to_string(&state).expect("a source serializes")
}

pub(super) fn decode_source_state(
    json: &str,
    id: Uuid,
    agency_id: Option<Uuid>,
    agent_user_id: Option<Uuid>,
) -> Source {
    let SourceState { kind, shares, pool, version, stated_version, restatement_count } =
        serde_json::from_str(json).expect("wallet.covered_keys.source_state is valid");
    let to_leg = |Share(kind, change, holder)| {
        Leg::new(AccountKey::new(kind, holder.or(find_party(kind, agency_id, agent_user_id))), change)
    };
    let (key, shares) = (SourceKey { kind, id }, shares.into_iter().map(to_leg).collect());
    Source { key, shares, pool, agency_id, agent_user_id, version, stated_version, restatement_count }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Named, TransactionMetadata};

    #[test]
    fn a_source_round_trips_with_any_share_holders() {
        let mut random = fastrand::Rng::with_seed(20);
        let ids = [None, Some(Uuid::from_u128(1)), Some(Uuid::from_u128(2))];
        for _ in 0..2000 {
            let key = SourceKey { kind: *random.choice(SourceKind::ALL).unwrap(), id: Uuid::from_u128(3) };
            let [agency_id, agent_user_id] = [(); 2].map(|()| ids[random.usize(..3)]);
            let generate_leg = |_| {
                let account = AccountKey::try_new(*random.choice(AccountKind::ALL)?, ids[random.usize(..3)])?;
                Some(Leg::new(account, Money(random.i128(-1000..1000))))
            };
            let parties = TransactionMetadata { agency_id, agent_user_id, ..TransactionMetadata::default() };
            let mut source = Source::new(key, (0..6).filter_map(generate_leg), &parties);
            [source.version, source.stated_version] = [(); 2].map(|()| random.bool().then(|| random.i64(..)));
            (source.pool, source.restatement_count) = (Money(random.i128(0..1000)), random.u32(..));
            assert_eq!(decode_source_state(&encode_source_state(&source), key.id, agency_id, agent_user_id), source);
        }
    }
}
