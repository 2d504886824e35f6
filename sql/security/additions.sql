-- What a DBA adds to the wallet's tables. pg_dump carries only the rows of an extension's table, so an added index or
-- constraint is kept as a row too, which creates it again when it is restored. ddl_guards.sql refuses other changes.

CREATE OR REPLACE VIEW wallet_internal.extension_tables AS
SELECT unnest(extconfig)::regclass AS relation FROM pg_extension WHERE extname = 'wallet_ext';

-- Everything about the tables that affects what they hold, with a shape that changes when it does. It reads only the
-- catalogs, so that other DDL does not wait for a lock on these tables.
CREATE OR REPLACE VIEW wallet_internal.table_parts (kind, parent, name, shape, id, portable) AS
SELECT 'table', relnamespace::regnamespace::text, relname,
       concat_ws(' ', relpersistence, relam, relrowsecurity,
                 (SELECT min(inhparent) FROM pg_inherits WHERE inhrelid = oid)), oid, false
FROM wallet_internal.extension_tables JOIN pg_class ON oid = relation
UNION ALL
SELECT 'column', relation::text, attname,
       concat_ws(' ', atttypid, atttypmod, attcollation, attnotnull, attidentity, attgenerated, d.oid), NULL, false
FROM wallet_internal.extension_tables JOIN pg_attribute ON attrelid = relation
LEFT JOIN pg_attrdef d ON (adrelid, adnum) = (attrelid, attnum) WHERE attnum > 0 AND NOT attisdropped
UNION ALL
SELECT 'index', relation::text, (SELECT relname FROM pg_class WHERE oid = indexrelid), '', indexrelid, true
FROM wallet_internal.extension_tables JOIN pg_index ON indrelid = relation
WHERE indisvalid AND NOT EXISTS (SELECT FROM pg_constraint WHERE (conrelid, conindid) = (relation, indexrelid))
UNION ALL
SELECT 'constraint', relation::text, conname, '', oid, contype IN ('c', 'p', 'u', 'x') AND NOT condeferrable
FROM wallet_internal.extension_tables JOIN pg_constraint ON conrelid = relation WHERE contype <> 'n'
UNION ALL
SELECT 'domain constraint', contypid::regtype::text, conname, '', oid, true FROM pg_constraint
WHERE contype = 'c' AND contypid IN (SELECT atttypid FROM wallet_internal.extension_tables, pg_attribute
                                     WHERE attrelid = relation) AND connamespace = 'wallet'::regnamespace
UNION ALL
SELECT 'trigger', relation::text, tgname, tgfoid::text, oid, false
FROM wallet_internal.extension_tables JOIN pg_trigger ON tgrelid = relation WHERE NOT tgisinternal
UNION ALL
SELECT 'rule', relation::text, rulename, '', oid, false
FROM wallet_internal.extension_tables JOIN pg_rewrite ON ev_class = relation;

-- The parts as they were after the last DDL. Only an added one that a restore can create again has a statement.
CREATE TABLE IF NOT EXISTS wallet_internal.known_parts (
    kind text,
    parent text,
    name name,
    shape text NOT NULL,
    added boolean NOT NULL,
    statement text,
    PRIMARY KEY (kind, parent, name)
);

-- A constraint that is NOT VALID has none yet: created before the rows are loaded, it would refuse them.
CREATE OR REPLACE FUNCTION wallet_internal.build_create_statement(part wallet_internal.table_parts) RETURNS text
LANGUAGE sql AS $$
    SELECT CASE WHEN part.kind = 'index' THEN pg_get_indexdef(part.id) WHEN part.portable THEN (
        SELECT format('ALTER %s %s ADD CONSTRAINT %I %s', CASE conrelid WHEN 0 THEN 'DOMAIN' ELSE 'TABLE' END,
                      part.parent, conname, pg_get_constraintdef(oid))
        FROM pg_constraint WHERE oid = part.id AND convalidated) END
$$;

CREATE OR REPLACE FUNCTION wallet_internal.record_table_parts() RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    WITH part AS (
        SELECT kind, parent, name, shape FROM wallet_internal.table_parts
    ), gone AS (
        DELETE FROM wallet_internal.known_parts WHERE (kind, parent, name) NOT IN (SELECT kind, parent, name FROM part)
    )
    INSERT INTO wallet_internal.known_parts
    SELECT *, true FROM (TABLE part EXCEPT SELECT kind, parent, name, shape FROM wallet_internal.known_parts) changed
    ON CONFLICT (kind, parent, name) DO UPDATE SET shape = excluded.shape;

    UPDATE wallet_internal.known_parts k SET statement = wallet_internal.build_create_statement(p)
    FROM wallet_internal.table_parts p
    WHERE (k.kind, k.parent, k.name) = (p.kind, p.parent, p.name) AND k.added
      AND k.statement IS DISTINCT FROM wallet_internal.build_create_statement(p);
END
$$;

-- The first of preferred_name, preferred_name_user1, preferred_name_user2 and so on that is free in the schema.
CREATE OR REPLACE FUNCTION wallet_internal.choose_relation_name(namespace oid, preferred_name name) RETURNS name
LANGUAGE sql AS $$
    SELECT candidate FROM generate_series(0, 99) number,
        coalesce(left(preferred_name, 56) || '_user' || nullif(number, 0), preferred_name) candidate
    WHERE NOT EXISTS (SELECT FROM pg_class WHERE (relnamespace, relname) = (namespace, candidate))
    ORDER BY number LIMIT 1
$$;

-- Only a restore inserts a row with a statement. The statement's own event trigger then writes the row.
CREATE OR REPLACE FUNCTION wallet_internal.restore_table_part() RETURNS trigger
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    -- In an older release, a user's index may have had a name that is now one of the extension's.
    namespace oid := (
        SELECT c.relnamespace FROM wallet_internal.known_parts k
        JOIN wallet_internal.extension_tables t ON t.relation::text = k.parent
        JOIN pg_index i ON i.indrelid = t.relation JOIN pg_class c ON (c.oid, c.relname) = (i.indexrelid, k.name)
        WHERE k.name = NEW.name AND NOT k.added LIMIT 1);
BEGIN
    IF namespace IS NOT NULL THEN
        EXECUTE regexp_replace(NEW.statement, '(?<= INDEX | CONSTRAINT )\w+',
                               wallet_internal.choose_relation_name(namespace, NEW.name));
    ELSIF (NEW.kind, NEW.parent, NEW.name) NOT IN (SELECT kind, parent, name FROM wallet_internal.table_parts) THEN
        EXECUTE NEW.statement;
    END IF;
    RETURN NULL;
END
$$;

CREATE OR REPLACE TRIGGER always_restore_part BEFORE INSERT ON wallet_internal.known_parts
FOR EACH ROW WHEN (NEW.statement IS NOT NULL) EXECUTE FUNCTION wallet_internal.restore_table_part();
