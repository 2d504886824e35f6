-- Reads the file :events into the table records, with the inbox's columns, and sets the mappings in :mappings.
\set ON_ERROR_STOP on
\set SHOW_CONTEXT never
\pset footer off
\pset pager off

SET client_min_messages = warning;
CREATE EXTENSION IF NOT EXISTS wallet_ext;

SELECT :'mappings' <> '' AS has_mappings \gset
\if :has_mappings
    \ir set-mappings.sql
\endif

\lo_import :events
\set file :LASTOID
CREATE TEMP TABLE records AS
SELECT line, topic, payload_bytes, kafka_key, kafka_timestamp_ms, headers ->> :'message_type' AS message_type,
       convert_to(headers ->> :'message_id', 'UTF8') AS header_message_id,
       convert_to(headers ->> :'contract_version', 'UTF8') AS header_contract_version,
       convert_to(headers ->> :'event_time', 'UTF8') AS header_event_time
FROM wallet.read_events(lo_get(:file), :'topic');
\lo_unlink :file
CREATE INDEX ON records (line);

-- The line is used as the offset, so that a dead letter shows it.
CREATE FUNCTION pg_temp.insert_records(from_line bigint, to_line bigint) RETURNS void LANGUAGE sql AS $$
    INSERT INTO wallet.inbox (kafka_offset, topic, payload_bytes, kafka_key, kafka_timestamp_ms, message_type,
                              header_message_id, header_contract_version, header_event_time)
    SELECT * FROM records WHERE line BETWEEN from_line AND to_line ORDER BY line
$$;

CREATE TEMP VIEW balances AS
SELECT account_kind, coalesce(holder_user_id, holder_company_id) AS holder_id, balance_value
FROM wallet.wallet_accounts ORDER BY 1, 2;
