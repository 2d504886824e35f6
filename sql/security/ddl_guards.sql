-- Refuses DDL that would drop a ledger in use, or change its tables in a way that is not honoured or not backed up.

-- A trigger named always_* maintains the state of a restore, and refuses nothing. pg_restore --disable-triggers
-- disables ALL triggers, and then enables them in the ordinary mode.
CREATE OR REPLACE FUNCTION wallet_internal.enable_always_triggers() RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    statement text;
BEGIN
    FOR statement IN
        SELECT format('ALTER TABLE %s %s', relation, string_agg(format('ENABLE ALWAYS TRIGGER %I', tgname), ', '))
        FROM wallet_internal.extension_tables JOIN pg_trigger ON tgrelid = relation
        WHERE starts_with(tgname, 'always_') AND tgenabled <> 'A' GROUP BY relation
    LOOP
        EXECUTE statement;
    END LOOP;
END
$$;

-- The parts that differ from the recorded ones in a way that is refused.
CREATE OR REPLACE VIEW wallet_internal.refused_part_changes AS
SELECT format('%s %s of %s', kind, name, parent) AS part, md5(concat_ws(' ', kind, name, parent, p.shape)) AS digest
FROM wallet_internal.table_parts p FULL JOIN wallet_internal.known_parts k USING (kind, parent, name)
WHERE p.shape IS DISTINCT FROM k.shape AND (k.added IS FALSE OR p.portable IS FALSE);

-- It compares the parts before and after the command, so that no form of DDL needs a rule of its own.
CREATE OR REPLACE FUNCTION wallet_internal.guard_table_parts() RETURNS event_trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
    changed_part text;
BEGIN
    IF tg_tag !~ '^(ALTER|DROP) |^CREATE (INDEX|TRIGGER|RULE)$' THEN
        RETURN;
    END IF;
    IF tg_event = 'ddl_command_start' THEN
        -- What differs already, as OIDs do after pg_upgrade, is not this command's change. It goes into a session
        -- setting: DROP INDEX CONCURRENTLY fails after any write, and commits before it ends.
        PERFORM set_config('wallet.earlier_part_changes', concat(string_agg(digest, ' ')), false)
        FROM wallet_internal.refused_part_changes;
        RETURN;
    END IF;

    PERFORM set_config('wallet.guarded_objects', '', true);
    SELECT min(part) INTO changed_part FROM wallet_internal.refused_part_changes
    WHERE strpos(concat(current_setting('wallet.earlier_part_changes', true)), digest) = 0;
    IF changed_part IS NOT NULL AND current_setting('session_replication_role') <> 'replica' THEN
        RAISE 'WALLET_PROTECTED: % is refused, since it adds, changes or drops the %', tg_tag, changed_part
            USING ERRCODE = 'restrict_violation',
                  HINT = 'You may add indexes, and CHECK or UNIQUE constraints that are not deferrable. '
                         'Keep other columns in a table of your own, and react to postings through the outbox.';
    END IF;
    PERFORM wallet_internal.record_table_parts();
    PERFORM wallet_internal.enable_always_triggers();
END
$$;

-- The library's drop hook refuses to drop what the setting wallet.guarded_objects lists.
CREATE OR REPLACE FUNCTION wallet_internal.load_library() RETURNS void
LANGUAGE c AS 'MODULE_PATHNAME', 'load_library_wrapper';

-- The indexes are listed since DROP INDEX CONCURRENTLY cannot be rolled back by the end of the command.
CREATE OR REPLACE FUNCTION wallet_internal.refuse_drop() RETURNS event_trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET jit = off AS $$
BEGIN
    IF starts_with(tg_tag, 'DROP ') AND wallet_internal.is_in_use() THEN
        PERFORM wallet_internal.load_library();
        PERFORM set_config('wallet.guarded_objects', string_agg(catalog || '/' || id, ' '), true) FROM (
            SELECT tableoid, oid FROM pg_extension WHERE extname = 'wallet_ext'
            UNION ALL
            SELECT 'pg_class'::regclass, id FROM wallet_internal.table_parts JOIN wallet_internal.known_parts
            USING (kind, parent, name) WHERE kind = 'index' AND NOT added
        ) guarded (catalog, id);
    END IF;
END
$$;

-- A ledger that is half restored may have rows and no state.
CREATE OR REPLACE FUNCTION wallet_internal.is_in_use() RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    IF EXISTS (SELECT FROM wallet.ledger_state WHERE greatest(last_seq, last_letter_id, staged_records) > 0) THEN
        RETURN true;
    END IF;
    RETURN EXISTS (SELECT FROM wallet.ledger_transactions) OR EXISTS (SELECT FROM wallet.ledger_entries)
        OR EXISTS (SELECT FROM wallet.dead_letters);
END
$$;

SELECT wallet_internal.enable_always_triggers();
INSERT INTO wallet_internal.known_parts
SELECT kind, parent, name, shape, false FROM wallet_internal.table_parts
WHERE name <> ALL (coalesce(nullif(current_setting('wallet.added_parts', true), ''), '{}')::name[])
ON CONFLICT DO NOTHING;
SELECT wallet_internal.record_table_parts();
