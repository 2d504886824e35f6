-- After an upgrade: gives users' indexes their names back. One whose name the extension has taken gets a new one.

DO $$
DECLARE
    added_parts name[] := nullif(current_setting('wallet.added_parts', true), '');
    user_index record;
    new_name name;
BEGIN
    FOR user_index IN
        SELECT c.oid::regclass AS id, c.relnamespace, saved.name::name
        FROM jsonb_each_text(nullif(current_setting('wallet.user_index_names', true), '')::jsonb) saved (id, name)
        JOIN pg_class c ON c.oid = saved.id::oid ORDER BY length(saved.name) DESC
    LOOP
        new_name := wallet_internal.choose_relation_name(user_index.relnamespace, user_index.name);
        EXECUTE format('ALTER INDEX %s RENAME TO %I', user_index.id, new_name);
        CONTINUE WHEN new_name = user_index.name;
        RAISE WARNING 'index % is now named %, since wallet_ext needs its name', user_index.name, new_name;
        UPDATE wallet_internal.known_parts SET name = new_name WHERE name = user_index.name AND added;
        added_parts := array_replace(added_parts, user_index.name, new_name);
    END LOOP;
    PERFORM set_config('wallet.added_parts', coalesce(added_parts::text, ''), true);
END
$$;
