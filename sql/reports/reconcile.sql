-- The ledger against an extract of the rewards service.

-- A row per source and account that either side has. The extract is a relation or a file.
CREATE OR REPLACE FUNCTION wallet_internal.compare_extract(
    rewards regclass, file bytea, from_time timestamptz, to_time timestamptz, kinds text[], as_of timestamptz)
RETURNS TABLE (kind text, source_id uuid, account_kind text, holder_id uuid, extract_amount numeric,
               ledger_amount numeric)
STABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
SET plan_cache_mode = force_custom_plan SET jit = off SET work_mem = '64MB' SET DateStyle = ISO AS $$
#variable_conflict use_column
DECLARE
    period record := wallet_internal.normalize_period(from_time, to_time);
    until timestamptz := coalesce(as_of, 'infinity');
    compared_kinds text[] := ARRAY(SELECT initcap(trim(given)) FROM unnest(kinds) given);
BEGIN
    IF kinds IS NULL OR NOT compared_kinds <@ '{Commission, Referral, Payout, Opening}' THEN
        PERFORM wallet_internal.raise_invalid('kinds must be some of Commission, Referral, Payout, Opening');
    END IF;
    RETURN QUERY
        WITH expected AS MATERIALIZED (
            SELECT r.* FROM wallet_internal.open_extract(rewards, file) e,
                 wallet_internal.parse_extract(e.source::text, e.columns) r
        ), legacy AS MATERIALIZED (
            SELECT kind, source_id, account_id, sum(change) AS change, min(occurred_at) AS occurred_at FROM (
                SELECT kind, source_id, account_id, change, occurred_at FROM wallet_internal.settlements
                UNION ALL
                SELECT 'Commission', accrual_id, account_id, change,
                       (SELECT occurred_at FROM wallet.ledger_transactions WHERE seq = after_seq)
                FROM wallet_internal.unposted_moves) move
            WHERE occurred_at < until GROUP BY 1, 2, 3 HAVING sum(change) <> 0
        ), compared AS MATERIALIZED (
            -- What the extract names, whenever it posted, and whatever else began in the period.
            SELECT kind, source_id FROM expected
            UNION
            SELECT kind, source_id FROM (
                SELECT kind, source_id, occurred_at FROM wallet_internal.source_transactions
                WHERE operation_kind NOT IN ('Adjustment', 'Correction')
                UNION ALL
                -- A source that has no original transaction.
                SELECT * FROM (
                    SELECT kind, source_id, occurred_at FROM legacy
                    UNION ALL
                    SELECT restated_kind, restated_id, occurred_at FROM wallet.ledger_transactions
                    WHERE restated_id IS NOT NULL) s
                WHERE (SELECT true FROM wallet.ledger_transactions t WHERE t.source_id = s.source_id LIMIT 1) IS NULL
            ) began
            WHERE kind = ANY (compared_kinds) AND occurred_at >= period.from_time AND occurred_at < period.to_time
        ), moved AS (
            -- By index, source by source, so that a row costs the same on a ledger of any size.
            SELECT c.kind, c.source_id, e.account_id, e.change
            FROM compared c, LATERAL (
                SELECT * FROM wallet_internal.source_transactions
                WHERE source_id = c.source_id AND c.kind IN ('Payout', 'Opening')
                UNION ALL
                SELECT * FROM wallet_internal.source_transactions WHERE restated_id = c.source_id AND c.kind = 'Payout'
                UNION ALL
                SELECT * FROM wallet_internal.source_transactions
                WHERE accrual_id = c.source_id AND c.kind NOT IN ('Payout', 'Opening') OFFSET 0) t,
            LATERAL (SELECT * FROM wallet_internal.signed_entries WHERE transaction_id = t.id OFFSET 0) e
            WHERE t.kind = c.kind AND least(t.occurred_at, t.created_at) < until
              AND e.account_id <> wallet.account_id('PlatformSettlement')
            UNION ALL
            SELECT kind, source_id, account_id, change FROM compared JOIN legacy USING (kind, source_id)
        ), posted AS (
            SELECT kind, source_id, account_id, sum(CASE kind WHEN 'Payout' THEN -change ELSE change END) AS amount
            FROM moved GROUP BY 1, 2, 3
        )
        SELECT kind, source_id, coalesce(x.account_kind, a.account_kind),
               coalesce(x.holder_id, a.holder_user_id, a.holder_company_id), x.amount, p.amount
        FROM expected x FULL JOIN posted p USING (kind, source_id, account_id)
        LEFT JOIN wallet.wallet_accounts a ON a.id = p.account_id;
END
$$;

CREATE OR REPLACE FUNCTION wallet_internal.list_differences(
    rewards regclass, file bytea, from_time timestamptz, to_time timestamptz, kinds text[], as_of timestamptz)
RETURNS TABLE (finding text, kind text, source_id uuid, account_kind text, holder_id uuid, extract_amount numeric,
               ledger_amount numeric, difference numeric, dead_letter_id bigint, dead_letter text)
STABLE LANGUAGE sql SET search_path = pg_catalog, pg_temp SET jit = off AS $$
    SELECT CASE WHEN c.ledger_amount IS NULL THEN 'missing' WHEN c.extract_amount IS NULL THEN 'extra'
                ELSE 'differs' END,
           c.*, coalesce(c.ledger_amount, 0) - coalesce(c.extract_amount, 0),
           l.dead_letter_id, l.state || ': ' || l.error_code
    FROM wallet_internal.compare_extract(rewards, file, from_time, to_time, kinds, as_of) c
    LEFT JOIN (SELECT DISTINCT ON (kind, source_id) * FROM wallet.dead_letter_claims
               ORDER BY kind, source_id, state = 'dismissed', dead_letter_id) l USING (kind, source_id)
    WHERE coalesce(c.extract_amount, 0) <> coalesce(c.ledger_amount, 0)
    ORDER BY 2, 3, 4, 5
$$;

-- A row for each of kinds, and for any other kind in the extract. A source counts if it has a share that is not zero.
CREATE OR REPLACE FUNCTION wallet_internal.sum_comparison(
    rewards regclass, file bytea, from_time timestamptz, to_time timestamptz, kinds text[], as_of timestamptz)
RETURNS TABLE (kind text, extract_count bigint, extract_amount numeric, ledger_count bigint, ledger_amount numeric)
STABLE LANGUAGE sql SET search_path = pg_catalog, pg_temp SET jit = off AS $$
    SELECT kind, count(DISTINCT source_id) FILTER (WHERE extract_amount <> 0), 0.00 + coalesce(sum(extract_amount), 0),
           count(DISTINCT source_id) FILTER (WHERE ledger_amount <> 0), 0.00 + coalesce(sum(ledger_amount), 0)
    FROM wallet_internal.compare_extract(rewards, file, from_time, to_time, kinds, as_of)
    FULL JOIN (SELECT DISTINCT initcap(trim(given)) AS kind FROM unnest(kinds) given) requested USING (kind)
    GROUP BY kind ORDER BY kind
$$;

CREATE OR REPLACE FUNCTION wallet.reconcile(
    rewards regclass, from_time timestamptz, to_time timestamptz, kinds text[] DEFAULT '{Commission, Referral, Payout}',
    as_of timestamptz DEFAULT NULL)
RETURNS TABLE (finding text, kind text, source_id uuid, account_kind text, holder_id uuid, extract_amount numeric,
               ledger_amount numeric, difference numeric, dead_letter_id bigint, dead_letter text)
STABLE BEGIN ATOMIC
    SELECT * FROM wallet_internal.list_differences(rewards, NULL, from_time, to_time, kinds, as_of);
END;
COMMENT ON FUNCTION wallet.reconcile(regclass, timestamptz, timestamptz, text[], timestamptz) IS
    'Each missing, extra and differing share against a loaded extract, per source and recipient. The period, by event '
    'time, says where to look for extras. With as_of, only events from before that moment count.';

CREATE OR REPLACE FUNCTION wallet.reconcile_totals(
    rewards regclass, from_time timestamptz, to_time timestamptz, kinds text[] DEFAULT '{Commission, Referral, Payout}',
    as_of timestamptz DEFAULT NULL)
RETURNS TABLE (kind text, extract_count bigint, extract_amount numeric, ledger_count bigint, ledger_amount numeric)
STABLE BEGIN ATOMIC
    SELECT * FROM wallet_internal.sum_comparison(rewards, NULL, from_time, to_time, kinds, as_of);
END;
COMMENT ON FUNCTION wallet.reconcile_totals IS
    'The number and the sum of the sources that wallet.reconcile() compares, on both sides, per kind.';
