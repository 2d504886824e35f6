-- Extracts of the rewards service, for wallet.reconcile and wallet.import_extract.

CREATE OR REPLACE FUNCTION wallet_internal.parse_extract(source text, columns text[])
RETURNS TABLE (kind text, source_id uuid, account_id uuid, account_kind text, holder_id uuid, amount numeric)
STABLE STRICT LANGUAGE c AS 'MODULE_PATHNAME', 'parse_extract_wrapper';

-- Never with three decimals, which could be taken for thousands.
CREATE OR REPLACE FUNCTION wallet_internal.format_number(number numeric) RETURNS text IMMUTABLE
RETURN round(number, CASE min_scale(number) WHEN 3 THEN 4 ELSE min_scale(number) END)::text;

-- A cursor for src/api/extracts.rs, over a file, or over a relation that holds a file's bytes or the extract's own
-- columns. It runs as whoever fetches from it, so it must never reach a SECURITY DEFINER function.
CREATE OR REPLACE FUNCTION wallet_internal.open_extract(
    relation regclass, file bytea, OUT source refcursor, OUT columns text[])
STABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $body$
DECLARE
    -- MAX_ROW_BYTES in files/src/limits.rs. A larger row is sent as null, so that its values are never fetched.
    max_row_bytes CONSTANT integer := 1024 * 1024;
    column_types regtype[];
    cells_sql text;
    row_bytes_sql text;
    file_count bigint;
BEGIN
    -- As in a workbook, a float's digits past the sixth decimal are binary representation error.
    SELECT array_agg(attname ORDER BY attnum), array_agg(atttypid), string_agg(format(CASE
               WHEN atttypid = ANY ('{numeric, money}'::regtype[]) THEN 'wallet_internal.format_number(%I::numeric)'
               WHEN atttypid = ANY ('{float4, float8}'::regtype[])
               THEN 'wallet_internal.format_number(round(%I::text::numeric, 6))'
               ELSE '%I::text' END, attname), ', ' ORDER BY attnum),
           string_agg(format(' + coalesce(octet_length(%I::text), 0)', attname), '') FILTER (WHERE attlen < 0)
    INTO columns, column_types, cells_sql, row_bytes_sql
    FROM pg_attribute WHERE attrelid = relation AND attnum > 0 AND NOT attisdropped;

    IF file IS NOT NULL THEN
        columns := '{}';
        OPEN source NO SCROLL FOR EXECUTE 'SELECT $1' USING file;
    ELSIF columns IS NULL THEN
        PERFORM wallet_internal.raise_invalid('no extract is given');
    ELSIF column_types = '{bytea}' THEN
        EXECUTE format('SELECT count(*) FROM %s', relation) INTO file_count;
        IF file_count <> 1 THEN
            PERFORM wallet_internal.raise_invalid('the extract must hold one file, and it holds ' || file_count);
        END IF;
        columns := '{}';
        OPEN source NO SCROLL FOR EXECUTE format('TABLE %s', relation);
    ELSE
        OPEN source NO SCROLL FOR EXECUTE format(
            $$SELECT CASE WHEN 0::bigint %s <= %s THEN array_replace(ARRAY[%s], NULL, '') END FROM %s$$,
            row_bytes_sql, max_row_bytes, cells_sql, relation);
    END IF;
END
$body$;
