-- The inbox is a view, so that a record is never stored on its way to the journal.

CREATE OR REPLACE VIEW wallet.inbox AS
SELECT NULL::text AS topic,
       NULL::text AS payload,
       NULL::bytea AS payload_bytes,
       NULL::integer AS kafka_partition,
       NULL::bigint AS kafka_offset,
       NULL::bytea AS kafka_key,
       NULL::timestamptz AS kafka_timestamp,
       NULL::text AS message_id,
       NULL::integer AS contract_version,
       NULL::timestamptz AS event_time,
       NULL::text AS traceparent,
       NULL::bytea AS header_message_id,
       NULL::bytea AS header_contract_version,
       NULL::bytea AS header_event_time,
       NULL::bytea AS header_traceparent,
       NULL::bigint AS kafka_timestamp_ms,
       (NULL::wallet_internal.inbox_guard[])[1] AS guard, -- A null that a reader need not check.
       NULL::text AS header_message_id_base64,
       NULL::text AS header_contract_version_base64,
       NULL::text AS header_event_time_base64,
       NULL::text AS header_traceparent_base64,
       NULL::text AS message_type,
       NULL::bytea AS header_message_type,
       NULL::text AS header_message_type_base64
WHERE false;

CALL wallet_internal.describe('wallet.inbox',
    'INSERT or COPY events here, and they post within that statement. '
    'It keeps nothing; what cannot post goes to wallet.dead_letters.',
    'topic', 'The Kafka topic, which says what kind of event this is.',
    'payload', 'The event as JSON text. With payload_bytes also null, the record is a tombstone.',
    'payload_bytes', 'The event as raw bytes, used in place of payload.',
    'kafka_partition', 'Optional; kept in the journal.',
    'kafka_offset', 'Optional; kept in the journal and in wallet.ingest_partitions. It does not detect duplicates.',
    'kafka_key', 'Optional; kept with a dead letter. A tombstone''s key names the user whose name it erases.',
    'kafka_timestamp', 'Optional; becomes occurred_at if there is no event_time.',
    'message_id', 'Optional; kept in the journal. It plays no part in finding duplicates.',
    'contract_version', 'Optional; other than 1 posts with a warning.',
    'event_time', 'Optional; becomes occurred_at.',
    'traceparent', 'Optional W3C trace context; kept, and sent on with the outgoing events.',
    'header_message_id', 'The raw header, read if message_id is null.',
    'header_contract_version', 'The raw header, read if contract_version is null.',
    'header_event_time', 'The raw header, in any usual spelling with an offset, read if event_time is null.',
    'header_traceparent', 'The raw header, read if traceparent is null.',
    'kafka_timestamp_ms', 'Epoch milliseconds, read if kafka_timestamp is null. No producer''s clock can overflow it.',
    'header_message_id_base64', 'The same header in base64, as the sink sends it.',
    'header_contract_version_base64', 'The same header in base64, as the sink sends it.',
    'header_event_time_base64', 'The same header in base64, as the sink sends it.',
    'header_traceparent_base64', 'The same header in base64, as the sink sends it.',
    'message_type', 'Selects an element of the topic''s mapping: a name, a JSON array of names, or names joined by ;.',
    'header_message_type', 'The raw header, read if message_type is null.',
    'header_message_type_base64', 'The same header in base64, as the sink sends it.',
    'guard', 'Leave it out. Its type refuses a session in which the inbox''s triggers do not fire.');

CREATE OR REPLACE FUNCTION wallet_internal.inbox_gather() RETURNS trigger
LANGUAGE c AS 'MODULE_PATHNAME', 'inbox_gather_wrapper';
CREATE OR REPLACE FUNCTION wallet_internal.inbox_post() RETURNS trigger
LANGUAGE c AS 'MODULE_PATHNAME', 'inbox_post_wrapper';

CREATE OR REPLACE TRIGGER gather INSTEAD OF INSERT ON wallet.inbox
FOR EACH ROW EXECUTE FUNCTION wallet_internal.inbox_gather();
CREATE OR REPLACE TRIGGER post AFTER INSERT ON wallet.inbox
FOR EACH STATEMENT EXECUTE FUNCTION wallet_internal.inbox_post();
ALTER VIEW wallet.inbox ALTER COLUMN guard SET DEFAULT NULL::wallet_internal.inbox_guard; -- For COPY.
