-- The general ledger: each transaction as pairs of one debit and one credit.

CREATE OR REPLACE FUNCTION wallet.general_ledger(from_time timestamptz, to_time timestamptz)
RETURNS TABLE (booked_at timestamptz, debit_code text, debit_holder_id uuid, credit_code text, credit_holder_id uuid,
               amount numeric, transaction_id uuid, reference text, seq bigint, operation_kind text,
               adjustment_kind text, restated_kind text, debit_account_id uuid, credit_account_id uuid)
STABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
SET plan_cache_mode = force_custom_plan SET jit = off SET work_mem = '64MB' AS $$
#variable_conflict use_column
DECLARE
    period record := wallet_internal.resolve_period(from_time, to_time, 'booked');
    codes jsonb := (SELECT o.account_codes FROM wallet.organization o);
BEGIN
    RETURN QUERY
        WITH shift AS MATERIALIZED (
            SELECT * FROM wallet_internal.list_period_shifts(
                period.from_time, period.to_time, period.first_id, period.end_id)
        ), booked AS (
            (SELECT id FROM wallet.ledger_transactions WHERE id >= period.first_id AND id < period.end_id
             EXCEPT SELECT transaction_id FROM shift WHERE at_end < at_start)
            UNION ALL SELECT transaction_id FROM shift WHERE at_end > at_start
        )
        SELECT t.booked_at, pair.debit_code, pair.debit_holder_id, pair.credit_code, pair.credit_holder_id, pair.amount,
               t.id, t.reference, t.seq, t.operation_kind::text, t.effective_adjustment_kind,
               t.restated_kind, pair.debit_account_id, pair.credit_account_id
        FROM booked, LATERAL (SELECT * FROM wallet_internal.booked_transactions WHERE id = booked.id OFFSET 0) t,
        LATERAL (
            -- The entries of each side are laid end to end, and a pair is where a debit overlaps a credit.
            WITH side AS (
                SELECT e.direction, a.id, coalesce(codes ->> a.account_kind, a.account_kind) AS code,
                       coalesce(a.holder_user_id, a.holder_company_id) AS holder_id,
                       sum(e.amount_value) OVER preceding - e.amount_value AS starts,
                       sum(e.amount_value) OVER preceding AS ends
                FROM wallet.ledger_entries e,
                     LATERAL (SELECT * FROM wallet.wallet_accounts WHERE id = e.account_id OFFSET 0) a
                WHERE e.transaction_id = t.id
                WINDOW preceding AS (PARTITION BY e.direction ORDER BY a.account_kind, a.id))
            SELECT d.code AS debit_code, d.holder_id AS debit_holder_id, d.id AS debit_account_id,
                   c.code AS credit_code, c.holder_id AS credit_holder_id, c.id AS credit_account_id,
                   least(d.ends, c.ends) - greatest(d.starts, c.starts) AS amount, least(d.ends, c.ends) AS ends
            FROM side d JOIN side c ON d.starts < c.ends AND c.starts < d.ends
            WHERE d.direction = 'Debit' AND c.direction = 'Credit') pair
        ORDER BY t.booked_at, t.seq, pair.ends;
END
$$;
COMMENT ON FUNCTION wallet.general_ledger IS
    'Debit and credit pairs booked in [from_time, to_time). A code is that of wallet.set_organization(), or else the '
    'account kind. Each account''s totals equal its line in the booked trial balance.';
