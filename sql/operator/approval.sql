-- The approval of actions above the threshold.

CREATE OR REPLACE FUNCTION wallet.set_approval_threshold(amount numeric, reason text DEFAULT NULL) RETURNS void
LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
    SELECT wallet_internal.run_action(
        'set_approval_threshold', '{}', reason, NULL, jsonb_build_object('amount', amount::text))
$$;
COMMENT ON FUNCTION wallet.set_approval_threshold IS
    'Above this amount, an operator''s action waits for a second administrator. Null means no threshold. '
    'Only a superuser can raise or remove it.';

CREATE OR REPLACE VIEW wallet.pending_adjustments AS
SELECT r.subject AS idempotency_key, r.details #>> '{request, action}' AS action,
       (r.details ->> 'account_id')::uuid AS account_id, (r.details ->> 'amount')::numeric AS amount,
       coalesce(r.details #>> '{request, id}', r.details #>> '{request, ids, 0}')::bigint AS dead_letter_id,
       r.reason, r.actor_user_id, r.login, r.at AS requested_at, r.details #>> '{request, payload}' AS payload
FROM wallet.operator_log r
WHERE r.action = 'request_approval' AND NOT EXISTS (
    SELECT FROM wallet.operator_log d
    WHERE d.action IN ('approve_adjustment', 'reject_adjustment') AND left(d.subject, 300) = r.subject AND d.id > r.id);

CALL wallet_internal.describe('wallet.pending_adjustments', 'What waits for approval. None of it is in any balance.',
    'idempotency_key', 'For wallet.approve_adjustment() and wallet.reject_adjustment().',
    'action', 'The name of the function that was called.',
    'account_id', 'The holder''s account, or the first of several.',
    'amount', 'What it would move; below zero if it only takes from holders.',
    'dead_letter_id', 'The dead letter that it acts on, or the first of several.',
    'actor_user_id', 'Its author.',
    'requested_at', 'When it was asked for.',
    'payload', 'The manual adjustment, the amendment or the shares, as given.');
CALL wallet_internal.describe_like('wallet.pending_adjustments', 'wallet.operator_log');

CREATE OR REPLACE FUNCTION wallet.approve_adjustment(
    idempotency_key text, reason text DEFAULT NULL, actor_user_id uuid DEFAULT NULL)
RETURNS jsonb LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
RETURN wallet_internal.run_action(
    'approve_adjustment', jsonb_build_object('idempotency_key', idempotency_key), reason, actor_user_id);
COMMENT ON FUNCTION wallet.approve_adjustment IS
    'Runs a pending action, if it has the funds now. It needs another login than the request''s, and an actor_user_id '
    'who is neither its author nor the holder. Returns {status, transaction_ids, released_letters}.';

CREATE OR REPLACE FUNCTION wallet.reject_adjustment(
    idempotency_key text, reason text DEFAULT NULL, actor_user_id uuid DEFAULT NULL)
RETURNS jsonb LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
RETURN wallet_internal.run_action(
    'reject_adjustment', jsonb_build_object('idempotency_key', idempotency_key), reason, actor_user_id);
COMMENT ON FUNCTION wallet.reject_adjustment IS
    'Closes a pending action without running it. actor_user_id is required.';

CREATE OR REPLACE FUNCTION wallet_internal.check_pending_adjustments()
RETURNS TABLE (status text, detail text, remedy text) LANGUAGE sql AS $$
    SELECT CASE WHEN min(requested_at) < clock_timestamp() - interval '1 day' THEN 'warning' ELSE 'ok' END,
           concat(count(*), ' pending',
                  '; the oldest is ' || date_trunc('second', clock_timestamp() - min(requested_at)) || ' old'),
           'Read wallet.pending_adjustments, then wallet.approve_adjustment() or wallet.reject_adjustment().'
    FROM wallet.pending_adjustments
$$;
