-- Days, periods and time zones as people type them, whatever DateStyle is.

CREATE OR REPLACE FUNCTION wallet_internal.get_day_start(day date, time_zone text) RETURNS timestamptz
STABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    -- Postgres reads an offset such as UTC+3 as three hours west.
    IF time_zone ~ '^[A-Za-z_]+(/[\w+-]+)*$' IS NOT TRUE THEN
        RAISE invalid_parameter_value;
    END IF;
    RETURN day::timestamp AT TIME ZONE time_zone;
EXCEPTION WHEN invalid_parameter_value THEN
    PERFORM wallet_internal.raise_invalid('time_zone must be a name such as Europe/Moscow, not an offset');
END
$$;

-- The bounds of a range of days, both included.
CREATE OR REPLACE FUNCTION wallet_internal.parse_day_range(
    date_from text, date_to text, time_zone text,
    OUT first_day date, OUT last_day date, OUT starts timestamptz, OUT ends timestamptz)
STABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    first_day := wallet_internal.parse_date('date_from', date_from);
    last_day := wallet_internal.parse_date('date_to', date_to);
    IF last_day < first_day THEN
        PERFORM wallet_internal.raise_invalid('date_to is before date_from');
    END IF;
    starts := wallet_internal.get_day_start(first_day, time_zone);
    ends := wallet_internal.get_day_start(last_day + 1, time_zone);
END
$$;

CREATE OR REPLACE FUNCTION wallet.period(
    period text, time_zone text DEFAULT 'Europe/Moscow', OUT starts timestamptz, OUT ends timestamptz)
STABLE STRICT LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    year_first text := regexp_replace(period, '^\s*(.*\D)(\d{4})\s*$', '\2 \1');
    parts text[] := regexp_match(year_first,
        '^\s*(19[0-9]{2}|2[0-9]{3})(?:[-./ ]+(0?[1-9]|1[0-2])|[-./ ]*[Qq]([1-4])|[-./ ]+([1-4]) ?кв)?[-./\s]*$');
    quarter integer := coalesce(parts[3], parts[4]);
    first_day date := make_date(parts[1]::integer, coalesce(parts[2]::integer, quarter * 3 - 2, 1), 1);
    months integer := CASE WHEN parts[2] IS NOT NULL THEN 1 WHEN quarter IS NOT NULL THEN 3 ELSE 12 END;
BEGIN
    IF parts IS NULL THEN
        PERFORM wallet_internal.raise_invalid(
            'period must be a month, a quarter or a year, such as 2026-03, 03.2026, 2026-Q1 or 2026');
    END IF;
    starts := wallet_internal.get_day_start(first_day, time_zone);
    ends := wallet_internal.get_day_start((first_day + make_interval(months => months))::date, time_zone);
END
$$;
COMMENT ON FUNCTION wallet.period IS
    'The bounds of ''2026-03'', ''03.2026'', ''2026-Q1'' or ''2026'', in Moscow time unless another zone is named.';
