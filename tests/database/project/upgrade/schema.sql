-- Everything that the extension defines, a line for each fact, with no oids.
WITH extension AS (
    SELECT * FROM pg_extension WHERE extname = 'wallet_ext'
), member AS (
    SELECT classid, objid FROM pg_depend
    WHERE (refclassid, refobjid, deptype) = ('pg_extension'::regclass, (SELECT oid FROM extension), 'e')
), relation AS (
    SELECT c.* FROM pg_class c JOIN member ON (classid, objid) = ('pg_class'::regclass, c.oid)
), routine AS (
    SELECT p.* FROM pg_proc p JOIN member ON (classid, objid) = ('pg_proc'::regclass, p.oid)
), type AS (
    SELECT t.* FROM pg_type t JOIN member ON (classid, objid) = ('pg_type'::regclass, t.oid)
    WHERE typrelid = 0 AND typelem = 0
), fact (classid, objid, position, aspect, value) AS (
    SELECT classid, objid, 0, 'is a member', '' FROM member
    WHERE classid <> 'pg_type'::regclass OR objid IN (SELECT oid FROM type)
    UNION ALL
    SELECT 'pg_extension'::regclass, oid, 0, 'version', extversion FROM extension
    UNION ALL
    SELECT 'pg_class'::regclass, dumped, 0, 'is dumped', condition
    FROM extension, unnest(extconfig, extcondition) config (dumped, condition)
    UNION ALL
    SELECT 'pg_class'::regclass, oid, 0, 'options',
           concat_ws(' ', relpersistence, relreplident, relrowsecurity,
                     ARRAY(SELECT unnest(reloptions) ORDER BY 1), pg_get_viewdef(oid))
    FROM relation
    UNION ALL
    SELECT 'pg_class'::regclass, attrelid, attnum, 'definition',
           concat_ws(' ', row_number() OVER (PARTITION BY attrelid ORDER BY attnum), format_type(atttypid, atttypmod),
                     attcollation::regcollation, CASE WHEN attnotnull THEN 'NOT NULL' END, pg_get_expr(adbin, adrelid),
                     attstorage, attcompression, attidentity, attgenerated, attacl)
    FROM pg_attribute LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
    WHERE attrelid IN (SELECT oid FROM relation) AND attnum > 0 AND NOT attisdropped
    UNION ALL
    SELECT 'pg_constraint'::regclass, oid, 0, 'definition', pg_get_constraintdef(oid) FROM pg_constraint
    WHERE conrelid IN (SELECT oid FROM relation) OR contypid IN (SELECT oid FROM type)
    UNION ALL
    SELECT 'pg_class'::regclass, indexrelid, 0, 'definition', pg_get_indexdef(indexrelid) FROM pg_index
    WHERE indrelid IN (SELECT oid FROM relation)
    UNION ALL
    SELECT 'pg_trigger'::regclass, oid, 0, 'definition', concat_ws(' ', tgenabled, pg_get_triggerdef(oid))
    FROM pg_trigger WHERE tgrelid IN (SELECT oid FROM relation)
    UNION ALL
    SELECT 'pg_event_trigger'::regclass, oid, 0, 'definition',
           concat_ws(' ', evtenabled, evtevent, evttags, evtfoid::regproc)
    FROM pg_event_trigger
    UNION ALL
    SELECT 'pg_proc'::regclass, oid, 0, 'definition', CASE WHEN prokind <> 'a' THEN pg_get_functiondef(oid) END
    FROM routine
    UNION ALL
    SELECT 'pg_type'::regclass, oid, 0, 'definition',
           concat_ws(' ', format_type(typbasetype, typtypmod), typnotnull, typdefault, typinput, typoutput)
    FROM type
    UNION ALL
    SELECT classoid, objoid, objsubid, 'comment', description FROM pg_description
    WHERE (classoid, objoid) IN (SELECT * FROM member) OR objoid = 'wallet'::regnamespace
    UNION ALL
    SELECT classid, objid, 0, 'grant', item::text FROM (
        SELECT 'pg_class'::regclass, oid, coalesce(relacl, acldefault('r', relowner)) FROM relation
        UNION ALL
        SELECT 'pg_proc'::regclass, oid, coalesce(proacl, acldefault('f', proowner)) FROM routine
        UNION ALL
        SELECT 'pg_namespace'::regclass, oid, nspacl FROM pg_namespace WHERE nspname LIKE 'wallet%'
    ) object (classid, objid, acl), unnest(acl) item
)
SELECT format('%s %s %s: %s', type, identity, aspect, value) FROM fact, pg_identify_object(classid, objid, position)
