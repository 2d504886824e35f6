-- Money that an operator moves.

CREATE OR REPLACE FUNCTION wallet.post_manual_adjustment(event jsonb) RETURNS jsonb
LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
RETURN wallet_internal.run_action('post_manual_adjustment', jsonb_build_object('event', event::text), NULL, NULL);
COMMENT ON FUNCTION wallet.post_manual_adjustment IS
    'Corrects a holder''s balance by {IdempotencyKey, AccountId or AccountKind and HolderId, Amount (signed), Reason, '
    'ActorUserId}, with optional Note, DespiteLetters and OccurredAt. '
    'Returns {status, transaction_ids, released_letters}, or raises WALLET_...';

CREATE OR REPLACE FUNCTION wallet.reverse_adjustment(
    transaction_id uuid, reason text, actor_user_id uuid, occurred_at timestamptz DEFAULT NULL, note text DEFAULT NULL)
RETURNS jsonb LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
RETURN wallet_internal.run_action(
    'reverse_adjustment', jsonb_build_object('transaction_id', transaction_id), reason, actor_user_id,
    jsonb_build_object('occurred_at', wallet_internal.to_micros(occurred_at), 'note', note));
COMMENT ON FUNCTION wallet.reverse_adjustment(uuid, text, uuid, timestamptz, text) IS
    'Undoes a manual adjustment or a write-off, once, by a linked transaction. '
    'Returns {status, transaction_ids, released_letters}.';

CREATE OR REPLACE FUNCTION wallet_internal.restate_source(
    kind text, source_id uuid, shares jsonb, reason text, actor_user_id uuid, occurred_at timestamptz, dry_run boolean,
    note text)
RETURNS jsonb RETURN wallet_internal.run_action('restate_source',
    jsonb_build_object('kind', kind, 'source_id', source_id, 'shares', shares::text, 'dry_run', dry_run),
    reason, actor_user_id, jsonb_build_object('occurred_at', wallet_internal.to_micros(occurred_at), 'note', note));

CREATE OR REPLACE FUNCTION wallet.restate_source(
    kind text, source_id uuid, shares jsonb, reason text, actor_user_id uuid, occurred_at timestamptz DEFAULT NULL,
    dry_run boolean DEFAULT false, note text DEFAULT NULL)
RETURNS jsonb LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
RETURN wallet_internal.convert_changes_to_numbers(
    wallet_internal.restate_source(kind, source_id, shares, reason, actor_user_id, occurred_at, dry_run, note));
COMMENT ON FUNCTION wallet.restate_source IS
    'Sets the shares of a Commission, a Referral or a Payout to [{recipient_type, recipient_id, amount}], and posts '
    'the difference. [] voids it. Returns {status, transaction_ids, entries, released_letters}.';
