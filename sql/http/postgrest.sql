-- What postgrest/postgrest.conf relies on.

CREATE OR REPLACE FUNCTION wallet_api.before_request() RETURNS void STABLE LANGUAGE plpgsql AS $$
BEGIN
    PERFORM wallet_api.caller();
    -- A plan kept from one account's page, or from one state's, would read the whole history for another.
    IF pg_catalog.current_setting('request.path', true) IN ('/platform_ledger', '/platform_dead_letters') THEN
        PERFORM pg_catalog.set_config('plan_cache_mode', 'force_custom_plan', true);
    END IF;
END
$$;
COMMENT ON FUNCTION wallet_api.before_request IS 'PostgREST''s db-pre-request. It refuses a missing or foreign token.';

-- The rest are built-ins that PostgREST's queries name without a schema. Its search_path has wallet_api before
-- pg_catalog, so it gets these. No other session does.

-- It builds a response with json_agg, or with string_agg for CSV. These are the same, but refuse an oversized response
-- at its first extra row. PostgREST has no other way to: db-max-rows truncates a list of money without an error, a
-- pre-request function cannot see the limit, and a media type handler would also wrap the results of scalar functions.
CREATE OR REPLACE FUNCTION wallet_internal.add_json_row(internal, record) RETURNS internal
STABLE LANGUAGE c AS 'MODULE_PATHNAME', 'add_json_row_wrapper';
CREATE OR REPLACE AGGREGATE wallet_api.json_agg(record)
    (SFUNC = wallet_internal.add_json_row, STYPE = internal, FINALFUNC = json_agg_finalfn);
COMMENT ON AGGREGATE wallet_api.json_agg(record) IS 'json_agg of at most 10,000 rows.';

CREATE OR REPLACE FUNCTION wallet_internal.add_csv_row(internal, text, text) RETURNS internal
IMMUTABLE LANGUAGE c AS 'MODULE_PATHNAME', 'add_csv_row_wrapper';
CREATE OR REPLACE AGGREGATE wallet_api.string_agg(text, text)
    (SFUNC = wallet_internal.add_csv_row, STYPE = internal, FINALFUNC = string_agg_finalfn);
COMMENT ON AGGREGATE wallet_api.string_agg(text, text) IS 'string_agg of at most 10,000 rows.';

-- Its ilike filter is this operator. The built-in knows only ASCII letters in the C locale, and tells е from ё.
CREATE OR REPLACE FUNCTION wallet_internal.normalize_search_text(text) RETURNS text
IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME', 'normalize_search_text_wrapper';
CREATE OR REPLACE FUNCTION wallet_internal.match_pattern(value text, pattern text) RETURNS boolean
IMMUTABLE STRICT PARALLEL SAFE
RETURN wallet_internal.normalize_search_text(value) LIKE wallet_internal.normalize_search_text(pattern);
DO $$
BEGIN
    IF to_regoperator('wallet_api.~~*(text, text)') IS NULL THEN
        CREATE OPERATOR wallet_api.~~* (LEFTARG = text, RIGHTARG = text, FUNCTION = wallet_internal.match_pattern);
    END IF;
END
$$;
COMMENT ON OPERATOR wallet_api.~~* (text, text) IS 'ILIKE in any alphabet and locale, with е and ё alike.';

-- The same for a reference, whose partial index has no statistics. The planner expects a pattern to match one row in
-- 200, and would scan the journal for an ordered page. The second, redundant condition squares that estimate.
CREATE OR REPLACE FUNCTION wallet_internal.match_reference(value varchar, pattern varchar) RETURNS boolean
IMMUTABLE PARALLEL SAFE
RETURN wallet_internal.match_pattern(value, pattern) AND wallet_internal.match_pattern(value || '', pattern);
DO $$
BEGIN
    IF to_regoperator('wallet_api.~~*(varchar, varchar)') IS NULL THEN
        CREATE OPERATOR wallet_api.~~* (
            LEFTARG = varchar, RIGHTARG = varchar, FUNCTION = wallet_internal.match_reference);
    END IF;
END
$$;
COMMENT ON OPERATOR wallet_api.~~* (varchar, varchar) IS 'The same ILIKE, for the references of platform_ledger.';
