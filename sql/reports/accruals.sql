-- Each accrual's shares, and how much of them is paid.

-- False only if no debit of the account has exceeded its own accrual. Each accrual is then owed the sum of its entries.
CREATE OR REPLACE FUNCTION wallet_internal.has_spill(account uuid) RETURNS boolean
STABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
SET plan_cache_mode = force_generic_plan SET jit = off SET enable_seqscan = off SET enable_bitmapscan = off AS $$
DECLARE
    checked_version bigint := coalesce((
        SELECT wallet_internal.find_version_before(account, c.last_transaction_id)
        FROM wallet_internal.report_checkpoint c WHERE account = ANY (c.accounts_without_spill)), 0);
BEGIN
    RETURN EXISTS (SELECT FROM wallet_internal.unposted_moves m WHERE m.account_id = account) OR EXISTS (
        SELECT FROM wallet.ledger_entries e,
             LATERAL (SELECT * FROM wallet_internal.source_transactions WHERE id = e.transaction_id OFFSET 0) t
        WHERE e.account_id = account AND e.account_version > checked_version
          AND e.direction = 'Debit'
          AND (t.kind IS NULL OR t.accrual_id IS NULL OR 0 > (
              SELECT sum(own.change)
              FROM (SELECT * FROM wallet_internal.accrual_entries WHERE accrual_id = t.accrual_id OFFSET 0) own
              WHERE own.account_id = account AND own.seq <= t.seq)));
END
$$;

-- The account's movements after after_version, with its balance there and a time by which that was earned.
CREATE OR REPLACE FUNCTION wallet_internal.read_movements(
    account uuid, after_version bigint, last_version bigint,
    OUT movements bytea, OUT opening_kopecks bigint, OUT earned_by timestamptz)
STABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
SET plan_cache_mode = force_generic_plan SET jit = off SET enable_seqscan = off AS $$
BEGIN
    SELECT * INTO after_version, opening_kopecks, earned_by FROM wallet_internal.find_opening(account, after_version);
    SELECT string_agg(wallet_internal.encode_movement(lot, debit_key, is_refund, since, since_seq, change), ''
                      ORDER BY seq, change DESC)
    INTO movements FROM (
        SELECT * FROM wallet_internal.movements m
        WHERE m.account_id = account AND m.account_version > after_version AND m.account_version <= last_version
        UNION ALL
        SELECT * FROM wallet_internal.unposted_movements m WHERE m.account_id = account) movement;
END
$$;

CREATE OR REPLACE FUNCTION wallet_internal.cache_allocation(
    cache_key bytea, entry_count bigint, has_spill boolean,
    movements bytea, opening_kopecks bigint, earned_by timestamptz)
RETURNS void STABLE LANGUAGE c AS 'MODULE_PATHNAME', 'cache_allocation_wrapper';

CREATE OR REPLACE FUNCTION wallet_internal.find_cached_allocation(cache_key bytea, accrual_id uuid)
RETURNS TABLE (outstanding numeric, entry_count bigint, has_spill boolean)
STABLE STRICT ROWS 1 LANGUAGE c AS 'MODULE_PATHNAME', 'find_cached_allocation_wrapper';

-- Reads more of the account's newest entries until they determine the accrual, so the cost follows the age of the
-- oldest unpaid lot. Null instead if the account has no spill, such as one that is never paid out.
CREATE OR REPLACE FUNCTION wallet_internal.find_outstanding(
    account uuid, version bigint, updated_at timestamptz, accrual uuid)
RETURNS numeric STABLE STRICT LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    cache_key CONSTANT bytea := uuid_send(account) || int8send(version) || timestamptz_send(updated_at);
    outstanding numeric;
    entry_count bigint;
    has_spill boolean;
BEGIN
    LOOP
        SELECT c.* INTO outstanding, entry_count, has_spill
        FROM wallet_internal.find_cached_allocation(cache_key, accrual) c;
        IF outstanding IS NOT NULL OR NOT has_spill THEN
            RETURN outstanding;
        ELSIF FOUND THEN
            has_spill := coalesce(has_spill, wallet_internal.has_spill(account));
        END IF;
        entry_count := CASE has_spill WHEN true THEN 4 * entry_count WHEN false THEN 0 ELSE 16 END;
        PERFORM wallet_internal.cache_allocation(
            cache_key, entry_count, has_spill, m.movements, m.opening_kopecks, m.earned_by)
        FROM wallet_internal.read_movements(account, greatest(version - entry_count, 0), version) m;
    END LOOP;
END
$$;

-- For a query to compute once, and pass to get_accrual_share.
CREATE OR REPLACE VIEW wallet_internal.legacy_share_map AS
SELECT jsonb_object_agg(accrual_id::text || account_id::text, change) AS changes
FROM wallet_internal.list_legacy_shares();

-- One account's figures in one accrual. With anchor_id, it returns a row only if that is the first transaction that
-- gave the account a share, so that a scan of transactions yields each row once.
CREATE OR REPLACE FUNCTION wallet_internal.get_accrual_share(
    accrual uuid, account uuid, anchor_id uuid, legacy_changes jsonb)
RETURNS TABLE (version bigint, credited numeric, paid numeric, outstanding numeric)
STABLE ROWS 1 COST 2000 LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog, pg_temp SET plan_cache_mode = force_generic_plan SET jit = off
SET enable_seqscan = off AS $$
DECLARE
    legacy_change numeric := coalesce((legacy_changes ->> (accrual::text || account::text))::numeric, 0.00);
    has_earlier_share boolean;
    net_change numeric;
BEGIN
    SELECT legacy_change + coalesce(sum(e.change) FILTER (WHERE e.kind IN ('Commission', 'Referral')), 0),
           legacy_change + coalesce(sum(e.change), 0),
           bool_or(e.kind IN ('Commission', 'Referral') AND e.transaction_id < anchor_id)
    INTO credited, net_change, has_earlier_share
    FROM (SELECT * FROM wallet_internal.accrual_entries WHERE accrual_id = accrual OFFSET 0) e
    WHERE e.account_id = account;
    IF has_earlier_share THEN
        RETURN;
    END IF;
    SELECT coalesce(wallet_internal.find_outstanding(account, coalesce(a.version, 0),
                                                     coalesce(a.updated_at, 'epoch'), accrual), net_change),
           greatest((SELECT max(t.accrual_version) FROM wallet.ledger_transactions t WHERE t.accrual_id = accrual),
                    (SELECT max(k.accrual_version) FROM wallet.covered_keys k WHERE k.accrual_id = accrual))
    INTO outstanding, version FROM (SELECT) one_row LEFT JOIN wallet.wallet_accounts a ON a.id = account;
    paid := credited - outstanding;
    IF credited <> 0 OR outstanding <> 0 THEN
        RETURN NEXT;
    END IF;
END
$$;

-- A commission's current agency and agent.
CREATE OR REPLACE FUNCTION wallet_internal.get_accrual_parties(accrual uuid)
RETURNS TABLE (agency_id uuid, agent_user_id uuid) STABLE ROWS 1 LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog, pg_temp SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off
AS $$
BEGIN
    RETURN QUERY
        SELECT party.agency_id, party.agent_user_id FROM (
            SELECT t.agency_id, t.agent_user_id, t.seq, 0 AS id FROM wallet_internal.source_transactions t
            WHERE t.accrual_id = accrual AND t.kind = 'Commission'
            UNION ALL
            SELECT k.agency_id, k.agent_user_id, k.after_seq, k.id FROM wallet.covered_keys k
            WHERE k.accrual_id = accrual AND k.cause = 'Applied' OFFSET 0) party
        ORDER BY party.seq DESC, party.id DESC LIMIT 1;
END
$$;

-- Each UNION ALL adds the legacy shares that have no entry. A filter on the accrual, the deal or the holder, and a page
-- by transaction_id, still reach their indexes: the first branch is a bare table, OFFSET 0 lets the second be the inner
-- side of a nested loop, and the CASE keeps the planner from taking legacy_key for a selective condition.
CREATE OR REPLACE VIEW wallet.accruals AS
SELECT t.accrual_id, t.kind, t.deal_id, t.receipt_id, t.reference, a.account_kind::text,
       coalesce(a.holder_user_id, a.holder_company_id) AS holder_id, share.version, t.booked_at,
       share.credited, share.paid, share.outstanding, e.account_id, t.id AS transaction_id
FROM (SELECT id, accrual_id, kind, deal_id, receipt_id, reference, booked_at, '' AS legacy_key
      FROM wallet_internal.booked_transactions
      UNION ALL
      (SELECT transaction_id, accrual_id, kind, deal_id, receipt_id, reference, booked_at,
              accrual_id::text || account_id::text
       FROM wallet_internal.list_legacy_shares() WHERE NOT has_entry OFFSET 0)) t
JOIN (SELECT transaction_id, account_id, '' AS legacy_key FROM wallet.ledger_entries
      UNION ALL
      (SELECT transaction_id, account_id, accrual_id::text || account_id::text
       FROM wallet_internal.list_legacy_shares() WHERE NOT has_entry OFFSET 0)) e
    ON e.transaction_id = t.id AND CASE WHEN e.legacy_key = t.legacy_key THEN true END
JOIN wallet.wallet_accounts a ON a.id = e.account_id,
-- An argument from each relation, so that it runs only after both joins.
wallet_internal.get_accrual_share(t.accrual_id, a.id, e.transaction_id, (TABLE wallet_internal.legacy_share_map)) share
WHERE coalesce(t.kind, '') NOT IN ('Payout', 'Opening', '')
  AND (a.holder_user_id IS NOT NULL OR a.holder_company_id IS NOT NULL);

CALL wallet_internal.describe('wallet.accruals',
    'One row per accrual and holder with a share in it. Payouts are allocated as in wallet.ageing().',
    'accrual_id', 'The commission or referral accrual.',
    'kind', 'Commission or Referral.',
    'deal_id', 'The deal, if its event named one.',
    'holder_id', 'The user or the agency.',
    'version', 'The highest version of a share adjustment that is applied; null if there is none.',
    'booked_at', 'The booked time of transaction_id.',
    'credited', 'The holder''s current share, after adjustments, a cancellation and restatements.',
    'paid', 'credited less outstanding: what payouts and manual debits have settled.',
    'outstanding', 'What is still owed of it.',
    'transaction_id', 'The first transaction that gave the holder a share. Ids sort in the order of recording.');
CALL wallet_internal.describe_like('wallet.accruals', 'wallet.journal');
