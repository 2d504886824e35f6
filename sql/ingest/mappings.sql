-- Producers' own shapes.

CREATE OR REPLACE VIEW wallet.mappings AS
SELECT * FROM (
    SELECT DISTINCT ON (subject) subject AS topic, details AS mapping, at AS set_at, login AS set_by
    FROM wallet.operator_log WHERE action = 'set_mapping' ORDER BY subject, id DESC) newest
WHERE mapping IS NOT NULL;

CALL wallet_internal.describe('wallet.mappings', 'How the payloads of each mapped topic are read.',
    'topic', 'The Kafka topic.',
    'mapping', 'As given to wallet.set_mapping().',
    'set_at', 'When.',
    'set_by', 'The database user who set it.');

CREATE OR REPLACE FUNCTION wallet.set_mapping(topic text, mapping jsonb, reason text DEFAULT NULL) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    mapping := nullif(mapping, 'null');
    PERFORM wallet_internal.lock_ledger();
    IF mapping IS DISTINCT FROM wallet_internal.get_setting('set_mapping', topic) THEN
        PERFORM wallet_internal.log_action('set_mapping', coalesce(topic, ''), reason, NULL, mapping);
        DELETE FROM wallet_internal.time_faults f WHERE f.topic = set_mapping.topic;
    END IF;
END
$$;
COMMENT ON FUNCTION wallet.set_mapping IS
    'Says how a topic''s payloads are read, or with null removes that. Refuses what it does not understand.';
