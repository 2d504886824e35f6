-- Reconciliation with an uploaded extract.

-- PostgREST passes a raw body only to a function with one unnamed argument, so the options come as headers.
CREATE OR REPLACE FUNCTION wallet_internal.parse_reconcile_headers(
    OUT starts timestamptz, OUT ends timestamptz, OUT kinds text[], OUT as_of timestamptz)
STABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    headers json := nullif(current_setting('request.headers', true), '');
    time_zone text := coalesce(headers ->> 'wallet-time-zone', 'Europe/Moscow');
    as_of_text text := trim(headers ->> 'wallet-as-of');
BEGIN
    kinds := string_to_array(coalesce(headers ->> 'wallet-kinds', 'Commission, Referral, Payout'), ',');
    SELECT p.starts, p.ends INTO starts, ends FROM wallet.period(headers ->> 'wallet-period', time_zone) p;
    -- Without an offset, the server's zone would decide what the time means.
    IF as_of_text !~ '^\d{4}-\d\d-\d\d[T ]\d\d:\d\d[:.\d]* ?(Z|[+-][\d:]+)$' THEN
        RAISE invalid_datetime_format;
    END IF;
    as_of := as_of_text;
EXCEPTION WHEN invalid_datetime_format OR datetime_field_overflow OR invalid_time_zone_displacement_value THEN
    PERFORM wallet_internal.raise_invalid(
        'Wallet-As-Of must be a time with its offset, such as 2026-10-01T00:00+03:00');
END
$$;

CREATE OR REPLACE FUNCTION wallet_api.reconcile(bytea)
RETURNS TABLE (finding text, kind text, source_id uuid, account_kind text, holder_id uuid, holder_name text,
               extract_amount wallet_api.amount, ledger_amount wallet_api.amount, difference wallet_api.amount,
               dead_letter_id bigint, dead_letter text)
STABLE LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM wallet_internal.require_permission('wallet.accounts.view-all');
    RETURN QUERY
        SELECT d.finding, d.kind, d.source_id, d.account_kind, d.holder_id,
               wallet_internal.get_holder_name(d.holder_id), d.extract_amount::wallet_api.amount,
               d.ledger_amount::wallet_api.amount, d.difference::wallet_api.amount, d.dead_letter_id, d.dead_letter
        FROM wallet_internal.parse_reconcile_headers() h,
             wallet_internal.list_differences(NULL, $1, h.starts, h.ends, h.kinds, h.as_of) d;
END
$$;
COMMENT ON FUNCTION wallet_api.reconcile IS
'The differences between an extract and the ledger. Needs wallet.accounts.view-all.

Send the CSV or XLSX file as the body, with Content-Type: application/octet-stream. For an extract of one period or of
some kinds, add the headers Wallet-Period (2026-03), Wallet-Time-Zone and Wallet-Kinds (Commission, Payout).
For an older extract, add Wallet-As-Of (2026-04-01T00:00+03:00).';

CREATE OR REPLACE FUNCTION wallet_api.reconcile_totals(bytea)
RETURNS TABLE (kind text, extract_count bigint, extract_amount wallet_api.amount, ledger_count bigint,
               ledger_amount wallet_api.amount)
STABLE LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM wallet_internal.require_permission('wallet.accounts.view-all');
    RETURN QUERY
        SELECT t.kind, t.extract_count, t.extract_amount::wallet_api.amount, t.ledger_count,
               t.ledger_amount::wallet_api.amount
        FROM wallet_internal.parse_reconcile_headers() h,
             wallet_internal.sum_comparison(NULL, $1, h.starts, h.ends, h.kinds, h.as_of) t;
END
$$;
COMMENT ON FUNCTION wallet_api.reconcile_totals IS
'The number and the sum of the sources in an extract and in the ledger, per kind. Needs wallet.accounts.view-all.

It takes the body and the headers of /rpc/reconcile.';
