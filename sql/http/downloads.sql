-- What the workbooks share.

-- The days of a route that takes either a period or two dates.
CREATE OR REPLACE FUNCTION wallet_internal.parse_period_arguments(
    period text, date_from text, date_to text, time_zone text,
    OUT first_day date, OUT last_day date, OUT starts timestamptz, OUT ends timestamptz)
STABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET DateStyle = ISO AS $$
BEGIN
    IF (concat(period) = '') = (concat(date_from, date_to) = '') THEN
        PERFORM wallet_internal.raise_invalid('give either period, such as 2026-03, or date_from and date_to');
    ELSIF period <> '' THEN
        SELECT (p.starts AT TIME ZONE time_zone)::date, (p.ends AT TIME ZONE time_zone)::date - 1
        INTO date_from, date_to FROM wallet.period(period, time_zone) p;
    END IF;
    SELECT * INTO first_day, last_day, starts, ends FROM wallet_internal.parse_day_range(date_from, date_to, time_zone);
END
$$;

-- The Scope of files/src/workbook/scope.rs.
CREATE OR REPLACE FUNCTION wallet_internal.build_workbook_scope(
    first_day date, last_day date, time_zone text, basis text, language text)
RETURNS json STABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    -- A browser sends ru-RU.
    code text := (regexp_match(lower(language), '^\s*(ru|en)(?:[-_][a-z]+)?\s*$'))[1];
    is_booked boolean := lower(trim(basis)) = 'booked';
    period_start timestamptz := wallet_internal.get_day_start(first_day, time_zone);
    period_end timestamptz := wallet_internal.get_day_start(last_day + 1, time_zone);
BEGIN
    IF code IS NULL THEN
        PERFORM wallet_internal.raise_invalid('language must be ru or en');
    END IF;
    RETURN (
        SELECT json_build_object(
            'language', code, 'currency', s.currency_code, 'organization', o.name, 'tax_id', o.tax_id,
            'date_from', first_day, 'date_to', last_day, 'time_zone', time_zone, 'is_booked', is_booked IS TRUE,
            'close', (
                SELECT json_build_object(
                    'seq', c.seq, 'hash', concat(encode(c.hash, 'hex')), 'had_open_dead_letters', EXISTS (
                        SELECT FROM wallet.closed_periods part
                        WHERE part.until > period_start AND part.until <= c.until AND part.open_letters > 0))
                FROM wallet.closed_periods c WHERE is_booked AND c.until >= period_end ORDER BY c.until LIMIT 1))
        FROM wallet.ledger_state s, wallet.organization o);
END
$$;

CREATE OR REPLACE FUNCTION wallet_internal.require_line_limit(line_count numeric, document text) RETURNS void
STABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    max_lines CONSTANT integer := 200000;
BEGIN
    IF line_count > max_lines THEN
        PERFORM wallet_internal.raise_invalid(format(
            'the period has %s lines, and a %s holds at most %s: ask for a shorter one',
            line_count, document, max_lines));
    END IF;
END
$$;

CREATE OR REPLACE FUNCTION wallet_internal.format_workbook_name(subject text, first_day date, last_day date)
RETURNS text STABLE
RETURN format('%s_%s_%s.xlsx', subject, to_char(first_day, 'YYYY-MM-DD'), to_char(last_day, 'YYYY-MM-DD'));

CREATE OR REPLACE FUNCTION wallet_internal.get_xlsx_media_type() RETURNS text
IMMUTABLE RETURN 'application/vnd.openxmlformats-officedocument.spreadsheetml.sheet';

-- The workbook as the body of the response.
CREATE OR REPLACE FUNCTION wallet_internal.send_attachment(filename text, workbook bytea) RETURNS bytea
STABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM set_config('response.headers', json_build_array(
        json_build_object('Content-Type', wallet_internal.get_xlsx_media_type()),
        json_build_object('Content-Disposition', format('attachment; filename="%s"', filename)),
        json_build_object('Access-Control-Expose-Headers', 'Content-Disposition'),
        json_build_object('Cache-Control', 'no-store'))::text, true);
    RETURN workbook;
END
$$;

-- The workbook inside JSON, for a client such as postgrest-js that reads every body as text.
CREATE OR REPLACE FUNCTION wallet_internal.encode_workbook(
    INOUT filename text, workbook bytea, OUT content_type text, OUT base64 text)
STABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM set_config('response.headers', '[{"Cache-Control": "no-store"}]', true);
    content_type := wallet_internal.get_xlsx_media_type();
    base64 := replace(encode(workbook, 'base64'), E'\n', '');
END
$$;
