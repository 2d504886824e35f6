-- The start of every upgrade. The steps of each release since the installed one follow, and then sql/order.

\echo Use "ALTER EXTENSION wallet_ext UPDATE" to load this file. \quit

SET LOCAL search_path = pg_catalog, pg_temp;

-- What the DBA has granted or revoked, for security/keep_grants.sql.
SELECT set_config('wallet.changed_grants', jsonb_agg(change)::text, true) FROM (
    SELECT catalog, namespace::regnamespace::text || '.' || name AS name, item, item = ANY (acl) AS granted
    FROM (
        SELECT tableoid, oid, relnamespace, relname, coalesce(relacl, acldefault('r', relowner)) FROM pg_class
        UNION ALL
        SELECT tableoid, oid, pronamespace, proname, coalesce(proacl, acldefault('f', proowner)) FROM pg_proc
        UNION ALL
        SELECT tableoid, oid, oid, '', coalesce(nspacl, acldefault('n', nspowner)) FROM pg_namespace
    ) object (catalog, id, namespace, name, acl)
    LEFT JOIN pg_init_privs ON (classoid, objoid, objsubid) = (catalog, id, 0), unnest(acl || initprivs) item
    WHERE namespace::regnamespace::text IN ('wallet', 'wallet_internal', 'wallet_cdc', 'wallet_api')
      AND (item = ANY (acl) AND item = ANY (initprivs)) IS NOT TRUE
) change;

CREATE TEMP VIEW wallet_members AS
SELECT classid, objid FROM pg_depend JOIN pg_extension e ON (refclassid, refobjid) = (e.tableoid, e.oid)
WHERE e.extname = 'wallet_ext' AND deptype = 'e';

DO $$
DECLARE
    statement text;
BEGIN
    FOR statement IN
        -- The event triggers would refuse the upgrade. sql/order creates all triggers again.
        SELECT format('DROP EVENT TRIGGER %I', evtname) FROM pg_event_trigger
        WHERE (tableoid, oid) IN (TABLE wallet_members)
        UNION ALL
        SELECT format('DROP TRIGGER %I ON %s', tgname, tgrelid::regclass) FROM pg_trigger
        WHERE ('pg_proc'::regclass, tgfoid) IN (TABLE wallet_members)
          AND ('pg_class'::regclass, tgrelid) IN (TABLE wallet_members)
    LOOP
        EXECUTE statement;
    END LOOP;

    -- Routines and internal views are renamed here and dropped by drop_obsolete.sql, so that sql/order is free to
    -- change their signatures. One that a type, an operator or a user's object depends on is replaced in place.
    FOR statement IN
        WITH candidate (classid, objid, kind, name) AS (
            SELECT tableoid, oid, 'ROUTINE', oid::regprocedure::text FROM pg_proc
            UNION ALL
            SELECT tableoid, oid, 'VIEW', oid::regclass::text FROM pg_class
            WHERE relkind = 'v' AND relnamespace = 'wallet_internal'::regnamespace
        )
        SELECT format('ALTER %s %s RENAME TO obsolete_%s', kind, name, objid)
        FROM candidate c JOIN wallet_members USING (classid, objid)
        WHERE NOT EXISTS (
            SELECT FROM pg_depend d LEFT JOIN pg_rewrite r ON (r.tableoid, r.oid) = (d.classid, d.objid)
            WHERE (d.refclassid, d.refobjid, d.deptype) = (c.classid, c.objid, 'n')
              AND NOT (d.classid = 'pg_proc'::regclass AND (d.classid, d.objid) IN (TABLE wallet_members))
              AND (r.oid IS NULL OR ('pg_class'::regclass, r.ev_class) NOT IN (TABLE wallet_members)))
        ORDER BY kind
    LOOP
        EXECUTE statement;
    END LOOP;

    -- Views take their columns' comments from the tables again.
    FOR statement IN
        SELECT format('COMMENT ON COLUMN %s.%I IS NULL', c.oid::regclass, a.attname)
        FROM pg_class c JOIN pg_attribute a ON a.attrelid = c.oid
        WHERE c.relkind = 'v' AND (c.tableoid, c.oid) IN (TABLE wallet_members)
    LOOP
        EXECUTE statement;
    END LOOP;
END
$$;

DROP VIEW wallet_members;
