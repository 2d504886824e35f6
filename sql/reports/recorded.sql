-- Recorded time. A period is [from_time, to_time), and a null bound is open.

-- Transaction ids rise with recorded time, so a period is a range of ids.
-- Those that a wrong clock dated ahead count as recorded when it was reset.
CREATE OR REPLACE FUNCTION wallet_internal.find_first_id_from(moment timestamptz) RETURNS uuid STABLE
RETURN least((SELECT t.id FROM wallet.ledger_transactions t
              WHERE t.created_at >= moment AND NOT t.seq <@ (SELECT s.misdated_seqs FROM wallet.ledger_state s)
              ORDER BY t.created_at LIMIT 1),
             (SELECT t.id FROM wallet.ledger_transactions t WHERE t.seq = (
                  SELECT min((l.details ->> 'first_seq')::bigint) FROM wallet.operator_log l
                  WHERE l.action = 'reset_clock' AND (l.details ->> 'counted_at')::timestamptz >= moment)),
             'ffffffff-ffff-ffff-ffff-ffffffffffff');

-- Null if there is no such account.
CREATE OR REPLACE FUNCTION wallet_internal.find_version_before(account_id uuid, transaction_id uuid)
RETURNS bigint STABLE STRICT LANGUAGE c AS 'MODULE_PATHNAME', 'find_version_before_wrapper';

-- The same for every account in one pass, with its balance then.
CREATE OR REPLACE FUNCTION wallet_internal.list_opening_balances(transaction_id uuid)
RETURNS TABLE (account_id uuid, account_kind text, holder_id uuid, entries bigint, balance numeric)
STABLE STRICT ROWS 20000 LANGUAGE c AS 'MODULE_PATHNAME', 'list_opening_balances_wrapper';

CREATE OR REPLACE FUNCTION wallet_internal.normalize_period(INOUT from_time timestamptz, INOUT to_time timestamptz)
STABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF from_time > to_time THEN
        PERFORM wallet_internal.raise_invalid('the period ends before it starts');
    END IF;
    from_time := coalesce(from_time, '-infinity');
    to_time := coalesce(to_time, 'infinity');
END
$$;

CREATE OR REPLACE FUNCTION wallet.balance_at(account_id uuid, moment timestamptz) RETURNS numeric
STABLE STRICT LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    end_id uuid := wallet_internal.find_first_id_from(moment + interval '1 microsecond');
    version bigint := wallet_internal.find_version_before(account_id, end_id);
BEGIN
    IF version = 0 THEN
        RETURN 0.00;
    END IF;
    RETURN (SELECT e.balance_after_value FROM wallet.ledger_entries e
            WHERE (e.account_id, e.account_version) = (balance_at.account_id, version));
END
$$;
COMMENT ON FUNCTION wallet.balance_at IS
    'The balance after everything recorded up to and including that moment. Null if there is no such account.';
