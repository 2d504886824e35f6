-- Files of Kafka records.

CREATE OR REPLACE FUNCTION wallet.read_events(file bytea, default_topic text DEFAULT NULL)
RETURNS TABLE (line bigint, topic text, payload_bytes bytea, kafka_partition integer, kafka_offset bigint,
               kafka_key bytea, kafka_timestamp_ms bigint, headers jsonb)
IMMUTABLE LANGUAGE c AS 'MODULE_PATHNAME', 'read_events_wrapper';
COMMENT ON FUNCTION wallet.read_events IS
    'The records in what kcat -J or kafka-console-consumer printed, or in JSON of {"topic", "key", "value"}.';
