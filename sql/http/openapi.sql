-- The OpenAPI document, from the catalog. PostgREST's own offers writes to views, and knows neither what a function
-- returns nor which of its arguments are required.

CREATE OR REPLACE FUNCTION wallet_internal.build_value_schema(field text, type regtype, description text DEFAULT NULL)
RETURNS jsonb STABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN jsonb_strip_nulls(jsonb_build_object('description', description) || CASE
        WHEN type IN ('smallint', 'integer', 'bigint') THEN '{"type": "integer", "format": "int64"}'
        WHEN type = 'boolean'::regtype THEN '{"type": "boolean"}'
        WHEN type IN ('json', 'jsonb') THEN '{}'
        WHEN type = 'uuid'::regtype THEN '{"type": "string", "format": "uuid"}'
        WHEN type = 'timestamptz'::regtype THEN '{"type": "string", "format": "date-time"}'
        WHEN type = 'wallet_api.amount'::regtype THEN '{"type": "string", "format": "decimal"}'
        WHEN type::text LIKE '%[]' THEN jsonb_build_object(
            'type', 'array', 'items', wallet_internal.build_value_schema('', rtrim(type::text, '[]')::regtype))
        -- A field with the name of one of the wallet's domains has its values.
        ELSE jsonb_build_object('type', 'string', 'enum', (
            SELECT jsonb_agg(value[1])
            FROM pg_type d JOIN pg_constraint c ON c.contypid = d.oid,
                 regexp_matches(pg_get_constraintdef(c.oid), '''(\w+)''', 'g') value
            WHERE d.typnamespace = 'wallet'::regnamespace AND d.typname = field AND c.contype = 'c')) END);
END
$$;

-- The catalog takes every column of a view for nullable, so the fields that never are go by name.
CREATE OR REPLACE FUNCTION wallet_internal.build_row_schema(route text, properties json) RETURNS json
STABLE LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    SELECT json_build_object('type', 'object', 'required', json_agg(key), 'properties', json_object_agg(key,
        value::jsonb || CASE WHEN ARRAY[key, route || '.' || key] && '{
            account_id, account_kind, account_version, action, adjusted, agency_adjusted, agency_earned, amount, at,
            balance, balance_after, base64, brought_in, check_name, content_type, created_at, direction, earned,
            filename, id, login, month, needed, occurred_at, operation_kind, paid, permissions, requested_at, seq,
            short_by, state, status, subject, transaction_id, until, waiting_since,
            closing, credit, credited, debit, extract_count, holder_ids, kind, ledger_count, line, meaning,
            opening, outstanding, owed, team_balance, agency_accruals.accrual_id, agency_accruals.holder_id,
            my_accruals.accrual_id, my_accruals.holder_id, platform_accruals.accrual_id, platform_accruals.holder_id,
            agency_agent_balances.user_id, agency_earnings.user_id, platform_dead_letters.detail,
            platform_dead_letters.error_code, platform_dead_letters.payload, platform_shortfalls.dead_letter_id,
            platform_pending_adjustments.idempotency_key}' THEN '{}'::jsonb ELSE '{"x-nullable": true}' END))
    FROM json_each(properties)
$$;

CREATE OR REPLACE FUNCTION wallet_internal.build_operation(comment text, parameters jsonb, answer json, produces text)
RETURNS json STABLE LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    SELECT json_build_object(
        'summary', split_part(comment, E'\n\n', 1), 'description', substring(comment FROM E'\n\n(.*)'),
        'produces', ARRAY[produces], 'parameters', coalesce(parameters, '[]'),
        'consumes', CASE parameters #>> '{0, schema, format}' WHEN 'binary' THEN ARRAY['application/octet-stream'] END,
        'responses', json_build_object(
            CASE WHEN answer IS NULL THEN '204' ELSE '200' END,
            json_build_object('description', 'Done.', 'schema', answer),
            'default', '{"description": "An error.", "schema": {"$ref": "#/definitions/error"}}'::json))
$$;

CREATE OR REPLACE VIEW wallet_internal.documented_views AS
SELECT c.relname::text AS name, wallet_internal.build_row_schema(c.relname, fields.properties) AS definition,
       json_build_object('get', wallet_internal.build_operation(
           obj_description(c.oid, 'pg_class'),
           '[{"name": "select", "in": "query", "type": "string", "description": "Columns, with commas between."},
             {"name": "order", "in": "query", "type": "string", "description": "Such as created_at.desc."},
             {"name": "limit", "in": "query", "type": "integer", "description": "Over 10,000 rows are refused."},
             {"name": "offset", "in": "query", "type": "integer"}]' || fields.filters,
           json_build_object('type', 'array', 'items', json_build_object('$ref', '#/definitions/' || c.relname)),
           'application/json')) AS path
FROM pg_class c, LATERAL (
    SELECT json_object_agg(attname, wallet_internal.build_value_schema(attname, atttypid,
                                                                       col_description(c.oid, attnum))
                           ORDER BY attnum) AS properties,
           jsonb_agg(jsonb_build_object('name', attname, 'in', 'query', 'type', 'string',
                                        'description', 'A filter, such as eq.VALUE.') ORDER BY attnum) AS filters
    FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped) fields
WHERE c.relnamespace = 'wallet_api'::regnamespace AND c.relkind IN ('r', 'v', 'm')
  AND has_table_privilege('wallet_web', c.oid, 'SELECT');

-- An argument is required if its default is a plain null: see repair.sql.
CREATE OR REPLACE VIEW wallet_internal.documented_functions AS
SELECT 'rpc/' || p.proname AS name, json_build_object(
    'get', CASE WHEN p.provolatile <> 'v' AND args.upload IS NOT TRUE THEN
        wallet_internal.build_operation(obj_description(p.oid, 'pg_proc'), args.query, answer.schema, answer.media) END,
    'post', wallet_internal.build_operation(obj_description(p.oid, 'pg_proc'), jsonb_build_array(jsonb_build_object(
        'name', 'args', 'in', 'body', 'required', true, 'schema', CASE
            WHEN args.upload THEN '{"type": "string", "format": "binary"}'
            ELSE jsonb_build_object('type', 'object', 'properties', coalesce(args.inputs, '{}'),
                                    'required', args.required) END)), answer.schema, answer.media)) AS path
FROM pg_proc p, LATERAL (
    SELECT bool_or(coalesce(name, '') = '') AS upload,
           json_object_agg(name, schema) FILTER (WHERE NOT input) AS outputs,
           jsonb_object_agg(name, schema) FILTER (WHERE input AND name <> '') AS inputs,
           jsonb_agg(name) FILTER (WHERE input AND required) AS required,
           jsonb_agg(schema || jsonb_build_object('name', name, 'in', 'query', 'required', required))
               FILTER (WHERE input) AS query
    FROM unnest(coalesce(p.proallargtypes, p.proargtypes::oid[]), p.proargnames, p.proargmodes)
         WITH ORDINALITY arg (type, name, mode, number),
    LATERAL (SELECT coalesce(mode, 'i') = 'i' AS input,
                    wallet_internal.build_value_schema(coalesce(name, ''), type) AS schema,
                    coalesce(pg_get_function_arg_default(p.oid, number::integer), 'NULL') LIKE 'NULL%' AS required) _
) args, LATERAL (
    SELECT CASE WHEN p.prorettype = 'wallet_api."*/*"'::regtype THEN '*/*' ELSE 'application/json' END AS media, CASE
        WHEN p.prorettype = 'wallet_api."*/*"'::regtype THEN '{"type": "file"}'
        WHEN p.prorettype = 'void'::regtype THEN NULL
        WHEN args.outputs IS NOT NULL AND p.proretset
            THEN json_build_object('type', 'array', 'items', wallet_internal.build_row_schema(p.proname, args.outputs))
        WHEN args.outputs IS NOT NULL THEN wallet_internal.build_row_schema(p.proname, args.outputs)
        WHEN p.proretset THEN json_build_object('type', 'array', 'items', json_build_object(
            '$ref', '#/definitions/' || (SELECT typname FROM pg_type WHERE oid = p.prorettype)))
        WHEN p.prorettype = 'jsonb'::regtype AND p.provolatile = 'v' THEN '{"$ref": "#/definitions/outcome"}'
        ELSE wallet_internal.build_value_schema('', p.prorettype)::json END AS schema
) answer
WHERE p.pronamespace = 'wallet_api'::regnamespace AND p.prokind = 'f' AND p.proname <> 'before_request'
  AND has_function_privilege('wallet_web', p.oid, 'EXECUTE');

CREATE OR REPLACE FUNCTION wallet_api.openapi() RETURNS wallet_api."*/*"
STABLE LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM wallet_api.caller();
    PERFORM set_config('response.headers', '[{"Content-Type": "application/openapi+json; charset=utf-8"}]', true);
    RETURN convert_to(json_strip_nulls(json_build_object(
        'swagger', '2.0',
        'info', json_build_object(
            'title', 'Commission wallet',
            'description', 'The bearer token decides what a caller sees. Amounts are strings such as "630000.00".',
            'version', (SELECT extversion FROM pg_extension WHERE extname = 'wallet_ext')),
        'consumes', ARRAY['application/json'],
        'securityDefinitions', '{"token": {"type": "apiKey", "in": "header", "name": "Authorization"}}'::json,
        'security', '[{"token": []}]'::json,
        'paths', (SELECT json_object_agg('/' || name, path ORDER BY name COLLATE "C") FROM (
            SELECT name, path FROM wallet_internal.documented_views
            UNION ALL TABLE wallet_internal.documented_functions) routes),
        'definitions', (SELECT json_object_agg(name, definition ORDER BY name COLLATE "C") FROM (
            SELECT name, definition FROM wallet_internal.documented_views
            UNION ALL VALUES ('error', '{"type": "object", "required": ["code", "message"], "properties": {
                "code": {"type": "string", "description": "The SQLSTATE, or the code of PostgREST."},
                "message": {"type": "string", "description": "What is wrong."},
                "details": {"type": "string", "x-nullable": true, "description": "The WALLET_ code of the error."},
                "hint": {"type": "string", "x-nullable": true, "description": "What to do."}}}'::json),
            ('outcome', '{"type": "object", "required": ["status", "transaction_ids", "released_letters"],
                "properties": {
                "status": {"type": "string",
                           "enum": ["posted", "duplicate", "ignored", "pending", "rejected", "postable", "dismissed"]},
                "entries": {"type": "array", "items": {}, "description": "What a restatement moves."},
                "idempotency_key": {"type": "string", "description": "What a pending one is approved by."},
                "released_letters": {"type": "array", "items": {"type": "integer", "format": "int64"},
                                     "description": "The waiting dead letters that posted because of it."},
                "transaction_ids": {"type": "array", "items": {"type": "string", "format": "uuid"},
                                    "description": "What it posted, now or before."}}}')) types)
    ))::text, 'UTF8');
END
$$;
COMMENT ON FUNCTION wallet_api.openapi IS 'This document, which GET / also returns. Needs no permission.';
