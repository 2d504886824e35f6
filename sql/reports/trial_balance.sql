-- The trial balance. It reads the period's entries, and a few more for each account.

CREATE OR REPLACE FUNCTION wallet.trial_balance(from_time timestamptz, to_time timestamptz, basis text)
RETURNS TABLE (account_id uuid, opening numeric, debit numeric, credit numeric, closing numeric,
               account_kind text, holder_id uuid)
STABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
SET plan_cache_mode = force_custom_plan SET jit = off SET work_mem = '64MB' AS $$
#variable_conflict use_column
DECLARE
    period record := wallet_internal.resolve_period(from_time, to_time, basis);
BEGIN
    RETURN QUERY
        WITH moved AS (
            SELECT account_id, count(*) AS entries,
                   sum(amount_value) FILTER (WHERE direction = 'Debit') AS debit,
                   sum(amount_value) FILTER (WHERE direction = 'Credit') AS credit
            FROM wallet.ledger_entries
            WHERE transaction_id >= period.first_id AND transaction_id < period.end_id GROUP BY 1
        ), shifted AS (
            SELECT account_id, sum(opening) AS opening, sum(debit) AS debit, sum(credit) AS credit,
                   sum(at_end) AS entries
            FROM wallet_internal.list_bridge_entries(period.from_time, period.to_time, period.first_id, period.end_id)
            WHERE period.is_booked GROUP BY 1
        )
        SELECT account_id, opening, debit, credit, opening + credit - debit, account_kind, holder_id
        FROM (SELECT account_id, a.account_kind, a.holder_id, a.balance + coalesce(s.opening, 0) AS opening,
                     coalesce(m.debit, 0.00) + coalesce(s.debit, 0) AS debit,
                     coalesce(m.credit, 0.00) + coalesce(s.credit, 0) AS credit
              FROM wallet_internal.list_opening_balances(period.first_id) a
              LEFT JOIN moved m USING (account_id) LEFT JOIN shifted s USING (account_id)
              WHERE a.entries + coalesce(m.entries, 0) + coalesce(s.entries, 0) > 0) line
        ORDER BY 6, 7;
END
$$;
COMMENT ON FUNCTION wallet.trial_balance(timestamptz, timestamptz, text) IS
    'Opening balance, debits, credits and closing balance in [from_time, to_time), of every account open by its end. '
    'basis is recorded or booked.';

-- Not a default of the one above, which would take dropping this one and the views that users have built on it.
CREATE OR REPLACE FUNCTION wallet.trial_balance(from_time timestamptz, to_time timestamptz)
RETURNS TABLE (account_id uuid, opening numeric, debit numeric, credit numeric, closing numeric,
               account_kind text, holder_id uuid)
STABLE BEGIN ATOMIC
    SELECT * FROM wallet.trial_balance(from_time, to_time, 'recorded');
END;
COMMENT ON FUNCTION wallet.trial_balance(timestamptz, timestamptz) IS 'The trial balance by recorded time.';
