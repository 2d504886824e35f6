-- A close that is newer than the backup. The replay records everything anew, so which events came before the close
-- is lost with the journal. The export therefore lists what the period held, and the close is made again from that.

CREATE OR REPLACE FUNCTION wallet_internal.hash_business_key(source_id uuid, operation_kind text) RETURNS text IMMUTABLE
RETURN encode(substr(sha256(uuid_send(source_id) || operation_kind::bytea), 1, 9), 'base64');

-- An import that is done again gives its transactions the same times, so they need no list.
CREATE OR REPLACE FUNCTION wallet_internal.list_booked_keys(close_seq bigint, until timestamptz) RETURNS SETOF text
STABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET plan_cache_mode = force_custom_plan AS $$
DECLARE
    starts timestamptz := coalesce(
        (SELECT c.starts FROM wallet.closed_periods c WHERE c.until = list_booked_keys.until), '-infinity');
    first_id uuid := wallet_internal.find_first_id_from(starts);
    imported_seq bigint := (SELECT coalesce(s.imported_seq, 0) FROM wallet.ledger_state s);
BEGIN
    RETURN QUERY
        SELECT wallet_internal.hash_business_key(t.source_id, t.operation_kind)
        FROM wallet.ledger_transactions t JOIN wallet.booked_times b USING (seq)
        WHERE t.id >= first_id AND seq > imported_seq AND seq <= close_seq
          AND b.booked_at >= starts AND b.booked_at < until;
END
$$;

-- Closes the period only if that gives every account the very figures that it had.
CREATE OR REPLACE FUNCTION wallet_internal.repeat_close(entry wallet.operator_log, keys text[]) RETURNS text
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET plan_cache_mode = force_custom_plan AS $$
#variable_conflict use_variable
DECLARE
    until timestamptz := entry.details ->> 'until';
    starts timestamptz := (SELECT max(c.until) FROM wallet.closed_periods c);
    end_id uuid := wallet_internal.find_first_id_from(until);
    head wallet.ledger_state := (SELECT s FROM wallet.ledger_state s);
BEGIN
    IF until <= starts THEN
        RETURN 'skipped';
    ELSIF head.importing OR until > clock_timestamp() THEN
        RETURN 'deferred';
    END IF;
    SELECT entry.details || jsonb_build_object(
        'seq', head.last_seq,
        'hash', (SELECT encode(t.hash, 'hex') FROM wallet.ledger_transactions t WHERE t.seq = head.last_seq),
        'moved_in', range_agg(int8range(seq, seq + 1)) FILTER (WHERE listed.key IS NOT NULL AND b.booked_at >= until),
        'moved_out', range_agg(int8range(seq, seq + 1)) FILTER (WHERE listed.key IS NULL AND b.booked_at < until))
    INTO entry.details
    FROM wallet.ledger_transactions t JOIN wallet.booked_times b USING (seq)
    LEFT JOIN unnest(keys) listed (key) ON listed.key = wallet_internal.hash_business_key(t.source_id, t.operation_kind)
    WHERE t.id >= end_id AND t.occurred_at < until AND b.booked_at >= coalesce(starts, '-infinity');

    PERFORM wallet_internal.append_log_entry(wallet_internal.encode_log_entry(entry));
    IF NOT entry.details @> wallet_internal.compute_period_totals(starts, until) THEN
        RAISE check_violation;
    END IF;
    RETURN 'applied';
EXCEPTION WHEN check_violation THEN
    RETURN 'deferred';
END
$$;
