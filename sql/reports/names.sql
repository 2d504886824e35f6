-- Names. Those of users come from the roster, and an operator sets those of agencies and of the organization.

CREATE OR REPLACE VIEW wallet.agency_names AS
SELECT * FROM (
    SELECT DISTINCT ON (l.subject) l.subject::uuid AS agency_id, l.details ->> 'name' AS name
    FROM wallet.operator_log l WHERE l.action = 'set_agency_name' ORDER BY l.subject, l.id DESC) newest
WHERE name IS NOT NULL;

CALL wallet_internal.describe('wallet.agency_names', 'The names given by wallet.set_agency_name().',
    'agency_id', 'The agency: the TenantId of its events.',
    'name', 'Its name in reports and workbooks.');

CREATE OR REPLACE FUNCTION wallet_internal.get_holder_name(holder uuid) RETURNS text
STABLE STRICT PARALLEL SAFE LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog, pg_temp SET plan_cache_mode = auto AS $$
BEGIN
    RETURN coalesce((SELECT nullif(r.display_name, '') FROM wallet.roster r WHERE r.user_id = holder),
                    wallet_internal.get_setting('set_agency_name', holder::text) ->> 'name');
END
$$;

CREATE OR REPLACE FUNCTION wallet_internal.store_agency_name(agency_id uuid, name text, actor_user_id uuid)
RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF agency_id IS NULL OR name !~ '\S' OR length(name) > 500 THEN
        PERFORM wallet_internal.raise_invalid('agency_id is required, and name must be null or 1 to 500 characters');
    END IF;
    PERFORM wallet_internal.log_action(
        'set_agency_name', agency_id::text, NULL, actor_user_id, jsonb_build_object('name', trim(name)));
END
$$;

CREATE OR REPLACE FUNCTION wallet.set_agency_name(agency_id uuid, name text) RETURNS void
LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
AS 'SELECT wallet_internal.store_agency_name(agency_id, name, NULL)';
COMMENT ON FUNCTION wallet.set_agency_name IS 'Names an agency in reports and workbooks. Null removes the name.';

CREATE OR REPLACE VIEW wallet.organization AS
SELECT o.name, o.tax_id, coalesce(o.account_codes, '{}') AS account_codes
FROM jsonb_to_record(coalesce((SELECT l.details FROM wallet.operator_log l
                               WHERE l.action = 'set_organization' AND left(l.subject, 300) = ''
                               ORDER BY l.id DESC LIMIT 1), '{}')) o (name text, tax_id text, account_codes jsonb);

CALL wallet_internal.describe('wallet.organization', 'One row: what wallet.set_organization() has set.',
    'name', 'The organization that keeps the ledger.',
    'tax_id', 'Its taxpayer number.',
    'account_codes', 'The code of each kind of account in its chart of accounts.');

CREATE OR REPLACE FUNCTION wallet.set_organization(organization jsonb) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    error text;
BEGIN
    organization := jsonb_strip_nulls(nullif(organization, 'null'));
    IF jsonb_typeof(organization) <> 'object' OR jsonb_typeof(organization -> 'account_codes') <> 'object' THEN
        PERFORM wallet_internal.raise_invalid('organization and its account_codes must be JSON objects');
    END IF;
    SELECT min(CASE
        WHEN NOT is_known THEN format('%s is not %s', left(field, 70), expected)
        WHEN jsonb_typeof(value) <> 'string' OR value #>> '{}' !~ '\S' OR length(value #>> '{}') > 500
            THEN field || ' must be a string of 1 to 500 characters' END)
    INTO error FROM (
        SELECT key, value, key IN ('name', 'tax_id'), 'name, tax_id or account_codes'
        FROM jsonb_each(organization - 'account_codes')
        UNION ALL
        SELECT 'account_codes.' || key, value,
               key IN ('AgentCommission', 'ReferralCommission', 'AgencyCommission', 'PlatformSettlement',
                       'PlatformRevenue'),
               'an account kind, such as AgentCommission'
        FROM jsonb_each(organization -> 'account_codes')) member (field, value, is_known, expected);
    IF error IS NOT NULL THEN
        PERFORM wallet_internal.raise_invalid(error);
    END IF;
    PERFORM wallet_internal.log_action('set_organization', '', NULL, NULL, organization);
END
$$;
COMMENT ON FUNCTION wallet.set_organization IS
    'Sets the name, tax_id and account_codes for workbooks and the general ledger. It replaces the whole setting.';
