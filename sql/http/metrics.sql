-- What Prometheus scrapes.

-- The right to call wallet.metrics() is the access check. The first check only makes its refusal a 403.
CREATE OR REPLACE FUNCTION wallet_api.metrics() RETURNS wallet_api."*/*" STABLE BEGIN ATOMIC
    SELECT wallet_api.caller();
    SELECT wallet_internal.raise_forbidden('the token needs the wallet_role wallet_monitor')
    WHERE NOT has_function_privilege('wallet.metrics'::regproc, 'EXECUTE');
    SELECT set_config('response.headers', '[{"Content-Type": "text/plain; version=0.0.4; charset=utf-8"}]', true);
    SELECT convert_to(wallet.metrics(), 'UTF8');
END;
COMMENT ON FUNCTION wallet_api.metrics IS
    'wallet.metrics() for Prometheus. Needs a token whose wallet_role is wallet_monitor.';
