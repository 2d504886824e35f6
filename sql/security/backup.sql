-- pg_dump skips an extension's tables unless they are registered.

DO $$
DECLARE
    relation regclass;
    condition text;
BEGIN
    FOR relation, condition IN
        SELECT c.oid, CASE c.relname
            WHEN 'known_parts' THEN 'WHERE statement IS NOT NULL'
            WHEN 'import_stage' THEN 'WHERE (SELECT importing FROM wallet.ledger_state)'
            -- The first posting derives it again, but for what a dismissed dead letter named under an earlier mapping.
            WHEN 'letter_names' THEN $where$WHERE letter_id IN (
                SELECT l.id FROM wallet.dead_letters l WHERE l.state = 'dismissed'
                AND l.topic IN (SELECT subject FROM wallet.operator_log WHERE action = 'set_mapping'))$where$
            ELSE '' END
        FROM pg_class c
        JOIN pg_depend d ON (d.classid, d.objid, d.deptype) = ('pg_class'::regclass, c.oid, 'e')
        JOIN pg_extension e ON e.oid = d.refobjid
        WHERE e.extname = 'wallet_ext' AND c.relkind IN ('r', 'S')
        ORDER BY c.oid
    LOOP
        PERFORM pg_extension_config_dump(relation, condition);
    END LOOP;
END
$$;

-- A restored state row replaces the installed one, provided that nothing has happened since.
CREATE OR REPLACE FUNCTION wallet_internal.replace_initial_state_row() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET wallet.internal_write = on AS $$
BEGIN
    DELETE FROM wallet.ledger_state WHERE NOT sealed AND (last_seq, last_letter_id, last_log_id) = (0, 0, 0);
    NEW.sealed := false;
    RETURN NEW;
END
$$;

CREATE OR REPLACE TRIGGER always_replace_initial_row BEFORE INSERT ON wallet.ledger_state
FOR EACH ROW EXECUTE FUNCTION wallet_internal.replace_initial_state_row();
