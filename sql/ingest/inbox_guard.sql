-- Under session_replication_role = replica a view's triggers do not fire, and records put into the inbox would vanish.
-- A domain's check still runs, so the inbox has a column of this one.

CREATE OR REPLACE FUNCTION wallet_internal.refuse_silent_inbox() RETURNS bytea
LANGUAGE c AS 'MODULE_PATHNAME', 'refuse_silent_inbox_wrapper';

DO $$
BEGIN
    IF to_regtype('wallet_internal.inbox_guard') IS NULL THEN
        CREATE DOMAIN wallet_internal.inbox_guard AS boolean CHECK (CASE current_setting('session_replication_role')
            WHEN 'replica' THEN wallet_internal.refuse_silent_inbox() IS NULL END);
    END IF;
END
$$;

-- A value that already is of the domain is not checked again, so a table created like the inbox gets a boolean column.
-- Without this, INSERT INTO wallet.inbox SELECT * FROM such a table reports success in a replica session, and posts
-- nothing: see no_form_of_insert_into_the_inbox_vanishes_in_a_session_without_triggers. PostgreSQL has no
-- ENABLE ALWAYS for a view's trigger, and a table's trigger that discards rows makes the sink see a count of zero.
CREATE OR REPLACE FUNCTION wallet_internal.unguard_copies_of_inbox() RETURNS event_trigger
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    copied_table regclass;
    column_name name;
BEGIN
    FOR copied_table, column_name IN
        SELECT DISTINCT a.attrelid, a.attname FROM pg_event_trigger_ddl_commands() command
        JOIN pg_attribute a ON a.attrelid = command.objid JOIN pg_type t ON t.oid = a.atttypid
        WHERE command.object_type = 'table' AND t.typname = 'inbox_guard'
          AND t.typnamespace = 'wallet_internal'::regnamespace
    LOOP
        EXECUTE format('ALTER TABLE %s ALTER %2$I DROP DEFAULT, ALTER %2$I TYPE boolean', copied_table, column_name);
    END LOOP;
END
$$;

DROP EVENT TRIGGER IF EXISTS wallet_inbox_copies;
CREATE EVENT TRIGGER wallet_inbox_copies ON ddl_command_end
WHEN TAG IN ('CREATE TABLE', 'CREATE TABLE AS', 'SELECT INTO')
EXECUTE FUNCTION wallet_internal.unguard_copies_of_inbox();
ALTER EVENT TRIGGER wallet_inbox_copies ENABLE ALWAYS;
COMMENT ON EVENT TRIGGER wallet_inbox_copies IS 'Gives a table that is made like wallet.inbox a plain guard column.';
