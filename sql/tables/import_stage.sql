-- Where the inbox keeps records during an import.

CREATE TABLE IF NOT EXISTS wallet.import_stage (
    id bigint PRIMARY KEY,
    payload text,
    payload_bytes bytea,
    topic text,
    kafka_partition integer,
    kafka_offset bigint,
    message_id text,
    contract_version integer,
    traceparent text,
    kafka_key bytea,
    kafka_timestamp timestamptz,
    event_time timestamptz,
    created_at timestamptz NOT NULL,
    unread_event_time text,
    by_hand boolean NOT NULL,
    message_type text
);

CALL wallet_internal.describe('wallet.import_stage',
    'The records that wait for wallet.finish_import(). After it, wallet.maintain() removes them.',
    'id', 'From 1, in order of arrival.',
    'payload', 'As received. Null for a tombstone that erases a user''s name.',
    'unread_event_time', 'Its EventTime header, as it came.');
CALL wallet_internal.describe_like('wallet.import_stage', 'wallet.dead_letters');
