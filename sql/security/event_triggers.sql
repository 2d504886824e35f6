-- Turns on the guards of ddl_guards.sql. They slow each DDL statement, so they come last. An upgrade drops them first.

CREATE EVENT TRIGGER wallet_drop_guard ON ddl_command_start EXECUTE FUNCTION wallet_internal.refuse_drop();
CREATE EVENT TRIGGER wallet_parts_before ON ddl_command_start EXECUTE FUNCTION wallet_internal.guard_table_parts();
CREATE EVENT TRIGGER wallet_parts_guard ON ddl_command_end EXECUTE FUNCTION wallet_internal.guard_table_parts();
ALTER EVENT TRIGGER wallet_parts_guard ENABLE ALWAYS;

COMMENT ON EVENT TRIGGER wallet_drop_guard IS
    'Refuses to drop a wallet that holds entries or dead letters. Disable it to remove the wallet permanently.';
COMMENT ON EVENT TRIGGER wallet_parts_before IS 'Reads the definition of the wallet''s tables for wallet_parts_guard.';
COMMENT ON EVENT TRIGGER wallet_parts_guard IS
    'Keeps indexes and constraints that are added to the wallet''s tables for backups, and refuses other changes.';
