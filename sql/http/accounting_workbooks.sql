-- The accountants' workbooks.

CREATE OR REPLACE FUNCTION wallet_internal.write_trial_balance_workbook(heading text, lines text) RETURNS bytea
STABLE STRICT LANGUAGE c AS 'MODULE_PATHNAME', 'write_trial_balance_workbook_wrapper';

CREATE OR REPLACE FUNCTION wallet_internal.build_trial_balance(
    period text, date_from text, date_to text, time_zone text, basis text, language text,
    OUT filename text, OUT workbook bytea)
STABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
    days record;
    lines refcursor;
BEGIN
    PERFORM wallet_internal.require_permission('wallet.accounts.view-all');
    days := wallet_internal.parse_period_arguments(period, date_from, date_to, time_zone);
    OPEN lines NO SCROLL FOR
        SELECT row_to_json(line)::text FROM (
            SELECT b.account_kind, b.holder_id, wallet_internal.get_holder_name(b.holder_id) AS holder_name,
                   b.opening::text, b.debit::text, b.credit::text
            FROM wallet.trial_balance(days.starts, days.ends, basis) b WHERE (b.opening, b.debit, b.credit) <> (0, 0, 0)
            ORDER BY b.holder_id IS NULL, b.account_kind, holder_name, b.holder_id) line;
    workbook := wallet_internal.write_trial_balance_workbook(
        wallet_internal.build_workbook_scope(days.first_day, days.last_day, time_zone, basis, language)::text,
        lines::text);
    CLOSE lines;
    filename := wallet_internal.format_workbook_name('trial_balance', days.first_day, days.last_day);
END
$$;

CREATE OR REPLACE FUNCTION wallet_api.trial_balance_xlsx(
    period text DEFAULT '', date_from text DEFAULT '', date_to text DEFAULT '',
    time_zone text DEFAULT 'Europe/Moscow', basis text DEFAULT 'booked', language text DEFAULT 'ru')
RETURNS wallet_api."*/*" STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp BEGIN ATOMIC
    SELECT wallet_internal.send_attachment(d.filename, d.workbook)
    FROM wallet_internal.build_trial_balance(period, date_from, date_to, time_zone, basis, language) d;
END;
COMMENT ON FUNCTION wallet_api.trial_balance_xlsx IS
'The trial balance as an XLSX file. Needs wallet.accounts.view-all.

Give period (2026-03, 2026-Q1 or 2026), or the inclusive days date_from and date_to. basis is booked or recorded,
and language is ru or en.';

CREATE OR REPLACE FUNCTION wallet_api.trial_balance_file(
    period text DEFAULT '', date_from text DEFAULT '', date_to text DEFAULT '',
    time_zone text DEFAULT 'Europe/Moscow', basis text DEFAULT 'booked', language text DEFAULT 'ru',
    OUT filename text, OUT content_type text, OUT base64 text)
STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp BEGIN ATOMIC
    SELECT file.* FROM wallet_internal.build_trial_balance(period, date_from, date_to, time_zone, basis, language) d,
                       wallet_internal.encode_workbook(d.filename, d.workbook) file;
END;
COMMENT ON FUNCTION wallet_api.trial_balance_file IS
    'The file of trial_balance_xlsx inside JSON, for postgrest-js. Needs wallet.accounts.view-all.';

CREATE OR REPLACE FUNCTION wallet_internal.write_general_ledger_workbook(heading text, lines text) RETURNS bytea
STABLE STRICT LANGUAGE c AS 'MODULE_PATHNAME', 'write_general_ledger_workbook_wrapper';

CREATE OR REPLACE FUNCTION wallet_internal.build_general_ledger(
    period text, date_from text, date_to text, time_zone text, language text, OUT filename text, OUT workbook bytea)
STABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
    days record;
    scope json;
    pairs refcursor;
    line_count bigint;
BEGIN
    PERFORM wallet_internal.require_permission('wallet.accounts.view-all');
    days := wallet_internal.parse_period_arguments(period, date_from, date_to, time_zone);
    scope := wallet_internal.build_workbook_scope(days.first_day, days.last_day, time_zone, 'booked', language);
    OPEN pairs SCROLL FOR
        SELECT row_to_json(line)::text FROM wallet.general_ledger(days.starts, days.ends) g, LATERAL (
            SELECT date_trunc('second', g.booked_at AT TIME ZONE time_zone) AS booked_at, g.seq::text, g.amount::text,
                   g.operation_kind, g.adjustment_kind, g.restated_kind, g.reference,
                   g.debit_code, g.debit_holder_id, g.credit_code, g.credit_holder_id,
                   wallet_internal.get_holder_name(g.debit_holder_id) AS debit_holder_name,
                   wallet_internal.get_holder_name(g.credit_holder_id) AS credit_holder_name) line;
    MOVE FORWARD ALL FROM pairs;
    GET DIAGNOSTICS line_count = ROW_COUNT;
    PERFORM wallet_internal.require_line_limit(line_count, 'general ledger');
    MOVE ABSOLUTE 0 FROM pairs;
    workbook := wallet_internal.write_general_ledger_workbook(scope::text, pairs::text);
    CLOSE pairs;
    filename := wallet_internal.format_workbook_name('general_ledger', days.first_day, days.last_day);
END
$$;

CREATE OR REPLACE FUNCTION wallet_api.general_ledger_xlsx(
    period text DEFAULT '', date_from text DEFAULT '', date_to text DEFAULT '',
    time_zone text DEFAULT 'Europe/Moscow', language text DEFAULT 'ru')
RETURNS wallet_api."*/*" STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp BEGIN ATOMIC
    SELECT wallet_internal.send_attachment(d.filename, d.workbook)
    FROM wallet_internal.build_general_ledger(period, date_from, date_to, time_zone, language) d;
END;
COMMENT ON FUNCTION wallet_api.general_ledger_xlsx IS
'The general ledger, by booked time, as an XLSX file. Needs wallet.accounts.view-all.

It takes the period and language of trial_balance_xlsx. A period of more than 200,000 lines is refused.';

CREATE OR REPLACE FUNCTION wallet_api.general_ledger_file(
    period text DEFAULT '', date_from text DEFAULT '', date_to text DEFAULT '',
    time_zone text DEFAULT 'Europe/Moscow', language text DEFAULT 'ru',
    OUT filename text, OUT content_type text, OUT base64 text)
STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp BEGIN ATOMIC
    SELECT file.* FROM wallet_internal.build_general_ledger(period, date_from, date_to, time_zone, language) d,
                       wallet_internal.encode_workbook(d.filename, d.workbook) file;
END;
COMMENT ON FUNCTION wallet_api.general_ledger_file IS
    'The file of general_ledger_xlsx inside JSON, for postgrest-js. Needs wallet.accounts.view-all.';
