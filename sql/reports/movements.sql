-- Holders' entries as the allocation of payouts needs them: see core/src/model/ageing.rs.

-- What release 0.2.0 moved under an accrual outside the accrual's own transactions, per account.
CREATE OR REPLACE FUNCTION wallet_internal.list_legacy_shares()
RETURNS TABLE (accrual_id uuid, account_id uuid, kind text, change numeric, transaction_id uuid, has_entry boolean,
               deal_id uuid, receipt_id uuid, reference text, booked_at timestamptz)
STABLE ROWS 1 LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog, pg_temp SET plan_cache_mode = force_generic_plan SET jit = off AS $$
#variable_conflict use_column
BEGIN
    RETURN QUERY
        SELECT share.*, EXISTS (SELECT FROM wallet_internal.accrual_entries e
                                WHERE (e.accrual_id, e.account_id, e.kind)
                                      = (share.accrual_id, share.account_id, share.kind) OFFSET 0),
               t.deal_id, t.receipt_id, t.reference,
               (SELECT b.booked_at FROM wallet_internal.booked_transactions b WHERE b.id = share.transaction_id)
        FROM (SELECT accrual_id, account_id, kind, sum(change), min(transaction_id::text)::uuid AS transaction_id
              FROM (SELECT source_id AS accrual_id, account_id, kind, change, transaction_id
                    FROM wallet_internal.settlements WHERE kind IN ('Commission', 'Referral')
                    UNION ALL
                    SELECT accrual_id, account_id, 'Commission', change,
                           (SELECT id FROM wallet.ledger_transactions WHERE seq = after_seq)
                    FROM wallet_internal.unposted_moves) move
              GROUP BY 1, 2, 3) share
        LEFT JOIN LATERAL (SELECT * FROM wallet.ledger_transactions WHERE source_id = share.accrual_id LIMIT 1) t
            ON true;
END
$$;

-- A write-off of release 0.2.0 names no accrual. Its payout order follows it on the account: the first item whose
-- accrual had not been credited is the one that lacked funds, and otherwise the first item.
CREATE OR REPLACE FUNCTION wallet_internal.find_write_off_accrual(transaction_id uuid) RETURNS uuid
STABLE STRICT LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    write_off wallet.ledger_transactions := (SELECT t FROM wallet.ledger_transactions t WHERE t.id = transaction_id);
    entry wallet.ledger_entries;
    payout record;
    first_accrual_id uuid;
BEGIN
    IF write_off.adjustment_kind IS DISTINCT FROM 'WriteOff' THEN
        RETURN NULL;
    ELSIF write_off.accrual_id IS NOT NULL THEN
        RETURN write_off.accrual_id;
    END IF;
    SELECT * INTO entry FROM wallet.ledger_entries e WHERE e.transaction_id = write_off.id AND e.direction = 'Credit';
    LOOP
        entry.account_version := entry.account_version + 1;
        SELECT t.accrual_id, e.balance_after_value AS balance INTO payout
        FROM wallet.ledger_entries e JOIN wallet.ledger_transactions t ON t.id = e.transaction_id
        WHERE (e.account_id, e.account_version) = (entry.account_id, entry.account_version)
          AND t.operation_kind = 'PayoutDebit';
        EXIT WHEN NOT FOUND;
        IF payout.accrual_id IS NOT NULL AND NOT EXISTS (
            SELECT FROM wallet.ledger_transactions t WHERE t.source_id = payout.accrual_id AND t.seq < write_off.seq)
        THEN
            RETURN payout.accrual_id;
        END IF;
        first_accrual_id := coalesce(first_accrual_id, payout.accrual_id);
        EXIT WHEN payout.balance = 0;
    END LOOP;
    RETURN first_accrual_id;
END
$$;

-- The transaction that gives an accrual its age: its credit, or else the first one that changed its shares.
CREATE OR REPLACE FUNCTION wallet_internal.find_accrual_origin(accrual uuid)
RETURNS TABLE (since timestamptz, since_seq bigint) STABLE BEGIN ATOMIC
    SELECT least(occurred_at, created_at), seq
    FROM (SELECT * FROM wallet_internal.source_transactions WHERE accrual_id = accrual OFFSET 0) t
    WHERE kind IN ('Commission', 'Referral') ORDER BY source_id <> accrual, seq LIMIT 1;
END;

-- lot is an accrual, or a transaction that belongs to none. A refund undoes the debit that has its debit_key.
-- since and since_seq are read only on a credit.
CREATE OR REPLACE VIEW wallet_internal.movements AS
SELECT e.account_id, e.account_version, e.transaction_id, t.seq, t.lot, t.debit_key,
       e.change > 0 AND (t.reverses_id IS NOT NULL OR t.restated_kind = 'Payout') IS TRUE AS is_refund,
       coalesce(origin.since, least(t.occurred_at, t.created_at)) AS since,
       coalesce(origin.since_seq, t.seq) AS since_seq, e.change
FROM wallet_internal.signed_entries e
CROSS JOIN LATERAL (
    SELECT x.seq, x.source_id, x.reverses_id, x.restated_kind, x.occurred_at, x.created_at,
           coalesce(CASE WHEN x.dead_letter_id IS NOT NULL THEN coalesce(
                        wallet_internal.find_write_off_accrual(coalesce(x.reverses_id, x.id)),
                        (settled.source ->> 'accrual_id')::uuid) END,
                    x.accrual_id, x.reverses_id, x.id) AS lot,
           coalesce((settled.source ->> 'source_id')::uuid, x.restated_id, x.reverses_id,
                    CASE x.operation_kind WHEN 'PayoutDebit' THEN x.source_id END, x.id) AS debit_key
    FROM wallet.ledger_transactions x, LATERAL (SELECT CASE WHEN x.dead_letter_id IS NOT NULL THEN (
        SELECT jsonb_object_agg(s.transaction_id, jsonb_build_object(
                   'source_id', s.source_id, 'accrual_id', CASE WHEN s.kind <> 'Payout' THEN s.source_id END))
        FROM wallet_internal.settlements s) -> coalesce(x.reverses_id, x.id)::text END AS source) settled
    WHERE x.id = e.transaction_id OFFSET 0) t
LEFT JOIN LATERAL (
    SELECT * FROM wallet_internal.find_accrual_origin(t.lot) WHERE e.change > 0 AND t.lot <> t.source_id OFFSET 0
) origin ON true;

CREATE OR REPLACE VIEW wallet_internal.unposted_movements AS
SELECT m.account_id, NULL::bigint AS account_version, NULL::uuid AS transaction_id, m.after_seq AS seq,
       m.accrual_id AS lot, m.accrual_id AS debit_key, false AS is_refund,
       coalesce(origin.since, 'epoch') AS since, coalesce(origin.since_seq, 0) AS since_seq, m.change
FROM wallet_internal.unposted_moves m LEFT JOIN wallet_internal.find_accrual_origin(m.accrual_id) origin ON true;

-- The form in which src/api/ageing.rs takes a movement.
CREATE OR REPLACE FUNCTION wallet_internal.encode_movement(
    lot uuid, debit_key uuid, is_refund boolean, since timestamptz, since_seq bigint, change numeric)
RETURNS bytea IMMUTABLE PARALLEL SAFE
RETURN uuid_send(lot) || uuid_send(debit_key) || timestamptz_send(since) || int8send(since_seq)
       || int8send((change * 100)::bigint) || boolsend(is_refund);

-- A time by which every transaction up to last_seq had happened. Its recorded time is one, but a history that was
-- posted late needs a closer one.
CREATE OR REPLACE FUNCTION wallet_internal.find_event_time_bound(last_seq bigint, recorded_at timestamptz)
RETURNS timestamptz STABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    recent timestamptz := (SELECT max(t.occurred_at) FROM generate_series(last_seq - 7, last_seq) near (seq),
                           LATERAL (SELECT * FROM wallet.ledger_transactions WHERE seq = near.seq OFFSET 0) t);
BEGIN
    IF recent > recorded_at - interval '1 hour' THEN
        RETURN recorded_at;
    END IF;
    RETURN least(recorded_at, (
        SELECT max((SELECT t.occurred_at FROM wallet.ledger_transactions t WHERE t.id = later.id))
        FROM wallet_internal.list_occurred_between(1, last_seq, recent, 'infinity') later (id)));
END
$$;

-- The account's balance after after_version, and a time by which that was earned. After a clock reset, or with shares
-- of release 0.2.0, there is no such time, and after_version becomes 0.
CREATE OR REPLACE FUNCTION wallet_internal.find_opening(
    account uuid, INOUT after_version bigint, OUT opening_kopecks bigint, OUT earned_by timestamptz)
STABLE STRICT LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
SET plan_cache_mode = force_generic_plan SET jit = off SET enable_seqscan = off AS $$
BEGIN
    IF (SELECT NOT isempty(s.misdated_seqs) FROM wallet.ledger_state s)
       OR EXISTS (SELECT FROM wallet_internal.list_legacy_shares() l WHERE l.account_id = account) THEN
        after_version := 0;
    END IF;
    SELECT e.balance_after_value * 100, wallet_internal.find_event_time_bound(t.seq, t.created_at)
    INTO opening_kopecks, earned_by
    FROM wallet.ledger_entries e JOIN wallet.ledger_transactions t ON t.id = e.transaction_id
    WHERE e.account_id = account AND e.account_version = after_version;
END
$$;
