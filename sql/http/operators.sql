-- What an admin frontend reads, and its actions that move no money. platform.sql says what protects the views.

CREATE OR REPLACE FUNCTION wallet_internal.list_dead_letter_holders(id bigint) RETURNS uuid[]
STABLE LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET plan_cache_mode = auto AS $$
BEGIN
    RETURN ARRAY(SELECT DISTINCT c.holder_id FROM wallet.dead_letter_changes c
                 WHERE c.dead_letter_id = list_dead_letter_holders.id AND c.holder_id IS NOT NULL);
END
$$;

CREATE OR REPLACE VIEW wallet_api.platform_dead_letters AS
SELECT id, state::text, error_code, detail, topic, payload, amended_payload, created_at, event_time, closed_at,
       resolved_by, dismissed_by, dismiss_reason, kafka_partition, kafka_offset, message_id,
       CASE state WHEN 'resolved' THEN '{}' ELSE wallet_internal.list_dead_letter_holders(id) END AS holder_ids
FROM wallet.dead_letters
WHERE (SELECT true LIMIT wallet_internal.get_permitted_limit('wallet.operations.manage'))
  AND wallet_internal.check_scan_deadline((SELECT wallet_internal.get_scan_deadline()),
          'Filter by state=in.(waiting,rejected), or by a range of id or created_at.', id) IS NOT NULL;

CALL wallet_internal.describe('wallet_api.platform_dead_letters',
    E'Events that could not post. Needs wallet.operations.manage.\n\n'
    'Page the open ones with state=in.(waiting,rejected)&order=id&limit=20, then add id=gt.LAST.',
    'id', 'For the routes that retry, amend and dismiss.',
    'holder_ids', 'The holders that it names, unless it is resolved. Filter with holder_ids=cs.{ID}.');
CALL wallet_internal.describe_like('wallet_api.platform_dead_letters', 'wallet.dead_letters');

CREATE OR REPLACE VIEW wallet_api.platform_shortfalls AS
SELECT dead_letter_id, account_id, account_kind, holder_id, wallet_internal.get_holder_name(holder_id) AS display_name,
       needed::wallet_api.amount, balance::wallet_api.amount, short_by::wallet_api.amount, waiting_since
FROM wallet.shortfalls
WHERE (SELECT true LIMIT wallet_internal.get_permitted_limit('wallet.operations.manage'));

CALL wallet_internal.describe('wallet_api.platform_shortfalls',
    E'Every short account of every dead letter that waits for funds. Needs wallet.operations.manage.\n\n'
    'Page with order=dead_letter_id,account_id, limit and offset.',
    'dead_letter_id', 'Its id in /platform_dead_letters.');
CALL wallet_internal.describe_like('wallet_api.platform_shortfalls', 'wallet.shortfalls', 'wallet_api.my_wallet');

CREATE OR REPLACE FUNCTION wallet_internal.get_health_for_caller()
RETURNS TABLE (check_name text, status text, detail text, remedy text)
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM wallet_internal.require_permission('wallet.operations.manage');
    RETURN QUERY SELECT * FROM wallet.health();
END
$$;

CREATE OR REPLACE VIEW wallet_api.platform_health AS
SELECT * FROM wallet_internal.get_health_for_caller()
WHERE (SELECT true LIMIT wallet_internal.get_permitted_limit('wallet.operations.manage'));

CALL wallet_internal.describe('wallet_api.platform_health', 'One row per health check. Needs wallet.operations.manage.',
    'check_name', 'The check.',
    'status', 'ok, warning or critical.',
    'detail', 'What it found.',
    'remedy', 'What to do if it is not ok.');

CREATE OR REPLACE VIEW wallet_api.platform_operator_log AS
SELECT id, at, login, actor_user_id, wallet_internal.get_holder_name(actor_user_id) AS actor_name,
       action, subject, reason
FROM wallet.operator_log
WHERE (SELECT true LIMIT wallet_internal.get_permitted_limit('wallet.operations.manage'));

CALL wallet_internal.describe('wallet_api.platform_operator_log',
    E'What operators have done. Needs wallet.operations.manage.\n\n'
    'Page with order=id.desc&limit=20, then add id=lt.LAST.',
    'actor_name', 'The administrator''s name, if the roster has it.');
CALL wallet_internal.describe_like('wallet_api.platform_operator_log', 'wallet.operator_log');

CREATE OR REPLACE VIEW wallet_api.platform_pending_adjustments AS
SELECT idempotency_key, action, account_id,
       (SELECT wallet_internal.get_holder_name(coalesce(a.holder_user_id, a.holder_company_id))
        FROM wallet.wallet_accounts a WHERE a.id = account_id) AS display_name,
       amount::wallet_api.amount, dead_letter_id, reason, actor_user_id,
       wallet_internal.get_holder_name(actor_user_id) AS actor_name, login, requested_at, payload
FROM wallet.pending_adjustments
WHERE (SELECT true LIMIT wallet_internal.get_permitted_limit('wallet.accounts.adjust'));

CALL wallet_internal.describe('wallet_api.platform_pending_adjustments',
    E'What waits for a second administrator. Needs wallet.accounts.adjust.\n\nPage by requested_at.',
    'idempotency_key', 'For /rpc/approve_adjustment and /rpc/reject_adjustment.');
CALL wallet_internal.describe_like('wallet_api.platform_pending_adjustments',
    'wallet.pending_adjustments', 'wallet_api.platform_operator_log', 'wallet_api.my_wallet');

-- repair.sql says how the defaults mark an argument as required or optional.
CREATE OR REPLACE FUNCTION wallet_api.set_agency_name(agency_id uuid DEFAULT NULL, name text DEFAULT NULL) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    actor uuid := wallet_internal.require_permission('wallet.operations.manage', 'sub');
BEGIN
    PERFORM wallet_internal.store_agency_name(agency_id, name, actor);
END
$$;
COMMENT ON FUNCTION wallet_api.set_agency_name IS
    'Names an agency in lists and workbooks. A null name removes it. Needs wallet.operations.manage.';

CREATE OR REPLACE FUNCTION wallet_api.acknowledge_anomaly(id uuid DEFAULT NULL, reason text DEFAULT NULL) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    actor uuid := wallet_internal.require_permission('wallet.operations.manage', 'sub');
BEGIN
    PERFORM wallet.acknowledge_anomaly(id, reason, actor);
END
$$;
COMMENT ON FUNCTION wallet_api.acknowledge_anomaly IS
    'Ends an anomaly that needs no correction. Needs wallet.operations.manage.';
