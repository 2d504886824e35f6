-- After an upgrade: grants and revokes again what the DBA had, on a function that was replaced too.
--
-- A GRANT in an extension's script records the object's whole list as the extension's own, and pg_dump writes only
-- what differs from that record. So the DBA's changes are removed from it. No command does that, hence the UPDATE of
-- pg_init_privs. Without it, every dump after an upgrade would silently lack the DBA's grants and revokes.

CREATE VIEW wallet_internal.changed_grants AS
SELECT object.catalog, object.id, object.owner, object.target, saved.item, saved.granted
FROM jsonb_to_recordset(nullif(current_setting('wallet.changed_grants', true), '')::jsonb)
     AS saved (catalog oid, name text, item aclitem, granted boolean)
JOIN (
    SELECT tableoid, oid, relnamespace, relname, relowner, 'TABLE ' || oid::regclass FROM pg_class
    UNION ALL
    SELECT tableoid, oid, pronamespace, proname, proowner, 'ROUTINE ' || oid::regprocedure FROM pg_proc
    UNION ALL
    SELECT tableoid, oid, oid, '', nspowner, 'SCHEMA ' || oid::regnamespace FROM pg_namespace
) object (catalog, id, namespace, name, owner, target)
ON (object.catalog, object.namespace::regnamespace::text || '.' || object.name) = (saved.catalog, saved.name);

DO $$
DECLARE
    statement text;
BEGIN
    FOR statement IN
        SELECT format(CASE WHEN NOT granted THEN 'REVOKE %s ON %s FROM %s'
                           WHEN is_grantable THEN 'GRANT %s ON %s TO %s WITH GRANT OPTION'
                           ELSE 'GRANT %s ON %s TO %s' END,
                      privilege_type, target, coalesce(nullif(grantee::regrole::text, '-'), 'PUBLIC'))
        FROM wallet_internal.changed_grants, aclexplode(ARRAY[item])
        WHERE grantor = owner AND grantee <> owner ORDER BY granted
    LOOP
        EXECUTE statement;
    END LOOP;
END
$$;

UPDATE pg_init_privs
SET initprivs = ARRAY(SELECT item FROM unnest(initprivs) item WHERE NOT item = ANY (added)) || removed
FROM (
    SELECT catalog, id, coalesce(array_agg(item) FILTER (WHERE granted), '{}') AS added,
           array_agg(item) FILTER (WHERE NOT granted) AS removed
    FROM wallet_internal.changed_grants, LATERAL (SELECT grantee FROM aclexplode(ARRAY[item]) LIMIT 1) holder
    WHERE grantee <> owner GROUP BY catalog, id
) change
WHERE (classoid, objoid, objsubid) = (catalog, id, 0);

DROP VIEW wallet_internal.changed_grants;
