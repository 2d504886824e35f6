-- Who the caller of wallet_api is.

CREATE OR REPLACE FUNCTION wallet.set_claims(claims jsonb) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    cause text := 'the settings must be a JSON object';
BEGIN
    claims := nullif(claims, 'null');
    IF claims IS NULL OR jsonb_typeof(claims) = 'object' THEN
        SELECT min(CASE
            WHEN key NOT IN ('audience', 'issuer', 'user', 'company', 'permissions')
                THEN format('%I is not audience, issuer, user, company or permissions', left(key, 50))
            WHEN jsonb_typeof(value) <> 'string' OR length(claims ->> key) NOT BETWEEN 1 AND 500
                THEN key || ' must be a string of 1 to 500 characters'
            WHEN key NOT IN ('audience', 'issuer') AND claims ->> key !~ '^/([^~]|~[01])+$'
                THEN key || ' must be a JSON Pointer such as /realm_access/roles, with a / in a name written as ~1'
            END)
        INTO cause FROM jsonb_each(jsonb_strip_nulls(claims));
    END IF;
    IF cause IS NOT NULL THEN
        PERFORM wallet_internal.raise_invalid(cause);
    END IF;
    PERFORM wallet_internal.log_action('set_claims', '', NULL, NULL, jsonb_strip_nulls(claims));
END
$$;
COMMENT ON FUNCTION wallet.set_claims IS 'Says which tokens are for the wallet (audience, issuer) and where their '
    'user, company and permissions are, as JSON Pointers. It replaces the whole setting.';

CREATE OR REPLACE FUNCTION wallet_internal.read_token(settings jsonb) RETURNS jsonb
STABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME', 'read_token_wrapper';

-- Every check below goes through this.
CREATE OR REPLACE FUNCTION wallet_api.caller(OUT user_id uuid, OUT company_id uuid, OUT permissions text[])
STABLE PARALLEL SAFE LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog, pg_temp SET plan_cache_mode = auto AS $$
DECLARE
    token jsonb := wallet_internal.read_token(coalesce(wallet_internal.get_setting('set_claims'), '{}'));
BEGIN
    IF token ? 'refusal' THEN
        PERFORM wallet_internal.raise_forbidden(token ->> 'refusal', 401);
    END IF;
    user_id := token ->> 'user_id';
    company_id := token ->> 'company_id';
    permissions := ARRAY(SELECT jsonb_array_elements_text(token -> 'permissions'));
END
$$;
COMMENT ON FUNCTION wallet_api.caller IS 'What the wallet reads in the caller''s token. Needs no permission.';

-- The caller's user ('sub') or company ('company_id'), or null without the permission.
-- With neither named, any id but null.
CREATE OR REPLACE FUNCTION wallet_internal.find_granted_id(permission text, claim text DEFAULT NULL) RETURNS uuid
STABLE PARALLEL SAFE LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    caller record := wallet_api.caller();
BEGIN
    RETURN CASE WHEN permission = ANY (caller.permissions) THEN CASE
        WHEN claim = 'sub' THEN caller.user_id
        WHEN claim = 'company_id' THEN caller.company_id
        WHEN claim IS NULL THEN '00000000-0000-0000-0000-000000000000' END END;
END
$$;

-- The same, but a 403 in place of null.
CREATE OR REPLACE FUNCTION wallet_internal.require_permission(permission text, claim text DEFAULT NULL) RETURNS uuid
STABLE PARALLEL SAFE LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    id uuid := wallet_internal.find_granted_id(permission, claim);
BEGIN
    IF id IS NULL THEN
        PERFORM wallet_internal.raise_forbidden(concat('the token needs the permission ', permission,
            ' and a GUID for its ' || CASE claim WHEN 'sub' THEN 'user' WHEN 'company_id' THEN 'company' END,
            '; /rpc/caller shows what was read from it, as wallet.set_claims directs'));
    END IF;
    RETURN id;
END
$$;

-- For a view's WHERE (SELECT true LIMIT ...). The planner evaluates a LIMIT, so a caller without the permission
-- does not get even an estimate, as limit=0 with Prefer: count=planned would give.
CREATE OR REPLACE FUNCTION wallet_internal.get_permitted_limit(permission text) RETURNS integer
STABLE PARALLEL SAFE RETURN num_nonnulls(wallet_internal.require_permission(permission));
