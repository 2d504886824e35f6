-- Helpers for the comments of the files below.

-- These two exist only during installation. This one comments on a relation and on pairs of column and comment.
CREATE PROCEDURE wallet_internal.describe(relation regclass, summary text, VARIADIC column_comments text[])
LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('COMMENT ON %s %s IS %L',
                   (pg_identify_object('pg_class'::regclass, relation, 0)).type, relation, summary);
    FOR pair IN 1 .. cardinality(column_comments) BY 2 LOOP
        EXECUTE format('COMMENT ON COLUMN %s.%I IS %L', relation, column_comments[pair], column_comments[pair + 1]);
    END LOOP;
END
$$;

-- Gives each column without a comment that of the same-named column in the first source that has one.
CREATE PROCEDURE wallet_internal.describe_like(relation regclass, VARIADIC sources regclass[])
LANGUAGE plpgsql AS $$
DECLARE
    column_name name;
    comment text;
BEGIN
    FOR column_name, comment IN
        SELECT DISTINCT ON (own.attname) own.attname, col_description(other.attrelid, other.attnum)
        FROM pg_attribute own
        JOIN pg_attribute other ON other.attname = own.attname AND other.attrelid = ANY (sources::oid[])
        WHERE own.attrelid = relation AND own.attnum > 0 AND col_description(relation, own.attnum) IS NULL
        ORDER BY own.attname, array_position(sources::oid[], other.attrelid)
    LOOP
        EXECUTE format('COMMENT ON COLUMN %s.%I IS %L', relation, column_name, comment);
    END LOOP;
END
$$;
