-- What operators do about dead letters.

CREATE OR REPLACE FUNCTION wallet_internal.retry_waiting_dead_letters(ids bigint[]) RETURNS void
STRICT LANGUAGE c AS 'MODULE_PATHNAME', 'retry_waiting_dead_letters_wrapper';

CREATE OR REPLACE FUNCTION wallet.retry_dead_letters(
    ids bigint[] DEFAULT NULL, reason text DEFAULT NULL, actor_user_id uuid DEFAULT NULL)
RETURNS TABLE (id bigint, state text, error_code text, detail text)
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET plan_cache_mode = force_custom_plan AS $$
DECLARE
    by_id CONSTANT boolean := ids IS NOT NULL;
    pending_key text;
BEGIN
    PERFORM wallet_internal.lock_ledger();
    IF NOT by_id THEN
        ids := ARRAY(SELECT l.id FROM wallet.dead_letters l WHERE l.state IN ('waiting', 'rejected') ORDER BY l.id);
    END IF;
    IF cardinality(ids) = 0 THEN
        PERFORM wallet_internal.open_ledger();
        RETURN;
    END IF;
    pending_key := wallet_internal.run_action(
        'retry_dead_letters', jsonb_build_object('ids', ids, 'by_id', by_id), reason, actor_user_id
    ) ->> 'idempotency_key';
    RETURN QUERY
        SELECT l.id, l.state::text, CASE WHEN l.state <> 'resolved' THEN l.error_code END,
               CASE WHEN l.state <> 'resolved' THEN
                   coalesce('the retry is pending approval, with idempotency_key ' || pending_key, l.detail) END
        FROM wallet.dead_letters l WHERE l.id IN (SELECT unnest(ids)) ORDER BY l.id;
END
$$;
COMMENT ON FUNCTION wallet.retry_dead_letters(bigint[], text, uuid) IS
    'Tries all open dead letters again, or the given ones even if dismissed or from before a cutover. '
    'Returns where each stands afterwards.';

CREATE OR REPLACE FUNCTION wallet.retry_dead_letters(
    letter_id bigint, reason text DEFAULT NULL, actor_user_id uuid DEFAULT NULL)
RETURNS TABLE (id bigint, state text, error_code text, detail text)
BEGIN ATOMIC
    SELECT * FROM wallet.retry_dead_letters(ARRAY[letter_id], reason, actor_user_id);
END;
COMMENT ON FUNCTION wallet.retry_dead_letters(bigint, text, uuid) IS
    'Tries one dead letter again, even if dismissed. Returns where it stands afterwards.';

CREATE OR REPLACE FUNCTION wallet.dismiss_dead_letters(ids bigint[], reason text, actor_user_id uuid DEFAULT NULL)
RETURNS jsonb LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
RETURN wallet_internal.run_action('dismiss_dead_letters', jsonb_build_object('ids', ids), reason, actor_user_id);
COMMENT ON FUNCTION wallet.dismiss_dead_letters IS
    'Closes open dead letters without posting them: all, or none. Only a retry by id then posts under their keys. '
    'Returns {status}: dismissed, or pending with its idempotency_key.';

CREATE OR REPLACE FUNCTION wallet.dismiss_dead_letter(id bigint, reason text, actor_user_id uuid DEFAULT NULL)
RETURNS jsonb LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
RETURN wallet_internal.run_action('dismiss_dead_letter', jsonb_build_object('id', id), reason, actor_user_id);
COMMENT ON FUNCTION wallet.dismiss_dead_letter IS
    'Closes an open dead letter without posting it. Only a retry by id then posts under its keys. '
    'Returns {status}: dismissed, or pending with its idempotency_key.';

CREATE OR REPLACE FUNCTION wallet.amend_dead_letter(
    id bigint, payload text, reason text, actor_user_id uuid DEFAULT NULL)
RETURNS jsonb LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
RETURN wallet_internal.run_action(
    'amend_dead_letter', jsonb_build_object('id', id, 'payload', payload), reason, actor_user_id);
COMMENT ON FUNCTION wallet.amend_dead_letter IS
    'Posts a corrected payload under the event''s own key, and keeps both texts. '
    'Returns {status, transaction_ids, released_letters}.';

CREATE OR REPLACE FUNCTION wallet_internal.accept_dead_letter(
    id bigint, reason text, actor_user_id uuid, note text, dry_run boolean)
RETURNS jsonb RETURN wallet_internal.run_action('accept_dead_letter',
    jsonb_build_object('id', id, 'dry_run', dry_run), reason, actor_user_id, jsonb_build_object('note', note));

CREATE OR REPLACE FUNCTION wallet.accept_dead_letter(
    id bigint, reason text, actor_user_id uuid, dry_run boolean DEFAULT false, note text DEFAULT NULL)
RETURNS jsonb LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
RETURN wallet_internal.convert_changes_to_numbers(
    wallet_internal.accept_dead_letter(id, reason, actor_user_id, note, dry_run));
COMMENT ON FUNCTION wallet.accept_dead_letter IS
    'Restates the sources of a conflicting event to its content, and resolves the dead letter. '
    'Returns {status, transaction_ids, entries, released_letters}.';

CREATE OR REPLACE FUNCTION wallet.post_dead_letter_partly(id bigint, reason text, actor_user_id uuid DEFAULT NULL)
RETURNS jsonb LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
RETURN wallet_internal.run_action('post_dead_letter_partly', jsonb_build_object('id', id), reason, actor_user_id);
COMMENT ON FUNCTION wallet.post_dead_letter_partly IS
    'Posts the items of a waiting payout order that have funds. The dead letter waits for the rest. '
    'Returns {status, transaction_ids, released_letters}.';

CREATE OR REPLACE FUNCTION wallet.cover_shortfall(
    id bigint, reason text, actor_user_id uuid, occurred_at timestamptz DEFAULT NULL, note text DEFAULT NULL)
RETURNS jsonb LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
RETURN wallet_internal.run_action('cover_shortfall', jsonb_build_object('id', id), reason, actor_user_id,
    jsonb_build_object('occurred_at', wallet_internal.to_micros(occurred_at), 'note', note));
COMMENT ON FUNCTION wallet.cover_shortfall(bigint, text, uuid, timestamptz, text) IS
    'Writes off what a waiting dead letter lacks, at the platform''s cost, and posts it. '
    'Returns {status, transaction_ids, released_letters}.';
