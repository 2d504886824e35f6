-- What an admin frontend does. Each function is the same-named one of schema wallet, with the token's user as actor.
--
-- A required argument defaults to null, so that leaving it out gets a WALLET_ message. An optional one has any other
-- default, such as '' or coalesce(NULL): that is how the OpenAPI document tells them apart.

CREATE OR REPLACE FUNCTION wallet_api.create_adjustment(
    account_id text DEFAULT '', amount text DEFAULT NULL, reason text DEFAULT NULL, idempotency_key text DEFAULT NULL,
    account_kind text DEFAULT '', holder_id text DEFAULT '', settles_letter bigint DEFAULT coalesce(NULL::bigint),
    despite_letters boolean DEFAULT false, occurred_at text DEFAULT '', note text DEFAULT '')
RETURNS jsonb LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    actor uuid := wallet_internal.require_permission('wallet.accounts.adjust', 'sub');
    event jsonb := jsonb_strip_nulls(jsonb_build_object(
        'ActorUserId', actor, 'Amount', amount, 'Reason', reason, 'IdempotencyKey', idempotency_key,
        'AccountId', nullif(account_id, ''), 'AccountKind', nullif(account_kind, ''), 'HolderId', nullif(holder_id, ''),
        'SettlesLetter', settles_letter, 'DespiteLetters', nullif(despite_letters, false),
        'OccurredAt', nullif(occurred_at, ''), 'Note', nullif(note, '')));
BEGIN
    RETURN wallet_internal.run_action(
        'post_manual_adjustment', jsonb_build_object('event', event::text), NULL, NULL, has_token => true);
END
$$;
COMMENT ON FUNCTION wallet_api.create_adjustment IS
    E'Corrects a holder''s balance. Needs wallet.accounts.adjust.\n\n'
    'Give account_id, or account_kind and holder_id, which can also open the account. amount is signed, as in '
    '"-150.00". Make idempotency_key when the form opens: the same key posts once. The holder sees note, and '
    'never reason. If an open dead letter names the account, give despite_letters. settles_letter is refused.';

CREATE OR REPLACE FUNCTION wallet_api.reverse_adjustment(
    transaction_id uuid DEFAULT NULL, reason text DEFAULT NULL,
    occurred_at timestamptz DEFAULT coalesce(NULL::timestamptz), note text DEFAULT '')
RETURNS jsonb LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    actor uuid := wallet_internal.require_permission('wallet.accounts.adjust', 'sub');
BEGIN
    RETURN wallet.reverse_adjustment(transaction_id, reason, actor, occurred_at, note);
END
$$;
COMMENT ON FUNCTION wallet_api.reverse_adjustment IS
    'Undoes a manual adjustment or a write-off, once. Needs wallet.accounts.adjust.';

CREATE OR REPLACE FUNCTION wallet_api.cover_shortfall(
    id bigint DEFAULT NULL, reason text DEFAULT NULL,
    occurred_at timestamptz DEFAULT coalesce(NULL::timestamptz), note text DEFAULT '')
RETURNS jsonb LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    actor uuid := wallet_internal.require_permission('wallet.accounts.adjust', 'sub');
BEGIN
    RETURN wallet.cover_shortfall(id, reason, actor, occurred_at, note);
END
$$;
COMMENT ON FUNCTION wallet_api.cover_shortfall IS
    'Writes off what a waiting dead letter lacks, and posts it. Needs wallet.accounts.adjust.';

CREATE OR REPLACE FUNCTION wallet_api.restate_source(
    kind text DEFAULT NULL, source_id uuid DEFAULT NULL, shares jsonb DEFAULT NULL, reason text DEFAULT NULL,
    occurred_at timestamptz DEFAULT coalesce(NULL::timestamptz), dry_run boolean DEFAULT false, note text DEFAULT '')
RETURNS jsonb LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    actor uuid := wallet_internal.require_permission('wallet.accounts.adjust', 'sub');
BEGIN
    RETURN wallet_internal.restate_source(kind, source_id, shares, reason, actor, occurred_at, dry_run, note);
END
$$;
COMMENT ON FUNCTION wallet_api.restate_source IS
    E'Sets the shares of a Commission, a Referral or a Payout. Needs wallet.accounts.adjust.\n\n'
    'shares is an array of {recipient_type, recipient_id, amount}, and [] voids the source. The difference posts, and '
    'is returned as entries. With dry_run nothing changes.';

CREATE OR REPLACE FUNCTION wallet_api.accept_dead_letter(
    id bigint DEFAULT NULL, reason text DEFAULT NULL, dry_run boolean DEFAULT false, note text DEFAULT '')
RETURNS jsonb LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    actor uuid := wallet_internal.require_permission('wallet.accounts.adjust', 'sub');
BEGIN
    RETURN wallet_internal.accept_dead_letter(id, reason, actor, note, dry_run);
END
$$;
COMMENT ON FUNCTION wallet_api.accept_dead_letter IS
    'Restates the sources of a conflicting event to its content. Needs wallet.accounts.adjust.';

CREATE OR REPLACE FUNCTION wallet_api.approve_adjustment(idempotency_key text DEFAULT NULL, reason text DEFAULT '')
RETURNS jsonb LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    actor uuid := wallet_internal.require_permission('wallet.accounts.adjust', 'sub');
BEGIN
    RETURN wallet_internal.run_action('approve_adjustment', jsonb_build_object('idempotency_key', idempotency_key),
        nullif(reason, ''), actor, has_token => true);
END
$$;
COMMENT ON FUNCTION wallet_api.approve_adjustment IS
    'Posts a pending adjustment, unless the caller is its author or holder. Needs wallet.accounts.adjust.';

CREATE OR REPLACE FUNCTION wallet_api.reject_adjustment(idempotency_key text DEFAULT NULL, reason text DEFAULT '')
RETURNS jsonb LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    actor uuid := wallet_internal.require_permission('wallet.accounts.adjust', 'sub');
BEGIN
    RETURN wallet.reject_adjustment(idempotency_key, nullif(reason, ''), actor);
END
$$;
COMMENT ON FUNCTION wallet_api.reject_adjustment IS
    'Closes a pending adjustment without posting it. Needs wallet.accounts.adjust.';

CREATE OR REPLACE FUNCTION wallet_api.retry_dead_letters(
    ids bigint[] DEFAULT coalesce(NULL::bigint[]), reason text DEFAULT '')
RETURNS TABLE (id bigint, state text, error_code text, detail text)
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    actor uuid := wallet_internal.require_permission('wallet.operations.manage', 'sub');
BEGIN
    RETURN QUERY SELECT * FROM wallet.retry_dead_letters(ids, nullif(reason, ''), actor);
END
$$;
COMMENT ON FUNCTION wallet_api.retry_dead_letters IS
    E'Tries all open dead letters again, or the given ones even if dismissed. Needs wallet.operations.manage.\n\n'
    'It returns a row for each. For over 10,000 add ?limit=, which shortens only the answer.';

CREATE OR REPLACE FUNCTION wallet_api.amend_dead_letter(
    id bigint DEFAULT NULL, payload text DEFAULT NULL, reason text DEFAULT NULL)
RETURNS jsonb LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    actor uuid := wallet_internal.require_permission('wallet.operations.manage', 'sub');
BEGIN
    RETURN wallet.amend_dead_letter(id, payload, reason, actor);
END
$$;
COMMENT ON FUNCTION wallet_api.amend_dead_letter IS
    'Posts a corrected payload under the event''s own key. Needs wallet.operations.manage.';

CREATE OR REPLACE FUNCTION wallet_api.post_dead_letter_partly(id bigint DEFAULT NULL, reason text DEFAULT NULL)
RETURNS jsonb LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    actor uuid := wallet_internal.require_permission('wallet.operations.manage', 'sub');
BEGIN
    RETURN wallet.post_dead_letter_partly(id, reason, actor);
END
$$;
COMMENT ON FUNCTION wallet_api.post_dead_letter_partly IS
    'Posts the items of a waiting payout order that have funds. Needs wallet.operations.manage.';

CREATE OR REPLACE FUNCTION wallet_api.dismiss_dead_letter(id bigint DEFAULT NULL, reason text DEFAULT NULL)
RETURNS jsonb LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    actor uuid := wallet_internal.require_permission('wallet.operations.manage', 'sub');
BEGIN
    RETURN wallet.dismiss_dead_letter(id, reason, actor);
END
$$;
COMMENT ON FUNCTION wallet_api.dismiss_dead_letter IS
    'Closes an open dead letter without posting it. Needs wallet.operations.manage.';

CREATE OR REPLACE FUNCTION wallet_api.dismiss_dead_letters(ids bigint[] DEFAULT NULL, reason text DEFAULT NULL)
RETURNS jsonb LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    actor uuid := wallet_internal.require_permission('wallet.operations.manage', 'sub');
BEGIN
    RETURN wallet.dismiss_dead_letters(ids, reason, actor);
END
$$;
COMMENT ON FUNCTION wallet_api.dismiss_dead_letters IS
    'Closes open dead letters without posting them: all, or none. Needs wallet.operations.manage.';
