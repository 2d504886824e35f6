-- Wrong times: the server's clock, and timestamps in events.

CREATE OR REPLACE FUNCTION wallet_internal.check_clock()
RETURNS TABLE (status text, detail text, remedy text) LANGUAGE sql AS $$
    SELECT CASE WHEN clock_jumped OR ahead > '1 minute' THEN 'critical' ELSE 'ok' END,
           CASE WHEN clock_jumped THEN 'the clock has jumped ahead, so postings are dated by the machine''s uptime'
                WHEN ahead > '1 minute' THEN format('the newest transaction is dated %s ahead', ahead)
                ELSE 'the journal is not ahead of the clock' END,
           'Correct the server''s clock, if it is wrong. Then run wallet.reset_clock().'
    FROM wallet.ledger_state, date_trunc('second', last_created_at - clock_timestamp()) ahead
$$;

CREATE OR REPLACE FUNCTION wallet.reset_clock(reason text) RETURNS bigint
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET wallet.internal_write = on AS $$
DECLARE
    reset_time timestamptz;
    misdated int8range;
BEGIN
    PERFORM wallet_internal.open_ledger(), wallet_internal.require_reason(reason);
    reset_time := clock_timestamp();
    SELECT int8range(min(t.seq), max(t.seq), '[]') INTO misdated FROM wallet.ledger_transactions t
    WHERE t.created_at > reset_time AND NOT t.seq <@ (SELECT s.misdated_seqs FROM wallet.ledger_state s)
    HAVING count(*) > 0;
    UPDATE wallet.ledger_state
    SET boot_id = NULL, booted_at = NULL, clock_jumped = false, id_floor = greatest(id_floor, last_created_at),
        last_created_at = least(last_created_at, reset_time),
        misdated_seqs = misdated_seqs + multirange(coalesce(misdated, 'empty'));
    UPDATE wallet.wallet_accounts SET updated_at = reset_time, created_at = least(created_at, reset_time)
    WHERE updated_at > reset_time;
    PERFORM wallet_internal.log_action('reset_clock', '', reason, NULL,
        jsonb_strip_nulls(jsonb_build_object(
            'first_seq', lower(misdated), 'last_seq', upper(misdated) - 1, 'counted_at', reset_time)));
    RETURN coalesce(upper(misdated) - lower(misdated), 0);
END
$$;
COMMENT ON FUNCTION wallet.reset_clock IS
    'Trusts the server''s clock from now on. Transactions dated ahead of it keep their hashes, and reports count '
    'them as recorded now. Returns their number.';

CREATE TABLE IF NOT EXISTS wallet_internal.time_faults (
    topic text,
    cause text,
    events bigint NOT NULL,
    seen_at timestamptz NOT NULL,
    PRIMARY KEY (topic, cause)
);

CREATE OR REPLACE FUNCTION wallet_internal.check_event_times()
RETURNS TABLE (status text, detail text, remedy text) LANGUAGE sql AS $$
    SELECT CASE WHEN count(*) > 0 THEN 'warning' ELSE 'ok' END,
           coalesce(string_agg(format('%s: %s in %s event(s)', coalesce(nullif(topic, ''), 'a function call'), cause,
                                      events), '; ' ORDER BY topic, cause), 'no bad time in the last day'),
           'Those events were dated by the next source of time. Have the producer fix it; '
           'for a time with no offset, give the topic''s mapping a time_zone.'
    FROM wallet_internal.time_faults WHERE seen_at > clock_timestamp() - interval '1 day'
$$;
