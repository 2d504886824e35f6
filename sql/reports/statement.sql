-- One account's entries in a period.

CREATE OR REPLACE FUNCTION wallet_internal.find_account_period(
    account uuid, from_time timestamptz, to_time timestamptz, basis text,
    OUT opening numeric, OUT versions int8multirange, OUT is_booked boolean)
STABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET plan_cache_mode = auto SET jit = off AS $$
DECLARE
    period record := wallet_internal.resolve_period(from_time, to_time, basis);
    after_version bigint := coalesce(wallet_internal.find_version_before(account, period.first_id), 0);
    last_version bigint := coalesce(wallet_internal.find_version_before(account, period.end_id), 0);
BEGIN
    is_booked := period.is_booked;
    versions := multirange(int8range(after_version, last_version, '(]'));
    opening := coalesce((SELECT e.balance_after_value FROM wallet.ledger_entries e
                         WHERE e.account_id = account AND e.account_version = after_version), 0.00);
    IF is_booked THEN
        SELECT find_account_period.opening + coalesce(sum(b.opening), 0),
               versions + coalesce(range_agg(entry) FILTER (WHERE b.at_end > b.at_start), '{}')
                        - coalesce(range_agg(entry) FILTER (WHERE b.at_end < b.at_start), '{}')
        INTO opening, versions
        FROM wallet_internal.list_bridge_entries(period.from_time, period.to_time, period.first_id, period.end_id) b,
             int8range(b.account_version, b.account_version + 1) entry
        WHERE b.account_id = account;
    END IF;
END
$$;

-- By index, entry by entry, so that a line costs the same on a ledger of any size.
CREATE OR REPLACE FUNCTION wallet_internal.list_journal_lines(account uuid, versions int8multirange)
RETURNS SETOF wallet.journal STABLE BEGIN ATOMIC
    SELECT j.* FROM unnest(versions) span, generate_series(lower(span), upper(span) - 1) version,
         LATERAL (SELECT * FROM wallet.journal WHERE account_id = account AND account_version = version OFFSET 0) j;
END;

CREATE OR REPLACE FUNCTION wallet.statement(account_id uuid, from_time timestamptz, to_time timestamptz, basis text)
RETURNS SETOF wallet.journal STABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
    period record := wallet_internal.find_account_period(account_id, from_time, to_time, basis);
    balance numeric := period.opening;
    line wallet.journal;
BEGIN
    FOR line IN
        SELECT * FROM wallet_internal.list_journal_lines(statement.account_id, period.versions) j
        ORDER BY CASE WHEN period.is_booked THEN j.booked_at END, j.seq
    LOOP
        balance := balance + line.change;
        line.balance_after := balance;
        RETURN NEXT line;
    END LOOP;
END
$$;
COMMENT ON FUNCTION wallet.statement(uuid, timestamptz, timestamptz, text) IS
    'An account''s entries in [from_time, to_time), in order, with the running balance in that order. '
    'basis is recorded or booked.';

-- An overload, not a default: users' views may depend on this signature.
CREATE OR REPLACE FUNCTION wallet.statement(account_id uuid, from_time timestamptz, to_time timestamptz)
RETURNS SETOF wallet.journal STABLE BEGIN ATOMIC
    SELECT * FROM wallet.statement(account_id, from_time, to_time, 'recorded');
END;
COMMENT ON FUNCTION wallet.statement(uuid, timestamptz, timestamptz) IS 'The statement by recorded time.';
