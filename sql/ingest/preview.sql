-- What the inbox would do with one record.

CREATE OR REPLACE FUNCTION wallet_internal.preview(topic text, payload bytea, message_type text) RETURNS text
STABLE LANGUAGE c AS 'MODULE_PATHNAME', 'preview_wrapper';

-- Rust gives each change as a string, so that none passes through a float.
CREATE OR REPLACE FUNCTION wallet_internal.convert_changes_to_numbers(result jsonb) RETURNS jsonb IMMUTABLE
RETURN jsonb_set(result, '{entries}', (
    SELECT coalesce(jsonb_agg(jsonb_set(entry, '{change}', to_jsonb((entry ->> 'change')::numeric))), '[]')
    FROM jsonb_array_elements(result -> 'entries') entry));

CREATE OR REPLACE FUNCTION wallet.preview_record(topic text, payload bytea, message_type text DEFAULT NULL)
RETURNS jsonb STABLE LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN wallet_internal.convert_changes_to_numbers(wallet_internal.preview(topic, payload, message_type)::jsonb);
END
$$;
COMMENT ON FUNCTION wallet.preview_record IS 'wallet.preview() for raw bytes, with the message type header.';

CREATE OR REPLACE FUNCTION wallet.preview(topic text, payload text) RETURNS jsonb
STABLE LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
RETURN wallet.preview_record(topic, convert_to(payload, 'UTF8'));
COMMENT ON FUNCTION wallet.preview IS
    'What the inbox would do with this record now: {status, error_code, detail, entries, occurred_at, time_fault}. '
    'It writes nothing, takes no lock, and works on a standby.';
