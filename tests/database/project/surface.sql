-- Public objects in full, and of the internal ones only what is granted.
WITH object (namespace, name, definition, acl, owner) AS (
    SELECT oid, 'schema ' || nspname, '', coalesce(nspacl, acldefault('n', nspowner)), nspowner FROM pg_namespace
    UNION ALL
    SELECT pronamespace, format('function %s(%s)', oid::regproc, pg_get_function_arguments(oid)),
           E'\n    returns ' || pg_get_function_result(oid) || CASE WHEN prosecdef THEN E'\n    security definer' ELSE '' END,
           coalesce(proacl, acldefault('f', proowner)), proowner
    FROM pg_proc
    UNION ALL
    SELECT relnamespace, CASE relkind WHEN 'r' THEN 'table ' ELSE 'view ' END || oid::regclass,
           (SELECT string_agg(format(E'\n    %s %s', attname, format_type(atttypid, atttypmod)), '' ORDER BY attnum)
            FROM pg_attribute WHERE attrelid = pg_class.oid AND attnum > 0),
           relacl, relowner
    FROM pg_class WHERE relkind IN ('r', 'v')
)
SELECT concat(name, CASE WHEN schema <> 'wallet_internal' THEN definition END, grants)
FROM object, CAST(namespace::regnamespace AS text) schema,
LATERAL (SELECT string_agg(line, '' ORDER BY line COLLATE "C") FROM (
    SELECT format(E'\n    grant %s to %s', privilege_type, string_agg(role, ', ' ORDER BY role COLLATE "C"))
    FROM aclexplode(acl), coalesce(nullif(grantee::regrole::text, '-'), 'PUBLIC') role WHERE grantee <> owner GROUP BY privilege_type
) lines (line)) granted (grants)
WHERE schema LIKE 'wallet%' AND (schema <> 'wallet_internal' OR grants IS NOT NULL)
ORDER BY schema COLLATE "C", name COLLATE "C"
