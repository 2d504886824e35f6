-- What is owed, by age.

CREATE OR REPLACE FUNCTION wallet_internal.allocate_payouts(
    movements bytea, opening_kopecks bigint, earned_by timestamptz)
RETURNS TABLE (lot uuid, since timestamptz, owed numeric)
IMMUTABLE ROWS 5 LANGUAGE c AS 'MODULE_PATHNAME', 'allocate_payouts_wrapper';

-- Of account_ids, or of all accounts if it is null. With entry_limit it reads that many of each account's newest
-- entries, which determine its newest lots, and gives the older lots as one row with no since and a positive amount.
CREATE OR REPLACE FUNCTION wallet_internal.compute_ageing(moment timestamptz, account_ids uuid[], entry_limit bigint)
RETURNS TABLE (account_id uuid, account_kind text, holder_id uuid, holder_name text, accrual_id uuid, deal_id uuid,
               since timestamptz, age_days integer, owed numeric)
STABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
SET plan_cache_mode = force_custom_plan SET jit = off SET work_mem = '64MB' AS $$
#variable_conflict use_column
DECLARE
    until timestamptz := coalesce(nullif(moment, 'infinity'), clock_timestamp());
    bound_id uuid := wallet_internal.find_booked_bound(until);
    -- Every transaction before end_id is booked before the moment, and of the later ones those in later_ids.
    end_id uuid;
    later_ids uuid[];
BEGIN
    WITH shift AS MATERIALIZED (SELECT * FROM wallet_internal.list_shifts(until, bound_id))
    SELECT first_id, ARRAY(
               SELECT transaction_id FROM shift WHERE sign > 0
               UNION ALL (SELECT id FROM wallet.ledger_transactions WHERE id >= first_id AND id < bound_id
                          EXCEPT SELECT transaction_id FROM shift))
    INTO end_id, later_ids
    FROM (SELECT coalesce((SELECT transaction_id FROM shift WHERE sign < 0 ORDER BY 1 LIMIT 1), bound_id) AS first_id
          OFFSET 0) first_shift;
    RETURN QUERY
        WITH refunded AS (
            SELECT e.account_id FROM wallet.ledger_transactions t,
                 LATERAL (SELECT * FROM wallet.ledger_entries WHERE transaction_id = t.id OFFSET 0) e
            WHERE (t.restated_id IS NOT NULL OR t.reverses_id IS NOT NULL) AND e.direction = 'Credit'
              AND (t.restated_kind = 'Payout' OR t.restated_kind IS NULL)
        ), account AS MATERIALIZED (
            -- Nothing is owed from before the balance was last zero, unless a refund undoes an earlier debit.
            SELECT a.*, opening.opening_kopecks, opening.earned_by, coalesce(opening.after_version, (
                       SELECT e.account_version FROM wallet.ledger_entries e
                       WHERE e.account_id = a.id AND e.account_version <= a.last_version
                         AND e.balance_after_value = 0 AND a.id NOT IN (TABLE refunded)
                       ORDER BY e.account_version DESC LIMIT 1), 0) AS after_version
            FROM (SELECT id, account_kind::text, coalesce(holder_user_id, holder_company_id) AS holder_id,
                         wallet_internal.find_version_before(id, end_id) AS last_version
                  FROM wallet.wallet_accounts
                  WHERE coalesce(holder_user_id, holder_company_id) IS NOT NULL
                    AND (account_ids IS NULL OR id = ANY (account_ids)) OFFSET 0) a
            LEFT JOIN wallet_internal.find_opening(a.id, a.last_version - entry_limit) opening ON true
        ), movement AS (
            SELECT m.* FROM account a, LATERAL (
                SELECT * FROM wallet_internal.movements
                WHERE account_id = a.id AND account_version > a.after_version AND account_version <= a.last_version
                OFFSET 0) m
            UNION ALL
            SELECT m.* FROM unnest(later_ids) s (transaction_id), LATERAL (
                SELECT * FROM wallet_internal.movements
                WHERE transaction_id = s.transaction_id AND (account_id IN (SELECT id FROM account)) IS TRUE OFFSET 0) m
            UNION ALL
            -- It counts once the transaction that it follows is booked.
            SELECT m.* FROM wallet_internal.unposted_movements m
            WHERE (SELECT b.booked_at < until FROM wallet_internal.booked_transactions b WHERE b.seq = m.seq)
        ), history AS MATERIALIZED (
            SELECT a.*, wallet_internal.get_holder_name(a.holder_id) AS holder_name, h.movements
            FROM (SELECT account_id, string_agg(encoded, '') AS movements
                  FROM (SELECT account_id, wallet_internal.encode_movement(
                                   lot, debit_key, is_refund, since, since_seq, change) AS encoded
                        FROM movement ORDER BY account_id, seq, change DESC) sorted
                  GROUP BY account_id) h
            JOIN account a ON a.id = h.account_id
        )
        SELECT a.id, a.account_kind, a.holder_id, a.holder_name,
               coalesce(origin.accrual_id, (
                   SELECT u.lot WHERE NOT EXISTS (SELECT FROM wallet.ledger_transactions WHERE id = u.lot))),
               origin.deal_id, u.since, extract(day FROM until - u.since)::integer, u.owed
        FROM history a CROSS JOIN wallet_internal.allocate_payouts(a.movements, a.opening_kopecks, a.earned_by) u
        LEFT JOIN LATERAL (SELECT accrual_id, deal_id FROM wallet.ledger_transactions
                           WHERE source_id = u.lot AND accrual_id = u.lot LIMIT 1) origin ON true
        ORDER BY 2, 3, 7, 5;
END
$$;

CREATE OR REPLACE FUNCTION wallet.ageing(moment timestamptz DEFAULT NULL)
RETURNS TABLE (account_id uuid, account_kind text, holder_id uuid, holder_name text, accrual_id uuid, deal_id uuid,
               since timestamptz, age_days integer, owed numeric)
STABLE BEGIN ATOMIC
    SELECT * FROM wallet_internal.compute_ageing(moment, NULL, NULL);
END;
COMMENT ON FUNCTION wallet.ageing IS
    'What is owed from all that is booked before the moment, or now, per holder and accrual, with its age. '
    'A payout settles the accrual that it names, and otherwise the oldest.';

-- The first row_limit rows by account, newest first, or all rows if it is null. It reads more accounts or more entries
-- until those rows are determined, so its cost does not follow the length of the history.
CREATE OR REPLACE FUNCTION wallet_internal.list_ageing_rows(moment timestamptz, holder uuid, row_limit bigint)
RETURNS TABLE (account_id uuid, account_kind text, holder_id uuid, holder_name text, accrual_id uuid, deal_id uuid,
               since timestamptz, age_days integer, owed numeric)
STABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
#variable_conflict use_column
DECLARE
    account_ids uuid[] := ARRAY(
        SELECT id FROM wallet.wallet_accounts, coalesce(holder_user_id, holder_company_id) holder_id
        WHERE holder_id = coalesce(holder, holder_id) ORDER BY account_kind, holder_id);
    account_count integer := CASE WHEN row_limit IS NULL THEN cardinality(account_ids) ELSE 1 END;
    entry_limit bigint := 2 * row_limit;
    returned_count bigint := 0;
    row_index bigint;
    is_undetermined boolean;
BEGIN
    LOOP
        row_index := 0;
        is_undetermined := false;
        FOR account_id, account_kind, holder_id, holder_name, accrual_id, deal_id, since, age_days, owed IN
            SELECT * FROM wallet_internal.compute_ageing(moment, account_ids[:account_count], entry_limit)
            ORDER BY account_kind, holder_id, since DESC NULLS LAST, accrual_id, owed LIMIT row_limit
        LOOP
            is_undetermined := since IS NULL AND owed > 0;
            EXIT WHEN is_undetermined;
            row_index := row_index + 1;
            IF row_index > returned_count THEN
                returned_count := row_index;
                RETURN NEXT;
            END IF;
        END LOOP;
        EXIT WHEN returned_count = row_limit OR NOT is_undetermined AND account_count >= cardinality(account_ids);
        IF is_undetermined THEN
            entry_limit := entry_limit * 4;
        ELSE
            account_count := account_count * 4;
        END IF;
    END LOOP;
END
$$;
