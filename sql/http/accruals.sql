-- Accruals, as each kind of caller sees them. holders.sql and platform.sql say how these views are protected.

CREATE OR REPLACE VIEW wallet_api.platform_accruals AS
SELECT accrual_id, kind, deal_id, receipt_id, reference, account_kind, holder_id, version, booked_at,
       credited::wallet_api.amount, paid::wallet_api.amount, outstanding::wallet_api.amount, account_id, transaction_id,
       wallet_internal.get_holder_name(holder_id) AS display_name
FROM wallet.accruals,
     (SELECT (SELECT wallet_internal.get_scan_deadline()) AS deadline,
             'Filter by accrual_id, deal_id or holder_id, and order by transaction_id.' AS hint) scan
WHERE (SELECT true LIMIT wallet_internal.get_permitted_limit('wallet.accounts.view-all'))
  AND wallet_internal.check_scan_deadline(deadline, hint, transaction_id) IS NOT NULL
  AND wallet_internal.check_scan_deadline(deadline, hint, outstanding) IS NOT NULL;

CALL wallet_internal.describe('wallet_api.platform_accruals',
    E'Every accrual, per holder: credited, paid and outstanding. Needs wallet.accounts.view-all.\n\n'
    'Page with order=transaction_id.desc&limit=20, then add transaction_id=lte.LAST: a transaction has two rows.',
    'account_id', 'The holder''s account.');
CALL wallet_internal.describe_like('wallet_api.platform_accruals', 'wallet.accruals', 'wallet_api.my_wallet');

CREATE OR REPLACE FUNCTION wallet_internal.list_caller_legacy_shares()
RETURNS TABLE (transaction_id uuid, account_id uuid, account_kind text, accrual_id uuid, kind text, deal_id uuid,
               receipt_id uuid, reference text)
STABLE ROWS 1 LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
    SELECT l.transaction_id, account_id, own.account_kind, l.accrual_id, l.kind, l.deal_id, l.receipt_id, l.reference
    FROM wallet_internal.list_caller_accounts() own JOIN wallet_internal.list_legacy_shares() l USING (account_id)
    WHERE NOT l.has_entry
$$;

-- Both branches are sorted, so that a page merges them and computes only its own rows.
CREATE OR REPLACE VIEW wallet_api.my_accruals AS
SELECT own.accrual_id, own.kind, own.deal_id, own.receipt_id, own.reference, own.account_kind,
       (SELECT (wallet_api.caller()).user_id) AS holder_id, share.version,
       (SELECT b.booked_at FROM wallet_internal.booked_transactions b WHERE b.id = own.transaction_id) AS booked_at,
       share.credited::wallet_api.amount, share.paid::wallet_api.amount, share.outstanding::wallet_api.amount,
       own.account_id, own.transaction_id
FROM ((SELECT h.transaction_id, h.account_id, h.account_kind, t.accrual_id, t.kind, t.deal_id, t.receipt_id, t.reference
       FROM wallet_internal.holder_history h,
            LATERAL (SELECT * FROM wallet_internal.source_transactions WHERE id = h.transaction_id OFFSET 0) t
       WHERE h.holder_user_id = (SELECT (wallet_api.caller()).user_id) AND h.times_rise = (SELECT false)
         AND t.kind IN ('Commission', 'Referral')
       ORDER BY h.transaction_id DESC)
      UNION ALL
      (SELECT * FROM wallet_internal.list_caller_legacy_shares() ORDER BY transaction_id DESC)) own,
     wallet_internal.get_accrual_share(
         own.accrual_id, own.account_id, own.transaction_id, (TABLE wallet_internal.legacy_share_map)) share
WHERE wallet_internal.require_permission('wallet.balance.view-own', 'sub') IS NOT NULL;

CALL wallet_internal.describe('wallet_api.my_accruals',
    E'The caller''s accruals: credited, paid and outstanding. Needs wallet.balance.view-own.\n\n'
    'Page with order=transaction_id.desc&limit=20, then add transaction_id=lt.LAST.',
    'account_id', 'One of the two in /my_wallet.');
CALL wallet_internal.describe_like('wallet_api.my_accruals', 'wallet.accruals');

-- The agency's share and its agent's, if the transaction is the first that gave the accrual to the agency, and the
-- accrual is still the agency's.
CREATE OR REPLACE FUNCTION wallet_internal.list_agency_holders(agency uuid, accrual uuid, anchor_id uuid)
RETURNS TABLE (account_kind text, holder_id uuid, agent_user_id uuid)
STABLE ROWS 1 LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog, pg_temp SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off
AS $$
BEGIN
    RETURN QUERY
        SELECT side.*, p.agent_user_id FROM wallet_internal.get_accrual_parties(accrual) p,
             LATERAL (VALUES ('AgencyCommission', p.agency_id), ('AgentCommission', p.agent_user_id)) side (kind, id)
        WHERE p.agency_id = agency AND side.id IS NOT NULL AND NOT EXISTS (
            SELECT FROM (SELECT * FROM wallet_internal.source_transactions WHERE accrual_id = accrual OFFSET 0) t
            WHERE t.agency_id = agency AND t.kind = 'Commission' AND t.id < anchor_id);
END
$$;

-- Only a filter on transaction_id reaches the table. The redundant join conditions keep the estimate at one row,
-- whatever the ledger holds.
CREATE OR REPLACE VIEW wallet_api.agency_accruals AS
SELECT t.accrual_id, t.kind, t.deal_id, t.receipt_id, t.reference, holder.account_kind, holder.holder_id, share.version,
       (SELECT b.booked_at FROM wallet_internal.booked_transactions b WHERE b.id = own.id) AS booked_at,
       share.credited::wallet_api.amount, share.paid::wallet_api.amount, share.outstanding::wallet_api.amount,
       wallet.account_id(holder.account_kind, holder.holder_id) AS account_id, own.id AS transaction_id,
       wallet_internal.get_holder_name(holder.holder_id) AS display_name, holder.agent_user_id
FROM (SELECT id, agency_id FROM wallet.ledger_transactions
      WHERE agency_id = (SELECT (wallet_api.caller()).company_id) ORDER BY id DESC) own
JOIN LATERAL (SELECT * FROM wallet_internal.source_transactions WHERE id = own.id OFFSET 0) t
    ON (t.id, t.id::text, uuid_send(t.id)) = (own.id, own.id::text, uuid_send(own.id)) AND t.kind = 'Commission',
wallet_internal.list_agency_holders(own.agency_id, t.accrual_id, t.id) holder,
wallet_internal.get_accrual_share(t.accrual_id, wallet.account_id(holder.account_kind, holder.holder_id), NULL,
                                  (TABLE wallet_internal.legacy_share_map)) share
WHERE wallet_internal.require_permission('wallet.team.view', 'company_id') IS NOT NULL;

CALL wallet_internal.describe('wallet_api.agency_accruals',
    E'The agency''s own accruals, with its share and its agent''s. Needs wallet.team.view and a company.\n\n'
    'Those of agents who have left are in it, and what an agent earned elsewhere is not. '
    'Page with order=transaction_id.desc&limit=20, then add transaction_id=lte.LAST: a transaction has two rows.',
    'transaction_id', 'The first transaction that gave the accrual to the agency. Ids sort in the order of recording.',
    'agent_user_id', 'The accrual''s agent.');
CALL wallet_internal.describe_like('wallet_api.agency_accruals', 'wallet_api.platform_accruals');
