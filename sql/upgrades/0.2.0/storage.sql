-- A user's index may have a name that this release needs. All of them get a temporary name here, and
-- security/user_indexes.sql renames them back.

DO $$
DECLARE
    user_names name[] := nullif(current_setting('wallet.added_parts', true), '');
    user_index record;
    original_names jsonb := '{}';
BEGIN
    IF to_regclass('wallet_internal.known_parts') IS NOT NULL THEN
        user_names := ARRAY(SELECT name FROM wallet_internal.known_parts WHERE added);
    END IF;
    FOR user_index IN
        SELECT oid, relname FROM pg_class JOIN pg_index ON indexrelid = oid
        WHERE relnamespace::regnamespace::text IN ('wallet', 'wallet_cdc', 'wallet_internal')
          AND (relname = ANY (user_names) OR NOT indisvalid)
    LOOP
        EXECUTE format('ALTER INDEX %s RENAME TO user_index_%s', user_index.oid::regclass, user_index.oid);
        original_names := original_names || jsonb_build_object(user_index.oid, user_index.relname);
    END LOOP;
    PERFORM set_config('wallet.user_index_names', original_names::text, true);
END
$$;
