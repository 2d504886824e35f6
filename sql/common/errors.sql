-- How SQL raises the wallet's errors.

-- The message starts with the code, and the detail is the code alone, for HTTP clients.
CREATE OR REPLACE FUNCTION wallet_internal.raise_error(
    code text, cause text, state text DEFAULT 'invalid_parameter_value')
RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RAISE '%: %', code, cause USING ERRCODE = state, DETAIL = code;
END
$$;

CREATE OR REPLACE FUNCTION wallet_internal.raise_invalid(cause text) RETURNS void
STABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM wallet_internal.raise_error('WALLET_PAYLOAD_INVALID', cause);
END
$$;

-- PostgREST takes wallet_web for anonymous, and would show any 42501 as a 401. So it is told the status.
CREATE OR REPLACE FUNCTION wallet_internal.raise_forbidden(cause text, status integer DEFAULT 403) RETURNS void
STABLE PARALLEL SAFE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    message text := 'WALLET_FORBIDDEN: ' || cause;
    headers json := CASE status WHEN 401 THEN '{"WWW-Authenticate": "Bearer"}' ELSE '{}' END;
BEGIN
    IF current_setting('request.method', true) <> '' THEN
        RAISE SQLSTATE 'PGRST' USING
            MESSAGE = json_build_object('code', '42501', 'message', message, 'details', 'WALLET_FORBIDDEN'),
            DETAIL = json_build_object('status', status, 'headers', headers);
    END IF;
    RAISE insufficient_privilege USING MESSAGE = message, DETAIL = 'WALLET_FORBIDDEN';
END
$$;
