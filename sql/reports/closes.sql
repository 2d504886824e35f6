-- Closing a period, and checking that it has stayed as it was closed.

-- A stored format: old closes are checked against it.
CREATE OR REPLACE FUNCTION wallet_internal.compute_period_totals(starts timestamptz, until timestamptz) RETURNS jsonb
STABLE BEGIN ATOMIC
    WITH line AS (SELECT * FROM wallet.trial_balance(starts, until, 'booked'))
    SELECT jsonb_build_object(
        'debit', coalesce(sum(debit), 0.00),
        'credit', coalesce(sum(credit), 0.00),
        'owed', coalesce(sum(closing) FILTER (WHERE holder_id IS NOT NULL), 0.00),
        'closing', (SELECT coalesce(jsonb_object_agg(account_kind, closing), '{}')
                    FROM (SELECT account_kind, sum(closing) AS closing FROM line GROUP BY 1) kinds),
        'digest', encode(sha256(convert_to(coalesce(string_agg(
            concat_ws(' ', account_id, opening, debit, credit), ',' ORDER BY account_id), ''), 'UTF8')), 'hex'))
    FROM line;
END;

CREATE OR REPLACE FUNCTION wallet_internal.verify_closed_periods(from_seq bigint DEFAULT 0)
RETURNS TABLE (invariant text, seq bigint, account_id uuid, detail text)
STABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET TimeZone = UTC SET DateStyle = ISO AS $$
BEGIN
    RETURN QUERY
        SELECT 'closed_period', c.seq, NULL::uuid, format('the period closed until %s %s', c.until, found.error)
        FROM wallet.closed_periods c, LATERAL (SELECT CASE
            WHEN c.seq > 0 AND NOT EXISTS (
                SELECT FROM wallet.ledger_transactions t WHERE t.seq = c.seq AND t.hash = c.hash)
            THEN 'names a hash that the journal does not hold'
            WHEN wallet_internal.compute_period_totals(c.starts, c.until) IS DISTINCT FROM jsonb_build_object(
                'debit', c.debit, 'credit', c.credit, 'owed', c.owed, 'closing', c.closing, 'digest', c.digest)
            THEN 'no longer has the totals that it was closed with' END AS error OFFSET 0) found
        WHERE (c.seq >= from_seq OR from_seq <= 1) AND found.error IS NOT NULL;
END
$$;

CREATE OR REPLACE FUNCTION wallet.close_period(
    until timestamptz, despite_letters boolean DEFAULT false, reason text DEFAULT NULL, actor_user_id uuid DEFAULT NULL)
RETURNS SETOF wallet.closed_periods
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET TimeZone = UTC SET DateStyle = ISO AS $$
#variable_conflict use_variable
DECLARE
    verified_seq bigint := (SELECT s.last_seq FROM wallet.ledger_state s);
    is_damaged boolean;
    blocking_cause text;
    head wallet.ledger_state;
    starts timestamptz;
    open_ids bigint[];
    dismissed jsonb;
BEGIN
    IF (isfinite(until) AND until <= clock_timestamp()) IS NOT TRUE THEN
        PERFORM wallet_internal.raise_invalid('until must be a time that has passed: a future time cannot be closed');
    END IF;

    -- The long read comes before the lock, and what posted meanwhile is checked under it.
    is_damaged := (SELECT count(*) > 0 FROM wallet.verify());
    PERFORM wallet_internal.open_ledger();
    SELECT * INTO head FROM wallet.ledger_state;
    blocking_cause := CASE
        WHEN is_damaged OR (head.last_seq > verified_seq AND EXISTS (SELECT FROM wallet.verify(verified_seq + 1)))
            THEN 'the ledger fails wallet.verify()'
        WHEN head.importing THEN 'an import is in progress'
        ELSE (SELECT 'health check "clock" has status ' || c.status FROM wallet_internal.check_clock() c
              WHERE c.status <> 'ok') END;
    IF blocking_cause IS NOT NULL THEN
        PERFORM wallet_internal.raise_error(
            'WALLET_PROTECTED', 'cannot close the period: ' || blocking_cause, 'restrict_violation');
    END IF;

    starts := (SELECT max(c.until) FROM wallet.closed_periods c);
    IF until <= starts THEN
        RETURN QUERY SELECT * FROM wallet.closed_periods c WHERE c.until = until;
        IF NOT FOUND THEN
            PERFORM wallet_internal.raise_invalid(format('all time before %s is already closed', starts));
        END IF;
        RETURN;
    END IF;

    open_ids := ARRAY(
        SELECT l.id FROM wallet.dead_letters l
        WHERE l.state IN ('waiting', 'rejected')
          AND least(coalesce(l.event_time, l.kafka_timestamp), l.created_at) < until
        ORDER BY l.id);
    IF open_ids <> '{}' AND despite_letters IS NOT TRUE THEN
        RAISE 'WALLET_OPEN_LETTERS: % open dead letter(s) from before until, starting with id %',
              cardinality(open_ids), array_to_string(open_ids[:20], ', ')
            USING ERRCODE = 'unique_violation', DETAIL = 'WALLET_OPEN_LETTERS',
                  HINT = 'Repair or dismiss them, or pass despite_letters => true to book them when they post.';
    END IF;

    SELECT jsonb_build_object('dismissed_credits', coalesce(sum(c.change) FILTER (WHERE c.change > 0), 0.00),
                              'dismissed_debits', coalesce(sum(-c.change) FILTER (WHERE c.change < 0), 0.00))
    INTO dismissed FROM wallet_internal.unposted_changes c JOIN wallet.dead_letters l ON l.id = c.dead_letter_id
    WHERE c.state = 'dismissed' AND least(coalesce(l.event_time, l.kafka_timestamp), l.created_at) < until;

    PERFORM wallet_internal.log_action('close_period', until::text, reason, actor_user_id,
        wallet_internal.compute_period_totals(starts, until) || dismissed || jsonb_build_object(
            'until', until, 'seq', head.last_seq, 'open_letters', cardinality(open_ids),
            'hash', (SELECT encode(t.hash, 'hex') FROM wallet.ledger_transactions t WHERE t.seq = head.last_seq)));
    RETURN QUERY SELECT * FROM wallet.closed_periods c WHERE c.until = until;
END
$$;
COMMENT ON FUNCTION wallet.close_period IS
    'Closes all booked time before until, for good, and returns its row of wallet.closed_periods. '
    'Refuses a future time, a ledger that fails wallet.verify(), and open dead letters from that time.';
