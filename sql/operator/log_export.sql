-- Operators' actions are in no topic. These export them, and apply them to a ledger restored from before them.

CREATE OR REPLACE FUNCTION wallet_internal.export_dead_letters(ids bigint[]) RETURNS text
STABLE STRICT LANGUAGE c AS 'MODULE_PATHNAME', 'export_dead_letters_wrapper';

CREATE OR REPLACE FUNCTION wallet.export_operator_log(after_id bigint DEFAULT 0) RETURNS TABLE (entry jsonb)
STABLE LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET jit = off AS $$
    -- An action's dead letters and a close's keys get entries of their own, so that no line grows with their number.
    SELECT line.entry FROM wallet.operator_log l, LATERAL (
        SELECT 0, to_jsonb(l)
        UNION ALL
        SELECT (n + 99) / 100, jsonb_build_object('action_id', l.action_id, 'part', (n + 99) / 100,
                   'letters', wallet_internal.export_dead_letters(array_agg(id::bigint ORDER BY n))::jsonb)
        FROM jsonb_array_elements(l.details #> '{redo, letter_ids}') WITH ORDINALITY letter (id, n)
        GROUP BY (n + 99) / 100
        UNION ALL
        SELECT part, jsonb_build_object('action_id', l.action_id, 'part', part, 'keys', string_agg(key, ' '))
        FROM (SELECT key, (row_number() OVER (ORDER BY key COLLATE "C") + 9999) / 10000 AS part
              FROM wallet_internal.list_booked_keys(
                  (l.details ->> 'seq')::bigint, (l.details ->> 'until')::timestamptz) key
              WHERE l.action = 'close_period') booked
        GROUP BY part
    ) line (number, entry)
    WHERE l.id > coalesce(after_id, 0) ORDER BY l.id, line.number
$$;
COMMENT ON FUNCTION wallet.export_operator_log IS
    'The log after this id, with the dead letters and the periods that it closed, for wallet.apply_operator_log(). '
    'Keep it elsewhere.';

-- An export's actions in order, each once however many exports held it. dead_letters is a JSON array.
CREATE OR REPLACE FUNCTION wallet_internal.parse_export(export regclass)
RETURNS TABLE (entry wallet.operator_log, dead_letters text, keys text[])
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    lines record;
BEGIN
    FOR lines IN EXECUTE format($query$
        SELECT (array_agg(e) FILTER (WHERE e ? 'action'))[1] AS action,
               count(*) FILTER (WHERE e ? 'letters') AS part_count,
               string_agg(nullif(left(substr(e ->> 'letters', 2), -1), ''), ',' ORDER BY e -> 'part') AS dead_letters,
               string_agg(e ->> 'keys', ' ') AS keys
        FROM (SELECT DISTINCT ON (e -> 'action_id', e -> 'part') e
              FROM (SELECT entry::jsonb FROM %s WHERE entry::text ~ '\S') line (e)) distinct_line
        GROUP BY e -> 'action_id'
        ORDER BY min((e ->> 'at')::timestamptz), min((e ->> 'id')::bigint), e -> 'action_id'$query$, export)
    LOOP
        entry := jsonb_populate_record(NULL::wallet.operator_log, lines.action);
        dead_letters := concat('[', lines.dead_letters, ']');
        keys := string_to_array(lines.keys, ' ');
        IF entry.action_id IS NULL
            OR lines.part_count <> (coalesce(jsonb_array_length(entry.details #> '{redo, letter_ids}'), 0) + 99) / 100
        THEN
            PERFORM wallet_internal.raise_invalid('the export lacks some of its lines');
        END IF;
        RETURN NEXT;
    END LOOP;
EXCEPTION WHEN invalid_text_representation OR undefined_column OR syntax_error THEN
    PERFORM wallet_internal.raise_invalid(
        'export must be a table whose column entry holds whole lines of wallet.export_operator_log');
END
$$;

CREATE OR REPLACE FUNCTION wallet_internal.replay_log(first_cursor text, second_cursor text) RETURNS text[]
STRICT LANGUAGE c AS 'MODULE_PATHNAME', 'replay_log_wrapper';

CREATE OR REPLACE FUNCTION wallet_internal.open_export(export regclass) RETURNS refcursor
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    actions refcursor;
BEGIN
    OPEN actions NO SCROLL FOR
        SELECT format('{"entry": %s, "dead_letters": %s}', wallet_internal.encode_log_entry(entry), dead_letters)
        FROM wallet_internal.parse_export(export);
    RETURN actions;
END
$$;

CREATE OR REPLACE FUNCTION wallet.apply_operator_log(export regclass)
RETURNS TABLE (at timestamptz, action text, subject text, result text)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    results CONSTANT text[] := wallet_internal.replay_log(
        wallet_internal.open_export(export)::text, wallet_internal.open_export(export)::text);
    exported record;
BEGIN
    FOR exported IN SELECT entry, keys, ordinality FROM wallet_internal.parse_export(export) WITH ORDINALITY LOOP
        SELECT (exported.entry).at, (exported.entry).action, (exported.entry).subject, results[exported.ordinality]
        INTO at, action, subject, result;
        IF result = 'deferred' THEN
            result := wallet_internal.repeat_close(exported.entry, exported.keys);
        END IF;
        RETURN NEXT;
    END LOOP;
END
$$;
COMMENT ON FUNCTION wallet.apply_operator_log IS
    'Does again each action in a table of exported entries that this ledger''s log lacks. Run it after a restore, '
    'before the topics are replayed, and again after that if it deferred a close. '
    'It passes every threshold, so it needs a superuser.';
