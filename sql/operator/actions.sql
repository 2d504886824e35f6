-- The one way from an operator's function to the engine, which checks, posts and logs the action.

CREATE OR REPLACE FUNCTION wallet_internal.run_encoded_action(action text, operator text) RETURNS text
STRICT LANGUAGE c AS 'MODULE_PATHNAME', 'run_encoded_action_wrapper';

-- has_token says that actor_user_id is from a verified token. Amounts in the result are strings.
CREATE OR REPLACE FUNCTION wallet_internal.run_action(
    action text, required_arguments jsonb, reason text, actor_user_id uuid, optional_arguments jsonb DEFAULT '{}',
    has_token boolean DEFAULT false)
RETURNS jsonb LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    -- This also loads the library, which keeps the statement of the error below out of the server's log.
    PERFORM wallet_internal.lock_ledger();
    PERFORM wallet_internal.raise_invalid(format('argument %s of %s must not be null', key, action))
    FROM jsonb_each(required_arguments) WHERE value = 'null';
    RETURN wallet_internal.run_encoded_action(
        (required_arguments || optional_arguments || jsonb_build_object('action', action))::text,
        wallet_internal.encode_operator(reason, actor_user_id, has_token));
END
$$;

CREATE OR REPLACE FUNCTION wallet_internal.require_reason(reason text) RETURNS void
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    SELECT wallet_internal.raise_invalid('reason is required') WHERE reason ~ '\S' IS NOT TRUE
$$;
