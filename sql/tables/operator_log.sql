-- What operators have done. A setting is its newest row here, so that it cannot change unrecorded.

CREATE TABLE IF NOT EXISTS wallet.operator_log (
    id bigint PRIMARY KEY,
    action_id uuid NOT NULL UNIQUE,
    at timestamptz NOT NULL,
    login text NOT NULL,
    actor_user_id uuid,
    action text NOT NULL,
    subject text NOT NULL,
    reason text,
    details jsonb,
    hash bytea
);
CREATE INDEX IF NOT EXISTS operator_log_action_idx ON wallet.operator_log (action, left(subject, 300), id);

CALL wallet_internal.describe('wallet.operator_log',
    'One row per action of an operator or change of a setting. Append-only, and hash-chained.',
    'id', 'From 1, without gaps.',
    'action_id', 'Stays the same when the action is applied again after a restore.',
    'at', 'When it was done.',
    'login', 'The database user who did it.',
    'actor_user_id', 'The administrator, if one was named or came with a token.',
    'action', 'The name of the function.',
    'subject', 'What it was done to, such as a dead letter''s id or a topic.',
    'reason', 'Why.',
    'details', 'The value of a setting, or what is needed to apply the action again.',
    'hash', 'SHA-256 of the chain before it and of every other column. Null on rows of release 0.2.0.');

-- Who acts, as JSON text for the engine.
CREATE OR REPLACE FUNCTION wallet_internal.encode_operator(reason text, actor_user_id uuid, has_token boolean)
RETURNS text STABLE RETURN json_build_object(
    'login', session_user, 'is_superuser', current_setting('is_superuser')::boolean, 'reason', reason,
    'actor_user_id', actor_user_id, 'has_token', has_token, 'traceparent', substring(
        nullif(current_setting('request.headers', true), '')::json ->> 'traceparent', '^[0-9a-f-]{55}$'))::text;

CREATE OR REPLACE FUNCTION wallet_internal.log_encoded_action(action text, subject text, operator text, details text)
RETURNS void LANGUAGE c AS 'MODULE_PATHNAME', 'log_encoded_action_wrapper';

-- The engine applies set_mapping and set_currency as it logs them.
CREATE OR REPLACE FUNCTION wallet_internal.log_action(
    action text, subject text, reason text, actor_user_id uuid, details jsonb)
RETURNS void LANGUAGE sql AS $$
    SELECT wallet_internal.log_encoded_action(
        action, subject, wallet_internal.encode_operator(reason, actor_user_id, false), details::text)
$$;

-- The engine's form of a time. An infinite one becomes a finite one that is out of range.
CREATE OR REPLACE FUNCTION wallet_internal.to_micros(moment timestamptz) RETURNS bigint
IMMUTABLE STRICT PARALLEL SAFE RETURN greatest(least(extract(epoch FROM moment), 1e12), -1e12) * 1e6;

CREATE OR REPLACE FUNCTION wallet_internal.encode_log_entry(entry wallet.operator_log) RETURNS text STABLE
RETURN (to_jsonb(entry)
        || jsonb_build_object('at', wallet_internal.to_micros(entry.at), 'details', entry.details::text))::text;

-- For an entry of another ledger. It gets a new id and hash.
CREATE OR REPLACE FUNCTION wallet_internal.append_log_entry(entry text) RETURNS void
STRICT LANGUAGE c AS 'MODULE_PATHNAME', 'append_log_entry_wrapper';

-- Null if it was never set, or was removed.
CREATE OR REPLACE FUNCTION wallet_internal.get_setting(action text, subject text DEFAULT '') RETURNS jsonb
STABLE PARALLEL SAFE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN (SELECT l.details FROM wallet.operator_log l
            WHERE l.action = get_setting.action AND left(l.subject, 300) = get_setting.subject
            ORDER BY l.id DESC LIMIT 1);
END
$$;
