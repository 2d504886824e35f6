-- The health checks. None shows an amount or scans the journal.

-- A check is a function that returns one row of status, detail and remedy, and a line here.
CREATE OR REPLACE FUNCTION wallet.health(
    max_letter_wait interval DEFAULT '15 minutes',
    max_quiet interval DEFAULT '1 day',
    max_unverified interval DEFAULT '2 days',
    max_outbox_wait interval DEFAULT '5 minutes',
    max_slot_lag_bytes bigint DEFAULT 1073741824,
    max_lock_idle interval DEFAULT '2 seconds',
    max_lock_transaction interval DEFAULT '1 minute')
RETURNS TABLE (check_name text, status text, detail text, remedy text)
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET jit = off AS $$
BEGIN
    RETURN QUERY SELECT 'dead_letters', * FROM wallet_internal.check_dead_letters(max_letter_wait);
    RETURN QUERY SELECT 'last_posting', * FROM wallet_internal.check_last_posting(max_quiet);
    RETURN QUERY SELECT 'verification', * FROM wallet_internal.check_verification(max_unverified);
    RETURN QUERY SELECT 'sink', * FROM wallet_internal.check_sink();
    RETURN QUERY SELECT 'supervise', * FROM wallet_internal.check_supervise();
    RETURN QUERY SELECT 'ingest_gaps', * FROM wallet_internal.check_ingest_gaps();
    RETURN QUERY SELECT 'ingest_lag', * FROM wallet_internal.check_ingest_lag();
    RETURN QUERY SELECT 'outbox_backlog', * FROM wallet_internal.check_outbox_backlog(max_outbox_wait);
    RETURN QUERY SELECT 'replication_slot', * FROM wallet_internal.check_replication_slot(max_slot_lag_bytes);
    RETURN QUERY SELECT 'publication', * FROM wallet_internal.check_publication();
    RETURN QUERY SELECT 'synchronous_standby', * FROM wallet_internal.check_synchronous_standby();
    RETURN QUERY SELECT 'posting_lock', * FROM wallet_internal.check_posting_lock(max_lock_idle, max_lock_transaction);
    RETURN QUERY SELECT 'clock', * FROM wallet_internal.check_clock();
    RETURN QUERY SELECT 'event_times', * FROM wallet_internal.check_event_times();
    RETURN QUERY SELECT 'pending_adjustments', * FROM wallet_internal.check_pending_adjustments();
    RETURN QUERY SELECT 'anomalies', * FROM wallet_internal.check_anomalies();
    RETURN QUERY SELECT 'import', * FROM wallet_internal.check_import();
    RETURN QUERY SELECT 'completeness', * FROM wallet_internal.check_completeness();
END
$$;
COMMENT ON FUNCTION wallet.health IS
    'One row per check, with its status (ok, warning or critical) and what to do if it is not ok.';
