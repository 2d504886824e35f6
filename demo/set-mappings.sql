-- Sets every mapping in a file of {"topic": mapping, ...}, all or none: psql -v mappings=FILE -f set-mappings.sql

\set ON_ERROR_STOP on
\set mappings_json `cat -- :'mappings'`

-- An error's context gives the line of the file.
\set SHOW_CONTEXT errors
SELECT set_config('wallet_setup.mappings', ltrim(:'mappings_json', U&'\FEFF')::jsonb::text, false) \gset
\set SHOW_CONTEXT never

DO $$
DECLARE
    topic text;
    mapping jsonb;
BEGIN
    FOR topic, mapping IN SELECT * FROM jsonb_each(current_setting('wallet_setup.mappings')::jsonb) LOOP
        PERFORM wallet.set_mapping(topic, mapping);
    END LOOP;
EXCEPTION WHEN invalid_parameter_value THEN
    RAISE '%', concat('for the topic ' || topic || ', ', SQLERRM)
        USING HINT = 'The file is one object of {"topic": {"event": ...}, ...}.';
END
$$;
