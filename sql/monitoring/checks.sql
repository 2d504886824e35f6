-- The health checks of the ledger itself. wallet.health() lists them all.

CREATE OR REPLACE FUNCTION wallet_internal.compute_age(moment timestamptz) RETURNS interval
LANGUAGE sql RETURN clock_timestamp() - moment;

CREATE OR REPLACE FUNCTION wallet_internal.check_dead_letters(max_wait interval)
RETURNS TABLE (status text, detail text, remedy text) LANGUAGE sql AS $$
    SELECT CASE WHEN rejected > 0 OR age > greatest(max_wait, '1 hour') THEN 'critical'
                WHEN age > max_wait THEN 'warning' ELSE 'ok' END,
           concat(waiting, ' waiting, ', rejected, ' rejected',
                  '; the oldest is ' || date_trunc('second', age) || ' old'),
           'Read wallet.dead_letters. Have what is missing sent, then wallet.retry_dead_letters(); '
           'or amend, accept or dismiss the dead letter, as the runbook shows.'
    FROM (SELECT count(*) FILTER (WHERE state = 'waiting') AS waiting,
                 count(*) FILTER (WHERE state = 'rejected') AS rejected,
                 wallet_internal.compute_age(min(created_at)) AS age
          FROM wallet.dead_letters WHERE state IN ('waiting', 'rejected')) dead_letters
$$;

CREATE OR REPLACE FUNCTION wallet_internal.check_last_posting(max_quiet interval)
RETURNS TABLE (status text, detail text, remedy text) LANGUAGE sql AS $$
    SELECT CASE WHEN last_seq > 0 AND age > max_quiet THEN 'warning' ELSE 'ok' END,
           CASE WHEN last_seq > 0 THEN format('seq %s, %s ago', last_seq, date_trunc('second', age))
                ELSE 'nothing has posted yet' END,
           'If events are expected, check that the producers write to the topics that the sink connector reads.'
    FROM wallet.ledger_state, wallet_internal.compute_age(last_created_at) age
$$;

-- A finding stands until a later run over at least the same range is clean.
CREATE OR REPLACE FUNCTION wallet_internal.check_verification(max_unverified interval)
RETURNS TABLE (status text, detail text, remedy text) LANGUAGE sql AS $$
    SELECT CASE WHEN findings > 0 THEN 'critical'
                WHEN coalesce(age, ledger_age) > max_unverified THEN 'warning' ELSE 'ok' END,
           coalesce('last run ' || date_trunc('second', age) || ' ago; '
                    || coalesce(findings || ' findings, ' || drifted_accounts || ' drifted balances', 'no findings'),
                    'never run'),
           'Run wallet.maintain() daily. Repair stored_balance findings with wallet.rebuild_balances() and verify '
           'again; for others, restore from a backup.'
    FROM wallet_internal.compute_age((SELECT max(verified_at) FROM wallet.verifications)) age
    CROSS JOIN wallet_internal.compute_age((SELECT created_at FROM wallet.ledger_transactions WHERE seq = 1)) ledger_age
    LEFT JOIN (
        SELECT v.findings, v.drifted_accounts FROM wallet.verifications v
        WHERE v.findings > 0 AND NOT EXISTS (
            SELECT FROM wallet.verifications later
            WHERE later.verified_at > v.verified_at AND later.from_seq <= v.from_seq AND later.findings = 0)
        ORDER BY v.verified_at DESC LIMIT 1) failed ON true
$$;

-- A prepared transaction has no session.
CREATE OR REPLACE FUNCTION wallet_internal.check_posting_lock(max_idle interval, max_transaction interval)
RETURNS TABLE (status text, detail text, remedy text) LANGUAGE sql AS $$
    SELECT pg_stat_clear_snapshot();
    SELECT CASE WHEN l.virtualtransaction IS NULL THEN 'ok'
                WHEN l.pid IS NULL OR wallet_internal.compute_age(a.xact_start) > max_transaction
                  OR (a.state LIKE 'idle%' AND wallet_internal.compute_age(a.state_change) > max_idle) THEN 'critical'
                ELSE 'ok' END,
           CASE WHEN l.virtualtransaction IS NULL THEN 'free' WHEN l.pid IS NULL THEN 'held by a prepared transaction'
                ELSE format('held by pid %s, %s, in a transaction of %s',
                            l.pid, a.state, date_trunc('second', wallet_internal.compute_age(a.xact_start))) END,
           'No other session can post meanwhile. Unless it is an import, end it with pg_terminate_backend(pid), '
           'or finish the prepared transaction.'
    FROM (SELECT) one
    LEFT JOIN wallet_internal.get_posting_lock_holder() l ON true
    LEFT JOIN pg_stat_activity a USING (pid)
$$;
