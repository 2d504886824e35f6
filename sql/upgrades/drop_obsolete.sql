-- Drops what prepare.sql renamed. Never with CASCADE, which could reach a user's object.

DO $$
DECLARE
    statements text[] := ARRAY(
        SELECT format('DROP %s %s', replace(o.type, 'aggregate', 'routine'), o.identity)
        FROM pg_depend d JOIN pg_extension e ON (d.refclassid, d.refobjid) = (e.tableoid, e.oid),
             pg_identify_object(d.classid, d.objid, 0) o
        WHERE e.extname = 'wallet_ext' AND d.deptype = 'e' AND d.classid <> 'pg_type'::regclass
          AND o.identity ~ ('^\w+\.obsolete_' || d.objid));
    blocked text[];
    statement text;
BEGIN
    -- They depend on each other, so each pass drops those that no longer have dependents.
    WHILE statements <> '{}' LOOP
        blocked := '{}';
        FOREACH statement IN ARRAY statements LOOP
            BEGIN
                EXECUTE statement;
            EXCEPTION WHEN dependent_objects_still_exist THEN
                blocked := blocked || statement;
            END;
        END LOOP;
        IF blocked = statements THEN
            EXECUTE blocked[1];
        END IF;
        statements := blocked;
    END LOOP;
END
$$;
