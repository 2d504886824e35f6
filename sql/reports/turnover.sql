-- Turnover by event time.

CREATE OR REPLACE FUNCTION wallet.turnover(from_time timestamptz, to_time timestamptz)
RETURNS TABLE (account_id uuid, account_kind text, holder_id uuid, operation_kind text, debit numeric, credit numeric)
STABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
SET plan_cache_mode = force_custom_plan SET jit = off SET random_page_cost = 1.1 AS $$
DECLARE
    period record := wallet_internal.normalize_period(from_time, to_time);
BEGIN
    RETURN QUERY
        SELECT a.id, a.account_kind::text, coalesce(a.holder_user_id, a.holder_company_id),
               moved.operation_kind::text, coalesce(moved.debit, 0.00), coalesce(moved.credit, 0.00)
        FROM (SELECT e.account_id, t.operation_kind,
                     sum(e.amount_value) FILTER (WHERE e.direction = 'Debit') AS debit,
                     sum(e.amount_value) FILTER (WHERE e.direction = 'Credit') AS credit
              FROM wallet.ledger_transactions t,
                   LATERAL (SELECT * FROM wallet.ledger_entries WHERE transaction_id = t.id OFFSET 0) e
              WHERE t.occurred_at >= period.from_time AND t.occurred_at < period.to_time
              GROUP BY 1, 2) moved
        JOIN wallet.wallet_accounts a ON a.id = moved.account_id
        ORDER BY 2, 3, 4;
END
$$;
COMMENT ON FUNCTION wallet.turnover IS
    'Debits and credits per account and operation, for events that happened in [from_time, to_time). '
    'A late event changes a past period.';
